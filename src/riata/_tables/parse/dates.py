"""Dates as people write them: 2020-03-04, 04/03/2020 18:00, 4 Mar 2020, Mar-20, 2020年3月4日."""

import numpy as np
import polars as pl

from riata._runtime.arrays import Floats, Indices

DAY_FIRST, MONTH_FIRST, FIXED, TERSE = "dmy", "mdy", "date", "terse"
DATE_STYLES = (DAY_FIRST, MONTH_FIRST, FIXED, TERSE)

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = "(?:" + "|".join(_MONTHS) + r")(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = "[0-9]{1,2}(?:st|nd|rd|th)?"
_YEAR = "(?:[0-9]{4}|[0-9]{2})"
_CLOCK = (
    "(?:(?:t|,? +)(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2})(?:[.,][0-9]+)?)? ?(?<half>am|pm)?"
    " ?(?:z|utc|gmt)?(?:[+-][0-9]{2}:?(?:[0-9]{2})?)?)?$"
)
_CENTURY_YEAR = "(?:19|20)[0-9]{2}"
MONTH_AND_SHORT_YEAR = f"({_MONTH})(?:[-/ ]| ?')?([0-9]{{2}})"
# In 2020Q2 and 2020 Mar, what follows the number is no unit.
PERIOD = f"^(?:q[1-4]|{_MONTH})$"
# Readers of format 1 know none of these spellings. Each is rewritten as one that they do.
_TERSE_SPELLINGS = (
    (f"^{MONTH_AND_SHORT_YEAR}$", "$2-$1-1"),
    (f"^({_DAY}[-/]?{_MONTH}[-/]?{_YEAR}):([0-9]{{1,2}}:[0-9]{{2}})", "$1 $2"),
    (f"^({_CENTURY_YEAR})(?:[-/ ]?({_MONTH})|m([0-9]{{2}}))$", "$1-$2$3-1"),
    *(
        (f"^({_CENTURY_YEAR})[-/ ]?q{n}$|^q{n}[-/ ]?({_CENTURY_YEAR})$", f"$1$2-{month}-1")
        for n, month in enumerate((1, 4, 7, 10), start=1)
    ),
)
# Each spelling is rewritten as year-month-day, with "?" in front where day and month may swap.
_SPELLINGS = (
    ("^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +", ""),
    ("^([0-9]{4})([0-9]{2})([0-9]{2})t([0-9]{2})([0-9]{2})([0-9]{2})", "$1-$2-$3 $4:$5:$6"),
    (r"^([0-9]{4})[/.年] ?([0-9]{1,2})[/.月] ?([0-9]{1,2})日?", "$1-$2-$3"),
    ("^([0-9]{4})[-/]([0-9]{2})$|^([0-9]{4})年([0-9]{1,2})月$", "$1$3-$2$4-1"),
    ("^([0-9]{1,2})[-/]((?:19|20)[0-9]{2})$", "$2-$1-1"),
    (f"^({_DAY})[-/. ]*({_MONTH})[-/, ]*({_YEAR})", "$3-$2-$1"),
    (f"^({_MONTH})[-/ ]*({_DAY})[-/, ]+({_YEAR})", "$3-$1-$2"),
    (f"^({_MONTH})[-/, ]*([0-9]{{4}})$", "$2-$1-1"),
    (f"^([0-9]{{1,2}})[-/]([0-9]{{1,2}})[-/]({_YEAR})", "?$3-$2-$1"),
    (r"^([0-9]{1,2})\. ?([0-9]{1,2})\. ?([0-9]{4})", "?$3-$2-$1"),
    (r"^([0-9]{2})\.([0-9]{2})\.([0-9]{2})( |$)", "?$3-$2-$1$4"),
)
_PARTS = (
    rf"^(?<open>\?)?(?<year>{_YEAR})-(?<month>[0-9]{{1,2}}|{_MONTH})-"
    f"(?<day>[0-9]{{1,2}})(?:st|nd|rd|th)?{_CLOCK}"
)
_ISO = "^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\\.[0-9]+)?Z?)?$"
_WORTH_TRYING = (
    "^[^a-zA-Z0-9]*(?:[0-9]{1,4}(?:[-/.年 ]|[0-9]{4}T|(?i-u:[a-z]{2,3}|[qm][0-9]))"
    f"|(?i-u:{'|'.join(_MONTHS)}|mon|tue|wed|thu|fri|sat|sun|q[1-4]).*[0-9]{{2}})"
)
_LONGEST_DATE = 50
# A spreadsheet's numbers for the days of 1950 to 2064, and for the first day of 1970.
SERIAL_DAYS, SERIAL_EPOCH = (18_264, 60_000), 25_569
# As in POSIX, a two-digit year lies between 1969 and 2068.
_FIRST_SHORT_YEAR = 69


