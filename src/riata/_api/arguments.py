"""Checks on the arguments that functions and estimators share."""

import numpy as np
from numpy.typing import ArrayLike

from riata._objective import Penalty
from riata._objective.numbers import as_floats
from riata._runtime.errors import warn

Bounds = tuple[ArrayLike | None, ArrayLike | None] | None


def warn_of_idle_weights(penalty: Penalty) -> None:
    """Say so if the caller's penalty factors or group weights can have no effect."""
    groups = penalty.groups
    if groups.weights is not None and groups.within_ratio == penalty.l1_ratio == 1:
        warn(
            "At a within_ratio of 1 the whole penalty is on single columns, so finite "
            "group_weights have no effect. Use penalty_factor."
        )
    if groups.labels is None or groups.within_ratio or penalty.factors is None:
        return
    if not np.isin(as_floats("penalty_factor", penalty.factors), [1.0, np.inf]).all():
        warn(
            "With feature_groups, penalty_factor acts only through within_ratio, which is 0. To "
            "weight or free a group, use group_weights."
        )


def checked_target(target: int, count: int) -> int:
    if target not in range(count):
        raise ValueError(f"target must be a whole number from 0 to {count - 1}, not {target!r}.")
    return int(target)


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        if not isinstance(value, bool | np.bool_):
            raise ValueError(f"{name} must be True or False, not {value!r}.")
