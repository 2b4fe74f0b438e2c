"""The rules for one cell, shared by the pass that learns the columns and those that code them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

import polars as pl

from .dates import DATE_STYLES, PERIOD, day_text, read_dates, typed_seconds
from .durations import HOURS_FIRST, read_durations
from .numbers import read_numbers

Column = TypeVar("Column")
Rule = TypeVar("Rule", bound=Hashable)

# In a column of numbers or dates these say "no value". In a column of text each is a level.
MARKERS = (
    *("?", "??", "-", "--", "---", "–", "—", ".", "..", "...", "*", "/", "\\n", "<na>", "nat"),
    *("na", "n/a", "n.a.", "n.a", "nan", "null", "none", "nil", "missing", "unknown", "n.d."),
    *("inf", "-inf", "+inf", "infinity", "-infinity", "无", "未知", "暂无", "缺失"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#error!", "#nv"),
    *("#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#getting_data"),
)
PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}\N{ZERO WIDTH SPACE}\ufeff"


def trimmed(cell: pl.Expr) -> pl.Expr:
    """Return a text cell without its padding, in composed Unicode form, or null if empty."""
    spaced = cell.str.replace_all("\N{NO-BREAK SPACE}", " ", literal=True)
    return spaced.str.strip_chars(PADDING).str.normalize("NFC").replace("", None)


def level_key(cell: pl.Expr, keep_case: bool = False) -> pl.Expr:
    """Return what two spellings of one level have in common: " Oslo" and "oslo", 2.0 and 2."""
    text = trimmed(cell) if keep_case else trimmed(cell).str.to_lowercase()
    return text.str.replace(r"^(-?[0-9]+)\.0$", "${1}")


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


def plain_types(frame: pl.DataFrame) -> pl.DataFrame:
    """Return a frame in which every column that is neither numbers nor dates is text."""
    return pl.DataFrame([column if is_typed(column.dtype) else as_text(column) for column in frame])


def typed_values(column: pl.Series) -> pl.Series:
    """Return a typed column as floats: dates and durations in seconds. NaN is left in."""
    if is_typed_date(column.dtype):
        return typed_seconds(column)
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    return column if column.dtype == pl.Float64 else column.cast(pl.Float64)


@lru_cache
def missing_codes(
    missing: tuple[str, ...], keep_case: bool = False
) -> tuple[list[str], list[float]]:
    """Return the user's codes for "no value" as level keys, and those that are numbers."""
    if not missing:
        return [], []
    codes = pl.Series("cell", missing, pl.String)
    keys = pl.select(level_key(pl.lit(codes), keep_case)).to_series().drop_nulls().to_list()
    # These are how a database or a workbook spells a date that is a code.
    days = [day_text(seconds) for seconds in missing_dates(missing) if not seconds % 86_400]
    keys += [day + clock for day in days for clock in ("", " 00:00:00")]
    return list(dict.fromkeys(keys)), read_numbers(codes)["value"].drop_nulls().to_list()


@lru_cache
def missing_dates(missing: tuple[str, ...]) -> list[float]:
    """Return the user's codes for "no value" that are dates, in seconds."""
    if not missing:
        return []
    read = read_dates(pl.Series(missing, dtype=pl.String))
    return read.filter(pl.col("other").is_null())["value"].drop_nulls().to_list()


@lru_cache
def missing_minutes(missing: tuple[str, ...], style: str = HOURS_FIRST) -> list[float]:
    """Return the user's codes for "no value" that are lengths of time or numbers, in minutes."""
    codes = pl.Series(missing, dtype=pl.String)
    lengths = read_durations(codes, style)["minutes"]
    return lengths.fill_null(read_numbers(codes)["value"]).drop_nulls().to_list()


def read_cells(
    cells: pl.Series, missing: tuple[str, ...], decimal: str, dates: bool = True
) -> pl.DataFrame:
    """Read text cells as numbers or, failing that, dates. See `read_numbers` for the columns.

    Adds `key`, the level key of a short cell that is neither, and `absent`, true for an empty cell
    or one of the `missing` codes, which has no reading. `decimal` only serves to find those.
    """
    read = read_numbers(cells)
    if dates:
        read = _with_dates(read, cells)
    keys, numbers = missing_codes(missing)
    if not missing and not read["value"].null_count():
        return read.with_columns(cell=cells, key=pl.lit(None, pl.String), absent=False)
    no_value = pl.col("value").is_null()
    # The key is only compared with markers and codes, so a longer cell is spared the work.
    longest = max(len(text.encode()) for text in (*MARKERS, *missing, *keys)) + len(".0")
    text = pl.col("text")
    is_short = text.str.len_bytes() <= longest
    read = (
        read.with_columns(cell=cells)
        .with_columns(text=pl.when(no_value | bool(missing)).then("cell").str.strip_chars(PADDING))
        .with_columns(
            key=pl.when(is_short).then(level_key(pl.when(is_short).then(text))).otherwise(text)
        )
        .drop("text")
    )
    absent = no_value & pl.col("key").is_null()
    if not missing:
        return read.with_columns(absent=absent)
    is_code = (
        pl.when(pl.col("style").is_in(DATE_STYLES))
        .then(pl.col("value").is_in(missing_dates(missing)) & pl.col("other").is_null())
        .otherwise(reading(decimal).is_in(numbers))
    )
    absent |= pl.col("key").is_in(keys).fill_null(False) | is_code.fill_null(False)
    return read.with_columns(absent=absent).with_columns(
        pl.when(~pl.col("absent"))
        .then(pl.col("value", "other", "style", "unit", "symbol"))
        .name.keep()
    )


def _with_dates(numbers: pl.DataFrame, cells: pl.Series) -> pl.DataFrame:
    """Put the reading of each cell that is a date in the place of its reading as a number."""
    unread = numbers["value"].is_null() & cells.is_not_null()
    if numbers["unit"].count():
        unread |= numbers["unit"].str.contains(PERIOD).fill_null(False)
    if not unread.any():
        return numbers
    dates = read_dates(cells.zip_with(unread, cells.clear(len(cells))))
    is_date = dates["value"].is_not_null()
    read = numbers.select(pl.when(~is_date).then(pl.all()).name.keep())
    return read.with_columns(read[c.name].fill_null(c.cast(read[c.name].dtype)) for c in dates)


def reading(style: str | pl.Expr) -> pl.Expr:
    """Return the value of each cell in a column with this decimal mark or date order."""
    takes_other = pl.col("other").is_not_null() & (pl.col("style") != style)
    return pl.when(takes_other).then("other").otherwise("value")


def by_rule(columns: Iterable[Column], rule: Callable[[Column], Rule]) -> dict[Rule, list[Column]]:
    """Group the columns that are read by the same rule, and so can be stacked."""
    groups: dict[Rule, list[Column]] = {}
    for column in columns:
        groups.setdefault(rule(column), []).append(column)
    return groups


def stacked(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Return columns end to end as text (`column`, `cell`), so that one query serves them all."""
    cells = pl.concat([as_text(frame[name]).alias("cell") for name in names])
    position = pl.int_range(len(cells), dtype=pl.UInt32, eager=True) // max(frame.height, 1)
    return pl.DataFrame({"column": position, "cell": cells})
