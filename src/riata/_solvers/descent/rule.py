"""One compiled step on one coefficient, shared by the dense and sparse stochastic loops."""

import math
from typing import NamedTuple

from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import subkernel


class Rule(NamedTuple):
    """How each entry of w answers a batch's gradient g.

        w <- (1 - shrink) w - rate g - drift

    It is then pulled towards `zero` by at most `threshold`, and held within its bounds. In the
    textbook update `drift` and `zero` are 0. Variance reduction uses them; see `stochastic`.
    """

    rate: Floats
    shrink: Floats  # rate * l2
    threshold: Floats  # rate * l1
    drift: Floats
    zero: Floats
    lower: Floats
    upper: Floats


class Visits(NamedTuple):
    """The rows in the order that an epoch takes them."""

    rows: Indices  # Counted among those of positive weight.
    y: Floats
    shares: Floats  # Each row's weight in the mean over its batch.
    batches: Indices  # Each row's batch number, rising from 0.

    def part(self, run: slice) -> "Visits":
        return Visits(*(each[run] for each in self))  # type: ignore[arg-type]


@subkernel
def settled(value: float, threshold: float, zero: float, lower: float, upper: float) -> float:
    """Soft-threshold `value` towards `zero`, then clip it. NaN stays NaN, to be noticed."""
    falling, rising = value - threshold, value + threshold
    value = zero if rising >= zero else rising
    value = falling if falling > zero else value
    value = lower if value < lower else value
    return upper if value > upper else value


@subkernel
def repeated(shrink: float, count: int) -> tuple[float, float]:
    """Return a^count and 1 + a + ... + a^(count - 1), where a = 1 - shrink is from 0 to 1."""
    if shrink == 0:
        return 1.0, float(count)
    change = math.expm1(count * math.log1p(-shrink))
    return 1 + change, -change / shrink
