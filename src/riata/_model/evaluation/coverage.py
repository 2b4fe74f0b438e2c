"""How often the intervals, or the sets of labels, hold the target of a new row."""

from dataclasses import dataclass

import numpy as np

from riata._model.assessment import Coverage, Fifth
from riata._model.fitted import TableModel, Target
from riata._model.intervals import check_level, interval_ends, label_sets
from riata._model.scoring.ranking import Ranking, risk_groups
from riata._runtime.arrays import Floats

DEFAULT_LEVEL = 0.9
FIFTHS = 5
# With fewer rows in a fifth, its coverage says little more than "most".
FEWEST_IN_A_FIFTH = 30
# Predictions are ordered by the log of their distance from the baseline, down to this share of the
# target's range. So the ranking's grid is fine for any unit, and however wild a target was.
SMALLEST_DISTANCE = 1e-12


def coverage_level(model: TableModel, asked: float | None) -> float | None:
    """Return the level that was asked for, or else 90%, or the highest that the model supports."""
    if asked is not None:
        check_level(model, asked)
        return float(asked)
    levels = model.calibration.levels if model.calibration else ()
    return min(DEFAULT_LEVEL, max(levels, default=0.0)) or None


def prediction_order(target: Target, means: Floats) -> Floats:
    """Return values that rise with the predictions, on a scale that suits a `Ranking`."""
    centre = 0.0 if target.family.power else target.baseline[0]
    return np.arcsinh((means - centre) / (SMALLEST_DISTANCE * (target.high - target.low or 1.0)))


@dataclass(frozen=True)
class CoverageSums:
    """By prediction: the rows, those covered, and the sums of their predictions and sizes."""

    level: float
    ranking: Ranking

    @classmethod
    def of(
        cls, model: TableModel, level: float, actual: Floats, means: Floats, offsets: Floats | None
    ) -> "CoverageSums":
        """Rows count alike whatever their weight, as they do when the intervals are calibrated."""
        target = model.target
        if target.classes:
            sets = label_sets(model, level, means)
            covered, sizes = sets[np.arange(len(sets)), actual.astype(np.intp)], sets.sum(axis=1)
            means = places = np.zeros(len(actual))
        else:
            lower, upper = interval_ends(model, level, means, offsets)
            covered, sizes = (lower <= actual) & (actual <= upper), upper - lower
            places = prediction_order(target, means)
        sums = np.array([np.ones(len(actual)), covered, means, sizes], dtype=np.float64)
        return cls(level, Ranking.of(places, sums))

    def __add__(self, other: "CoverageSums") -> "CoverageSums":
        return CoverageSums(self.level, Ranking.joined([self.ranking, other.ranking]))

    def coverage(self) -> Coverage | None:
        sums = self.ranking.sums
        if not np.isfinite(sums.sum()):
            return None
        rows, covered, _, size = sums.sum(axis=1).tolist()
        groups = risk_groups(self.ranking.risks, sums[0], FIFTHS)
        by_fifth = np.array([np.bincount(groups, each, FIFTHS) for each in sums])
        fifths: tuple[Fifth, ...] = ()
        if by_fifth[0].min() >= FEWEST_IN_A_FIFTH:
            fifths = tuple(
                Fifth(round(count), predicted / count, held / count, width / count)
                for count, held, predicted, width in by_fifth.T.tolist()
            )
        return Coverage(self.level, covered / rows, size / rows, fifths)
