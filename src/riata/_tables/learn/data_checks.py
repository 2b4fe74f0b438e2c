"""What a careful analyst looks for before fitting: sentinels, repeats and a capped target.

All of it works on the profile's sample, which is every row of a small table.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..codings import SECONDS_PER_YEAR, DateCoding, NumericCoding
from ..messages import Note, counted, missing_flag, percent, quoted
from ..parse.dates import SERIAL_DAYS, day_text
from ..parse.values import Floats
from .roles import name_words

# A spreadsheet's numbers for the days of 2000 to 2035.
_RECENT_SERIAL_DAYS = (36_526, 49_674)
# Days that programs write for "no date".
_DATE_CODES = re.compile(r"(0001|1753|1800|1900|1970|9999)-01-01|1899-12-3.|(2099|2999|9999)-12-31")
# Any other date is a stray if it lies this many times their span from the bulk of the dates, which
# is all but a share at each end. One such date is enough to flatten a trend.
_STRAY_SPANS, _STRAY_SHARE, _FEWEST_DATES = 3, 0.05, 12
_DATE_WORDS = {"date", "day", "time", "datetime", "timestamp", "datum", "fecha", "日期"}

_ROUND_CODE = re.compile(r"-(1|9+|[1-9]00+|7{2,}|8{2,}|9+[78]|32768)|9{2,}|9{2,}[78]|65535")


def round_codes(coding: NumericCoding) -> list[float]:
    """Return those of a column's two extremes that people use to mean "no value"."""
    extremes = sorted({coding.low, coding.high})
    return [code for code in extremes if not code % 1 and _ROUND_CODE.fullmatch(f"{code:.0f}")]


def sentinel_notes(
    sampled: Mapping[NumericCoding, Floats],
    copies: NDArray[np.int64],
    numeric: Sequence[NumericCoding],
) -> list[Note]:
    """Note codes in the `sampled` columns, each with the flag that blanks it in that column.

    The flag for every column is offered too, if several have the code and no other of the `numeric`
    ones could hold it as a true value.
    """
    found = {coding: _sentinels(coding, values, copies) for coding, values in sampled.items()}
    notes = []
    for coding, sentinels in found.items():
        for code, rows in sentinels.items():
            advice = missing_flag(coding.name, code)
            holders = [column for column in numeric if column.low <= code <= column.high]
            if len(holders) > 1 and all(code in found.get(column, ()) for column in holders):
                advice += f" (or --missing={code:.0f}, for all {len(holders)} such columns)"
            message = (
                f"{quoted(coding.name)} is {code:.0f} in {_share(rows, copies)}, apart from its"
                f" other values. If that means missing, pass {advice}."
            )
            notes.append(Note("sentinel", coding.name, message))
    return notes


def _sentinels(
    coding: NumericCoding, values: Floats, copies: NDArray[np.int64]
) -> dict[float, int]:
    """Return the extremes that are round codes and stand apart from the rest, with their rows."""
    sentinels = {}
    for code in round_codes(coding):
        rows = int(copies[values == code].sum())
        rest = np.sort(values[np.isfinite(values) & (values != code)])
        distinct = 1 + np.count_nonzero(np.diff(rest))
        if distinct < 3:
            continue
        nearest = rest[0] if code == coding.low else rest[-1]
        stands_apart = abs(code - nearest) > rest[-1] - rest[0]
        # A lone negative among counts and amounts need not be far off, but it must pile up.
        is_only_negative = code < 0 <= rest[0] and distinct >= 10
        piles_up = rows > 2 * int(copies[values == nearest].sum()) or code <= -99
        if (stands_apart and (rows > 1 or abs(code) >= 99)) or (is_only_negative and piles_up):
            sentinels[code] = max(rows, 1)
    return sentinels


def date_sentinel_notes(coding: DateCoding, seconds: Floats) -> list[Note]:
    """Note a first or last date that stands apart: a code such as 9999-12-31, or a slip."""
    ends = dict.fromkeys((coding.low, coding.high))
    codes = [end for end in ends if _DATE_CODES.fullmatch(day_text(end))]
    rest = seconds[np.isfinite(seconds) & ~np.isin(seconds, codes)]
    apart = [code for code in codes if len(rest) and np.abs(rest - code).min() > np.ptp(rest) / 2]
    if len(days := np.unique(rest)) >= _FEWEST_DATES:
        first, last = np.quantile(days, [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest")
        reach = max(_STRAY_SPANS * (last - first), SECONDS_PER_YEAR)
        apart += [end for end in ends if not first - reach <= end <= last + reach]
    return [
        Note(
            "sentinel",
            coding.name,
            f"{quoted(coding.name)} holds {day_text(end)}, far from its other dates. If that is a"
            f" slip or means missing, pass {missing_flag(coding.name, day_text(end))}.",
        )
        for end in dict.fromkeys(apart)
    ]


def _share(rows: int, copies: NDArray[np.int64]) -> str:
    return f"{percent(rows, copies.sum())} of rows"


def target_notes(
    target: NumericCoding, y: Floats, copies: NDArray[np.int64], rows: int
) -> list[Note]:
    """Note a target that piles up at its highest value, or whose highest is the sum of the rest."""
    name = quoted(target.name)
    if rows > 10 and target.low >= 0 and np.isclose(2 * target.high, rows * target.fill, rtol=1e-6):
        message = (
            f"The largest {name}, {target.high:.10g}, is the sum of all the others. If that is a"
            " row of totals, delete it."
        )
        return [Note("totals", target.name, message)]
    values, positions = np.unique(y, return_inverse=True)
    counts = np.bincount(positions, copies)
    if len(values) > 20 and counts[-1] >= max(5, 0.01 * counts.sum(), 5 * counts[-11:-1].mean()):
        message = (
            f"{name} seems capped: {_share(counts[-1], copies)} have its highest value,"
            f" {values[-1]:.10g}. Keep them if that is a limit; if it means unknown, pass"
            f" {missing_flag(target.name, values[-1])}."
        )
        return [Note("capped", target.name, message)]
    return []


def disguised_date_notes(coding: NumericCoding, values: Floats) -> list[Note]:
    """Note numbers that look like dates: a spreadsheet's day counts, or 20200403."""
    is_named = not _DATE_WORDS.isdisjoint(name_words(coding.name))
    first, last = SERIAL_DAYS if is_named else _RECENT_SERIAL_DAYS
    are_serial = first <= coding.low and coding.high <= last
    if not (are_serial or (coding.low > 1900_00_00 and coding.high < 2100_00_00)):
        return []
    values = values[np.isfinite(values)]
    minutes = values * 24 * 60
    if not is_named and not np.allclose(minutes, minutes.round(), rtol=0, atol=1e-3):
        return []
    if not are_serial and np.any((values % 100 > 31) | (values % 10_000 > 1231)):
        return []
    message = (
        f"{quoted(coding.name)} was read as numbers, but {coding.high:.0f} may be a date. For a"
        " trend and season, write dates as 2020-04-03."
    )
    return [Note("date", coding.name, message)]


def duplicate_notes(cells: pl.DataFrame, copies: NDArray[np.int64], rows: int) -> list[Note]:
    """Note rows that repeat an earlier one in all these columns."""
    sampled = int(copies.sum())
    repeats = sampled - cells.hash_rows().n_unique()
    if not repeats:
        return []
    count = counted(repeats, "row") if sampled == rows else f"About {_share(repeats, copies)}"
    message = (
        f"{count} {'repeats' if count == '1 row' else 'repeat'} an earlier row. Copies in different"
        " folds flatter the score: remove them, or keep them together with --group."
    )
    return [Note("duplicates", None, message)]
