"""Pieces of a table that can be read alone, the file that they come from, and frames as pieces."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Protocol, TypeVar

import polars as pl

from ..messages import DataError, Note
from .column_names import column_names

# Cells in a batch: enough to hide the cost of each call, few enough to be small beside memory.
BATCH_CELLS = 4_000_000
_FEWEST_BATCH_ROWS = 64
# Cells in a piece of a Parquet or Feather file: this bounds how far polars reads ahead, and lets
# a cluster share one file out.
PIECE_CELLS = 64_000_000
# A batch costs tens of milliseconds however small it is. So small files are joined, up to this
# many cells or files, which still leaves a cluster several pieces to share.
JOINED_CELLS, MOST_JOINED = 500_000, 250

FAR_DATE = "far date"

Wanted = Sequence[str] | None  # Some columns, or None for all.
Batches = Iterator[pl.DataFrame]


@dataclass(frozen=True)
class ReadOptions:
    """The user's word on how a file was saved. What is None is found from the file."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    no_header: bool = False
    header_row: int | None = None


class Piece(Protocol):
    """Some consecutive rows of a table. It can be pickled, and read any number of times."""

    def batches(self, columns: Wanted = None, notes: list[Note] | None = None) -> Batches:
        """Yield the rows in order, and append to `notes` what reading them turns up."""


@dataclass(frozen=True)
class Opened:
    """What opening a file reveals. Cells from text files are raw text.

    `row_names` is the column that holds R's, and `rows_by_name` is as for `Layout`.
    `newly_read` pairs a column with each kind of coding for which a reader of model format 1
    would get its cells wrong. The kind `FAR_DATE` is a date that nanoseconds cannot hold.
    `first_cells` has a few of each column's, if opening came across them. They serve for guesses.
    """

    name: str
    columns: tuple[str, ...]
    pieces: tuple[Piece, ...]
    estimated_rows: int | None = None
    notes: tuple[Note, ...] = ()
    separator: str | None = None
    header_is_data: bool = False
    rows_by_name: Mapping[str, int] = field(default_factory=dict)
    row_names: str | None = None
    typed_dates: frozenset[str] = frozenset()
    is_workbook: bool = False
    newly_read: frozenset[tuple[str, str]] = frozenset()
    first_cells: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


File = TypeVar("File", bound=Opened)


def batch_rows(width: int) -> int:
    return max(BATCH_CELLS // max(width, 1), _FEWEST_BATCH_ROWS)


def piece_rows(width: int) -> int:
    """Return a power of two: row groups often are one, and one that is split is decoded twice."""
    return 1 << int(math.log2(max(PIECE_CELLS / max(width, 1), 1)))


def selected(frame: pl.DataFrame, columns: Wanted) -> pl.DataFrame:
    return frame if columns is None else frame[list(columns)]


def evened(frames: Iterable[pl.DataFrame], rows: int) -> Batches:
    """Join small frames of the same types, and cut large ones. The others pass with no copy."""
    for _, alike in groupby(frames, lambda frame: frame.dtypes):
        held, count = [], 0
        for frame in alike:
            held.append(frame)
            count += frame.height
            if 2 * count >= rows:
                joined = pl.concat(held, rechunk=len(held) > 1)
                held, count = [], 0
                yield from joined.iter_slices(2 * rows)
        if held:
            yield pl.concat(held, rechunk=True)


@dataclass(frozen=True)
class JoinedPiece:
    """The pieces of some small files, whose rows share batches."""

    pieces: tuple[Piece, ...]
    width: int

    def batches(self, columns: Wanted = None, notes: list[Note] | None = None) -> Batches:
        frames = (frame for piece in self.pieces for frame in piece.batches(columns, notes))
        yield from evened(frames, batch_rows(self.width))


def runs_of(files: Iterable[File]) -> Iterator[list[File]]:
    """Yield the files in order: small ones several at a time, and any other alone."""
    run: list[File] = []
    cells = 0.0
    for file in files:
        size = math.inf if file.estimated_rows is None else file.estimated_rows * len(file.columns)
        if run and (cells + size > JOINED_CELLS or len(run) >= MOST_JOINED):
            yield run
            run, cells = [], 0
        run.append(file)
        cells += size
    if run:
        yield run


def pieces_of(files: Iterable[Opened]) -> Iterator[Piece]:
    """Yield the pieces of files that are end to end, with each run of small ones as one."""
    for run in runs_of(files):
        pieces = tuple(piece for file in run for piece in file.pieces)
        yield from pieces if len(run) == 1 else [JoinedPiece(pieces, len(run[0].columns))]


@dataclass(frozen=True, eq=False)
class FramePiece:
    """Rows in memory."""

    frame: pl.DataFrame
    name: str = "the data"

    def batches(self, columns: Wanted = None, notes: list[Note] | None = None) -> Batches:
        frame = selected(self.frame, columns)
        yield from frame.iter_slices(batch_rows(frame.width))


def to_polars(data: Any) -> pl.DataFrame:
    """Return a pandas or polars frame as a polars frame, with names as a file's would be."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame):
        columns = data.get_columns()
    else:
        columns = [_from_pandas(column) for _, column in data.items()]
    names = column_names(data.columns)
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def _from_pandas(column: Any) -> pl.Series:
    """Convert one column without pyarrow, and whatever mixture of objects it holds."""
    kind = column.dtype.kind
    if kind == "M":
        # Arrow's dates have no zone to ask for.
        has_zone = "tz" in str(column.dtype) or getattr(column.dtype, "tz", None)
        local = column.dt.tz_localize(None) if has_zone else column
        return pl.Series(local.astype("datetime64[us]").to_numpy())
    if kind == "m":
        return pl.Series(column.to_numpy(dtype="timedelta64[us]"))
    if kind == "f":
        return pl.Series(column.to_numpy(na_value=float("nan")))
    absent = column.isna().to_numpy()
    if kind in "iub":
        dtype = getattr(column.dtype, "numpy_dtype", getattr(column.dtype, "subtype", column.dtype))
        values = pl.Series(column.to_numpy(dtype=dtype, na_value=False if kind == "b" else 0))
        return values.set(pl.Series(absent), None) if absent.any() else values
    cells = zip(column.to_numpy(dtype=object), absent, strict=True)
    text = pl.Series([None if gone else _object_text(c) for c, gone in cells], dtype=pl.String)
    return text.cast(pl.Categorical) if column.dtype.name == "category" else text


def _object_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def readable(data: Any) -> Any:
    """Return a dictionary of cells or columns, or a list of rows, as a frame. Leave the rest."""
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        data = {name: [row.get(name) for row in data] for name in names}
    if not isinstance(data, Mapping):
        return data
    try:
        return pl.DataFrame({str(name): cells for name, cells in data.items()}, strict=False)
    except pl.exceptions.ShapeError:
        raise DataError("The dictionary's columns must all have the same length.") from None
