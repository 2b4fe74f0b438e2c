"""Prediction intervals, calibrated on held-out residuals.

A new residual falls below the k-th smallest of n held-out ones with probability k / (n + 1).
Residuals are taken on the fitted scale, so the interval of a log model is a pair of ratios:
it widens with the prediction and never goes below zero.
"""

from numbers import Real

import numpy as np

from riata._model.assessment import Numbers
from riata._model.calibration import Calibration
from riata._model.fitted import TableModel
from riata._response.links import Link
from riata._runtime.arrays import Floats
from riata._runtime.errors import OptionError
from riata._tables.messages import DataError

LEVELS: Numbers = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9)
LEVELS += (0.925, 0.95, 0.975, 0.99, 0.995, 0.999)
ROUNDING = 1e-9


def calibrate(link: Link, actual: Floats, predicted: Floats) -> Calibration:
    """Return equal-tailed quantiles of the residuals, at each level that their number supports."""
    residuals = link.apply(actual) - link.apply(predicted)
    levels = [level for level in LEVELS if (len(actual) + 1) * (1 - level) / 2 >= 1 - ROUNDING]
    tails = (1 - np.array(levels)) / 2
    below, above = np.quantile(residuals, [tails, 1 - tails], method="weibull")
    # An interval always holds the prediction itself.
    below, above = np.minimum(below, 0.0), np.maximum(above, 0.0)
    return Calibration(tuple(levels), tuple(below.tolist()), tuple(above.tolist()))


def offsets(model: TableModel, level: float) -> tuple[float, float]:
    """Return what to add to a prediction, on the fitted scale, for the two ends of its interval."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise OptionError(f"--interval must be between 0 and 1, such as 0.9, not {level}.")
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
    below = np.interp(level, calibration.levels, calibration.below)
    above = np.interp(level, calibration.levels, calibration.above)
    return float(below), float(above)
