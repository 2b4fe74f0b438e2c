"""Names for the array types that the layers pass around."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
# A NumPy array or a SciPy sparse array. The two share operators but no base class.
Matrix: TypeAlias = Any
# A CSR or CSC matrix as kernels take it: its values, their indices, and where each line starts.
Compressed: TypeAlias = tuple[Floats, NDArray[Any], NDArray[Any]]

EPSILON = float(np.finfo(np.float64).eps)
# The relative error that a few operations can leave, such as a change of units and back.
FEW_ROUNDINGS = 4 * EPSILON
# A block of about this many values stays in a core's own cache while it is worked on.
CACHE_BLOCK_VALUES = 1 << 16
# A block of about this many (8 MB) bounds a temporary array, and still makes a large product.
MEMORY_BLOCK_VALUES = 1 << 20


class Factored(NamedTuple):
    """A matrix as blends @ mixing + shifts. Both factors are CSR, and the first is the sparser."""

    blends: Any
    mixing: Any = None  # None if the blends are the matrix itself.
    shifts: Floats | float = 0.0


def slices(length: int, step: int) -> list[slice]:
    """Cut range(length) into runs of near-equal size, none longer than `step`."""
    count = -(-length // max(step, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def divided(length: int, count: int) -> list[slice]:
    """Cut range(length) into at most `count` runs of near-equal size."""
    return slices(length, -(-length // count))
