"""A sparse X, which is centred implicitly and so never made dense."""

from functools import cached_property, partial

import numpy as np
from scipy import sparse

from riata._design.base import RowDesign, spread_of
from riata._design.centring import centred_sparse
from riata._design.columns import Columns
from riata._design.passes import balanced_runs, sparse_pass, tabled, there_and_back
from riata._design.products import THREADED_WORK, inner_products, less_outer
from riata._design.rows import Rows, refuse_bad_values
from riata._runtime.arrays import Floats, Indices, Matrix, divided
from riata._runtime.threads import parallel_map, thread_count

# A pass over fewer stored values than this is over before another thread has woken.
THREADED_ENTRIES = 200_000


class SparseDesign(RowDesign):
    """Z = roots (X - remaining) / scales, where `remaining` is the mean that X still has."""

    def __init__(self, rows: Rows, fit_intercept: bool) -> None:
        super().__init__(rows, fit_intercept)
        refuse_bad_values("X", rows.X)
        if fit_intercept:
            X, anchor, offset, self.remaining = centred_sparse(rows, self.shares)
            means = anchor + offset
        else:
            X = rows.kept_X()
            means = self.remaining = np.zeros(X.shape[1])
        self.X: Matrix = X
        squares = self.shares @ sparse.csc_array((X.data**2, X.indices, X.indptr), X.shape)
        self.means, self.scales, self.constant = spread_of(
            means, squares - self.remaining**2, fit_intercept
        )
        self.offsets = self.remaining * self.inverse_scales

    def take(self, columns: Indices) -> Columns:
        values = self.X[:, columns].T
        values.data *= self.roots[values.indices]
        values.data *= np.repeat(self.inverse_scales[columns], np.diff(values.indptr))
        return Columns(columns, values, self.offsets[columns], self.roots)

    @cached_property
    def _by_rows(self) -> Matrix:
        given = self.rows.by_rows if self.X is self.rows.X else None
        return self.X.tocsr() if given is None else given

    @property
    def stored(self) -> int:
        """The values that `gram_times` reads."""
        return int(self.X.nnz)

    @cached_property
    def _row_runs(self) -> list[slice]:
        count = thread_count() if self.stored > THREADED_ENTRIES else 1
        return balanced_runs(self._by_rows.indptr, count)

    def gram_times(self, beta: Floats) -> Floats:
        """Return Z'Z beta, in one pass over X."""
        slopes = beta * self.inverse_scales
        of_run = partial(
            there_and_back, self._by_rows, self.shares, slopes, float(self.remaining @ slopes)
        )
        total, *others = parallel_map(of_run, self._row_runs)
        for other in others:
            total += other
        # The rows' values now have a mean of 0, so the columns' means drop out of the products.
        total *= self.inverse_scales
        return total

    def block(self, part: slice) -> Floats:
        values = self._by_rows[part].toarray() * self.inverse_scales - self.offsets
        return np.asarray(values * self.roots[part, None])

    def gradients(self, states: Floats) -> Floats:
        weighted = states * self.roots
        if self.fit_intercept:  # Then the columns' means drop out of the products.
            weighted = less_outer(weighted, states @ self.roots, self.shares)
        if len(states) == 1:
            return np.asarray(weighted @ self.X * self.inverse_scales)
        p, tables = self.n_columns, tabled(weighted)
        result = np.empty((len(states), p))

        def fill(run: slice) -> None:
            sparse_pass(self.X, tables, run, result)
            result[:, run] *= self.inverse_scales[run]

        count = thread_count() if self.X.nnz * len(states) > THREADED_WORK else 1
        parallel_map(fill, divided(p, count))
        return result

    def fitted(self, beta: Floats) -> Floats:
        raw = (self.X @ (beta * self.inverse_scales).T).T
        return np.asarray((raw - (beta @ self.offsets)[:, None]) * self.roots)

    def row_products(self, weights: Floats) -> Floats:
        values = self.take(np.arange(self.n_columns)).values
        total = inner_products((values.T * weights).tocsr(), values.T.tocsr())
        mixed = (weights * self.offsets) @ values - (weights @ self.offsets**2) / 2 * self.roots
        total -= np.outer(mixed, self.roots)
        total -= np.outer(self.roots, mixed)
        return np.asarray(total)
