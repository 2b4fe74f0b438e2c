"""Blocks of [X, y], centred in cache on their way to X'X, in the order that X is stored."""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse

from riata._design.column_order import centre_columns, flattened, is_by_columns
from riata._design.products import add_column_products, add_products
from riata._design.rows import Rows
from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, Indices, Matrix
from riata._runtime.compiled import for_kernels, ordered_kernel, suits_kernels

# With fewer rows in a block, BLAS spends its time on the running total and not on multiplying.
FEWEST_PRODUCT_ROWS = 256
# Shorter runs of a column than this defeat the processor's prefetching.
FEWEST_COLUMN_ROWS = 512


class CentredBlocks(ABC):
    """For a run of the kept rows. `values` has room for `most_rows` of them, and one row more."""

    values: Floats
    _fewest_rows: int

    def __init__(self, rows: Rows, X: Matrix, run: slice) -> None:
        self._rows, self._X, self._run = rows, X, run
        self.weights = np.ascontiguousarray(rows.kept_weights[run])
        self._numbers = np.arange(run.start, run.stop) if rows.kept is None else rows.kept[run]
        heaviest = int(self.weights.argmax())
        index = self._index(slice(heaviest, heaviest + 1))
        self.anchor = np.hstack([_dense(X[index]), rows.y[index]]).astype(np.float64)[0]
        wanted = max(self._fewest_rows, CACHE_BLOCK_VALUES // len(self.anchor))
        self.most_rows = min(len(self.weights), wanted)

    def _index(self, part: slice) -> slice | Indices:
        return self._rows.index(slice(self._run.start + part.start, self._run.start + part.stop))

    @abstractmethod
    def centre(self, part: slice) -> Floats:
        """Fill `values` with some rows less their mean, times the roots of their weights.

        Return that mean less the anchor.
        """

    @abstractmethod
    def add_products(self, n_rows: int, total: Floats) -> None:
        """See the function of this name."""


def blocks_of(rows: Rows, X: Matrix, run: slice) -> CentredBlocks:
    """A small X is as quick to transpose, which spares a first fit the dearer kernel."""
    by_columns = is_by_columns(X) and X.size > CACHE_BLOCK_VALUES
    return (_ByColumns if by_columns else _ByRows)(rows, X, run)


def _dense(values: Matrix) -> Matrix:
    return values.toarray() if sparse.issparse(values) else values


class _ByRows(CentredBlocks):
    _fewest_rows = FEWEST_PRODUCT_ROWS

    def __init__(self, rows: Rows, X: Matrix, run: slice) -> None:
        super().__init__(rows, X, run)
        self.values = np.empty((self.most_rows + 1, len(self.anchor)))

    def centre(self, part: slice) -> Floats:
        X, numbers, mean = self._X, self._numbers[part], np.empty(len(self.anchor))
        self.values[: len(numbers), X.shape[1] :] = self._rows.y[numbers]
        if not (isinstance(X, np.ndarray) and suits_kernels(X)):
            X, numbers = _dense(X[self._index(part)]), np.arange(len(numbers))
        _centre_block(for_kernels(X), numbers, self.weights[part], self.anchor, mean, self.values)
        return mean

    def add_products(self, n_rows: int, total: Floats) -> None:
        add_products(self.values, n_rows, total)


class _ByColumns(CentredBlocks):
    _fewest_rows = FEWEST_COLUMN_ROWS

    def __init__(self, rows: Rows, X: Matrix, run: slice) -> None:
        super().__init__(rows, X, run)
        self._columns = np.empty((len(self.anchor), self.most_rows + 1))
        self.values, self._flat = self._columns.T, flattened(X)
        self._y = flattened(np.asfortranarray(rows.y[self._numbers[0] : self._numbers[-1] + 1]))

    def centre(self, part: slice) -> Floats:
        numbers, weights, p = self._numbers[part], self.weights[part], self._X.shape[1]
        weighing, mean = (weights / weights.sum(), np.sqrt(weights)), np.empty(len(self.anchor))
        centre_columns(self._flat, numbers, *weighing, self.anchor[:p], mean, self._columns)
        in_run = numbers - self._numbers[0]
        centre_columns(self._y, in_run, *weighing, self.anchor[p:], mean[p:], self._columns[p:])
        return mean

    def add_products(self, n_rows: int, total: Floats) -> None:
        add_column_products(self._columns, n_rows, total)


@ordered_kernel
def _centre_block(
    X: Floats, rows: Indices, weights: Floats, anchor: Floats, mean: Floats, block: Floats
) -> None:
    """Fill `block` with some rows of [X, y], less their own mean, times the roots of their weights.

    The block arrives with y in its last columns. `mean` is set to the mean less the anchor.
    """
    p, width, total = X.shape[1], len(anchor), 0.0
    for j in range(width):
        mean[j] = 0.0
    for i in range(len(rows)):
        source, target, weight = X[rows[i]], block[i], weights[i]
        total += weight
        for j in range(p):
            mean[j] += weight * (source[j] - anchor[j])
        for j in range(p, width):
            mean[j] += weight * (target[j] - anchor[j])
    for j in range(width):
        mean[j] /= total
    for i in range(len(rows)):
        source, target, root = X[rows[i]], block[i], math.sqrt(weights[i])
        for j in range(p):
            target[j] = ((source[j] - anchor[j]) - mean[j]) * root
        for j in range(p, width):
            target[j] = ((target[j] - anchor[j]) - mean[j]) * root
