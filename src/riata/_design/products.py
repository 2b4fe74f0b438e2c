"""Matrix products that NumPy has no quick form of."""

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from riata._runtime.arrays import Compressed, Floats, Indices, Matrix, divided
from riata._runtime.compiled import fortran, kernel
from riata._runtime.threads import parallel_map, thread_count

# Waking a thread costs about as much as this many multiplications.
THREADED_WORK = 1 << 22
# A sparse multiplication is several times dearer, so fewer are worth a thread.
THREADED_SPARSE_WORK = THREADED_WORK / 8
# A tile of this side, and its mirror image, fit in the first-level cache.
MIRROR_TILE = 32


@kernel
def add_products(block: Floats, n_rows: int, total: Floats) -> None:
    """Add block' block[:, :p] to `total`, which is (p + extra) x p, over the first `n_rows` rows.

    Of the leading square only the lower triangle is filled; `mirror` completes it.
    """
    width, p = total.shape
    fortran("dsyrk", "UN", (p, n_rows, 1.0, block, width, 1.0, total, p))
    if width == p + 1:
        fortran("dgemv", "N", (p, n_rows, 1.0, block, width, block[0, p:], width, 1.0, total[p], 1))
    elif width > p:
        sizes = (p, width - p, n_rows)
        fortran("dgemm", "NT", (*sizes, 1.0, block, width, block[0, p:], width, 1.0, total[p], p))


@kernel
def add_column_products(block: Floats, n_rows: int, total: Floats) -> None:
    """Do the same for a block that is transposed, with each column's values side by side."""
    (width, p), stride = total.shape, block.shape[1]
    fortran("dsyrk", "UT", (p, n_rows, 1.0, block, stride, 1.0, total, p))
    if width == p + 1:
        fortran("dgemv", "T", (n_rows, p, 1.0, block, stride, block[p], 1, 1.0, total[p], 1))
    elif width > p:
        sizes = (p, width - p, n_rows)
        fortran("dgemm", "TN", (*sizes, 1.0, block, stride, block[p], stride, 1.0, total[p], p))


@kernel
def mirror(total: Floats) -> None:
    """Copy the lower triangle of the leading square onto the upper."""
    p = total.shape[1]
    for start in range(0, p, MIRROR_TILE):
        for i in range(start, p):
            for j in range(start, i if i < start + MIRROR_TILE else start + MIRROR_TILE):
                total[j, i] = total[i, j]


@kernel
def set_rows_and_columns(matrix: Floats, places: Indices, block: Floats) -> None:
    """Write each row of `block` into a symmetric matrix, as the row and the column of its place."""
    for k in range(len(places)):
        source, target = block[k], matrix[places[k]]
        for j in range(len(source)):
            target[j] = source[j]
    for j in range(block.shape[1]):
        target = matrix[j]
        for k in range(len(places)):
            target[places[k]] = block[k, j]


@kernel
def _add_sparse_rows(
    left: Compressed, right: Compressed, first: int, last: int, out: Floats
) -> None:
    """Add a run of rows of the product of two CSR matrices."""
    (values, indices, starts), (other_values, other_indices, other_starts) = left, right
    for k in range(first, last):
        total = out[k]
        for entry in range(np.uintp(starts[k]), np.uintp(starts[k + 1])):
            i, value = indices[entry], values[entry]
            for other in range(np.uintp(other_starts[i]), np.uintp(other_starts[i + 1])):
                total[np.uintp(other_indices[other])] += value * other_values[other]


def size_of(vector: Floats) -> float:
    """Return the sum of the absolute values, with no temporary array."""
    return float(blas.dasum(vector)) if len(vector) else 0.0


def less_outer(matrix: Floats, down: Floats, across: Floats) -> Floats:
    """Return matrix - outer(down, across), in the matrix's own memory. It is used up."""
    if not matrix.size:
        return matrix
    if matrix.flags.c_contiguous:
        return np.asarray(blas.dger(-1.0, across, down, a=matrix.T, overwrite_a=True).T)
    return np.asarray(blas.dger(-1.0, down, across, a=matrix, overwrite_a=True))


def inner_products(left: Matrix, right: Matrix) -> Floats:
    """Return left @ right.T as a dense array, on Riata's threads if it is large.

    Both are dense, or both CSR. A sparse product would be built twice and then made dense.
    """
    shape = left.shape[0], right.shape[0]
    if sparse.issparse(left):
        result = np.zeros(shape)
        rows, across = ((each.data, each.indices, each.indptr) for each in (left, right.T.tocsr()))
        count = thread_count() if left.nnz * right.nnz > THREADED_SPARSE_WORK * left.shape[1] else 1
        runs = divided(shape[0], count)
        parallel_map(lambda run: _add_sparse_rows(rows, across, run.start, run.stop, result), runs)
        return result
    if left.size * len(right) < THREADED_WORK:
        return np.asarray(left @ right.T)
    result = np.empty(shape)
    parts = divided(len(right), thread_count())
    parallel_map(lambda part: np.matmul(left, right[part].T, out=result[:, part]), parts)
    return result
