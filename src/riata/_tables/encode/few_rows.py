"""A few rows to predict, such as one request to a service, without a query for each column.

Nothing is parsed here. A cell is *settled* if it is a number within its column's plausible range,
one of its levels, or a cell that `NewRows` has read before. A column with any other cell goes to
`NewRows`, which reads it and says what is odd, as it does in a table. What it says of a lone row
is remembered with the cell, and said again.
"""

import math
import re
import sys
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

from ..codings import CategoricalCoding, DateCoding, NumericCoding, TableCoding, UsedCoding
from ..messages import Note
from ..parse.cells import missing_numbers
from ..parse.levels import MISSING
from ..parse.numbers import AMBIGUOUS, POINT, cast_numbers
from ..read.column_names import column_names
from .design_matrix import ShortDesigns
from .mismatches import plausible_range
from .new_rows import NewBatch, NewRows

# Beyond these, reading whole columns is quicker, or a dense design is large.
MOST_ROWS, MOST_DESIGN_CELLS = 200, 1_000_000
# What is remembered is bounded: so many cells of a column, so long, and so many sets of names.
MOST_CELLS, LONGEST_CELL, MOST_HEADERS = 10_000, 100, 16

_NUMBERS = frozenset({int, float, np.int64, np.int32, np.float64})
_REMEMBERED = _NUMBERS | {str, bool, date}
_NO_KEY = object()
_SCALARS = (str, Number, date, type(None), np.generic)
_IS_AMBIGUOUS = re.compile(AMBIGUOUS).match
_NO_FRAME = pl.DataFrame()

# Opens some rows for the named features, and for the columns beside them in the named roles.
Opener = Callable[[Any, Collection[str], Collection[str]], NewRows]
# Gives the cells of a column by its place, or None if their types alone do not say what they mean.
CellsAt = Callable[[int], Sequence[Any] | None]


class _Column:
    """The settled cells of one column, with their values as `read_columns` gives them."""

    def __init__(self, coding: UsedCoding, missing: tuple[str, ...]) -> None:
        self.coding, self._low, self._high = coding, math.inf, -math.inf
        self._codes = missing_numbers(missing + coding.missing)
        self._given: dict[Any, tuple[float, tuple[Note, ...]]] = {}
        if isinstance(coding, CategoricalCoding):
            self._given = {(str, level): (place, ()) for place, level in enumerate(coding.levels)}
        if coding.missing_rows:
            self._given[None] = MISSING if isinstance(coding, CategoricalCoding) else math.nan, ()
        if isinstance(coding, NumericCoding) and not (coding.duration or "%" in coding.symbols):
            self._low, self._high = plausible_range(coding)
        self._learned: dict[Any, tuple[float, tuple[Note, ...]]] = {}

    @property
    def takes_numbers(self) -> bool:
        return self._low <= self._high

    def is_plausible(self, number: float) -> bool:
        return self._low <= number <= self._high and number not in self._codes

    def values(self, cells: Sequence[Any], notes: list[Note]) -> list[float] | None:
        """Return the cells' values if all are settled, and add what is to be said of a lone one."""
        values = []
        for cell in cells:
            if type(cell) in _NUMBERS and self.is_plausible(cell):
                values.append(cell)
                continue
            key = _key(cell)
            known = self._given.get(key) or self._learned.get(key)
            if known is None or (known[1] and len(cells) > 1):
                return None
            values.append(known[0])
            notes += known[1]
        return values

    def remember(self, cell: Any, value: float, notes: tuple[Note, ...]) -> None:
        if len(self._learned) >= MOST_CELLS:
            self._learned = {}
        key = _key(cell)
        if key is not _NO_KEY and not (type(cell) is str and len(cell) > LONGEST_CELL):
            self._learned[key] = value, notes


