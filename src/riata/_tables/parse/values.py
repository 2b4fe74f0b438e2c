"""Reading a batch's cells by their columns' stored meaning.

`missing` is the table's codes for "no value". Each coding adds its own.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..codings import SECONDS_PER_YEAR, CategoricalCoding, DateCoding, NumericCoding, UsedCoding
from .cells import (
    MARKERS,
    as_text,
    by_rule,
    is_typed,
    is_typed_date,
    level_key,
    missing_codes,
    missing_dates,
    missing_minutes,
    read_cells,
    reading,
    stacked,
    typed_values,
)
from .dates import DATE_STYLES, DAY_FIRST
from .durations import HOURS_FIRST, read_durations, typed_minutes
from .level_aliases import AFTER_FALSE_LEAP_DAY, CLOCK_ZEROS, MAY_HAVE_ALIASES, aliases
from .numbers import COMMA, NUMBER_STYLES, POINT, cast_numbers

Floats = NDArray[np.float64]

# What stands in place of a level's position.
MISSING, UNSEEN = -1, -2
# Levels that a database, or a program that loads one, may have stored as booleans.
BOOLEAN_WORDS = (("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n"), ("1", "0"))
# Dates that end this soon after a workbook's day zero are lengths of time.
_LONGEST_LENGTH = 30 * SECONDS_PER_YEAR


def read_columns(
    frame: pl.DataFrame, codings: Sequence[UsedCoding], missing: tuple[str, ...]
) -> list[Floats | NDArray[np.int32]]:
    """Return `read_values` or `read_levels` for each coding, in their order."""
    categorical = [coding for coding in codings if isinstance(coding, CategoricalCoding)]
    others = [coding for coding in codings if not isinstance(coding, CategoricalCoding)]
    levels = iter(read_levels(frame, categorical, missing))
    values = iter(read_values(frame, others, missing))
    return [next(levels) if isinstance(c, CategoricalCoding) else next(values) for c in codings]


def read_values(
    frame: pl.DataFrame, codings: Sequence[NumericCoding | DateCoding], missing: tuple[str, ...]
) -> list[Floats]:
    """Return each column's numbers, or dates in seconds: not finite where missing, read-only."""
    values: dict[int, Floats] = {}
    parsed: dict[int, NumericCoding | DateCoding] = {}
    for position, coding in enumerate(codings):
        column = frame.get_column(coding.name)
        if isinstance(coding, NumericCoding) and coding.duration:
            values[position] = _minutes(column, coding, coding.duration, missing)
            continue
        if isinstance(coding, DateCoding) and (zero := _clock_zero(coding)):
            column = _as_workbook_dates(column, zero)
            frame = frame.with_columns(column)
        plain = _without_parsing(column, coding)
        if plain is None:
            parsed[position] = coding
            continue
        numbers = plain.to_numpy()
        is_date = isinstance(coding, DateCoding)
        texts = missing + coding.missing
        if codes := missing_dates(texts) if is_date else missing_codes(texts)[1]:
            numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
        values[position] = numbers
    groups = by_rule(parsed, lambda j: (_style(parsed[j]), parsed[j].missing))
    for (style, own), alike in groups.items():
        read = _parse(frame, [parsed[j] for j in alike], style, missing + own)
        values |= zip(alike, read, strict=True)
    return [values[position] for position in range(len(codings))]


def _minutes(
    column: pl.Series, coding: NumericCoding, style: str, missing: tuple[str, ...]
) -> Floats:
    """Return lengths of time in minutes, which is also what a bare number is taken for."""
    codes = missing + coding.missing
    lengths = _lengths(column, style)
    if codes and column.dtype != pl.Duration:
        lengths = lengths.set(read_cells(as_text(column), codes, coding.decimal)["absent"], None)
    minutes = lengths.to_numpy()
    minutes = np.where(np.isin(minutes, missing_minutes(codes, style)), np.nan, minutes)
    rest = lengths.is_null() & column.is_not_null()
    if rest.any():
        as_number = replace(coding, unit=None, duration=None)
        (numbers,) = read_values(column.filter(rest).to_frame(), [as_number], missing)
        minutes[rest.to_numpy()] = numbers
    return minutes


def _clock_zero(coding: DateCoding) -> datetime | None:
    """Return a workbook's day zero, if a model of format 1 took its times for dates from then."""
    for zero in CLOCK_ZEROS:
        low, high = coding.low - _seconds(zero), coding.high - _seconds(zero)
        if 0 <= low < 86_400 or (abs(low) < SECONDS_PER_YEAR and high < _LONGEST_LENGTH):
            return zero
    return None


