"""What a date column adds to the prediction, in SQL.

Every cell is read from its text, which for a date or a timestamp is ISO. The databases' own casts
are trusted with the day alone: each drops, shifts or refuses some clock that `predict` reads.
"""

from collections.abc import Sequence
from datetime import date

from sqlglot import exp

from riata._export.dialects import Dialect, Sql
from riata._export.keys import lookup
from riata._export.missing import says_missing
from riata._export.syntax import case, cell, double, is_in
from riata._tables.codings import SECONDS_PER_YEAR, DateCoding
from riata._tables.parse.cells import missing_dates

# The parts of x, as in "2020-03-04 6:30:05.5 pm". One that is not written is 0.
DAY = "SUBSTRING(x, 1, 10)"
WRITTEN_HOUR = "CAST('0' || RTRIM(SUBSTRING(x, 12, 2), ':') AS INTEGER)"
HOUR = (
    "CASE WHEN x LIKE '%am' THEN written % 12 WHEN x LIKE '%pm' THEN written % 12 + 12"
    " ELSE written END"
)
COLON = "STRPOS(x || ':', ':')"
MINUTE = "CAST('0' || SUBSTRING(x, colon + 1, 2) AS INTEGER)"
SECOND = (
    "CASE WHEN SUBSTRING(x, colon + 3, 1) = ':' THEN CAST(SUBSTRING(x, colon + 4, 2) AS INTEGER)"
    " ELSE 0 END"
)
# 24:00 belongs to the next day, and so perhaps to the next month.
DAYS_LATER = "CASE WHEN SUBSTRING(x, 12, 2) = '24' AND x NOT LIKE '%m' THEN 1 ELSE 0 END"
# The databases disagree with each other about the first centuries.
IS_ANCIENT = "x LIKE '0%'"
# The remainder of a negative number is negative, so seconds count from a Monday before any date.
SECONDS_BEFORE_1970 = (date(1970, 1, 1) - date(1, 1, 1)).days * 86_400
INTO_WEEK = f"(CAST(x AS BIGINT) + {SECONDS_BEFORE_1970}) % 604800"
# From `week_seconds`. Each quotient is exact, as the databases differ on how integers divide.
CYCLES_OF_WEEK = {
    "weekday": "CAST((x - x % 86400) / 86400 AS INTEGER) + 1",
    "hour": "CAST((x % 86400 - x % 3600) / 3600 AS INTEGER)",
}


def date_part(
    coding: DateCoding,
    coefs: Sequence[float],
    absent: float,
    missing: tuple[str, ...],
    dialect: Dialect,
) -> Sql:
    """Return the trend and the month's coefficient, or the fill's trend and `absent`."""
    spelled, (yearly, *monthly) = _spelled(coding, dialect), coefs
    day, seconds = dialect.fill(DAY, x=spelled), _seconds(spelled, dialect)
    slope = yearly / SECONDS_PER_YEAR
    dated = double(0)
    if slope:
        low = double(coding.low)
        dated = dialect.fill("slope * (x - (low))", slope=double(slope), x=seconds, low=low)
    if months := {m: c for m, c in zip(coding.coded_months, monthly, strict=True) if c}:
        month = dialect.fill(dialect.month, x=day, later=dialect.fill(DAYS_LATER, x=spelled))
        season = lookup(month, months, dialect)
        dated = dialect.fill("trend + COALESCE(season, 0)", trend=dated, season=season)
    filled = double(slope * (coding.fill - coding.low) + absent)
    return _read(coding, dated, filled, missing, dialect)


def week_seconds(coding: DateCoding, missing: tuple[str, ...], dialect: Dialect) -> Sql:
    """Return the whole seconds since Monday began, or NULL if the cell has no date."""
    seconds = _seconds(_spelled(coding, dialect), dialect)
    return _read(coding, dialect.fill(INTO_WEEK, x=seconds), exp.Null(), missing, dialect)


def _spelled(coding: DateCoding, dialect: Dialect) -> Sql:
    trimmed = dialect.fill("TRIM(CAST(x AS TEXT))", x=cell(coding.name))
    return dialect.fill(dialect.lower, x=trimmed)


def _read(
    coding: DateCoding, dated: Sql, filled: Sql, missing: tuple[str, ...], dialect: Dialect
) -> Sql:
    """Return `dated` if the cell is a date, `filled` if it is missing, and else NULL."""
    column, spelled = cell(coding.name), _spelled(coding, dialect)
    day, seconds = dialect.fill(DAY, x=spelled), _seconds(spelled, dialect)
    is_impossible = exp.Not(this=exp.Paren(this=dialect.fill(dialect.is_day, x=day)))
    branches = [(is_impossible, filled.copy()), (dialect.fill(IS_ANCIENT, x=spelled), exp.Null())]
    if codes := missing_dates(missing):
        branches.append((is_in(seconds, codes), filled.copy()))
    return case(
        [
            (says_missing(column, missing, dialect), filled),
            (dialect.fill(dialect.is_iso_date, x=spelled), case(branches, dated)),
        ]
    )


def _seconds(spelled: Sql, dialect: Dialect) -> Sql:
    """Return whole seconds since 1970 on the wall clock, whatever the offset."""
    colon = dialect.fill(COLON, x=spelled)
    return dialect.fill(
        "midnight + CASE LENGTH(x) WHEN 10 THEN 0 ELSE 3600 * hours + 60 * minutes + seconds END",
        x=spelled,
        midnight=dialect.fill(dialect.midnight, x=dialect.fill(DAY, x=spelled)),
        hours=dialect.fill(HOUR, x=spelled, written=dialect.fill(WRITTEN_HOUR, x=spelled)),
        minutes=dialect.fill(MINUTE, x=spelled, colon=colon),
        seconds=dialect.fill(SECOND, x=spelled, colon=colon),
    )
