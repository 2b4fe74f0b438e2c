"""Other spellings of a level that is a time or a date, as each format and database writes it.

They also keep models of format 1 right, whose levels spell a workbook's times as dates, and
Parquet's to the nanosecond.
"""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

# A workbook stores a time or a length of time as the date that long after one of these.
CLOCK_ZEROS = (datetime(1899, 12, 31), datetime(1904, 1, 1))
# It also counts a 29 February 1900, which never was.
AFTER_FALSE_LEAP_DAY = datetime(1900, 3, 1)
_YEARS_OF_LENGTHS = range(1899, 1910)
# Rules out most levels at a glance.
MAY_HAVE_ALIASES = r"^(?i:pt|-)?[0-9]+[-:.Hh]"
# A workbook's number of this form gains a zero among text, so that it cannot pass for thousands.
THREE_DECIMALS = r"-?[1-9][0-9]{0,2}\.[0-9]{3}"

_CLOCK = re.compile(r"(-?)([0-9]{1,9}):([0-9]{2}:[0-9]{2}(?:\.[0-9]+)?)")
_OPEN_DOCUMENT_CLOCK = re.compile(r"(?i)pt([0-9]{1,9})h([0-9]{2})m([0-9]{2})s")
_THREE_DECIMALS = re.compile(f"({THREE_DECIMALS})0?")
_MOMENT = re.compile(
    r"(?i)([0-9]{4}-[0-9]{2}-[0-9]{2})"
    r"(?:[ t]([0-9]{2}:[0-9]{2}:[0-9]{2})(?:\.([0-9]+))?([+-][0-9]{2}:[0-9]{2})?)?"
)


def level_aliases(keys: Iterable[str]) -> list[list[str]]:
    """Return the other keys that stand for each of a column's levels, unless they are levels too.

    An alias that two levels share stands for neither.
    """
    every = [_aliases(key) for key in keys]
    claims = Counter(alias for aliases in every for alias in aliases)
    return [[alias for alias in aliases if claims[alias] == 1] for aliases in every]


def _aliases(key: str) -> list[str]:
    spellings = []
    if found := _CLOCK.fullmatch(key):
        spellings = _clocks(found[1], int(found[2]), found[3])
    elif found := _OPEN_DOCUMENT_CLOCK.fullmatch(key):
        spellings = _clocks("", int(found[1]), f"{found[2]}:{found[3]}")
    elif found := _MOMENT.fullmatch(key):
        day, clock, fraction, offset = found.groups("")
        moment = f"{day} {clock or '00:00:00'}"
        micro = fraction.ljust(6, "0")[:6]
        ends = [f".{micro}", f".{micro.rstrip('0')}".rstrip("."), f".{fraction}".rstrip(".")]
        spellings = [moment + end + offset for end in ends] + _as_length(moment, ends[-1])
    elif found := _THREE_DECIMALS.fullmatch(key):
        spellings = [found[1], found[1] + "0"]
    return [spelling for spelling in dict.fromkeys(spellings) if spelling != key]


def _clocks(sign: str, hours: int, rest: str) -> list[str]:
    return [f"{sign}{hours:02}:{rest}", f"{sign}{hours}:{rest}"]


def _as_length(moment: str, fraction: str) -> list[str]:
    """Return the length of time that a workbook stores as this date, if it is early enough."""
    if int(moment[:4]) not in _YEARS_OF_LENGTHS:
        return []
    try:
        date = datetime.fromisoformat(moment + fraction)
    except ValueError:
        return []
    zero = min(CLOCK_ZEROS, key=lambda zero: abs(date - zero))
    false_days = 1 if zero < AFTER_FALSE_LEAP_DAY <= date else 0
    return [clock_text(date - zero + timedelta(days=false_days))]


def clock_text(duration: timedelta) -> str:
    """Return HH:MM:SS, as Parquet and the databases spell a time."""
    total = round(duration.total_seconds(), 3)
    minutes, seconds = divmod(abs(total), 60)
    hours, minutes = divmod(int(minutes), 60)
    sign = "-" if total < 0 else ""
    return f"{sign}{hours:02}:{minutes:02}:{seconds:06.3f}".removesuffix(".000")
