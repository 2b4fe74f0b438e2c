"""Entries of a dense X: a copy of their columns if that is small, or else X itself."""

import numpy as np

from riata._design import RowDesign
from riata._design.thin_products import product
from riata._objective.losses import Curvature
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, divided, slices
from riata._runtime.memory import FLOAT_BYTES, memory_limit
from riata._runtime.threads import parallel_map, thread_count
from riata._solvers.newton.entries import MULTIPLICATION, Entries, all_products
from riata._solvers.newton.gram import gram_of

# Columns are copied while they take less than this share of X, plus so many squares of its side.
COPIED_SHARE, COPIED_SQUARES = 0.25, 2
# A product of this many values is worth a second thread.
THREADED_VALUES = 4_000_000


def dense_entries(
    design: RowDesign, n_outputs: int, index: Indices, known: "DenseEntries | None" = None
) -> Entries:
    """Return these entries, with any columns that can be had from those `known` already."""
    n, p = design.n_rows, design.n_columns
    copied = n * len(np.unique(index % (p + 1))) if n_outputs > 1 else n * len(index)
    room = max(COPIED_SHARE * n * p + COPIED_SQUARES * min(n, p) ** 2, 4 * MEMORY_BLOCK_VALUES)
    if copied > room:
        return UncopiedEntries(design, n_outputs, index)
    return DenseEntries(design, n_outputs, index, known)


class DenseEntries(Entries):
    """A copy of the columns. With several outputs each column is kept once."""

    def __init__(
        self, design: RowDesign, n_outputs: int, index: Indices, known: "DenseEntries | None" = None
    ) -> None:
        super().__init__(design, n_outputs, index)
        self._stored, self._places = self.columns, np.arange(len(index))
        if n_outputs > 1:
            self._stored, self._places = np.unique(self.columns, return_inverse=True)
        stored, p = self._stored, design.n_columns
        self._values: Floats = np.empty((len(stored), design.n_rows))
        count = thread_count() if self._values.size > THREADED_VALUES else 1
        self._runs = divided(len(stored), count)
        self._is_plain = n_outputs == 1 and len(self._runs) < 2
        missing = stored < p
        self._values[~missing] = 1.0
        if known is not None:
            old = np.full(p + 1, -1)
            old[known._stored] = np.arange(len(known._stored))
            had = np.flatnonzero(old[stored] >= 0)
            for part in slices(len(had), MEMORY_BLOCK_VALUES // 8 // design.n_rows):
                self._values[had[part]] = known._values[old[stored[had[part]]]]
            missing[had] = False
        if missing.any():
            values = design.take(stored[missing]).values
            values /= design.roots
            self._values[missing] = values

    @property
    def product_cost(self) -> float:
        return self._values.size * (1 + MULTIPLICATION * (self.n_outputs - 1))

    def changed_to(self, index: Indices) -> Entries:
        return dense_entries(self.design, self.n_outputs, index, self)

    @property
    def gram_cost(self) -> float:
        return MULTIPLICATION * self.design.n_rows * len(self.index) ** 2 / 2

    def linear(self, beta: Floats) -> Floats:
        if self._is_plain:
            return np.asarray(beta[None].dot(self._values))
        if self.n_outputs == 1:
            total, *others = parallel_map(
                lambda run: beta[None, run] @ self._values[run], self._runs
            )
            return sum(others, total)
        table = np.zeros((self.n_outputs, len(self._stored)))
        table[self.outputs, self._places] = beta
        return product(table, self._values)

    def products(self, residuals: Floats) -> Floats:
        if self._is_plain:
            return np.asarray(self._values.dot(residuals[0]))
        if self.n_outputs == 1:
            out = np.empty(len(self._values))
            parallel_map(
                lambda run: np.matmul(self._values[run], residuals[0], out[run]), self._runs
            )
            return out
        return np.asarray(product(residuals, self._values.T)[self.outputs, self._places])

    def squares(self, weights: Floats) -> Floats:
        table = np.empty((len(self._stored), self.n_outputs))
        for part in slices(len(table), MEMORY_BLOCK_VALUES // 16 // self.design.n_rows):
            table[part] = np.square(self._values[part]) @ weights.T
        return np.asarray(table[self._places, self.outputs])

    def gram(self, curvature: Curvature) -> Floats:
        if self.n_outputs == 1:
            return gram_of(curvature, self._values, self.outputs)

        def of_rows(part: slice) -> Floats:
            return gram_of(curvature.of_rows(part), self._values[self._places, part], self.outputs)

        count = len(self.index)
        parts = slices(self.design.n_rows, max(MEMORY_BLOCK_VALUES // 8 // count, count))
        return np.asarray(
            sum((parallel_map if count**2 < MEMORY_BLOCK_VALUES // 8 else map)(of_rows, parts))
        )


class UncopiedEntries(Entries):
    """Most of the columns of a large dense X, which is read in place."""

    @property
    def product_cost(self) -> float:
        size = self.design.n_rows * self.design.n_columns
        return size * (1 + MULTIPLICATION * (self.n_outputs - 1))

    def changed_to(self, index: Indices) -> Entries:
        return dense_entries(self.design, self.n_outputs, index)

    @property
    def gram_cost(self) -> float:
        n, count = self.design.n_rows, len(self.index)
        return (
            MULTIPLICATION * n * count**2 / 2
            if FLOAT_BYTES * n * count < memory_limit()
            else np.inf
        )

    def linear(self, beta: Floats) -> Floats:
        whole = np.zeros((1, self.n_outputs * (self.design.n_columns + 1)))
        whole[0, self.index] = beta
        return np.asarray(all_linear(self.design, whole)[0])

    def products(self, residuals: Floats) -> Floats:
        return np.asarray(all_products(self.design, residuals[None])[0, self.index])

    def squares(self, weights: Floats) -> Floats:
        return np.asarray(weights.sum(axis=1)[self.outputs])

    def gram(self, curvature: Curvature) -> Floats:
        return DenseEntries(self.design, self.n_outputs, self.index).gram(curvature)


def all_linear(design: RowDesign, betas: Floats) -> Floats:
    """Return Z beta (models x outputs x rows) for each row of `betas`, which has every entry."""
    table = betas.reshape(-1, design.n_columns + 1)
    linear = design.fitted(table[:, :-1]) / design.roots + table[:, -1:]
    return np.ascontiguousarray(linear).reshape(len(betas), -1, design.n_rows)
