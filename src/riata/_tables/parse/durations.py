"""Lengths of time as people write them: 2:55:00, 2h 55m, 0 days 02:55:00, PT2H55M."""

import polars as pl

# How a cell is written: as no time of day could be, as a clock that shows seconds, or with one
# colon, which may follow hours or minutes.
LENGTH, CLOCK, HOURS_FIRST, MINUTES_FIRST = "length", "h:mm:ss", "h:mm", "m:ss"
UNIT = "min"

# Each unit's seconds and spellings, in the order in which they are written.
_UNITS = {
    "weeks": (7 * 86_400, "w|wks?|weeks?"),
    "days": (86_400, "d|days?"),
    "hours": (3_600, "h|hrs?|hours?"),
    "minutes": (60, "m|mins?|minutes?"),
    "seconds": (1, "s|secs?|seconds?"),
    "milliseconds": (1e-3, "ms"),
}
_AMOUNTS = "".join(
    rf"(?:(?<{unit}>[0-9]+(?:[.,][0-9]+)?) ?(?:{spellings})\.?,? ?(?:and )?)?"
    for unit, (_, spellings) in _UNITS.items()
)
_PARTS = (
    rf"^(?<sign>[+-])?{_AMOUNTS}"
    r"(?:\+?(?<first>[0-9]+):(?<second>[0-5][0-9])(?::(?<third>[0-5][0-9]))?"
    "(?<fraction>[.,][0-9]+)?)?$"
)
_SPELLINGS = (
    ("^(-?)p((?:[0-9]+[wd])*)(?:t(.+))?$", "${1}${2}${3}"),
    ("^(-?[0-9]+ ?h ?[0-5][0-9])$", "${1}m"),
)
_WORTH_TRYING = r"^\s*[+-]?(?:[0-9][0-9.,]*(?::[0-9]{2}|\s?[wdhmsWDHMS])|PT?[0-9])"
# 5M is millions and 3D no number of days; 1,500 s may be either of two lengths.
_LOOK_ALIKES = r"^\s*[+-]?[0-9.,]+\s?[A-Z]\s*$|[0-9],[0-9]{3}\s?[a-zA-Z]"
LONGEST_DURATION = 60


def read_durations(cells: pl.Series, style: str = HOURS_FIRST) -> pl.DataFrame:
    """Read each text cell as `minutes`, or null, and say in which `form` it is written.

    `style` is the form of a cell with one colon, such as 2:55.
    """
    frame, cell = cells.alias("cell").to_frame(), pl.col("cell")
    candidates = frame.filter(
        cell.str.len_bytes() <= LONGEST_DURATION, cell.str.contains(_WORTH_TRYING)
    )
    if candidates.is_empty():
        return pl.DataFrame(schema={"minutes": pl.Float64, "form": pl.String}).clear(len(cells))
    read = _spelled_durations(candidates.unique().filter(~cell.str.contains(_LOOK_ALIKES)), style)
    return frame.join(read, on="cell", how="left", maintain_order="left").drop("cell")


def _spelled_durations(cells: pl.DataFrame, style: str) -> pl.DataFrame:
    text = pl.col("cell").str.replace_all(r"\s+", " ").str.strip_chars().str.to_lowercase()
    for pattern, replacement in _SPELLINGS:
        text = text.str.replace(pattern, replacement)
    parts = cells.with_columns(parts=text.str.extract_groups(_PARTS)).unnest("parts")

    def number(part: str) -> pl.Expr:
        return pl.col(part).str.replace(",", ".", literal=True).cast(pl.Float64)

    amounts = pl.sum_horizontal(number(unit) * seconds for unit, (seconds, _) in _UNITS.items())
    has_amounts = pl.any_horizontal(pl.col(*_UNITS).is_not_null())
    form = (
        pl.when(has_amounts)
        .then(pl.lit(LENGTH))
        .when(pl.coalesce("third", "fraction").is_not_null())
        .then(pl.lit(CLOCK))
        .otherwise(pl.lit(style))
    )
    # Only seconds have a fraction, so 1:23.4 starts with minutes.
    starts_with_minutes = (form == MINUTES_FIRST) | (
        pl.col("third").is_null() & pl.col("fraction").is_not_null()
    )
    pair = 60 * number("first") + number("second")
    clock = pl.when(starts_with_minutes).then(pair).otherwise(60 * pair)
    clock = pl.sum_horizontal(clock, number("third"), number("fraction"))
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    # Python and pandas write minus one hour as -1 day and 23:00:00.
    seconds = pl.when(has_amounts).then(sign * amounts + clock).otherwise(sign * clock)
    return parts.filter(has_amounts | pl.col("first").is_not_null()).select(
        "cell", minutes=_in_minutes(seconds), form=form
    )


def typed_minutes(column: pl.Series) -> pl.Series:
    """Return a Duration column as minutes."""
    return pl.select(_in_minutes(pl.lit(column).dt.total_microseconds() / 1e6)).to_series()


def _in_minutes(seconds: pl.Expr) -> pl.Expr:
    """Divide, and round off the last bits, so that a length is one number however it is written."""
    return (seconds / 60).round(12)
