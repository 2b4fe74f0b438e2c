"""From a table's profile to everything that a fit needs to know about it."""

import itertools
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..codings import (
    CategoricalCoding,
    Coding,
    DateCoding,
    IgnoredCoding,
    NumericCoding,
    Outcome,
    TableCoding,
)
from ..messages import DataError, Note, counted, listed, missing_flag, quoted
from ..parse.cells import missing_dates
from ..parse.durations import HOURS_FIRST
from ..parse.values import Floats, group_hashes, read_levels, read_values
from ..read.pieces import FAR_DATE, selected
from ..read.source import Source
from . import data_checks, leakage
from .column_kinds import Meanings
from .column_notes import unmatched_code_notes
from .profile import Profile, profile_piece
from .roles import Roles

# In seconds on either side of 1970.
_REACH_OF_NANOSECONDS = 2**63 / 1e9


@dataclass(frozen=True, eq=False)
class LearnedTable:
    """The result of the first pass.

    `first_rows` is the number of each piece's first row among the rows that have a target.
    `times` is a bounded sample of the distinct times, sorted, with the rows at each. `groups`
    holds every group's hash, sorted, unless there are too many to count.
    """

    coding: TableCoding
    outcome: Outcome
    notes: tuple[Note, ...]
    rows_used: int
    rows_dropped: int
    first_rows: tuple[int, ...]
    times: tuple[Floats, NDArray[np.int64]] | None = None
    groups: NDArray[np.uint64] | None = None


def learn_table(
    source: Source, roles: Roles, on_rows: Callable[[int], None] | None = None
) -> LearnedTable:
    """Read the source once, calling `on_rows` with the size of each batch."""
    roles, profile = roles.resolved(source), Profile()
    for piece in source.pieces:
        profile = profile_piece(piece, roles, source.decimal, on_rows, profile)
    return conclude(profile, source, roles)


def conclude(profile: Profile, source: Source, roles: Roles) -> LearnedTable:
    """Decide what every column means, given the profile of all the source's pieces in order."""
    roles = roles.resolved(source)
    sample, times = (s and s.settled() for s in (profile.sample, profile.times))
    profile = replace(profile, sample=sample, times=times)
    meanings = Meanings(profile, source, roles)
    outcome, notes = _outcome(meanings)
    codings: list[Coding] = []
    read = roles.columns or ()
    for name in (*source.columns, *(name for name in source.spare if name in read)):
        if name == roles.target:
            continue
        if reason := roles.left_out(name):
            codings.append(IgnoredCoding(name, reason))
            continue
        decided, said = meanings.feature(name)
        tally = meanings.tally(name)
        if tally.forms or tally.strays or tally.markers or not re.fullmatch(r"column_\d+", name):
            codings.append(decided)
            notes += said
    for name in source.spare:
        if name not in read and not roles.left_out(name):
            notes += source.spare_note(name)
    width = len(source.columns) if source.options.no_header else None
    newly_read = any(_is_newly_read(column, source, roles) for column in codings)
    coding = TableCoding(tuple(codings), roles.missing, source.separator, width, newly_read)
    _check_terms(coding, source, roles, notes)

    notes = [*_checked(profile, coding, outcome, meanings), *source.notes, *profile.notes, *notes]
    notes += unmatched_code_notes(roles.missing, source)
    if source.header_is_data:
        message = f"The header of {source.name} looks like data. If it is, pass --no-header."
        notes.append(Note("layout", None, message))
    return LearnedTable(
        coding,
        outcome,
        tuple(dict.fromkeys(notes)),
        profile.rows_used,
        profile.rows_dropped,
        (0, *itertools.accumulate(profile.piece_rows))[:-1],
        _times(profile, outcome),
        _groups(profile, outcome),
    )


def _is_newly_read(coding: Coding, source: Source, roles: Roles) -> bool:
    """Say whether a reader of model format 1 would get this column's cells wrong."""
    if isinstance(coding, DateCoding) and (coding.name, FAR_DATE) in source.newly_read:
        dates = (coding.low, coding.high, *missing_dates(roles.missing))
        return max(map(abs, dates)) > _REACH_OF_NANOSECONDS
    return (coding.name, coding.kind) in source.newly_read


def _outcome(meanings: Meanings) -> tuple[Outcome, list[Note]]:
    roles = meanings.roles
    target, notes = _target(meanings)
    weight: NumericCoding | None = None
    time: NumericCoding | DateCoding | None = None
    if roles.weight:
        if meanings.kinds[roles.weight] != "numbers":
            raise DataError(f"--weight needs numbers, and {quoted(roles.weight)} holds none.")
        weight, said = meanings.numeric(roles.weight)
        notes += said
        if weight.low < 0 or weight.high == 0:
            fault = f"as low as {weight.low:g}" if weight.low < 0 else "that are all zero"
            raise DataError(f"{quoted(weight.name)} has weights {fault}. Weights are 0 or more.")
    if roles.time:
        kind = meanings.kinds[roles.time]
        if kind == "text":
            raise DataError(
                f"--time needs dates such as 2020-04-03 or numbers, and {quoted(roles.time)} is"
                " text."
            )
        time, said = meanings.date(roles.time) if kind == "dates" else meanings.numeric(roles.time)
        notes += said
    for flag, column in (("--weight", weight), ("--time", time)):
        if column and column.missing_rows:
            raise DataError(
                f"{quoted(column.name)} is missing or unreadable in"
                f" {counted(column.missing_rows, 'row')}, and {flag} needs it in every row that has"
                " a target. Fill it in, or delete those rows."
            )
    return Outcome(target, weight, roles.group, time, roles.group in roles.keep_case), notes


