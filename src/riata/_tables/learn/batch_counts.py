"""Counting a batch: each column's cells by their form, and its spellings while they may matter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ..parse.cells import read_cells
from ..parse.columns import as_text, by_rule, in_stacks, is_typed, stacked, typed_values
from ..parse.numbers import LARGEST_EXACT_WHOLE, NUMBER_STYLES
from .bare_numbers import BareNumbers
from .cell_counts import CellCounts, count_text, count_typed, summed_by_key
from .roles import Roles
from .row_sample import own_copy

# Past this many spellings a column is not a set of categories, and counting them stops.
MOST_LEVELS = 100_000
# A column of numbers is seldom categories, so counting stops sooner unless it may be a code.
COST_OF_A_NUMBER = 20
# Among this many columns of text, one with this share of bare numbers is not even begun on.
MANY_COLUMNS, MOSTLY_BARE = 200, 0.8

_NO_LEVELS = pl.Schema(
    {"column": pl.UInt32, "cell": pl.String, "cost": pl.Int32, "count": pl.Int64}
)


@dataclass(frozen=True, eq=False)
class LevelCounts:
    """`rows` counts each spelling of each column, by position, until the column is `uncounted`.

    Those that were `passed_over` are uncounted only because they looked like numbers. In a table
    where that can happen, `zero_padded` has the columns with a cell such as 007.
    """

    rows: pl.DataFrame = field(default_factory=_NO_LEVELS.to_frame)
    uncounted: frozenset[int] = frozenset()
    passed_over: frozenset[int] = frozenset()
    zero_padded: frozenset[int] = frozenset()

    def __add__(self, other: "LevelCounts") -> "LevelCounts":
        rows = pl.concat([self.rows, other.rows])
        if self.rows.height and other.rows.height:
            rows = rows.group_by("column", "cell").agg(pl.col("cost").max(), pl.col("count").sum())
        return LevelCounts(
            rows,
            self.uncounted | other.uncounted,
            self.passed_over | other.passed_over,
            self.zero_padded | other.zero_padded,
        ).capped()

    def capped(self) -> "LevelCounts":
        if self.rows.is_empty():
            return self
        costs = self.rows.group_by("column").agg(pl.col("cost").sum())
        uncounted = self.uncounted | set(costs.filter(pl.col("cost") > MOST_LEVELS)["column"])
        rows = self.rows.filter(~pl.col("column").is_in(list(uncounted)))
        rows = rows.with_columns(own_copy(rows["cell"]))
        return LevelCounts(rows, uncounted, self.passed_over, self.zero_padded)

    def to_count_again(
        self, names: Sequence[str], cell_counts: Mapping[str, CellCounts]
    ) -> frozenset[str]:
        """Return the columns that were passed over, and may yet turn out to be categories."""
        return frozenset(
            names[j]
            for j in self.passed_over
            if j in self.zero_padded or not _are_amounts(cell_counts[names[j]])
        )


def _are_amounts(counts: CellCounts) -> bool:
    """Say whether every cell with a value is a number with no unit, which a float can hold."""
    return not (counts.has_words or counts.units) and all(
        form.style in NUMBER_STYLES and summary.low < LARGEST_EXACT_WHOLE
        for form, summary in counts.forms.items()
    )


def count_batch(
    frame: pl.DataFrame, roles: Roles, decimal: str, uncounted: frozenset[int]
) -> tuple[dict[str, CellCounts], LevelCounts]:
    """Count each column's cells, and the spellings of those that are not yet `uncounted`."""
    names = frame.columns
    for name in (roles.target, roles.start):
        if name and frame[name].dtype == pl.Duration:
            frame = frame.with_columns(typed_values(frame[name]))
    typed = {j for j, dtype in enumerate(frame.dtypes) if is_typed(dtype)}
    codes = {j for j, name in enumerate(names) if roles.may_be_code(name)}
    counter = _TextCounter(frame, decimal, codes, set(uncounted | (typed - codes)))
    if len(names) - len(typed) >= MANY_COLUMNS:
        counter.may_pass = {j for j, name in enumerate(names) if name not in roles.counted} - codes
    by_column = {j: count_typed(frame.to_series(j), roles.missing_in(names[j])) for j in typed}
    levels = [_NO_LEVELS.to_frame()]
    for j in (typed & codes) - uncounted:
        spellings = frame.to_series(j).alias("cell").value_counts()
        spellings = spellings.with_columns(as_text(spellings["cell"]), column=j, cost=1)
        levels.append(spellings.select(_NO_LEVELS.names()).cast(_NO_LEVELS))
    untyped = (j for j in range(len(names)) if j not in typed)
    for missing, text in by_rule(untyped, lambda j: roles.missing_in(names[j])).items():
        counts, spellings = counter.count(text, missing)
        by_column |= counts
        levels.append(spellings)
    marked = map(frozenset, (counter.uncounted, counter.passed_over, counter.zero_padded))
    found = LevelCounts(pl.concat(levels), *marked).capped()
    return {names[j]: counts for j, counts in by_column.items()}, found


