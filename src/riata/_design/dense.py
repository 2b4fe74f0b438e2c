"""A dense X, read in place a panel of columns at a time."""

import numpy as np

from riata._design.base import RowDesign, spread_of
from riata._design.centred_moments import CentredMoments
from riata._design.column_order import flattened, is_by_columns, set_deviations
from riata._design.columns import Columns
from riata._design.passes import (
    GROUP,
    add_deviations,
    dense_pass,
    grouped,
    suits_dense_pass,
)
from riata._design.products import add_products, mirror
from riata._design.rows import LARGEST_VALUE, Rows, refuse_bad_values
from riata._design.thin_products import product
from riata._runtime.arrays import CACHE_BLOCK_VALUES, EPSILON, Floats, Indices, Matrix, slices
from riata._runtime.decompositions import eigh
from riata._runtime.threads import parallel_map, stop_if_cancelled, thread_count

# BLAS can multiply a raw column, and centring can follow, while its mean is within this many
# deviations of 0. That costs two of the sixteen digits.
NEAR_ZERO = 100.0
# A panel that must be converted is copied, so it holds at most this many values.
PANEL_VALUES = 1 << 18
# Reading shorter runs than this from each row or column defeats the processor's prefetching.
SHORTEST_RUN = 2048
# The first pass takes this many rows at a time, so that each thread's weights stay small.
ROWS_AT_ONCE = 1 << 15
# For more residuals than this, what BLAS spends on copying X is repaid.
BLAS_FROM = 36
# A pass over fewer values than this is too short to repay a cleverer way, or a further kernel.
LARGE = 1 << 20
# Far more than mixing can add to the rounding of gradients, which are at most 1.
MIXING_ROUNDING = 1e-11
# Weights within this share of each other differ only by the rounding of undoing the scaling.
SAME_WEIGHT = 8 * EPSILON


