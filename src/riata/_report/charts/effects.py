"""Charts of what one column adds: along a number or a date, round a cycle, or level by level.

Each has a line or a colour of dots for each row of its `values`, which are on the fitted scale.
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from riata._report.charts.frame import BOTTOM, Names, coloured, finished
from riata._report.charts.rulers import Ruler, effect_ticks
from riata._report.shapes.labels import cycle_label
from riata._response.links import Link
from riata._runtime.arrays import Floats, Indices, Mask

DOT_SIZE = 7
MARGIN = 0.06
# The bars of the rows have this share of a chart's height.
STRIP = 0.15
BINS = 36
# The bar of a spike is cut at so many times the next tallest.
TALLEST_BAR = 3.0
LINE_POINTS = 120
NAME_WIDTH, LEVEL_WIDTH = 44, 24
# A cycle of more levels than this has a tick at every third.
MOST_TICKS = 12


class EffectChart:
    """A chart in the making. `heading` is the title of the axis of effects."""

    def __init__(self, link: Link, heading: str, prefix: str) -> None:
        self.ax, self.names = Figure().add_subplot(), Names()
        self._link, self._heading, self._prefix = link, heading, prefix

    def along(
        self, ruler: Ruler, title: str, points: Floats, values: Floats, keys: Sequence[str]
    ) -> str:
        """Return lines over the spread of the rows. They have gaps where `values` are NaN."""
        spread, (start, end) = ruler.spread, ruler.ends
        edges = np.linspace(start, end, BINS + 1)
        width = edges[1] - start
        if spread.is_discrete:
            seen = spread.values[(ruler.low <= spread.values) & (spread.values <= ruler.high)]
            _draw_rows(self.ax, ruler.places(seen), width, spread.share_at(seen))
        else:
            _draw_rows(self.ax, edges[1:] - width / 2, width, ruler.binned(edges))
        ruler.mark(self.ax.xaxis)
        self.ax.set(xlim=(start - width, end + width))
        self.ax.set_xlabel(self.names.stand_in(title, NAME_WIDTH) + ruler.remark)
        dotted = np.isin(points, spread.values) & spread.is_discrete
        return self._lines(ruler.places(points), values, dotted, keys)

    def around(
        self, cycle: str, levels: Floats, shares: Floats, values: Floats, keys: Sequence[str]
    ) -> str:
        """Return lines through the rising `levels` of a cycle."""
        _draw_rows(self.ax, levels, 0.8, shares)
        ticks = levels if len(levels) <= MOST_TICKS else levels[levels % 3 == 0]
        self.ax.set_xticks(ticks, [cycle_label(cycle, int(tick)) for tick in ticks])
        self.ax.set(xlabel=cycle.capitalize(), xlim=(levels[0] - 0.6, levels[-1] + 0.6))
        return self._lines(levels, values, np.ones(len(levels), bool), keys)

    def by_level(self, labels: Sequence[str], shares: Floats, values: Floats) -> str:
        """Return a row of dots for each level, from the top down, beside a bar of its rows."""
        ax, places = self.ax, np.arange(len(labels), dtype=float)
        tops = STRIP * 0.9 * shares / shares.max()
        bars = rectangles(np.zeros(len(places)), tops, places - 0.3, places + 0.3)
        ax.add_artist(PathPatch(bars, transform=ax.get_yaxis_transform(), gid="rows"))
        if len(values) == 1:
            ax.hlines(places, 0, values[0], gid="line line-0")
        for rank, own in reversed(list(enumerate(values))):
            ax.plot(own, places, "o", markersize=DOT_SIZE + 1, gid=f"points line-{rank}")
        ax.axvline(0, gid="guide", zorder=1)
        ax.set_yticks(places, [self.names.stand_in(label, LEVEL_WIDTH) for label in labels])
        ax.set(ylim=(len(labels) - 0.4, -0.6), xlim=self._mark_effects(ax.xaxis, values))
        return self.finished({})

    def finished(self, tooltips: dict[str, str], bottom: float = BOTTOM) -> str:
        return finished(
            self.ax,
            self._prefix,
            tooltips,
            keeps_x_ticks=True,
            keeps_y_ticks=True,
            names=self.names,
            bottom=bottom,
        )

    def _lines(self, places: Floats, values: Floats, dotted: Mask, keys: Sequence[str]) -> str:
        ax = self.ax
        lines = [ax.plot(places, own)[0] for own in values]
        for rank, own in enumerate(values if dotted.any() else ()):
            ax.plot(
                places[dotted], own[dotted], "o", markersize=DOT_SIZE, gid=f"points line-{rank}"
            )
        ax.axhline(0, gid="guide", zorder=1)
        ax.set_ylim(self._mark_effects(ax.yaxis, values))
        tooltips = coloured(lines, keys or [""])
        return self.finished(tooltips if keys else {})

    def _mark_effects(self, axis: Axis, values: Floats) -> tuple[float, float]:
        """Tick the axis of effects, and return limits that leave room for the bars."""
        known = values[np.isfinite(values)]
        low, high = known.min(initial=0.0), known.max(initial=0.0)
        margin = MARGIN * (high - low) or 1.0
        low, high = low - margin, high + margin
        axis.set_ticks(*effect_ticks(self._link, low, high))
        axis.set_label_text(self._heading)
        return low - (high - low) * STRIP / (1 - STRIP), high


def line_points(ruler: Ruler, knots: Floats) -> Floats:
    """Return values enough to draw a line that is straight between knots, on any ruler."""
    between = ruler.values(np.linspace(*ruler.ends, LINE_POINTS))[1:-1]
    seen = ruler.spread.values if ruler.spread.is_discrete else ()
    return np.unique(
        np.clip([ruler.low, ruler.high, *knots, *between, *seen], ruler.low, ruler.high)
    )


def leading(variances: Floats, shares: Floats, most: int) -> Indices:
    """Return the places of the levels that add the most variance, or else have the most rows."""
    return np.sort(np.lexsort((-shares, -variances))[:most])


def rectangles(lefts: Floats, rights: Floats, bottoms: Floats, tops: Floats) -> Path:
    """Return one path for them all, which makes a far shorter SVG than one for each."""
    corners = [(lefts, bottoms), (rights, bottoms), (rights, tops), (lefts, tops)]
    return Path.make_compound_path_from_polys(np.transpose(corners, (2, 0, 1)))


def _draw_rows(ax: Axes, places: Floats, width: float, shares: Floats) -> None:
    tallest = shares.max()
    if (others := shares[shares < tallest]).any():
        tallest = min(tallest, TALLEST_BAR * others.max())
    tops = STRIP * 0.9 * np.minimum(shares / (tallest or 1.0), 1)
    bars = rectangles(places - width / 2, places + width / 2, np.zeros(len(places)), tops)
    ax.add_artist(PathPatch(bars, transform=ax.get_xaxis_transform(), gid="rows"))
