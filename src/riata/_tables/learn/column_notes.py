"""The notes that say how a column was read, or why it was left out."""

import math
import unicodedata

import polars as pl

from ..codings import CategoricalCoding, Coding, DateCoding, IgnoredCoding, NumericCoding
from ..messages import Note, counted, listed, missing_flag, percent, quoted, typed_flag
from ..parse.dates import DATE_STYLES, day_text
from ..parse.durations import HOURS_FIRST, MINUTES_FIRST
from ..parse.numbers import NUMBER_STYLES, POINT
from ..parse.values import read_values
from ..read.source import Source
from .cell_counts import CellCounts
from .styles import may_be_times_of_day

Decision = tuple[Coding, list[Note]]


def ignored(name: str, kind: str, reason: str, flag: str | None = None) -> Decision:
    remedy = f" Name it in {flag} to use it." if flag else ""
    note = Note(kind, name, f"{quoted(name)} {reason}, and was left out.{remedy}")
    return IgnoredCoding(name, reason), [note]


def _share(count: int, rows: int) -> str:
    return f"{counted(count, 'row')} ({percent(count, rows)})"


def missing_notes(coding: NumericCoding | DateCoding, counts: CellCounts, rows: int) -> list[Note]:
    if not coding.missing_rows:
        return []
    name, what = coding.name, "number" if isinstance(coding, NumericCoding) else "date"
    unreadable = counts.summary(NUMBER_STYLES + DATE_STYLES, None, units=True).count + counts.strays
    unreadable -= rows - coding.missing_rows
    message = f"{quoted(name)} has no {what} in {_share(coding.missing_rows, rows)}"
    notes = [Note("missing", name, f"{message}: filled with the mean, with an indicator.")]
    if isinstance(coding, NumericCoding) and coding.unit and not coding.duration:
        foreign = counts.numbers(units=True) - counts.in_unit(coding.unit).numbers(units=True)
        notes = _second_unit_notes(name, coding.unit, counts, foreign) + notes
        unreadable -= foreign
    if unreadable:
        examples = counts.stray_texts or tuple(f"... {unit}" for unit in counts.units)
        message = (
            f"{quoted(name)} has {counted(unreadable, 'cell')} that cannot be read as a {what}"
            f"{f' ({listed(examples)})' if examples else ''}, taken as missing. If the column is"
            " categories, name it in --categorical."
        )
        notes.append(Note("unreadable", name, message))
    return notes


def _second_unit_notes(name: str, unit: str, counts: CellCounts, cells: int) -> list[Note]:
    if not cells:
        return []
    others = listed(other for other in counts.units if other != unit)
    message = (
        f"{quoted(name)} has {counted(cells, 'cell')} in {others}, taken as missing. Convert to"
        f" {quoted(unit)} to use every number."
    )
    return [Note("units", name, message)]


def unmatched_code_notes(missing: tuple[str, ...], source: Source) -> list[Note]:
    """Note codes for every column that look like COL=VALUE, since COL may be misspelled."""
    notes = []
    for code in missing:
        name, sign, _ = code.partition("=")
        if sign and any(map(str.isalnum, name)):
            nearest = source.names.nearest(name)
            message = (
                f"{quoted(name)} is not a column, so all of {quoted(code)} was taken as a code for"
                f" no value.{f' Did you mean {quoted(nearest)}?' if nearest else ''}"
            )
            notes.append(Note("sentinel", None, message))
    return notes


def symbol_notes(name: str, counts: CellCounts, unit: str | None, count: int) -> list[Note]:
    if unit and (bare := counts.numbers(units=False)):
        message = (
            f"{quoted(name)} has {quoted(unit)} after {count - bare:,} of its {count:,} numbers,"
            f" which was ignored: 5 {unit} was read as 5. If that is wrong, write them all alike."
        )
        return [Note("units", name, message)]
    if unit:
        message = f"{quoted(name)} was read as numbers of {quoted(unit)}."
        return [Note("units", name, f"{message} If they are levels, name it in --categorical.")]
    if counts.percents == count:
        return [Note("units", name, f"{quoted(name)} is in percent: 12% was read as 0.12.")]
    if counts.percents:
        message = "has a percent sign in only some cells: 12% was read as 0.12, but 12 as 12."
    elif len(counts.symbols) > 1:
        message = f"mixes the currencies {listed(counts.symbols)}, which were not converted."
    else:
        return []
    return [Note("units", name, f"{quoted(name)} {message} Mend it, or name it in --exclude.")]


