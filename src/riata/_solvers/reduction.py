"""Rows reduced by QR to a triangle, which has their geometry at their own precision."""

from collections.abc import Callable

import numpy as np

from riata._design import RowDesign
from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, Indices, slices
from riata._runtime.threads import stop_if_cancelled

# A singular value below this share of the largest is rounding. Filip's smallest is 3e-10.
RANK_TOLERANCE = 1e-13
# A column with a stronger L2 penalty than this has almost no effect on the others. A decomposition
# gives its tiny coefficient only to their precision; its own condition gives it to its own.
CRUSHING = 1e6
# Each block of rows is factorised under the triangle so far, so it should be the larger part.
ROWS_PER_COLUMN = 4


def _triangle(n_rows: int, width: int, block: Callable[[slice], Floats]) -> Floats:
    triangle = np.empty((0, width))
    for part in slices(n_rows, max(ROWS_PER_COLUMN * width, CACHE_BLOCK_VALUES // width)):
        stop_if_cancelled()
        triangle = np.vstack([triangle, block(part)])
        if len(triangle) > width:
            triangle = np.asarray(np.linalg.qr(triangle, mode="r"))
    return triangle


def reduced_rows(design: RowDesign) -> tuple[Floats, Floats]:
    """Return a short A, and a b for each target, with |b - A beta| = |y - Z beta| for all beta."""
    p, y = design.n_columns, design.targets.T
    width = p + design.n_targets
    triangle = _triangle(
        design.n_rows, width, lambda part: np.hstack([design.block(part), y[part]])
    )
    return triangle[:, :p], triangle[:, p:].T


def reduced_columns(design: RowDesign, index: Indices, target: int) -> tuple[Floats, Floats]:
    """Return the same for the chosen columns and one target."""
    columns, y = design.take(index), design.targets[target]
    triangle = _triangle(
        design.n_rows, len(index) + 1, lambda part: np.column_stack([columns.block(part), y[part]])
    )
    return triangle[:, :-1], triangle[:, -1]
