"""Some entries, with the products that Newton's method takes of their columns."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from riata._design import RowDesign
from riata._design.sparse import SparseDesign
from riata._objective.losses import Curvature
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Compressed, Floats, Indices, slices
from riata._runtime.compiled import kernel
from riata._runtime.memory import memory_limit
from riata._runtime.threads import parallel_map
from riata._solvers.newton.gram import gram_of

# Costs, in reads of one value from a dense matrix: of a sparse entry, and of a multiplication
# within a product of matrices.
SPARSE_ENTRY, MULTIPLICATION = 5.0, 0.1
# Columns are copied while they take less than this share of X, plus so many squares of its side.
COPIED_SHARE, COPIED_SQUARES = 0.25, 2


class Entries(ABC):
    """Entry e is output e // (p + 1) and column e % (p + 1). Column p is all ones."""

    def __init__(self, design: RowDesign, n_outputs: int, index: Indices) -> None:
        self.design, self.n_outputs, self.index = design, n_outputs, index
        self.outputs, self.columns = np.divmod(index, design.n_columns + 1)

    @property
    @abstractmethod
    def product_cost(self) -> float:
        """That of `linear` or `products`."""

    @property
    @abstractmethod
    def gram_cost(self) -> float: ...

    @abstractmethod
    def linear(self, beta: Floats) -> Floats:
        """Return Z beta, as outputs x rows."""

    @abstractmethod
    def products(self, residuals: Floats) -> Floats:
        """Return each entry's column times its output's residuals."""

    @abstractmethod
    def squares(self, weights: Floats) -> Floats:
        """Return the weighted sum of each entry's squared column, or roughly that."""

    @abstractmethod
    def gram(self, curvature: Curvature) -> Floats:
        """Return `gram_of` these entries."""

    def some(self, places: Indices) -> "Entries":
        return self if len(places) == len(self.index) else _Some(self, places)


def entries_of(
    design: RowDesign, n_outputs: int, index: Indices, known: Entries | None = None
) -> Entries:
    """Return these entries, with any columns that can be had from those `known` already."""
    if isinstance(design, SparseDesign):
        return SparseEntries(design, n_outputs, index)
    n, p = design.n_rows, design.n_columns
    copied = n * len(np.unique(index % (p + 1))) if n_outputs > 1 else n * len(index)
    room = max(COPIED_SHARE * n * p + COPIED_SQUARES * min(n, p) ** 2, 4 * MEMORY_BLOCK_VALUES)
    if copied > room:
        return UncopiedEntries(design, n_outputs, index)
    return DenseEntries(design, n_outputs, index, known if type(known) is DenseEntries else None)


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

    @property
    def gram_cost(self) -> float:
        return MULTIPLICATION * self.design.n_rows * len(self.index) ** 2 / 2

    def linear(self, beta: Floats) -> Floats:
        if self.n_outputs == 1:
            return beta[None] @ self._values
        table = np.zeros((self.n_outputs, len(self._stored)))
        table[self.outputs, self._places] = beta
        return table @ self._values

    def products(self, residuals: Floats) -> Floats:
        if self.n_outputs == 1:
            return np.asarray(self._values @ residuals[0])
        return np.asarray((self._values @ residuals.T)[self._places, self.outputs])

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

    @property
    def gram_cost(self) -> float:
        n, count = self.design.n_rows, len(self.index)
        return MULTIPLICATION * n * count**2 / 2 if 8 * n * count < memory_limit() else np.inf

    def linear(self, beta: Floats) -> Floats:
        table = np.zeros((self.n_outputs, self.design.n_columns + 1))
        table.flat[self.index] = beta
        linear = self.design.fitted(table[:, :-1]) / self.design.roots + table[:, -1:]
        return np.ascontiguousarray(linear)

    def products(self, residuals: Floats) -> Floats:
        return np.asarray(all_products(self.design, residuals[None])[0, self.index])

    def squares(self, weights: Floats) -> Floats:
        return np.asarray(weights.sum(axis=1)[self.outputs])

    def gram(self, curvature: Curvature) -> Floats:
        return DenseEntries(self.design, self.n_outputs, self.index).gram(curvature)


def all_products(design: RowDesign, residuals: Floats) -> Floats:
    """Return every entry's gradient for each model's residuals (models x outputs x rows)."""
    flat = residuals.reshape(-1, design.n_rows)
    table = np.empty((len(flat), design.n_columns + 1))
    table[:, :-1], table[:, -1] = design.gradients(flat / design.roots), flat.sum(axis=1)
    return table.reshape(len(residuals), -1)


