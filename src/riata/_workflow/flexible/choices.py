"""Which flexible terms each training set may use.

The design has all that any set chose, and each fit is barred from those that its own rows did not.
So a held-out row has no say in the terms that predict it.
"""

from dataclasses import dataclass, field

import numpy as np

from riata._runtime.arrays import Floats, Mask
from riata._tables.codings import TableCoding
from riata._tables.encode.curves_and_pairs import factors_of, ramp_values
from riata._tables.flexible_terms import Side
from riata._tables.messages import Note
from riata._workflow.flexible.additions import Addition, with_additions
from riata._workflow.flexible.knots import LAST_STRETCH
from riata._workflow.flexible.sample import SampledRows
from riata._workflow.passes import Stage, Table

# A set whose rows climb less of a ramp than this would take its slope from too short a stretch.
LEAST_CLIMB = 0.25


@dataclass(frozen=True)
class Choices:
    """For each addition, the training sets that chose it. The first set is all the rows."""

    chosen: dict[Addition, Mask] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()

    def __add__(self, other: "Choices") -> "Choices":
        return Choices(self.chosen | other.chosen, self.notes + other.notes)

    @property
    def of_all_rows(self) -> list[Addition]:
        return [addition for addition, sets in self.chosen.items() if sets[0]]

    def applied(self, table: Table, sample: SampledRows, sets: Floats, known_alpha: float) -> Table:
        """Return a table of straight terms with these too. `sets` says which parts each has."""
        if not self.chosen:
            return table
        straight = table.learned.coding
        coding = with_additions(straight, self.chosen)
        allowed = np.tile([term in straight.places for term in coding.terms], (len(sets), 1))
        for addition, choosers in self.chosen.items():
            allowed |= np.outer(choosers, [term in addition.terms for term in coding.terms])
        for addition, choosers in self.chosen.items():
            for term in addition.replaces:
                allowed[choosers, coding.places[term]] = False
        return table.recoded(
            coding, Stage(~allowed | _out_of_reach(coding, sample, sets), known_alpha)
        )


def _out_of_reach(coding: TableCoding, sample: SampledRows, sets: Floats) -> Mask:
    """Mark the ramps that a set's rows hardly enter, as early rows do the last, and their products.

    An open ramp must start before the set's own last stretch.
    """
    unreached = np.zeros((len(sets), len(coding.terms)), dtype=bool)
    for column in coding.used:
        if column.ramps:
            values, first = sample.values(Side(column.name)), coding.slices[column.name].start + 1
            lows, highs = np.array([[np.inf], [-np.inf]]).repeat(sets.shape[1], axis=1)
            np.fmin.at(lows, sample.parts, values)
            np.fmax.at(highs, sample.parts, values)
            low = np.where(sets > 0, lows, np.inf).min(axis=1)
            high = np.where(sets > 0, highs, -np.inf).max(axis=1)
            with np.errstate(invalid="ignore"):  # A set may have no value.
                climbs = np.abs(ramp_values(column.ramps, high) - ramp_values(column.ramps, low))
                latest = high - LAST_STRETCH * (high - low)
            is_early = [ramp.start for ramp in column.ramps] <= latest[:, None]
            # A set that runs to the end has the last stretch for which the knots were placed.
            is_early |= (high == high[0])[:, None]
            is_open = [ramp.is_open for ramp in column.ramps]
            own = np.where(is_open, ~is_early, ~(climbs >= LEAST_CLIMB))
            unreached[:, first : first + len(column.ramps)] = own
    for pair in coding.pairs:
        first_factors, second_factors = factors_of(coding, pair)
        unreached[:, coding.slices[pair.name]] = (
            unreached[:, first_factors] | unreached[:, second_factors]
        )
    return unreached
