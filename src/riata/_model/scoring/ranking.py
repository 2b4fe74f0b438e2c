"""Rows in the order of their predicted risk, which gives AUC, the ROC curve and calibration.

Rows of equal risk are one entry. Past `MOST_ENTRIES` the risks are rounded to a fine grid, so the
memory is bounded. Whether that happens depends on all the rows, and not on how they were cut up.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riata._model.assessment import ClassCurves, Numbers, Tenths
from riata._runtime.arrays import Floats, Indices

MOST_ENTRIES = 100_000
# Risks are logs, of odds or of rates. At first only rounding errors are rounded away. On the coarse
# grid, neighbours differ by a tenth of a percent, which moves an AUC in its seventh place.
FINE_STEP, COARSE_STEP = 2.0**-32, 2.0**-10
LARGEST_RISK = 48.0
GROUPS = 10
CURVE_POINTS = 100
PLOTTED_DIGITS = 4


@dataclass(frozen=True)
class Ranking:
    """For each rising risk: the weight of its rows, and their weighted outcomes and predictions."""

    risks: Floats
    sums: Floats  # (3, risks)
    step: float

    @classmethod
    def of(cls, risks: Floats, sums: Floats, step: float = FINE_STEP) -> "Ranking":
        on_grid = np.rint(risks.clip(-LARGEST_RISK, LARGEST_RISK) / step) * step
        distinct, places = np.unique(on_grid, return_inverse=True)
        totals = np.array([np.bincount(places, each, len(distinct)) for each in sums], dtype=float)
        if len(distinct) > MOST_ENTRIES:
            return cls.of(distinct, totals, COARSE_STEP)
        return cls(distinct, totals, step)

    @classmethod
    def joined(cls, rankings: Sequence["Ranking"]) -> "Ranking":
        risks = np.concatenate([each.risks for each in rankings])
        sums = np.hstack([each.sums for each in rankings])
        return cls.of(risks, sums, max(each.step for each in rankings))

    def auc(self) -> float | None:
        """Return how often a case outranks a control, ties half, or None if either is lacking."""
        cases, controls = self._cases_and_controls()
        if not (cases.any() and controls.any()):
            return None
        return float(cases @ (np.cumsum(controls) - controls / 2) / (cases.sum() * controls.sum()))

    def tenths(self) -> Tenths:
        """Return groups of about equal weight. Rows of one risk stay together."""
        groups = _equal_groups(self.sums[0], GROUPS)
        totals = np.array([np.bincount(groups, each) for each in self.sums])
        weights, actual, expected = totals[:, totals[0] > 0]
        return Tenths(*map(plotted, (weights, expected / weights, actual / weights)))

    def curves(self, label: str) -> ClassCurves | None:
        """Return them at points that are evenly spread along the ROC curve."""
        if (auc := self.auc()) is None:
            return None
        hits, false_alarms = (np.cumsum(each[::-1]) for each in self._cases_and_controls())
        recall, rate = hits / hits[-1], false_alarms / false_alarms[-1]
        marks = np.linspace(0, 2, CURVE_POINTS + 1)[1:]
        points = np.unique(np.searchsorted(recall + rate, marks))
        precision = hits[points] / (hits + false_alarms)[points]
        return ClassCurves(
            label,
            float(hits[-1] / (hits[-1] + false_alarms[-1])),
            auc,
            plotted(np.append(0.0, rate[points])),
            plotted(np.append(0.0, recall[points])),
            plotted(np.append(precision[0], precision)),
            self.tenths(),
        )

    def _cases_and_controls(self) -> tuple[Floats, Floats]:
        weights, cases, _ = self.sums
        return cases, np.maximum(weights - cases, 0.0)


def _equal_groups(weights: Floats, count: int, strata: Indices | None = None) -> Indices:
    """Return the group in which the middle of each entry's weight falls, within its stratum.

    The entries are in the order of their `strata`.
    """
    strata = np.zeros(len(weights), dtype=np.intp) if strata is None else strata
    totals = np.bincount(strata, weights)
    middles = np.cumsum(weights) - weights / 2 - (np.cumsum(totals) - totals)[strata]
    shares = middles / np.where(totals > 0, totals, 1.0)[strata]
    return np.asarray((shares * count).astype(np.intp).clip(0, count - 1))


def risk_groups(risks: Floats, weights: Floats, count: int, strata: Indices | int = 0) -> Indices:
    """Return each row's group, from 0 for the lowest risks of its stratum. Ties stay together."""
    distinct, ranks = np.unique(np.floor(risks / FINE_STEP), return_inverse=True)
    entries, places = np.unique(strata * len(distinct) + ranks, return_inverse=True)
    sums = np.bincount(places, weights).astype(float)
    return np.asarray(_equal_groups(sums, count, entries // len(distinct))[places])


def plotted(values: Floats) -> Numbers:
    """Return numbers with no more digits than a plot shows, which keeps a model file small."""
    return tuple(float(f"{value:.{PLOTTED_DIGITS}g}") for value in values)
