"""Learning a model's `Limits` from the spread of its terms in the training rows."""

from dataclasses import dataclass, replace

import numpy as np

from riata._model.fitted import Limits
from riata._model.limits import USUAL_DEVIATIONS, dense_columns
from riata._runtime.arrays import Floats, Indices, Matrix
from riata._tables.codings import CategoricalCoding, DateCoding, TableCoding
from riata._tables.encode.curves_and_pairs import factors_of
from riata._tables.encode.grids import Grid, curve_basis, factor_bases
from riata._tables.learn.learned_table import LearnedTable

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

    coding: TableCoding
    names: tuple[str, ...]
    places: Indices
    is_trend: tuple[bool, ...]
    clock: int | None  # The --time column, or else the first date.
    leeway: float

    @classmethod
    def of(cls, learned: LearnedTable) -> "Watched":
        coding, time = learned.coding, learned.outcome.time
        columns = [each for each in coding.used if not isinstance(each, CategoricalCoding)]
        places = [coding.slices[each.name].start for each in columns] + _open_terms(coding)
        trends = [j for j, each in enumerate(columns) if time and each.name == time.name]
        trends += [j for j, each in enumerate(columns) if isinstance(each, DateCoding)]
        trends += [j for j, each in enumerate(columns) if any(r.is_open for r in each.ramps)]
        trends += range(len(columns), len(places))
        return cls(
            coding,
            tuple(coding.terms[place] for place in places),
            np.array(places, dtype=np.intp),
            tuple(j in trends for j in range(len(places))),
            trends[0] if trends else None,
            1.0 if any(note.kind == "capped" for note in learned.notes) else LEEWAY,
        )

    def extent(
        self, X: Matrix, y: Floats, weights: Floats | None, mixing: Matrix | None = None
    ) -> Extent:
        """Return the extent of these terms and, last, of the target. The design is X @ mixing."""
        values = np.empty((len(y), len(self.places) + 1), order="F")
        values[:, -1] = y
        if mixing is None:
            values[:, :-1] = dense_columns(X, self.places)
        else:
            values[:, :-1] = X @ dense_columns(mixing, self.places)
        return Extent.of(values, weights, self.clock or 0)

    def limits(self, training: Extent, coefs: Floats) -> Limits:
        """Return the limits that some training rows set on some fits (fits x terms)."""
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
        for j in np.flatnonzero(coefs[:, self.places].any(axis=0)):
            name = self.names[j]
            if self.is_trend[j] or (self.clock is not None and keeps_time[j]):
                limits.trends[name] = tuple(seen[j])
            else:
                limits.utmost[name] = (min(seen[j][0], usual[j][0]), max(seen[j][1], usual[j][1]))
                limits.usual[name] = limits.utmost[name] if is_flag[j] else tuple(usual[j])
        return with_trend_span(limits, self.coding, coefs)


def with_trend_span(limits: Limits, coding: TableCoding, coefs: Floats) -> Limits:
    """Return the limits with the range of what the trends add, if any of them bends.

    Each column and pair reaches its extremes at its knots.
    """
    if not any(ramp.is_open for column in coding.used for ramp in column.ramps):
        return limits
    coefs, added = coefs * [term in limits.trends for term in coding.terms], []
    for column in coding.used:
        if not isinstance(column, CategoricalCoding):
            _, basis = curve_basis(column)
            added.append(coefs[:, coding.curve_terms(column.name)] @ basis.T)
    for pair in coding.pairs:
        rows, columns = factor_bases(pair, *(Grid.of_side(coding, side) for side in pair.sides))
        if (own := coefs[:, coding.slices[pair.name]]).any():
            added.append((own[:, None] * rows) @ columns.T)
    span = sum(each.min() for each in added), sum(each.max() for each in added)
    return replace(limits, trend_span=tuple(map(float, span)))


def _open_terms(coding: TableCoding) -> list[int]:
    """Return the places of the ramps that carry a trend on, and of their products."""
    places = [
        coding.slices[column.name].start + 1 + j
        for column in coding.used
        for j, ramp in enumerate(column.ramps)
        if ramp.is_open
    ]
    for pair in coding.pairs:
        is_open = np.isin(factors_of(coding, pair), places).any(axis=0)
        places += (coding.slices[pair.name].start + np.flatnonzero(is_open)).tolist()
    return places
