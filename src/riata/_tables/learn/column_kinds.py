"""Deciding from the profile what each column is: numbers, categories, dates, or nothing to use."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from riata._runtime.arrays import Floats

from ..codings import CategoricalCoding, DateCoding, NumericCoding
from ..messages import DataError, Note, counted, listed, quoted
from ..parse.dates import DATE_STYLES, DAY_FIRST, MONTH_AND_SHORT_YEAR, MONTH_FIRST, TERSE, year_of
from ..parse.durations import CLOCK, HOURS_FIRST, LENGTH, UNIT
from ..parse.levels import read_levels
from ..parse.numbers import COMMA, LARGEST_EXACT_WHOLE, NUMBER_STYLES, POINT
from ..parse.values import read_values
from ..read.source import Source
from . import column_notes
from .batch_counts import MOST_LEVELS
from .cell_counts import MOST_EXAMPLES, CellCounts
from .column_notes import Decision, ignored
from .leakage import LEAK_ROWS, explains
from .name_hints import names_a_duration, names_a_label, names_an_index
from .profile import Profile
from .roles import Roles
from .row_sample import RowSample
from .spellings import Spellings
from .styles import agreed_style, choose_decimal, choose_order, duration_style, may_be_times_of_day

# A column is numbers (or dates) when this share of the cells that say anything are.
_MOSTLY = 0.8
# Up to this many different numbers beside a recurring word ("5+", "studio") are levels.
_FEW_NUMBERS = 12
# Fewer rows than this may well all differ by chance.
_FEWEST_ROWS_TO_JUDGE = 10
# Mostly numbers, in more different cells than this, are amounts gone wrong rather than levels.
_MOST_MIXED_LEVELS = 100
# Among few different numbers, one stray cell or this share of them is a slip, and more are levels.
_SLIPS = 0.02
# Numbers too long for floats are labels if they differ by less than this share of their size.
_LAST_DIGITS = 1e-9
# A numbering may have gaps, as in a sample or a training split. So it may start late by this share
# of the rows, up to this many, and run to twice their number.
_LATE_START, _LATEST_START = 0.05, 20
# A whole number of 15 digits is seldom an amount.
_LONG_IDENTIFIER = 1e14
# The share of an identifier's cells that differ, which leaves room for a few repeated rows.
_NEARLY_ALL = 0.98
# With more levels than these shares of the rows, text is prose if it is wordy, and else labels.
_PROSE_LEVELS, _LABEL_LEVELS = 0.2, 0.6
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

    @cached_property
    def sample(self) -> RowSample:
        assert self.profile.sample is not None  # A table with no rows is refused before this.
        return self.profile.sample.settled()

    def counts(self, name: str) -> CellCounts:
        """Return the counts of a column's cells, as minutes if it holds lengths of time."""
        written, style = self.profile.cell_counts.get(name, CellCounts()), self._durations.get(name)
        return written.in_minutes(style) if style else written

    @cached_property
    def _durations(self) -> dict[str, str]:
        """The features that hold lengths of time, each with its way of reading 2:55."""
        return {
            name: style
            for name, counts in self.profile.cell_counts.items()
            if (style := duration_style(counts))
            and name not in (self.roles.target, self.roles.start)
            and name not in self.profile.stored_as_categories
            and not self._are_clock_levels(name)
            and self._written_as(name, counts.in_minutes(style)) == "numbers"
        }

    def _are_clock_levels(self, name: str) -> bool:
        """Say whether cells such as 18:00 recur as times of day do, or as ratios like 1:10."""
        counts = self.profile.cell_counts[name]
        if not duration_style(counts) or LENGTH in counts.durations or names_a_duration(name):
            return False
        levels = self.spellings.levels(name)
        if name == self.roles.time or not levels or too_varied(levels, sum(levels.values())):
            return False
        may_be_ratios = CLOCK not in counts.durations and len(levels) <= _FEW_NUMBERS
        return may_be_ratios or may_be_times_of_day(counts)

    @cached_property
    def kinds(self) -> dict[str, str]:
        """Whether each column's cells are mostly "numbers", "dates" or "text"."""
        return {name: self._written_as(name, self.counts(name)) for name in self.profile.names}

    @cached_property
    def decimal(self) -> str | None:
        numeric = (self.counts(name) for name, kind in self.kinds.items() if kind == "numbers")
        return agreed_style(numeric, POINT, COMMA)

    @cached_property
    def numeric_columns(self) -> list[str]:
        """The columns of numbers that the user has not left out."""
        numeric = (name for name, kind in self.kinds.items() if kind == "numbers")
        return [name for name in numeric if not self.roles.left_out(name)]

    def numeric(self, name: str, any_unit: bool = False) -> tuple[NumericCoding, list[Note]]:
        """Code a column as numbers. With `any_unit` a unit counts even if few cells have it."""
        counts = self.counts(name)
        decimal, notes = choose_decimal(name, counts, self.decimal, self.source)
        unit = counts.units[0] if any_unit and counts.units else counts.unit
        summary = counts.in_unit(unit).summary(NUMBER_STYLES, decimal, units=True)
        if not np.isfinite(summary.total) or max(-summary.low, summary.high) > _LARGEST_VALUE:
            raise DataError(f"{quoted(name)} holds numbers beyond {_LARGEST_VALUE:g}. Rescale it.")
        absent = self.profile.rows_used - summary.count
        range_, codes = (summary.mean, summary.low, summary.high), self.roles.own_missing(name)
        coding = NumericCoding(name, *range_, absent, decimal, unit, counts.symbols, codes)
        if style := self._durations.get(name):
            notes += column_notes.duration_notes(name, self.profile.cell_counts[name], style)
            return replace(coding, unit=UNIT, duration=style), notes
        return coding, notes + column_notes.symbol_notes(name, counts, unit, summary.count)

    def date(self, name: str) -> tuple[DateCoding, list[Note]]:
        counts = self.counts(name)
        in_table = agreed_style(self.profile.cell_counts.values(), DAY_FIRST, MONTH_FIRST)
        is_dotted = self._sampled_cell(name, r"^\s*[0-9]+\.") is not None
        day_first = (self.decimal or self.source.decimal) == COMMA or is_dotted
        order, notes = choose_order(name, counts, in_table, day_first)
        summary = counts.summary(DATE_STYLES, order)
        seen = {month: rows for month, rows in enumerate(summary.months, start=1) if rows}
        absent = self.profile.rows_used - summary.count
        range_, codes = (summary.mean, summary.low, summary.high), self.roles.own_missing(name)
        months, terse = (tuple(seen), tuple(seen.values())), counts.showing(TERSE) > 0
        coding = DateCoding(name, *range_, *months, absent, order, codes, terse)
        if cell := self._sampled_cell(name, _SHORT_YEAR):
            notes += column_notes.short_year_notes(coding, cell)
        return coding, notes

    def feature(self, name: str) -> Decision:
        """Return the coding of a column that may be a feature, and what to say about it."""
        counts, kind = self.counts(name), self.kinds[name]
        if not (counts.forms or counts.strays or len(self.spellings.levels(name)) > 1):
            return ignored(name, "constant", "has no values")
        if kind == "text" or name in self.roles.categorical:
            return self._categorical(name)
        coding, notes = self.numeric(name) if kind == "numbers" else self.date(name)
        span = coding.high - coding.low
        if coding.low >= LARGEST_EXACT_WHOLE and span < _LAST_DIGITS * coding.high:
            return self._categorical(name)
        if coding.low == coding.high and not coding.missing_rows:
            return ignored(name, "constant", "is the same in every row")
        if isinstance(coding, NumericCoding) and not coding.duration:
            is_asked_for = name in (*self.roles.asked_for, self.roles.time)
            if name not in self.roles.curve and (reason := self._code_evidence(name)):
                decided, said = self._categorical(name)
                if isinstance(decided, CategoricalCoding):
                    message = f"{quoted(name)} {reason}, so its numbers were taken as categories."
                    return decided, [Note("code", name, message), *said]
                if self.roles.may_be_code(name) and not is_asked_for:
                    return decided, said
            if not is_asked_for and (reason := self._identifies_rows(coding)):
                if reason != _NUMBERS_ROWS or not self._explains_target(coding):
                    return ignored(name, "identifier", reason, "--features")
                notes += column_notes.row_number_notes(coding)
        return coding, notes + column_notes.missing_notes(coding, counts, self.profile.rows_used)

    def _written_as(self, name: str, counts: CellCounts) -> str:
        every_number = counts.numbers(units=True)
        numbers = counts.in_unit(counts.unit).numbers(units=True)
        dates = counts.summary(DATE_STYLES, DAY_FIRST).count
        others = every_number + dates + counts.strays - max(numbers, dates)
        if dates > numbers:
            are_dates = dates >= _MOSTLY * (dates + others) and not self._lacks_years(name, counts)
            return "dates" if are_dates else "text"
        if not numbers:
            return "text"
        if not others:
            return "numbers"
        if 0 < len(self.spellings.levels(name)) <= _FEW_NUMBERS + MOST_EXAMPLES:
            is_slip = others <= max(1, _SLIPS * numbers) and numbers > 2
            return "numbers" if is_slip else "text"
        # One or two words that recur among many numbers say "no value" in some other way.
        words_recur = counts.strays == others and len(counts.stray_texts) < MOST_EXAMPLES
        return "numbers" if words_recur or numbers >= _MOSTLY * (numbers + others) else "text"

    def _lacks_years(self, name: str, counts: CellCounts) -> bool:
        """Say whether the numbers in cells such as Jan-20 are days.

        They are if they run through a month, or if as years they would give under one date a year.
        """
        terse = counts.summary((TERSE,), None)
        if not terse.count or self._sampled_cell(name, _MONTH_AND_NUMBER) is None:
            return False
        first, last = (year_of(seconds) - 2000 for seconds in (terse.low, terse.high))
        if first < 1 or last > 31:
            return False
        return (first <= 10 and last >= 28) or 0 < len(self.spellings.levels(name)) <= last - first

    def _sampled_cell(self, name: str, pattern: str) -> str | None:
        cells = self.sample.rows.get_column(name)
        if cells.dtype != pl.String:
            return None
        return next(iter(cells.filter(cells.str.contains(pattern)).head(1)), None)

    def _code_evidence(self, name: str) -> str | None:
        """Return what shows that a column's whole numbers are labels, if anything does."""
        if name in self.profile.stored_as_categories:
            return "has a categorical type"
        is_named = names_a_label(name)
        if not (is_named or name in self.spellings.zero_padded) or self.counts(name).symbols:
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
        starts_early = 0 <= coding.low <= 1 + min(_LATE_START * rows, _LATEST_START)
        last = 2 * (rows + self.profile.rows_dropped)
        counts_rows = starts_early and coding.high - coding.low >= rows - 1 and coding.high <= last
        is_named = names_a_label(name)
        is_long = coding.low >= _LONG_IDENTIFIER or name in self.spellings.zero_padded
        if coding.missing_rows or not (counts_rows or is_named or is_long):
            return None
        (values,) = read_values(self.sample.rows, [coding], self.roles.missing)
        distinct = len(set(values.tolist()))
        if np.any(values % 1) or distinct < _NEARLY_ALL * len(values):
            return None
        if is_named or is_long:
            return "is different in every row, like an identifier"
        is_only_feature = len(self.profile.names) <= 2
        if is_only_feature or rows < _FEWEST_ROWS_TO_JUDGE or distinct < len(values):
            return None
        return _NUMBERS_ROWS

    def _explains_target(self, coding: NumericCoding) -> bool:
        """Say whether a column like a row number is named otherwise, and explains the target."""
        if names_an_index(coding.name):
            return False
        apart = (coding.name, self.roles.target, *self.roles.categorical)
        others = [self.numeric(name)[0] for name in self.numeric_columns if name not in apart]
        rows = self.sample.rows.head(LEAK_ROWS)
        x, *rest = read_values(rows, [coding, *others], self.roles.missing)
        return explains(x, self._rough_target(rows), rest)

    def _rough_target(self, rows: pl.DataFrame) -> Floats:
        """Return the target's numbers or, for classes, 1 in the rows of the commonest."""
        name = self.roles.target
        if not self.roles.has_classes:
            return read_values(rows, [self.numeric(name, any_unit=True)[0]], self.roles.missing)[0]
        levels, keep_case = self.spellings.levels(name), name in self.roles.keep_case
        level = max(levels, key=levels.__getitem__)
        commonest = CategoricalCoding(name, (level,), (levels[level],), keep_case=keep_case)
        return np.where(read_levels(rows, [commonest], ())[0] == 0, 1.0, 0.0)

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
        notes = column_notes.case_notes(name, self.spellings.merged_by_case(name))
        if len(levels) == 1 and present == rows:
            constant, said = ignored(name, "constant", "is the same in every row")
            return constant, notes + said
        counts = self.counts(name)
        is_mixed = False
        if name not in self.roles.categorical:
            reason = too_varied(levels, present)
            if self.kinds[name] == "text" and not self.roles.may_be_code(name):
                is_mixed = 2 * counts.numbers(units=False) > present
                are_amounts = 2 * counts.numbers(units=not counts.strays) > present
                if are_amounts and (reason or len(levels) > _MOST_MIXED_LEVELS):
                    among = listed(counts.stray_texts or counts.units)
                    return ignored(name, "mixed", f"mixes numbers with {among}", "--categorical")
            if reason:
                return ignored(name, *reason, "--categorical")
        ordered = sorted_levels(list(levels))
        sizes = tuple(levels[level] for level in ordered)
        codes, keep_case = self.roles.own_missing(name), name in self.roles.keep_case
        coding = CategoricalCoding(name, ordered, sizes, rows - present, codes, keep_case)
        notes += column_notes.look_alike_notes(name, ordered)
        are_times = 2 * counts.lengths(HOURS_FIRST).count > present
        if are_times and name not in self.roles.categorical and self._are_clock_levels(name):
            notes += column_notes.clock_notes(name)
            is_mixed = False
        words = counts.stray_texts if is_mixed else ()
        return coding, notes + column_notes.level_notes(coding, words)


def too_varied(levels: dict[str, int], rows: int) -> tuple[str, str] | None:
    """Return a note's kind and reason if too few rows share a level to learn from it."""
    if len(levels) > 2 and len(levels) / rows > _PROSE_LEVELS:
        words = sum(level.count(" ") + 1 for level in levels) / len(levels)
        if words >= _WORDS_IN_FREE_TEXT:
            return "text", "is free text"
    if len(levels) == rows > 2:
        return "identifier", "is different in every row"
    if len(levels) > max(_LABEL_LEVELS * rows, 2 * _FEWEST_ROWS_TO_JUDGE):
        return "identifier", f"has {len(levels):,} different values in {counted(rows, 'row')}"
    return None


def sorted_levels(levels: list[str]) -> tuple[str, ...]:
    """Sort levels, which come in the order of their keys, by value if all are numbers."""
    if any("nan" in level for level in levels):  # `float` would read it.
        return tuple(levels)
    try:
        return tuple(sorted(levels, key=float))
    except ValueError:
        return tuple(levels)
