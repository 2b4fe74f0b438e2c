"""Names for the array types that the layers pass around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
# A NumPy array or a SciPy sparse array. The two share operators but no base class.
Matrix: TypeAlias = Any

EPSILON = float(np.finfo(np.float64).eps)
# A block of about this many values stays in a core's own cache while it is worked on.
CACHE_BLOCK_VALUES = 1 << 16
# A block of about this many (8 MB) bounds a temporary array, and still makes a large product.
MEMORY_BLOCK_VALUES = 1 << 20


def slices(length: int, step: int) -> list[slice]:
    """Cut range(length) into runs of near-equal size, none longer than `step`."""
    count = -(-length // max(step, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
