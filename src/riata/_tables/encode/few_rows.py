"""A few rows to predict, such as one request to a service, without a query for each column.

This has no rules of reading of its own. A cell is *settled* if it is a plausible number for its
column, typed or as the parser's plain cast reads it; one of its levels; or a cell that `NewRows`
has read before. A column with any other cell goes to `NewRows`, which reads it and says what is
odd, as it does in a table. What it says of a lone row is remembered with the cell, and said again.
"""

import math
import re
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..codings import CategoricalCoding, DateCoding, NumericCoding, TableCoding, UsedCoding
from ..messages import Note
from ..parse.cells import missing_numbers
from ..parse.levels import MISSING
from ..parse.numbers import AMBIGUOUS, POINT, cast_numbers
from ..read.column_names import column_names
from ..read.python_cells import NUMBERS, cells_of
from .design_matrix import ShortDesigns
from .file_styles import FileStyle
from .mismatches import plausible_range
from .new_rows import NewBatch, NewRows

# Beyond these, reading whole columns is quicker, or a dense design is large.
MOST_ROWS, MOST_DESIGN_CELLS = 200, 1_000_000
# What is remembered is bounded: so many cells of a column, so long, and so many sets of names.
MOST_CELLS, LONGEST_CELL, MOST_HEADERS = 2_000, 1_000, 16

_REMEMBERED = NUMBERS | {bool, date}
_NO_KEY = object()
_IS_AMBIGUOUS = re.compile(AMBIGUOUS).match
_NO_FRAME = pl.DataFrame()

# Opens some rows for the named features, and for the columns beside them in the named roles.
Opener = Callable[[Any, Collection[str], Collection[str]], NewRows]


class _Known(NamedTuple):
    """A cell's value, as `read_columns` gives it. Beside other rows, not every cell keeps that."""

    value: float
    notes: tuple[Note, ...] = ()
    only_alone: bool = False


class _Column:
    """The settled cells of one column, which the rows call `own_name`."""

    def __init__(self, own_name: str, coding: UsedCoding, missing: tuple[str, ...]) -> None:
        self.coding, self.names = coding, (own_name, coding.name)
        self._codes = missing_numbers(missing + coding.missing)
        self._given: dict[Any, _Known] = {}
        self._learned: dict[Any, _Known] = {}
        self._low, self._high = math.inf, -math.inf
        if isinstance(coding, CategoricalCoding):
            self._given = {(str, level): _Known(place) for place, level in enumerate(coding.levels)}
        if coding.missing_rows:
            self._given[None] = _Known(MISSING if coding.kind == "categorical" else math.nan)
        if isinstance(coding, NumericCoding) and not (coding.duration or "%" in coding.symbols):
            self._low, self._high = plausible_range(coding)

    @property
    def takes_numbers(self) -> bool:
        return self._low <= self._high

    def is_plausible(self, number: float) -> bool:
        return self._low <= number <= self._high and number not in self._codes

    def values(self, cells: Sequence[Any], notes: list[Note]) -> list[float] | None:
        """Return the cells' values if all are settled, and add what is to be said of a lone one."""
        values = []
        for cell in cells:
            if type(cell) in NUMBERS and self.is_plausible(cell):
                values.append(cell)
                continue
            key = _key(cell)
            known = self._given.get(key) or self._learned.get(key)
            if known is None or (known.only_alone and len(cells) > 1):
                return None
            values.append(known.value)
            notes += known.notes
        return values

    def learn(
        self, cells: Sequence[Any], values: list[float], said: list[Note], style: FileStyle
    ) -> None:
        """Remember how some cells were read, unless other cells had a say in that."""
        coding, notes = self.coding, tuple(n for n in said if n.column in (*self.names, None))
        has_style = coding.name in style.shown or coding.name in style.assumed
        # The order of training settles a lone date. Other columns settle an open decimal mark.
        is_open = coding.name in style.assumed and not (
            isinstance(coding, DateCoding) and coding.order
        )
        is_by_itself = isinstance(coding, CategoricalCoding) and not notes
        if is_open or not (is_by_itself or len(cells) == 1):
            return
        if len(self._learned) >= MOST_CELLS:
            self._learned = {}
        for cell, value in zip(cells, values, strict=True):
            if (key := _key(cell)) is not _NO_KEY:
                self._learned[key] = _Known(value, notes, has_style or bool(notes))


def _key(cell: Any) -> Any:
    """Return something that is equal only for cells that are always read alike."""
    kind = type(cell)
    if cell is None or (kind is float and math.isnan(cell)):
        return None
    if kind is str:
        return (str, cell) if len(cell) <= LONGEST_CELL else _NO_KEY
    is_local_time = kind is datetime and not cell.tzinfo
    return (kind, cell) if kind in _REMEMBERED or is_local_time else _NO_KEY


