"""The curves and pairs that `--curve` and `--interact` name."""

import numpy as np

from riata._tables.codings import CategoricalCoding, DateCoding
from riata._tables.flexible_terms import Side
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.messages import DataError, Note, quoted
from riata._workflow.flexible.additions import Additions
from riata._workflow.flexible.choices import Choices
from riata._workflow.options import FitOptions

FEWEST_VALUES_TO_BEND = 3


def asked_for(learned: LearnedTable, maker: Additions, options: FitOptions, n_sets: int) -> Choices:
    """Return them as every set's choice, with a note on each that the rows leave no room for."""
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
        else:
            name = ":".join(side.name for side in sides)
            message = f"The pair {quoted(name)} was left out: too few rows show both sides vary."
            notes.append(Note("pair", name, message))
    return Choices(dict.fromkeys(additions, np.ones(n_sets, dtype=bool)), tuple(notes))
