"""Reading a dense X that is stored by columns, as a data frame's values are, in that order."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from riata._runtime.arrays import Floats, Indices, Matrix
from riata._runtime.compiled import elementwise, kernel

# All of X's memory, in which each column starts so many values after the one before.
Flat = tuple[Floats, int]


def is_by_columns(X: Matrix) -> bool:
    """Tell whether X holds floats, with each column's side by side."""
    if not (isinstance(X, np.ndarray) and X.dtype in (np.float64, np.float32) and X.flags.aligned):
        return False
    return bool(X.strides[0] == X.itemsize < X.strides[1])


def flattened(X: Matrix) -> Flat:
    """A kernel can then tell that a column is contiguous, even if X is only some of the rows."""
    (n, p), stride = X.shape, X.strides[1] // X.itemsize
    return as_strided(X, ((p - 1) * stride + n,), (X.itemsize,), writeable=False), stride


@elementwise
def _deviate(column: Floats, rows: Indices, origin: float, out: Floats) -> None:
    """Set out = column[rows] - origin, for rising rows."""
    if rows[len(rows) - 1] - rows[0] == len(rows) - 1:
        adjacent = column[rows[0] :]
        for i in range(len(rows)):
            out[i] = adjacent[i] - origin
    else:
        for i in range(len(rows)):
            out[i] = column[np.uintp(rows[i])] - origin


@elementwise
def _rescale(values: Floats, mean: float, roots: Floats) -> None:
    for i in range(len(roots)):
        values[i] = (values[i] - mean) * roots[i]


@kernel
def set_deviations(
    X: Flat, rows: Indices, weights: Floats, anchor: Floats, scratch: Floats, sums: Floats
) -> None:
    """For d = x - anchor, set each column's sums of s d, s d^2 and t d. `weights` has s and t."""
    (values, stride), s, t = X, weights[0], weights[1]
    for j in range(len(anchor)):
        _deviate(values[j * stride :], rows, anchor[j], scratch)
        plain = squares = crossed = 0.0
        for i in range(len(rows)):
            plain += s[i] * scratch[i]
            squares += s[i] * scratch[i] * scratch[i]
            crossed += t[i] * scratch[i]
        sums[0, j], sums[1, j], sums[2, j] = plain, squares, crossed


@kernel
def centre_columns(
    X: Flat, rows: Indices, shares: Floats, roots: Floats, anchor: Floats, mean: Floats, out: Floats
) -> None:
    """Fill each row of `out` with a column less its mean, times `roots`.

    `mean` is set to that mean less the anchor.
    """
    values, stride = X
    for j in range(len(anchor)):
        own, total = out[j], 0.0
        _deviate(values[j * stride :], rows, anchor[j], own)
        for i in range(len(rows)):
            total += shares[i] * own[i]
        mean[j] = total
        _rescale(own, total, roots)
