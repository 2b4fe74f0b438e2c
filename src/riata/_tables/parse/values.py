"""Columns of numbers, dates and lengths of time, read by their codings.

`missing` is the table's codes for "no value". Each coding adds its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import numpy as np
import polars as pl

from riata._runtime.arrays import Floats

from ..codings import SECONDS_PER_YEAR, DateCoding, NumericCoding
from .cells import MARKERS, missing_dates, missing_minutes, missing_numbers, read_cells, reading
from .columns import (
    as_text,
    by_rule,
    end_to_end,
    in_stacks,
    is_typed,
    is_typed_date,
    stacked,
    typed_values,
)
from .dates import DATE_STYLES, DAY_FIRST
from .durations import HOURS_FIRST, read_durations, typed_minutes
from .level_aliases import AFTER_FALSE_LEAP_DAY, CLOCK_ZEROS
from .numbers import NUMBER_STYLES, POINT, cast_numbers

# Dates that end this soon after a workbook's day zero are lengths of time.
_LONGEST_LENGTH = 30 * SECONDS_PER_YEAR


def read_values(
    frame: pl.DataFrame, codings: Sequence[NumericCoding | DateCoding], missing: tuple[str, ...]
) -> list[Floats]:
    """Return each column's numbers, or dates in seconds: not finite where missing, read-only."""
    values: dict[int, Floats] = {}
    plain: dict[int, Floats] = {}
    numerals: dict[int, pl.Series] = {}
    for position, coding in enumerate(codings):
        column = frame.get_column(coding.name)
        if isinstance(coding, NumericCoding) and coding.duration:
            values[position] = _minutes(column, coding, coding.duration, missing)
            continue
        if isinstance(coding, DateCoding) and (zero := _clock_zero(coding)):
            column = _as_workbook_dates(column, zero)
            frame = frame.with_columns(column)
        if isinstance(coding, NumericCoding) and column.dtype == pl.String:
            numerals[position] = column
        elif (typed := _typed(column, isinstance(coding, DateCoding))) is not None:
            plain[position] = typed.to_numpy()
    for decimal, alike in by_rule(numerals, lambda j: _style(codings[j])).items():
        for cast in in_stacks(partial(_by_a_cast, numerals, decimal), alike, frame.height):
            plain |= cast
    for position, numbers in plain.items():
        texts, is_date = missing + codings[position].missing, codings[position].kind == "date"
        codes = missing_dates(texts) if is_date else missing_numbers(texts)
        values[position] = np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers
    parsed = {j: coding for j, coding in enumerate(codings) if j not in values}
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
        seconds = seconds.zip_with(seconds < _seconds(AFTER_FALSE_LEAP_DAY), seconds - 86_400)
    dates = pl.from_epoch(seconds.cast(pl.Int64), "s").cast(pl.String)
    return dates.fill_null(as_text(column)).alias(column.name)


def _lengths(column: pl.Series, style: str) -> pl.Series:
    if column.dtype == pl.Duration:
        return typed_minutes(column)
    return read_durations(as_text(column), style)["minutes"]


def _style(coding: NumericCoding | DateCoding) -> str:
    return coding.decimal if isinstance(coding, NumericCoding) else coding.order or DAY_FIRST


def _typed(column: pl.Series, is_date: bool) -> pl.Series | None:
    """Return the values of a column whose type is of the wanted kind."""
    if is_typed(column.dtype):
        return typed_values(column) if is_typed_date(column.dtype) == is_date else None
    return column.cast(pl.Float64) if column.dtype == pl.Boolean and not is_date else None


def _by_a_cast(
    texts: Mapping[int, pl.Series], decimal: str, chosen: Sequence[int]
) -> dict[int, Floats]:
    """Return the values of those of the chosen columns that a plain cast reads rightly."""
    cells = end_to_end(texts[position] for position in chosen)
    numbers, rows = cast_numbers(cells, decimal), len(cells) // len(chosen)
    values = dict(zip(chosen, numbers.to_numpy().reshape(len(chosen), rows), strict=True))
    if numbers.null_count() > cells.null_count():
        unread = (numbers.is_null() & cells.is_not_null()).arg_true()
        are_markers = cells.gather(unread).str.to_lowercase().is_in(("", *MARKERS))
        for place in (unread.filter(~are_markers) // rows).unique():
            del values[chosen[place]]
    return values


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
