"""Charts of what a pair adds: a heat map, or a line for each of a few levels."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import blended_transform_factory

from riata._report.charts.effects import (
    LEVEL_WIDTH,
    MOST_TICKS,
    EffectChart,
    leading,
    line_points,
    rectangles,
)
from riata._report.charts.frame import BOTTOM, CHARACTER_WIDTH, WIDTH, Names
from riata._report.charts.rulers import Ruler
from riata._report.shapes.pairs import Margin, PairTable
from riata._runtime.arrays import Floats, Indices, Mask

MOST_LINES = 4
# A heat map has this many cells along a number, and at most so many of a category's levels.
CELLS, MOST_LEVELS = 56, 16
# It has this many shades on each side of 0, as the style sheet does.
SHADES = 5
# Along a number, the densest cells that hold this share of the rows are clear, and the rest faded.
# But a cell is never faded if it has this much of the average cell's rows.
CLEAR_ROWS, DENSE_ENOUGH = 0.99, 0.2
# A point of the grid has no rows if the rows around it count for less than this.
FEWEST_ROWS = 0.25
NAME_WIDTH = 26
# The title up the side stands here, in points, whatever Matplotlib makes of the stand-ins' widths.
TITLE_PLACE = 14
# Labels along the bottom are slanted if together they have more characters than this.
MOST_UPRIGHT, SLANT, SLANTED_WIDTH = 48, 35, 16


@dataclass(frozen=True, eq=False)
class Cells:
    """One side of a heat map. `blends` is cells x the points of the grid."""

    margin: Margin
    edges: Floats
    blends: Floats
    ruler: Ruler | None = None
    unshown: int = 0  # Levels.

    @classmethod
    def of(cls, table: PairTable) -> "Cells":
        """Return the cells of the first side."""
        margin, shares = table.first, table.shares.sum(axis=1)
        if margin.spread and not is_stepped(margin):
            ruler = Ruler.of(margin.spread)
            edges = np.linspace(*ruler.ends, CELLS + 1)
            middles = ruler.values((edges[1:] + edges[:-1]) / 2)
            middles[[0, -1]] = ruler.low, ruler.high  # Where the spikes are.
            return cls(margin, edges, _blends(margin, middles), ruler)
        seen = _seen_levels(margin, shares)
        variances = (table.shares * table.values**2).sum(axis=1)
        most = len(seen) if margin.side.cycle else MOST_LEVELS
        shown = seen[leading(variances[seen], shares[seen], most)]
        edges = np.linspace(-0.5, len(shown) - 0.5, len(shown) + 1)
        return cls(margin, edges, np.eye(margin.grid.size)[shown], None, len(seen) - len(shown))

    @property
    def nearest(self) -> Indices:
        return np.asarray(self.blends.argmax(axis=1))

    @property
    def portions(self) -> Floats:
        """Cells x points: how the rows around each point are shared among the cells."""
        rows = self.blends * (self.ruler.binned(self.edges)[:, None] if self.ruler else 1)
        totals = rows.sum(axis=0)
        return np.asarray(np.divide(rows, totals, out=np.zeros_like(rows), where=totals > 0))

    @property
    def labels(self) -> list[str]:
        return [self.margin.labels[point] for point in self.nearest]

    def mark(self, axis: Axis, names: Names, width: int) -> None:
        title = names.stand_in(self.margin.title, NAME_WIDTH)
        axis.set_label_text(title + (self.ruler.remark if self.ruler else ""))
        if self.ruler:
            self.ruler.mark(axis)
            return
        step = 3 if self.margin.side.cycle and len(self.blends) > MOST_TICKS else 1
        labels = [names.stand_in(label, width) for label in self.labels[::step]]
        axis.set_ticks(range(0, len(self.blends), step), labels)


def is_stepped(margin: Margin) -> bool:
    """Tell whether a side has only levels, or is a number with a knot at each of a few values."""
    spread, grid = margin.spread, margin.grid
    if spread is None:
        return True
    return spread.is_discrete and grid.size <= MOST_LINES and set(spread.values) <= set(grid.points)


def as_lines(table: PairTable) -> PairTable | None:
    """Return the table with a line's side second, if one side has few levels and one an order."""
    for each in (table, table.transposed):
        has_order = each.first.spread or (each.first.side.cycle and len(each.first.grid.others) < 2)
        count = np.count_nonzero(each.shares.sum(axis=0))
        if has_order and is_stepped(each.second) and count <= min(MOST_LINES, len(each.values)):
            return each
    return None


