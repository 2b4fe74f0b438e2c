"""Columns of any type as text or as floats, and stacked so that one query reads them all."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import polars as pl

from riata._runtime.arrays import slices
from riata._runtime.threads import parallel_map

# A stack of this many cells hides the cost of each call, and its numbers stay in cache.
_STACK_CELLS = 100_000
_THREADED_CELLS = 1_000_000

Column = TypeVar("Column")
Result = TypeVar("Result")
Key = TypeVar("Key", bound=Hashable)


def is_typed(dtype: pl.DataType) -> bool:
    """Say whether a column already holds numbers or dates, so that it needs no parsing."""
    return dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Duration)


def is_typed_date(dtype: pl.DataType) -> bool:
    return dtype in (pl.Date, pl.Datetime)


def as_text(column: pl.Series) -> pl.Series:
    """Return a column of any type as text. Whole floats lose their ".0", and NaN is null."""
    dtype = column.dtype
    if dtype == pl.String:
        return column
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, pl.String)
    if dtype == pl.Duration:
        return as_text(typed_values(column))
    if dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def typed_values(column: pl.Series) -> pl.Series:
    """Return a typed column as floats: dates and durations in seconds. NaN is left in.

    A date is whole seconds since 1970, on the wall clock.
    """
    if isinstance(column.dtype, pl.Datetime):
        column = column.dt.replace_time_zone(None)
    if is_typed_date(column.dtype):
        return (column.cast(pl.Datetime("ms")).cast(pl.Int64) // 1000).cast(pl.Float64)
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    return column if column.dtype == pl.Float64 else column.cast(pl.Float64)


def by_rule(columns: Iterable[Column], rule: Callable[[Column], Key]) -> dict[Key, list[Column]]:
    """Group the columns that are read by the same rule, and so can be stacked."""
    groups: dict[Key, list[Column]] = {}
    for column in columns:
        groups.setdefault(rule(column), []).append(column)
    return groups


def end_to_end(columns: Iterable[pl.Series]) -> pl.Series:
    """Return columns as one of text, so that one query serves them all."""
    return pl.concat([as_text(column) for column in columns], rechunk=True).alias("cell")


def stacked(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Return the same, as each `cell` beside the number of its `column`."""
    cells = end_to_end(map(frame.get_column, names))
    position = pl.int_range(len(cells), dtype=pl.UInt32, eager=True) // max(frame.height, 1)
    return pl.DataFrame({"column": position, "cell": cells})


def in_stacks(
    function: Callable[[Sequence[Column]], Result], columns: Sequence[Column], rows: int
) -> list[Result]:
    """Apply a function to runs of columns that are worth stacking, on threads if they are large."""
    runs = [columns[part] for part in slices(len(columns), _STACK_CELLS // max(rows, 1))]
    is_large = rows * len(columns) >= _THREADED_CELLS
    return parallel_map(function, runs) if is_large else list(map(function, runs))
