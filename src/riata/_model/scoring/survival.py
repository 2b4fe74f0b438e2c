"""How predictors of a time to an event did. Pairs of rows are compared, so the rows are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from riata._model.assessment import Diagnostics, RiskGroup, Scores
from riata._model.scoring.errors import Errors
from riata._model.scoring.ranking import CURVE_POINTS, plotted, risk_groups
from riata._response.concordance import concordant_pairs
from riata._response.metrics import CONCORDANCE
from riata._runtime.arrays import Floats, Mask

# Quarters of the rows, or halves if there are few.
GROUPS, FEWEST_GROUPS, ROWS_PER_GROUP = 4, 2, 25
# Halves too if most rows are in strata smaller than this, such as matched pairs.
SMALL_STRATUM = 2 * GROUPS


class Spells(NamedTuple):
    y: Floats  # The columns start, stop, event and stratum.
    weights: Floats
    risks: Floats  # (predictors, rows)


def _stacked(runs: Sequence[Spells]) -> Spells:
    y, weights, risks = zip(*runs, strict=True)
    return Spells(np.vstack(y), np.concatenate(weights), np.hstack(risks))


@dataclass(frozen=True)
class SurvivalErrors(Errors):
    """Rows are compared only within a part, since each fold has a fit of its own."""

    parts: tuple[tuple[Spells, ...], ...]  # Each as runs of rows.

    @classmethod
    def of(cls, spells: Floats, risks: Floats, weights: Floats | None = None) -> "SurvivalErrors":
        """Score one part. `risks` is predictors x rows: relative hazards, or their logs."""
        weights = np.ones(len(spells)) if weights is None else weights
        kept = weights > 0
        return cls(((Spells(spells[kept], weights[kept], risks[:, kept]),),))

    @classmethod
    def side_by_side(cls, parts: Sequence["SurvivalErrors"]) -> "SurvivalErrors":
        return cls(tuple(part for each in parts for part in each.parts))

    def __add__(self, other: "SurvivalErrors") -> "SurvivalErrors":
        return SurvivalErrors(tuple(a + b for a, b in zip(self.parts, other.parts, strict=True)))

    @cached_property
    def _pairs(self) -> tuple[Floats, Floats]:
        """The weight of the concordant pairs, and of all, as predictors x parts."""
        found = np.array([concordant_pairs(*_stacked(runs)) for runs in self.parts])
        return found[:, 0].T, found[:, 1].T

    @property
    def deciding(self) -> Floats:
        concordant, compared = self._pairs
        return compared - concordant

    def scores(self, predictor: int) -> Scores:
        concordant, compared = (each[predictor].sum() for each in self._pairs)
        return {CONCORDANCE.key: float(concordant / compared)} if compared > 0 else {}

    def diagnostics(self, predictor: int) -> Diagnostics | None:
        y, weights, risks = _stacked([run for runs in self.parts for run in runs])
        if not y[:, 2].any():
            return None
        members = _group_members(y[:, 3], risks[predictor], weights)
        return Diagnostics(risk_groups=tuple(_kaplan_meier(y[i], weights[i]) for i in members))


def _group_members(labels: Floats, risks: Floats, weights: Floats) -> list[Mask]:
    """Return the rows of each risk group. Each stratum is divided alone, as its hazard is its own.

    A stratum of one risk would bring its baseline to just one group, so it is left out.
    """
    _, strata, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    has_many = len(risks) >= GROUPS * ROWS_PER_GROUP and np.median(sizes[strata]) >= SMALL_STRATUM
    groups = risk_groups(risks, weights, GROUPS if has_many else FEWEST_GROUPS, strata)
    n_groups = np.bincount(np.unique(strata * GROUPS + groups) // GROUPS)
    kept = (n_groups[strata] > 1) | (n_groups.max() == 1)
    return [kept & (groups == group) for group in np.unique(groups[kept])]


def _kaplan_meier(y: Floats, weights: Floats) -> RiskGroup:
    """Return S(t), the product of 1 - events / at risk, from the first entry to the last exit."""
    start, stop, event, _ = y.T
    times, places = np.unique(stop, return_inverse=True)
    leaving, events = np.bincount(places, weights), np.bincount(places, weights * event)
    # A row is at risk in (start, stop].
    entering = np.bincount(np.searchsorted(times, start, side="right"), weights, len(times))
    at_risk = np.cumsum(entering) - np.cumsum(leaving) + leaving
    survival = np.cumprod(1 - events / np.maximum(at_risk, leaving))
    steps = np.flatnonzero(events)
    if len(steps) > CURVE_POINTS:
        steps = steps[np.linspace(0, len(steps) - 1, CURVE_POINTS).astype(np.intp)]
    steps = np.union1d(steps, [len(times) - 1])
    first = start.min() if (start != -1).any() else 0.0
    return RiskGroup(
        len(y),
        int(event.sum()),
        (float(first), *times[steps].tolist()),
        plotted(np.append(1.0, survival[steps])),
    )
