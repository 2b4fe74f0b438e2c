"""Rows to predict: finding the model's columns in them, and reading each file as if alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from riata._runtime.arrays import Floats, Matrix

from ..codings import DateCoding, TableCoding, UsedCoding
from ..messages import DataError, Note, counted, listed, quoted
from ..parse.cells import read_cells
from ..parse.columns import as_text
from ..parse.dates import DAY_FIRST, MONTH_FIRST, SERIAL_DAYS, SERIAL_EPOCH
from ..parse.numbers import COMMA, POINT
from ..read.pieces import ReadOptions
from ..read.source import Source, open_source, without_header
from .design_matrix import build_design, design_slices, read_columns
from .file_styles import FileStyle, NewFile
from .mismatches import Mismatches, find_mismatches

_STYLE_WORDS = {
    POINT: "with a decimal point",
    COMMA: "with a decimal comma",
    DAY_FIRST: "day first",
    MONTH_FIRST: "month first",
}


@dataclass(frozen=True)
class NewRows:
    """A table that is open for prediction. `categories` are its columns that hold levels.

    `coding` has just the needed columns, and `columns` has those under the source's names.
    """

    source: Source
    coding: TableCoding
    columns: Mapping[str, UsedCoding]
    categories: frozenset[str]

    def designs(self, notes: list[Note]) -> Iterator[tuple[pl.DataFrame, Matrix]]:
        """Yield the rows in slices, each with its design. At the end, add to `notes`."""
        source, mismatches = self.source, Mismatches()
        styles: dict[str, FileStyle] = {}
        notes += source.notes
        for file in source.by_file():
            new_file = NewFile(file, self.coding, self.columns)
            for frame, style in new_file.styled_batches(self.categories, notes):
                styles[file.name] = style
                for part in design_slices(frame, self.coding):
                    yield part, self._design(part, style.coding, mismatches)
        if source.paths and not styles:
            raise DataError(f"{source.name} has a header but no rows.")
        # With no column to look for, nothing else would show that a row was taken for the header.
        if not self.columns:
            notes += source.header_notes()
        notes += _style_notes(styles) + _disagreements(styles) + mismatches.notes(self.coding)

    def _design(self, frame: pl.DataFrame, coding: TableCoding, mismatches: Mismatches) -> Matrix:
        """Return one row of terms for each of the frame's, and add to the `mismatches`."""
        raws = [frame.get_column(own).alias(used.name) for own, used in self.columns.items()]
        columns = read_columns(pl.DataFrame(raws), coding)
        for j, (used, raw) in enumerate(zip(coding.used, raws, strict=True)):
            missing = coding.missing + used.missing
            if isinstance(used, DateCoding) and (undated := np.isnan(columns[j])).any():
                days = _day_counts(raw, missing)
                columns[j] = np.where(undated, days, columns[j])
                mismatches.add("day-count", raw, undated & np.isfinite(days))
            for kind, where in find_mismatches(used, columns[j], raw, missing).items():
                mismatches.add(kind, raw, where)
        return build_design(coding, columns, frame.height)


def _day_counts(column: pl.Series, missing: tuple[str, ...]) -> Floats:
    """Return the seconds of dates that have lost their format in a spreadsheet, and else NaN."""
    read = read_cells(as_text(column), missing, POINT, dates=False)
    days = read["value"].to_numpy()
    are_days = (days >= SERIAL_DAYS[0]) & (days <= SERIAL_DAYS[1])
    return np.where(are_days, np.round((days - SERIAL_EPOCH) * 86_400), np.nan)


def open_for_prediction(
    data: Any,
    coding: TableCoding,
    options: ReadOptions | None = None,
    needed: Collection[str] | None = None,
) -> NewRows:
    """Open rows to predict. They have the `needed` columns, by default all that give terms."""
    kept = tuple(used for used in coding.used if needed is None or used.name in needed)
    names = [used.name for used in kept]
    source = open_source(data, options, names)
    if coding.headerless_width and source.paths and _lacks_names(source, coding):
        source = without_header(source)
    is_shifted = coding.headerless_width not in (None, len(source.columns))
    if kept and source.options.no_header and is_shifted:
        raise DataError(
            f"{source.name} has {counted(len(source.columns), 'column')} and no header, but the"
            f" model was fitted on {coding.headerless_width}. Keep the target's column in its"
            " place, or add a header with names such as column_2."
        )
    columns = dict(zip(_find_columns(source, names, coding), kept, strict=True))
    categories = (source.names.find(c.name) for c in coding.used if c.kind == "categorical")
    return NewRows(
        source, replace(coding, columns=kept), columns, frozenset(filter(None, categories))
    )


def _lacks_names(source: Source, coding: TableCoding) -> bool:
    return source.header_is_data and not {c.name for c in coding.used} <= set(source.columns)


def _find_columns(source: Source, needed: list[str], coding: TableCoding) -> tuple[str, ...]:
    """Return the source's name for each needed column. None may stand in for its namesake."""
    lacking = [name for name in needed if source.names.find(name) is None]
    try:
        columns = tuple(map(source.find, needed))
    except DataError as error:
        also = f" The model also needs {listed(lacking[1:])}." if lacking[1:] else ""
        raise DataError(f"{error}{also}") from None
    claims = Counter(source.names.find(column.name) for column in coding.columns)
    for own, name in zip(columns, needed, strict=True):
        if claims[own] > 1 and own != name:
            raise DataError(f"{source.name} has no column {quoted(name)}, only {quoted(own)}.")
    return columns


def _style_notes(styles: Mapping[str, FileStyle]) -> list[Note]:
    """Return each file's notes once, naming the files where a note is not true of them all."""
    files = defaultdict[Note, list[str]](list)
    for name, style in styles.items():
        for note in style.notes:
            files[note].append(name)
    return [
        note if len(names) == len(styles) else _about_files(note, names)
        for note, names in files.items()
    ]


def _disagreements(styles: Mapping[str, FileStyle]) -> list[Note]:
    """Name the files that leave a column's style open, and were not read as another is written."""
    shown = defaultdict[str, set[str]](set)
    assumed = defaultdict[tuple[str, str], list[str]](list)
    for name, style in styles.items():
        for column, written in style.shown.items():
            shown[column].add(written)
        for column, taken in style.assumed.items():
            assumed[column, taken].append(name)
    notes = []
    for (column, taken), names in assumed.items():
        for other in shown[column] - {taken}:
            message = (
                f"{quoted(column)} can be read two ways, and was read {_STYLE_WORDS[taken]},"
                f" though other files write it {_STYLE_WORDS[other]}. If all are written alike,"
                " join them into one file."
            )
            kind = "decimal" if taken in (POINT, COMMA) else "date-order"
            notes.append(_about_files(Note(kind, column, message), names))
    return notes


def _about_files(note: Note, names: list[str]) -> Note:
    others = f" and {counted(len(names) - 1, 'more file')}" if names[1:] else ""
    return replace(note, message=f"{names[0]}{others}: {note.message}")
