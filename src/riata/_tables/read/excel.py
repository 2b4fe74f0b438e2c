"""One sheet of an Excel or OpenDocument workbook."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ..messages import MOST_CHOICES, DataError, Note, counted, first_line, listed, quoted
from ..parse.level_aliases import clock_text
from ..parse.numbers import AMBIGUOUS, LARGEST_EXACT_WHOLE, POINT
from .column_names import NameFinder
from .excel_formulas import Place, unsaved_formulas
from .layout import HEAD_ROWS, Layout, find_layout, without_tail
from .pieces import Batches, FramePiece, Opened, ReadOptions, Wanted

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

# Each cell is text, a number, a truth value, a date or a time. An empty one, or an error, is "".
Grid = list[list[Any]]
# The rows and the columns of a merged range.
Merge = tuple[range, range]

_SAVE_AGAIN = "Open the workbook in Excel or LibreOffice, and save it."
_KINDS = ("numeric", "categorical", "date")


@dataclass(frozen=True, eq=False)
class SheetPiece(FramePiece):
    """A sheet's rows. The `uncalculated` columns hold only formulas that have no saved value."""

    uncalculated: tuple[str, ...] = ()

    def batches(self, columns: Wanted = None, notes: list[Note] | None = None) -> Batches:
        if lost := [name for name in columns or () if name in self.uncalculated]:
            raise DataError(
                f"In {self.name}, the formulas of {listed(lost)} have no saved values."
                f" {_SAVE_AGAIN}"
            )
        return super().batches(columns, notes)


