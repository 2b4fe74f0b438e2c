"""Deciding from the profile what each column is: numbers, categories, dates, or nothing to use."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ..codings import CategoricalCoding, DateCoding, NumericCoding
from ..messages import DataError, Note, counted, listed, quoted
from ..parse.dates import DATE_STYLES, DAY_FIRST, MONTH_AND_SHORT_YEAR, MONTH_FIRST, TERSE, year_of
from ..parse.durations import CLOCK, HOURS_FIRST, LENGTH, UNIT
from ..parse.numbers import COMMA, NUMBER_STYLES, POINT
from ..parse.values import read_values
from ..read.source import Source
from .cell_counts import MOST_EXAMPLES, CellCounts
from .column_notes import (
    Decision,
    case_notes,
    clock_notes,
    count_notes,
    duration_notes,
    ignored,
    level_notes,
    look_alike_notes,
    missing_notes,
    short_year_notes,
    symbol_notes,
)
from .leakage import LEAK_ROWS, explains
from .levels import Spellings
from .profile import MOST_LEVELS, Profile
from .roles import Roles, names_a_code, names_a_duration, names_an_identifier, names_an_index
from .styles import agreed_style, choose_decimal, choose_order, duration_style, may_be_times_of_day

# A column is numbers (or dates) when this share of the cells that say anything are.
_MOSTLY = 0.8
# Up to this many different numbers beside a recurring word ("5+", "studio") are levels.
_FEW_NUMBERS = 12
# Fewer rows than this may well all differ by chance.
_FEWEST_ROWS_TO_JUDGE = 10
# Mostly numbers, in more different cells than this, are amounts gone wrong rather than levels.
_MOST_MIXED_LEVELS = 100
# Longer numbers that differ only in their last digits are labels, which floats would merge.
_EXACT_WHOLE_NUMBERS = 2.0**53
_WORDS_IN_FREE_TEXT = 6
# The most that the solvers take. Refusing here names the column.
_LARGEST_VALUE = 1e100
_NUMBERS_ROWS = "numbers the rows"
_MONTH_AND_NUMBER = rf"(?i)^\s*{MONTH_AND_SHORT_YEAR}\s*$"
_SHORT_YEAR = (
    r"^\s*[0-9]{1,2}(?:[-/. ][0-9]{1,2}[-/. ]|[-/. ]?[a-zA-Z]{3}[-/. ]?)[0-9]{2}(?:[\s:]|$)"
    f"|{_MONTH_AND_NUMBER}"
)


@dataclass(frozen=True)
class Meanings:
    """Decides each column's coding from a whole table's profile."""

    profile: Profile
    source: Source
    roles: Roles

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.profile, self.roles, self.source.is_workbook)

    def tally(self, name: str) -> CellCounts:
        """Return a column's tally, with its cells as minutes if it holds lengths of time."""
        written, style = self.profile.tallies.get(name, CellCounts()), self._durations.get(name)
        return written.in_minutes(style) if style else written

    @cached_property
    def _durations(self) -> dict[str, str]:
        """The features that hold lengths of time, each with its way of reading 2:55."""
        return {
            name: style
            for name, tally in self.profile.tallies.items()
            if (style := duration_style(tally))
            and name != self.roles.target
            and name not in self.profile.stored_as_categories
            and not self._are_clock_levels(name)
            and self._written_as(name, tally.in_minutes(style)) == "numbers"
        }

    def _are_clock_levels(self, name: str) -> bool:
        """Say whether cells such as 18:00 recur as times of day do, or as ratios like 1:10."""
        tally = self.profile.tallies[name]
        if not duration_style(tally) or LENGTH in tally.durations or names_a_duration(name):
            return False
        levels = self.spellings.levels(name)
        if name == self.roles.time or not levels or _too_varied(levels, sum(levels.values())):
            return False
        may_be_ratios = CLOCK not in tally.durations and len(levels) <= _FEW_NUMBERS
        return may_be_ratios or may_be_times_of_day(tally)

    @cached_property
    def kinds(self) -> dict[str, str]:
        """Whether each column's cells are mostly "numbers", "dates" or "text"."""
        return {name: self._written_as(name, self.tally(name)) for name in self.profile.names}

    @cached_property
    def decimal(self) -> str | None:
        numeric = (self.tally(name) for name, kind in self.kinds.items() if kind == "numbers")
        return agreed_style(numeric, POINT, COMMA)

    def numeric(self, name: str, any_unit: bool = False) -> tuple[NumericCoding, list[Note]]:
        """Code a column as numbers. With `any_unit` a unit counts even if few cells have it."""
        tally = self.tally(name)
        decimal, notes = choose_decimal(name, tally, self.decimal, self.source)
        unit = tally.units[0] if any_unit and tally.units else tally.unit
        summary = tally.in_unit(unit).summary(NUMBER_STYLES, decimal, units=True)
        if not np.isfinite(summary.total) or max(-summary.low, summary.high) > _LARGEST_VALUE:
            raise DataError(f"{quoted(name)} holds numbers beyond {_LARGEST_VALUE:g}. Rescale it.")
        absent = self.profile.rows_used - summary.count
        range_, codes = (summary.mean, summary.low, summary.high), self.roles.own_missing(name)
        coding = NumericCoding(name, *range_, absent, decimal, unit, tally.symbols, codes)
        if style := self._durations.get(name):
            notes += duration_notes(name, self.profile.tallies[name], style)
            return replace(coding, unit=UNIT, duration=style), notes
        return coding, notes + symbol_notes(name, tally, unit, summary.count)

    def date(self, name: str) -> tuple[DateCoding, list[Note]]:
        tally = self.tally(name)
        in_table = agreed_style(self.profile.tallies.values(), DAY_FIRST, MONTH_FIRST)
        is_dotted = self._sampled_cell(name, r"^\s*[0-9]+\.") is not None
        day_first = (self.decimal or self.source.decimal) == COMMA or is_dotted
        order, notes = choose_order(name, tally, in_table, day_first)
        summary = tally.summary(DATE_STYLES, order)
        seen = {month: rows for month, rows in enumerate(summary.months, start=1) if rows}
        absent = self.profile.rows_used - summary.count
        range_, codes = (summary.mean, summary.low, summary.high), self.roles.own_missing(name)
        months, terse = (tuple(seen), tuple(seen.values())), tally.count(TERSE, "only") > 0
        coding = DateCoding(name, *range_, *months, absent, order, codes, terse)
        if cell := self._sampled_cell(name, _SHORT_YEAR):
            notes += short_year_notes(coding, cell)
        return coding, notes

    def feature(self, name: str) -> Decision:
        """Return the coding of a column that may be a feature, and what to say about it."""
        tally, kind = self.tally(name), self.kinds[name]
        if not (tally.forms or tally.strays or len(self.spellings.levels(name)) > 1):
            return ignored(name, "constant", "has no values")
        if kind == "text" or name in self.roles.categorical:
            return self._categorical(name)
        coding, notes = self.numeric(name) if kind == "numbers" else self.date(name)
        if coding.low >= _EXACT_WHOLE_NUMBERS and coding.high - coding.low < 1e-9 * coding.high:
            return self._categorical(name)
        if coding.low == coding.high and not coding.missing_rows:
            return ignored(name, "constant", "is the same in every row")
        if isinstance(coding, NumericCoding) and not coding.duration:
            is_asked_for = name in (*(self.roles.features or ()), self.roles.time)
            if reason := self._code_evidence(name):
                decided, said = self._categorical(name)
                if isinstance(decided, CategoricalCoding):
                    message = f"{quoted(name)} {reason}, so its numbers were taken as categories."
                    return decided, [Note("code", name, message), *said]
                if self.roles.may_be_code(name) and not is_asked_for:
                    return decided, said
            if not is_asked_for and (reason := self._identifies_rows(coding)):
                if reason != _NUMBERS_ROWS or not self._is_a_telling_count(coding):
                    return ignored(name, "identifier", reason, "--features")
                notes += count_notes(coding)
        return coding, notes + missing_notes(coding, tally, self.profile.rows_used)

    def _written_as(self, name: str, tally: CellCounts) -> str:
        every_number = tally.numbers(units=True)
        numbers = tally.in_unit(tally.unit).numbers(units=True)
        dates = tally.summary(DATE_STYLES, DAY_FIRST).count
        others = every_number + dates + tally.strays - max(numbers, dates)
        if dates > numbers:
            are_dates = dates >= _MOSTLY * (dates + others) and not self._lacks_years(name, tally)
            return "dates" if are_dates else "text"
        if not numbers:
            return "text"
        if not others:
            return "numbers"
        if 0 < len(self.spellings.levels(name)) <= _FEW_NUMBERS + MOST_EXAMPLES:
            is_slip = others <= max(1, 0.02 * numbers) and numbers > 2
            return "numbers" if is_slip else "text"
        # One or two words that recur among many numbers say "no value" in some other way.
        words_recur = tally.strays == others and len(tally.stray_texts) < MOST_EXAMPLES
        return "numbers" if words_recur or numbers >= _MOSTLY * (numbers + others) else "text"

    def _lacks_years(self, name: str, tally: CellCounts) -> bool:
        """Say whether the numbers in cells such as Jan-20 are days.

        They are if they run through a month, or if as years they would give under one date a year.
        """
        terse = tally.summary((TERSE,), None)
        if not terse.count or self._sampled_cell(name, _MONTH_AND_NUMBER) is None:
            return False
        first, last = (year_of(seconds) - 2000 for seconds in (terse.low, terse.high))
        if first < 1 or last > 31:
            return False
        return (first <= 10 and last >= 28) or 0 < len(self.spellings.levels(name)) <= last - first

    def _sampled_cell(self, name: str, pattern: str) -> str | None:
        assert self.profile.sample is not None
        cells = self.profile.sample.rows.get_column(name)
        if cells.dtype != pl.String:
            return None
        return next(iter(cells.filter(cells.str.contains(pattern)).head(1)), None)

    def _code_evidence(self, name: str) -> str | None:
        """Return what shows that a column's whole numbers are labels, if anything does."""
        if name in self.profile.stored_as_categories:
            return "has a categorical type"
        is_named = names_a_code(name) or names_an_identifier(name)
        if not (is_named or name in self.spellings.zero_padded) or self.tally(name).symbols:
            return None
        levels = self.spellings.levels(name)
        digits = [level for level in levels if level[-1].isdigit()]
        if not digits or not all(level.isdigit() for level in digits):
            return None
        if name in self.spellings.zero_padded and len({len(level) for level in digits}) == 1:
            return "is written with leading zeros"
        return "is named like a code" if is_named else None

    def _identifies_rows(self, coding: NumericCoding) -> str | None:
        """Return why a column of numbers only tells rows apart, if it does."""
        rows, name = self.profile.rows_used, coding.name
        # Room is left for a numbering with gaps, as in a sample or a training split.
        counts_rows = 0 <= coding.low <= 1 + min(0.05 * rows, 20) and coding.high <= 2 * (
            rows + self.profile.rows_dropped
        )
        is_named = names_an_identifier(name) or names_a_code(name)
        is_long = coding.low >= 1e14 or name in self.spellings.zero_padded
        counts_rows &= coding.high - coding.low >= rows - 1
        if coding.missing_rows or not (counts_rows or is_named or is_long):
            return None
        assert self.profile.sample is not None
        (values,) = read_values(self.profile.sample.rows, [coding], self.roles.missing)
        distinct = len(set(values.tolist()))
        if np.any(values % 1) or distinct < 0.98 * len(values):
            return None
        if is_named or is_long:
            return "is different in every row, like an identifier"
        is_only_feature = len(self.profile.names) <= 2
        if is_only_feature or rows < _FEWEST_ROWS_TO_JUDGE or distinct < len(values):
            return None
        return _NUMBERS_ROWS

    def _is_a_telling_count(self, coding: NumericCoding) -> bool:
        """Say whether a column like a row number is named otherwise, and explains the target."""
        if names_an_index(coding.name):
            return False
        assert self.profile.sample is not None
        target, _ = self.numeric(self.roles.target, any_unit=True)
        others = [
            self.numeric(name)[0]
            for name, kind in self.kinds.items()
            if kind == "numbers"
            and name not in (coding.name, target.name, *self.roles.categorical)
            and not self.roles.left_out(name)
        ]
        rows = self.profile.sample.rows.head(LEAK_ROWS)
        x, y, *rest = read_values(rows, [coding, target, *others], self.roles.missing)
        return explains(x, y, rest)

    def _categorical(self, name: str) -> Decision:
        levels, rows = self.spellings.levels(name), self.profile.rows_used
        if not levels:
            if name in self.roles.categorical:
                raise DataError(
                    f"{quoted(name)} has more than {MOST_LEVELS:,} levels, too many to be"
                    " categories. Merge them, or take it out of --categorical."
                )
            return ignored(name, "identifier", "has too many different values to be categories")
        present = sum(levels.values())
        merged = case_notes(name, self.spellings.merged_by_case(name))
        if len(levels) == 1 and present == rows:
            constant, said = ignored(name, "constant", "is the same in every row")
            return constant, merged + said
        tally = self.tally(name)
        is_mixed = False
        if name not in self.roles.categorical:
            reason = _too_varied(levels, present)
            if self.kinds[name] == "text" and not self.roles.may_be_code(name):
                is_mixed = 2 * tally.numbers(units=False) > present
                are_amounts = 2 * tally.numbers(units=not tally.strays) > present
                if are_amounts and (reason or len(levels) > _MOST_MIXED_LEVELS):
                    words = listed(tally.stray_texts or tally.units)
                    return ignored(name, "mixed", f"mixes numbers with {words}", "--categorical")
            if reason:
                return ignored(name, *reason, "--categorical")
        ordered = _sorted_levels(list(levels))
        counts = tuple(levels[level] for level in ordered)
        codes, keep_case = self.roles.own_missing(name), name in self.roles.keep_case
        coding = CategoricalCoding(name, ordered, counts, rows - present, codes, keep_case)
        merged += look_alike_notes(name, ordered)
        are_times = 2 * tally.lengths(HOURS_FIRST).count > present
        if are_times and name not in self.roles.categorical and self._are_clock_levels(name):
            return coding, merged + clock_notes(name) + level_notes(coding, ())
        return coding, merged + level_notes(coding, tally.stray_texts if is_mixed else ())


def _too_varied(levels: dict[str, int], rows: int) -> tuple[str, str] | None:
    """Return a note's kind and reason if too few rows share a level to learn from it."""
    if len(levels) > 2 and 5 * len(levels) > rows:
        words = sum(level.count(" ") + 1 for level in levels) / len(levels)
        if words >= _WORDS_IN_FREE_TEXT:
            return "text", "is free text"
    if len(levels) == rows > 2:
        return "identifier", "is different in every row"
    if len(levels) > max(0.6 * rows, 2 * _FEWEST_ROWS_TO_JUDGE):
        return "identifier", f"has {len(levels):,} different values in {counted(rows, 'row')}"
    return None


def _sorted_levels(levels: list[str]) -> tuple[str, ...]:
    """Sort levels, which come in the order of their keys, by value if all are numbers."""
    try:
        return tuple(sorted(levels, key=lambda level: float(level.replace("nan", "?"))))
    except ValueError:
        return tuple(levels)
