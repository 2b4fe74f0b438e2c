"""The steps of `gram.py`, once its matrix Q is made."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from riata._runtime.arrays import Floats, Indices, Matrix
from riata._runtime.compiled import kernel
from riata._solvers.groups.lengths.space import Grouping, Iterate, System

# A column whose spread has fallen is given at most a step this much longer.
LEAST_STIFFNESS = 0.3


class ColumnParts(NamedTuple):
    """The *parts* of the groups: the entries of one group in one column."""

    numbers: Indices  # Each entry's part.
    groups: Indices
    columns: Indices

    @classmethod
    def of(cls, grouping: Grouping, size: int) -> "ColumnParts":
        columns = np.arange(len(grouping.numbers)) % size
        keys, numbers = np.unique(grouping.numbers * size + columns, return_inverse=True)
        return cls(numbers, *np.divmod(keys, size))


class _Diagonals(NamedTuple):
    spreads: Floats  # As they were when the system was made.
    kept: Floats  # The diagonal of N.
    responses: Floats  # That of Q.
    shrinkage: Floats  # Of its steps, for the change in its spread since.


class GramSystem(System):
    def __init__(
        self,
        grouping: Grouping,
        parts: ColumnParts,
        response: Matrix,
        kept: Floats,
        spreads: Floats,
    ) -> None:
        """`response` is Q, and is used up."""
        self._grouping, self._parts, self._off_diagonal = grouping, parts, response
        responses = response.diagonal().astype(np.float64)
        self._columns = _Diagonals(spreads, kept, responses, np.ones(len(kept)))
        self._table = np.empty((len(grouping.numbers) // len(kept), len(kept)), response.dtype)
        self.has_distinct_axes = len(self._table) > 1  # Targets give them room.
        np.fill_diagonal(response, 0.0)

    def between_lengths(self, point: Iterate) -> tuple[Matrix, Floats]:
        """It is U'QU, which is summed from that of the parts."""
        grouping, response = self._grouping, self._off_diagonal
        numbers, groups, columns = self._parts
        self._axes, size = point.axes(grouping), len(response)
        table = np.zeros((len(numbers) // size, len(columns)), response.dtype)
        np.put_along_axis(table, numbers.reshape(-1, size), self._axes.reshape(-1, size), axis=1)
        if not np.array_equal(columns, np.arange(size)):
            response = response.take(columns, axis=0).take(columns, axis=1)
        products = table.T @ table.copy()  # As a symmetric product it would be mirrored, slowly.
        products *= response
        if len(columns) > len(point.lengths):
            ones = np.ones(len(columns), response.dtype)
            sums = sparse.csr_array((ones, (groups, np.arange(len(columns)))))
            products = np.ascontiguousarray(sums @ (sums @ products).T)
        squares = self._axes.reshape(-1, size) ** 2
        own = grouping.sums((squares * self._columns.responses).ravel())
        np.fill_diagonal(products, products.diagonal() + own)
        return products, grouping.sums(squares.ravel()) * float(np.finfo(response.dtype).eps)

    def bring_to(self, alpha: float, point: Iterate) -> Floats:
        stiffness = np.empty(len(point.lengths))
        _stiffen(self._grouping, self._columns, alpha, point.lengths, stiffness)
        return stiffness

    def answer(self, point: Iterate) -> tuple[Floats, Floats]:
        misfit, table = point.misfit.reshape(self._table.shape), self._table
        np.multiply(misfit, self._columns.spreads, out=table, casting="same_kind")
        answer, rises = np.empty(misfit.size), np.zeros(len(point.lengths))
        others = table @ self._off_diagonal
        _fill_answer(self._grouping, self._columns, self._axes, point.misfit, others, answer, rises)
        return answer, rises

    def change(self, point: Iterate, answer: Floats, growth: Floats) -> tuple[Floats, Floats]:
        table, measure = self._table, np.empty(2 * len(answer))
        _along_axes(self._grouping, self._axes, growth, table.ravel())
        _fill_change(self._columns, answer, table, table @ self._off_diagonal, measure)
        return measure[: len(answer)], measure


# These are kernels, and not NumPy's operations, because folds on threads would otherwise spend a
# third of their time passing the GIL to and fro.


@kernel
def _stiffen(
    grouping: Grouping, columns: _Diagonals, alpha: float, lengths: Floats, stiffness: Floats
) -> None:
    """Each column is treated as if its own spread alone had changed."""
    size = len(columns.kept)
    for j in range(size):
        inverse = grouping.inverse_norms[j]
        spread = lengths[grouping.numbers[j]] * inverse * inverse / alpha
        own = columns.kept[j] + columns.responses[j] * spread
        columns.shrinkage[j] = 1 / (own if own > LEAST_STIFFNESS else LEAST_STIFFNESS)
    for group in range(len(lengths)):
        stiffness[group] = 1 / columns.shrinkage[grouping.members[grouping.starts[group]] % size]


@kernel
def _fill_answer(
    grouping: Grouping,
    columns: _Diagonals,
    axes: Floats,
    misfit: Floats,
    others: Matrix,
    answer: Floats,
    rises: Floats,
) -> None:
    """Set N misfit and U' times that, given what the `others` take from each column."""
    n_targets, size = others.shape
    for target in range(n_targets):
        for k in range(size):
            j = target * size + k
            answer[j] = (misfit[j] * columns.kept[k] - others[target, k]) * columns.shrinkage[k]
            rises[grouping.numbers[j]] += answer[j] * axes[j]


@kernel
def _along_axes(grouping: Grouping, axes: Floats, growth: Floats, step: Matrix) -> None:
    for j in range(len(step)):
        step[j] = growth[grouping.numbers[j]] * axes[j]


@kernel
def _fill_change(
    columns: _Diagonals, answer: Floats, step: Matrix, others: Matrix, out: Floats
) -> None:
    """Set the first half of `out` to the answer less Q `step`, and the second to -Q `step`."""
    n_targets, size = others.shape
    for target in range(n_targets):
        for k in range(size):
            j, own = target * size + k, step[target, k] * columns.responses[k]
            along = -(own + others[target, k]) * columns.shrinkage[k]
            out[j], out[len(answer) + j] = answer[j] + along, along
