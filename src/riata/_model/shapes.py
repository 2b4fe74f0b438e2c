"""A model's curves and pairs as tables of values, each centred on the average training row.

A curve is straight between its knots, and a pair is bilinear between the points of its grid. So
these tables are the effects themselves, and no approximation.
"""

from dataclasses import dataclass

import numpy as np

from riata._model.fitted import TableModel
from riata._runtime.arrays import Floats, Indices
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding, TableCoding
from riata._tables.encode.curves_and_pairs import ramp_values
from riata._tables.encode.design_matrix import first_term
from riata._tables.flexible_terms import Pair, Side


@dataclass(frozen=True, eq=False)
class Polyline:
    """What a number, or a date's trend, adds at each of its `knots`: values of its first term."""

    knots: Floats
    values: Floats  # (outputs, knots)


def polyline_of(model: TableModel, column: NumericCoding | DateCoding) -> Polyline:
    """Return the curve from one end of the training range to the other. It may be straight."""
    ends = first_term(column, np.array([column.low, column.high]))
    knots = np.unique([*ends, *(end for ramp in column.ramps for end in (ramp.start, ramp.end))])
    start = model.coding.slices[column.name].start
    terms = slice(start, start + 1 + len(column.ramps))
    basis = np.column_stack([knots, ramp_values(column.ramps, knots)]) - model.means[terms]
    return Polyline(knots, _coefficients(model, terms) @ basis.T)


@dataclass(frozen=True, eq=False)
class SideGrid:
    """The points at which one side of a pair is tabulated: its knots, or else its levels.

    A level is its place among a category's, or the value of a cycle. If some levels have no term of
    their own, a last point stands for them: it is that level if there is just one, and else NaN.
    """

    points: Floats
    has_levels: bool
    basis: Floats  # (points, the side's terms)

    @classmethod
    def of(cls, coding: TableCoding, side: Side) -> "SideGrid":
        column = coding.by_name[side.column]
        if isinstance(column, CategoricalCoding):
            every = {f"{column.name}={level}": at for at, level in enumerate(column.levels)}
        elif isinstance(column, DateCoding) and side.cycle:
            seen = column.months if side.cycle == "month" else column.cycles[side.cycle]
            every = {f"{side.name}={value}": value for value in seen}
        else:
            named = {ramp.name(column.terms[0]): ramp for ramp in column.ramps}
            ramps = [named[term] for term in side.terms]
            knots = np.unique([end for ramp in ramps for end in (ramp.start, ramp.end)])
            return cls(knots, False, ramp_values(ramps, knots))
        points, others = [float(every.pop(term)) for term in side.terms], list(every.values())
        if others:
            points.append(others[0] if len(others) == 1 else np.nan)
        return cls(np.array(points), True, np.eye(len(points), len(side.terms)))

    @property
    def size(self) -> int:
        return len(self.points)

    def nearest(self, values: Floats) -> Indices:
        """Return the point of each value, or -1 for NaN."""
        if self.has_levels:
            order = np.argsort(self.points)
            found = order[np.searchsorted(self.points[order], values).clip(max=self.size - 1)]
            places = np.where(self.points[found] == values, found, self.size - 1)
        else:
            places = np.searchsorted((self.points[1:] + self.points[:-1]) / 2, values)
        return np.where(np.isnan(values), -1, places)


@dataclass(frozen=True, eq=False)
class Surface:
    """What a pair adds at each point of its grid."""

    first: SideGrid
    second: SideGrid
    values: Floats  # (outputs, first's points, second's points)


def surface_of(model: TableModel, pair: Pair) -> Surface:
    first, second = (SideGrid.of(model.coding, side) for side in pair.sides)
    terms, (i, j) = model.coding.slices[pair.name], np.transpose(pair.products)
    # ALONE finds the column of ones.
    rows, columns = (
        np.pad(each.basis, [(0, 0), (0, 1)], constant_values=1) for each in (first, second)
    )
    coefs = _coefficients(model, terms)
    values = (coefs[:, None] * rows[:, i]) @ columns[:, j].T
    return Surface(first, second, values - (coefs @ model.means[terms])[:, None, None])


def _coefficients(model: TableModel, terms: slice) -> Floats:
    return np.array([output.coefficients[terms] for output in model.outputs])
