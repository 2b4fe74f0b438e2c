"""Descent on a dense X, which is read in place."""

import numpy as np

from riata._design import Rows
from riata._runtime.arrays import Floats, Indices, slices
from riata._runtime.compiled import for_kernels, kernel, subkernel, suits_kernels
from riata._runtime.lanes import prefetch
from riata._runtime.threads import parallel_map, stop_if_cancelled
from riata._solvers.descent.rows import CALL_VALUES, DescentRows, Rule, Visits, residual_of, settled

# The kernels read C-ordered float64. Any other X is converted once if it has at most this many
# values, and otherwise in blocks of this many, so that a large one is never copied whole.
CONVERTED_WHOLE_VALUES = 1 << 21
CONVERTED_BLOCK_VALUES = 1 << 18
# Shuffled rows defeat the processor's own prefetching, so the row this far ahead is asked for.
# After the first values of a long row the processor takes over.
ROWS_AHEAD = 3
VALUES_AHEAD = 512
CACHE_LINE_VALUES = 8


@subkernel
def _fetch_third(X: Floats, row: int, third: int) -> None:
    """Ask for a third of a row. Asking for more at once would stall the arithmetic."""
    length = (min(X.shape[1], VALUES_AHEAD) + 2) // 3
    for j in range(0, length, CACHE_LINE_VALUES):
        prefetch(X, row, third * length + j)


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
def _fill_fitted(X: Floats, rows: Indices, centre: Floats, w: Floats, out: Floats) -> None:
    for i in range(len(rows)):
        out[i] = _fitted(X, rows[i], centre, w)


@kernel
def _add_rows(X: Floats, rows: Indices, centre: Floats, multiples: Floats, total: Floats) -> None:
    for i in range(len(rows)):
        _add_row(X, rows[i], centre, multiples[i], total)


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
    rows, (shifts, labels), shares, batches = visits
    rate, shrink, threshold, drift, zero, lower, upper = rule
    last, settles = len(rows) - 1, False
    for j in range(len(w)):
        settles |= threshold[j] > 0 or lower[j] > -np.inf or upper[j] < np.inf
    for i in range(len(rows)):
        coming = rows[min(i + ROWS_AHEAD, last)]
        _fetch_third(X, coming, 0)
        residual = residual_of(_fitted(X, rows[i], centre, w) + shifts[i], labels, i)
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
        self._X = for_kernels(X) if X.size <= CONVERTED_WHOLE_VALUES or suits_kernels(X) else X
        self._in_place = suits_kernels(self._X)
        self._kept = np.arange(len(X)) if rows.kept is None else rows.kept
        self.centre, self.shares = centre, rows.kept_weights / rows.kept_weights.sum()
        self.n_values = rows.n_rows * X.shape[1]
        most = CALL_VALUES if self._in_place else CONVERTED_BLOCK_VALUES
        self._runs = slices(rows.n_rows, most // X.shape[1])

    def _read(self, rows: Indices) -> tuple[Floats, Indices]:
        """Return an array for the kernels, and where the given rows of X are in it."""
        stop_if_cancelled()
        if self._in_place:
            return self._X, rows
        adjacent = (np.diff(rows) == 1).all()
        block = self._X[rows[0] : rows[-1] + 1] if adjacent else self._X[rows]
        return for_kernels(block), np.arange(len(rows))

    def sums(self, w: Floats, y: Floats) -> tuple[Floats, float]:
        def of_run(run: slice) -> tuple[Floats, float]:
            total, (X, rows) = np.zeros(len(w)), self._read(self._kept[run])
            return total, _sums(X, rows, self.centre, w, y[run], self.shares[run], total)

        if len(self._runs) == 1:
            return of_run(self._runs[0])
        totals, squares = zip(*parallel_map(of_run, self._runs), strict=True)
        return sum(totals[1:], totals[0]), sum(squares)

    def fitted(self, w: Floats) -> Floats:
        values = np.empty(len(self._kept))

        def fill(run: slice) -> None:
            _fill_fitted(*self._read(self._kept[run]), self.centre, w, values[run])

        parallel_map(fill, self._runs)
        return values

    def combined(self, multiples: Floats) -> Floats:
        def of_run(run: slice) -> Floats:
            total = np.zeros(len(self.centre) + 1)
            _add_rows(*self._read(self._kept[run]), self.centre, multiples[run], total)
            return total

        return np.asarray(sum(parallel_map(of_run, self._runs)))

    def products(self, columns: Indices, weights: Floats) -> Floats:
        size = len(columns) + 1
        total = np.zeros((size, size))
        for run in slices(len(weights), max(CONVERTED_BLOCK_VALUES // size, size)):
            stop_if_cancelled()
            block = np.ones((run.stop - run.start, size))
            block[:, :-1] = self._X[np.ix_(self._kept[run], columns)] - self.centre[columns]
            block *= np.sqrt(weights[run, None])
            total += block.T @ block
        return total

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
