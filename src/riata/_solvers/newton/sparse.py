"""Entries of a sparse X. Their columns are scaled but not centred, and so stay sparse."""

from functools import cached_property

import numpy as np
from scipy import sparse

from riata._design.sparse import SparseDesign
from riata._objective.losses import Curvature
from riata._runtime.arrays import Compressed, Floats, Indices, Matrix, divided
from riata._runtime.compiled import kernel
from riata._runtime.threads import parallel_map, thread_count
from riata._solvers.newton.entries import SPARSE_ENTRY, Entries
from riata._solvers.newton.gram import gram_of

# For each entry: the place of its column, its output, and one over its column's scale.
Layout = tuple[Indices, Indices, Floats]

# If the entries use this share of X, it is read in place. Fewer are read faster side by side.
IN_PLACE_SHARE = 0.5
# If this share of the outputs use each column, a product takes them all at once.
SHARED_COLUMNS = 0.4
# A product of this many values is worth a second thread.
THREADED_VALUES = 1_000_000


@kernel
def _add_columns(
    X: Compressed, layout: Layout, beta: Floats, first: int, last: int, out: Floats
) -> None:
    """Add a run of the entries to eta. The place after the last column is the intercept's."""
    (values, rows, starts), (places, outputs, factors) = X, layout
    for e in range(first, last):
        j, target, weight = places[e], out[outputs[e]], beta[e] * factors[e]
        if j == len(starts) - 1:
            for i in range(len(target)):
                target[i] += weight
        elif weight != 0:
            for place in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
                target[np.uintp(rows[place])] += weight * values[place]


@kernel
def _fill_products(
    X: Compressed,
    layout: Layout,
    residuals: Floats,
    squared: bool,
    first: int,
    last: int,
    out: Floats,
) -> None:
    (values, rows, starts), (places, outputs, factors) = X, layout
    for e in range(first, last):
        j, source, total = places[e], residuals[outputs[e]], 0.0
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
    design: SparseDesign

    def __init__(
        self,
        design: SparseDesign,
        n_outputs: int,
        index: Indices,
        stored: tuple[Indices, Matrix] | None = None,
    ) -> None:
        """`stored` has some columns of X that include these entries', and their numbers."""
        super().__init__(design, n_outputs, index)
        p, X = design.n_columns, design.X
        lengths, factors = design.remembered(
            "entries",
            lambda: (
                np.append(np.diff(X.indptr), design.n_rows),
                np.append(design.inverse_scales, 1.0),
            ),
        )
        if stored is None:
            used = np.unique(self.columns[self.columns < p])
            is_most = lengths[used].sum() > IN_PLACE_SHARE * X.nnz
            stored = (np.arange(p), X) if is_most else (used, X[:, used])
        self._stored, (numbers, self._matrix) = stored, stored
        self._X = self._matrix.data, self._matrix.indices, self._matrix.indptr
        self._places = np.searchsorted(numbers, self.columns)
        self._layout = self._places, self.outputs, factors[self.columns]
        self._lengths: Indices = lengths[self.columns]
        self._n_values = int(self._lengths.sum())
        self._by_tables = n_outputs > 2 and self._n_values > SHARED_COLUMNS * n_outputs * (
            self._matrix.nnz + design.n_rows
        )
        self._runs = divided(len(index), thread_count() if self._n_values > THREADED_VALUES else 1)

    @property
    def product_cost(self) -> float:
        return SPARSE_ENTRY * self._n_values

    @property
    def gram_cost(self) -> float:
        """Each row multiplies each pair of its entries. Rows differ, which doubles that."""
        return SPARSE_ENTRY * self._n_values * (self._n_values / self.design.n_rows + 4)

    def linear(self, beta: Floats) -> Floats:
        if self._by_tables:
            table = np.zeros((self._matrix.shape[1] + 1, self.n_outputs))
            table[self._places, self.outputs] = beta * self._layout[2]
            return np.ascontiguousarray((self._matrix @ table[:-1] + table[-1]).T)

        def of_run(run: slice) -> Floats:
            out = np.zeros((self.n_outputs, self.design.n_rows))
            _add_columns(self._X, self._layout, beta, run.start, run.stop, out)
            return out

        total, *others = parallel_map(of_run, self._runs or [slice(0, 0)])
        for other in others:
            total += other
        return total

    def products(self, residuals: Floats) -> Floats:
        if not self._by_tables:
            return self._sums(residuals, squared=False)
        table = np.vstack([self._matrix.T @ residuals.T, residuals.sum(axis=1)])
        return np.asarray(table[self._places, self.outputs] * self._layout[2])

    def squares(self, weights: Floats) -> Floats:
        return self._sums(weights, squared=True)

    def _sums(self, weights: Floats, squared: bool) -> Floats:
        out, stored = np.empty(len(self.index)), (self._X, self._layout)
        parallel_map(
            lambda run: _fill_products(*stored, weights, squared, run.start, run.stop, out),
            self._runs,
        )
        return out

    @cached_property
    def _vectors(self) -> Matrix:
        """Each entry's column, as a row."""
        (values, rows, starts), n = self._X, self.design.n_rows
        with_ones = (
            np.append(values, np.ones(n)),
            np.append(rows, np.arange(n)),
            np.append(starts, len(rows) + n),
        )
        vectors = sparse.csr_array(with_ones, (len(starts), n))[self._places]
        vectors.data *= np.repeat(self._layout[2], self._lengths)
        return vectors.tocsc()

    def gram(self, curvature: Curvature) -> Floats:
        return gram_of(curvature, self._vectors, self.outputs)

    def some(self, places: Indices) -> Entries:
        return SparseEntries(self.design, self.n_outputs, self.index[places], self._stored)
