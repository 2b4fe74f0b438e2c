"""Columns of labels, such as classes, events and strata, in which 1, 1.0 and 01 are one level."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ...codings import CategoricalCoding
from ...messages import MOST_CHOICES, DataError, Note, listed, quoted
from ...parse.levels import boolean_levels, level_values, read_levels, truth_of
from .. import column_notes
from ..column_kinds import Meanings, sorted_levels


def learn_labels(meanings: Meanings, name: str, notes: list[Note]) -> CategoricalCoding:
    """Code a column as labels. It has no levels if it is empty, or has too many to count."""
    roles, written = meanings.roles, meanings.spellings.levels(name)
    same_number = _by_number(list(written))
    rows = {alike[0]: sum(written[level] for level in alike) for alike in same_number}
    levels = sorted_levels(list(rows))
    if levels:
        notes += column_notes.case_notes(name, meanings.spellings.merged_by_case(name))
        notes += column_notes.same_number_notes(name, [a for a in same_number if len(a) > 1])
        notes += column_notes.look_alike_notes(name, levels)
    counts = tuple(rows[level] for level in levels)
    absent = meanings.profile.rows_used - sum(counts)
    return CategoricalCoding(
        name, levels, counts, absent, roles.own_missing(name), name in roles.keep_case
    )


def _by_number(levels: list[str]) -> list[list[str]]:
    """Group the levels that are the same number, the shortest first. Any other stands alone."""
    groups: dict[float | str, list[str]] = {}
    for level, value in zip(levels, numbers_of(levels), strict=True):
        groups.setdefault(level if value is None else value, []).append(level)
    return [sorted(alike, key=len) for alike in groups.values()]


def numbers_of(levels: Sequence[str]) -> list[float | None]:
    """Return each level as a number, or None if it is not one."""
    return level_values(pl.Series(levels, dtype=pl.String)).to_list()


def named_level(coding: CategoricalCoding, positive_class: str) -> str:
    """Return the level that --positive-class names, matched as a cell would be."""
    ((place,),) = read_levels(pl.DataFrame({coding.name: [positive_class]}), [coding], ())
    if place < 0:
        pair = boolean_levels(coding.levels)
        if pair and (truth := truth_of(positive_class)) is not None:
            return pair[0] if truth else pair[1]
        raise DataError(
            f"--positive-class is {quoted(positive_class)}, but {quoted(coding.name)} holds"
            f" {listed(coding.levels, MOST_CHOICES)}. Name one of those."
        )
    return coding.levels[int(place)]


def with_last(coding: CategoricalCoding, last: str) -> CategoricalCoding:
    """Return the coding with one level moved to the end."""
    rows = dict(zip(coding.levels, coding.counts, strict=True))
    rows[last] = rows.pop(last)
    return replace(coding, levels=tuple(rows), counts=tuple(rows.values()))
