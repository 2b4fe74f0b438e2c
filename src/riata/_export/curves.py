"""Ramps in SQL, singly or summed to a curve, as functions of a column's first term."""

import sys
from collections.abc import Mapping

import numpy as np

from riata._export.dialects import Dialect, Sql
from riata._export.syntax import case, double
from riata._tables.codings import NumericCoding
from riata._tables.encode.curves_and_pairs import ramp_values
from riata._tables.flexible_terms import Ramp

# PostgreSQL stops at an underflow or an overflow. Two ramps and a coefficient can be multiplied
# if each value is 0, or within this factor of its column's size.
WIDEST_FACTOR = 1e100


def safe_to_multiply(coding: NumericCoding, value: Sql, dialect: Dialect) -> Sql:
    """Return the value, but 0 if it is vanishingly small and NULL if it is vast."""
    size = max(abs(coding.low), abs(coding.high))
    return dialect.fill(
        "CASE WHEN ABS(x) <= tiny THEN 0 WHEN ABS(x) <= vast THEN x END",
        x=value,
        tiny=double(size / WIDEST_FACTOR),
        vast=double(min(size * WIDEST_FACTOR, sys.float_info.max)),
    )


def ramp_value(ramp: Ramp, value: Sql, dialect: Dialect) -> Sql:
    """Return the ramp at the value. It may be any number where that is NULL."""
    share = dialect.fill(
        "(x - origin) / span",
        x=value,
        origin=double(ramp.start),
        span=double(ramp.end - ramp.start),
    )
    risen = dialect.fill(dialect.greatest, x=share, y=double(0))
    return risen if ramp.is_open else dialect.fill(dialect.least, x=risen, y=double(1))


def curve_part(coefs: Mapping[Ramp, float], value: Sql, dialect: Dialect) -> Sql:
    """Return the sum of the ramps times their coefficients, as straight pieces between knots.

    A row then costs one product, however many ramps overlap there.
    """
    ramps, amounts = list(coefs), np.array(list(coefs.values()))
    lows, highs = np.transpose([_rising_range(ramp) for ramp in ramps])
    ends = np.unique([-np.inf, *lows, *highs, np.inf])
    rates = amounts / [ramp.end - ramp.start for ramp in ramps]
    slopes = ((lows <= ends[:-1, None]) & (ends[1:, None] <= highs)) @ rates
    # Each piece is measured from the knot on its left, but the first has only one on its right.
    knots = ends[1:-1]
    origins = np.array([knots[0], *knots])
    heights = ramp_values(ramps, origins) @ amounts

    def piece(height: float, slope: float, origin: float) -> Sql:
        if not slope:
            return double(height)
        numbers = {"height": double(height), "slope": double(slope), "origin": double(origin)}
        return dialect.fill("height + slope * (x - origin)", x=value, **numbers)

    *pieces, last = map(piece, heights, slopes, origins)
    tests = (dialect.fill("x < knot", x=value, knot=double(knot)) for knot in knots)
    return case(list(zip(tests, pieces, strict=True)), last)


def _rising_range(ramp: Ramp) -> list[float]:
    """Return the least and the greatest value between which the ramp is not level."""
    beyond = np.inf if ramp.end > ramp.start else -np.inf
    return sorted([ramp.start, beyond if ramp.is_open else ramp.end])
