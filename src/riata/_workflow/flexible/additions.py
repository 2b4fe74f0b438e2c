"""The terms that a curve, a cycle of a date or a pair adds to a table's coding."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from riata._runtime.arrays import Indices
from riata._tables.codings import (
    CategoricalCoding,
    DateCoding,
    NumericCoding,
    TableCoding,
    UsedCoding,
)
from riata._tables.encode.curves_and_pairs import ramp_values
from riata._tables.flexible_terms import Pair, Side
from riata._tables.learn.learned_table import LearnedTable, check_distinct_terms
from riata._tables.messages import Note, quoted
from riata._workflow.flexible.bending import Bending
from riata._workflow.flexible.knots import Distribution, TrendKnots
from riata._workflow.flexible.sample import SampledRows
from riata._workflow.options import FitOptions

# On n rows a curve has 2 n^(1/3) segments, and a pair at most 5 n^(1/2) terms. Those are the rates
# at which the best bins narrow, in one dimension and in two.
SEGMENTS_PER_CUBE_ROOT_ROW, PRODUCTS_PER_ROOT_ROW = 2, 5
MOST_SEGMENTS = 64
PAIR_SIZES, MOST_ASKED_SIZE = (3, 6, 12, 24), 16
PRODUCTS_OF_LEVELS, MOST_ASKED_PRODUCTS = 300, 2_000
# A product needs the sum of its squares over the rows to be this large, as if it were 1 in so many.
# One that is tiny in every row would get a huge coefficient, which a new row might then meet.
LEAST_SUPPORT, LEAST_ASKED_SUPPORT = 5, 2


@dataclass(frozen=True, eq=False)
class Addition:
    """Each of the `columns` has just the flexible terms that this needs of it.

    It `replaces` the straight term of a column that has wild values, which would run away there.
    """

    columns: tuple[UsedCoding, ...]
    pair: Pair | None = None
    notes: tuple[Note, ...] = ()
    replaces: tuple[str, ...] = ()

    @cached_property
    def terms(self) -> set[str]:
        parts = (*self.columns, self.pair) if self.pair else self.columns
        return {term for each in parts for term in each.terms}

    def is_new_to(self, coding: TableCoding) -> bool:
        return bool(self.pair.products) if self.pair else not self.terms <= coding.places.keys()


def with_additions(coding: TableCoding, additions: Iterable[Addition]) -> TableCoding:
    """Return the coding with all their terms."""
    columns, pairs = dict(coding.by_name), {_key(pair): pair for pair in coding.pairs}
    for addition in additions:
        for column in addition.columns:
            columns[column.name] = _merged(columns[column.name], column)
        if pair := addition.pair:
            pairs[_key(pair)] = pairs[_key(pair)] + pair if _key(pair) in pairs else pair
    coding = replace(coding.with_columns(*columns.values()), pairs=tuple(pairs.values()))
    check_distinct_terms(coding)
    return coding


def _key(pair: Pair) -> tuple[str, str]:
    return pair.first.name, pair.second.name


def _merged(old: UsedCoding, new: UsedCoding) -> UsedCoding:
    ramps = tuple(dict.fromkeys([*old.ramps, *new.ramps]))
    if isinstance(old, NumericCoding) and isinstance(new, NumericCoding):
        return replace(old, ramps=ramps, is_held=old.is_held or new.is_held)
    if isinstance(old, DateCoding) and isinstance(new, DateCoding):
        weekdays, hours = old.weekdays or new.weekdays, old.hours or new.hours
        return replace(old, ramps=ramps, weekdays=weekdays, hours=hours)
    return old


class _Half(NamedTuple):
    """A side with all its terms, and its column with them."""

    column: UsedCoding
    side: Side
    marks: Any  # Sparse rows x terms, with the square of each.
    has_levels: bool

    def using(self, places: Indices) -> tuple[Side, list[int]]:
        """Return the side without the levels that are not at these places, and the new places."""
        if not self.has_levels:
            return self.side, places.tolist()
        used, new_places = np.unique(places, return_inverse=True)
        terms = tuple(self.side.terms[j] for j in used)
        return replace(self.side, terms=terms), new_places.tolist()


class Additions:
    """Makes each addition from the sampled rows' columns. It never looks at the target."""

    def __init__(self, learned: LearnedTable, sample: SampledRows, options: FitOptions) -> None:
        self._sample, self._columns = sample, sample.coding.by_name
        self._time = learned.outcome.time.name if learned.outcome.time else None
        self._distributions: dict[Side, Distribution] = {}
        self._forced = options.force
        self._directed = {*options.increasing, *options.decreasing}
        self._rows = learned.rows_used / learned.n_outputs
        wanted = round(SEGMENTS_PER_CUBE_ROOT_ROW * self._rows ** (1 / 3))
        self._segments = min(wanted, MOST_SEGMENTS)

    def has_levels(self, side: Side) -> bool:
        return bool(side.cycle) or isinstance(self._columns[side.column], CategoricalCoding)

    def count_values(self, side: Side) -> int:
        return len(self._distribution(side).values)

    def single(self, side: Side) -> Addition:
        """Return a number's or a trend's curve, or the dummies of a date's cycle."""
        if side.cycle:
            return Addition((self._with_cycle(side),))
        bending = self._bending(side)
        ramps = bending.knots.ramps()
        if isinstance(bending.knots, TrendKnots) and side.column in self._directed:
            ramps += bending.knots.steps()
        return Addition((bending.with_ramps(ramps),), None, *self._beside([side]))

    def pair_size(self, gain: float) -> int:
        """Return the segments of a side, so that a pair has about as many terms as it can pay for.

        Each takes about 1 of its `gain`, which is as in `Evidence.excess`. Few sizes are on offer,
        so that the training sets mostly agree.
        """
        wanted = math.sqrt(min(max(gain, 1.0), PRODUCTS_PER_ROOT_ROW * math.sqrt(self._rows)))
        return min(PAIR_SIZES, key=lambda size: abs(math.log(size / wanted)))

    def pair(self, first: Side, second: Side, size: int | None = None) -> Addition:
        """Return the products of the two sides' terms. Beside many levels, a number has few.

        A pair of no given `size` was asked for, and has every product that the rows can support.
        """
        sides, is_asked = (first, second), size is None
        size = size or min(self.pair_size(math.inf), MOST_ASKED_SIZE)
        room = (size + 2) ** 2  # A side has two long ramps beside its segments.
        most = MOST_ASKED_PRODUCTS if is_asked else max(room, PRODUCTS_OF_LEVELS)
        levels = [self.count_values(side) for side in sides if self.has_levels(side)]
        segments = int(np.clip(room // max([1, *levels]) - 2, 2, size))
        one, other = (self._half(side, segments) for side in sides)
        least = (1 if len(levels) == 2 else LEAST_ASKED_SUPPORT) if is_asked else LEAST_SUPPORT
        rows = (one.marks.T @ other.marks).tocsr().sorted_indices().tocoo()
        enough = np.flatnonzero(rows.data >= least)
        kept = np.sort(enough[np.argsort(-rows.data[enough], kind="stable")[:most]])
        (first, firsts), (second, seconds) = one.using(rows.row[kept]), other.using(rows.col[kept])
        pair = Pair(first, second, tuple(zip(firsts, seconds, strict=True)))
        notes, replaces = self._beside([side for side in sides if not self.has_levels(side)])
        if len(kept) < len(enough):
            message = (
                f"The pair {quoted(pair.name)} has terms for only the commonest {len(kept):,} of "
                f"its {len(enough):,} combinations."
            )
            notes += (Note("pair", pair.name, message),)
        return Addition((one.column, other.column), pair, notes, replaces)

    def _beside(self, sides: list[Side]) -> tuple[tuple[Note, ...], tuple[str, ...]]:
        """Return what to say of some curves, and the straight terms that they replace."""
        bendings = list(map(self._bending, sides))
        wild = (each.column for each in bendings if each.has_wild_values)
        notes = tuple(note for each in bendings for note in each.notes)
        return notes, tuple(column.terms[0] for column in wild if column.name not in self._forced)

    def _half(self, side: Side, segments: int) -> _Half:
        column, values = self._columns[side.column], self._sample.values(side)
        if isinstance(column, CategoricalCoding):
            count, n_levels = len(column.coded_levels), len(column.levels)
            terms, coded = column.terms[:count], np.arange(n_levels - count, n_levels)
        elif side.cycle:
            column = self._with_cycle(side)
            terms, coded = column.cycle_terms(side.cycle), np.array(column.cycles[side.cycle])
        else:
            bending = self._bending(side)
            ramps = bending.knots.coarse_ramps(segments)
            column, marks = (
                bending.with_ramps(ramps),
                np.nan_to_num(ramp_values(ramps, values)) ** 2,
            )
            side = replace(side, terms=column.terms[1 : 1 + len(ramps)])
            return _Half(column, side, sparse.csr_array(marks), False)
        rows = np.flatnonzero(np.isin(values, coded))
        entries = np.ones(len(rows)), (rows, np.searchsorted(coded, values[rows]))
        marks = sparse.csr_array(entries, shape=(len(values), len(terms)))
        return _Half(column, replace(side, terms=terms), marks, True)

    def _distribution(self, side: Side) -> Distribution:
        if side not in self._distributions:
            self._distributions[side] = Distribution.of(self._sample.values(side))
        return self._distributions[side]

    def _bending(self, side: Side) -> Bending:
        column = self._columns[side.column]
        assert not isinstance(column, CategoricalCoding)
        return Bending(column, self._distribution(side), self._segments, self._time)

    def _with_cycle(self, side: Side) -> DateCoding:
        column = self._columns[side.column]
        assert isinstance(column, DateCoding)
        seen = tuple(self._distribution(side).values.astype(int).tolist())
        if side.cycle == "weekday":
            return replace(column, weekdays=seen)
        return replace(column, hours=seen) if side.cycle == "hour" else column
