"""Plots in Matplotlib. Each `plot_` is for a notebook, and the report shares each `draw_`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from riata._report.wording import shortened
from riata._response.metrics import MSE
from riata._runtime.arrays import Floats

# Matplotlib's cycle has ten colours; further lines are grey and have no name.
MOST_NAMED = 10
NAME_WIDTH, SOLVER_NAME_WIDTH = 32, 60
# On a log axis that spans less than this factor, Matplotlib's own labels run into one another.
SHORT_SPAN = 50
# The difference between two objectives is rounding below this share of the null objective.
LEAST_EXCESS = 1e-15
# Matplotlib's own font has no Chinese. These come with Linux, macOS and Windows.
CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("Droid Sans Fallback", "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei", "SimHei"),
)


def draw_path(alphas: Floats, paths: Floats, most_named: int, ax: Axes) -> list[Line2D]:
    """Draw and return a line for each column of `paths`, the first `most_named` in colour."""
    _set_alpha_axis(alphas, ax)
    marker = "o" if len(alphas) == 1 else None
    grey = ax.plot(alphas, paths[:, most_named:], color="0.8", linewidth=0.7, marker=marker)
    return ax.plot(alphas, paths[:, :most_named], marker=marker) + grey


def draw_curve(alphas: Floats, mean: Floats, error: Floats, ax: Axes) -> tuple[Line2D, Collection]:
    """Draw and return the line of the mean, and the band of one standard `error` about it."""
    _set_alpha_axis(alphas, ax)
    (line,) = ax.plot(alphas, mean)
    band = ax.fill_between(
        alphas, mean - error, mean + error, color=line.get_color(), alpha=0.2, linewidth=0
    )
    return line, band


def plot_path(
    alphas: ArrayLike, coefs: ArrayLike, names: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each coefficient (alphas x features) that leaves zero, naming the ten largest."""
    order = np.argsort(alphas)
    grid, paths = (np.asarray(values, float)[order] for values in (alphas, coefs))
    sizes = np.abs(paths).max(axis=0)
    ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    ax = ax or _new_axes()
    lines = draw_path(grid, paths[:, ranked], MOST_NAMED, ax)
    if lines:
        named = (f"x{j}" if names is None else str(names[j]) for j in ranked[:MOST_NAMED])
        labels = [_literal(name, NAME_WIDTH) for name in named]
        legend = ax.legend(
            lines[:MOST_NAMED], labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
        )
        for text in legend.get_texts():
            text.set_fontfamily(_font_families())
    ax.set_ylabel("coefficient")
    return ax


def plot_curve(
    alphas: ArrayLike,
    mean: ArrayLike,
    standard_error: ArrayLike,
    alpha_min: float,
    alpha_1se: float,
    ax: Axes | None = None,
    label: str = MSE.title.lower(),
) -> Axes:
    """Draw the held-out error at each alpha, with its standard error and the two choices."""
    order = np.argsort(alphas)
    grid, error, spread = (np.asarray(v, float)[order] for v in (alphas, mean, standard_error))
    ax = ax or _new_axes()
    line, _ = draw_curve(grid, error, spread, ax)
    line.set(marker=".", markersize=4)
    ax.axvline(alpha_min, color="0.2", linestyle="--", label=f"least error: {alpha_min:.3g}")
    ax.axvline(alpha_1se, color="0.2", linestyle=":", label=f"one standard error: {alpha_1se:.3g}")
    ax.set_ylabel(f"held-out {label}")
    ax.legend()
    return ax


def plot_convergence(
    excesses: dict[str, Floats], title: str, ax: Axes | None = None, dashed: Sequence[str] = ()
) -> Axes:
    """Draw each solver's objective above the least, as a share of the null one, by epoch."""
    ax = ax or _new_axes()
    for name, excess in excesses.items():
        epochs, label = np.arange(1, len(excess) + 1), _literal(name, SOLVER_NAME_WIDTH)
        style = "--o" if name in dashed else "-o"
        ax.plot(epochs, np.maximum(excess, LEAST_EXCESS), style, label=label, markevery=[-1])
    ax.set(xscale="log", yscale="log", xlabel="epoch", title=title)
    ax.set_ylabel("objective above its minimum (null objective = 1)")
    ax.grid(color="0.9")
    if ax.lines:
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2, frameon=False)
    return ax


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _set_alpha_axis(alphas: Floats, ax: Axes) -> None:
    """Put alpha on a log scale, which turns linear near 0 if 0 is on the grid."""
    positive = alphas[alphas > 0]
    if len(positive) == len(alphas):
        ax.set_xscale("log")
        if alphas.max() < SHORT_SPAN * alphas.min():
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            ax.xaxis.set_major_formatter("{x:g}")
            ax.xaxis.set_minor_formatter(NullFormatter())
    elif len(positive):
        ax.set_xscale("symlog", linthresh=positive.min())
    ax.set_xlabel("alpha")


def _literal(name: str, width: int) -> str:
    """Return a name for a legend, in which a pair of dollar signs would otherwise be a formula."""
    return shortened(name, width).replace("$", r"\$")


def _font_families() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [*rcParams["font.family"], *(name for name in CHINESE_FONTS if name in installed)]