def row_number_notes(coding: NumericCoding) -> list[Note]:
    message = (
        f"{quoted(coding.name)} runs from {coding.low:,.0f} to {coding.high:,.0f} like a row"
        " number, but was kept because it explains the target. If it only numbers the rows, pass"
        f" {typed_flag('--exclude', coding.name)}."
    )
    return [Note("count", coding.name, message)]


def duration_notes(name: str, written: CellCounts, style: str) -> list[Note]:
    """Say that lengths of time became minutes, and how any doubtful cells were read."""
    message = f"{quoted(name)} holds lengths of time, which were read as minutes."
    if may_be_times_of_day(written):
        message = f"{quoted(name)} was read as minutes: since midnight, if it holds times of day."
    if HOURS_FIRST in written.durations:
        pair = "minutes and seconds" if style == MINUTES_FIRST else "hours and minutes"
        message += f" 2:30 was taken as {pair}; write 2:30:00 or 0:02:30 to leave no doubt."
    bare = written.summary(NUMBER_STYLES, POINT)
    if bare.count and (bare.low or bare.high):
        message += f" {counted(bare.count, 'number')} with no unit counted as minutes too."
    return [Note("units", name, f"{message} If they are levels, name it in --categorical.")]


def clock_notes(name: str) -> list[Note]:
    message = (
        f"{quoted(name)} was taken as categories, such as times of day. If it holds lengths of"
        " time, write them as 2h 30m."
    )
    return [Note("units", name, message)]


def short_year_notes(coding: DateCoding, cell: str) -> list[Note]:
    """Show how a date such as 21/03/04 was read: neither its year nor its century is certain."""
    ((seconds,),) = read_values(pl.Series(coding.name, [cell]).to_frame(), [coding], ())
    if not math.isfinite(seconds):
        return []
    message = (
        f"{quoted(coding.name)} has two-digit years: {quoted(cell)} was read as"
        f" {day_text(seconds)}, and the dates run from {day_text(coding.low)} to"
        f" {day_text(coding.high)}. If that is wrong, write dates as 2020-04-03."
    )
    return [Note("date", coding.name, message)]


def _likewise(groups: list[list[str]]) -> str:
    return f", and likewise for {counted(len(groups) - 1, 'other level')}" if groups[1:] else ""


def case_notes(name: str, merged: list[list[str]]) -> list[Note]:
    """Note the levels that were made of spellings in different cases."""
    if not merged:
        return []
    message = (
        f"In {quoted(name)}, {listed(merged[0])} differ only in case and were taken as one"
        f" level{_likewise(merged)}. To keep them apart, pass {typed_flag('--keep-case', name)}."
    )
    return [Note("case", name, message)]


def same_number_notes(name: str, merged: list[list[str]]) -> list[Note]:
    """Note the labels that were made of different spellings of one number."""
    if not merged:
        return []
    message = (
        f"In {quoted(name)}, {listed(merged[0])} are the same number and were taken as one"
        f" level{_likewise(merged)}. To keep them apart, write them with a letter."
    )
    return [Note("spelling", name, message)]


def look_alike_notes(name: str, levels: tuple[str, ...]) -> list[Note]:
    """Note levels that differ only in closing punctuation or in the width of their letters."""
    groups: dict[str, list[str]] = {}
    for level in levels:
        groups.setdefault(unicodedata.normalize("NFKC", level).rstrip(".,; "), []).append(level)
    alike = [group for bare, group in groups.items() if bare and len(group) > 1]
    if not alike:
        return []
    message = (
        f"In {quoted(name)}, {listed(alike[0])} look alike but were kept apart{_likewise(alike)}."
        " If they are one level, spell them alike."
    )
    return [Note("spelling", name, message)]


def level_notes(coding: CategoricalCoding, words_among_numbers: tuple[str, ...]) -> list[Note]:
    name, notes = coding.name, []
    if words_among_numbers:
        word = words_among_numbers[0]
        message = (
            f"{quoted(name)} mixes numbers with {listed(words_among_numbers)}, and was taken as"
            f" categories. If {quoted(word)} means no value, pass {missing_flag(name, word)}."
        )
        notes.append(Note("mixed", name, message))
    if coding.missing_rows:
        share = _share(coding.missing_rows, coding.missing_rows + sum(coding.counts))
        message = f"{quoted(name)} has no value in {share}: marked by an indicator."
        notes.append(Note("missing", name, message))
    return notes
