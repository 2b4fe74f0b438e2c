"""What a careful analyst looks for before fitting: leaks, sentinels, repeats and a capped target.

All of it works on the profile's sample, which is every row of a small table.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from riata._runtime.arrays import Floats

from ..codings import (
    SECONDS_PER_YEAR,
    CategoricalCoding,
    DateCoding,
    NumericCoding,
    Outcome,
    TableCoding,
)
from ..messages import Note, missing_flag, percent, quoted
from ..parse.dates import SERIAL_DAYS, day_text
from ..parse.levels import read_levels
from ..parse.targets import read_target
from ..parse.values import read_values
from .class_checks import class_notes
from .column_kinds import Meanings
from .duplicates import duplicate_notes, subject_notes
from .leakage import LEAK_ROWS, leakage_notes
from .name_hints import names_a_date

# A spreadsheet's numbers for the days of 2000 to 2035.
_RECENT_SERIAL_DAYS = (36_526, 49_674)
# Days that programs write for "no date".
_DATE_CODES = re.compile(r"(0001|1753|1800|1900|1970|9999)-01-01|1899-12-3.|(2099|2999|9999)-12-31")
# Any other date is a stray if it lies this many times their span from the bulk of the dates, which
# is all but a share at each end. One such date is enough to flatten a trend.
_STRAY_SPANS, _STRAY_SHARE, _FEWEST_DATES = 3, 0.05, 12

_ROUND_CODE = re.compile(r"-(1|9+|[1-9]00+|7{2,}|8{2,}|9+[78]|32768)|9{2,}|9{2,}[78]|65535")
# A code of this size is seldom a true value, so one row of it is enough.
_LARGE_CODE = 99
# The different values that a column needs for a code to stand apart, or to be its only negative.
_FEWEST_VALUES, _FEWEST_AMOUNTS = 3, 10

# Of no more positive values than this, one may be the sum of the others by chance.
_FEW_ROWS = 10
# A target with more values than a rating has is capped if its highest has this many rows, this
# share of all, and this many times the mean rows of the next few values.
_RATING_VALUES, _NEXT_VALUES = 20, 10
_PILE_ROWS, _PILE_SHARE, _PILE_RATIO = 5, 0.01, 5


def check_sample(
    meanings: Meanings, coding: TableCoding, outcome: Outcome, loss: str
) -> list[Note]:
    """Return the notes of every check, with those on leaks first."""
    rows, copies = meanings.sample.rows, meanings.sample.copies.to_numpy()
    target, rows_used, few = outcome.target, meanings.profile.rows_used, rows.head(LEAK_ROWS)
    used, kinds = {column.name for column in coding.used}, coding.kinds
    numeric = [column for column in coding.used if isinstance(column, NumericCoding)]
    categorical = [column for column in coding.used if isinstance(column, CategoricalCoding)]
    dated = [column for column in coding.used if isinstance(column, DateCoding)]
    # A row number that is left out may still be a leak.
    identifiers = [name for name in meanings.numeric_columns if kinds.get(name) == "ignored"]
    measured = numeric + [meanings.numeric(name)[0] for name in identifiers]
    values = read_values(few, measured, coding.missing)
    numbers = {column.name: found for column, found in zip(measured, values, strict=True)}
    cells = read_levels(few, categorical, coding.missing)
    levels = {column.name: found for column, found in zip(categorical, cells, strict=True)}
    beside = (target, outcome.exposure, outcome.offset, outcome.start)
    amounts = [*(column for column in beside if isinstance(column, NumericCoding)), *numeric]
    suspects = list(filter(_round_codes, amounts))
    sampled = dict(zip(suspects, read_values(rows, suspects, coding.missing), strict=True))
    y = read_target(rows, outcome, coding.missing)

    notes = []
    if isinstance(target, NumericCoding):
        notes += leakage_notes(y[: few.height], numbers, levels, used)
    named = {note.column for note in notes}
    by_class = class_notes(meanings, coding, outcome, loss, y, [*measured, *dated])
    notes += [note for note in by_class if note.kind != "leakage" or note.column not in named]
    notes += _sentinel_notes(sampled, copies, amounts)
    for column in numeric:
        notes += _disguised_date_notes(column, numbers[column.name])
    for dates in dated:
        notes += _date_sentinel_notes(dates, *read_values(few, [dates], coding.missing))
    # Follow-up ends at one time for many rows, so that is no cap.
    if isinstance(target, NumericCoding) and outcome.event is None:
        notes += _target_notes(target, y, copies, rows_used)
    if outcome.start and outcome.group is None:
        notes += subject_notes(meanings, read_values(rows, [outcome.start], ())[0], y)
    # Rows that agree in a few chosen columns are no sign of copying.
    if meanings.roles.features is None and outcome.group is None:
        parts = meanings.roles.outcome_parts
        results = [target.name, *([parts["event"]] if "event" in parts else [])]
        given = [name for name in kinds if name in used or name in parts.values()]
        features = rows[[name for name in given if name not in results]]
        is_discrete = loss not in ("squared", "huber", "gamma")
        notes += duplicate_notes(features, rows[results], copies, rows_used, is_discrete)
    return notes


def _round_codes(coding: NumericCoding) -> list[float]:
    """Return those of a column's two extremes that people use to mean "no value"."""
    extremes = sorted({coding.low, coding.high})
    return [code for code in extremes if not code % 1 and _ROUND_CODE.fullmatch(f"{code:.0f}")]