@dataclass
class _TextCounter:
    """Counts a batch's columns of text. All the sets hold positions."""

    frame: pl.DataFrame
    decimal: str
    codes: set[int]
    uncounted: set[int]
    may_pass: set[int] = field(default_factory=set)
    passed_over: set[int] = field(default_factory=set)
    zero_padded: set[int] = field(default_factory=set)

    def count(
        self, text: list[int], missing: tuple[str, ...]
    ) -> tuple[dict[int, CellCounts], pl.DataFrame]:
        """Return the counts of some columns' cells, and of their spellings."""
        tried = [j for j in text if j in self.uncounted or j in self.may_pass]
        stacks = in_stacks(lambda run: self._count_bare(run, missing), tried, self.frame.height)
        parts = [rest for _, rest in stacks]
        n_others = sum(part.height for part in parts)
        if counted := [j for j in text if j not in self.uncounted]:
            names = self.frame.columns
            cells = stacked(self.frame, [names[j] for j in counted])
            cells = cells.with_columns(pl.Series("column", counted, pl.UInt32)[cells["column"]])
            parts.append(cells.group_by("column", "cell").len("count").cast({"count": pl.Int64}))
        cells = pl.concat(parts)
        read = read_cells(cells["cell"], missing, self.decimal).hstack(cells.drop("cell"))
        counts = summed_by_key(
            *(bare.items() for bare, _ in stacks), count_text(read, missing).items()
        )
        is_number = pl.col("style").is_in(NUMBER_STYLES) & ~pl.col("column").is_in(list(self.codes))
        cost = pl.when(is_number).then(COST_OF_A_NUMBER).otherwise(1)
        spellings = read.slice(n_others).with_columns(cost=cost)
        return counts, spellings.select(_NO_LEVELS.names()).cast(_NO_LEVELS)

    def _count_bare(
        self, run: Sequence[int], missing: tuple[str, ...]
    ) -> tuple[dict[int, CellCounts], pl.DataFrame]:
        """Return the bare numbers' counts and the other cells, of the uncounted columns."""
        bare = BareNumbers.of([self.frame.to_series(j) for j in run], self.decimal, missing)
        positions = np.array(run, dtype=np.uint32)
        if self.may_pass:
            padded, numbers = bare.zero_padded(), bare.are_bare.sum(axis=1)
            are_numbers = numbers > MOSTLY_BARE * (numbers + bare.are_other.sum(axis=1))
            passing = set(positions[are_numbers & ~padded].tolist()) - self.uncounted
            self.zero_padded.update(positions[padded].tolist())
            self.passed_over.update(passing)
            self.uncounted.update(passing)
        is_taken = np.array([j in self.uncounted for j in run])
        others = bare.are_other & is_taken[:, None]
        rest = {
            "column": positions.repeat(others.sum(axis=1)),
            "cell": bare.cells.filter(others.ravel()),
            "count": np.ones(np.count_nonzero(others), dtype=np.int64),
        }
        counts = {j: own for j, own, taken in zip(run, bare.counts, is_taken, strict=True) if taken}
        return counts, pl.DataFrame(rest)
