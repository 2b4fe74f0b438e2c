"""The report's charts. Matplotlib lays them out, and the page's style sheet colours them.

The `gid` of an artist is its class in that sheet, and only text shows without one. No name of the
user's reaches Matplotlib: keys and tooltips are the page's text, set by the browser in any script.
"""

import threading

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from riata._model.assessment import HeldOut, Numbers
from riata._model.fitted import TableModel
from riata._model.intervals import offsets
from riata._report import facts
from riata._report.plots import draw_curve, draw_path
from riata._report.svg import inline_svg
from riata._report.ticks import fix_limits, set_round_ticks
from riata._response.links import IDENTITY, Link
from riata._response.metrics import MSE

# Sizes are in points, each of which is a pixel when a chart is 520 pixels wide.
WIDTH, HEIGHT = 520, 340
# Fixed margins line the charts up, and need no pass of layout. The left one has room for a title
# and a tick of six characters, and grows for a longer one.
LEFT, BOTTOM, RIGHT, TOP = 68, 48, 508, 318
TITLE_WIDTH, CHARACTER_WIDTH = 26, 7
STYLE = {
    "figure.figsize": (WIDTH / 72, HEIGHT / 72),
    "font.size": 12,
    "svg.fonttype": "none",
    "axes.axisbelow": True,
    "axes.labelpad": 7,
    "xtick.bottom": False,
    "ytick.left": False,
}
SMALLEST_RADIUS, LARGEST_RADIUS = 2.3, 7.0
# The style sheet has this many colours for lines.
MOST_NAMED = 8
# The label of each rule is a line below the last. The longest needs the last 30% of the width.
LABEL_HEIGHT, LAST_RIGHTWARD = 0.06, 0.7

# Matplotlib's settings are global, so two threads could each restore those of the other.
_STYLE_LOCK = threading.Lock()


def charts_of(model: TableModel) -> dict[str, str | None]:
    """Return the content of each chart's <svg> by name, or None where there is nothing to draw."""
    held_out = model.held_out if model.held_out and model.held_out.counts else None
    with _STYLE_LOCK, style.context(["default", STYLE]):
        return {
            "agreement": _agreement(model, held_out) if held_out else None,
            "residuals": _residuals(model, held_out) if held_out else None,
            "curve": _curve(model),
            "path": _path(model),
        }


def _agreement(model: TableModel, held_out: HeldOut) -> str:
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
    if level := facts.interval_level(model):
        lower, upper = (model.target.link.shifted(ends, end) for end in offsets(model, level))
        ax.fill_between(ends, lower, upper, gid="band")
    return _finished(ax, "a", {})


def _residuals(model: TableModel, held_out: HeldOut) -> str:
    scale, remark = _scale_for(held_out.predicted, model.target.link)
    ax = Figure().add_subplot(xscale=scale)
    ax.set(xlabel="Predicted" + remark, ylabel="Actual minus predicted")
    _draw_dots(ax, held_out, np.subtract(held_out.actual, held_out.predicted))
    ax.axhline(0, gid="guide")
    fix_limits(ax)
    return _finished(ax, "r", {})


def _curve(model: TableModel) -> str | None:
    curve = model.curve
    if curve is None:
        return None
    points = np.array([curve.alphas, curve.mean, curve.standard_error])
    alphas, mean, standard_error = points[:, np.isfinite(points).all(axis=0)]
    if len(alphas) < 2:
        return None
    ax = Figure().add_subplot()
    line, band = draw_curve(alphas, mean, standard_error, ax)
    line.set_gid("line line-0")
    band.set_gid("band")
    ax.set_ylabel(MSE.title + model.target.link.mention(" of the {}"))
    choices = {curve.alpha_1se: "one standard error", curve.alpha_min: "least error"}
    _mark_alphas(ax, model.solution.alpha, choices)
    return _finished(ax, "c", {})


def _path(model: TableModel) -> str | None:
    path = model.path
    if path is None or not path.effects:
        return None
    ax = Figure().add_subplot()
    effects = np.transpose(list(path.effects.values()))
    lines = draw_path(np.array(path.alphas), effects, MOST_NAMED, ax)
    for rank, line in enumerate(lines):
        gid = f"{'line' if rank < MOST_NAMED else 'minor'} line-{rank}"
        line.set(gid=gid, zorder=line.zorder - rank / len(lines))  # The largest is on top.
    ax.set_ylabel("Effect of one standard deviation" + model.target.link.mention(", on the {}"))
    _mark_alphas(ax, model.solution.alpha, {})
    names = {str(line.get_gid()): name for line, name in zip(lines, path.effects, strict=True)}
    return _finished(ax, "p", names)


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


def _mark_alphas(ax: Axes, chosen: float, others: dict[float, str]) -> None:
    """Draw an upright rule, with a label, at the chosen alpha and at each other one."""
    ax.set_xlabel("alpha (a stronger penalty to the right)")
    fix_limits(ax)
    labels = {chosen: "chosen"} | {alpha: text for alpha, text in others.items() if alpha != chosen}
    for row, (alpha, label) in enumerate(labels.items()):
        top = 1 + LABEL_HEIGHT * (1 - row)
        across, _ = (ax.transScale + ax.transLimits).transform((alpha, 0)).clip(0, 1)
        side, gap = ("left", 0.01) if across < LAST_RIGHTWARD else ("right", -0.01)
        gid = "rule" if alpha == chosen else "guide"
        ax.plot([across] * 2, [0, top], transform=ax.transAxes, clip_on=False, gid=gid)
        ax.text(across + gap, top, label, transform=ax.transAxes, ha=side, va="top", gid="mark")


def _finished(ax: Axes, prefix: str, tooltips: dict[str, str]) -> str:
    set_round_ticks(ax.xaxis)
    set_round_ticks(ax.yaxis)
    longest = max((len(label.get_text()) for label in ax.get_yticklabels()), default=0)
    left = max(LEFT, TITLE_WIDTH + CHARACTER_WIDTH * longest)
    ax.figure.subplots_adjust(left / WIDTH, BOTTOM / HEIGHT, RIGHT / WIDTH, TOP / HEIGHT)
    ax.grid(gid="grid")
    ax.spines[["left", "bottom"]].set_gid("frame")
    return inline_svg(ax.figure.figure, prefix, tooltips)