def _sentinel_notes(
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
    for code in _round_codes(coding):
        rows = int(copies[values == code].sum())
        rest = np.sort(values[np.isfinite(values) & (values != code)])
        distinct = 1 + np.count_nonzero(np.diff(rest))
        if distinct < _FEWEST_VALUES:
            continue
        nearest = rest[0] if code == coding.low else rest[-1]
        stands_apart = abs(code - nearest) > rest[-1] - rest[0]
        # A lone negative among counts and amounts need not be far off, but it must pile up.
        is_only_negative = code < 0 <= rest[0] and distinct >= _FEWEST_AMOUNTS
        piles_up = rows > 2 * int(copies[values == nearest].sum()) or code <= -_LARGE_CODE
        is_telling = rows > 1 or abs(code) >= _LARGE_CODE
        if (stands_apart and is_telling) or (is_only_negative and piles_up):
            sentinels[code] = max(rows, 1)
    return sentinels


def _date_sentinel_notes(coding: DateCoding, seconds: Floats) -> list[Note]:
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


def _target_notes(
    target: NumericCoding, y: Floats, copies: NDArray[np.int64], rows: int
) -> list[Note]:
    """Note a target that piles up at its highest value, or whose highest is the sum of the rest."""
    name = quoted(target.name)
    is_sum = target.low >= 0 and np.isclose(2 * target.high, rows * target.fill, rtol=1e-6)
    if is_sum and copies[y > 0].sum() > _FEW_ROWS:
        message = (
            f"The largest {name}, {target.high:.10g}, is the sum of all the others. If that is a"
            " row of totals, delete it."
        )
        return [Note("totals", target.name, message)]
    values, positions = np.unique(y, return_inverse=True)
    counts = np.bincount(positions, copies)
    if len(values) <= _RATING_VALUES:
        return []
    next_rows = counts[:-1][-_NEXT_VALUES:].mean()
    if counts[-1] >= max(_PILE_ROWS, _PILE_SHARE * counts.sum(), _PILE_RATIO * next_rows):
        message = (
            f"{name} seems capped: {_share(counts[-1], copies)} have its highest value,"
            f" {values[-1]:.10g}. Keep them if that is a limit; if it means unknown, pass"
            f" {missing_flag(target.name, values[-1])}."
        )
        return [Note("capped", target.name, message)]
    return []


def _disguised_date_notes(coding: NumericCoding, values: Floats) -> list[Note]:
    """Note numbers that look like dates: a spreadsheet's day counts, or 20200403."""
    is_named = names_a_date(coding.name)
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
