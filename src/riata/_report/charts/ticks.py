"""The limits and ticks of the report's charts: few, round, and written as 200k, not as 2 x 10^5."""

import math

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import Locator, LogLocator, MaxNLocator

from riata._runtime.numerals import number

MOST_INTERVALS = 6
# Values that differ by less than this share are drawn as one, on an axis that is `FLAT_SPAN` wide.
ROUNDING, FLAT_SPAN = 1e-12, 0.04
# The ticks in each decade of a log axis that spans at most so many decades.
LOG_TICKS = ((1.1, (1, 1.5, 2, 3, 5, 7)), (2.4, (1, 2, 5)), (3.5, (1, 3)), (math.inf, (1,)))
# A shorter log axis may hold fewer than three of those.
FEWEST_DECADES = 0.55
SUFFIXES = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))
# Ticks from here up are shortened, which leaves years as they are.
SMALLEST_SHORTENED = 1e4
LARGEST_SHORTENED = 1e13


def fix_limits(ax: Axes) -> None:
    """Fit the axes to what has been drawn, so that guides and bands drawn next do not move them."""
    for set_limits, (low, high) in ((ax.set_xlim, ax.get_xlim()), (ax.set_ylim, ax.get_ylim())):
        size = max(abs(low), abs(high))
        margin = FLAT_SPAN * size if high - low < ROUNDING * size else 0.0
        set_limits(low - margin, high + margin)


def set_round_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    axis.set_ticks(*round_ticks(low, high, axis.get_scale() == "log"))
    axis.set_ticks([], minor=True)


def round_ticks(low: float, high: float, is_log: bool = False) -> tuple[list[float], list[str]]:
    """Tick a log axis at round ratios if it spans enough of them, and any other at round steps."""

    def found_by(locator: Locator) -> list[float]:
        return [tick for tick in locator.tick_values(low, high) if low <= tick <= high]

    decades = math.log10(high) - math.log10(low) if is_log else 0.0
    if decades >= FEWEST_DECADES:
        factors = next(factors for span, factors in LOG_TICKS if decades <= span)
        ticks = found_by(LogLocator(subs=factors, numticks=MOST_INTERVALS + 1))
        labels = [_label(tick, tick, tick) for tick in ticks]
    else:
        ticks = found_by(MaxNLocator(MOST_INTERVALS, steps=[1, 2, 5, 10]))
        labels = [_label(tick, ticks[1] - ticks[0], max(-low, high)) for tick in ticks]
    return ticks, labels


def _label(value: float, step: float, largest: float) -> str:
    """Return a tick's value with just enough figures to tell it from the next."""
    if value == 0:
        return "0"
    digits = 2 + max(0, math.floor(math.log10(largest)) - math.floor(math.log10(step)))
    if SMALLEST_SHORTENED <= largest < LARGEST_SHORTENED:
        size, suffix = next((size, suffix) for size, suffix in SUFFIXES if largest >= size)
        return number(value / size, digits) + suffix
    return number(value, digits)
