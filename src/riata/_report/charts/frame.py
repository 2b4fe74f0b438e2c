"""The size, style and margins that the report's charts share."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from rich.cells import cell_len

from riata._report.charts.svg import inline_svg
from riata._report.charts.ticks import set_round_ticks
from riata._report.wording import shortened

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
# The style sheet has this many colours for lines.
MOST_NAMED = 8

# Matplotlib's settings are global, so two threads could each restore those of the other.
_STYLE_LOCK = threading.Lock()


class Names(dict[str, str]):
    """The user's text in a chart. Matplotlib lays out a stand-in, which is replaced in the SVG."""

    def stand_in(self, text: str, width: int) -> str:
        text = shortened(text, width)
        stand_in = f"@{len(self)}@".ljust(cell_len(text), "n")
        self[stand_in] = text
        return stand_in


@contextmanager
def report_style() -> Iterator[None]:
    with _STYLE_LOCK, style.context(["default", STYLE]):
        yield


def coloured(lines: Sequence[Line2D], names: Sequence[str]) -> dict[str, str]:
    """Give the first lines a colour each, and the rest grey. Return their tooltips."""
    for rank, line in enumerate(lines):
        gid = f"{'line' if rank < MOST_NAMED else 'minor'} line-{rank}"
        line.set(gid=gid, zorder=line.zorder - rank / len(lines))  # The first is on top.
    return {str(line.get_gid()): name for line, name in zip(lines, names, strict=True)}


def finished(
    ax: Axes,
    prefix: str,
    tooltips: dict[str, str],
    *,
    keeps_x_ticks: bool = False,
    keeps_y_ticks: bool = False,
    names: Names | None = None,
    bottom: float = BOTTOM,
) -> str:
    """Return the content of the chart's <svg>. No two charts of a page may share a `prefix`."""
    if not keeps_x_ticks:
        set_round_ticks(ax.xaxis)
    if not keeps_y_ticks:
        set_round_ticks(ax.yaxis)
    longest = max((len(label.get_text()) for label in ax.get_yticklabels()), default=0)
    left = max(LEFT, TITLE_WIDTH + CHARACTER_WIDTH * longest)
    ax.figure.subplots_adjust(left / WIDTH, bottom / HEIGHT, RIGHT / WIDTH, TOP / HEIGHT)
    ax.grid(gid="grid")
    ax.spines[["left", "bottom"]].set_gid("frame")
    return inline_svg(ax.figure.figure, prefix, tooltips, names or {})
