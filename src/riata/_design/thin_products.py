"""Products of a thin matrix and a large one, which is read once and not copied."""

import numpy as np

from riata._runtime.arrays import Floats
from riata._runtime.compiled import kernel
from riata._runtime.tiles import (
    DOTS_ACROSS,
    DOTS_DOWN,
    EDGE_VECTORS,
    SUMS_DOWN,
    SUMS_VECTORS,
    WIDTH,
    dots_tile,
    sums_edge,
    sums_tile,
)

# The long side of a product is taken in runs, so that the rows in use stay in the nearest cache.
DOTS_RUN, SUMS_RUN = 512, 24
# Rows of A are taken this many at a time, so that they stay in the second-level cache.
DOTS_PANEL = 96


@kernel
def _add_dots(A: Floats, B: Floats, out: Floats) -> None:
    length = A.shape[1]
    for first in range(0, length, DOTS_RUN):
        stop = first + DOTS_RUN if first + DOTS_RUN < length else length
        for top in range(0, len(A), DOTS_PANEL):
            bottom = top + DOTS_PANEL if top + DOTS_PANEL < len(A) else len(A)
            for j in range(0, len(B), DOTS_ACROSS):
                for i in range(top, bottom, DOTS_DOWN):
                    dots_tile(A, B, out, i, j, first, stop)


@kernel
def _add_sums(A: Floats, B: Floats, out: Floats) -> None:
    length, width = B.shape
    whole = width - width % (SUMS_VECTORS * WIDTH)
    for first in range(0, length, SUMS_RUN):
        stop = first + SUMS_RUN if first + SUMS_RUN < length else length
        for j in range(0, whole, SUMS_VECTORS * WIDTH):
            for i in range(0, len(A), SUMS_DOWN):
                sums_tile(A, B, out, i, j, first, stop)
        for j in range(whole, width, EDGE_VECTORS * WIDTH):
            for i in range(0, len(A), SUMS_DOWN):
                sums_edge(A, B, out, i, j, first, stop)


def add_product(A: Floats, B: Floats, out: Floats) -> None:
    """Add A @ B to `out`. All hold float64.

    A row of `out` has its entries side by side. So has a row of B, or else a column of B and a row
    of A.
    """
    if len(A) == 1:  # BLAS copies nothing for this.
        out += A @ B
    elif B.flags.f_contiguous or (B.strides[0] == B.itemsize and not B.flags.c_contiguous):
        _add_dots(A, _read_only(B.T), out)
    else:
        _add_sums(A, _read_only(B), out)


def product(A: Floats, B: Floats) -> Floats:
    out = np.zeros((len(A), B.shape[1]))
    add_product(A, B, out)
    return out


def _read_only(matrix: Floats) -> Floats:
    """A caller's X may be read-only, for which a kernel would be compiled once more."""
    view = matrix.view(np.ndarray)
    view.flags.writeable = False
    return view
