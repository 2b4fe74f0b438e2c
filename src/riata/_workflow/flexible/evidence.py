"""How clearly residuals call for a curve or a pair, judged from their sums over bins.

In a bin, Newton's step is m = (sum of residuals) / (sum of curvatures), and has the variance
v = (sum of squares) / (sum of curvatures)^2. Take from the steps what the model can already say: a
line for a curve, and each column's own effect for a pair. The rest, as the sum of m^2 / v, is a
chi-square. The larger of the expected and the observed squares is used, so that neither an outlier,
nor a rare event, nor a wider spread passes for an effect.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from riata._runtime.arrays import Floats, Indices
from riata._workflow.flexible.knots import Distribution
from riata._workflow.flexible.residuals import COUNT, CURVATURE, EXPECTED_SQUARE, RESIDUAL, SQUARE

# A smooth bend shows best in few bins, and a spike in many.
SEGMENTS_TRIED = (4, 10, 48)
FEWEST_ROWS_IN_A_BIN = 8
SWEEPS = 12
# A bin's mean is taken as if it had this many more rows at 0, since a lone row has no spread.
DOUBTING_ROWS = 3


class Evidence(NamedTuple):
    """Each has a value for every training set."""

    excess: Floats  # The chi-square less its degrees of freedom: the gain, in rows' variances.
    z: Floats  # The same as a standard normal variable, if there is nothing to find.

    @classmethod
    def of(cls, chi_squares: Floats, freedoms: Floats) -> "Evidence":
        """Sum both over the outputs, and take Wilson and Hilferty's cube root."""
        total = np.where(freedoms > 0, chi_squares, 0.0).sum(axis=1)
        freedom = np.maximum(np.maximum(freedoms, 0).sum(axis=1), 1)
        variance = 2 / (9 * freedom)
        return cls(total - freedom, (np.cbrt(total / freedom) - 1 + variance) / np.sqrt(variance))


class Bins(NamedTuple):
    places: Indices  # Of each row. Those that have no value are in the last bin.
    size: int

    @classmethod
    def between(cls, knots: Floats, values: Floats) -> "Bins":
        """Each knot closes a bin. So the least value, which is often a spike, has its own."""
        return cls(np.searchsorted(knots, values), len(knots) + 1)

    @classmethod
    def of_levels(cls, values: Floats, most: int) -> "Bins":
        """The commonest levels have a bin each."""
        present = np.isfinite(values)
        levels = values[present].astype(np.intp)
        ranks = np.argsort(np.argsort(-np.bincount(levels), kind="stable"))
        count = min(len(np.unique(levels)), most)
        places = np.full(len(values), count)
        places[present] = np.minimum(ranks[levels], count)
        return cls(places, count + 1)


class Witness:
    """Gives the evidence of each training set, from its own rows alone.

    `table` is from `residual_table`. `sets` (sets x parts) says which `parts` each set has.
    """

    def __init__(self, table: Floats, parts: Indices, sets: Floats) -> None:
        self._table, self._parts, self._sets = table, parts, sets

    def of_curve(self, values: Floats, sizes: Sequence[int] = SEGMENTS_TRIED) -> Evidence:
        """Return the strongest evidence, in any of so many segments, that a line is not enough."""
        cells, found = Distribution.of(values), []
        most = max(int(cells.counts.sum()) // FEWEST_ROWS_IN_A_BIN, 2)
        spread = np.nan_to_num(values - cells.median) / (np.ptp(cells.values) or 1.0)
        for segments in sorted({min(each, most, len(cells.values)) for each in sizes}):
            bins = Bins.between(cells.knots(segments), values)
            sums = self._sums(bins, self._table)[..., :-1]
            (moments,) = self._sums(bins, self._table[[CURVATURE]] * spread)[..., :-1]
            steps, weights = _steps(sums)
            places, steps = (
                _centred(_ratio(moments, sums[CURVATURE]), weights),
                _centred(steps, weights),
            )
            line = _ratio((weights * places * steps).sum(-1), (weights * places**2).sum(-1))
            left = (weights * (steps - line[..., None] * places) ** 2).sum(-1)
            found.append(Evidence.of(left, np.count_nonzero(weights, axis=-1) - 2))
        return Evidence(*np.max(found, axis=0))

    def of_levels(self, bins: Bins) -> Evidence:
        """Return the evidence that some levels differ."""
        steps, weights = _steps(self._sums(bins, self._table)[..., :-1])
        left = (weights * _centred(steps, weights) ** 2).sum(-1)
        return Evidence.of(left, np.count_nonzero(weights, axis=-1) - 1)

    def of_pair(self, first: Bins, second: Bins) -> Evidence:
        """Return the evidence that two columns' effects do not simply add."""
        both = Bins(first.places * second.size + second.places, first.size * second.size)
        sums = self._sums(both, self._table)
        steps, weights = _steps(sums.reshape(*sums.shape[:-1], first.size, second.size))
        for _ in range(SWEEPS):
            steps = _centred(_centred(steps, weights, -1), weights, -2)
        filled = weights > 0
        margins = filled.any(axis=-1).sum(axis=-1) + filled.any(axis=-2).sum(axis=-1) - 1
        left = (weights * steps**2).sum(axis=(-1, -2))
        return Evidence.of(left, filled.sum(axis=(-1, -2)) - margins)

    def _sums(self, bins: Bins, table: Floats) -> Floats:
        """Return the table's rows x sets x outputs x bins."""
        n_parts, flat = self._sets.shape[1], table.reshape(-1, table.shape[-1])
        cells = self._parts * bins.size + bins.places
        by_part = np.array([np.bincount(cells, each, n_parts * bins.size) for each in flat])
        by_set = self._sets @ by_part.reshape(*table.shape[:2], n_parts, bins.size)
        return np.asarray(by_set.swapaxes(1, 2))


def _steps(sums: Floats) -> tuple[Floats, Floats]:
    """Return each bin's step, and the inverse of its variance."""
    about_the_mean = sums[SQUARE] - sums[RESIDUAL] ** 2 / (sums[COUNT] + DOUBTING_ROWS)
    squares = np.maximum(sums[EXPECTED_SQUARE], about_the_mean)
    return _ratio(sums[RESIDUAL], sums[CURVATURE]), _ratio(sums[CURVATURE] ** 2, squares)


def _centred(values: Floats, weights: Floats, axis: int = -1) -> Floats:
    total = weights.sum(axis, keepdims=True)
    return np.asarray(values - _ratio((weights * values).sum(axis, keepdims=True), total))


def _ratio(above: Floats, below: Floats) -> Floats:
    """Return 0 where there is nothing to divide by."""
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 1e-100)
