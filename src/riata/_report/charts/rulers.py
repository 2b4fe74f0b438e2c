"""The axes of the charts of effects: along a column's values, and up an effect.

Matplotlib's own axes stay linear. A ruler says where a value lies on one, and what its ticks are.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axis import Axis

from riata._report.charts.ticks import MOST_INTERVALS, round_ticks
from riata._report.shapes.labels import TIME_UNITS, date_label, plain_years, seconds_of
from riata._report.shapes.spread import ColumnSpread
from riata._response.links import IDENTITY, LOG, Link
from riata._runtime.arrays import Floats
from riata._tables.codings import DateCoding
from riata._tables.encode.grids import first_term

# An axis is logarithmic if half the different values lie in this much of a linear one.
CROWDED = 0.2
# And only if they span this ratio, short of which it would hardly differ.
SMALLEST_LOG_RATIO = 10
# Beside a log axis, 0 gets this share of the width.
ROOM_FOR_ZERO = 0.12
# An axis reaches a column's very end if that lengthens it by no more than this.
LONGEST_TAIL = 0.1
# A value that holds this share of the rows is a spike.
SPIKE = 0.1
# The round steps of each of NumPy's units of time, the finest first.
DATE_STEPS = {
    "s": (1, 5, 15, 30),
    "m": (1, 5, 15, 30, 60, 180, 360, 720),
    "D": (1, 2, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5, 10, 20, 50, 100, 500, 2_000),
}
# Ratios beyond e to this power get no ticks.
LARGEST_LOG_RATIO = 200.0


@dataclass(frozen=True, eq=False)
class Ruler:
    """An axis from `low` to `high`, which are values of a column's first term.

    With a `knee` it is logarithmic from there up, and a short linear stretch reaches down to 0.
    """

    spread: ColumnSpread
    low: float
    high: float
    knee: float | None = None

    @classmethod
    def of(cls, spread: ColumnSpread) -> "Ruler":
        """Return an axis that the bulk of the rows fill. A straight line is left straight."""
        bulk, least, greatest = spread.bulk, spread.quantiles[0], spread.quantiles[-1]
        ruler = cls(spread, bulk[0], bulk[-1], _knee(spread) if spread.column.ramps else None)
        start, end = ruler.ends
        first, last = ruler.places(np.array([least, greatest]))
        reach = LONGEST_TAIL * (end - start)
        if spread.is_discrete and len(spread.values) == 2:
            reach = math.inf
        ruler = replace(ruler, high=greatest) if last - end <= reach else ruler
        if ruler.knee and ruler.low > 0:
            is_near = least >= ruler.low * math.exp(-reach)
            return replace(ruler, low=least, knee=least) if is_near else ruler
        return replace(ruler, low=least) if start - first <= reach else ruler

    @property
    def ends(self) -> tuple[float, float]:
        start, end = self.places(np.array([self.low, self.high]))
        return start, end

    @property
    def _stretch(self) -> float:
        """The length of the axis between 0 and the knee."""
        return ROOM_FOR_ZERO * math.log(self.spread.bulk[-1] / self.knee) if self.knee else 0.0

    def places(self, values: Floats) -> Floats:
        if self.knee is None:
            return values
        ratios = values / self.knee
        return np.where(ratios < 1, (ratios - 1) * self._stretch, np.log(np.maximum(ratios, 1)))

    def values(self, places: Floats) -> Floats:
        if self.knee is None:
            return places
        return self.knee * np.where(places < 0, places / self._stretch + 1, np.exp(places))

    def mark(self, axis: Axis) -> None:
        """Set the ticks of an axis."""
        column = self.spread.column
        if isinstance(column, DateCoding):
            ticks, labels = _date_ticks(column, self.low, self.high)
        else:
            ticks, labels = round_ticks(self.knee or self.low, self.high, self.knee is not None)
            labels = [plain_years(column, label) for label in labels]
            if self.knee and self.low <= 0:
                ticks, labels = [0.0, *ticks], ["0", *labels]
        is_whole = self.spread.is_count
        shown = [
            k for k, tick in enumerate(ticks) if not is_whole or math.isclose(tick, round(tick))
        ]
        axis.set_ticks(self.places(np.array(ticks))[shown], [labels[k] for k in shown])

    def binned(self, edges: Floats) -> Floats:
        """Return the share of the rows between edges. But for spikes, they are evenly spread."""
        places, shares = self.places(self.spread.values), self.spread.share_at(self.spread.values)
        spikes = np.where((shares >= SPIKE) & (shares > shares.min()), shares, 0.0)
        rest = shares - spikes
        below = np.interp(edges, places, rest.cumsum() - rest / 2)
        return np.asarray(np.diff(below) + np.histogram(places, edges, weights=spikes)[0])

    @property
    def remark(self) -> str:
        """What follows the column's name in the title of the axis."""
        return " (log scale)" if self.knee else ""

    @property
    def left_out(self) -> list[str]:
        """Say how far the rows go beyond each end."""
        spread, column = self.spread, self.spread.column
        least, greatest = first_term(column, np.array([column.low, column.high]))
        ends = {"down to": (least, self.low), "up to": (greatest, self.high)}
        return [
            f"{words} {spread.label(value)}"
            for words, (value, shown) in ends.items()
            if spread.label(value) != spread.label(shown)
        ]


def _knee(spread: ColumnSpread) -> float | None:
    """Return the least positive value of the bulk, if the column needs a log axis."""
    bulk = spread.bulk
    if isinstance(spread.column, DateCoding) or bulk[0] < 0:
        return None
    is_crowded = np.median(np.unique(bulk)) - bulk[0] < CROWDED * np.ptp(bulk)
    least = float(bulk[bulk > 0][0])
    return least if is_crowded and bulk[-1] >= SMALLEST_LOG_RATIO * least else None


def _date_ticks(column: DateCoding, low: float, high: float) -> tuple[list[float], list[str]]:
    start, end = seconds_of(column, low), seconds_of(column, high)
    unit, step = _date_step((end - start) / (MOST_INTERVALS - 1))
    first, last = np.array([start, end], "datetime64[s]").astype(f"datetime64[{unit}]").astype(int)
    origin = 1970 if unit == "Y" else 0
    counts = np.arange(first - (first + origin) % step, last + 1, step)
    seconds = counts.astype(f"datetime64[{unit}]").astype("datetime64[s]").astype(np.int64)
    seconds = seconds[seconds >= start]
    labels = [date_label(each, unit) for each in seconds.tolist()]
    return first_term(column, seconds.astype(float)).tolist(), labels


def _date_step(seconds: float) -> tuple[str, int]:
    """Return the least round step that is as long."""
    for unit, steps in DATE_STEPS.items():
        for step in steps:
            if step * TIME_UNITS[unit] >= seconds:
                return unit, step
    return "Y", DATE_STEPS["Y"][-1]


def effect_ticks(link: Link, low: float, high: float) -> tuple[list[float], list[str]]:
    """Return ticks on the fitted scale, at round amounts, percentages or ratios."""
    if link is IDENTITY:
        ticks, labels = round_ticks(low, high)
        return ticks, [
            f"+{text}" if at > 0 else text for at, text in zip(ticks, labels, strict=True)
        ]
    least, greatest = np.exp(np.clip([low, high], -LARGEST_LOG_RATIO, LARGEST_LOG_RATIO))
    ratios, labels = round_ticks(least, greatest, is_log=True)
    ticks = np.log(ratios).round(12).tolist()
    return ticks, [link.effect(tick) for tick in ticks] if link is LOG else labels
