"""Predictions as an Excel sheet. Text is never a formula, and what Excel cannot hold is text."""

import shutil
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from riata._model.prediction.columns import LABELS
from riata._model.prediction.labels import joined_labels
from riata._model.prediction.output import Output, cell_text, spooled
from riata._tables.messages import DataError, quoted

MOST_ROWS, MOST_COLUMNS = 2**20 - 1, 2**14  # Under the header.
LONGEST_CELL = 2**15 - 1  # In units of UTF-16.
MOST_DIGITS = 15
# Excel counts a 29 February 1900, so that programs disagree on the days before it.
FIRST_DAY, LAST_DAY = date(1900, 3, 1), date(9999, 12, 31)
NUMBER_FORMATS = {
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Time: "hh:mm:ss",
    pl.Duration: "[h]:mm:ss",
}
# In characters. A date in too narrow a column shows as ####.
NARROWEST_COLUMN, WIDEST_COLUMN = 12, 40
# Cells that are held as Python's objects at a time.
CELLS_AT_ONCE = 100_000
_WAY_OUT = "Write .csv or .parquet."


def write_excel(output: Output, file: BinaryIO) -> None:
    names = output.names
    if len(names) > MOST_COLUMNS:
        raise DataError(
            f"An Excel sheet holds {MOST_COLUMNS:,} columns, and the output has {len(names):,}. "
            f"{_WAY_OUT}"
        )
    if (long := _first_too_long(pl.Series(names))) is not None:
        raise DataError(f"The name {quoted(names[long])} is too long for Excel. {_WAY_OUT}")
    # Predicting is many times quicker than writing a sheet, so every row is checked first.
    with spooled(_checked_batches(output)) as parts:
        # After an error the library writes to its file again, so it is given one of its own.
        draft = parts[0].with_name("book.xlsx")
        settings = {"constant_memory": True, "use_zip64": True, "tmpdir": str(draft.parent)}
        book = xlsxwriter.Workbook(draft, settings)
        sheet = _Sheet(book, names, pl.read_ipc_schema(parts[0]))
        total = pl.scan_ipc(parts, glob=False, hive_partitioning=False).select(pl.len())
        with output.progress.stage("Writing", total.collect().item()) as advance:
            for part in parts:
                for rows in pl.read_ipc(part).iter_slices(CELLS_AT_ONCE // len(names)):
                    sheet.append(rows)
                    advance(len(rows))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The system's own error.
        with draft.open("rb") as written:
            shutil.copyfileobj(written, file)


def _checked_batches(output: Output) -> Iterator[pl.DataFrame]:
    done = 0
    for rows in output.batches():
        if done + len(rows) > MOST_ROWS:
            raise DataError(
                f"An Excel sheet holds {MOST_ROWS:,} rows under its header, and there are more to "
                f"predict. {_WAY_OUT}"
            )
        sets = [joined_labels(rows[LABELS])] if output.has_label_sets else []
        rows = output.request.with_typed_labels(rows).with_columns(sets)
        for cells in rows:
            is_short = cells.dtype.is_numeric() or cells.dtype.is_temporal()
            if not is_short and (row := _first_too_long(cell_text(cells))) is not None:
                raise DataError(
                    f"An Excel cell holds {LONGEST_CELL:,} characters, and {quoted(cells.name)} "
                    f"has more in row {done + row + 1:,}. {_WAY_OUT}"
                )
        done += len(rows)
        yield rows


def _first_too_long(texts: pl.Series) -> int | None:
    suspects = (texts.str.len_bytes() > LONGEST_CELL).arg_true()
    return next((i for i in suspects if len(texts[i].encode("utf-16-le")) > 2 * LONGEST_CELL), None)


class _Sheet:
    """A sheet with a header, to which rows are added in order."""

    def __init__(self, book: Any, names: list[str], schema: dict[str, pl.DataType]) -> None:
        self._sheet = sheet = book.add_worksheet("predictions")
        self._formats = {
            dtype: book.add_format({"num_format": text}) for dtype, text in NUMBER_FORMATS.items()
        }
        bold = book.add_format({"bold": True})
        for j, name in enumerate(names):
            widest = max(name, NUMBER_FORMATS.get(schema[name].base_type(), ""), key=len)
            sheet.set_column(j, j, min(max(len(widest) + 2, NARROWEST_COLUMN), WIDEST_COLUMN))
            sheet.write_string(0, j, name, bold)
        sheet.freeze_panes(1, 0)
        self._rows = 1

    def append(self, rows: pl.DataFrame) -> None:
        writers = [self._writer(cells.dtype) for cells in rows]
        for i, row in enumerate(zip(*map(_values, rows), strict=True), self._rows):
            for j, value in enumerate(row):
                # The library's own `write` would take some text for a formula or a link.
                if isinstance(value, str):
                    self._sheet.write_string(i, j, value)
                elif value is not None:
                    writers[j](i, j, value)
        self._rows += len(rows)

    def _writer(self, dtype: pl.DataType) -> Any:
        """Return a function of a row, a column and a value of this type."""
        if style := self._formats.get(dtype.base_type()):
            return lambda i, j, value: self._sheet.write_datetime(i, j, value, style)
        return self._sheet.write_boolean if dtype == pl.Boolean else self._sheet.write_number


def _values(cells: pl.Series) -> list[Any]:
    """Return the cells as Python's objects, with text for each that Excel would not keep."""
    if cells.dtype == pl.Float32:  # So that 0.1 is not 0.100000001490116.
        cells = cells.cast(pl.String).cast(pl.Float64)
    fits = _fits(cells).fill_null(True)
    if fits.all():
        return cells.to_list()
    own, texts = iter(cells.filter(fits)), iter(cell_text(cells.filter(~fits)))
    return [next(own if fit else texts) for fit in fits]


def _fits(cells: pl.Series) -> pl.Series:
    """Mark the cells that keep their value as Excel's numbers, booleans, dates or times."""
    dtype = cells.dtype
    if dtype.is_float():
        return cells.is_finite()
    if dtype.is_numeric():
        digits = cells.cast(pl.String).str.replace(r"(\.[0-9]*?)0+$", "${1}")
        return digits.str.replace_all(r"^[-0.]+|\.", "").str.len_bytes() <= MOST_DIGITS
    if dtype == pl.Date:
        return cells.is_between(FIRST_DAY, LAST_DAY)
    if dtype == pl.Duration:
        return (cells >= timedelta(0)) & (cells == cells.dt.cast_time_unit("ms"))
    if dtype == pl.Time or (isinstance(dtype, pl.Datetime) and not dtype.time_zone):
        is_in_milliseconds = cells.dt.nanosecond() % 1_000_000 == 0
        return is_in_milliseconds & (dtype == pl.Time or _fits(cells.dt.date()))
    return pl.repeat(dtype in (pl.String, pl.Boolean), len(cells), eager=True)
