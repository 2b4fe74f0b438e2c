"""Rows to predict: finding the model's columns in them, and reading each file as if alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._runtime.arrays import Floats, Mask, Matrix

from ..codings import DateCoding, TableCoding, UsedCoding
from ..messages import DataError, Note, counted, listed, quoted
from ..parse.cells import read_cells
from ..parse.columns import as_text
from ..parse.dates import DAY_FIRST, MONTH_FIRST, SERIAL_DAYS, SERIAL_EPOCH
from ..parse.numbers import COMMA, POINT
from ..read.pieces import ReadOptions, runs_of
from ..read.source import Source, open_source, without_header
from .design_matrix import build_design, design_rows, read_columns
from .file_styles import FileStyle, FoundColumns, NewFile, are_short, styled_together
from .mismatches import Mismatches, find_mismatches

_STYLE_WORDS = {
    POINT: "with a decimal point",
    COMMA: "with a decimal comma",
    DAY_FIRST: "day first",
    MONTH_FIRST: "month first",
}
# The mismatches that say how a cell was read, which hold whatever its column is for.
_GUESSES = ("day-count", "units", "minutes")


@dataclass(frozen=True, eq=False)
class NewBatch:
    """Some rows as they are written, in `frame`, and as the model reads them.

    `cells` has each feature by name, and `beside` each other column by its role, both as
    `read_columns` gives them. `written` has the cells from which `beside` was read.
    A few rows that were read cell by cell have no `style`, an empty `frame`, and no `cells`.
    """

    frame: pl.DataFrame
    X: Matrix
    cells: Mapping[str, NDArray[Any]]
    beside: Mapping[str, NDArray[Any]]
    written: Mapping[str, pl.Series]
    style: FileStyle | None


@dataclass(frozen=True)
class NewRows:
    """A table that is open for prediction. `categories` are its columns that hold levels.

    `coding` has just the needed features, and `columns` has those under the source's names.
    `beside` has the name and the coding of each further column to read, by its role.
    """

    source: Source
    coding: TableCoding
    columns: Mapping[str, UsedCoding]
    beside: Mapping[str, tuple[str, UsedCoding]]
    categories: frozenset[str]

    def batches(self, notes: list[Note]) -> Iterator[NewBatch]:
        """Yield the rows in slices. At the end, add to `notes`.

        What it means that a cell beside the features is missing or unseen is left to the caller.
        """
        source, mismatches = self.source, Mismatches()
        found = [*self.columns.items(), *self.beside.values()]
        styles: dict[str, FileStyle] = {}
        notes += source.notes
        for frame, by_file in self._styled(found, notes):
            styles |= by_file
            for part in frame.iter_slices(design_rows(self.coding, self.coding.sparse)):
                yield self._batch(part, next(iter(by_file.values())), mismatches)
        if source.paths and not styles:
            raise DataError(f"{source.name} has a header but no rows.")
        # With no column to look for, nothing else would show that a row was taken for the header.
        if not found:
            notes += source.header_notes()
        notes += _style_notes(styles) + _disagreements(styles)
        notes += mismatches.notes(used for _, used in reversed(found))

    def _styled(
        self, found: FoundColumns, notes: list[Note]
    ) -> Iterator[tuple[pl.DataFrame, dict[str, FileStyle]]]:
        """Yield some rows, with the style of each file that they come from. Their codings agree."""
        for run in runs_of(self.source.by_file()):
            files = [NewFile(file, self.coding, found) for file in run]
            if are_short(run):
                yield from styled_together(files, self.categories, notes)
                continue
            for file in files:
                for frame, style in file.styled_batches(self.categories, notes):
                    yield frame, {file.source.name: style}

    def _batch(self, frame: pl.DataFrame, style: FileStyle, mismatches: Mismatches) -> NewBatch:
        """Read the frame's rows in the style of their file, and add to the `mismatches`."""
        width = len(self.columns)
        coding = replace(self.coding, columns=style.codings[:width])
        raws = [frame.get_column(own).alias(used.name) for own, used in self.columns.items()]
        columns = _read(raws, coding, mismatches.add)

        beside, written, checked = {}, {}, set(self.columns)
        for (role, (own, _)), used in zip(self.beside.items(), style.codings[width:], strict=True):
            written[role] = frame.get_column(own).alias(used.name)
            kinds = () if own in checked else _GUESSES
            alone = replace(self.coding, columns=(used,), pairs=())
            (beside[role],) = _read([written[role]], alone, partial(mismatches.add, only=kinds))
            checked.add(own)
        cells = {raw.name: column for raw, column in zip(raws, columns, strict=True)}
        X = build_design(coding, columns, frame.height)
        return NewBatch(frame, X, cells, beside, written, style)