def _seconds(date: datetime) -> float:
    return date.replace(tzinfo=UTC).timestamp()


def _as_workbook_dates(column: pl.Series, zero: datetime) -> pl.Series:
    """Return a column with each length of time as the date that a workbook stores for it."""
    seconds = (60 * _lengths(column, HOURS_FIRST)).round(3).floor() + _seconds(zero)
    if not seconds.count():
        return column
    if zero < AFTER_FALSE_LEAP_DAY:
        seconds -= 86_400 * (seconds >= _seconds(AFTER_FALSE_LEAP_DAY)).cast(pl.Float64)
    dates = pl.from_epoch(seconds.cast(pl.Int64), "s").cast(pl.String)
    return dates.fill_null(as_text(column)).alias(column.name)


def _lengths(column: pl.Series, style: str) -> pl.Series:
    if column.dtype == pl.Duration:
        return typed_minutes(column)
    return read_durations(as_text(column), style)["minutes"]


def _style(coding: NumericCoding | DateCoding) -> str:
    return coding.decimal if isinstance(coding, NumericCoding) else coding.order or DAY_FIRST


def _without_parsing(column: pl.Series, coding: NumericCoding | DateCoding) -> pl.Series | None:
    """Return the values of a column that is typed, or is text that a plain cast reads rightly."""
    is_date = isinstance(coding, DateCoding)
    if is_typed(column.dtype):
        return typed_values(column) if is_typed_date(column.dtype) == is_date else None
    if column.dtype == pl.Boolean and not is_date:
        return column.cast(pl.Float64)
    if column.dtype != pl.String or is_date:
        return None
    numbers = cast_numbers(column, _style(coding))
    if numbers.null_count() == column.null_count():
        return numbers
    unread = column.filter(numbers.is_null()).str.to_lowercase()
    return numbers if unread.is_in(("", *MARKERS)).all() else None


def _parse(
    frame: pl.DataFrame,
    codings: Sequence[NumericCoding | DateCoding],
    style: str,
    missing: tuple[str, ...],
) -> Floats:
    """Read columns that share a decimal mark or date order. Returns columns x rows."""
    is_date = style in DATE_STYLES
    cells = stacked(frame, [coding.name for coding in codings])
    read = read_cells(cells["cell"], missing, POINT if is_date else style, dates=is_date)
    readable = pl.col("style").is_in(DATE_STYLES if is_date else NUMBER_STYLES)
    if read["unit"].count():
        units = pl.Series([getattr(coding, "unit", None) for coding in codings], dtype=pl.String)
        readable &= pl.col("unit").is_null() | (pl.col("unit") == units[cells["column"]])
    values = read.select(pl.when(readable).then(reading(style))).to_series()
    return values.to_numpy().reshape(len(codings), frame.height)


def read_levels(
    frame: pl.DataFrame, codings: Sequence[CategoricalCoding], missing: tuple[str, ...]
) -> list[NDArray[np.int32]]:
    """Return each cell's position among its column's levels, or MISSING or UNSEEN."""
    positions: dict[CategoricalCoding, NDArray[np.int32]] = {}
    for coding in codings:
        column = frame.get_column(coding.name)
        cells = _as_words(column, coding) if column.dtype == pl.Boolean else as_text(column)
        exact = cells.cast(_exact_levels(coding.levels), strict=False)
        if exact.null_count() == cells.null_count():
            found = exact.to_physical()
            if found.null_count():
                found = found.cast(pl.Int32).fill_null(MISSING)
            positions[coding] = found.to_numpy().astype(np.int32)
    others = [coding for coding in codings if coding not in positions]
    for (own, keep_case), alike in by_rule(others, lambda c: (c.missing, c.keep_case)).items():
        positions |= zip(alike, _match_levels(frame, alike, missing + own, keep_case), strict=True)
    return [positions[coding] for coding in codings]


def _as_words(column: pl.Series, coding: CategoricalCoding) -> pl.Series:
    """Return booleans as the column's two levels, if those are words such as Yes and No."""
    levels = {level.lower(): level for level in coding.levels}
    for yes, no in BOOLEAN_WORDS:
        if levels.keys() == {yes, no} and len(coding.levels) == 2:
            return as_text(column).replace({"true": levels[yes], "false": levels[no]})
    return as_text(column)


@lru_cache(maxsize=1024)
def _exact_levels(levels: tuple[str, ...]) -> pl.Enum:
    return pl.Enum(levels)


