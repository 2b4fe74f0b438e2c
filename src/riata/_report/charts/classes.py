"""The ROC, precision-recall and calibration charts, with a line for each class."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from riata._model.assessment import ClassCurves
from riata._report.charts.frame import MOST_NAMED, coloured, finished

# A line along the edge of a chart would be cut in half.
MARGIN = 0.02
DOT_SIZE = 6
RECALL = "Recall (true positive rate)"


def largest_first(curves: Sequence[ClassCurves]) -> list[ClassCurves]:
    """Return the classes in the order of their colours."""
    return sorted(curves, key=lambda each: -each.share)


def roc(curves: Sequence[ClassCurves], prefix: str) -> str:
    ax, curves = _square("False positive rate", RECALL), largest_first(curves)
    ax.plot([0, 1], [0, 1], gid="guide", zorder=1)
    lines = [ax.plot(each.false_positive_rate, each.recall)[0] for each in curves]
    return finished(ax, prefix, coloured(lines, [each.label for each in curves]))


def precision_recall(curves: Sequence[ClassCurves], prefix: str) -> str:
    ax, curves = _square(RECALL, "Precision"), largest_first(curves)
    if len(curves) == 1:
        ax.plot([0, 1], [curves[0].share] * 2, gid="guide", zorder=1)
    lines = [ax.plot(each.recall, each.precision)[0] for each in curves]
    return finished(ax, prefix, coloured(lines, [each.label for each in curves]))


def calibration(curves: Sequence[ClassCurves], prefix: str) -> str:
    """The axes end near the largest probability, so that a rare class fills the chart too."""
    curves = largest_first(curves)
    top = max(max(each.tenths.expected + each.tenths.actual) for each in curves)
    ax = _square("Predicted probability", "Actual share", top)
    ax.plot([0, top], [0, top], gid="guide", zorder=1)
    lines = [ax.plot(each.tenths.expected, each.tenths.actual)[0] for each in curves]
    for rank, line in enumerate(lines[:MOST_NAMED]):
        ax.plot(*line.get_data(), "o", markersize=DOT_SIZE, gid=f"points line-{rank}")
    return finished(ax, prefix, coloured(lines, [each.label for each in curves]))


def _square(across: str, up: str, top: float = 1.0) -> Axes:
    ends = (-MARGIN * top, (1 + MARGIN) * top)
    return Figure().add_subplot(xlabel=across, ylabel=up, xlim=ends, ylim=ends)