def open_excel(path: Path, name: str, options: ReadOptions) -> Opened:
    """Read the chosen sheet, or else the first visible one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet, notes = _choose_sheet(book, name, options.sheet)
        rows: Grid = sheet.to_python()
    except CalamineError as error:
        raise DataError(
            f"{name} is not a workbook, or is truncated or locked by a password"
            f" ({first_line(error)}). Save it again as .xlsx or CSV."
        ) from None
    top, left = sheet.start or (0, 0)
    merges = [
        (range(first[0] - top, min(last[0] - top + 1, len(rows))), range(j, last[1] - left + 1))
        for first, last in _merged_ranges(sheet)
        if 0 <= first[0] - top < len(rows) and 0 <= (j := first[1] - left) < sheet.width
    ]
    unsaved = [(i - top, j - left) for i, j in unsaved_formulas(path, sheet.name)]
    unsaved = _blank_out(rows, unsaved, name, notes)
    layout = _layout(rows, merges, top, name, options)
    notes += layout.notes
    merges = [(down, across) for down, across in merges if down.start >= layout.start]
    cells = _table(rows, merges, layout, name, notes)
    # A reader of model format 1 fills no merged range, and passes over no hidden sheet.
    unlike = {j for merge in merges if _has_neighbours(rows, merge) for j in merge[1]}
    if options.sheet is None and _follows_a_hidden_sheet(book, sheet.name):
        unlike = set(range(cells.width))
    newly_read = frozenset(
        (column.name, kind)
        for j, column in enumerate(cells)
        for kind in (_KINDS if j in unlike else _newly_read_as(column, rows[layout.start :], j))
    )
    with_formulas = sorted({j for i, j in unsaved if i >= layout.start})
    uncalculated = [cells.columns[j] for j in with_formulas if cells[:, j].is_null().all()]
    return Opened(
        name,
        layout.names,
        (SheetPiece(cells, name, tuple(uncalculated)),),
        cells.height,
        tuple(notes),
        header_is_data=layout.header_is_data,
        rows_by_name=layout.rows_by_name,
        is_workbook=True,
        newly_read=newly_read,
    )


def _newly_read_as(column: pl.Series, rows: Grid, j: int) -> list[str]:
    """Return the kinds of coding for which a reader of model format 1 spells these cells otherwise.

    It takes times for dates, spells some files' dates in another way, and takes the text 1.250 for
    a number with decimals.
    """
    if column.dtype != pl.String:
        return []
    kinds = []
    if any(isinstance(row[j], datetime.date | datetime.time | datetime.timedelta) for row in rows):
        kinds.append("categorical")
    if (column.str.contains(AMBIGUOUS) & column.str.contains(POINT, literal=True)).any():
        kinds.append("numeric")
    return kinds


def _follows_a_hidden_sheet(book: "CalamineWorkbook", name: str) -> bool:
    from python_calamine import SheetVisibleEnum

    earlier = book.sheets_metadata[: book.sheet_names.index(name)]
    return any(tab.visible != SheetVisibleEnum.Visible for tab in earlier)


def _loaded(book: "CalamineWorkbook", name: str) -> "CalamineSheet":
    """Return a sheet with its merged ranges, unless the workbook is ODS, which gives none."""
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged_ranges(sheet: "CalamineSheet") -> list[tuple[tuple[int, int], tuple[int, int]]]:
    from python_calamine import MergedCellsNotSupported

    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _choose_sheet(
    book: "CalamineWorkbook", name: str, wanted: str | int | None
) -> tuple["CalamineSheet", list[Note]]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if wanted is not None:
        return _loaded(book, _find_sheet(str(wanted), book.sheet_names, name)), []
    tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
    hidden = {tab.name for tab in tabs if tab.visible != SheetVisibleEnum.Visible}
    filled = [sheet for tab in tabs if (sheet := _loaded(book, tab.name)).height]
    if not filled:
        raise DataError(f"{name} is empty.")
    chosen = min(filled, key=lambda s: (min(s.height, s.width) < 2, s.name in hidden))
    others = [sheet.name for sheet in filled if sheet is not chosen]
    if not others and chosen.name not in hidden:
        return chosen, []
    kind = "hidden sheet" if chosen.name in hidden else "sheet"
    message = f"Read the {kind} {quoted(chosen.name)} of {name}."
    if others:
        message += f" --sheet picks {listed(others)}."
    return chosen, [Note("layout", None, message)]


def _find_sheet(wanted: str, sheets: list[str], name: str) -> str:
    if (found := NameFinder(sheets).find(wanted)) is not None:
        return found
    if wanted.isdecimal() and 1 <= int(wanted) <= len(sheets):
        return sheets[int(wanted) - 1]
    raise DataError(
        f"{name} has no sheet {quoted(wanted)}. Pass --sheet one of {listed(sheets, MOST_CHOICES)},"
        " or a number from 1."
    )


def _blank_out(rows: Grid, unsaved: list[Place], name: str, notes: list[Note]) -> list[Place]:
    """Empty the cells of formulas that have no saved value. Return those among the rows."""
    if unsaved:
        message = (
            f"{name} has {counted(len(unsaved), 'formula')} with no saved value, taken as missing."
            f" {_SAVE_AGAIN}"
        )
        if len(rows) < 2:
            raise DataError(message)
        notes.append(Note("layout", None, message))
    inside = [(i, j) for i, j in unsaved if 0 <= i < len(rows) and 0 <= j < len(rows[i])]
    for i, j in inside:
        rows[i][j] = ""
    return inside


def _layout(rows: Grid, merges: list[Merge], top: int, name: str, options: ReadOptions) -> Layout:
    """Find the header. `top` empty rows of the sheet lie above `rows`."""
    first = max((options.header_row or 1) - 1 - top, 0)
    head = [list(map(_text, row)) for row in rows[: first + HEAD_ROWS]]
    # A name may be merged down into the header's row. A title filled across would pass for names.
    for down, across in merges:
        for row in head[down.start : down.stop]:
            row[across.start] = head[down.start][across.start]
    return find_layout(
        head, range(top + 1, top + 1 + len(head)), name, options.no_header, options.header_row
    )


def _table(
    rows: Grid, merges: list[Merge], layout: Layout, name: str, notes: list[Note]
) -> pl.DataFrame:
    """Return the rows under the header, without empty rows and totals, and with merges filled."""
    body = [row for row in rows[layout.start :] if not _is_blank(row)]
    (cells,) = without_tail([_frame(body, layout.names)], name, notes)
    # A merged cell that is alone in its rows is a heading or a footnote.
    merges = [merge for merge in merges if _has_neighbours(rows, merge)]
    for down, across in merges:
        value = rows[down.start][across.start]
        for row in rows[down.start : down.stop]:
            row[across.start : across.stop] = [value] * len(row[across.start : across.stop])
    if merges:
        message = f"Filled {counted(len(merges), 'merged range')} of {name} with the value shown."
        notes.append(Note("layout", None, message))
    if merges or cells.height < len(body):
        return _frame(body[: cells.height], layout.names)
    return cells


def _is_blank(cells: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def _has_neighbours(rows: Grid, merge: Merge) -> bool:
    down, across = merge
    return not all(_is_blank(rows[i][: across.start] + rows[i][across.stop :]) for i in down)


def _frame(rows: Grid, names: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame([_column([row[j] for row in rows]).alias(n) for j, n in enumerate(names)])


def _column(cells: list[Any]) -> pl.Series:
    """Return number cells as numbers, which say nothing of the decimal mark that text uses."""
    filled = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, filled)) - {type(None)}
    if kinds and kinds <= {float, int}:
        numbers = pl.Series(filled, dtype=pl.Float64)
        # Larger ones may be labels, which keep all their digits as text.
        if (numbers.abs() < LARGEST_EXACT_WHOLE).all():
            return numbers.cast(pl.Int64) if (numbers == numbers.floor()).all() else numbers
    text = pl.Series([_text(cell) or None for cell in cells], dtype=pl.String)
    if float not in kinds:
        return text
    # A number with three decimals gains a zero, so that they cannot pass for thousands. `Spellings`
    # keeps it out of the levels.
    is_number = pl.Series([type(cell) is float for cell in cells])
    return (text + "0").zip_with(is_number & text.str.contains(AMBIGUOUS), text)


def _text(cell: Any) -> str:
    match cell:
        case str():
            return cell
        case bool():
            return str(cell).lower()
        case datetime.datetime():
            return cell.isoformat(" ", "milliseconds" if cell.microsecond else "seconds")
        case datetime.date():
            return f"{cell} 00:00:00"
        case datetime.time():
            moment = datetime.datetime.combine(datetime.date.min, cell, tzinfo=None)
            return clock_text(moment - datetime.datetime.min)
        case datetime.timedelta():
            return clock_text(cell)
        case float() if abs(cell) >= LARGEST_EXACT_WHOLE:
            return f"{cell:.0f}"
    return repr(cell).removesuffix(".0")
