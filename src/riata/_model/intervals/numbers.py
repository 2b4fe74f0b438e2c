"""Intervals for a number, from its residuals on the fitted scale.

So the interval of a log model is a pair of ratios, and never goes below zero.
"""

import numpy as np

from riata._model.assessment import Numbers
from riata._model.calibration import Calibration
from riata._model.intervals.polylines import Places
from riata._model.intervals.quantiles import equal_tails
from riata._model.intervals.shapes import Residuals, fit_shape, knots_if_uneven
from riata._response.links import Link
from riata._runtime.arrays import Floats

# Widths that differ by less than this are not worth a remark.
NOTABLE_RATIO = 1.25
# Errors that shrink towards one end need not stay small past it: with folds that run forward they
# shrink because the folds learn. So past that end an interval soon returns to the typical width.
RETREAT = 4.0


def calibrate_numbers(link: Link, levels: Numbers, actual: Floats, means: Floats) -> Calibration:
    """Return the pooled quantiles of the residuals, with a shape if the rows call for one."""
    places = _places(link.apply(means))
    residuals = link.apply(actual) - places.linear
    knots = knots_if_uneven(places, residuals)
    if knots is None:
        shape, (below, above) = None, _around_zero(*equal_tails(residuals, levels))
    else:
        shape, standard = fit_shape(places, residuals, knots)
        below, above = equal_tails(standard, levels)
    return Calibration(levels, tuple(below.tolist()), tuple(above.tolist()), shape)


def number_ends(
    calibration: Calibration, link: Link, level: float, means: Floats
) -> tuple[Floats, Floats]:
    if calibration.shape is None:
        down, up = _quantiles(calibration, level)
        return link.shifted(means, down), link.shifted(means, up)
    linear = link.apply(means)
    below, above = _reach(calibration, level, linear)
    # The way there and back may round an end past the prediction.
    lower, upper = link.inverse(linear + below), link.inverse(linear + above)
    return np.minimum(lower, means), np.maximum(upper, means)


def number_words(calibration: Calibration, link: Link, level: float) -> str:
    """Return the reach at the middle knot, and which end of the predictions has a wider one."""
    knots = calibration.shape.centre.knots if calibration.shape else (0.0,)
    below, above = _reach(calibration, level, np.array([knots[0], np.median(knots), knots[-1]]))
    words = f"{link.effect(below[1])} to {link.effect(above[1])}"
    lowest, typical, highest = above - below
    ends = {"lowest": lowest, "highest": highest}
    for remark, names in (
        ("wider", [name for name, width in ends.items() if width > NOTABLE_RATIO * typical]),
        ("narrower", [name for name, width in ends.items() if NOTABLE_RATIO * width < typical]),
    ):
        if names:
            return f"{words} ({remark} for the {' and '.join(names)})"
    return words


def _quantiles(calibration: Calibration, level: float) -> tuple[float, float]:
    below = np.interp(level, calibration.levels, calibration.below)
    above = np.interp(level, calibration.levels, calibration.above)
    return float(below), float(above)


def _reach(calibration: Calibration, level: float, linear: Floats) -> tuple[Floats, Floats]:
    """Return what to add to predictions, on the fitted scale, for the two ends of each interval."""
    below, above = _quantiles(calibration, level)
    if calibration.shape is None:
        return np.full(len(linear), below), np.full(len(linear), above)
    residuals = Residuals.of(calibration.shape, _places(linear), RETREAT)
    return _around_zero(residuals.at(below), residuals.at(above))


def _places(linear: Floats) -> Places:
    """An offset moves a number's prediction, and says nothing more of its noise."""
    return Places(linear, np.zeros(len(linear)))


def _around_zero(below: Floats, above: Floats) -> tuple[Floats, Floats]:
    """An interval always holds the prediction itself."""
    return np.minimum(below, 0.0), np.maximum(above, 0.0)