class DenseDesign(RowDesign):
    def __init__(
        self, rows: Rows, fit_intercept: bool, moments: CentredMoments | None = None
    ) -> None:
        """Learn the means and scales in one pass over X, or from its moments if they are known."""
        super().__init__(rows, fit_intercept)
        X, p = rows.X, rows.X.shape[1]
        if moments:
            self._anchor, self._offset = moments.anchor[:p], moments.offset[:p]
            variances = moments.products.diagonal() / moments.total_weight
        else:
            self._anchor = X[rows.heaviest].astype(np.float64)
            with np.errstate(invalid="ignore", over="ignore"):
                sums = np.hstack(parallel_map(self._sums, self._column_runs()))
                self._offset, squares, crossed = sums
                if not (np.sqrt(squares) + np.abs(self._anchor) <= LARGEST_VALUE).all():
                    refuse_bad_values("X", X)
            variances = squares - self._offset**2
        self.means, self.scales, self.constant = spread_of(
            self._anchor + self._offset, variances, fit_intercept
        )
        self._far = np.abs(self.means) * self.inverse_scales > NEAR_ZERO
        self._suits_blas = X.dtype == np.float64 and X.flags.aligned and X.itemsize in X.strides
        if not moments and self.n_targets == 1:
            total = float(self.roots @ self.targets[0])
            crossed += total * (-self._offset if fit_intercept else self._anchor)
            self.correlations = (crossed * self.inverse_scales)[None]

    def _column_runs(self) -> list[slice]:
        """Cut the columns into one run for each thread."""
        n, p = self.rows.X.shape
        return slices(p, max(-(-p // thread_count()), PANEL_VALUES // n))

    def _panels(self, run: slice) -> list[slice]:
        parts = slices(run.stop - run.start, PANEL_VALUES // self.n_rows)
        return [slice(run.start + part.start, run.start + part.stop) for part in parts]

    def _sums(self, run: slice) -> Floats:
        """Return the means of d and of d^2, where d = x - anchor, and d's products with y."""
        sums = np.zeros((3, run.stop - run.start))
        for part in slices(self.n_rows, ROWS_AT_ONCE):
            stop_if_cancelled()
            sums += self._sums_of(part, run)
        return sums

    def _sums_of(self, part: slice, run: slice) -> Floats:
        X, anchor, width = self.rows.X[:, run], self._anchor[run], run.stop - run.start
        sums, index = np.zeros((3, width)), self.rows.index(part)
        weights = np.array([self.shares[part], self.roots[part] * self.targets[0, part]])
        rows = np.arange(index.start, index.stop) if isinstance(index, slice) else index
        if suits_dense_pass(X):
            spare = -len(rows) % 4
            rows = np.append(rows, [rows[0]] * spare).astype(np.intp)
            s, t = np.hstack([weights, np.zeros((2, spare))])
            add_deviations(self.rows.X, rows, s, t, self._anchor, run.start, *sums)
            return sums
        if is_by_columns(X) and self.rows.X.size >= LARGE:
            set_deviations(flattened(X), rows, weights, anchor, np.empty(len(rows)), sums)
            return sums
        if abs(X.strides[1]) <= abs(X.strides[0]):  # Tiles are long the way that X is stored.
            across = min(width, SHORTEST_RUN)
            down = CACHE_BLOCK_VALUES // across
        else:
            down = min(len(rows), SHORTEST_RUN)
            across = CACHE_BLOCK_VALUES // down
        for some in slices(len(rows), down):
            stop_if_cancelled()
            index = self.rows.index(slice(part.start + some.start, part.start + some.stop))
            for panel in slices(width, across):
                tile = X[index, panel] - anchor[panel]
                sums[::2, panel] += weights[:, some] @ tile
                tile *= tile
                sums[1, panel] += weights[0, some] @ tile
        return sums

    def _standard(self, raw: Matrix, columns: slice | Indices, part: slice = slice(None)) -> Floats:
        """Return raw values of X (rows x columns) as a new array of the values of Z."""
        if self._far[columns].any():
            values: Floats = raw - self._anchor[columns]
            values -= self._offset[columns]
        else:
            values = raw - self.means[columns]
        values *= self.inverse_scales[columns]
        values *= self.roots[part, None]
        return values.astype(np.float64, copy=False)

    def _panel(self, panel: slice) -> Floats:
        stop_if_cancelled()
        return self._standard(self.rows.X[self.rows.index(), panel], panel)

    def take(self, columns: Indices) -> Columns:
        X, values = self.rows.X, np.empty((len(columns), self.n_rows))

        def fill(part: slice) -> None:
            index = self.rows.index(part)
            if X.flags.c_contiguous and isinstance(index, slice):
                raw = X[index].take(columns, axis=1)
            else:
                raw = X[index, columns] if isinstance(index, slice) else X[np.ix_(index, columns)]
            values[:, part] = self._standard(raw, columns, part).T

        def fill_columns(part: slice) -> None:
            raw = X.T[columns[part]][:, self.rows.index()]
            values[part] = self._standard(raw.T, columns[part]).T

        if is_by_columns(X):
            parallel_map(fill_columns, slices(len(columns), CACHE_BLOCK_VALUES // len(X)))
        else:
            parallel_map(fill, slices(self.n_rows, CACHE_BLOCK_VALUES // (2 * len(columns) + 1)))
        return Columns.dense(columns, values)

    def block(self, part: slice) -> Floats:
        return self._standard(self.rows.X[self.rows.index(part)], slice(None), part)

    def gradients(self, states: Floats) -> Floats:
        X, count = self.rows.X, len(states)
        weighted = np.zeros((count, len(X)))
        weighted[:, self.rows.index()] = states * self.roots
        if self.fit_intercept:  # Then the columns' means drop out of the products.
            weighted[:, self.rows.index()] -= np.outer(weighted.sum(axis=1), self.shares)
        own_pass = suits_dense_pass(X) and (1 < count <= BLAS_FROM or not self._suits_blas)
        by_columns = (
            is_by_columns(X) and self._suits_blas and count <= BLAS_FROM and X.size >= LARGE
        )
        groups = grouped(weighted)
        result = np.empty((len(groups) * GROUP, self.n_columns))

        def fill(run: slice) -> None:
            if self._far[run].any() or not (own_pass or self._suits_blas):
                for panel in self._panels(run):
                    np.matmul(states, self._panel(panel), out=result[:count, panel])
                return
            if own_pass:
                dense_pass(X, groups, run, result)
            elif by_columns:
                result[:count, run] = product(weighted, X[:, run])
            else:
                np.matmul(weighted, X[:, run], out=result[:count, run])
            result[:count, run] *= self.inverse_scales[run]

        parallel_map(fill, self._column_runs())
        return result[:count]

    def rough_gradients(self, states: Floats) -> tuple[Floats, Floats]:
        """Take only the states' leading directions through X. Those of a path have few.

        A column has length 1, so it errs by no more than the length of what those leave of a state.
        """
        if len(states) <= GROUP or self.rows.X.size < LARGE:
            return super().rough_gradients(states)
        mixing = eigh(states @ states.T)[1][:, -GROUP:]
        leading = mixing.T @ states
        errors = np.linalg.norm(states - mixing @ leading, axis=1) + MIXING_ROUNDING
        return mixing @ self.gradients(leading), errors

    def fitted(self, beta: Floats) -> Floats:
        def share(run: slice) -> Floats:
            if self._far[run].any() or not self._suits_blas:
                return np.asarray(sum(beta[:, p] @ self._panel(p).T for p in self._panels(run)))
            slopes = beta[:, run] * self.inverse_scales[run]
            raw = (slopes @ self.rows.X[:, run].T)[:, self.rows.index()]
            return np.asarray((raw - (slopes @ self.means[run])[:, None]) * self.roots)

        return np.asarray(sum(parallel_map(share, self._column_runs())))

    def row_products(self, weights: Floats) -> Floats:
        # Plain ridge undoes the scaling. Then X can be multiplied as it is, and centred afterwards.
        raw = (weights * self.inverse_scales**2)[~self.constant]
        uniform = len(raw) and raw.max() - raw.min() < SAME_WEIGHT * raw.max()
        near = self.means @ self.means <= NEAR_ZERO * (self.scales**2 @ ~self.constant)
        X, index = self.rows.X, self.rows.index()
        if not (uniform and near and self._suits_blas and len(X) <= 2 * self.n_rows):
            return self._row_products_by_panels(weights)
        total = sum(parallel_map(lambda run: X[:, run] @ X[:, run].T, self._column_runs()))
        products = np.asarray(total)[index][:, index]
        if self.fit_intercept:
            products -= self.shares @ products
            products -= (products @ self.shares)[:, None]
        return np.asarray(products * np.outer(self.roots * raw.max(), self.roots))

    def _row_products_by_panels(self, weights: Floats) -> Floats:
        def share(run: slice) -> Floats:
            total = np.zeros((self.n_rows, self.n_rows))
            for panel in self._panels(run):
                block = np.ascontiguousarray((self._panel(panel) * np.sqrt(weights[panel])).T)
                add_products(block, len(block), total)
            return total

        total = np.asarray(sum(parallel_map(share, self._column_runs())))
        mirror(total)
        return total
