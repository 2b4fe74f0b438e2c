"""Descent on a dense X, which is read in place."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from riata._design import Rows
from riata._runtime.arrays import Floats, Indices, slices
from riata._runtime.compiled import kernel, subkernel
from riata._runtime.threads import parallel_map, stop_if_cancelled
from riata._solvers.descent.rows import CALL_VALUES, DescentRows
from riata._solvers.descent.rule import Rule, Visits, settled

# The kernels read C-ordered float64. Any other X is converted once if it has at most SMALL values,
# and otherwise a block at a time, so that it is never copied whole.
SMALL = 1 << 21
BLOCK_VALUES = 1 << 18
# Shuffled rows defeat the processor's own prefetching, so the row this far ahead is asked for.
# After the first values of a long row the processor takes over.
ROWS_AHEAD = 3
VALUES_AHEAD = 512
CACHE_LINE_VALUES = 8


def _prefetch(_context: Any, _address: Any) -> Any:
    """Ask for the cache line at an address, without waiting for it."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        reading, every_level, data = word(0), word(3), word(1)
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        builder.call(function, [pointer, reading, every_level, data])

    return types.void(types.intp), generate


prefetch = intrinsic(_prefetch)


@subkernel
def _fetch_third(X: Floats, row: int, third: int) -> None:
    """Ask for a third of a row. Asking for more at once would stall the arithmetic."""
    length = (min(X.shape[1], VALUES_AHEAD) + 2) // 3
    address = np.intp(X.ctypes.data) + row * X.strides[0] + third * length * X.itemsize
    for j in range(0, length, CACHE_LINE_VALUES):
        prefetch(address + j * X.itemsize)


@subkernel
def _fitted(X: Floats, row: int, centre: Floats, w: Floats) -> float:
    total = 0.0
    for j in range(len(centre)):
        total += (X[row, j] - centre[j]) * w[j]
    return float(total + w[-1])


@subkernel
def _add_row(X: Floats, row: int, centre: Floats, multiple: float, total: Floats) -> None:
    for j in range(len(centre)):
        total[j] += (X[row, j] - centre[j]) * multiple
    total[-1] += multiple


@kernel
def _sums(
    X: Floats, rows: Indices, centre: Floats, w: Floats, y: Floats, shares: Floats, total: Floats
) -> float:
    squares = 0.0
    for i in range(len(rows)):
        residual = _fitted(X, rows[i], centre, w) - y[i]
        _add_row(X, rows[i], centre, shares[i] * residual, total)
        squares += shares[i] * residual**2
    return squares


@kernel
def _squared_lengths(X: Floats, rows: Indices, centre: Floats, metric: Floats, out: Floats) -> None:
    for i in range(len(rows)):
        x, total = X[rows[i]], metric[-1]
        for j in range(len(x)):
            total += metric[j] * (x[j] - centre[j]) ** 2
        out[i] = total


@kernel
def _steps(
    X: Floats, centre: Floats, visits: Visits, ends: bool, rule: Rule, w: Floats, gradient: Floats
) -> None:
    """Step after each batch. If the last row `ends` none, its batch stays in `gradient`."""
    rows, y, shares, batches = visits
    rate, shrink, threshold, drift, zero, lower, upper = rule
    last, settles = len(rows) - 1, False
    for j in range(len(w)):
        settles |= threshold[j] > 0 or lower[j] > -np.inf or upper[j] < np.inf
    for i in range(len(rows)):
        coming = rows[min(i + ROWS_AHEAD, last)]
        _fetch_third(X, coming, 0)
        residual = _fitted(X, rows[i], centre, w) - y[i]
        _fetch_third(X, coming, 1)
        _add_row(X, rows[i], centre, shares[i] * residual, gradient)
        _fetch_third(X, coming, 2)
        if not (ends if i == last else batches[i] != batches[i + 1]):
            continue
        for j in range(len(w)):
            w[j] -= shrink[j] * w[j] + rate[j] * gradient[j] + drift[j]
            gradient[j] = 0.0
        if settles:
            for j in range(len(w)):
                w[j] = settled(w[j], threshold[j], zero[j], lower[j], upper[j])


class DenseRows(DescentRows):
    def __init__(self, rows: Rows, centre: Floats) -> None:
        X = rows.X
        self._X = _for_kernels(X) if X.size <= SMALL or _suits_kernels(X) else X
        self._in_place = _suits_kernels(self._X)
        self._kept = np.arange(len(X)) if rows.kept is None else rows.kept
        self.centre, self.shares = centre, rows.kept_weights / rows.kept_weights.sum()
        self.n_values = rows.n_rows * X.shape[1]
        most = CALL_VALUES if self._in_place else BLOCK_VALUES
        self._runs = slices(rows.n_rows, most // X.shape[1])

    def _read(self, rows: Indices) -> tuple[Floats, Indices]:
        """Return an array for the kernels, and where the given rows of X are in it."""
        stop_if_cancelled()
        if self._in_place:
            return self._X, rows
        adjacent = (np.diff(rows) == 1).all()
        block = self._X[rows[0] : rows[-1] + 1] if adjacent else self._X[rows]
        return _for_kernels(block), np.arange(len(rows))

    def sums(self, w: Floats, y: Floats) -> tuple[Floats, float]:
        def of_run(run: slice) -> tuple[Floats, float]:
            total, (X, rows) = np.zeros(len(w)), self._read(self._kept[run])
            return total, _sums(X, rows, self.centre, w, y[run], self.shares[run], total)

        if len(self._runs) == 1:
            return of_run(self._runs[0])
        totals, squares = zip(*parallel_map(of_run, self._runs), strict=True)
        return sum(totals[1:], totals[0]), sum(squares)

    def squared_lengths(self, metric: Floats) -> Floats:
        lengths = np.empty(len(self._kept))

        def fill(run: slice) -> None:
            _squared_lengths(*self._read(self._kept[run]), self.centre, metric, lengths[run])

        parallel_map(fill, self._runs)
        return lengths

    def step_through(self, visits: Visits, rule: Rule, w: Floats) -> None:
        gradient, batches = np.zeros(len(w)), visits.batches
        for run in self._runs:
            X, rows = self._read(self._kept[visits.rows[run]])
            ends = run.stop == len(batches) or bool(batches[run.stop] != batches[run.stop - 1])
            _steps(X, self.centre, visits.part(run)._replace(rows=rows), ends, rule, w, gradient)


def _suits_kernels(X: Floats) -> bool:
    return bool(X.dtype == np.float64 and X.flags.c_contiguous and X.flags.aligned)


def _for_kernels(X: Floats) -> Floats:
    """Return C-ordered float64, always read-only so that each kernel is compiled just once."""
    view: Floats = np.require(X, np.float64, ["C", "A"]).view(np.ndarray)
    view.flags.writeable = False
    return view
