"""The limits that keep a wild value from blowing up a log model's prediction.

Under exp, an error in the linear value is a factor in the prediction. So a value far from its
column's mean is trusted only so far; `Limits` states the rule. A trend in time is left alone,
however far it runs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from riata._model.assessment import Numbers
from riata._model.fitted import Limits
from riata._runtime.arrays import Floats, Indices, Mask, Matrix

# A Gaussian column is further from its mean in one row of 16,000. An evenly spread one, such as a
# count of months, gets that far only when it has run on by two thirds of its span.
USUAL_DEVIATIONS = 4


def detrended_range(limits: Limits, slopes: Sequence[float]) -> tuple[float, float]:
    """Return the range that log y, less the trends, can have had in training."""
    ends: list[Numbers] = [
        (slope * low, slope * high)
        for slope, (low, high) in zip(slopes, limits.trends.values(), strict=True)
    ]
    if limits.trend_span:
        ends = [limits.trend_span]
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
        self._coefs, self._intercepts, self._leeway = coefs, intercepts, limits.linear_leeway
        self._bounded_coefs = coefs.copy()
        self._bounded_coefs[:, self._numbers] = self._bounded_coefs[:, self._trends] = 0.0
        self._range = _ends([detrended_range(limits, fit[self._trends]) for fit in coefs])

    def apply(self, X: Matrix) -> Limited:
        values, slopes = dense_columns(X, self._numbers), self._coefs[:, self._numbers].T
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

        times, rates = dense_columns(X, self._trends), self._coefs[:, self._trends].T
        carried = (times - times.clip(*self._known_times)) @ rates
        linear, for_leeway = held + times @ rates, (held != rest) & ~for_wild_value
        return Limited(linear.T, for_wild_value.T, for_leeway.T, carried.T, wild)


def _ends(ranges: Sequence[Numbers]) -> Floats:
    """Return the lows and the highs."""
    return np.array(ranges).reshape(-1, 2).T


def dense_columns(X: Matrix, places: Indices) -> Floats:
    """Return a copy of some columns."""
    columns = X[:, places]
    return np.asarray(columns if isinstance(columns, np.ndarray) else columns.toarray())
