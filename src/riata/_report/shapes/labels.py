"""The values of a column as a reader would say them: round numbers, dates, hours and days."""

import math

import numpy as np

from riata._runtime.numerals import number
from riata._tables.codings import SECONDS_PER_YEAR, DateCoding, NumericCoding

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# A column within these may well hold years, which have no comma.
YEARS = (1500, 2200)
# NumPy's units of time, in seconds.
TIME_UNITS = {"Y": SECONDS_PER_YEAR, "M": SECONDS_PER_YEAR / 12, "D": 86_400, "m": 60, "s": 1}


def cycle_label(cycle: str, value: int) -> str:
    """Return "Mar", "Sat" or "17h"."""
    if cycle == "hour":
        return f"{value}h"
    return (MONTHS if cycle == "month" else WEEKDAYS)[value - 1]


def round_label(column: NumericCoding | DateCoding, value: float, slack: float) -> str:
    """Return the roundest number or date within about `slack` of a value of the first term."""
    if isinstance(column, DateCoding):
        reach = 2 * slack * SECONDS_PER_YEAR
        unit = next((unit for unit, seconds in TIME_UNITS.items() if seconds <= reach), "s")
        return date_label(seconds_of(column, value), unit)
    return plain_years(column, number(_roundest(value, slack), digits=12))


def plain_years(column: NumericCoding, label: str) -> str:
    return label.replace(",", "") if YEARS[0] <= column.low <= column.high <= YEARS[1] else label


def seconds_of(column: DateCoding, trend: float) -> int:
    return round(column.low + trend * SECONDS_PER_YEAR)


def date_label(seconds: int, unit: str) -> str:
    """Return "2021", "Mar 2021", "5 Mar 2021", "5 Mar 14:30" or "14:30:15"."""
    date, time = str(np.datetime64(seconds, "s")).split("T")
    year, month, day = date.rsplit("-", 2)
    month = MONTHS[int(month) - 1]
    return {
        "Y": year,
        "M": f"{month} {year}",
        "D": f"{int(day)} {month} {year}",
        "s": time,
    }.get(unit, f"{int(day)} {month} {time[:5]}")


def _roundest(value: float, slack: float) -> float:
    if value == 0 or slack <= 0:
        return value
    power = 10.0 ** math.ceil(math.log10(abs(value)))
    while True:
        for step in (power, power / 2):
            if abs((rounded := round(value / step) * step) - value) <= slack:
                return rounded
        power /= 10
