"""Rows reduced by QR to a triangle, which has their geometry at their own precision."""

from collections.abc import Callable

import numpy as np

from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, slices
from riata._runtime.threads import stop_if_cancelled

# A singular value below this share of the largest is rounding. Filip's smallest is 3e-10.
RANK_TOLERANCE = 1e-13
# A column with a stronger L2 penalty than this has almost no effect on the others. A decomposition
# gives its tiny coefficient only to their precision; its own condition gives it to its own.
CRUSHING = 1e6
# Each block of rows is factorised under the triangle so far, so it should be the larger part.
ROWS_PER_COLUMN = 4


def reduced(block: Callable[[slice], Floats], p: int, targets: Floats) -> tuple[Floats, Floats]:
    """Return a short A, and a b for each target, with |b - A beta| = |y - Z beta| for all beta.

    `block` reads a run of the rows of Z, which has p columns. `targets` has a row for each y.
    """
    width, y = p + len(targets), targets.T
    triangle = np.empty((0, width))
    for part in slices(len(y), max(ROWS_PER_COLUMN * width, CACHE_BLOCK_VALUES // width)):
        stop_if_cancelled()
        triangle = np.vstack([triangle, np.hstack([block(part), y[part]])])
        if len(triangle) > width:
            triangle = np.asarray(np.linalg.qr(triangle, mode="r"))
    return triangle[:, :p], triangle[:, p:].T
