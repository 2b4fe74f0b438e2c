"""Rows that belong together in a fold: copies of one row, and the spells of one subject."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._runtime.arrays import Floats

from ..messages import Note, counted, percent, quoted, typed_flag
from ..parse.levels import group_hashes
from .column_kinds import Meanings
from .name_hints import names_a_subject

# Repeats are copies if there are this many times more than independent columns would give, and if
# the outcomes of rows with equal features differ this many times less often than those of others.
_BEYOND_CHANCE, _MORE_ALIKE = 10, 5


def duplicate_notes(
    features: pl.DataFrame, outcomes: pl.DataFrame, copies: NDArray[np.int64], rows: int, few: bool
) -> list[Note]:
    """Note rows that repeat an earlier one. With `few` outcomes, such as classes, many may."""
    sampled = int(copies.sum())
    repeats = sampled - outcomes.hstack(features).hash_rows().n_unique()
    if not repeats or (few and _repeat_by_chance(features, outcomes, copies, repeats)):
        return []
    share = f"About {percent(repeats, sampled)} of rows"
    count = counted(repeats, "row") if sampled == rows else share
    message = (
        f"{count} {'repeats' if count == '1 row' else 'repeat'} an earlier row. Copies in different"
        " folds flatter the score: remove them, or keep them together with --group."
    )
    return [Note("duplicates", None, message)]


def _repeat_by_chance(
    features: pl.DataFrame, outcomes: pl.DataFrame, copies: NDArray[np.int64], repeats: int
) -> bool:
    def equal_pairs(cells: pl.DataFrame) -> float:
        _, kinds = np.unique(cells.hash_rows().to_numpy(), return_inverse=True)
        sizes = np.bincount(kinds, copies)
        return float(sizes @ (sizes - 1) / 2)

    pairs = float(copies.sum()) * float(copies.sum() - 1) / 2
    agreement = equal_pairs(outcomes) / pairs
    by_chance = pairs * agreement * np.prod([equal_pairs(c.to_frame()) / pairs for c in features])
    disagreement = 1 - equal_pairs(outcomes.hstack(features)) / equal_pairs(features)
    return bool(repeats < _BEYOND_CHANCE * by_chance or _MORE_ALIKE * disagreement > 1 - agreement)


def subject_notes(meanings: Meanings, starts: Floats, stops: Floats) -> list[Note]:
    """Advise --group for an identifier whose rows, which start and stop, follow one another."""
    roles, rows = meanings.roles, meanings.sample.rows
    for name in filter(names_a_subject, meanings.source.columns):
        if name in rows.columns:
            if not _follow_one_another(group_hashes(rows[name], False), starts, stops):
                continue
            finding = f"{quoted(name)} recurs, in rows that follow one another. If they are"
        else:
            finding = f"With --start, {quoted(name)} may recur. If its rows are"
        if name not in (roles.target, *roles.outcome_parts.values()):
            message = (
                f"{finding} one subject's, pass {typed_flag('--group', name)}: a subject in"
                " several folds flatters the score."
            )
            return [Note("group", name, message)]
    return []


def _follow_one_another(subjects: NDArray[np.uint64], starts: Floats, stops: Floats) -> bool:
    order = np.lexsort((starts, subjects))
    same = subjects[order][1:] == subjects[order][:-1]
    follows = starts[order][1:] >= stops[order][:-1]
    return bool(2 * np.count_nonzero(same & follows) > np.count_nonzero(same))
