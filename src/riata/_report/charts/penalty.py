"""The cross-validation curve and the coefficient path."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from riata._model.fitted import TableModel
from riata._report import outcome_words
from riata._report.charts.frame import MOST_NAMED, coloured, finished
from riata._report.charts.ticks import fix_limits
from riata._report.plots import draw_curve, draw_path
from riata._response.metrics import DEVIANCE, MSE

# The label of each rule is a line below the last. The longest needs the last 30% of the width.
LABEL_HEIGHT, LAST_RIGHTWARD = 0.06, 0.7


def curve_chart(model: TableModel) -> str | None:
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
    metric = MSE if model.target.loss == "squared" else DEVIANCE
    ax.set_ylabel(metric.title + model.target.link.mention(" of the {}"))
    noun = "error" if metric is MSE else "deviance"
    choices = {curve.alpha_1se: "one standard error", curve.alpha_min: f"least {noun}"}
    _mark_alphas(ax, model.solution.alpha, choices)
    return finished(ax, "c", {})


def path_chart(model: TableModel) -> str | None:
    path = model.path
    if path is None or not path.effects:
        return None
    ax = Figure().add_subplot()
    effects = np.transpose(list(path.effects.values()))
    lines = draw_path(np.array(path.alphas), effects, MOST_NAMED, ax)
    scale = outcome_words.linear_scale(model)
    if model.solution.whole_columns:
        linear = "classes' scores" if len(model.outputs) > 1 else scale or "prediction"
        ax.set_ylabel(f"SD of what it adds to the {linear}")
    elif scale:
        ax.set_ylabel(f"Effect of one SD, on the {scale}")
    else:
        ax.set_ylabel("Effect of one standard deviation")
    _mark_alphas(ax, model.solution.alpha, {})
    return finished(ax, "p", coloured(lines, list(path.effects)))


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
