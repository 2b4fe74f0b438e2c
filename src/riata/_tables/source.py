"""A table, wherever it is kept, as pieces that can be read in batches any number of times."""

import atexit
import codecs
import glob
import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from .excel import open_excel
from .messages import DataError, Names, Note, listed, quoted
from .numbers import COMMA, POINT
from .pieces import FramePiece, Opened, Piece, ReadOptions, open_parquet, to_polars
from .text_files import open_text

_PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
_EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_OTHER_SUFFIXES = (
    *(".zip", ".7z", ".bz2", ".xz", ".zst", ".json", ".jsonl", ".ndjson", ".feather", ".arrow"),
    *(".pkl", ".npy", ".npz", ".dta", ".sav", ".rds", ".sqlite", ".db"),
)
# In a folder, .txt is data only when nothing else is: it is more often a read-me.
_FOLDER_SUFFIXES = (
    (*_PARQUET_SUFFIXES, ".csv", ".tsv", ".csv.gz", ".tsv.gz"),
    (".txt", ".txt.gz", ".dat", ".data", *_EXCEL_SUFFIXES),
)


@dataclass(frozen=True)
class Source:
    """A table's columns and pieces. Cells from text files and workbooks are raw text."""

    name: str
    columns: tuple[str, ...]
    pieces: tuple[Piece, ...]
    estimated_rows: int | None = None
    notes: tuple[Note, ...] = ()
    paths: tuple[Path, ...] = ()
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (it is frozen)
    separator: str | None = None
    header_is_data: bool = False
    files: tuple["Source", ...] = ()

    def by_file(self) -> Iterator["Source"]:
        """Yield each file as a table with these columns; a lone file or frame yields itself."""
        yield from self.files or (self,)

    @property
    def decimal(self) -> str:
        """The decimal mark to expect before any cell has been seen."""
        return self.options.decimal or (COMMA if self.separator == ";" else POINT)

    def batches(
        self, columns: Sequence[str] | None = None, notes: list[Note] | None = None
    ) -> Iterator[pl.DataFrame]:
        for piece in self.pieces:
            yield from piece.batches(columns, notes)

    @cached_property
    def names(self) -> Names:
        return Names(self.columns)

    def find(self, name: str) -> str:
        """Return the column of this name, whatever its case and spacing, or raise."""
        if (found := self.names.find(name)) is not None:
            return found
        nearest = self.names.nearest(name)
        if self.header_is_data:
            advice = "Its first row looks like data: if it has no header, pass --no-header."
        elif len(self.columns) == 1 and self.separator and name in self.columns[0]:
            advice = f"It was read as one column, {quoted(self.columns[0])}. Is --sep needed?"
        elif nearest is not None:
            advice = f"Did you mean {quoted(nearest)}?"
        else:
            advice = f"Its columns are {listed(self.columns, most=12)}."
        raise DataError(f"{self.name} has no column {quoted(name)}. {advice}")


@dataclass(frozen=True)
class _Renamed:
    """A piece whose file spells the table's column names in its own way."""

    piece: Piece
    own_names: dict[str, str]

    def batches(
        self, columns: Sequence[str] | None = None, notes: list[Note] | None = None
    ) -> Iterator[pl.DataFrame]:
        names = list(self.own_names if columns is None else columns)
        for frame in self.piece.batches([self.own_names[name] for name in names], notes):
            frame.columns = names
            yield frame


def open_source(data: Any, options: ReadOptions | None = None) -> Source:
    """Open a path, glob or folder, a list of those, "-", an open file, or a data frame."""
    options = options or ReadOptions()
    _check(options)
    if isinstance(data, Source):
        return data
    if isinstance(data, pl.DataFrame | pl.LazyFrame) or hasattr(data, "iloc"):
        if getattr(data, "ndim", 2) != 2:
            raise DataError("The data is a single column or row. Pass a data frame.")
        frame = to_polars(data)
        piece = FramePiece(frame)
        return Source(piece.name, tuple(frame.columns), (piece,), frame.height, options=options)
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
    names = [os.fsdecode(name) for name in named]
    if names == ["-"]:
        return _spooled(sys.stdin.buffer, "standard input", options)
    if len(names) == 1 and (Path(names[0]).is_fifo() or Path(names[0]).is_char_device()):
        with Path(names[0]).open("rb") as pipe:
            return _spooled(pipe, names[0], options)
    files = {path: folders for name in names for path, folders in _expand(name)}
    opened = {path: _open_file(path, str(path), keys, options) for path, keys in files.items()}
    label = names[0] if len(names) == 1 else f"{names[0]} (with {len(names) - 1} more)"
    return _joined(opened, label, options)


