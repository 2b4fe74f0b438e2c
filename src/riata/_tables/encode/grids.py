"""The points on which a curve, or one side of a pair, is tabulated.

Every ramp is straight between its column's knots. So its value in a row is a blend of its values at
the two nearest, and a pair's term is a blend of its values at four points of a grid.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata._runtime.arrays import Floats, Indices

from ..codings import (
    SECONDS_PER_YEAR,
    CategoricalCoding,
    DateCoding,
    NumericCoding,
    TableCoding,
    UsedCoding,
    named_ramps,
)
from ..flexible_terms import Pair, Ramp, Side
from ..parse.dates import cycle_values
from .curves_and_pairs import ramp_values


def first_term(coding: NumericCoding | DateCoding, cells: Floats) -> Floats:
    """Return the number, or the date's trend, of cells that are not missing."""
    if isinstance(coding, DateCoding):
        return (cells - coding.low) / SECONDS_PER_YEAR
    return cells.clip(coding.low, coding.high) if coding.is_held else cells


def curve_basis(column: NumericCoding | DateCoding) -> tuple[Floats, Floats]:
    """Return a column's knots over its training range, and at each its first term and its ramps."""
    ends = first_term(column, np.array([column.low, column.high]))
    knots = np.unique([*ends, *(end for ramp in column.ramps for end in (ramp.start, ramp.end))])
    return knots, np.column_stack([knots, ramp_values(column.ramps, knots)])


def side_values(column: UsedCoding, cycle: str | None, cells: NDArray[Any]) -> Floats:
    """Return the first term, the level's place or the cycle's value, and NaN for none."""
    if isinstance(column, CategoricalCoding):
        return np.where(cells >= 0, cells, np.nan)
    present = np.isfinite(cells)
    filled = np.where(present, cells, column.fill)
    values = cycle_values(cycle, filled) if cycle else first_term(column, filled)
    return np.where(present, values, np.nan)


@dataclass(frozen=True, eq=False)
class Grid:
    """Knots, or else levels, with the value of some terms at each.

    A level is its place among a category's, or the value of a cycle. The last level is NaN. It
    stands for the `others` that have no term here, and for a missing or unseen one.
    """

    points: Floats
    basis: Floats  # (points, terms)
    has_levels: bool = False
    others: tuple[int, ...] = ()
    is_open: bool = False  # Whether the last slope carries on beyond the last knot.

    @classmethod
    def of_ramps(cls, ramps: Sequence[Ramp]) -> "Grid":
        knots = np.unique([end for ramp in ramps for end in (ramp.start, ramp.end)])
        return cls(knots, ramp_values(ramps, knots), is_open=any(ramp.is_open for ramp in ramps))

    @classmethod
    def of_side(cls, coding: TableCoding, side: Side) -> "Grid":
        column = coding.by_name[side.column]
        if isinstance(column, CategoricalCoding):
            every = {f"{column.name}={level}": at for at, level in enumerate(column.levels)}
        elif isinstance(column, DateCoding) and side.cycle:
            seen = column.months if side.cycle == "month" else column.cycles[side.cycle]
            every = {f"{side.name}={value}": value for value in seen}
        else:
            named = named_ramps(column)
            return cls.of_ramps([named[term] for term in side.terms])
        points = np.array([*(every.pop(term) for term in side.terms), np.nan])
        return cls(points, np.eye(len(points), len(side.terms)), True, tuple(every.values()))

    @property
    def size(self) -> int:
        return len(self.points)

    def blends(self, values: Floats) -> list[tuple[Indices, Floats]]:
        """Return the points that each value lies between, or is, each with its share."""
        if self.has_levels:
            order = np.argsort(self.points)
            found = order[np.searchsorted(self.points[order], values)]
            return [
                (np.where(self.points[found] == values, found, self.size - 1), np.ones(len(values)))
            ]
        below = (np.searchsorted(self.points, values, "right") - 1).clip(0, self.size - 2)
        with np.errstate(over="ignore"):
            shares = (values - self.points[below]) / np.diff(self.points)[below]
        shares = shares.clip(0, np.inf if self.is_open else 1)
        return [(below, 1 - shares), (below + 1, shares)]


def factor_bases(pair: Pair, first: Grid, second: Grid) -> tuple[Floats, Floats]:
    """Return each product's two factors, each as the points of its own side x products."""
    i, j = np.transpose(pair.products)
    # ALONE finds the column of ones.
    rows, columns = (np.column_stack([each.basis, np.ones(each.size)]) for each in (first, second))
    return rows[:, i], columns[:, j]