def _match_levels(
    frame: pl.DataFrame,
    codings: Sequence[CategoricalCoding],
    missing: tuple[str, ...],
    keep_case: bool,
) -> NDArray[np.int32]:
    """Match cells that are not all spelled as their levels are. Returns columns x rows."""
    known = _known_levels(tuple(codings), keep_case)
    cells = stacked(frame, [coding.name for coding in codings])
    spellings = with_keys(cells.unique(), missing, keep_case).join(
        known.by_key, on=["column", "key"], how="left"
    )
    if spellings["level"].null_count() > spellings["key"].null_count():
        by_value = spellings.with_columns(value=level_values(spellings["key"])).join(
            known.by_value, on=["column", "value"], how="left", maintain_order="left"
        )
        spellings = by_value.with_columns(level=pl.coalesce("level", "level_right"))
    level = pl.when(pl.col("key").is_not_null()).then(pl.col("level").fill_null(UNSEEN))
    found = cells.join(
        spellings.select("column", "cell", level=level),
        on=["column", "cell"],
        how="left",
        maintain_order="left",
    )
    return found["level"].fill_null(MISSING).to_numpy().reshape(len(codings), frame.height)


def with_keys(
    cells: pl.DataFrame, missing: tuple[str, ...], keep_case: bool = False
) -> pl.DataFrame:
    """Add each `cell`'s level `key`, which is null if it is empty or a code for "no value"."""
    key = level_key(pl.col("cell"), keep_case)
    if not missing:
        return cells.with_columns(key=key)
    absent = pl.lit(read_cells(cells["cell"], missing, POINT, dates=False)["absent"])
    if keep_case:
        is_word = level_key(pl.col("cell")).is_in(missing_codes(missing)[0])
        absent &= ~is_word | key.is_in(missing_codes(missing, keep_case)[0])
    return cells.with_columns(key=pl.when(~absent).then(key))


@dataclass(frozen=True)
class _KnownLevels:
    by_key: pl.DataFrame
    by_value: pl.DataFrame


@lru_cache(maxsize=4)
def _known_levels(codings: tuple[CategoricalCoding, ...], keep_case: bool) -> _KnownLevels:
    rows = [(j, i, level) for j, c in enumerate(codings) for i, level in enumerate(c.levels)]
    schema = pl.Schema({"column": pl.UInt32, "level": pl.Int32, "cell": pl.String})
    levels = with_keys(pl.DataFrame(rows, schema, orient="row"), (), keep_case).drop("cell")
    values = levels.with_columns(value=level_values(levels["key"])).drop("key").drop_nulls()
    spelled = levels.filter(pl.col("key").str.contains(MAY_HAVE_ALIASES)).iter_rows()
    others = [(j, i, alias) for j, i, key in spelled for alias in aliases(key)]
    # An alias that two levels share stands for neither.
    clear = pl.DataFrame(others, levels.schema, orient="row").unique(["column", "key"], keep="none")
    return _KnownLevels(
        pl.concat([levels, clear]).unique(["column", "key"], keep="first"),
        values.unique(["column", "value"], keep="none"),
    )


def level_values(keys: pl.Series) -> pl.Series:
    """Return the levels that are plain numbers which a float holds exactly, as those numbers."""
    values = keys.str.replace(COMMA, POINT, literal=True).cast(pl.Float64, strict=False)
    return values.set(~(values.abs() < 2.0**53).fill_null(False), None)


def group_hashes(column: pl.Series, keep_case: bool) -> NDArray[np.uint64]:
    """Return a number for each row's group that is the same in every file, run and release.

    Groups are equal as levels are, 7 being 007 and 7.0. Rows with no group form one of their own.
    """
    column = column if column.dtype.is_numeric() else as_text(column)
    distinct = column.unique()
    keys = with_keys(as_text(distinct).alias("cell").to_frame(), (), keep_case)["key"].fill_null("")
    keys = keys.str.replace(r"^0*([0-9]+)(?:\.0+)?$", "${1}")
    lookup = pl.DataFrame({"cell": distinct, "hash": _digests(keys)})
    rows = column.alias("cell").to_frame()
    return rows.join(lookup, on="cell", how="left", nulls_equal=True, maintain_order="left")[
        "hash"
    ].to_numpy()


def _digests(keys: Iterable[str]) -> NDArray[np.uint64]:
    digests = b"".join([hashlib.blake2b(key.encode(), digest_size=8).digest() for key in keys])
    return np.frombuffer(digests, dtype="<u8")
