"""Entries of a dense X: a copy of their columns if that is small, or else X itself."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from riata._design import RowDesign
from riata._design.products import mirror
from riata._design.thin_products import product
from riata._objective.losses import Curvature
from riata._runtime.arrays import (
    CACHE_BLOCK_VALUES,
    MEMORY_BLOCK_VALUES,
    Floats,
    Indices,
    divided,
    slices,
)
from riata._runtime.threads import parallel_map, stop_if_cancelled, thread_count
from riata._solvers.newton.entries import MULTIPLICATION, Entries, all_products
from riata._solvers.newton.gram import LEAST_SHARE_LEFT, gram_of

# Columns are copied while they take less than this share of X, plus so many squares of its side.
COPIED_SHARE, COPIED_SQUARES = 0.15, 2
# A product of this many values is worth a second thread.
THREADED_VALUES = 4_000_000
# Taking columns from X reads most of it, so they are taken at least this many at a time.
FEWEST_TAKEN = 12
# The room for copies grows by so much at once that it is moved only while it is small.
GROWTH = 16
# A Hessian is summed over blocks of about this many values, or of this many rows.
BLOCK_VALUES, FEWEST_ROWS = 2 * CACHE_BLOCK_VALUES, 512


def dense_entries(design: RowDesign, n_outputs: int, index: Indices) -> Entries:
    is_small = len(np.unique(index % (design.n_columns + 1))) <= _most_copied(design)
    return (DenseEntries if is_small else UncopiedEntries)(design, n_outputs, index)


def _most_copied(design: RowDesign) -> int:
    n, p = design.n_rows, design.n_columns
    room = max(COPIED_SHARE * n * p + COPIED_SQUARES * min(n, p) ** 2, 2 * MEMORY_BLOCK_VALUES)
    return min(int(room / n), p) + 1


class Copies(NamedTuple):
    """Some columns in standard units, as the first rows of an array that may have room for more."""

    columns: Indices
    room: Floats

    def with_only(self, design: RowDesign, wanted: Indices) -> "Copies":
        """Keep the wanted columns where they are, and put new ones in the places of the others."""
        free = np.flatnonzero(~np.isin(self.columns, wanted))
        new = np.setdiff1d(wanted, self.columns)
        columns = np.append(self.columns, new[len(free) :])
        places = np.append(free, np.arange(len(self.columns), len(columns)))[: len(new)]
        columns[places] = new
        room = self.room
        if len(columns) > len(room):  # The rows that are still unused take no memory.
            room = np.empty((min(GROWTH * len(columns), _most_copied(design)), design.n_rows))
            room[: len(self.columns)] = self.room[: len(self.columns)]
        return Copies(columns, room).filled(design, places)

    def filled(self, design: RowDesign, places: Indices) -> "Copies":
        is_ones = self.columns[places] == design.n_columns
        self.room[places[is_ones]], places = 1.0, places[~is_ones]
        for part in slices(
            len(places), max(MEMORY_BLOCK_VALUES // 4 // design.n_rows, FEWEST_TAKEN)
        ):
            self.room[places[part]] = design.take(self.columns[places[part]]).values / design.roots
        return self


class DenseEntries(Entries):
    """A copy of the columns. With several outputs each column is kept once."""

    def __init__(
        self, design: RowDesign, n_outputs: int, index: Indices, copies: Copies | None = None
    ) -> None:
        super().__init__(design, n_outputs, index)
        if copies is None:
            columns = self.columns if n_outputs == 1 else np.unique(self.columns)
            room = np.empty((len(columns), design.n_rows))
            copies = Copies(columns, room).filled(design, np.arange(len(columns)))
        self._copies, self._values = copies, copies.room[: len(copies.columns)]
        self._places = np.arange(len(index))
        if n_outputs > 1:
            order = np.argsort(copies.columns)
            self._places = order[np.searchsorted(copies.columns[order], self.columns)]
        count = thread_count() if self._values.size > THREADED_VALUES else 1
        self._runs = divided(len(self._values), count)
        self._is_plain = n_outputs == 1 and len(self._runs) < 2

    def exchanged(self, leaving: Indices, entering: Indices) -> Entries:
        design, index = self.design, np.sort(np.append(np.delete(self.index, leaving), entering))
        wanted = np.unique(index % (design.n_columns + 1))
        if len(wanted) > _most_copied(design):
            return UncopiedEntries(design, self.n_outputs, index)
        copies = self._copies.with_only(design, wanted)
        return DenseEntries(
            design, self.n_outputs, copies.columns if self.n_outputs == 1 else index, copies
        )

    @property
    def product_cost(self) -> float:
        return self._values.size * (1 + MULTIPLICATION * (self.n_outputs - 1))

    @property
    def gram_cost(self) -> float:
        return MULTIPLICATION * self.design.n_rows * len(self.index) ** 2 / 2

    @property
    def dense_columns(self) -> Floats | None:
        return self._values if self.n_outputs == 1 else None

    def linear(self, beta: Floats) -> Floats:
        if self._is_plain:
            return np.asarray(beta[None].dot(self._values))
        if self.n_outputs == 1:
            total, *others = parallel_map(
                lambda run: beta[None, run] @ self._values[run], self._runs
            )
            return sum(others, total)
        table = np.zeros((self.n_outputs, len(self._values)))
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
        table = np.empty((len(self._values), self.n_outputs))
        for part in slices(len(table), MEMORY_BLOCK_VALUES // 16 // self.design.n_rows):
            table[part] = np.square(self._values[part]) @ weights.T
        return np.asarray(table[self._places, self.outputs])

    def gram(self, curvature: Curvature) -> Floats:
        if self.n_outputs == 1:
            return gram_of(curvature, self._values, self.outputs)
        return _gram_by_rows(self, curvature, lambda part: self._values[self._places, part])


class UncopiedEntries(Entries):
    """Most of the columns of a large dense X, which is read in place."""

    @property
    def product_cost(self) -> float:
        size = self.design.n_rows * self.design.n_columns
        return size * (1 + MULTIPLICATION * (self.n_outputs - 1))

    @property
    def gram_cost(self) -> float:
        return (
            MULTIPLICATION * self.design.n_rows * len(self.index) ** 2 / 2 + 4 * self.product_cost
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
        design = self.design
        if not curvature.sums_over_rows:
            return self._gram_by_products(curvature)

        def vectors(part: slice) -> Floats:
            block = np.column_stack([design.block(part), design.roots[part]])
            return np.asarray(block.T[self.columns] / design.roots[part])

        return _gram_by_rows(self, curvature, vectors)

    def _gram_by_products(self, curvature: Curvature) -> Floats:
        """Take a few columns of the Hessian in each pass over X. Such a loss has no intercept."""
        design, count = self.design, len(self.index)
        result = np.empty((count + 1, count))
        for part in slices(count, max(MEMORY_BLOCK_VALUES // design.n_rows, FEWEST_TAKEN)):
            values = design.take(self.columns[part]).values
            values /= design.roots
            result[count, part] = np.einsum("ij,ij,j->i", values, values, curvature.diagonal[0])
            for row in values:
                row[:] = curvature.times(row[None])[0] / design.roots
            result[part] = design.gradients(values)[:, self.columns]
        np.maximum(result.diagonal(), LEAST_SHARE_LEFT * result[count], out=result[count])
        mirror(result[:count])
        return result


def _gram_by_rows(
    entries: Entries, curvature: Curvature, vectors: Callable[[slice], Floats]
) -> Floats:
    """Sum it over blocks of rows. Threads share out the blocks if it is small, or else each one."""
    count = len(entries.index)
    parts = slices(entries.design.n_rows, max(BLOCK_VALUES // count, FEWEST_ROWS))

    def of_run(run: slice) -> Floats:
        total = np.zeros((count + 1, count))
        for part in parts[run]:
            stop_if_cancelled()
            total += gram_of(curvature.of_rows(part), vectors(part), entries.outputs)
        return total

    runs = divided(len(parts), thread_count() if count**2 < BLOCK_VALUES else 1)
    return reduce(add, parallel_map(of_run, runs))


def all_linear(design: RowDesign, betas: Floats) -> Floats:
    """Return Z beta (models x outputs x rows) for each row of `betas`, which has every entry."""
    table = betas.reshape(-1, design.n_columns + 1)
    linear = design.fitted(table[:, :-1]) / design.roots + table[:, -1:]
    return np.ascontiguousarray(linear).reshape(len(betas), -1, design.n_rows)
