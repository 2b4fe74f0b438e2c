"""The limits that keep a wild value from blowing up a log model's prediction.

Under exp, an error in the linear value is a factor in the prediction. So a value far from its
column's mean is trusted only so far; `Limits` states the rule. A trend in time is left alone,
however far it runs.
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
# Values that are each usual can still be wild together, as a gross weight is beside the wrong tare.
# They may take a prediction past the target's range by this factor, unless it has a ceiling.
LEEWAY = 4.0
# A number that follows time this closely is another way to count it.
CLOCK_CORRELATION = 0.999


@dataclass(frozen=True)
class Extent:
    """The mean, centred sum of squares and range of some columns. Extents of rows merge.

    `with_clock` has each column's centred product with the column `clock`.
    """

    weight: float
    means: Floats
    squares: Floats
    lows: Floats
    highs: Floats
    clock: int
    with_clock: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None, clock: int) -> "Extent":
        if weights is None:
            weights = np.ones(len(values))
        elif not weights.all():
            values, weights = values[weights > 0], weights[weights > 0]
        total = float(weights.sum())
        means = weights @ values / (total or 1.0)
        lows, highs = values.min(axis=0, initial=np.inf), values.max(axis=0, initial=-np.inf)
        centred = values - means
        with_clock = (weights * centred[:, clock]) @ centred
        squares = weights @ np.square(centred, out=centred)
        return cls(total, means, squares, lows, highs, clock, with_clock)

    def __add__(self, other: "Extent") -> "Extent":
        total, apart = self.weight + other.weight, other.means - self.means
        share = other.weight / (total or 1.0)
        return Extent(
            total,
            self.means + share * apart,
            self.squares + other.squares + self.weight * share * apart**2,
            np.minimum(self.lows, other.lows),
            np.maximum(self.highs, other.highs),
            self.clock,
            self.with_clock + other.with_clock + self.weight * share * apart * apart[self.clock],
        )


@dataclass(frozen=True)
class Watched:
    """The terms that have no bound of their own, as dummies have: numbers, and trends in time."""

    names: tuple[str, ...]
    places: Indices
    is_trend: tuple[bool, ...]
    clock: int | None  # The --time column, or else the first date.
    leeway: float

    @classmethod
    def of(cls, survey: Survey) -> "Watched":
        coding, time = survey.coding, survey.outcome.time
        columns = [each for each in coding.used if not isinstance(each, CategoricalCoding)]
        places = [coding.slices[each.name].start for each in columns]
        dates = [j for j, each in enumerate(columns) if isinstance(each, DateCoding)]
        trends = [j for j, each in enumerate(columns) if time and each.name == time.name] + dates
        return cls(
            tuple(coding.terms[place] for place in places),
            np.array(places, dtype=np.intp),
            tuple(j in trends for j in range(len(columns))),
            trends[0] if trends else None,
            1.0 if any(note.kind == "capped" for note in survey.notes) else LEEWAY,
        )

    def extent(self, X: Matrix, y: Floats, weights: Floats | None) -> Extent:
        """Return the extent of these terms and, last, of the target."""
        values = np.empty((len(y), len(self.places) + 1), order="F")
        values[:, :-1], values[:, -1] = _dense_columns(X, self.places), y
        return Extent.of(values, weights, self.clock or 0)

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
        roots = np.sqrt(training.squares)
        keeps_time = np.abs(training.with_clock) > CLOCK_CORRELATION * roots * roots[training.clock]
        limits = Limits({}, {}, {}, tuple(seen[-1]), self.leeway)
        for j in np.flatnonzero(used[self.places]):
            name = self.names[j]
            if self.is_trend[j] or (self.clock is not None and keeps_time[j]):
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
    """Linear values under limits, and what the limits did. Arrays are fits x rows, but `wild`."""

    linear: Floats
    for_wild_value: Mask  # Where a limit on a wild value acted.
    for_leeway: Mask  # Where only the limit on all the values together did.
    carried: Floats  # What the trends add beyond their training range.
    wild: Mask  # (rows, the terms of `Limits.usual`)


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
        self._known_times = _ends(list(limits.trends.values()))
        self._coefs, self._intercepts, self._leeway = coefs, intercepts, math.log(limits.leeway)
        self._bounded_coefs = coefs.copy()
        self._bounded_coefs[:, self._numbers] = self._bounded_coefs[:, self._trends] = 0.0
        self._range = _ends([detrended_range(limits, fit[self._trends]) for fit in coefs])

    def apply(self, X: Matrix) -> Limited:
        values, slopes = _dense_columns(X, self._numbers), self._coefs[:, self._numbers].T
        others = X @ self._bounded_coefs.T + self._intercepts
        wild = (values < self._usual[0]) | (values > self._usual[1])
        rows = np.flatnonzero(wild.any(axis=1))
        given = values[rows]
        values[rows] = given.clip(*self._utmost)
        rest = others + values @ slopes

        (low, high), full = self._range, rest[rows]
        tame = others[rows] + given.clip(*self._usual) @ slopes
        rest[rows] = full.clip(np.minimum(tame, low), np.maximum(tame, high))
        for_wild_value = np.zeros(rest.shape, dtype=bool)
        for_wild_value[rows] = (rest[rows] != full) | ((values[rows] != given) @ (slopes != 0))
        held = rest.clip(low - self._leeway, high + self._leeway)

        times, rates = _dense_columns(X, self._trends), self._coefs[:, self._trends].T
        carried = (times - times.clip(*self._known_times)) @ rates
        linear, for_leeway = held + times @ rates, (held != rest) & ~for_wild_value
        return Limited(linear.T, for_wild_value.T, for_leeway.T, carried.T, wild)


def _ends(ranges: Sequence[Numbers]) -> Floats:
    """Return the lows and the highs."""
    return np.array(ranges).reshape(-1, 2).T


def _dense_columns(X: Matrix, places: Indices) -> Floats:
    """Return a copy of some columns."""
    columns = X[:, places]
    return np.asarray(columns if isinstance(columns, np.ndarray) else columns.toarray())
