"""A pair's table with its labels and its rows, and what it does in a few words."""

from dataclasses import dataclass

import numpy as np

from riata._model.fitted import TableModel
from riata._model.shapes import surface_of
from riata._report.shapes.contrasts import Classes, widest_contrast
from riata._report.shapes.labels import cycle_label
from riata._report.shapes.spread import ColumnSpread
from riata._report.wording import shortened
from riata._runtime.arrays import Floats
from riata._tables.codings import CategoricalCoding, DateCoding
from riata._tables.encode.grids import Grid
from riata._tables.flexible_terms import Pair, Side

# A pair's size leaves out this share of the rows at each end, as a curve's does.
TAIL = 0.01
# But not if the other rows span less than this share of its range.
IDLE_SHARE = 0.01
# Words for a simple pattern are used if it has this share of the pair's variance.
CLEAR_SHARE = 0.5
LABEL_WIDTH = 18
OTHERS = "(others)"


@dataclass(frozen=True, eq=False)
class Margin:
    """One side of a pair. It has a `spread` if it is a number or a trend, and else levels."""

    side: Side
    grid: Grid
    labels: list[str]  # Of each point of the grid.
    spread: ColumnSpread | None

    @property
    def title(self) -> str:
        return f"{self.side.column} ({self.side.cycle})" if self.side.cycle else self.side.column

    @property
    def is_trend(self) -> bool:
        return self.spread is not None and isinstance(self.spread.column, DateCoding)


@dataclass(frozen=True, eq=False)
class PairTable:
    """`values` and the `shares` of the rows are both the first's points x the second's.

    Of many classes, the values are the log odds between the two `classes` that it moves most.
    """

    first: Margin
    second: Margin
    values: Floats
    shares: Floats
    classes: Classes | None

    @classmethod
    def of(cls, model: TableModel, pair: Pair) -> "PairTable":
        surface = surface_of(model, pair)
        shares = np.ones(surface.values.shape[1:])
        if model.spreads and (seen := model.spreads.pairs[pair.name]).points:
            shares[:] = 0.0
            shares.put(seen.points, seen.shares, mode="clip")
        shares /= shares.sum()
        values, classes = widest_contrast(model, surface.values, shares)
        first, second = map(_margin, [model] * 2, pair.sides, (surface.first, surface.second))
        return cls(first, second, values, shares, classes)

    @property
    def transposed(self) -> "PairTable":
        return PairTable(self.second, self.first, self.values.T, self.shares.T, self.classes)

    @property
    def bulk_range(self) -> tuple[float, float]:
        """The least and the greatest value over most of the rows, or over all of its levels."""
        values, shares = self.values[self.shares > 0], self.shares[self.shares > 0]
        low, high = np.quantile(values, [TAIL, 1 - TAIL], weights=shares, method="inverted_cdf")
        is_trimmed = (self.first.spread or self.second.spread) and high - low > IDLE_SHARE * np.ptp(
            values
        )
        return (low, high) if is_trimmed else (values.min(), values.max())


def _margin(model: TableModel, side: Side, grid: Grid) -> Margin:
    column = model.coding.by_name[side.column]
    if not grid.has_levels:
        assert not isinstance(column, CategoricalCoding)
        spread = ColumnSpread.of(model, column)
        # The rows around an outer knot may lie far inside it.
        knots = grid.points.clip(spread.bulk[0], spread.bulk[-1])
        return Margin(side, grid, [spread.label(knot) for knot in knots], spread)

    def label(level: int) -> str:
        if isinstance(column, CategoricalCoding):
            return column.levels[level]
        return cycle_label(side.cycle or "", level)

    last = label(grid.others[0]) if len(grid.others) == 1 else OTHERS
    return Margin(side, grid, [*(label(int(level)) for level in grid.points[:-1]), last], None)


def pair_words(table: PairTable) -> str:
    """Return its pattern if it has a simple one, or else the place where it matters most."""
    if not table.values[table.shares > 0].any():
        return ""
    if table.second.spread and not table.first.spread:
        table = table.transposed
    if table.first.spread and (words := _pattern(table)):
        return words
    low, high = table.bulk_range
    weights = table.shares * table.values.clip(low, high) ** 2
    i, j = np.unravel_index(weights.argmax(), weights.shape)
    first, second = (
        shortened(label, LABEL_WIDTH) for label in (table.first.labels[i], table.second.labels[j])
    )
    if table.second.spread:
        place = f"near ({first}; {second})"
    elif table.first.spread:
        place = f"for {second} near {first}"
    else:
        place = f"for {first} with {second}"
    return f"{'high' if table.values[i, j] > 0 else 'low'} {place}"


def _pattern(table: PairTable) -> str:
    """Try a slope in the first side's rank: one for each level, or one that grows with a number."""
    values, shares = table.values, table.shares
    enough = CLEAR_SHARE * (shares * values**2).sum()
    ranks = _centred_ranks(shares.sum(axis=1))
    if table.second.spread:
        product = np.outer(ranks, _centred_ranks(shares.sum(axis=0)))
        product -= (shares * product).sum()
        pull = (shares * product * values).sum()
        if pull**2 <= enough * (shares * product**2).sum():
            return ""
        return f"{'high' if pull > 0 else 'low'} if both are high or both low"
    pulls, squares = ranks @ (shares * values), ranks**2 @ shares
    explained = np.divide(pulls**2, squares, out=np.zeros_like(pulls), where=squares > 0)
    if explained.sum() <= enough:
        return ""
    # Of two levels, one gains what the other loses.
    j = int((pulls if len(pulls) == 2 else explained).argmax())
    name, level = (shortened(t, LABEL_WIDTH) for t in (table.first.title, table.second.labels[j]))
    when = "over time" if table.first.is_trend else f"as {name} rises"
    return f"{level} {'gains' if pulls[j] > 0 else 'loses'} {when}"


def _centred_ranks(shares: Floats) -> Floats:
    return np.asarray(shares.cumsum() - shares / 2 - 0.5)