def _read(
    raws: list[pl.Series], coding: TableCoding, report: Callable[[str, pl.Series, Mask], None]
) -> list[NDArray[Any]]:
    """Return `read_columns` of some new cells, and report each kind of mismatch in them."""
    columns = read_columns(pl.DataFrame(raws), coding)
    for j, (used, raw) in enumerate(zip(coding.used, raws, strict=True)):
        missing = coding.missing + used.missing
        if isinstance(used, DateCoding) and (undated := np.isnan(columns[j])).any():
            days = _day_counts(raw, missing)
            columns[j] = np.where(undated, days, columns[j])
            report("day-count", raw, undated & np.isfinite(days))
        for kind, where in find_mismatches(used, columns[j], raw, missing).items():
            report(kind, raw, where)
    return columns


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
    beside: Mapping[str, UsedCoding] | None = None,
    optional: Collection[str] = (),
) -> NewRows:
    """Open rows to predict. They have the `needed` features, by default all that give terms.

    They also have the columns `beside` those, which are given by role, such as "exposure". A role
    that is `optional` is left out if they lack its column.
    """
    beside = beside or {}
    kept = coding.only(coding.by_name if needed is None else needed)
    names = list(kept.by_name)
    required = [used.name for role, used in beside.items() if role not in optional]
    source = open_source(data, options, [*names, *required])
    if coding.headerless_width and source.paths and _lacks_names(source, coding):
        source = without_header(source)
    is_shifted = coding.headerless_width not in (None, len(source.columns))
    if (names or beside) and source.options.no_header and is_shifted:
        raise DataError(
            f"{source.name} has {counted(len(source.columns), 'column')} and no header, but the"
            f" model was fitted on {coding.headerless_width}. Keep the target's column in its"
            " place, or add a header with names such as column_2."
        )
    known = {column.name for column in (*coding.columns, *beside.values())}
    columns = dict(zip(_find_columns(source, names, known), kept.used, strict=True))
    others = dict(_find_beside(source, beside, optional, known))
    every = (*coding.used, *beside.values())
    levelled = {c.name for c in every} - {c.name for c in every if c.kind != "categorical"}
    categories = frozenset(filter(None, map(source.names.find, levelled)))
    return NewRows(source, kept, columns, others, categories)


def _lacks_names(source: Source, coding: TableCoding) -> bool:
    return source.header_is_data and not {c.name for c in coding.used} <= set(source.columns)


def _find_columns(source: Source, needed: list[str], known: set[str]) -> tuple[str, ...]:
    """Return the source's name for each needed column. None may stand in for its namesake."""
    lacking = [name for name in needed if source.names.find(name) is None]
    try:
        columns = tuple(map(source.find, needed))
    except DataError as error:
        also = f" The model also needs {listed(lacking[1:])}." if lacking[1:] else ""
        raise DataError(f"{error}{also}") from None
    claims = Counter(map(source.names.find, known))
    for own, name in zip(columns, needed, strict=True):
        if claims[own] > 1 and own != name:
            raise DataError(f"{source.name} has no column {quoted(name)}, only {quoted(own)}.")
    return columns


def _find_beside(
    source: Source, beside: Mapping[str, UsedCoding], optional: Collection[str], known: set[str]
) -> Iterator[tuple[str, tuple[str, UsedCoding]]]:
    """Yield each role that the source has a column for, with that column's name and coding."""
    for role, used in beside.items():
        try:
            (own,) = _find_columns(source, [used.name], known)
        except DataError as error:
            if role not in optional:
                raise DataError(f"{error} The model needs it as the {role}.") from None
        else:
            yield role, (own, used)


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