def lines(chart: EffectChart, table: PairTable) -> tuple[str, list[str]]:
    """Return the chart and the names of its lines. Each is drawn only where it has rows."""
    first, shown = table.first, _seen_levels(table.second, table.shares.sum(axis=0))
    values, shares = table.values[:, shown], table.shares[:, shown]
    keys = [table.second.labels[j] for j in shown]
    if first.spread:
        ruler = Ruler.of(first.spread)
        points = line_points(ruler, first.grid.points)
        blends = _blends(first, points)
        heights = np.where(shares[blends.argmax(axis=1)] > 0, blends @ values, np.nan)
        return chart.along(ruler, first.title, points, heights.T, keys), keys
    seen = _seen_levels(first, shares.sum(axis=1))
    heights = np.where(shares > 0, values, np.nan)[seen]
    levels, rows = _level_values(first)[seen], shares.sum(axis=1)[seen]
    return chart.around(first.side.cycle or "", levels, rows, heights.T, keys), keys


def heat_map_sides(table: PairTable) -> tuple[PairTable, Cells, Cells]:
    """Return the table with the side that runs across first, and the cells across and up.

    A category's names read best down the left, and hours along the bottom.
    """

    def claim_to_bottom(margin: Margin) -> tuple[bool, float]:
        if margin.spread:
            return True, np.inf
        return (True, margin.grid.size) if margin.side.cycle else (False, -margin.grid.size)

    if claim_to_bottom(table.second) > claim_to_bottom(table.first):
        table = table.transposed
    return table, Cells.of(table), Cells.of(table.transposed)


def heat_map(
    chart: EffectChart, table: PairTable, across: Cells, up: Cells, deepest: float, rows: int
) -> str:
    """Return the chart. A value of `deepest` either way has the last shade."""
    ax = chart.ax
    values = across.blends @ table.values @ up.blends.T
    shades = (SHADES * values / deepest).round().clip(-SHADES, SHADES)
    has_rows = rows * table.shares[np.ix_(across.nearest, up.nearest)] >= FEWEST_ROWS
    layers = {f"cells {shade_class(int(k))}": has_rows & (shades == k) for k in np.unique(shades)}
    if across.ruler and up.ruler:
        layers["veil"] = has_rows & _is_sparse(across.portions @ table.shares @ up.portions.T)
    for gid, cells in layers.items():
        if cells.any():
            ax.add_artist(PathPatch(_runs(cells, across.edges, up.edges), gid=gid, zorder=2))
    return _labelled(chart, across, up)


def _is_sparse(shares: Floats) -> Mask:
    rising = np.sort(shares, axis=None)
    last = rising[rising.cumsum().searchsorted((1 - CLEAR_ROWS) * rising.sum())]
    return np.asarray(shares < min(last, DENSE_ENOUGH * shares.mean()))


def _runs(cells: Mask, across: Floats, up: Floats) -> Path:
    """Return a rectangle for each run of the cells along a row."""
    changes = np.diff(cells.T.astype(int), prepend=0, append=0)
    (rows, starts), (_, stops) = np.nonzero(changes > 0), np.nonzero(changes < 0)
    return rectangles(across[starts], across[stops], up[rows], up[rows + 1])


def _labelled(chart: EffectChart, across: Cells, up: Cells) -> str:
    ax = chart.ax
    beside = blended_transform_factory(ax.figure.transFigure, ax.transAxes)
    ax.yaxis.set_label_coords(TITLE_PLACE / WIDTH, 0.5, beside)
    is_long = not across.margin.side.cycle and not across.ruler
    is_slanted = is_long and len(across.labels) * max(map(len, across.labels)) > MOST_UPRIGHT
    across.mark(ax.xaxis, chart.names, SLANTED_WIDTH if is_slanted else LEVEL_WIDTH)
    up.mark(ax.yaxis, chart.names, LEVEL_WIDTH)
    ax.set(xlim=across.edges[[0, -1]], ylim=up.edges[[0, -1]])
    if not up.margin.spread:
        ax.invert_yaxis()
    if not is_slanted:
        return chart.finished({})
    labels = ax.get_xticklabels()
    for label in labels:
        label.set(rotation=SLANT, ha="right", rotation_mode="anchor")
    longest = CHARACTER_WIDTH * max(len(label.get_text()) for label in labels)
    return chart.finished({}, BOTTOM + longest * np.sin(np.radians(SLANT)))


def shade_class(shade: int) -> str:
    return f"{'above' if shade > 0 else 'below'} shade-{abs(shade)}"


def _blends(margin: Margin, values: Floats) -> Floats:
    blends = np.zeros((len(values), margin.grid.size))
    for points, shares in margin.grid.blends(values):
        blends[np.arange(len(values)), points] = shares
    return blends


def _level_values(margin: Margin) -> Floats:
    """Return the grid's points, with the last as the one level that it stands for, if it does."""
    grid = margin.grid
    return np.append(grid.points[:-1], grid.others) if len(grid.others) == 1 else grid.points


def _seen_levels(margin: Margin, shares: Floats) -> Indices:
    """Return the points of the grid that have rows, in the column's own order."""
    order = np.argsort(_level_values(margin))
    return np.asarray(order[shares[order] > 0])
