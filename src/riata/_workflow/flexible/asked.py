"""The curves and pairs that `--curve` and `--interact` name."""

from dataclasses import replace

from riata._tables.codings import CategoricalCoding, DateCoding
from riata._tables.flexible_terms import Side
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.messages import DataError, Note, quoted
from riata._workflow.flexible.additions import Additions, with_additions
from riata._workflow.options import FitOptions

FEWEST_VALUES_TO_BEND = 3


def with_asked_terms(learned: LearnedTable, maker: Additions, options: FitOptions) -> LearnedTable:
    """Return the table with those terms, and a note on each that the rows leave no room for."""
    additions, notes = [], []
    for name in options.curve:
        if isinstance(learned.coding.by_name[name], CategoricalCoding):
            raise DataError(
                f"{quoted(name)} is in --curve, but was read as categories, each of which has its "
                "own effect already. Take it out of --curve."
            )
        if maker.count_values(Side(name)) >= FEWEST_VALUES_TO_BEND:
            additions.append(maker.single(Side(name)))
        else:
            message = f"{quoted(name)} has too few different values to bend, and stays straight."
            notes.append(Note("curve", name, message))
    for sides in options.interact:
        for side in sides:
            if side.cycle and not isinstance(learned.coding.by_name[side.column], DateCoding):
                raise DataError(
                    f"--interact names the {side.cycle} of {quoted(side.column)}, which was not "
                    "read as dates."
                )
        varies = all(maker.count_values(side) > 1 for side in sides)
        addition = maker.pair(*sides) if varies else None
        if addition and addition.pair and addition.pair.products:
            additions.append(addition)
            notes += addition.notes
        else:
            name = ":".join(side.name for side in sides)
            message = f"The pair {quoted(name)} was left out: no rows show both of its sides vary."
            notes.append(Note("pair", name, message))
    coding = with_additions(learned.coding, additions)
    return replace(learned, coding=coding, notes=(*learned.notes, *notes))
