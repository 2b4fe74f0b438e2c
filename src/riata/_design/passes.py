"""Single passes over X, for many residuals at once. These are the cost of a wide path."""

from itertools import pairwise

import numpy as np

from riata._runtime.arrays import Compressed, Floats, Indices, Matrix, slices
from riata._runtime.compiled import kernel, ordered_kernel
from riata._runtime.lanes import LANES, add_scaled, load_lanes, prefetch, store_lanes, zero_lanes

# Residuals multiplied together. Their sums fill twelve of sixteen 256-bit registers.
GROUP = 6
# A dense X is read this many rows at a time, which the processor can stream side by side, in tiles
# whose results stay in cache, asking this many columns ahead.
TILE_ROWS = 12
TILE_COLUMNS = 2048
AHEAD = 64
# Residuals served by one pass over a sparse X.
SPARSE_GROUP = 2 * LANES
# Their rows are asked for this many entries ahead.
SPARSE_AHEAD = 24
ROWS_THERE_AND_BACK = 32


@kernel
def _add_dense(X: Matrix, groups: Floats, first: int, last: int, out: Floats) -> None:
    """Add sum_i groups[g, i, k] X[i, j] to out[GROUP g + k, j], for j in whole lanes."""
    for tile in range(first, last, TILE_COLUMNS):
        end = tile + TILE_COLUMNS if tile + TILE_COLUMNS < last else last
        for top in range(0, len(X), TILE_ROWS):
            bottom = top + TILE_ROWS if top + TILE_ROWS < len(X) else len(X)
            for j in range(tile, end, LANES):
                for group in range(len(groups)):
                    k, weights = GROUP * group, groups[group]
                    a, b = load_lanes(out, k, j), load_lanes(out, k + 1, j)
                    c, d = load_lanes(out, k + 2, j), load_lanes(out, k + 3, j)
                    e, f = load_lanes(out, k + 4, j), load_lanes(out, k + 5, j)
                    for i in range(np.uintp(top), np.uintp(bottom)):
                        x = load_lanes(X, i, j)
                        prefetch(X, i, j + AHEAD)
                        a, b = add_scaled(a, weights[i, 0], x), add_scaled(b, weights[i, 1], x)
                        c, d = add_scaled(c, weights[i, 2], x), add_scaled(d, weights[i, 3], x)
                        e, f = add_scaled(e, weights[i, 4], x), add_scaled(f, weights[i, 5], x)
                    for place, sums in enumerate((a, b, c, d, e, f)):
                        store_lanes(out, k + place, j, sums)


@ordered_kernel
def add_deviations(
    X: Matrix,
    rows: Indices,
    s: Floats,
    t: Floats,
    anchor: Floats,
    first: int,
    plain: Floats,
    squares: Floats,
    crossed: Floats,
) -> None:
    """For d = x - anchor on the columns from `first`, add the sums of s d, s d^2 and t d.

    The `rows` come in fours, so that each sum is stored less often.
    """
    for i in range(0, len(rows), 4):
        A, B, C, D = X[rows[i]], X[rows[i + 1]], X[rows[i + 2]], X[rows[i + 3]]
        s0, s1, s2, s3 = s[i], s[i + 1], s[i + 2], s[i + 3]
        t0, t1, t2, t3 = t[i], t[i + 1], t[i + 2], t[i + 3]
        for k in range(len(plain)):
            j = np.uintp(first + k)
            a, b, c, d = A[j] - anchor[j], B[j] - anchor[j], C[j] - anchor[j], D[j] - anchor[j]
            plain[k] += s0 * a + s1 * b + s2 * c + s3 * d
            squares[k] += s0 * a * a + s1 * b * b + s2 * c * c + s3 * d * d
            crossed[k] += t0 * a + t1 * b + t2 * c + t3 * d


def suits_dense_pass(X: Matrix) -> bool:
    """Tell whether X holds floats, with each row's side by side."""
    return X.dtype in (np.float64, np.float32) and X.strides[1] == X.itemsize and X.flags.aligned


