"""The curves and pairs that each training set would choose, from its own rows' residuals."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from riata._runtime.arrays import Mask
from riata._tables.codings import CYCLES, DateCoding, TableCoding
from riata._tables.flexible_terms import Pair, Side
from riata._tables.messages import Note, counted
from riata._workflow.flexible.additions import Addition, Additions
from riata._workflow.flexible.asked import FEWEST_VALUES_TO_BEND
from riata._workflow.flexible.choices import Choices
from riata._workflow.flexible.evidence import Bins, Evidence, Witness
from riata._workflow.flexible.knots import Distribution
from riata._workflow.flexible.sample import SampledRows

Subject = TypeVar("Subject")

# More than these are too many to read.
MOST_CURVES, MOST_PAIRS = 40, 10
# The coefficients that the curves, and then the pairs, may add for all the training sets together.
MOST_NEW_COEFFICIENTS = 4_000
# The work of comparing pairs grows with the square of this.
MOST_SIDES = 100
MOST_BINS, MOST_BINNED_LEVELS = 10, 30


def least_z(n_subjects: int) -> float:
    """Return the z that any of so many subjects passes by chance once in twenty times."""
    return -NormalDist().inv_cdf(0.05 / max(n_subjects, 1))


@dataclass(frozen=True)
class Proposer:
    """`base` has what was asked for already. The `directed` columns take no part in a pair."""

    base: TableCoding
    sample: SampledRows
    maker: Additions
    directed: set[str]
    n_sets: int
    n_outputs: int

    def curves(self, witness: Witness) -> Choices:
        """Propose curves, and the weekdays and hours of dates."""
        evidence = {}
        for side in self._sides(list(self.base.by_name)):
            column, values = self.base.by_name[side.column], self.sample.values(side)
            if side.cycle and isinstance(column, DateCoding) and not column.cycles[side.cycle]:
                evidence[side] = witness.of_levels(Bins.of_levels(values, MOST_BINNED_LEVELS))
            elif (
                not self.maker.has_levels(side)
                and self.maker.count_values(side) >= FEWEST_VALUES_TO_BEND
            ):
                evidence[side] = witness.of_curve(values)
        made = cache(self.maker.single)
        return self._best(evidence, lambda side, _: made(side), MOST_CURVES, "curve")

    def pairs(self, witness: Witness, ranked: Sequence[str]) -> Choices:
        """Propose pairs among the columns, of which the first `ranked` matter most."""
        sides = self._sides([name for name in ranked if name not in self.directed])
        notes: tuple[Note, ...] = ()
        if len(sides) > MOST_SIDES:
            message = f"Pairs were sought among the {MOST_SIDES} columns that matter most."
            sides, notes = sides[:MOST_SIDES], (Note("search", None, message),)
        order = list(self.base.by_name)
        sides.sort(key=lambda side: order.index(side.column))
        bins = {side: self._bins(side) for side in sides}
        taken = set(self.base.slices)
        evidence = {
            (a, b): witness.of_pair(bins[a], bins[b])
            for a, b in combinations(sides, 2)
            if taken.isdisjoint([Pair(a, b).name, Pair(b, a).name])
            and not _is_a_trend_by_month(a, b)
        }
        made = cache(self.maker.pair)

        def make(both: tuple[Side, Side], gain: float) -> Addition:
            return made(*both, self.maker.pair_size(gain))

        best = self._best(evidence, make, MOST_PAIRS, "pair")
        return Choices(best.chosen, (*notes, *best.notes))

    def _sides(self, names: Sequence[str]) -> list[Side]:
        """Return each of these columns, and each cycle of a date, that varies."""
        sides = []
        for name in names:
            is_date = isinstance(self.base.by_name[name], DateCoding)
            sides += [Side(name), *(Side(name, cycle) for cycle in CYCLES if is_date)]
        return [side for side in sides if self.maker.count_values(side) > 1]

    def _bins(self, side: Side) -> Bins:
        values = self.sample.values(side)
        if self.maker.has_levels(side):
            return Bins.of_levels(values, MOST_BINNED_LEVELS)
        segments = int(np.clip(round(len(values) ** (1 / 5)), 2, MOST_BINS))
        return Bins.between(Distribution.of(values).knots(segments), values)

    def _best(
        self,
        evidence: dict[Subject, Evidence],
        make: Callable[[Subject, float], Addition],
        most: int,
        noun: str,
    ) -> Choices:
        """Let each set choose the subjects that gain most, among those that are beyond chance.

        `make` gives a subject's terms for a gain, and the same object for the same terms.
        If the terms would be too many, every set chooses fewer. Dropping those that few sets chose
        would let the held-out rows vote.
        """
        subjects = list(evidence)
        excess, z = np.reshape(list(evidence.values()), (-1, 2, self.n_sets)).transpose(1, 2, 0)
        is_clear = z > least_z(len(subjects))
        ranks = np.argsort(np.argsort(np.where(is_clear, -excess, np.inf), kind="stable"))
        for count in range(most, -1, -1):
            chosen = defaultdict[Addition, Mask](lambda: np.zeros(self.n_sets, dtype=bool))
            for each, place in np.argwhere(is_clear & (ranks < count)):
                addition = make(subjects[place], excess[each, place])
                if addition.is_new_to(self.base):
                    chosen[addition][each] = True
            terms = {term for each in chosen for term in each.terms}.difference(self.base.terms)
            if len(terms) * self.n_outputs <= MOST_NEW_COEFFICIENTS:
                break
        notes: tuple[Note, ...] = ()
        if (clear := int(is_clear[0].sum())) > count:
            tried = f"only the strongest {count} could" if count else "none was small enough to"
            message = f"Of {counted(clear, noun)} that stood out, {tried} be tried."
            notes = (Note("search", None, message),)
        return Choices(dict(chosen), notes)


def _is_a_trend_by_month(first: Side, second: Side) -> bool:
    """Such a pair would learn the slope within a month, and carry it on for a year."""
    return first.column == second.column and {first.cycle, second.cycle} == {None, "month"}
