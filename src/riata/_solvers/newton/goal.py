"""What one fit minimises, and how it is known to have arrived."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from riata._design.products import size_of
from riata._objective import AnyTerms
from riata._objective.certificate import ROUNDING
from riata._objective.losses import Loss, Sums
from riata._runtime.arrays import Floats, Mask
from riata._runtime.compiled import kernel

# A gradient is a sum over rows of residuals, which are themselves rounded.
GRADIENT_ROUNDING = ROUNDING
VALUE_ROUNDING = 20 * ROUNDING
# A step must gain this share of what its slope promises.
SUFFICIENT_FALL = 1e-4
# The gap is not worked out until the conditions are within this factor of their tolerances.
NEAR_ENOUGH = 1e3


class Point(NamedTuple):
    """Some entries' coefficients, and the loss there."""

    beta: Floats
    gradient: Floats
    sums: Sums
    residuals: Floats | None = None  # (outputs, rows), if the rows are at hand.


class Verdict(NamedTuple):
    """How far a point is from the optimum."""

    violation: float  # The largest, of any entry's optimality condition.
    excess: float  # The factor by which that must still fall. The point is done at 1 or less.
    gap: float
    rounding: float  # Of the gradient.


class Move(NamedTuple):
    """What a step does to the objective."""

    promised: float  # The fall if the loss were linear.
    gained: float

    @property
    def is_enough(self) -> bool:
        return self.gained > 0 and self.gained >= SUFFICIENT_FALL * self.promised


@kernel
def _worst(slopes: Floats, tolerances: Floats, rounding: float) -> tuple[float, float]:
    """Return the largest violation, and the largest over its tolerance."""
    worst = excess = 0.0
    for j in range(len(slopes)):
        violation = abs(slopes[j])
        worst = violation if violation > worst else worst
        over = violation / (tolerances[j] + rounding)
        excess = over if over > excess else excess
    return worst, excess


@kernel
def _without_free(
    is_free: Mask, slopes: Floats, gradient: Floats, rounding: float, dual: Floats
) -> float:
    """Copy the gradient but for unpenalised entries that have a slope, and sum those squared."""
    total = 0.0
    for j in range(len(slopes)):
        violation = abs(slopes[j]) if is_free[j] else 0.0
        dual[j] = 0.0 if violation > 0 else gradient[j]
        total += violation * violation if violation > rounding else 0.0
    return total


@kernel
def _along(old: Floats, new: Floats, before: Floats, after: Floats) -> tuple[float, float, float]:
    """Return the gradient at each end times the step, and |new|_1."""
    first = last = size = 0.0
    for j in range(len(old)):
        step = new[j] - old[j]
        first += before[j] * step
        last += after[j] * step
        size += abs(new[j])
    return first, last, size


@dataclass(frozen=True, eq=False)
class Goal:
    loss: Loss
    terms: AnyTerms
    alpha: float
    tolerances: Floats  # On each entry's optimality condition.
    wanted_gap: float  # Infinite if the conditions alone decide.
    null: Sums  # With the intercepts alone.
    size: float  # Of what eta has besides the entries, which also limits its precision.
    most_steps: int
    has_free_columns: bool = False  # Unpenalised ones, which the duality gap does not cover.
    may_diverge: bool = False  # Whether it is still to be shown that they have a finite optimum.

    @cached_property
    def _is_free(self) -> Mask:
        return self.terms.unpenalised | (self.alpha == 0)

    def rounding(self, point: Point, precision: float = GRADIENT_ROUNDING) -> float:
        """Return how far rounding alone can move the gradient."""
        sums = point.sums
        return precision * (sums.residual + sums.curvature * (self.size + size_of(point.beta)))

    def verdict(
        self, point: Point, precision: float = GRADIENT_ROUNDING, gap_from: float = NEAR_ENOUGH
    ) -> Verdict:
        """The gap is left infinite while the excess is above `gap_from`."""
        rounding, gap = self.rounding(point, precision), np.inf
        slopes = self.terms.slopes(self.alpha, point.beta, point.gradient, rounding)
        violation, excess = _worst(slopes, self.tolerances, rounding)
        if excess <= gap_from:
            gap = self._gap(point, slopes, rounding)
        if self.wanted_gap < gap < np.inf and violation > rounding:
            excess = max(excess, min(gap / self.wanted_gap, violation / rounding))
        return Verdict(violation, excess, gap, rounding)

    def _gap(self, point: Point, slopes: Floats, rounding: float) -> float:
        """A dual point must have no gradient on an unpenalised entry.

        Here it is set to 0, and the gap takes what the entry's own Newton step would gain.
        """
        sums, dual = point.sums, np.empty(len(slopes))
        free = _without_free(self._is_free, slopes, point.gradient, rounding, dual)
        gap = self.terms.gap(self.alpha, point.beta, dual, 2 * sums.pearson, rounding, sums.value)
        return gap + (free / sums.curvature if sums.curvature else np.inf) if free else gap

    def move(self, old: Point, new: Point) -> Move:
        """The last steps gain less than the loss's rounding. Their gradients still measure it."""
        rise = self.terms.rise(self.alpha, old.beta, new.beta)
        first, last, size = _along(old.beta, new.beta, old.gradient, new.gradient)
        fall, by_gradients = old.sums.value - new.sums.value, (first + last) / 2
        if abs(fall - by_gradients) <= self._value_rounding(old.sums, size):
            fall = by_gradients
        return Move(first - rise, fall - rise)

    def _value_rounding(self, sums: Sums, length: float) -> float:
        return VALUE_ROUNDING * (abs(sums.value) + sums.residual * (self.size + length))

    def value_rounding(self, point: Point) -> float:
        return self._value_rounding(point.sums, size_of(point.beta))

    def promised(self, point: Point, beta: Floats) -> float:
        """Return the fall on the way to `beta` if the loss were linear."""
        first, _, _ = _along(point.beta, beta, point.gradient, point.gradient)
        return first - self.terms.rise(self.alpha, point.beta, beta)

    def slope(self, point: Point, step: Floats) -> float:
        """Return how fast the objective falls along a step, at a point part of the way along it."""
        return float((point.gradient - self.terms.pull(self.alpha, point.beta)) @ step)
