"""From a batch's cells to its design matrix, which is dense or a SciPy CSR array."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._runtime.arrays import Factored, Floats, Indices, Matrix
from riata._runtime.threads import parallel_map

from ..codings import (
    CategoricalCoding,
    DateCoding,
    NumericCoding,
    TableCoding,
    UsedCoding,
)
from ..parse.dates import cycle_values
from ..parse.levels import MISSING, read_levels
from ..parse.values import read_values
from ..read.pieces import batch_rows
from .curves_and_pairs import fill_products, ramp_values
from .grids import first_term

# Some of a column's terms: one term's values or, for `count` dummies, which one each row has
# (negative for none). Ramps have only their count, since they follow from the first term.
TermBlock = tuple[NDArray[Any] | None, int | None]

# With fewer rows a column's time goes to Python, which threads cannot share.
THREADED_ROWS = 20_000
# With fewer rows still, it goes to the calls themselves.
SHORT_ROWS = 1_000
# The most that a column stores in a row of a sparse design: a date's trend, month and indicator.
_STORED_TERMS = 3
_LONGEST_CYCLE = 24
# With fewer rows in a batch, adding up its moments would cost more than taking them.
_ROWS_PER_FLEXIBLE_TERM = 8


def design_rows(coding: TableCoding, is_sparse: bool) -> int:
    """Return the rows to take at once, so that a design is not much larger than a batch."""
    stored = _STORED_TERMS * len(coding.used) + coding.stored_flexible_terms
    rows = batch_rows(stored if is_sparse else len(coding.terms))
    if is_sparse and coding.is_flexible:
        return max(rows, _ROWS_PER_FLEXIBLE_TERM * len(coding.terms))
    return rows


def read_columns(frame: pl.DataFrame, table: TableCoding) -> list[Floats | NDArray[np.int32]]:
    """Return `read_values` or `read_levels` for each used column, in their order."""
    codings, missing = table.used, table.missing
    categorical = [coding for coding in codings if isinstance(coding, CategoricalCoding)]
    others = [coding for coding in codings if not isinstance(coding, CategoricalCoding)]
    levels = iter(read_levels(frame, categorical, missing))
    values = iter(read_values(frame, others, missing))
    return [next(levels) if isinstance(c, CategoricalCoding) else next(values) for c in codings]


def build_design(
    coding: TableCoding,
    columns: Sequence[NDArray[Any]],
    rows: int,
    order: Indices | None = None,
    is_sparse: bool = False,
) -> Matrix:
    """Return rows x terms from the result of `read_columns`.

    Each column is put in `order` on its way, while it is in cache, which saves a copy of the whole.
    """
    is_sparse = is_sparse or coding.sparse
    if is_sparse or rows < SHORT_ROWS:
        columns = columns if order is None else [column[order] for column in columns]
        build = partial(sparse_design, coding) if is_sparse else ShortDesigns(coding).of
        return build(columns, rows)
    X = np.empty((rows, len(coding.terms)), order="F")
    each = parallel_map if rows >= THREADED_ROWS else map
    places = None
    if order is not None:  # Writing to a few runs of rows is quicker than reading all over.
        places = np.empty(rows, dtype=np.intp)
        places[order] = np.arange(rows)
    list(each(lambda j: _fill(coding, j, columns[j], places, X), range(len(columns))))
    fill_products(coding, X)
    return X


class ShortDesigns:
    """Builds designs of so few rows that each call to NumPy costs more than its work.

    So the straight numbers are written all at once, as are the levels.
    """

    def __init__(self, coding: TableCoding) -> None:
        self._coding, used = coding, dict(enumerate(coding.used))
        numbers = {
            j: c for j, c in used.items() if isinstance(c, NumericCoding) and not c.is_flexible
        }
        levels = {j: c for j, c in used.items() if isinstance(c, CategoricalCoding)}
        self._numbers, self._levels = list(numbers), list(levels)
        self._others = [j for j in used if j not in numbers and j not in levels]
        spans = [coding.slices[used[j].name] for j in (*numbers, *levels)]
        starts = np.array([span.start for span in spans], dtype=np.intp)
        self._number_terms, self._first_dummies = np.split(starts, [len(numbers)])
        self._fills = np.array([column.fill for column in numbers.values()])[:, None]
        uncoded = [len(column.levels) - len(column.coded_levels) for column in levels.values()]
        self._uncoded = np.array(uncoded, dtype=np.intp)[:, None]
        self._with_gaps = np.flatnonzero([used[j].missing_rows for j in (*numbers, *levels)])
        self._indicators = np.array([spans[k].stop - 1 for k in self._with_gaps], dtype=np.intp)

    def of(self, columns: Sequence[Any], rows: int) -> Floats:
        """Return the dense design, from columns that are arrays or lists."""
        numbers = np.array([columns[j] for j in self._numbers], np.float64).reshape(
            len(self._numbers), rows
        )
        levels = np.array([columns[j] for j in self._levels], np.intp).reshape(
            len(self._levels), rows
        )
        terms, gaps = np.zeros((len(self._coding.terms), rows)), ~np.isfinite(numbers)
        terms[self._number_terms] = np.where(gaps, self._fills, numbers)
        dummies = levels - self._uncoded
        column, row = np.nonzero(dummies >= 0)
        terms[self._first_dummies[column] + dummies[column, row], row] = 1.0
        terms[self._indicators] = np.concatenate([gaps, levels == MISSING])[self._with_gaps]
        for j in self._others:
            _fill(self._coding, j, np.asarray(columns[j]), None, terms.T)
        fill_products(self._coding, terms.T)
        return terms.T


def _fill(
    coding: TableCoding, column: int, cells: NDArray[Any], places: Indices | None, X: Floats
) -> None:
    """Write one column's terms into the design, with each row at its place if those are given."""
    used = coding.used[column]
    own, term = X[:, coding.slices[used.name]], 0
    for values, count in _blocks(used, cells):
        if values is None:
            pass
        elif count is None:
            own[:, term][slice(None) if places is None else places] = values
        else:
            own[:, term : term + count] = 0.0
            present = np.flatnonzero(values >= 0)
            own[present if places is None else places[present], term + values[present]] = 1.0
        term += 1 if count is None else count
    if used.ramps:
        own[:, 1 : 1 + len(used.ramps)] = ramp_values(used.ramps, own[:, 0])


