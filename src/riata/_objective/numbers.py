"""A caller's numbers for a penalty, as arrays."""

import reprlib

import numpy as np
from numpy.typing import ArrayLike

from riata._runtime.arrays import Floats


def as_floats(name: str, values: ArrayLike) -> Floats:
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold numbers, not {reprlib.repr(values)}.") from None


def one_for_each(name: str, values: ArrayLike, count: int, things: str = "columns of X") -> Floats:
    array = as_floats(name, values)
    if array.ndim == 0:
        return np.full(count, array)
    if array.shape != (count,):
        raise ValueError(
            f"{name} needs one number, or one for each of the {count} {things}, "
            f"but has shape {array.shape}."
        )
    return array
