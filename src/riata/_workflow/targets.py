"""The scales on which the target is tried."""

import numpy as np

from riata._model.fitted import Target
from riata._response.links import IDENTITY, LINKS
from riata._runtime.arrays import Floats
from riata._tables.codings import NumericCoding
from riata._tables.messages import DataError, missing_flag, quoted
from riata._workflow.options import FitOptions

# The standard error of a squared error takes the target to the fourth power.
LARGEST_TARGET = 1e60


def targets_to_try(column: NumericCoding, options: FitOptions) -> tuple[Target, ...]:
    """Return the target on each scale that cross-validation should judge."""
    if max(-column.low, column.high) > LARGEST_TARGET:
        raise DataError(
            f"{quoted(column.name)} holds numbers beyond {LARGEST_TARGET:g}. Rescale it."
        )
    if options.transform != "auto":
        links = [LINKS[options.transform]]
    elif (
        options.alpha is not None
    ):  # An alpha is in the units of the target, so it settles the scale.
        links = [IDENTITY]
    else:
        links = [link for link in LINKS.values() if column.low > link.lower_bound]
    if column.low <= links[0].lower_bound:
        raise DataError(
            f"--transform {links[0].name} needs a target above zero, but {quoted(column.name)} "
            f"goes down to {column.low:g}. Use --transform none, or "
            f"{missing_flag(column.name, column.low)} if that value is a code."
        )
    return tuple(Target(column.name, link.name, column.low, column.high) for link in links)


def stacked(targets: tuple[Target, ...], y: Floats) -> Floats:
    """Return y on the scale of each target, one to a column."""
    return np.column_stack([target.link.apply(y) for target in targets])