def _check(options: ReadOptions) -> None:
    if options.decimal not in (None, POINT, COMMA):
        raise DataError(f'--decimal takes "." or ",", not {quoted(str(options.decimal))}.')
    if options.encoding:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=codecs.lookup(options.encoding).name)
        except LookupError:
            raise DataError(
                f"--encoding {quoted(options.encoding)} is not known. Try utf-8, utf-16, cp1252"
                " or gbk."
            ) from None


def _spooled(stream: BinaryIO | Any, name: str, options: ReadOptions) -> Source:
    """Copy a stream, which can be read only once, to a file that goes when the process ends."""
    folder = tempfile.mkdtemp(prefix="riata-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder, "input")
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return _joined({path: _open_file(path, name, (), options)}, name, options)


def without_header(source: Source) -> Source:
    """Open a source's files again, taking their first rows as data."""
    options, alone = replace(source.options, no_header=True), len(source.paths) == 1
    files = {p: _open_file(p, source.name if alone else str(p), (), options) for p in source.paths}
    return _joined(files, source.name, options)


def _expand(name: str) -> list[tuple[Path, tuple[str, ...]]]:
    """Return the files that a name stands for, each with the folders between the two."""
    root = Path(name).expanduser()
    if root.is_file():
        return [(root, ())]
    if root.is_dir():
        visible = [
            path
            for path in root.rglob("*")
            if not any(part.startswith((".", "_", "~$")) for part in path.relative_to(root).parts)
            and path.is_file()
        ]
        for suffixes in _FOLDER_SUFFIXES:
            if paths := [path for path in visible if path.name.lower().endswith(suffixes)]:
                return [(path, path.relative_to(root).parts[:-1]) for path in _in_order(paths)]
        raise DataError(f"The folder {name} holds no CSV, Parquet or Excel files.")
    matches = [Path(match) for match in glob.glob(str(root), recursive=True)]  # noqa: PTH207
    if paths := [path for path in matches if path.is_file()]:
        fixed = next(i for i, part in enumerate(root.parts) if re.search(r"[*?[]", part))
        return [(path, path.parts[fixed:-1]) for path in _in_order(paths)]
    raise DataError(f"No file matches {name}." if "*" in name else f"{name} does not exist.")


def _in_order(paths: list[Path]) -> list[Path]:
    """Sort part-2 before part-10, which is the order in which they were written."""
    return sorted(
        paths, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)), path)
    )


def _open_file(path: Path, name: str, folders: Sequence[str], options: ReadOptions) -> Opened:
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror}.") from None
    if not start:
        raise DataError(f"{name} is empty.")
    if start == b"PAR1" or path.suffix.lower() in _PARQUET_SUFFIXES:
        return open_parquet(path.absolute(), name, folders)
    if path.suffix.lower() in _OTHER_SUFFIXES:
        raise DataError(
            f"{name} is a {path.suffix} file, which Riata does not read. Unpack it, or save the"
            " table as CSV, Parquet or Excel."
        )
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return open_excel(path, name, options)
    return open_text(path.absolute(), name, options)


def _joined(opened: dict[Path, Opened], name: str, options: ReadOptions) -> Source:
    """Put files end to end. They must have the same columns, in any order."""
    first = next(iter(opened.values()))
    files = tuple(_in_columns_of(first, file, path, options) for path, file in opened.items())
    if len(files) == 1:
        return files[0]
    estimates = [file.estimated_rows for file in files]
    return replace(
        files[0],
        name=name,
        pieces=tuple(piece for file in files for piece in file.pieces),
        estimated_rows=None if None in estimates else sum(rows or 0 for rows in estimates),
        notes=tuple(note for file in files for note in file.notes),
        paths=tuple(opened),
        files=files,
    )


def _in_columns_of(first: Opened, file: Opened, path: Path, options: ReadOptions) -> Source:
    """Return one file as a table whose columns are named and ordered as the first file's."""
    pieces = file.pieces
    if file.columns != first.columns:
        own_names = _matched_names(file, first)
        pieces = tuple(_Renamed(piece, own_names) for piece in pieces)
    return Source(
        file.name,
        first.columns,
        pieces,
        file.estimated_rows,
        file.notes,
        (path,),
        options,
        file.separator,
        file.header_is_data,
    )


def _matched_names(file: Opened, first: Opened) -> dict[str, str]:
    names = Names(file.columns)
    own_names = {column: names.find(column) or "" for column in first.columns}
    lacking = [column for column, own in own_names.items() if not own]
    extra = sorted(set(file.columns) - set(own_names.values()))
    if lacking or extra:
        differences = [f"lacks {listed(lacking)}"] * bool(lacking)
        differences += [f"adds {listed(extra)}"] * bool(extra)
        raise DataError(
            f"The columns of {file.name} differ from those of {first.name}: it"
            f" {' and '.join(differences)}. Mend that file, or leave it out."
        )
    return own_names
