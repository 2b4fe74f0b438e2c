"""Products of many models with some rows of a sparse matrix, each of which ends in a 1.

A stored entry is read once for several models, whose coefficients for its column lie side by side.
On a table of dummies that is about twice as quick as a dense product.
"""

from typing import Any

import numpy as np
from scipy import sparse

from riata._runtime.arrays import Factored, Floats
from riata._runtime.compiled import kernel
from riata._runtime.tiles import SPARSE_VECTORS, WIDTH, gathered_tile, scattered_tile

TILE = SPARSE_VECTORS * WIDTH
# Sums are taken in runs of rows, since one long sum of like residuals would round them all one way.
SHORTEST_RUN = 64


@kernel
def _gather(table: Floats, thin: Floats, values: Floats, columns: Any, starts: Any) -> None:
    for i in range(len(starts) - 1):
        for j in range(0, len(thin), TILE):
            gathered_tile(table, thin, values, columns, i, j, starts[i], starts[i + 1])


@kernel
def _scatter(
    total: Floats, table: Floats, thin: Floats, values: Floats, columns: Any, starts: Any
) -> None:
    """`table` starts at 0, and holds the sums of one run of rows."""
    n, run = len(starts) - 1, len(table) if len(table) > SHORTEST_RUN else SHORTEST_RUN
    for first in range(0, n, run):
        for i in range(first, first + run if first + run < n else n):
            for j in range(0, len(thin), TILE):
                scattered_tile(table, thin, values, columns, i, j, starts[i], starts[i + 1])
        for column in range(len(table)):
            for j in range(len(thin)):
                total[column, j] += table[column, j]
                table[column, j] = 0.0


class SparseProducts:
    """For X less its shifts, and models as rows of slopes, each followed by an intercept."""

    def __init__(self, X: Factored, models: Floats) -> None:
        self._X, self._count, self._mixing = X.blends, len(models), None
        if X.mixing is not None:
            self._mixing = sparse.block_diag([X.mixing, [[1.0]]], format="csr")
            models = (self._mixing @ models.T).T
        self._table = np.zeros((models.shape[1], -(-len(models) // TILE) * TILE))
        self._table[:, : len(models)] = models.T

    def linear(self, part: slice) -> Floats:
        """Return models x rows. Rows of zeros follow those of the models, up to a whole tile."""
        thin = np.empty((self._table.shape[1], part.stop - part.start))
        _gather(self._table, thin, *self._entries(part))
        return thin

    def gradients(self, part: slice, residuals: Floats) -> Floats:
        """Return each model's products with the blends and with 1, given the shape of `linear`."""
        total, scratch = np.zeros((2, *self._table.shape))
        _scatter(total, scratch, residuals, *self._entries(part))
        return np.asarray(total.T[: self._count])

    @property
    def width(self) -> int:
        return len(self._table)

    def mixed(self, sums: Floats) -> Floats:
        """Return products with the columns and 1, given rows of those with the blends and 1."""
        return sums if self._mixing is None else np.ascontiguousarray(sums @ self._mixing)

    def with_ones(self, part: slice) -> Any:
        """Return the blends of some rows, each with its 1."""
        ones = sparse.csr_array(np.ones((part.stop - part.start, 1)))
        return sparse.hstack([sparse.csr_array(self._X[part]), ones], format="csr")

    def _entries(self, part: slice) -> tuple[Floats, Any, Any]:
        return self._X.data, self._X.indices, self._X.indptr[part.start : part.stop + 1]
