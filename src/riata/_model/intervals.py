"""Prediction intervals, calibrated on held-out residuals.

A new residual falls below the k-th smallest of n held-out ones with probability k / (n + 1).
Residuals are taken on the fitted scale, so the interval of a log model is a pair of ratios:
it widens with the prediction and never goes below zero.
"""

from numbers import Real

import numpy as np
from numpy.typing import NDArray

from riata._model.assessment import Numbers
from riata._model.calibration import Calibration
from riata._model.fitted import TableModel, Target
from riata._response.families import Kind
from riata._runtime.arrays import Floats
from riata._runtime.errors import OptionError
from riata._tables.messages import DataError

LEVELS: Numbers = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9)
LEVELS += (0.925, 0.95, 0.975, 0.99, 0.995, 0.999)
ROUNDING = 1e-9


def calibrate(
    target: Target, actual: Floats, predicted: Floats, offsets: Floats | None = None
) -> Calibration | None:
    """Return what a sample of held-out rows, in random order, says of the model's intervals."""
    kind = target.family.kind
    if kind is Kind.SURVIVAL:
        return None
    levels = [level for level in LEVELS if (len(actual) + 1) * (1 - level) / 2 >= 1 - ROUNDING]
    if kind is Kind.CLASSES:
        own = predicted[np.arange(len(actual)), actual.astype(int)]
        least = np.quantile(own, 1 - np.array(levels), method="weibull")
        return Calibration(tuple(levels), tuple(least.tolist()), ())
    if kind is Kind.AMOUNT:
        residuals = actual / predicted - 1
    else:
        residuals = target.link.apply(actual) - target.link.apply(predicted)
    tails = (1 - np.array(levels)) / 2
    below, above = np.quantile(residuals, [tails, 1 - tails], method="weibull")
    # An interval always holds the prediction itself.
    below, above = np.minimum(below, 0.0), np.maximum(above, 0.0)
    return Calibration(tuple(levels), tuple(below.tolist()), tuple(above.tolist()))


def check_level(model: TableModel, level: float) -> None:
    """Raise an error unless the model can give intervals, or sets of labels, at this level."""
    _calibration_for(model, level)


def _calibration_for(model: TableModel, level: float) -> Calibration:
    if not (isinstance(level, Real) and 0 < level < 1):
        raise OptionError(f"--interval must be between 0 and 1, such as 0.9, not {level}.")
    if model.target.family.kind is Kind.SURVIVAL:
        raise OptionError(
            "A Cox model gives no --interval. For the chance of lasting beyond given times, "
            "use --at, such as --at 365,730."
        )
    calibration = model.calibration
    if calibration is None or not calibration.levels:
        raise DataError(
            "This model holds no held-out residuals, so it cannot give intervals. "
            "Fit it again with cross-validation, or predict without --interval."
        )
    if level > calibration.levels[-1]:
        raise DataError(
            f"This model's held-out rows support intervals up to {calibration.levels[-1]:g}, "
            f"not {level:g}. Ask for a lower --interval."
        )
    return calibration


def offsets(model: TableModel, level: float) -> tuple[float, float]:
    """Return what to add to a prediction, on the fitted scale, for the two ends of its interval."""
    calibration = _calibration_for(model, level)
    below = np.interp(level, calibration.levels, calibration.below)
    above = np.interp(level, calibration.levels, calibration.above)
    return float(below), float(above)


_reach = offsets


def interval_ends(
    model: TableModel, level: float, means: Floats, offsets: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return the lower and the upper end of the interval around each prediction."""
    below, above = _reach(model, level)
    if model.target.family.kind is Kind.AMOUNT:
        return means * (1 + below), means * (1 + above)
    return model.target.link.shifted(means, below), model.target.link.shifted(means, above)


def label_sets(model: TableModel, level: float, probabilities: Floats) -> NDArray[np.bool_]:
    """Return whether each row's set holds each class."""
    calibration = _calibration_for(model, level)
    is_held = probabilities >= np.interp(level, calibration.levels, calibration.below)
    is_held[np.arange(len(is_held)), probabilities.argmax(axis=1)] = True
    return np.asarray(is_held & ~np.isnan(probabilities))


def interval_words(model: TableModel, level: float) -> str:
    """Return the reach of the intervals in a few words, such as "-13% to +15%"."""
    if model.target.family.kind is not Kind.NUMBER:
        return "varies with the prediction"
    return " to ".join(model.target.link.effect(end) for end in _reach(model, level))
