"""A table, wherever it is kept, as pieces that can be read in batches any number of times."""

import codecs
import io
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from ..messages import MOST_CHOICES, DataError, Note, listed, quoted
from ..parse.columns import is_typed_date
from ..parse.numbers import COMMA, POINT
from .column_names import NameFinder
from .compression import errors_named, temporary_copy
from .file_names import FoundFile, Keys, find_files, folder_keys
from .formats import open_file
from .layout import HEAD_ROWS
from .pieces import Batches, FramePiece, Opened, Piece, ReadOptions, Wanted, pieces_of, to_polars
from .text_parts import parts_of
from .text_rows import TextPiece

# What pandas and Dask call an index that has no name, when they store it.
_STORED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
# No header lies lower than the last row of a spreadsheet.
_LAST_ROW = 2**20


@dataclass(frozen=True)
class Source(Opened):
    """A frame, or opened files put end to end. The separator and header are the first file's.

    The `spare` columns are found and read by name, but are not among `columns`, from which
    features are taken: a stored index other than of dates, R's row names, or a folder such as run=3
    above every file. `newly_read` covers all the files, and `is_workbook` is true if any is one.
    """

    found: tuple[FoundFile, ...] = ()
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (it is frozen)
    spare: tuple[str, ...] = ()
    files: tuple["Source", ...] = ()

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(file.path for file in self.found)

    def by_file(self) -> Iterator["Source"]:
        """Yield each file as a table with these columns; a lone file or frame yields itself."""
        yield from self.files or (self,)

    @property
    def decimal(self) -> str:
        """The decimal mark to expect before any cell has been seen."""
        return self.options.decimal or (COMMA if self.separator == ";" else POINT)

    def batches(self, columns: Wanted = None, notes: list[Note] | None = None) -> Batches:
        for piece in self.pieces:
            yield from piece.batches(columns, notes)

    def shared_out(self) -> "Source":
        """Return the same with large text files in parts. Finding the cuts takes a quick pass."""
        return replace(self, pieces=tuple(part for piece in self.pieces for part in _parts(piece)))

    def opening_cells(self, name: str) -> pl.Series:
        """Return a column's first cells, for a guess. The pieces must be in this process."""
        if name in self.first_cells:
            return pl.Series(name, self.first_cells[name], pl.String)
        return next(
            (frame[name].head(HEAD_ROWS) for frame in self.batches([name])), pl.Series(name)
        )

    def spare_note(self, name: str) -> list[Note]:
        """Say that a spare column is no feature. R's row names have a note from their file."""
        if _STORED_INDEX.fullmatch(name):
            what = "is a stored index"
        elif any(name in file.keys for file in self.found):
            what = "names a folder above every file"
        else:
            return []
        message = f"{quoted(name)} {what}, and was left out. Name it in --features to use it."
        return [Note("layout", name, message)]

    def header_notes(self) -> list[Note]:
        """Say if a row of data seems to have been taken for the header."""
        message = f"The header of {self.name} looks like data. If it is, pass --no-header."
        return [Note("layout", None, message)] if self.header_is_data else []

    @cached_property
    def names(self) -> NameFinder:
        return NameFinder(self.columns + self.spare)

    def find(self, name: str) -> str:
        """Return the column of this name, whatever its case and spacing, or raise."""
        if (found := self.names.find(name)) is not None:
            return found
        nearest = self.names.nearest(name)
        if word := NameFinder(list(self.rows_by_name)).find(name):
            row = self.rows_by_name[word]
            advice = f"Row {row} has that name. If it is the header, pass --header-row {row}."
        elif self.header_is_data:
            advice = "Its first row looks like data: if it has no header, pass --no-header."
        elif len(self.columns) == 1 and self.separator and name in self.columns[0]:
            advice = f"It was read as one column, {quoted(self.columns[0])}. Is --sep needed?"
        elif nearest is not None:
            advice = f"Did you mean {quoted(nearest)}?"
        else:
            advice = f"Its columns are {listed(self.columns, MOST_CHOICES)}."
        raise DataError(f"{self.name} has no column {quoted(name)}. {advice}")