class FewRowsReader:
    """Reads few rows at a time for one model. Threads may share it."""

    def __init__(
        self, coding: TableCoding, beside: Mapping[str, UsedCoding], opener: Opener
    ) -> None:
        """`coding` has just the needed features."""
        self.coding, self._roles, self._opener = coding, list(beside), opener
        self._designs = ShortDesigns(coding)
        self._most_rows = min(MOST_ROWS, MOST_DESIGN_CELLS // max(len(coding.terms), 1))
        self._headers: dict[tuple[Hashable, ...], tuple[list[int], list[_Column]]] = {}
        self._spellings: dict[tuple[str, ...], list[_Column]] = {}

    def opened(self, data: Any) -> "FewRows | None":
        """Return the rows, if they are few and of a simple form."""
        found = cells_of(data, self._most_rows) if self.coding.used or self._roles else None
        if found is None:
            return None
        header, rows, cells_at = found
        places, columns = self._headers.get(header) or self._find(header, data)
        return FewRows(self, data, rows, columns, list(map(cells_at, places)))

    def _find(self, header: tuple[Hashable, ...], data: Any) -> tuple[list[int], list[_Column]]:
        """Return the features and then the roles, with their places, or raise if one is absent."""
        table = self._opener(data, self.coding.by_name, self._roles)
        found = [*table.columns.items(), *(table.beside[role] for role in self._roles)]
        if len(self._headers) >= MOST_HEADERS:
            self._headers = {}
        if len(self._spellings) >= MOST_HEADERS:
            self._spellings = {}
        spelling = tuple(own for own, _ in found)
        columns = self._spellings.get(spelling) or [
            _Column(*each, self.coding.missing) for each in found
        ]
        place = {name: j for j, name in enumerate(column_names(header))}
        located = [place[own] for own in spelling], columns
        self._headers[header], self._spellings[spelling] = located, columns
        return located

    def read(self, few: "FewRows", notes: list[Note]) -> NewBatch:
        said, width = list[Note](), len(self.coding.used)
        values: list[Any] = [
            cells and column.values(cells, said)
            for column, cells in zip(few.columns, few.cells, strict=True)
        ]
        if None in values:
            _settle_numerals(few, values)
        written = {
            role: pl.Series(few.columns[j].coding.name, few.cells[j], strict=False)
            for j, role in enumerate(self._roles, width)
            if values[j] is not None
        }
        if None in values:
            written |= self._read_as_table(few, values, said).written
        if said:  # In the order of the columns, whichever of them were remembered.
            place = {name: j for j, column in enumerate(few.columns) for name in column.names}
            notes += sorted(said, key=lambda note: place.get(note.column or "", -1))
        beside = {role: np.array(values[j]) for j, role in enumerate(self._roles, width)}
        X = self._designs.of(values[:width], few.count)
        return NewBatch(_NO_FRAME, X, {}, beside, written, None)

    def _read_as_table(self, few: "FewRows", values: list[Any], notes: list[Note]) -> NewBatch:
        """Fill in the values that are None, and remember the cells that turn out to be settled."""
        width, said = len(self.coding.used), list[Note]()
        rest = [j for j, own in enumerate(values) if own is None]
        names = {j: few.columns[j].coding.name for j in rest if j < width}
        roles = {j: self._roles[j - width] for j in rest if j >= width}
        (batch,) = self._opener(few.data, names.values(), roles.values()).batches(said)
        notes += said
        for j in rest:
            values[j] = batch.cells[names[j]] if j < width else batch.beside[roles[j]]
            if (cells := few.cells[j]) and batch.style:
                few.columns[j].learn(cells, values[j].tolist(), said, batch.style)
        return batch


def _settle_numerals(few: "FewRows", values: list[Any]) -> None:
    """Fill in the columns of text that a plain cast reads, and that can be read only so."""
    texts = {
        j: cells
        for j, cells in enumerate(few.cells)
        if values[j] is None and cells and few.columns[j].takes_numbers
        if all(type(cell) is str and not _IS_AMBIGUOUS(cell) for cell in cells)
    }
    if texts:
        stack = pl.Series([cell for cells in texts.values() for cell in cells], dtype=pl.String)
        numbers = cast_numbers(stack, POINT).to_numpy().reshape(len(texts), -1)
        for j, own in zip(texts, numbers.tolist(), strict=True):
            values[j] = own if all(map(few.columns[j].is_plausible, own)) else None


@dataclass(frozen=True)
class FewRows:
    """Some rows that are open for prediction, with the cells of each needed column."""

    reader: FewRowsReader
    data: Any
    count: int
    columns: list[_Column]
    cells: list[Sequence[Any] | None]

    @property
    def coding(self) -> TableCoding:
        return self.reader.coding

    def batches(self, notes: list[Note]) -> Iterator[NewBatch]:
        yield self.reader.read(self, notes)
