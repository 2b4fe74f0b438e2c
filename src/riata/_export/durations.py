"""Lengths of time in SQL, read from text such as 2:55:00 or 1 day 02:55:00, as an interval's is."""

from riata._export.dialects import Dialect, Sql
from riata._tables.parse.durations import LONGEST_DURATION, MINUTES_FIRST

AFTER_DIGITS = "LTRIM(x, '0123456789')"
HAS_DAYS = f"{AFTER_DIGITS} LIKE ' day%'"
DAYS = (
    f"CASE WHEN {HAS_DAYS} THEN CAST(SUBSTRING(x, 1, STRPOS(x, ' ') - 1) AS DOUBLE PRECISION)"
    " ELSE 0 END"
)
CLOCK = (
    f"CASE WHEN {AFTER_DIGITS} IN (' day', ' days') THEN '0:00'"
    f" WHEN {AFTER_DIGITS} LIKE ' day %' THEN SUBSTRING({AFTER_DIGITS}, 6)"
    f" WHEN {AFTER_DIGITS} LIKE ' days %' THEN SUBSTRING({AFTER_DIGITS}, 7) ELSE x END"
)
CLOCK_SECONDS = (
    "3600 * CAST(SUBSTRING(x, 1, STRPOS(x, ':') - 1) AS DOUBLE PRECISION)"
    f" + 60 * CAST(SUBSTRING({AFTER_DIGITS}, 2, 2) AS INTEGER)"
    f" + CAST('0' || SUBSTRING({AFTER_DIGITS}, 5) AS DOUBLE PRECISION)"
)
# With one colon and no days, the same digits may be minutes and seconds.
SLOWER = "CASE WHEN x LIKE '%:%:%' OR x LIKE '% %' THEN 1 ELSE 60 END"
# `predict` reads nothing longer, and no number this short overflows.
IS_SHORT = f"LENGTH(CAST(x AS TEXT)) <= {LONGEST_DURATION}"


def duration_seconds(column: Sql, style: str, dialect: Dialect) -> tuple[Sql, Sql]:
    """Return whether the cell is a length of time that can be read and, only then, its seconds."""
    spelled = dialect.fill("TRIM(CAST(x AS TEXT))", x=column)
    clock = dialect.fill(CLOCK, x=spelled)
    is_duration = dialect.fill(
        "short AND valid",
        short=dialect.fill(IS_SHORT, x=column),
        valid=dialect.fill(dialect.is_clock, x=clock),
    )
    seconds = dialect.fill(
        "(86400 * whole + rest)",
        whole=dialect.fill(DAYS, x=spelled),
        rest=dialect.fill(CLOCK_SECONDS, x=clock),
    )
    if style == MINUTES_FIRST:
        seconds = dialect.fill("x / slower", x=seconds, slower=dialect.fill(SLOWER, x=spelled))
    return is_duration, seconds
