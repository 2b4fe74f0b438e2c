"""A flexible design as a product: each row's blend of grid points, times the terms at those.

A row has dozens of a curve's ramps, and of a pair's products, but it lies between two knots or four
points. So sums over the rows are taken on the blends, and turned into terms afterwards.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from riata._runtime.arrays import Factored, Floats, Indices

from ..codings import CategoricalCoding, NumericCoding, TableCoding
from ..flexible_terms import Side
from .grids import Grid, factor_bases, first_term, side_values


class _Table(NamedTuple):
    """A curve or a pair, at the points of its grid where some term is not 0."""

    sides: tuple[Side, ...]
    grids: tuple[Grid, ...]
    points: Indices  # Rising places in the flattened grid.
    terms: Any  # Sparse points x all the design's terms.

    @classmethod
    def of(cls, sides: tuple[Side, ...], grids: tuple[Grid, ...], everywhere: Any) -> "_Table":
        points = np.flatnonzero(np.diff(everywhere.indptr))
        return cls(sides, grids, points, everywhere[points])

    def blends(self, coding: TableCoding, cells: dict[str, NDArray[Any]]) -> Any:
        """Return sparse rows x points."""
        along = (
            grid.blends(_values(coding, side, cells[side.column]))
            for side, grid in zip(self.sides, self.grids, strict=True)
        )
        corners = [tuple(zip(*corner, strict=True)) for corner in product(*along)]
        shape = [grid.size for grid in self.grids]
        in_grid = np.column_stack([np.ravel_multi_index(at, shape) for at, _ in corners])
        shares = np.column_stack([np.prod(shares, axis=0) for _, shares in corners])
        numbers = np.full(np.prod(shape), -1, dtype=np.int32)
        numbers[self.points] = np.arange(len(self.points))
        places = numbers[in_grid]
        stored = (places >= 0) & (shares != 0)
        starts = np.concatenate([[0], np.cumsum(stored.sum(axis=1))]).astype(np.int32)
        entries = shares[stored], places[stored], starts
        return sparse.csr_array(entries, shape=(len(places), len(self.points)))


def mixing_of(coding: TableCoding) -> Any:
    """Return the second factor, as sparse blends x terms."""
    return _layout(coding)[2]


def factored_design(
    coding: TableCoding, columns: Sequence[NDArray[Any]], straight: Any, is_centred: bool = False
) -> Factored:
    """Return the design, given CSR rows with just its `straight` terms, which are used up.

    If it `is_centred`, numbers that lie far from 0 are measured from their means.
    """
    (tables, places, mixing), cells = (
        _layout(coding),
        dict(zip(coding.by_name, columns, strict=True)),
    )
    shifts = _shifts(coding) if is_centred else np.zeros(len(coding.terms))
    straight.data -= shifts[straight.indices]
    parts = [straight[:, places], *(table.blends(coding, cells) for table in tables)]
    return Factored(sparse.hstack(parts, format="csr"), mixing, shifts)


def _shifts(coding: TableCoding) -> Floats:
    """A number that is never 0 is stored in every row, so it can be shifted where it is stored."""
    shifts = np.zeros(len(coding.terms))
    for column in coding.used:
        if isinstance(column, NumericCoding) and (column.low > 0 or column.high < 0):
            shifts[coding.slices[column.name].start] = column.fill
    return shifts


def _values(coding: TableCoding, side: Side, cells: NDArray[Any]) -> Floats:
    column = coding.by_name[side.column]
    if side.cycle or isinstance(column, CategoricalCoding):
        return side_values(column, side.cycle, cells)
    return first_term(column, np.where(np.isfinite(cells), cells, column.fill))


@lru_cache(maxsize=1)
def _layout(coding: TableCoding) -> tuple[list[_Table], Indices, Any]:
    """Return the tables, the places of the other terms, and the matrix that mixes them all."""
    identity = sparse.eye_array(len(coding.terms), format="csr")
    tables, is_straight = [], np.ones(len(coding.terms), dtype=bool)
    for column in coding.used:
        if column.ramps:
            grid, start = Grid.of_ramps(column.ramps), coding.slices[column.name].start + 1
            terms = slice(start, start + len(column.ramps))
            basis = sparse.csr_array(grid.basis)
            tables.append(_Table.of((Side(column.name),), (grid,), basis @ identity[terms]))
            is_straight[terms] = False
    for pair in coding.pairs:
        first, second = (Grid.of_side(coding, side) for side in pair.sides)
        terms, (rows, columns) = coding.slices[pair.name], factor_bases(pair, first, second)
        i, j = np.divmod(np.arange(first.size * second.size), second.size)
        basis = sparse.csr_array(rows)[i] * sparse.csr_array(columns)[j]
        tables.append(_Table.of(pair.sides, (first, second), basis @ identity[terms]))
        is_straight[terms] = False
    places = np.flatnonzero(is_straight)
    mixing = sparse.vstack([identity[places], *(each.terms for each in tables)], format="csr")
    return tables, places, mixing
