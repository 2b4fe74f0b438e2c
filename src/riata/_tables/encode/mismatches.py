"""What in the rows to predict does not match training, and the notes that say so."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._runtime.arrays import Floats, Mask

from ..codings import CategoricalCoding, DateCoding, NumericCoding, UsedCoding
from ..learn.cell_counts import MOST_EXAMPLES, CellCounts
from ..messages import Note, counted, listed, quoted
from ..parse.cells import MARKERS, read_cells
from ..parse.columns import as_text
from ..parse.dates import day_text
from ..parse.durations import read_durations
from ..parse.levels import MISSING, UNSEEN
from ..parse.numbers import POINT
from ..read.source import Source

# A value is far outside the training range when it is beyond it by this share of its width.
_FAR = 0.5
# If positive numbers ran over less than the first ratio, one that is below them all by the second
# is far outside too.
_NARROW_RATIO, _WRONG_UNIT_RATIO = 100, 10
# A number under this share of the training mean is of another order of size.
_TINY_SHARE = 0.1

_MESSAGES = {
    "unseen": "{column} has a level unseen in training in {rows} ({cells}), given no effect.",
    "unreadable": "{column} cannot be read as {what} in {rows} ({cells}); taken as missing.",
    "missing": "{column} is missing in {rows}, and never was in training; {remedy}.",
    "day-count": "{column} is a number in {rows} ({cells}), read as a spreadsheet's day count.",
    "units": (
        "{column} has no percent sign in {rows} ({cells}), but had in training, where 40% was"
        " 0.4. If these are percentages, add the sign."
    ),
    "minutes": "{column} is a bare number in {rows} ({cells}), read as minutes.",
    "range": "{column} is far outside its training range, {span}, in {rows} ({cells}).{beyond}",
    # These are of the columns beside the features.
    "no-value": "{column} is missing or unreadable in {rows}, for which there is no prediction.",
    "negative-exposure": (
        "{column} is negative in {rows} ({cells}), for which there is no prediction. An exposure"
        " is 0 or more."
    ),
    "no-stratum": "{column} is missing in {rows}, for which there is no survival.",
    "unseen-stratum": (
        "{column} is a stratum unseen in training in {rows} ({cells}), for which there is no"
        " survival."
    ),
}
_FLAT = " Its curve is flat there. If it counts time, fit with it as --time, and it will carry on."


class Mismatches:
    """For each kind of mismatch in each column, how many rows had it and a few of their cells."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], tuple[int, tuple[str, ...]]] = {}

    def add(self, kind: str, raw: pl.Series, where: Mask, only: Container[str] = _MESSAGES) -> None:
        if kind in only and where.any():
            rows, earlier = self._found.get((kind, raw.name), (0, ()))
            cells = as_text(raw.filter(where).unique(maintain_order=True).head(MOST_EXAMPLES))
            examples = tuple(dict.fromkeys([*earlier, *cells.drop_nulls()]))[:MOST_EXAMPLES]
            self._found[kind, raw.name] = rows + int(where.sum()), examples

    def notes(self, codings: Iterable[UsedCoding]) -> list[Note]:
        columns = {column.name: column for column in codings}
        return [
            Note(kind, name, _message(kind, columns[name], rows, cells))
            for (kind, name), (rows, cells) in self._found.items()
        ]


def find_mismatches(
    coding: UsedCoding, cells: NDArray[Any], raw: pl.Series, missing: tuple[str, ...]
) -> dict[str, Mask]:
    """Mark the rows with each kind of mismatch, in a `raw` column that was read as `cells`."""
    if isinstance(coding, CategoricalCoding):
        absent, found = cells == MISSING, {"unseen": cells == UNSEEN}
    else:
        absent = ~np.isfinite(cells)
        found = {"range": far_outside(coding, cells) & ~absent}
        if isinstance(coding, NumericCoding) and "%" in coding.symbols:
            # A bare 0.4 is how a workbook or a database holds 40%, but a bare 40 is suspect.
            is_bare = ~as_text(raw).str.contains("[%％]").fill_null(True).to_numpy()
            found["units"] = is_bare & ~absent & (found["range"] | (abs(cells) > 1))
            found["range"] &= ~is_bare
        if isinstance(coding, NumericCoding) and coding.duration and raw.dtype != pl.Duration:
            found["minutes"] = ~absent & ~_are_durations(raw)
        if absent.any():
            unreadable = found["unreadable"] = absent.copy()
            unreadable[absent] = ~_say_missing(coding, raw.filter(absent), missing)
            absent &= ~unreadable
    return found if coding.missing_rows else found | {"missing": absent}