# For each entry: its column, its output, and one over its column's scale.
Layout = tuple[Indices, Indices, Floats]


@kernel
def _add_sparse(X: Compressed, layout: Layout, beta: Floats, out: Floats) -> None:
    (values, rows, starts), (columns, outputs, factors) = X, layout
    for e in range(len(beta)):
        j, target, weight = columns[e], out[outputs[e]], beta[e] * factors[e]
        if j == len(starts) - 1:
            for i in range(len(target)):
                target[i] += weight
        elif weight != 0:
            for place in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
                target[np.uintp(rows[place])] += weight * values[place]


@kernel
def _sparse_products(
    X: Compressed, layout: Layout, residuals: Floats, squared: bool, out: Floats
) -> None:
    (values, rows, starts), (columns, outputs, factors) = X, layout
    for e in range(len(out)):
        j, source, total = columns[e], residuals[outputs[e]], 0.0
        if j == len(starts) - 1:
            for i in range(len(source)):
                total += source[i]
        elif squared:
            for place in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
                total += values[place] * values[place] * source[np.uintp(rows[place])]
            total *= factors[e]
        else:
            for place in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
                total += values[place] * source[np.uintp(rows[place])]
        out[e] = total * factors[e]


class SparseEntries(Entries):
    """Columns of a sparse X, read in place. They are scaled, but not centred."""

    design: SparseDesign

    def __init__(self, design: SparseDesign, n_outputs: int, index: Indices) -> None:
        super().__init__(design, n_outputs, index)
        self._X = design.X.data, design.X.indices, design.X.indptr
        factors = design.remembered("entry factors", lambda: np.append(design.inverse_scales, 1.0))
        self._layout = self.columns, self.outputs, factors[self.columns]

    @cached_property
    def _lengths(self) -> NDArray[Any]:
        return np.append(np.diff(self.design.X.indptr), self.design.n_rows)[self.columns]

    @property
    def product_cost(self) -> float:
        return SPARSE_ENTRY * float(self._lengths.sum())

    @property
    def gram_cost(self) -> float:
        """Each row multiplies all pairs of its entries. Rows differ, which doubles that."""
        return 2 * SPARSE_ENTRY * float(self._lengths.sum()) ** 2 / self.design.n_rows

    def linear(self, beta: Floats) -> Floats:
        out = np.zeros((self.n_outputs, self.design.n_rows))
        _add_sparse(self._X, self._layout, beta, out)
        return out

    def products(self, residuals: Floats) -> Floats:
        out = np.empty(len(self.index))
        _sparse_products(self._X, self._layout, residuals, False, out)
        return out

    def squares(self, weights: Floats) -> Floats:
        out = np.empty(len(self.index))
        _sparse_products(self._X, self._layout, weights, True, out)
        return out

    @cached_property
    def _vectors(self) -> Any:
        (values, rows, starts), lengths, n = self._X, self._lengths, self.design.n_rows
        ends = np.cumsum(lengths)
        within = np.arange(ends[-1]) - np.repeat(ends - lengths, lengths)
        stored = np.repeat(self.columns < self.design.n_columns, lengths)
        places = (np.repeat(starts[self.columns], lengths) + within)[stored]
        data = np.repeat(self._layout[2], lengths)
        data[stored] *= values[places]
        within[stored] = rows[places]
        return sparse.csr_array((data, within, np.append(0, ends)), (len(lengths), n))

    def gram(self, curvature: Curvature) -> Floats:
        return gram_of(curvature, self._vectors, self.outputs)

    def some(self, places: Indices) -> Entries:
        return SparseEntries(self.design, self.n_outputs, self.index[places])


class _Some(Entries):
    """Some of a set of entries, whose products are taken whole."""

    def __init__(self, whole: Entries, places: Indices) -> None:
        super().__init__(whole.design, whole.n_outputs, whole.index[places])
        self._whole, self._places = whole, places

    @property
    def product_cost(self) -> float:
        return self._whole.product_cost

    @property
    def gram_cost(self) -> float:
        return self._whole.gram_cost

    def linear(self, beta: Floats) -> Floats:
        widened = np.zeros(len(self._whole.index))
        widened[self._places] = beta
        return self._whole.linear(widened)

    def products(self, residuals: Floats) -> Floats:
        return self._whole.products(residuals)[self._places]

    def squares(self, weights: Floats) -> Floats:
        return self._whole.squares(weights)[self._places]

    def gram(self, curvature: Curvature) -> Floats:
        rows = np.append(self._places, -1)
        return np.asarray(self._whole.gram(curvature)[np.ix_(rows, self._places)])
