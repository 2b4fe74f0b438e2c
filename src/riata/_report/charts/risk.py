"""Charts of rows in groups of like prediction: actual against expected, and survival."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from riata._model.assessment import RiskGroup, Tenths
from riata._model.fitted import TableModel
from riata._report import outcome_words
from riata._report.charts.frame import coloured, finished
from riata._report.charts.ticks import fix_limits
from riata._report.diagnostic_tables import risk_names, tenths_title
from riata._response.families import Kind

DOT_SIZE = 9
SURVIVAL_ENDS = (-0.02, 1.02)


def by_tenth(model: TableModel, tenths: Tenths, prefix: str) -> str:
    places = range(1, len(tenths.weights) + 1)
    ax = Figure().add_subplot(xlabel=f"{tenths_title(model, tenths)} (the highest to the right)")
    ax.set_ylabel("Rate per unit of exposure" if outcome_words.exposure(model) else "Mean")
    # A single group has no line, so each also gets a dash.
    ax.plot(places, tenths.expected, "_-", markersize=DOT_SIZE, gid="line line-0")
    ax.plot(places, tenths.actual, "o", markersize=DOT_SIZE, gid="points line-1")
    if model.target.family.kind is Kind.AMOUNT:
        ax.set_ylim(0, 1.05 * max(tenths.expected + tenths.actual))
    ax.set(xlim=(0.5, len(places) + 0.5), xticks=places)
    fix_limits(ax)
    return finished(ax, prefix, {}, keeps_x_ticks=True)


def survival(groups: Sequence[RiskGroup], prefix: str) -> str:
    ax = Figure().add_subplot(xlabel="Time", ylabel="Share without the event", ylim=SURVIVAL_ENDS)
    lines = [ax.step(group.times, group.survival, where="post")[0] for group in groups]
    fix_limits(ax)
    return finished(ax, prefix, coloured(lines, risk_names(groups)))
