"""A model's curves and pairs as tables of values, each centred on the average training row.

A curve is straight between its knots, and a pair is bilinear between the points of its grid. So
these tables are the effects themselves, and no approximation.
"""

from dataclasses import dataclass

import numpy as np

from riata._model.fitted import TableModel
from riata._runtime.arrays import Floats
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding
from riata._tables.encode.grids import Grid, curve_basis, factor_bases
from riata._tables.flexible_terms import Pair


@dataclass(frozen=True, eq=False)
class Polyline:
    """What a number, or a date's trend, adds at each of its `knots`: values of its first term."""

    knots: Floats
    values: Floats  # (outputs, knots)

    def at(self, points: Floats) -> Floats:
        """Return outputs x points, for points within the training range."""
        return np.array([np.interp(points, self.knots, values) for values in self.values])


def polyline_of(model: TableModel, column: NumericCoding | DateCoding) -> Polyline:
    """Return the curve from one end of the training range to the other. It may be straight."""
    (knots, basis), terms = curve_basis(column), model.coding.curve_terms(column.name)
    return Polyline(knots, _coefficients(model, terms) @ (basis - model.means[terms]).T)


@dataclass(frozen=True, eq=False)
class LevelTable:
    """What each level adds. A level is its place among a category's, or the value of a cycle."""

    levels: tuple[int, ...]
    values: Floats  # (outputs, levels)
    shares: Floats  # Of the training rows.


def category_table(model: TableModel, column: CategoricalCoding) -> LevelTable:
    dummies = column.terms[: len(column.coded_levels)]
    shares = np.divide(column.counts, model.rows_used)
    return _level_table(model, tuple(range(len(column.levels))), dummies, shares)


def cycle_table(model: TableModel, column: DateCoding, cycle: str) -> LevelTable:
    dummies = column.cycle_terms(cycle)
    if cycle == "month":
        shares = np.divide(column.counts, model.rows_used)
        return _level_table(model, column.months, dummies, shares)
    shares = np.array([model.means[model.coding.places[term]] for term in dummies])
    return _level_table(model, column.cycles[cycle], dummies, shares)


def _level_table(
    model: TableModel, levels: tuple[int, ...], dummies: tuple[str, ...], shares: Floats
) -> LevelTable:
    """The first level may lack a dummy."""
    start = model.coding.places[dummies[0]] if dummies else 0
    terms = slice(start, start + len(dummies))
    coefs = _coefficients(model, terms)
    values = np.pad(coefs, [(0, 0), (len(levels) - len(dummies), 0)])
    return LevelTable(levels, values - (coefs @ model.means[terms])[:, None], shares)


@dataclass(frozen=True, eq=False)
class Surface:
    """What a pair adds at each point of its grid."""

    first: Grid
    second: Grid
    values: Floats  # (outputs, first's points, second's points)


def surface_of(model: TableModel, pair: Pair) -> Surface:
    first, second = (Grid.of_side(model.coding, side) for side in pair.sides)
    terms, (rows, columns) = model.coding.slices[pair.name], factor_bases(pair, first, second)
    coefs = _coefficients(model, terms)
    values = (coefs[:, None] * rows) @ columns.T
    return Surface(first, second, values - (coefs @ model.means[terms])[:, None, None])


def _coefficients(model: TableModel, terms: slice) -> Floats:
    return np.array([output.coefficients[terms] for output in model.outputs])
