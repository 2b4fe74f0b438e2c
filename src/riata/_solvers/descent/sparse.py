"""Descent on a sparse X, where a step costs only the non-zeros of its batch.

The penalty moves every coefficient at every step, even those of columns that the batch does not
touch. Such moves are put off until the column is next needed, and are then made all at once.
"""

import math

import numpy as np
from scipy import sparse

from riata._runtime.arrays import Compressed, Floats, Indices, Matrix, slices
from riata._runtime.compiled import kernel, subkernel
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.descent.rows import CALL_VALUES, DescentRows, Rule, Visits, residual_of, settled


@subkernel
def _repeated(shrink: float, count: int) -> tuple[float, float]:
    """Return a^count and 1 + a + ... + a^(count - 1), where a = 1 - shrink is from 0 to 1."""
    if shrink == 0:
        return 1.0, float(count)
    change = math.expm1(count * math.log1p(-shrink))
    return 1 + change, -change / shrink


@subkernel
def _caught_up(value: float, gradient: float, count: int, rule: tuple[float, ...]) -> float:
    """Take `count` steps on one coefficient: one with this gradient, and the rest with none."""
    rate, shrink, threshold, drift, zero, lower, upper = rule
    value = settled(value - shrink * value - rate * gradient - drift, threshold, zero, lower, upper)
    if shrink > 1:  # The coefficient changes sign at each step, so the steps do not add up.
        for _ in range(count - 1):
            value = settled(value - shrink * value - drift, threshold, zero, lower, upper)
    elif count > 1:
        kept, steps = _repeated(shrink, count - 1)
        value = settled(kept * value - steps * drift, steps * threshold, zero, lower, upper)
    return value


@subkernel
def _of_column(rules: Floats, j: int) -> tuple[float, ...]:
    return rules[j, 0], rules[j, 1], rules[j, 2], rules[j, 3], rules[j, 4], rules[j, 5], rules[j, 6]


@kernel
def _steps(
    X: Compressed, visits: Visits, rules: Floats, w: Floats, gradient: Floats, taken: Indices
) -> None:
    """Visit rows. w[j] has had `taken[j]` steps, and `gradient[j]` is that of its next one."""
    values, columns, starts = X
    rows, (shifts, labels), shares, batches = visits
    for i in range(len(rows)):
        entries, shifted = range(starts[rows[i]], starts[rows[i] + 1]), shifts[i]
        for entry in entries:
            j = columns[entry]
            if taken[j] < batches[i]:
                w[j] = _caught_up(w[j], gradient[j], batches[i] - taken[j], _of_column(rules, j))
                gradient[j], taken[j] = 0.0, batches[i]
            shifted += values[entry] * w[j]
        residual = residual_of(shifted, labels, i)
        for entry in entries:
            gradient[columns[entry]] += values[entry] * shares[i] * residual


@kernel
def _finish(n_batches: int, rules: Floats, w: Floats, gradient: Floats, taken: Indices) -> None:
    for j in range(len(w)):
        w[j] = _caught_up(w[j], gradient[j], n_batches - taken[j], _of_column(rules, j))


class SparseRows(DescentRows):
    """`X` has had `centre - pending` subtracted already. Passes subtract `pending` implicitly.

    Steps cannot do that at the cost of their non-zeros, so they need `pending` to be 0.
    """

    def __init__(self, X: Matrix, weights: Floats, centre: Floats, pending: Floats) -> None:
        self._X = sparse.hstack([X.tocsr(), sparse.csr_array(np.ones((len(weights), 1)))], "csr")
        self._transposed, self._pending = self._X.T, np.append(pending, 0.0)
        self.centre, self.shares = centre, weights / weights.sum()
        self.n_values = self._X.nnz + X.shape[1]

    def sums(self, w: Floats, y: Floats) -> tuple[Floats, float]:
        residuals = self.fitted(w) - y
        pulls = self.shares * residuals
        return self.combined(pulls), float(pulls @ residuals)

    def fitted(self, w: Floats) -> Floats:
        return np.asarray(self._X @ w - self._pending @ w)

    def combined(self, multiples: Floats) -> Floats:
        total = self._transposed @ multiples
        return np.asarray(total - total[-1] * self._pending)

    def products(self, columns: Indices, weights: Floats) -> Floats:
        chosen = np.append(columns, len(self.centre))
        block, pending = self._X[:, chosen], self._pending[chosen]
        total: Floats = (block.T @ (sparse.diags_array(weights) @ block)).toarray()
        total -= np.outer(pending, total[-1])
        total -= np.outer(total[:, -1], pending)
        return total

    def squared_lengths(self, metric: Floats) -> Floats:
        return np.asarray(self._X.power(2) @ metric)

    def step_through(self, visits: Visits, rule: Rule, w: Floats) -> None:
        X, n = self._X, len(visits.rows)
        rules = np.column_stack(rule)  # So that one column's rule is one read from memory.
        state = rules, w, np.zeros(len(w)), np.zeros(len(w), dtype=np.intp)
        for run in slices(n, CALL_VALUES * n // X.nnz):
            stop_if_cancelled()
            _steps((X.data, X.indices, X.indptr), visits.part(run), *state)
        _finish(int(visits.batches[-1]) + 1, *state)
