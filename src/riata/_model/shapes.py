"""A model's curves and pairs as tables of values, each centred on the average training row.

A curve is straight between its knots, and a pair is bilinear between the points of its grid. So
these tables are the effects themselves, and no approximation.
"""

from dataclasses import dataclass

import numpy as np

from riata._model.fitted import TableModel
from riata._runtime.arrays import Floats
from riata._tables.codings import DateCoding, NumericCoding
from riata._tables.encode.curves_and_pairs import ramp_values
from riata._tables.encode.grids import Grid, factor_bases, first_term
from riata._tables.flexible_terms import Pair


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
