"""The second derivative G of a loss, as the block solver uses it."""

from abc import ABC, abstractmethod

import numpy as np

from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import kernel
from riata._solvers.working_set import WorkingSet

# Costs, in reads of one value from a dense matrix: of a sparse entry, and of a multiplication
# within a product of matrices.
SPARSE_ENTRY, MULTIPLICATION = 5.0, 0.5
# A working set of up to this many columns keeps all of its Z'Z, once any of that is needed.
MOST_KEPT = 4_000
# If a step moves under this share of the columns, their rows are gathered before a product.
FEW_MOVED = 0.6


class Quadratic(ABC):
    """G on some columns. Several targets have the same G, and their entries come in turn."""

    diagonal: Floats  # Of each entry, or a guess at it. It is above 0.
    n_targets = 1
    has_blocks = True

    @property
    @abstractmethod
    def product_cost(self) -> float: ...

    @abstractmethod
    def times(self, step: Floats) -> Floats: ...

    def block(self, down: Indices, across: Indices) -> Floats:
        """Return the part of G for some entries as a new array, if it `has_blocks`."""
        raise NotImplementedError


@kernel
def _fill_combination(matrix: Floats, weights: Floats, out: Floats) -> None:
    """Set `out` to weights @ matrix on its leading part, reading only rows that have weight."""
    size = len(out)
    for j in range(size):
        out[j] = 0.0
    waiting = -1
    for k in range(len(weights)):
        if weights[k] != 0 and waiting < 0:
            waiting = k
        elif weights[k] != 0:
            first, second, a, b = matrix[waiting], matrix[k], weights[waiting], weights[k]
            for j in range(size):
                out[j] += a * first[j] + b * second[j]
            waiting = -1
    if waiting >= 0:
        for j in range(size):
            out[j] += weights[waiting] * matrix[waiting, j]


def combination(matrix: Floats, weights: Floats, width: int | None = None) -> Floats:
    """The part of the matrix that is used is square, unless it has another `width`."""
    out = np.empty(width or len(weights))
    _fill_combination(matrix, weights, out)
    return out


class OnWorkingSet(Quadratic):
    """Z'Z of a working set's columns, multiplied as such or through the columns themselves."""

    def __init__(self, working: WorkingSet, n_targets: int) -> None:
        self._working, self.n_targets = working, n_targets
        columns, size = working.columns, working.size
        self.diagonal = np.ones(n_targets * size)
        stored = SPARSE_ENTRY * columns.values.nnz if columns.is_sparse else columns.values.size
        self._columns_cost = stored * (1 if columns.of_gram else 2)
        if columns.of_gram and not columns.is_sparse:
            working.gram()

    @property
    def _by_gram(self) -> bool:
        return self._working.has_gram and self._working.size**2 <= self._columns_cost

    @property
    def product_cost(self) -> float:
        cost = self._working.size**2 if self._by_gram else self._columns_cost
        return cost * (1 + MULTIPLICATION * (self.n_targets - 1))

    def gram(self) -> Floats:
        size = self._working.size
        return self._working.gram()[:size, :size]

    def times(self, step: Floats) -> Floats:
        if self.n_targets > 1:
            return self.times_each(step)
        if self._by_gram:
            return combination(self._working.gram(), step)
        return self._working.columns.gradients(self._working.columns.combine(step))

    def times_each(self, steps: Floats) -> Floats:
        """Multiply one step, or each row of several, with one pass over the data."""
        working, table = self._working, steps.reshape(-1, self._working.size)
        if not self._by_gram:
            return working.columns.gradients(working.columns.combine(table)).reshape(steps.shape)
        moved = np.flatnonzero(table.any(axis=0))
        rows = moved if len(moved) < FEW_MOVED * working.size else slice(working.size)
        products = table[:, rows] @ working.gram()[rows, : working.size]
        return np.asarray(products).reshape(steps.shape)

    def block(self, down: Indices, across: Indices) -> Floats:
        working = self._working
        (targets, down), (others, across) = (
            np.divmod(each, working.size) for each in (down, across)
        )
        if working.has_gram or working.size <= MOST_KEPT:
            block = np.asarray(working.gram().take(down, axis=0).take(across, axis=1))
        else:
            block = working.columns.select(down).gram(working.columns.select(across))
        return block * (targets[:, None] == others) if others.any() else block