def sparse_design(coding: TableCoding, columns: Sequence[NDArray[Any]], rows: int) -> Matrix:
    """Return the same as a CSR array, however few the levels are."""
    if not coding.is_flexible:
        return _straight_terms(coding, columns, rows)
    blends, mixing, _ = factored(coding, columns, rows)
    return blends @ mixing


def factored(
    coding: TableCoding, columns: Sequence[NDArray[Any]], rows: int, is_centred: bool = False
) -> Factored:
    """Return the same as from `factored_design`."""
    from .factored_design import factored_design

    return factored_design(coding, columns, _straight_terms(coding, columns, rows), is_centred)


def _straight_terms(coding: TableCoding, columns: Sequence[NDArray[Any]], rows: int) -> Matrix:
    from scipy import sparse

    blocks, width = chain.from_iterable(map(_blocks, coding.used, columns)), len(coding.terms)
    data, terms, term = [], [], 0
    for cells, count in blocks:
        if cells is not None:
            data.append(cells if count is None else cells >= 0)
            terms.append(np.full(rows, term) if count is None else term + cells)
        term += 1 if count is None else count
    values = np.column_stack(data).astype(np.float64, copy=False)
    stored = values != 0
    starts = np.concatenate([[0], np.cumsum(stored.sum(axis=1))]).astype(np.int32)
    indices = np.column_stack(terms)[stored].astype(np.int32)
    return sparse.csr_array((values[stored], indices, starts), shape=(rows, width))


def _blocks(coding: UsedCoding, cells: NDArray[Any]) -> Iterator[TermBlock]:
    if isinstance(coding, CategoricalCoding):
        absent = cells == MISSING
        count = len(coding.coded_levels)
        yield cells - (len(coding.levels) - count), count
    else:
        absent = ~np.isfinite(cells)
        filled = np.where(absent, coding.fill, cells) if absent.any() else cells
        yield first_term(coding, filled), None
        yield None, len(coding.ramps)
        if isinstance(coding, DateCoding):
            for cycle, coded in coding.cycles.items():
                if coded:
                    yield (
                        np.where(absent, -1, _dummies(coded, cycle_values(cycle, filled))),
                        len(coded),
                    )
    if coding.missing_rows:
        yield absent, None


def _dummies(coded: Sequence[int], values: Indices) -> NDArray[np.int64]:
    dummy = np.full(_LONGEST_CYCLE, -1)
    dummy[list(coded)] = range(len(coded))
    return dummy[values]
