"""The curves and pairs that each training set would choose, from its own rows' residuals.

The design has all that any of them chose, and each fit is barred from those that its own rows did
not. So a held-out row has no say in the terms that predict it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import TypeVar

import numpy as np

from riata._runtime.arrays import Mask
from riata._tables.codings import CYCLES, DateCoding, TableCoding
from riata._tables.flexible_terms import Pair, Side
from riata._tables.messages import Note, counted
from riata._workflow.flexible.additions import Addition, Additions
from riata._workflow.flexible.asked import FEWEST_VALUES_TO_BEND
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
# Chance gives the best of m subjects a z of about the root of 2 log m, but seldom much more.
LEAST_Z = 2.0


@dataclass(frozen=True)
class Proposals:
    additions: list[Addition]
    chosen: Mask  # (sets, additions) The first set is all the rows.
    notes: tuple[Note, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.chosen[0].any())

    def __add__(self, other: "Proposals") -> "Proposals":
        chosen = np.hstack([self.chosen, other.chosen])
        return Proposals(self.additions + other.additions, chosen, self.notes + other.notes)

    def barred(self, base: TableCoding, coding: TableCoding) -> Mask:
        """Return sets x terms of `coding`, which is `base` with the additions."""
        allowed = np.tile([term in base.places for term in coding.terms], (len(self.chosen), 1))
        for addition, sets in zip(self.additions, self.chosen.T, strict=True):
            allowed[np.ix_(sets, [coding.places[term] for term in addition.terms])] = True
        return np.asarray(~allowed)


@dataclass(frozen=True)
class Proposer:
    """`base` has what was asked for already. The `directed` columns take no part in a pair."""

    base: TableCoding
    sample: SampledRows
    maker: Additions
    directed: frozenset[str]
    n_sets: int
    n_outputs: int

    def curves(self, witness: Witness) -> Proposals:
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
        return self._best(evidence, self.maker.single, MOST_CURVES, "curve")

    def pairs(self, witness: Witness, ranked: Sequence[str]) -> Proposals:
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
        }
        best = self._best(evidence, lambda both: self.maker.pair(*both), MOST_PAIRS, "pair")
        return Proposals(best.additions, best.chosen, (*notes, *best.notes))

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
        make: Callable[[Subject], Addition],
        most: int,
        noun: str,
    ) -> Proposals:
        """Let each set choose the subjects that gain most, among those that are beyond chance.

        If the terms would be too many, every set chooses fewer. Dropping those that few sets chose
        would let the held-out rows vote.
        """
        subjects, made = list(evidence), cache(make)
        excess, z = np.reshape(list(evidence.values()), (-1, 2, self.n_sets)).transpose(1, 2, 0)
        is_clear = z > max(LEAST_Z, math.sqrt(2 * math.log(max(len(subjects), 1))))
        ranks = np.argsort(np.argsort(np.where(is_clear, -excess, np.inf), kind="stable"))
        for count in range(most, 0, -1):
            chosen = is_clear & (ranks < count)
            wanted = np.flatnonzero(chosen.any(axis=0))
            additions = [made(subjects[place]) for place in wanted]
            terms = set().union(*(each.terms for each in additions)).difference(self.base.terms)
            if len(terms) * self.n_outputs <= MOST_NEW_COEFFICIENTS:
                break
        notes: tuple[Note, ...] = ()
        if (clear := int(is_clear[0].sum())) > count:
            message = f"Of {counted(clear, noun)} that stood out, the strongest {count} were tried."
            notes = (Note("search", None, message),)
        is_real = [not each.pair or bool(each.pair.products) for each in additions]
        additions = [each for each, real in zip(additions, is_real, strict=True) if real]
        return Proposals(additions, chosen[:, wanted[is_real]], notes)