def read_dates(cells: pl.Series) -> pl.DataFrame:
    """Read each text cell as whole seconds since 1970, on the wall clock.

    `value` is the date, or null, and `style` the order of day and month that it implies.
    `other` is the month-first reading of a cell that can be read both ways.
    """
    frame, cell = cells.alias("cell").to_frame(), pl.col("cell")
    candidates = frame.filter(
        cell.str.len_bytes() <= _LONGEST_DATE, cell.str.contains(_WORTH_TRYING)
    ).unique()
    if candidates.is_empty():
        return pl.DataFrame(
            schema={"value": pl.Float64, "other": pl.Float64, "style": pl.String}
        ).clear(len(cells))
    is_iso = candidates["cell"].str.contains(_ISO)
    day = _seconds(cell.str.slice(0, 10))
    hour, minute, second = (
        cell.str.slice(at, 2).cast(pl.Int64, strict=False) for at in (11, 14, 17)
    )
    read = candidates.filter(is_iso).with_columns(
        value=day + _clock_seconds(hour, minute, second),
        other=pl.lit(None, pl.Float64),
        style=pl.lit(FIXED),
    )
    if not is_iso.all():
        read = pl.concat([read, _spelled_dates(candidates.filter(~is_iso))])
    read = read.drop_nulls("value")
    return frame.join(read, on="cell", how="left", maintain_order="left").drop("cell")


def _spelled_dates(cells: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("cell").str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    cells, text = cells.with_columns(text=text), pl.col("text")
    is_terse = text.str.contains("|".join(pattern for pattern, _ in _TERSE_SPELLINGS))
    cells = cells.with_columns(is_terse=is_terse)
    for pattern, replacement in (_TERSE_SPELLINGS if cells["is_terse"].any() else ()) + _SPELLINGS:
        text = text.str.replace(pattern, replacement)
    parts = cells.with_columns(parts=text.str.extract_groups(_PARTS)).unnest("parts")

    year, hour, minute, second = (
        pl.col(name).cast(pl.Int64) for name in ("year", "hour", "minute", "second")
    )
    is_whole = pl.col("year").str.len_chars() > 2
    century = pl.when(is_whole).then(0).when(year >= _FIRST_SHORT_YEAR).then(1900).otherwise(2000)
    month = pl.col("month").str.slice(0, 3).replace(_MONTHS, [str(m) for m in range(1, 13)])
    start_of_half = pl.when(pl.col("half") == "pm").then(12).otherwise(0)
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(start_of_half + hour % 12)
    clock = _clock_seconds(hour, minute, second)
    is_open = pl.col("open").is_not_null()
    parts = parts.with_columns(
        written=_seconds(pl.format("{}-{}-{}", year + century, month, "day")) + clock,
        swapped=pl.when(is_open).then(
            _seconds(pl.format("{}-{}-{}", year + century, "day", month)) + clock
        ),
    )
    written, swapped = pl.col("written"), pl.col("swapped")
    return parts.select(
        "cell",
        value=pl.coalesce(written, swapped),
        other=pl.when(written != swapped).then(swapped),
        style=pl.when("is_terse")
        .then(pl.lit(TERSE))
        .when(~is_open | (written == swapped))
        .then(pl.lit(FIXED))
        .when(written.is_null())
        .then(pl.lit(MONTH_FIRST))
        .otherwise(pl.lit(DAY_FIRST)),
    )


def _seconds(day: pl.Expr) -> pl.Expr:
    return day.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32) * pl.lit(86_400.0, pl.Float64)


def _clock_seconds(hour: pl.Expr, minute: pl.Expr, second: pl.Expr) -> pl.Expr:
    hour, minute, second = (part.fill_null(0) for part in (hour, minute, second))
    return pl.when(hour <= 24, minute < 60, second <= 60).then(3600 * hour + 60 * minute + second)


def day_text(seconds: float) -> str:
    """Return seconds since 1970 as a day such as 2020-04-03."""
    return str(np.datetime64(int(seconds), "s").astype("datetime64[D]"))


def year_of(seconds: float) -> int:
    """Return the year of seconds since 1970."""
    return 1970 + int(np.datetime64(int(seconds), "s").astype("datetime64[Y]").astype(int))


def cycle_values(cycle: str, seconds: Floats) -> Indices:
    """Return the "month" (1 to 12), "weekday" (1 is Monday) or "hour" of seconds since 1970."""
    whole = seconds.astype(np.int64)
    if cycle == "hour":
        return whole // 3_600 % 24
    if cycle == "weekday":
        return (whole // 86_400 + 3) % 7 + 1  # 1970 began on a Thursday.
    return whole.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12 + 1


def month_of(seconds: pl.Expr) -> pl.Expr:
    """Return the month, 1 to 12, of seconds since 1970."""
    return (seconds * 1000).cast(pl.Int64, strict=False).cast(pl.Datetime("ms")).dt.month()
