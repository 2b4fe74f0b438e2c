"""The scale on which the target is fitted, and the way back to its own units."""

import math

import numpy as np

from riata._model.options import FitOptions
from riata._model.results import Target
from riata._runtime.arrays import Floats
from riata._tables import DataError, NumericCoding
from riata._tables.messages import missing_flag, quoted

# The standard error of a squared error takes the target to the fourth power.
LARGEST_TARGET = 1e60
# A trend that is carried on for millennia must still give a positive number, and a finite score.
LOG_RANGE = (math.log(1e-300), math.log(1e70))


def targets_to_try(column: NumericCoding, options: FitOptions) -> tuple[Target, ...]:
    """Return the target on each scale that cross-validation should judge."""
    if max(-column.low, column.high) > LARGEST_TARGET:
        raise DataError(
            f"{quoted(column.name)} holds numbers beyond {LARGEST_TARGET:g}. Rescale it."
        )
    transforms = [options.transform]
    if options.transform == "auto":
        # An alpha is in the units of the target, so it settles the scale.
        transforms = ["none", "log"] if column.low > 0 and options.alpha is None else ["none"]
    elif options.transform == "log" and column.low <= 0:
        raise DataError(
            f"--transform log needs a target above zero, but {quoted(column.name)} goes down to "
            f"{column.low:g}. Use --transform none, or {missing_flag(column.name, column.low)} if "
            "that value is a code."
        )
    return tuple(Target(column.name, name, column.low, column.high) for name in transforms)


def to_fitted_scale(target: Target, values: Floats) -> Floats:
    """Return values of the target as the linear model sees them."""
    return np.log(values) if target.transform == "log" else values


def to_own_units(target: Target, linear: Floats) -> Floats:
    """Return predictions from the linear model's values."""
    return np.exp(linear.clip(*LOG_RANGE)) if target.transform == "log" else linear


def stacked(targets: tuple[Target, ...], y: Floats) -> Floats:
    """Return y on the scale of each target, one to a column."""
    return np.column_stack([to_fitted_scale(target, y) for target in targets])
