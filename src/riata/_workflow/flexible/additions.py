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
from riata._tables.encode.grids import first_term
from riata._tables.flexible_terms import Pair, Ramp, Side
from riata._tables.learn.learned_table import LearnedTable, check_distinct_terms
from riata._tables.learn.name_hints import names_a_year
from riata._tables.messages import Note, quoted
from riata._workflow.flexible.knots import WILD, WILD_TIME, Distribution, Knots, TrendKnots
from riata._workflow.flexible.sample import SampledRows
from riata._workflow.options import FitOptions

# On n rows a curve has 2 n^(1/3) segments, and a pair at most 5 n^(1/2) terms. Those are the rates
# at which the best bins narrow, in one dimension and in two.
SEGMENTS_PER_CUBE_ROOT_ROW, PRODUCTS_PER_ROOT_ROW = 2, 5
MOST_SEGMENTS, MOST_TREND_SEGMENTS = 64, 24
PAIR_SIZES, MOST_ASKED_SIZE = (3, 6, 12, 24), 16
PRODUCTS_OF_LEVELS, MOST_ASKED_PRODUCTS = 300, 2_000
# A product needs the sum of its squares over the rows to be this large, as if it were 1 in so many.
# One that is tiny in every row would get a huge coefficient, which a new row might then meet.
LEAST_SUPPORT, LEAST_ASKED_SUPPORT = 5, 2
YEARS = (1800, 2200)
WILD_TIMES = (
    "{} has times far from all the rest, so its curve does not carry on beyond them. For a "
    "forecast, mend those or give them to --missing."
)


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
        return replace(
            self.side, terms=tuple(self.side.terms[j] for j in used)
        ), new_places.tolist()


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
        knots = self._knots(side)
        ramps = knots.ramps()
        if isinstance(knots, TrendKnots) and side.column in self._directed:
            ramps += knots.steps()
        notes, replaces = self._beside([side])
        return Addition((self._with_ramps(side, ramps),), None, notes, replaces)

    def pair_size(self, gain: float) -> int:
        """Return the segments of a side, so that a pair has about as many terms as it can pay for.

        Each takes about 1 of its `gain`, which is as in `Evidence.excess`. Few sizes are on offer,
        so that the training sets mostly agree.
        """
        wanted = math.sqrt(min(max(gain, 1.0), PRODUCTS_PER_ROOT_ROW * math.sqrt(self._rows)))
        return min(PAIR_SIZES, key=lambda size: abs(math.log(size / wanted)))

    def pair(self, first: Side, second: Side, size: int | None = None) -> Addition:
        """Return the products of the two sides' terms. Beside many levels, a number has few.

        A pair of no given `size` was asked for, and has every product that some row shows.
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
        wild = [self._ordered(side) for side in sides if self._has_wild_values(side)]
        notes = tuple(
            Note("curve", column.name, WILD_TIMES.format(quoted(column.name)))
            for column in wild
            if self._is_time(column)
        )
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
            ramps = self._knots(side).coarse_ramps(segments)
            column, marks = (
                self._with_ramps(side, ramps),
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

    def _ordered(self, side: Side) -> NumericCoding | DateCoding:
        column = self._columns[side.column]
        assert not isinstance(column, CategoricalCoding)
        return column

    def _is_time(self, column: NumericCoding | DateCoding) -> bool:
        holds_years = (
            names_a_year(column.name) and YEARS[0] <= column.low <= column.high <= YEARS[1]
        )
        return isinstance(column, DateCoding) or column.name == self._time or holds_years

    def _wild_widths(self, side: Side) -> float:
        return WILD_TIME if self._is_time(self._ordered(side)) else WILD

    def _has_wild_values(self, side: Side) -> bool:
        """They may be outside the sample."""
        column, (low, high) = (
            self._ordered(side),
            self._distribution(side).fences(self._wild_widths(side)),
        )
        least, greatest = first_term(column, np.array([column.low, column.high]))
        return bool(least < low or greatest > high)

    def _carries_on(self, side: Side) -> bool:
        return self._is_time(self._ordered(side)) and not self._has_wild_values(side)

    def _knots(self, side: Side) -> Knots | TrendKnots:
        if self._carries_on(side):
            return TrendKnots(self._distribution(side), min(self._segments, MOST_TREND_SEGMENTS))
        return Knots(self._distribution(side), self._segments, self._wild_widths(side))

    def _with_ramps(self, side: Side, ramps: tuple[Ramp, ...]) -> UsedCoding:
        column = self._ordered(side)
        if isinstance(column, DateCoding):
            return replace(column, ramps=ramps)
        return replace(column, ramps=ramps, is_held=not self._carries_on(side))

    def _with_cycle(self, side: Side) -> DateCoding:
        column = self._columns[side.column]
        assert isinstance(column, DateCoding)
        seen = tuple(self._distribution(side).values.astype(int).tolist())
        if side.cycle == "month":
            return column
        return (
            replace(column, hours=seen) if side.cycle == "hour" else replace(column, weekdays=seen)
        )