@dataclass(frozen=True)
class _Conformed:
    """A piece whose file spells the table's names in its own way, or leaves some to `constants`."""

    piece: Piece
    own_names: dict[str, str]
    constants: Keys

    def batches(self, columns: Wanted = None, notes: list[Note] | None = None) -> Batches:
        names = [*self.own_names, *self.constants] if columns is None else list(columns)
        # One stored column is read in any case, to count the rows.
        stored = [name for name in names if name in self.own_names] or [*self.own_names][:1]
        own = [self.own_names[name] for name in stored]
        constants = [pl.lit(value, pl.String).alias(key) for key, value in self.constants.items()]
        for frame in self.piece.batches(None if columns is None else own, notes):
            renamed = frame[own]
            renamed.columns = stored
            yield renamed.with_columns(constants)[names]


def _parts(piece: Piece) -> Sequence[Piece]:
    if isinstance(piece, _Conformed):
        return [replace(piece, piece=part) for part in _parts(piece.piece)]
    return parts_of(piece) if isinstance(piece, TextPiece) else [piece]


def open_source(
    data: Any, options: ReadOptions | None = None, needed: Collection[str] | None = None
) -> Source:
    """Open a path, glob or folder, a list of those, "-", an open file, or a data frame.

    If only some columns are `needed`, files with headers may differ in the others.
    """
    options = options or ReadOptions()
    _check_options(options)
    if isinstance(data, Source):
        return data
    if isinstance(data, pl.DataFrame | pl.LazyFrame) or hasattr(data, "iloc"):
        if getattr(data, "ndim", 2) != 2:
            raise DataError("The data is a single column or row. Pass a data frame.")
        frame = to_polars(data)
        piece = FramePiece(frame)
        dates = [name for name, dtype in frame.schema.items() if is_typed_date(dtype)]
        columns, spare = _without_index(frame.columns, dates)
        return Source(piece.name, columns, (piece,), frame.height, options=options, spare=spare)
    if isinstance(data, io.StringIO):
        data = io.BytesIO(data.read().encode())
    if isinstance(data, io.IOBase):
        return _spooled(getattr(data, "buffer", data), "the input", options)
    named = list(data) if isinstance(data, list | tuple) else [data]
    if not named or not all(isinstance(name, str | os.PathLike) for name in named):
        raise DataError(
            f"The data is of type {type(data).__name__}. Pass a path, a glob, or a pandas or"
            " polars data frame."
        )
    return _open_named([os.fsdecode(name) for name in named], options, needed)


def _open_named(names: list[str], options: ReadOptions, needed: Collection[str] | None) -> Source:
    if names == ["-"]:
        return _spooled(sys.stdin.buffer, "standard input", options)
    if len(names) == 1 and (Path(names[0]).is_fifo() or Path(names[0]).is_char_device()):
        with Path(names[0]).open("rb") as pipe:
            return _spooled(pipe, names[0], options)
    notes: list[Note] = []
    found = {file.path: file for name in names for file in find_files(name, notes)}
    opened = {file: open_file(path, str(path), options) for path, file in found.items()}
    label = names[0] if len(names) == 1 else f"{names[0]} (with {len(names) - 1} more)"
    source = _joined(opened, label, options, None if options.no_header else needed)
    return replace(source, notes=(*notes, *source.notes))


def _check_options(options: ReadOptions) -> None:
    if options.decimal not in (None, POINT, COMMA):
        raise DataError(f'--decimal takes "." or ",", not {quoted(str(options.decimal))}.')
    if (row := options.header_row) is not None:
        if isinstance(row, bool) or not isinstance(row, Integral) or not 1 <= row <= _LAST_ROW:
            raise DataError(f"--header-row takes a row's number, from 1, not {quoted(str(row))}.")
        if options.no_header:
            raise DataError("--header-row and --no-header contradict each other. Give only one.")
    if options.encoding:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=codecs.lookup(options.encoding).name)
        except LookupError:
            raise DataError(
                f"--encoding {quoted(options.encoding)} is not known. Try utf-8, utf-16, cp1252"
                " or gbk."
            ) from None


def _spooled(stream: BinaryIO | Any, name: str, options: ReadOptions) -> Source:
    """Open a copy of a stream, since a table is read more than once."""
    with errors_named(name):
        path = temporary_copy(stream)
    return _joined({FoundFile(path): open_file(path, name, options)}, name, options)


def without_header(source: Source) -> Source:
    """Open a source's files again, taking their first rows as data."""
    options = replace(source.options, no_header=True)
    opened = {
        found: open_file(found.path, file.name, options)
        for found, file in zip(source.found, source.by_file(), strict=True)
    }
    return _joined(opened, source.name, options)


