"""The limits that keep a wild value from blowing up a log model's prediction.

Under exp, an error in the linear value is a factor in the prediction. So a value far from its
column's mean is trusted only so far; `Limits` states the rule. Rows with no such value are left
alone, and so is a trend in time, however far it runs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riata._model.results import Limits, Numbers
from riata._runtime.arrays import Floats, Indices, Mask, Matrix
from riata._tables import CategoricalCoding, DateCoding, Survey

# A Gaussian column is further from its mean in one row of 16,000. An evenly spread one, such as a
# count of months, gets that far only when it has run on by two thirds of its span.
USUAL_DEVIATIONS = 4


@dataclass(frozen=True)
class Extent:
    """The mean, centred sum of squares and range of some columns. Extents of rows merge."""

    weight: float
    means: Floats
    squares: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None) -> "Extent":
        if weights is None:
            weights = np.ones(len(values))
        elif not weights.all():
            values, weights = values[weights > 0], weights[weights > 0]
        total = float(weights.sum())
        means = weights @ values / (total or 1.0)
        lows, highs = values.min(axis=0, initial=np.inf), values.max(axis=0, initial=-np.inf)
        return cls(total, means, weights @ np.square(values - means), lows, highs)

    def __add__(self, other: "Extent") -> "Extent":
        total, apart = self.weight + other.weight, other.means - self.means
        share = other.weight / (total or 1.0)
        return Extent(
            total,
            self.means + share * apart,
            self.squares + other.squares + self.weight * share * apart**2,
            np.minimum(self.lows, other.lows),
            np.maximum(self.highs, other.highs),
        )


@dataclass(frozen=True)
class Watched:
    """The terms that have no bound of their own, as dummies have: numbers, and trends in time."""

    names: tuple[str, ...]
    places: Indices
    is_trend: tuple[bool, ...]

    @classmethod
    def of(cls, survey: Survey) -> "Watched":
        coding, time = survey.coding, survey.outcome.time
        columns = [each for each in coding.used if not isinstance(each, CategoricalCoding)]
        places = [coding.slices[each.name].start for each in columns]
        return cls(
            tuple(coding.terms[place] for place in places),
            np.array(places, dtype=np.intp),
            tuple(
                isinstance(each, DateCoding) or (time is not None and each.name == time.name)
                for each in columns
            ),
        )

    def extent(self, X: Matrix, y: Floats, weights: Floats | None) -> Extent:
        """Return the extent of these terms and, last, of the target."""
        values = np.empty((len(y), len(self.places) + 1), order="F")
        values[:, :-1], values[:, -1] = _dense_columns(X, self.places), y
        return Extent.of(values, weights)

    def limits(self, training: Extent, used: Mask) -> Limits:
        """Return the limits that some training rows set, on the terms that are `used`."""
        means, variances = training.means, training.squares / training.weight
        lows, highs = training.lows, training.highs
        reach = USUAL_DEVIATIONS * np.sqrt(variances)
        # The variance reaches this bound only if every value is at one end or the other. Such a
        # column is a flag, and neither of its values is wild, however rare.
        is_flag = np.isclose(variances, (means - lows) * (highs - means), rtol=1e-9, atol=0)
        seen = np.column_stack([lows, highs]).tolist()
        usual = np.column_stack([means - reach, means + reach]).tolist()
        limits = Limits({}, {}, {}, tuple(seen[-1]))
        for j in np.flatnonzero(used[self.places]):
            name = self.names[j]
            if self.is_trend[j]:
                limits.trends[name] = tuple(seen[j])
            else:
                limits.utmost[name] = (min(seen[j][0], usual[j][0]), max(seen[j][1], usual[j][1]))
                limits.usual[name] = limits.utmost[name] if is_flag[j] else tuple(usual[j])
        return limits


def detrended_range(limits: Limits, slopes: Sequence[float]) -> tuple[float, float]:
    """Return the range that log y, less the trends, can have had in training."""
    ends = [
        (slope * low, slope * high)
        for slope, (low, high) in zip(slopes, limits.trends.values(), strict=True)
    ]
    low, high = map(math.log, limits.target)
    return low - sum(map(max, ends)), high - sum(map(min, ends))


class Limited(NamedTuple):
    """The rows that have a wild value, and their linear values (fits x those rows)."""

    rows: Indices
    linear: Floats
    changed: Mask  # Where a limit acted.
    wild: Mask  # (those rows, the terms of `Limits.usual`)


class Limiter:
    """Applies limits to fits (a row of `coefs` each) whose design has the given terms."""

    def __init__(
        self, limits: Limits, terms: Sequence[str], coefs: Floats, intercepts: Floats
    ) -> None:
        place = {term: j for j, term in enumerate(terms)}
        self._numbers = np.array([place[term] for term in limits.usual], dtype=np.intp)
        self._trends = np.array([place[term] for term in limits.trends], dtype=np.intp)
        self._usual = _ends([limits.usual[term] for term in limits.usual])
        self._utmost = _ends([limits.utmost[term] for term in limits.usual])
        self._coefs, self._intercepts = coefs, intercepts
        self._bounded_coefs = coefs.copy()
        self._bounded_coefs[:, self._numbers] = self._bounded_coefs[:, self._trends] = 0.0
        self._range = _ends([detrended_range(limits, fit[self._trends]) for fit in coefs])

    def wild_rows(self, X: Matrix) -> Limited:
        """Return the linear values of the rows of X that have a wild value."""
        values = _dense_columns(X, self._numbers)
        wild = (values < self._usual[0]) | (values > self._usual[1])
        rows = np.flatnonzero(wild.any(axis=1))
        X, values, slopes = X[rows], values[rows], self._coefs[:, self._numbers].T
        others = X @ self._bounded_coefs.T + self._intercepts
        within_utmost = values.clip(*self._utmost)
        tame, full = others + values.clip(*self._usual) @ slopes, others + within_utmost @ slopes
        held = full.clip(np.minimum(tame, self._range[0]), np.maximum(tame, self._range[1]))
        changed = (held != full) | ((within_utmost != values) @ (slopes != 0))
        trends = _dense_columns(X, self._trends) @ self._coefs[:, self._trends].T
        return Limited(rows, (held + trends).T, changed.T, wild[rows])


def _ends(ranges: Sequence[Numbers]) -> Floats:
    """Return the lows and the highs."""
    return np.array(ranges).reshape(-1, 2).T


def _dense_columns(X: Matrix, places: Indices) -> Floats:
    columns = X[:, places]
    return np.asarray(columns if isinstance(columns, np.ndarray) else columns.toarray())