def _key(cell: Any) -> Any:
    """Return something that is equal only for cells that are always read alike."""
    kind = type(cell)
    if cell is None or (kind is float and math.isnan(cell)):
        return None
    return (
        (kind, cell) if kind in _REMEMBERED or (kind is datetime and not cell.tzinfo) else _NO_KEY
    )


class FewRowsReader:
    """Reads few rows at a time for one model. Threads may share it."""

    def __init__(
        self, coding: TableCoding, beside: Mapping[str, UsedCoding], opener: Opener
    ) -> None:
        """`coding` has just the needed features."""
        self.coding, self._roles, self._opener = coding, list(beside), opener
        self._columns = [_Column(each, coding.missing) for each in (*coding.used, *beside.values())]
        self._designs = ShortDesigns(coding)
        self._most_rows = min(MOST_ROWS, MOST_DESIGN_CELLS // max(len(coding.terms), 1))
        self._places: dict[tuple[Hashable, ...], list[int]] = {}

    def opened(self, data: Any) -> "FewRows | None":
        """Return the rows, if they are few and of a simple form."""
        found = _cells_of(data, self._most_rows) if self._columns else None
        if found is None:
            return None
        header, rows, cells_at = found
        places = self._places.get(header) or self._find(header, data)
        return FewRows(self, data, rows, list(map(cells_at, places)))

    def _find(self, header: tuple[Hashable, ...], data: Any) -> list[int]:
        """Return where each column is in this header, or raise if one is not."""
        table, names = self._opener(data, self.coding.by_name, self._roles), column_names(header)
        own = [*table.columns, *(table.beside[role][0] for role in self._roles)]
        place = {name: j for j, name in enumerate(names)}
        if len(self._places) >= MOST_HEADERS:
            self._places = {}
        self._places[header] = places = [place[name] for name in own]
        return places

    def read(self, few: "FewRows", notes: list[Note]) -> NewBatch:
        values: list[Any] = [
            cells and column.values(cells, notes)
            for column, cells in zip(self._columns, few.cells, strict=True)
        ]
        if None in values:
            self._settle_numerals(few, values)
        width, written = len(self.coding.used), {}
        for role, column, cells in zip(
            self._roles, self._columns[width:], few.cells[width:], strict=True
        ):
            written[role] = pl.Series(column.coding.name, cells, strict=False)
        if rest := [j for j, own in enumerate(values) if own is None]:
            written |= self._read_as_table(few, rest, values, notes).written
        beside = {
            role: np.array(own) for role, own in zip(self._roles, values[width:], strict=True)
        }
        X = self._designs.of(values[:width], few.count)
        by_name = dict(zip(self.coding.by_name, values, strict=False))
        return NewBatch(_NO_FRAME, X, by_name, beside, written, ())

    def _settle_numerals(self, few: "FewRows", values: list[Any]) -> None:
        """Fill in the columns of text that a plain cast reads, and that can be read only so."""
        texts = {
            j: cells
            for j, cells in enumerate(few.cells)
            if values[j] is None and cells and self._columns[j].takes_numbers
            if all(type(cell) is str and not _IS_AMBIGUOUS(cell) for cell in cells)
        }
        if texts:
            stack = pl.Series([cell for cells in texts.values() for cell in cells], dtype=pl.String)
            numbers = cast_numbers(stack, POINT).to_numpy().reshape(len(texts), -1)
            for j, own in zip(texts, numbers.tolist(), strict=True):
                values[j] = own if all(map(self._columns[j].is_plausible, own)) else None

    def _read_as_table(
        self, few: "FewRows", rest: list[int], values: list[Any], notes: list[Note]
    ) -> NewBatch:
        """Fill in the `rest` of the values, and remember the cells that turn out to be settled."""
        width, said = len(self.coding.used), list[Note]()
        names = {j: self._columns[j].coding.name for j in rest if j < width}
        roles = {j: self._roles[j - width] for j in rest if j >= width}
        table = self._opener(few.data, names.values(), roles.values())
        (batch,) = table.batches(said)
        notes += said
        spelled = {used.name: own for own, used in (*table.columns.items(), *table.beside.values())}
        for j in rest:
            column, name = self._columns[j], self._columns[j].coding.name
            values[j] = batch.cells[name] if j < width else batch.beside[roles[j]]
            own = tuple(note for note in said if note.column in (name, spelled[name], None))
            if _stands_alone(column.coding, batch) and (few.count == 1 or not own):
                for cell, value in zip(few.cells[j] or (), values[j].tolist(), strict=False):
                    column.remember(cell, value, own)
        return batch


def _stands_alone(coding: UsedCoding, batch: NewBatch) -> bool:
    """Say whether a column's cells would have been read so, whatever the other cells were."""
    if isinstance(coding, CategoricalCoding):
        return True
    has_order = isinstance(coding, DateCoding) and coding.order is not None
    return batch.frame.height == 1 and (has_order or coding.name not in batch.two_ways)


@dataclass(frozen=True)
class FewRows:
    """Some rows that are open for prediction, with the cells of each of the reader's columns."""

    reader: FewRowsReader
    data: Any
    count: int
    cells: list[Sequence[Any] | None]

    @property
    def coding(self) -> TableCoding:
        return self.reader.coding

    def batches(self, notes: list[Note]) -> Iterator[NewBatch]:
        """Yield the one batch, which has no `frame`."""
        yield self.reader.read(self, notes)


def _cells_of(data: Any, most_rows: int) -> tuple[tuple[Hashable, ...], int, CellsAt] | None:
    """Return the names, the number of rows and the cells of dictionaries or of a frame."""
    if isinstance(data, Mapping | list):
        rows = [data] if isinstance(data, Mapping) else data
        return _of_dictionaries(rows) if 0 < len(rows) <= most_rows else None
    pandas = sys.modules.get("pandas")
    is_pandas = pandas and isinstance(data, pandas.DataFrame)
    if not (is_pandas or isinstance(data, pl.DataFrame)) or not 0 < len(data) <= most_rows:
        return None
    return tuple(data.columns), len(data), _of_pandas(data) if is_pandas else _of_polars(data)


def _of_dictionaries(rows: list[Any]) -> tuple[tuple[Hashable, ...], int, CellsAt] | None:
    header = tuple(rows[0]) if isinstance(rows[0], Mapping) else ()
    if not all(isinstance(row, Mapping) and tuple(row) == header for row in rows):
        return None
    kinds = {kind for row in rows for kind in set(map(type, row.values()))}
    if set(map(type, header)) != {str} or not all(issubclass(kind, _SCALARS) for kind in kinds):
        return None
    columns = list(zip(*(row.values() for row in rows), strict=True))

    def of_one_type(place: int) -> Sequence[Any] | None:
        kinds = set(map(type, columns[place])) - {type(None)}
        return columns[place] if len(kinds) <= 1 or kinds <= _NUMBERS else None

    return header, len(rows), of_one_type if len(rows) > 1 else columns.__getitem__


def _of_pandas(frame: Any) -> CellsAt:
    columns, dtypes = frame.to_numpy(dtype=object).T.tolist(), frame.dtypes.tolist()

    def cells_at(place: int) -> Sequence[Any] | None:
        """Objects are read as text, so they must be text already."""
        cells, kind = columns[place], dtypes[place].kind
        if kind == "O":
            is_simple = all(type(c) is str or _key(c) is None for c in cells)
        else:
            is_simple = kind in "iubU" or (kind == "f" and dtypes[place].itemsize == 8)
        return cells if is_simple else None

    return cells_at


def _of_polars(frame: pl.DataFrame) -> CellsAt:
    def cells_at(place: int) -> Sequence[Any] | None:
        column = frame.to_series(place)
        dtype = column.dtype
        is_simple = dtype.is_integer() or dtype in (pl.String, pl.Float64, pl.Boolean, pl.Null)
        return column.to_list() if is_simple else None

    return cells_at
