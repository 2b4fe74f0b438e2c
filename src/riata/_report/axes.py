"""The axes of the report's charts: from values to pixels, and where to put the ticks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from riata._runtime.numerals import number

MOST_INTERVALS = 6
# The share of an axis left empty at each end, so that no dot lies on the frame.
MARGIN = 0.04
# Values that differ by less than this share are drawn as one.
ROUNDING = 1e-12
# The ticks in each decade of a log axis that spans at most so many decades.
LOG_TICKS = ((1.1, (1, 1.5, 2, 3, 5, 7)), (2.4, (1, 2, 5)), (3.5, (1, 3)), (math.inf, (1,)))
SUFFIXES = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))
# Ticks from here up are shortened, which leaves years as they are.
SMALLEST_SHORTENED = 1e4
LARGEST_SHORTENED = 1e13


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high` lie from the pixel `start` to the pixel `end`."""

    title: str
    low: float
    high: float
    start: float
    end: float
    log: bool = False

    @classmethod
    def spanning(
        cls, title: str, values: Iterable[float], pixels: tuple[float, float], log: bool = False
    ) -> "Axis":
        """Return an axis that holds every value. On a log axis each must be above zero."""
        scaled = [math.log10(value) if log else value for value in values]
        low, high = min(scaled), max(scaled)
        size = 1.0 if log else max(abs(low), abs(high)) or 1.0
        margin = MARGIN * (high - low if high - low > ROUNDING * size else size)
        low, high = low - margin, high + margin
        if log:
            low, high = 10**low, 10**high
        return cls(title, low, high, *pixels, log)

    def pixel(self, value: float) -> float:
        """Return where a value lies, or the nearer end if it is off the axis."""
        value = min(max(value, self.low), self.high)
        if self.log:
            along = math.log(value / self.low) / math.log(self.high / self.low)
        else:
            along = (value - self.low) / (self.high - self.low)
        return round(self.start + along * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The pixel and label of each round value on the axis."""
        if self.log and len(values := self._round_ratios()) > 2:
            return [(self.pixel(value), _label(value, value, value)) for value in values]
        least = (self.high - self.low) / MOST_INTERVALS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        largest = max(abs(self.low), abs(self.high))
        return [(self.pixel(k * step), _label(k * step, step, largest)) for k in multiples]

    def _round_ratios(self) -> list[float]:
        decades = math.log10(self.high / self.low)
        factors = next(factors for span, factors in LOG_TICKS if decades <= span)
        powers = range(
            math.floor(math.log10(self.low)),
            math.ceil(math.log10(self.high)),
            math.ceil(decades / MOST_INTERVALS),
        )
        values = (factor * 10.0**power for power in powers for factor in factors)
        return [value for value in values if self.low <= value <= self.high]


def _label(value: float, step: float, largest: float) -> str:
    """Return a tick's value with just enough figures to tell it from the next."""
    if value == 0:
        return "0"
    digits = 2 + max(0, math.floor(math.log10(largest)) - math.floor(math.log10(step)))
    if SMALLEST_SHORTENED <= largest < LARGEST_SHORTENED:
        size, suffix = next((size, suffix) for size, suffix in SUFFIXES if largest >= size)
        return number(value / size, digits) + suffix
    return number(value, digits)
