"""How residuals follow the prediction: residual = centre + reach x a standard residual.

The centre is their local median. Each side has its own reach, since a floor or a ceiling on the
target shortens one tail only. The standard residuals of all rows are pooled for their quantiles.
"""

import math
from dataclasses import dataclass

import numpy as np

from riata._model.calibration import Polyline, Shape
from riata._model.intervals.polylines import Places, Smoother, quantile_likelihood
from riata._model.intervals.quantiles import extent
from riata._runtime.arrays import Floats

# The reach is fitted at the level that is asked for most: where this share of rows lie outside.
OUTSIDE = 0.1
# Each weight makes its loss count as a log-likelihood would, if the residuals were normal.
CENTRE_BLUR, CENTRE_WEIGHT = 0.5, 1.0
REACH_BLUR, REACH_WEIGHT = 0.1, 3.0
# Knots are further apart than this share of the median residual.
KNOT_GAP = 0.5
# Each of two tests then finds a shape in constant noise about one time in a hundred.
CRITICAL_Z = 2.33
TINY = 1e-12


@dataclass(frozen=True)
class Side:
    """For each row, the residuals on one side of the centre: start + reach x a standard one."""

    start: Floats
    reach: Floats

    @classmethod
    def of(
        cls, shape: Shape, log_reach: Polyline, outward: int, places: Places, retreat: float
    ) -> "Side":
        """Beyond the knots, a trend from the middle one carries on if it widens the side.

        One that narrows it does not. Beyond the rows that were seen, it is undone at `retreat`
        times the pace at which it came.
        """
        centre = shape.centre
        low, middle, high = centre.knots[0], float(np.median(centre.knots)), centre.knots[-1]
        start, reach = places.values(centre), np.exp(places.values(log_reach))
        if not low < middle < high:
            return cls(start, reach)

        def beyond(least: float, greatest: float) -> Floats:
            under, over = least - places.linear, places.linear - greatest
            return np.maximum(np.maximum(under / (middle - low), over / (high - middle)), 0)

        carried, undone = beyond(low, high), np.minimum(retreat * beyond(*shape.seen), 1)

        def extra(widening: Floats) -> Floats:
            return widening * np.where(widening > 0, carried, -undone)

        typical = Places(np.full(len(start), middle), places.offsets)
        return cls(
            start + outward * extra(outward * (start - typical.values(centre))),
            reach + extra(reach - np.exp(typical.values(log_reach))),
        )


@dataclass(frozen=True)
class Residuals:
    """A shape at some rows."""

    below: Side
    above: Side

    @classmethod
    def of(cls, shape: Shape, places: Places, retreat: float = 0.0) -> "Residuals":
        return cls(
            Side.of(shape, shape.below, -1, places, retreat),
            Side.of(shape, shape.above, 1, places, retreat),
        )

    def at(self, standard: Floats | float) -> Floats:
        """Return each row's residual, given its standard one."""
        below, above = (side.start + side.reach * standard for side in (self.below, self.above))
        return np.where(standard < 0, below, above)


def fit_shape(places: Places, residuals: Floats, knots: Floats) -> tuple[Shape, Floats]:
    """Return the shape, and each row's standard residual under a shape fitted without that row."""
    smoother = Smoother(places, knots)
    median = float(np.median(residuals))
    unit = float(np.mean(np.abs(residuals - median).clip(max=_bulk(residuals - median)))) or TINY
    scaled = (residuals - median) / unit
    centre, centres = smoother.fit(quantile_likelihood(scaled, 0.5, CENTRE_BLUR, CENTRE_WEIGHT))
    is_above = scaled > centres
    sizes = np.log(np.maximum(np.abs(scaled - centres), TINY))

    def reach(sizes: Floats, tail: float) -> tuple[Floats, Floats]:
        return smoother.fit(quantile_likelihood(sizes, tail, REACH_BLUR, REACH_WEIGHT))

    below, belows = reach(np.where(is_above, math.log(TINY), sizes), OUTSIDE / 2)
    above, aboves = reach(np.where(is_above, sizes, math.log(TINY)), OUTSIDE / 2)
    sizes -= np.where(is_above, aboves, belows)
    # Both sides together have twice the rows, and one makes up for what the other cannot miss.
    # Each row is left out of its side already: to leave it out here too would count that twice.
    both, _ = reach(sizes, OUTSIDE)
    shape = Shape(
        smoother.polyline(centre * unit, median),
        smoother.polyline(below + both, math.log(unit)),
        smoother.polyline(above + both, math.log(unit)),
        extent(places.linear),
    )
    return shape, np.where(is_above, 1, -1) * np.exp(sizes - smoother.basis @ both)


def _bulk(deviations: Floats) -> float:
    """Return the size that all but the wildest deviations stay within."""
    return float(np.quantile(np.abs(deviations), 1 - OUTSIDE / 2))


def knots_if_uneven(places: Places, residuals: Floats) -> Floats | None:
    """Return knots for a shape, unless the extreme residuals lie evenly along the predictions.

    A row's score rises steeply as its residual's rank nears either end. If the scores do not depend
    on the prediction, n R2 of their regression on a polyline is chi-squared. A straight line is
    tested too, since it shows a steady trend in fewer rows.
    """
    bulk = _bulk(residuals - np.median(residuals))
    knots = places.knots(KNOT_GAP * float(np.median(np.abs(residuals))))
    if len(knots) < 2 or bulk <= TINY * np.abs(places.linear).max():  # Noise of rounding alone.
        return None
    ranks = np.argsort(np.argsort(residuals, kind="stable"))
    scores = (2 * (ranks + 0.5) / len(ranks) - 1) ** 4
    scores = (scores - scores.mean()) / (scores.std() or 1.0)
    for some in (knots[[0, -1]], knots):
        hats = places.hats(some)
        explained = np.sum((hats @ np.linalg.lstsq(hats, scores)[0]) ** 2)
        if explained > _critical_chi_squared(len(some) - 1):
            return knots
    return None


def _critical_chi_squared(degrees: int) -> float:
    """By Wilson and Hilferty's cube root, since prediction imports this without SciPy."""
    variance = 2 / (9 * degrees)
    return degrees * (1 - variance + CRITICAL_Z * math.sqrt(variance)) ** 3
