"""Reading new rows by the meaning stored at fit time, and saying what does not match it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..codings import CategoricalCoding, DateCoding, NumericCoding, TableCoding, UsedCoding
from ..learn.cell_counts import MOST_EXAMPLES
from ..messages import Note, counted, listed, quoted
from ..parse.cells import MARKERS, as_text, read_cells
from ..parse.dates import SERIAL_DAYS, SERIAL_EPOCH, day_text
from ..parse.durations import read_durations
from ..parse.numbers import POINT
from ..parse.values import MISSING, UNSEEN, Floats, read_columns
from .design_matrix import Matrix, build_design

# A value is far outside the training range when it is beyond it by this share of its width.
FAR = 0.5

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
    "range": "{column} is far outside its training range, {span}, in {rows} ({cells}).",
}


@dataclass(frozen=True)
class Findings:
    """For each kind of surprise in each column, how many rows had it and a few of their cells."""

    found: Mapping[tuple[str, str], tuple[int, tuple[str, ...]]] = field(default_factory=dict)

    def __add__(self, other: "Findings") -> "Findings":
        found = dict(self.found)
        for key, (rows, cells) in other.found.items():
            earlier_rows, earlier_cells = found.get(key, (0, ()))
            distinct = tuple(dict.fromkeys(earlier_cells + cells))
            found[key] = (earlier_rows + rows, distinct[:MOST_EXAMPLES])
        return Findings(found)

    def notes(self, coding: TableCoding) -> list[Note]:
        columns = {column.name: column for column in coding.used}
        return [
            Note(kind, name, _message(kind, columns[name], rows, cells))
            for (kind, name), (rows, cells) in self.found.items()
        ]


def usual_range(coding: NumericCoding | DateCoding) -> tuple[float, float]:
    """Return the training range with a margin, which stops at a tenth of its least value."""
    margin = FAR * (coding.high - coding.low)
    lowest = coding.low - margin
    if isinstance(coding, NumericCoding) and coding.low > coding.high / 100 > 0:
        lowest = max(lowest, coding.low / 10)
    return lowest, coding.high + margin


def far_outside(coding: NumericCoding | DateCoding, values: Floats) -> NDArray[np.bool_]:
    """Mark values well beyond the training range or, as in a wrong unit, far below it."""
    lowest, highest = usual_range(coding)
    return (values < lowest) | (values > highest)


def _day_counts(column: pl.Series, missing: tuple[str, ...]) -> Floats:
    """Return the seconds of dates that have lost their format in a spreadsheet, and else NaN."""
    read = read_cells(as_text(column), missing, POINT, dates=False)
    days = read["value"].to_numpy()
    are_days = (days >= SERIAL_DAYS[0]) & (days <= SERIAL_DAYS[1])
    return np.where(are_days, np.round((days - SERIAL_EPOCH) * 86_400), np.nan)


def _are_durations(column: pl.Series) -> NDArray[np.bool_]:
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
    )


@dataclass(frozen=True)
class Reader:
    """Codes the batches of one source. `columns` are its names for the coding's used columns."""

    coding: TableCoding
    columns: tuple[str, ...]

    def encode(self, frame: pl.DataFrame) -> tuple[Matrix, Findings]:
        """Return the design, one row for each of the frame's, and what was amiss."""
        used, rows = self.coding.used, frame.height
        frame = pl.DataFrame(
            [frame.get_column(own).alias(c.name) for own, c in zip(self.columns, used, strict=True)]
        )
        columns = read_columns(frame, used, self.coding.missing)
        found = {}
        for position, coding in enumerate(used):
            raw, cells, surprises = frame.get_column(coding.name), columns[position], {}
            if isinstance(coding, DateCoding) and (undated := np.isnan(cells)).any():
                days = _day_counts(raw, self.coding.missing_in(coding.name))
                surprises["day-count"] = undated & np.isfinite(days)
                cells = columns[position] = np.where(undated, days, cells)
            for kind, where in (surprises | self._surprises(coding, cells, raw)).items():
                if where.any():
                    examples = as_text(
                        raw.filter(where).unique(maintain_order=True).head(MOST_EXAMPLES)
                    )
                    found[kind, coding.name] = (int(where.sum()), tuple(examples.drop_nulls()))
        return build_design(self.coding, columns, rows), Findings(found)

    def _surprises(
        self, coding: UsedCoding, cells: NDArray[Any], raw: pl.Series
    ) -> dict[str, NDArray[np.bool_]]:
        if isinstance(coding, CategoricalCoding):
            absent, surprises = cells == MISSING, {"unseen": cells == UNSEEN}
        else:
            absent = ~np.isfinite(cells)
            surprises = {"range": far_outside(coding, cells) & ~absent}
            if isinstance(coding, NumericCoding) and "%" in coding.symbols:
                # A bare 0.4 is how a workbook or a database holds 40%, but a bare 40 is suspect.
                is_bare = ~as_text(raw).str.contains("[%％]").fill_null(True).to_numpy()
                surprises["units"] = is_bare & ~absent & (surprises["range"] | (abs(cells) > 1))
                surprises["range"] &= ~is_bare
            if isinstance(coding, NumericCoding) and coding.duration and raw.dtype != pl.Duration:
                surprises["minutes"] = ~absent & ~_are_durations(raw)
            if absent.any():
                unreadable = surprises["unreadable"] = absent.copy()
                unreadable[absent] = ~self._say_missing(coding, raw.filter(absent))
                absent &= ~unreadable
        return surprises if coding.missing_rows else surprises | {"missing": absent}

    def _say_missing(self, coding: NumericCoding | DateCoding, raw: pl.Series) -> NDArray[np.bool_]:
        """Mark those of some cells without a value that are blanks, markers or codes."""
        is_date = isinstance(coding, DateCoding)
        decimal = coding.decimal if isinstance(coding, NumericCoding) else POINT
        read = read_cells(as_text(raw), self.coding.missing_in(coding.name), decimal, is_date)
        marked = (read["absent"] | read["key"].is_in(MARKERS).fill_null(False)).to_numpy()
        if isinstance(coding, NumericCoding) and coding.duration:
            # A length of time can lack a value only by being a code.
            marked = marked | _are_durations(raw) | (raw.dtype == pl.Duration)
        return marked