def _say_missing(
    coding: NumericCoding | DateCoding, raw: pl.Series, missing: tuple[str, ...]
) -> Mask:
    """Mark those of some cells without a value that are blanks, markers or `missing` codes."""
    decimal = coding.decimal if isinstance(coding, NumericCoding) else POINT
    read = read_cells(as_text(raw), missing, decimal, dates=isinstance(coding, DateCoding))
    marked = (read["absent"] | read["key"].is_in(MARKERS).fill_null(False)).to_numpy()
    if isinstance(coding, NumericCoding) and coding.duration:
        # A length of time can lack a value only by being a code.
        marked = marked | _are_durations(raw) | (raw.dtype == pl.Duration)
    return marked


def plausible_range(coding: NumericCoding | DateCoding) -> tuple[float, float]:
    """Return the training range with a margin, which stops at a tenth of its least value."""
    margin = _FAR * (coding.high - coding.low)
    lowest = coding.low - margin
    if isinstance(coding, NumericCoding) and coding.low > coding.high / _NARROW_RATIO > 0:
        lowest = max(lowest, coding.low / _WRONG_UNIT_RATIO)
    return lowest, coding.high + margin


def far_outside(coding: NumericCoding | DateCoding, values: Floats) -> Mask:
    """Mark values well beyond the training range or, as in a wrong unit, far below it."""
    lowest, highest = plausible_range(coding)
    return (values < lowest) | (values > highest)


def _are_durations(column: pl.Series) -> Mask:
    return read_durations(as_text(column))["minutes"].is_not_null().to_numpy()


def _message(kind: str, coding: UsedCoding, rows: int, cells: tuple[str, ...]) -> str:
    what, span, remedy = "a number", "", "the training mean was used"
    if isinstance(coding, CategoricalCoding):
        remedy = "it was given no effect"
    elif isinstance(coding, DateCoding):
        what = "a date such as 2020-04-03"
        span = f"{day_text(coding.low)} to {day_text(coding.high)}"
    else:
        span = f"{coding.low:.10g} to {coding.high:.10g}"
        if coding.duration:
            what, span = "a length of time such as 2:55:00", f"{span} minutes"
        elif coding.unit:
            what = f"a number in {quoted(coding.unit)}"
    return _MESSAGES[kind].format(
        column=quoted(coding.name),
        rows=counted(rows, "row"),
        cells=listed(cells),
        what=what,
        span=span,
        remedy=remedy,
        beyond=_FLAT if isinstance(coding, NumericCoding) and coding.is_held else "",
    )


def unit_notes(name: str, coding: NumericCoding, counts: CellCounts) -> list[Note]:
    """Say where a column's unit, currency or percent sign may not be that of training."""
    messages = []
    new = [sign for sign in counts.symbols if sign not in coding.symbols]
    currencies = [sign for sign in new if sign != "%"]
    if counts.unit and not coding.unit:
        messages.append(f"is in {quoted(counts.unit)}, taken to be the unit of training.")
    if "%" in new:
        messages.append(
            f"has percent signs, so 40% was read as 0.4. Training had none, and ran from"
            f" {coding.low:.10g} to {coding.high:.10g}: if 40 is meant, remove the signs."
        )
    if currencies and coding.symbols:
        messages.append(
            f"is in {listed(currencies)}, but was in {listed(coding.symbols)} in training."
            " No currency was converted."
        )
    elif currencies:
        messages.append(f"is in {listed(currencies)}, taken to be the currency of training.")
    return [Note("units", name, f"{quoted(name)} {message}") for message in messages]


def hidden_percent_notes(sheet: Source, columns: Mapping[str, UsedCoding]) -> list[Note]:
    """Note the columns that may be shown as percentages: a workbook stores 40% as 0.4.

    Their numbers are all far below the training mean, and 100 times them are all in range.
    """
    notes = []
    for own, used in columns.items():
        if not isinstance(used, NumericCoding) or "%" in used.symbols:
            continue
        cells = pl.concat(sheet.batches([own]))[own]
        if not cells.dtype.is_float():
            continue
        values = cells.drop_nulls().to_numpy()
        are_tiny = np.all(np.abs(values) < _TINY_SHARE * abs(used.fill))
        if are_tiny and np.all((used.low / 100 <= values) & (values <= used.high / 100)):
            message = (
                f"{quoted(own)} holds only small fractions, but ran from {used.low:.10g} to"
                f" {used.high:.10g} in training. A cell that shows 40% was read as 0.4: if 40 is"
                " meant, write 40."
            )
            notes.append(Note("units", own, message))
    return notes
