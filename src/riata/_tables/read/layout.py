"""Finding the table among the rows of a file: its header, and what lies above and below it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from ..messages import DataError, Note, counted, listed, quoted
from ..parse.cells import MARKERS
from .column_names import column_names

# Rows looked at to tell the header from titles, and how far down the header may be.
HEAD_ROWS = 120
_MOST_ROWS_ABOVE = 50
# A header may have a few rows, so the one wanted may lie this far below the one found.
_MOST_HEADER_ROWS = 4
# Rows that show which columns are numbers, taken from the middle to be clear of any header.
_TYPICAL_ROWS = 10

_NUMBER_LIKE = re.compile(r"[^\w]{0,3}\d[\d.,:/' \N{NO-BREAK SPACE}-]*([eE][+-]?\d+)?[^\w]{0,3}")
_TOTAL = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|average|mean|median|合计|总计|合計|總計|总和|平均值?)"
    r" ?[:：]?",
    re.IGNORECASE,
)

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    """The columns' names, and the index of the first row that holds data.

    Only the first `named` columns have a name in the header; a row may leave out the rest.
    `rows_by_name` gives the row of each word near the header, where the true one may be.
    """

    names: tuple[str, ...]
    named: int
    start: int
    notes: tuple[Note, ...] = ()
    header_is_data: bool = False
    rows_by_name: Mapping[str, int] = field(default_factory=dict)
    has_row_names: bool = False


def looks_like_number(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell.strip()) is not None


def usual_width(rows: Iterable[Row]) -> int:
    """Return the commonest number of cells in a row, the largest on a tie."""
    widths = Counter(len(row) for row in rows if _has_text(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_layout(
    rows: Sequence[Row],
    numbers: Sequence[int],
    place: str,
    no_header: bool = False,
    header_row: int | None = None,
    row_names: bool = False,
) -> Layout:
    """Find the header among the first rows, whose `numbers` are those that the user sees.

    With `row_names` it may lack the first name, as R's does.
    """
    filled = [number for number, row in zip(numbers, rows, strict=True) if _has_text(row)]
    if header_row is not None and header_row not in filled:
        raise DataError(
            f"{place} has nothing in row {header_row}. --header-row counts from 1, and counts"
            " empty rows too."
        )
    if not filled:
        raise DataError(f"{place} is empty.")
    width = usual_width(rows)
    if no_header:
        start = next(
            (i for i, row in enumerate(rows) if _has_text(row) and not _is_title(row, width)), 0
        )
        return Layout(column_names([""] * width), width, start, _skipped(rows[:start], place))

    body = [row for row in rows if len(row) == width and _has_text(row)]
    numeric = _numeric_columns(body[len(body) // 2 :][:_TYPICAL_ROWS])
    if header_row is None:
        at = _header_index(rows[:_MOST_ROWS_ABOVE], body, numeric)
        notes = _skipped(rows[:at], place)
    else:
        at, notes = numbers.index(header_row), ()
    header, start = list(rows[at]), at + 1
    below = [row for row in rows[start:] if _has_text(row)]
    if header[0] == "#" and len(header) == width + 1:
        header = header[1:]
    named = max(i + 1 for i, name in enumerate(header) if name.strip())
    has_row_names = False
    if below and len(header) < width:
        if not any(_has_text(row[len(header) :]) for row in below):
            header += [""] * (width - len(header))
        elif row_names and len(header) == width - 1:
            header, named, has_row_names = ["", *header], width, True
            message = (
                f"The header of {place} is one name short, so the first cell of each row was taken"
                " as the row's name, as R writes it, and is no feature."
            )
            notes += (Note("layout", None, message),)
    if len(below) > 1 and _is_units_row(rows[start], numeric):
        units = quoted(" ".join(_filled(rows[start])))
        notes += (Note("layout", None, f"Skipped the units under the header of {place}: {units}."),)
        start += 1
    names, is_data = column_names(header), _header_is_data(header, numeric)
    if not is_data:
        notes += _repeated(header, names, place)
    rows_by_name = {
        word: numbers[i]
        for i, row in enumerate(rows[: at + _MOST_HEADER_ROWS])
        if i != at and not any(map(looks_like_number, row))
        for word in _filled(row)
    }
    is_data = is_data and header_row is None
    return Layout(names, named, start, notes, is_data, rows_by_name, has_row_names)


def _header_is_data(header: Row, numeric: Sequence[int]) -> bool:
    above_numbers = _filled([header[j] for j in numeric if j < len(header)])
    return any(map(looks_like_number, above_numbers)) and all(map(_is_value, above_numbers))


def _repeated(header: Row, names: Sequence[str], place: str) -> tuple[Note, ...]:
    copies = Counter(_filled(header))
    renamed = [new for old, new in zip(header, names, strict=True) if copies[old.strip()] > 1]
    if not renamed:
        return ()
    message = f"Columns of {place} share a name. In order, they are called {listed(renamed)}."
    return (Note("layout", None, message),)


def _filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def _has_text(row: Row) -> bool:
    return any(map(str.strip, row))


def _is_value(cell: str) -> bool:
    return looks_like_number(cell) or cell.strip().lower() in MARKERS


def _is_title(row: Row, width: int) -> bool:
    filled = _filled(row)
    is_short = len(row) < width or (width > 2 and len(filled) == 1)
    return is_short and not any(_is_value(cell) for cell in filled)


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    columns = (_filled(cells) for cells in zip(*rows, strict=True))
    return [
        j for j, cells in enumerate(columns) if 2 * sum(map(looks_like_number, cells)) > len(cells)
    ]


def _header_index(rows: Sequence[Row], body: Sequence[Row], numeric: Sequence[int]) -> int:
    """Return the fullest row above the data, or else the first that is as wide as a table row."""
    half = max(len(_filled(row)) for row in body) / 2
    wide = [i for i, row in enumerate(rows) if len(_filled(row)) > half]
    wide = wide or [i for i, row in enumerate(rows) if _has_text(row)] or [len(rows)]

    def is_data(row: Row) -> bool:
        values = sum(_is_value(row[j]) for j in numeric if j < len(row))
        return 2 * values > len(numeric) and len(row) >= len(body[0])

    first_data = next((i for i in wide if is_data(rows[i])), None)
    if first_data is None:
        return wide[0]
    above = [i for i in range(first_data) if _has_text(rows[i])]
    words = [i for i in above if not any(looks_like_number(cell) for cell in rows[i])]
    # An index column has no name, so a header may be half empty, but then it has every cell.
    candidates = [i for i in above if i in wide] or [
        i for i in words if len(rows[i]) == len(body[0]) and not rows[i][0].strip()
    ]
    if not candidates:
        return first_data
    gap = max((i for i in range(candidates[-1]) if not _has_text(rows[i])), default=-1)
    candidates = [i for i in candidates if i > gap]
    return max(candidates, key=lambda i: (i in words, _fullness(rows[i])))


def _fullness(row: Row) -> int:
    """Count a row's names, but for an index's, and for the copies in a row that groups columns.

    Such a row has one name throughout or repeats several. A header may well repeat one.
    """
    copies = Counter(_filled(row))
    is_grouping = len(copies) == 1 or sum(count > 1 for count in copies.values()) > 1
    return len(_filled(row[1:])) - (copies.total() - len(copies) if is_grouping else 0)


def _is_units_row(row: Row, numeric: Sequence[int]) -> bool:
    if len(numeric) < 2 or any(looks_like_number(cell) for cell in row):
        return False
    if set(_filled(row)) == {"-"}:
        return True
    words = {j for j, cell in enumerate(row) if cell.strip() and not _is_value(cell)}
    return len(words.intersection(numeric)) >= (1 if words.issubset(numeric) else 2)


def _skipped(rows: Sequence[Row], place: str) -> tuple[Note, ...]:
    titles = [" ".join(_filled(row)) for row in rows if _has_text(row)]
    if not titles:
        return ()
    lines = counted(len(titles), "line")
    message = f"Skipped {lines} above the table in {place}: {quoted(titles[0])}."
    return (Note("layout", None, message),)


def blank_rows(frame: pl.DataFrame) -> pl.Series:
    """Return which rows have nothing in any cell."""
    blank = pl.repeat(True, frame.height, eager=True)
    for column in frame.iter_columns():
        empty = column.str.strip_chars() == "" if column.dtype == pl.String else column.is_null()
        blank &= empty.fill_null(True)
        if not blank.any():
            break
    return blank


def without_tail(
    frames: Iterable[pl.DataFrame], place: str, notes: list[Note]
) -> Iterator[pl.DataFrame]:
    """Pass on a file's rows, but for the empty ones at its end and any last rows of totals."""
    held: list[pl.DataFrame] = []
    for frame in frames:
        # A row of totals alone in its block is held with the rows above it.
        if held and (_ends_in_values(frame, 2) or (~blank_rows(frame)).sum() > 1):
            yield from held
            held.clear()
        held.append(frame)
    if not held:
        return
    tail = pl.concat(held) if len(held) > 1 else held[0]
    last = _up_to_last_value(tail)
    if empty := tail.height - last.height:
        message = f"Skipped {counted(empty, 'empty row')} at the end of {place}."
        notes.append(Note("layout", None, message))
    while last.height > 1 and (label := _totals_label(last)):
        message = f"Skipped a row at the end of {place}, which is labelled {quoted(label)}."
        notes.append(Note("layout", None, message))
        last = _up_to_last_value(last.head(-1))
    yield last


def _ends_in_values(frame: pl.DataFrame, rows: int) -> bool:
    """Say whether the last rows plainly are not blank, which spares a look at all the others."""
    last = frame.tail(rows).rows()
    return len(last) == rows and all(
        any(isinstance(cell, str) and cell.strip() for cell in row) for row in last
    )


def _up_to_last_value(frame: pl.DataFrame) -> pl.DataFrame:
    if _ends_in_values(frame, 1):
        return frame
    filled = (~blank_rows(frame)).arg_true()
    return frame.head(filled[-1] + 1 if len(filled) else 0)


def _totals_label(frame: pl.DataFrame) -> str | None:
    """Return the last row's only word if that means "total" and is no level of its column."""
    words = [
        (j, cell)
        for j, cell in enumerate(frame.row(-1))
        if isinstance(cell, str) and cell.strip() and not _is_value(cell)
    ]
    if len(words) != 1 or not _TOTAL.fullmatch(words[0][1].strip()):
        return None
    position, label = words[0]
    return label if (frame.to_series(position) == label).sum() == 1 else None
