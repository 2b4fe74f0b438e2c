"""Parquet, Feather and JSON lines: the formats that polars scans, whose columns have types."""

import glob
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from ..messages import DataError, Note, damaged, first_line
from ..parse.columns import is_typed_date
from .column_names import column_names
from .pieces import (
    FAR_DATE,
    Batches,
    FramePiece,
    Opened,
    ReadOptions,
    Wanted,
    batch_rows,
    evened,
    piece_rows,
    to_polars,
)

Scan = Callable[[], pl.LazyFrame]
Fault = Callable[[str, BaseException], DataError]


@dataclass(frozen=True)
class ScannedPiece:
    """A range of a file's rows. `fault` words the error for a file that cannot be decoded."""

    scan: Scan
    fault: Fault
    name: str
    columns: tuple[str, ...]
    start: int
    rows: int

    def batches(self, columns: Wanted = None, notes: list[Note] | None = None) -> Batches:
        wanted = self.columns if columns is None else columns
        position = {name: j for j, name in enumerate(self.columns)}
        with _faults_named(self.name, self.fault):
            query = self.scan().select(pl.nth(position[name]).alias(name) for name in wanted)
            rows = query.slice(self.start, self.rows)
            yield from evened(rows.collect_batches(), batch_rows(len(wanted)))


def open_parquet(path: Path, name: str, options: ReadOptions) -> Opened:
    scan = partial(pl.scan_parquet, path, glob=False, hive_partitioning=False)
    with _faults_named(name, damaged):
        schema = scan().collect_schema()
    # Spark's INT96 times pass for nanoseconds, which end in the year 2262.
    if coarser := {
        column: pl.Datetime("us", dtype.time_zone)
        for column, dtype in schema.items()
        if isinstance(dtype, pl.Datetime) and dtype.time_unit == "ns"
    }:
        casting = pl.ScanCastOptions(datetime_cast="nanosecond-downcast")
        scan = partial(scan, schema={**schema, **coarser}, cast_options=casting)
    opened = _open_scan(scan, damaged, name)
    names = zip(opened.columns, schema, strict=True)
    respelled = [column for column, own in names if own in coarser]
    newly_read = frozenset(itertools.product(respelled, ("categorical", FAR_DATE)))
    return replace(opened, newly_read=newly_read)


def open_feather(path: Path, name: str, options: ReadOptions) -> Opened:
    scan = partial(pl.scan_ipc, path, glob=False, hive_partitioning=False)
    return _open_scan(scan, _not_feather, name)


def open_json(path: Path, name: str, options: ReadOptions) -> Opened:
    """Open JSON lines, or one list of objects. Every row has its say in the columns' types."""
    with path.open("rb") as file:
        is_list = file.read(1_000).lstrip().startswith(b"[")
    with _faults_named(name, _not_json):
        if is_list:
            frame = to_polars(pl.read_json(path, infer_schema_length=None))
            return Opened(name, tuple(frame.columns), (FramePiece(frame, name),), frame.height)
        scan = partial(pl.scan_ndjson, glob.escape(str(path)))
        schema = scan(infer_schema_length=None).collect_schema()
    if all(dtype.is_nested() for dtype in schema.values()):
        raise _not_json(name, ValueError("it holds only lists and objects"))
    # A line can be found only by reading those before it.
    return _open_scan(partial(scan, schema=schema), _not_json, name, can_seek=False)


def _open_scan(scan: Scan, fault: Fault, name: str, can_seek: bool = True) -> Opened:
    with _faults_named(name, fault):
        schema = scan().collect_schema()
        columns = column_names(schema.names())
        rows = scan().select(pl.len()).collect().item()
    step = piece_rows(len(columns)) if can_seek else max(rows, 1)
    pieces = tuple(
        ScannedPiece(scan, fault, name, columns, start, min(step, rows - start))
        for start in range(0, rows, step)
    )
    dates = frozenset(itertools.compress(columns, map(is_typed_date, schema.dtypes())))
    return Opened(name, columns, pieces, rows, typed_dates=dates)


@contextmanager
def _faults_named(name: str, fault: Fault) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DataError(
            f"{name} cannot be found. On a cluster, every worker needs it at the same path, and"
            " not compressed."
        ) from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise fault(name, error) from None


def _not_feather(name: str, error: BaseException) -> DataError:
    return DataError(
        f"{name} is truncated, or is not Feather version 2 ({first_line(error)}). Write it again,"
        " as Feather or Parquet."
    )


def _not_json(name: str, error: BaseException) -> DataError:
    return DataError(
        f"{name} is not a table in JSON ({first_line(error)}). Write one object for each row, with"
        " null in place of NaN, in UTF-8 with no byte order mark."
    )