def grouped(weights: Floats) -> Floats:
    """Return weights (residuals x rows) as groups x rows x GROUP, padded with zeros."""
    padded = np.zeros((-(-len(weights) // GROUP) * GROUP, weights.shape[1]))
    padded[: len(weights)] = weights
    return np.ascontiguousarray(padded.reshape(-1, GROUP, weights.shape[1]).transpose(0, 2, 1))


def dense_pass(X: Matrix, groups: Floats, run: slice, out: Floats) -> None:
    """Fill a run of columns of `out` with the grouped weights times X.

    BLAS would first copy X into its own layout, which takes as long as multiplying it.
    """
    whole = run.stop - (run.stop - run.start) % LANES
    out[:, run] = 0.0
    _add_dense(X, groups, run.start, whole, out)
    out[:, whole : run.stop] = np.vstack(list(groups.transpose(0, 2, 1) @ X[:, whole : run.stop]))


@kernel
def _fill_sparse(
    X: Compressed, table: Floats, first: int, last: int, sums: Floats, out: Floats
) -> None:
    """Set out[k, j] to sparse column j times table[:, k]."""
    values, indices, starts = X
    last_ahead = np.uintp(len(indices) - SPARSE_AHEAD if len(indices) > SPARSE_AHEAD else 0)
    for j in range(first, last):
        low = high = zero_lanes()
        for entry in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
            coming = indices[entry + np.uintp(SPARSE_AHEAD) if entry < last_ahead else entry]
            prefetch(table, coming, 0)
            prefetch(table, coming, LANES)
            low = add_scaled(low, values[entry], load_lanes(table, indices[entry], 0))
            high = add_scaled(high, values[entry], load_lanes(table, indices[entry], LANES))
        store_lanes(sums, 0, 0, low)
        store_lanes(sums, 0, LANES, high)
        for k in range(len(out)):
            out[k, j] = sums[0, k]


def tabled(weights: Floats) -> list[tuple[slice, Floats]]:
    """Return weights (residuals x rows) in groups, each as a table of rows x SPARSE_GROUP."""
    tables, size = [], weights.shape[1] * SPARSE_GROUP
    for part in slices(len(weights), SPARSE_GROUP):
        memory = np.zeros(size + LANES)  # A row that starts on a cache line takes two, not three.
        table = memory[-memory.ctypes.data % 64 // 8 :][:size].reshape(-1, SPARSE_GROUP)
        table[:, : part.stop - part.start] = weights[part].T
        tables.append((part, table))
    return tables


def sparse_pass(X: Matrix, tables: list[tuple[slice, Floats]], run: slice, out: Floats) -> None:
    """Fill a run of columns of `out` with the tabled weights times a CSC matrix."""
    sums = np.empty((1, SPARSE_GROUP))
    for part, table in tables:
        _fill_sparse((X.data, X.indices, X.indptr), table, run.start, run.stop, sums, out[part])


@kernel
def _add_there_and_back(
    X: Compressed, shares: Floats, slopes: Floats, mean: float, linear: Floats, out: Floats
) -> None:
    values, indices, starts = X
    for top in range(0, len(shares), len(linear)):
        bottom = top + len(linear) if top + len(linear) < len(shares) else len(shares)
        for i in range(top, bottom):
            total = 0.0
            for entry in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
                total += values[entry] * slopes[np.uint32(indices[entry])]
            linear[i - top] = (total - mean) * shares[i]
        for i in range(top, bottom):
            total = linear[i - top]
            for entry in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
                out[np.uint32(indices[entry])] += total * values[entry]


def there_and_back(X: Matrix, shares: Floats, slopes: Floats, mean: float, run: slice) -> Floats:
    """Return X' diag(shares) (X slopes - mean), over a run of the rows of a CSR matrix.

    A few rows are taken at a time, and each is still in cache for its second product.
    """
    out, starts = np.zeros(len(slopes)), X.indptr[run.start : run.stop + 1]
    linear = np.empty(ROWS_THERE_AND_BACK)
    _add_there_and_back((X.data, X.indices, starts), shares[run], slopes, mean, linear, out)
    return out


def balanced_runs(starts: Indices, count: int) -> list[slice]:
    """Cut the lines of a compressed matrix into runs with about as many entries each."""
    cuts = np.searchsorted(starts, np.arange(1, count) * (int(starts[-1]) // count))
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(starts) - 1])]
