"""From a table's profile to everything that a fit needs to know about it."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._runtime.arrays import Floats

from ..codings import (
    CategoricalCoding,
    Coding,
    DateCoding,
    IgnoredCoding,
    NumericCoding,
    Outcome,
    TableCoding,
)
from ..messages import DataError, Note, quoted
from ..parse.cells import missing_dates
from ..parse.levels import group_hashes
from ..parse.values import read_values
from ..read.pieces import FAR_DATE
from ..read.source import Source
from .column_kinds import Meanings
from .column_notes import unmatched_code_notes
from .data_checks import check_sample
from .outcome import learn_outcome, loss_for
from .outcome.hints import loss_hints
from .profile import Profile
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
    loss: str = "squared"  # The one that was asked for, or else the one that the target calls for.

    @property
    def n_outputs(self) -> int:
        """The linear values of a row: one for each class of a multinomial model, and else one."""
        target = self.outcome.target
        if self.loss == "multinomial" and isinstance(target, CategoricalCoding):
            return len(target.levels)
        return 1


def conclude(profile: Profile, source: Source, roles: Roles) -> LearnedTable:
    """Decide what every column means, given the profile of all the source's pieces in order."""
    roles = roles.resolved(source)
    meanings = Meanings(profile, source, roles)
    outcome, notes = learn_outcome(meanings)
    codings, said = _feature_codings(meanings)
    notes += said
    width = len(source.columns) if source.options.no_header else None
    newly_read = any(_is_newly_read(column, source, roles) for column in codings)
    coding = TableCoding(tuple(codings), roles.missing, source.separator, width, newly_read)
    _check_term_lists(coding, roles)
    _check_terms(coding, source, roles, notes)

    loss = loss_for(outcome, roles.loss)
    checks = check_sample(meanings, coding, outcome, loss)
    if roles.loss is None and isinstance(outcome.target, NumericCoding):
        checks = loss_hints(meanings, outcome.target, checks) + checks
    notes = [*checks, *source.notes, *profile.notes, *notes]
    notes += unmatched_code_notes(roles.missing, source) + source.header_notes()
    return LearnedTable(
        coding,
        outcome,
        tuple(dict.fromkeys(notes)),
        profile.rows_used,
        profile.rows_dropped,
        (0, *itertools.accumulate(profile.piece_rows))[:-1],
        _times(profile, outcome),
        _groups(profile, outcome),
        loss,
    )


def _feature_codings(meanings: Meanings) -> tuple[list[Coding], list[Note]]:
    """Code the columns beside the target, passing over any that has neither a name nor a cell."""
    source, roles = meanings.source, meanings.roles
    codings, notes, read = list[Coding](), list[Note](), set(roles.columns or ())
    for name in (*source.columns, *(name for name in source.spare if name in read)):
        if name == roles.target:
            continue
        if reason := roles.left_out(name):
            codings.append(IgnoredCoding(name, reason))
            continue
        decided, said = meanings.feature(name)
        counts = meanings.counts(name)
        if counts.forms or counts.strays or counts.markers or not re.fullmatch(r"column_\d+", name):
            codings.append(decided)
            notes += said
    for name in source.spare:
        if name not in read and not roles.left_out(name):
            notes += source.spare_note(name)
    return codings, notes


def _is_newly_read(coding: Coding, source: Source, roles: Roles) -> bool:
    """Say whether a reader of model format 1 would get this column's cells wrong."""
    if isinstance(coding, DateCoding) and (coding.name, FAR_DATE) in source.newly_read:
        dates = (coding.low, coding.high, *missing_dates(roles.missing))
        return max(map(abs, dates)) > _REACH_OF_NANOSECONDS
    return (coding.name, coding.kind) in source.newly_read


def _check_term_lists(coding: TableCoding, roles: Roles) -> None:
    """Raise unless each column of which something is asked has terms to suit."""
    columns = {column.name: column for column in coding.columns}
    for flag, names in roles.term_lists.items():
        for name in names:
            column = columns.get(name, IgnoredCoding(name, "has no values"))
            if isinstance(column, IgnoredCoding):
                raise DataError(
                    f"{quoted(name)} is in {flag}, but {column.reason}, so the model cannot use"
                    f" it. Take it out of {flag}."
                )
            has_order = not isinstance(column, CategoricalCoding) or len(column.levels) <= 2
            if flag in ("--increasing", "--decreasing") and not has_order:
                raise DataError(
                    f"{quoted(name)} is in {flag}, but has more than two levels, which have no"
                    f" order. Write it as numbers, or take it out of {flag}."
                )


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
    check_distinct_terms(coding)


def check_distinct_terms(coding: TableCoding) -> None:
    """Raise if two terms would share a name, or a pair would have a column's or another's."""
    name, copies = Counter(each.name for each in (*coding.used, *coding.pairs)).most_common(1)[0]
    if copies > 1:
        raise DataError(
            f"{quoted(name)} names a pair, and a column or another pair. Rename a column."
        )
    term, copies = Counter(coding.terms).most_common(1)[0]
    if copies > 1:
        raise DataError(f"Two columns both give a term {quoted(term)}. Rename one of them.")


def _times(profile: Profile, outcome: Outcome) -> tuple[Floats, NDArray[np.int64]] | None:
    if outcome.time is None or profile.times is None:
        return None
    sample = profile.times.settled()
    (values,) = read_values(sample.rows, [outcome.time], ())
    times, positions = np.unique(values, return_inverse=True)
    return times, np.bincount(positions, sample.copies.to_numpy()).astype(np.int64)


def _groups(profile: Profile, outcome: Outcome) -> NDArray[np.uint64] | None:
    position = profile.names.index(outcome.group) if outcome.group else None
    if position is None or position in profile.levels.uncounted:
        return None
    cells = profile.levels.rows.filter(pl.col("column") == position)["cell"]
    return np.unique(group_hashes(cells, outcome.group_keeps_case))