def _target(meanings: Meanings) -> tuple[NumericCoding, list[Note]]:
    profile, name, place = meanings.profile, meanings.roles.target, meanings.source.name
    dropped, tally = profile.dropped, meanings.tally(name)
    subject = f"The target {quoted(name)}"
    if not profile.rows_used + profile.rows_dropped:
        raise DataError(f"{place} has a header but no rows.")
    if 2 * dropped.lengths(HOURS_FIRST).count > dropped.strays > profile.rows_used / 4:
        raise DataError(
            f"{subject} holds times such as {quoted(dropped.stray_texts[0])}. Write them as numbers"
            " in one unit, such as minutes."
        )
    if dropped.strays > max(profile.rows_used / 4, bool(profile.rows_used)):
        word = dropped.stray_texts[0]
        advice = f" If {quoted(word)} means no value, pass {missing_flag(name, word)}."
        raise DataError(
            f"{subject} is not numbers: it holds {listed(dropped.stray_texts)}. Riata predicts"
            f" numbers.{advice if profile.rows_used else ''}"
        )
    if not profile.rows_used:
        raise DataError(f"{subject} has no number in any row of {place}.")
    if len(tally.units) > 1:
        raise DataError(
            f"{subject} has different words after its numbers: {listed(tally.units)}. Write it as"
            " numbers in one unit."
        )
    target, notes = meanings.numeric(name, any_unit=True)
    if target.low == target.high:
        raise DataError(
            f"{subject} is constant: {target.low:.10g} in {counted(profile.rows_used, 'row')}."
            " There is nothing to predict."
        )
    if profile.sample and profile.sample.rows[name].dtype == pl.Duration:
        notes.append(Note("units", name, f"{subject} is a length of time, predicted in seconds."))
    if profile.rows_dropped:
        text = f", {dropped.strays:,} with text such as {listed(dropped.stray_texts)}"
        rows = counted(profile.rows_dropped, "row")
        message = f"Dropped {rows} with no {quoted(name)}{text if dropped.strays else ''}."
        notes.append(Note("missing", name, message))
    return target, notes


def _check_terms(coding: TableCoding, source: Source, roles: Roles, notes: list[Note]) -> None:
    if not coding.terms:
        ignored = [column for column in coding.columns if isinstance(column, IgnoredCoding)]
        ignored.sort(key=lambda column: roles.left_out(column.name) is not None)
        reasons = [f" {quoted(column.name)}: {column.reason}." for column in ignored[:3]]
        advice = next(
            (note.message for note in notes if note.kind == "case"),
            "--features or --categorical brings back a column that was left out.",
        )
        raise DataError(
            f"{source.name} has no column to predict the target from.{''.join(reasons)} {advice}"
        )
    term, copies = Counter(coding.terms).most_common(1)[0]
    if copies > 1:
        raise DataError(f"Two columns both give a term {quoted(term)}. Rename one of them.")


def _checked(
    profile: Profile, coding: TableCoding, outcome: Outcome, meanings: Meanings
) -> list[Note]:
    """Run the checks on the sample. A row number that is left out may still be a leak."""
    assert profile.sample is not None
    rows, copies = profile.sample.rows, profile.sample.copies.to_numpy()
    used = {column.name for column in coding.used}
    numeric = [column for column in coding.used if isinstance(column, NumericCoding)]
    categorical = [column for column in coding.used if isinstance(column, CategoricalCoding)]
    ignored = {name for name, kind in coding.kinds.items() if kind == "ignored"}
    identifiers = [
        meanings.numeric(name)[0]
        for name, kind in meanings.kinds.items()
        if kind == "numbers" and name in ignored and not meanings.roles.left_out(name)
    ]
    few = rows.head(leakage.LEAK_ROWS)
    names = [column.name for column in numeric + identifiers]
    numbers = dict(zip(names, read_values(few, numeric + identifiers, coding.missing), strict=True))
    cells = read_levels(few, categorical, coding.missing)
    levels = {column.name: found for column, found in zip(categorical, cells, strict=True)}
    suspects = [outcome.target, *(column for column in numeric if data_checks.round_codes(column))]
    sampled = read_values(rows, suspects, coding.missing)
    y = sampled[0]

    notes = leakage.leakage_notes(y[: few.height], numbers, levels, used)
    suspected = dict(zip(suspects, sampled, strict=True))
    notes += data_checks.sentinel_notes(suspected, copies, [outcome.target, *numeric])
    for column in numeric:
        notes += data_checks.disguised_date_notes(column, numbers[column.name])
    for dates in coding.used:
        if isinstance(dates, DateCoding):
            notes += data_checks.date_sentinel_notes(
                dates, *read_values(few, [dates], coding.missing)
            )
    notes += data_checks.target_notes(outcome.target, y, copies, profile.rows_used)
    # Rows that agree in a few chosen columns are no sign of copying.
    if meanings.roles.features is None and outcome.group is None:
        compared = selected(rows, [outcome.target.name, *used])
        notes += data_checks.duplicate_notes(compared, copies, profile.rows_used)
    return notes


def _times(profile: Profile, outcome: Outcome) -> tuple[Floats, NDArray[np.int64]] | None:
    if outcome.time is None or profile.times is None:
        return None
    (values,) = read_values(profile.times.rows, [outcome.time], ())
    times, positions = np.unique(values, return_inverse=True)
    return times, np.bincount(positions, profile.times.copies.to_numpy()).astype(np.int64)


def _groups(profile: Profile, outcome: Outcome) -> NDArray[np.uint64] | None:
    if (
        outcome.group is None
        or (position := profile.names.index(outcome.group)) in profile.uncounted
    ):
        return None
    cells = profile.levels.filter(pl.col("column") == position)["cell"]
    return np.unique(group_hashes(cells, outcome.group_keeps_case))