def _without_index(
    names: Sequence[str], dates: Collection[str], row_names: str | None = None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of the columns proper, and those of a stored index or of R's row names."""
    index = tuple(
        name
        for name in names
        if name == row_names or (_STORED_INDEX.fullmatch(name) and name not in dates)
    )
    return tuple(name for name in names if name not in index), index


def _joined(
    opened: dict[FoundFile, Opened],
    name: str,
    options: ReadOptions,
    needed: Collection[str] | None = None,
) -> Source:
    """Put files end to end. They must have the same columns, or the `needed` ones, in any order."""
    first = next(iter(opened.values()))
    columns, spare = _all_columns(opened)
    optional = set(spare)
    if needed is not None:
        columns = _with_further_columns(columns, spare, opened.values())
        optional |= set(columns) - set(map(NameFinder(columns).find, needed))
    names = NameFinder(columns + spare)
    no_keys: Keys = {key: None for found in opened for key in found.keys}
    files = tuple(
        replace(
            Source(**vars(file), found=(found,), options=options, spare=spare),
            columns=columns,
            pieces=_conformed(file, no_keys | found.keys, columns + spare, optional, first),
            newly_read=frozenset((names.find(own) or own, kind) for own, kind in file.newly_read),
        )
        for found, file in opened.items()
    )
    if len(files) == 1:
        return files[0]
    estimates = [file.estimated_rows for file in files]
    return replace(
        files[0],
        name=name,
        pieces=tuple(pieces_of(files)),
        estimated_rows=None if None in estimates else sum(rows or 0 for rows in estimates),
        notes=tuple(note for file in files for note in file.notes),
        found=tuple(opened),
        files=files,
        is_workbook=any(file.is_workbook for file in files),
        newly_read=frozenset(pair for file in files for pair in file.newly_read),
    )


def _all_columns(opened: dict[FoundFile, Opened]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the first file's columns followed by the folders', and the spare columns.

    A folder in a name that the user gave counts if it tells files apart, as after a shell's glob.
    """
    parted = [_without_index(f.columns, f.typed_dates, f.row_names) for f in opened.values()]
    stored = parted[0][0]
    index = {name: None for _, names in parted for name in names if name not in stored}
    each_files_keys, names = [found.keys for found in opened], NameFinder(stored)
    keys = {key: None for keys in each_files_keys for key in keys if names.find(key) is None}
    below = {key for found in opened for key in folder_keys(found.found_folders)}
    telling = [k for k in keys if k in below or len({own.get(k) for own in each_files_keys}) > 1]
    return (*stored, *telling), (*index, *(key for key in keys if key not in telling))


def _with_further_columns(
    columns: tuple[str, ...], spare: tuple[str, ...], files: Iterable[Opened]
) -> tuple[str, ...]:
    """Add the columns that only later files have."""
    for header in dict.fromkeys(file.columns for file in files):
        known = NameFinder(columns + spare)
        columns += tuple(name for name in header if known.find(name) is None)
    return columns


def _conformed(
    file: Opened, keys: Keys, columns: tuple[str, ...], optional: set[str], first: Opened
) -> tuple[Piece, ...]:
    """Return a file's pieces with the table's columns, of which it may lack the `optional` ones."""
    if file.columns == columns:
        return file.pieces
    names, wanted = NameFinder(file.columns), set(columns)
    own_names = {
        name: own
        for name in columns
        if (own := names.find(name)) and (own == name or own not in wanted)
    }
    key_names = NameFinder(list(keys))
    key_of = {name: key_names.find(name) for name in columns if name not in own_names}
    constants = {name: keys[key] if key else None for name, key in key_of.items()}
    lacking = [name for name, key in key_of.items() if not key and name not in optional]
    extra = sorted(set(file.columns) - set(own_names.values()))
    if lacking or extra:
        differences = [f"lacks {listed(lacking)}"] if lacking else []
        differences += [f"adds {listed(extra)}"] if extra else []
        advice = "Mend that file, or leave it out."
        if file.header_is_data or first.header_is_data:
            advice = "If the files have no header, pass --no-header."
        other = "a later file" if file is first else first.name
        raise DataError(
            f"The columns of {file.name} differ from those of {other}: it"
            f" {' and '.join(differences)}. {advice}"
        )
    return tuple(_Conformed(piece, own_names, constants) for piece in file.pieces)
