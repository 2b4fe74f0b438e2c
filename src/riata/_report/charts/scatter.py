"""Held-out rows as dots: actual against predicted values, and the residuals."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from riata._model.assessment import HeldOut, Numbers
from riata._model.fitted import TableModel
from riata._model.intervals import interval_ends
from riata._report import facts, outcome_words
from riata._report.charts.frame import finished
from riata._report.charts.ticks import fix_limits
from riata._response.links import IDENTITY, Link

SMALLEST_RADIUS, LARGEST_RADIUS = 2.3, 7.0
# The interval's width follows the prediction, so its band is a curve through this many points.
BAND_POINTS = 220


def band_level(model: TableModel) -> float | None:
    """Return the level of the band. With an offset, no interval belongs to a prediction alone."""
    return None if outcome_words.offset(model) else facts.interval_level(model)


def agreement(model: TableModel, held_out: HeldOut) -> str:
    """Actual against predicted values, with the interval as a band about the diagonal."""
    values = held_out.predicted + held_out.actual
    scale, remark = _scale_for(values, model.target.link)
    ax = Figure().add_subplot(xscale=scale, yscale=scale)
    ax.set(xlabel="Predicted" + remark, ylabel="Actual" + remark)
    _draw_dots(ax, held_out, held_out.actual)
    ax.update_datalim([(min(values), min(values)), (max(values), max(values))])
    fix_limits(ax)
    ends = np.array(ax.get_xlim())
    ax.plot(ends, ends, gid="guide")
    if level := band_level(model):
        grid = (np.geomspace if scale == "log" else np.linspace)(ends[0], ends[1], BAND_POINTS)
        grid = grid[grid > model.target.link.lower_bound]
        ax.fill_between(grid, *interval_ends(model, level, grid), gid="band")
    return finished(ax, "a", {})


def residuals(model: TableModel, held_out: HeldOut) -> str:
    scale, remark = _scale_for(held_out.predicted, model.target.link)
    ax = Figure().add_subplot(xscale=scale)
    ax.set(xlabel="Predicted" + remark, ylabel="Actual minus predicted")
    _draw_dots(ax, held_out, np.subtract(held_out.actual, held_out.predicted))
    ax.axhline(0, gid="guide")
    fix_limits(ax)
    return finished(ax, "r", {})


def _scale_for(values: Numbers, link: Link) -> tuple[str, str]:
    """Return the link's scale, if it can take every value, and a remark for the axis's title."""
    link = link if min(values) > link.lower_bound else IDENTITY
    return link.axis_scale, link.mention(" ({} scale)")


def _draw_dots(ax: Axes, held_out: HeldOut, heights: ArrayLike) -> None:
    """Draw a dot for each point, whose area grows with the rows that it stands for."""
    x, y, counts = np.array([held_out.predicted, heights, held_out.counts])
    growth = min(SMALLEST_RADIUS**2, (LARGEST_RADIUS**2 - SMALLEST_RADIUS**2) / counts.max())
    radii = np.sqrt(SMALLEST_RADIUS**2 + growth * (counts - 1)).round(1)
    # The markers of one line share one outline in the SVG, where `scatter` would repeat it.
    for radius in np.unique(radii):
        ax.plot(x[radii == radius], y[radii == radius], "o", markersize=2 * radius, gid="dots")
