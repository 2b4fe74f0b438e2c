"""What one fit minimises, and how it is known to have arrived."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from riata._objective import Terms, duality_gap
from riata._objective.certificate import ROUNDING
from riata._objective.losses import Loss, Sums
from riata._runtime.arrays import Floats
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
def _conditions(
    terms: Terms,
    alpha: float,
    beta: Floats,
    gradient: Floats,
    tolerances: Floats,
    sums: tuple[float, float, float, float],
    size: float,
    precision: float,
    gap_from: float,
    dual: Floats,
) -> tuple[float, float, float, float]:
    """Return the largest violation, the largest over its tolerance, the gap, and the rounding.

    A dual point must have no gradient on an unpenalised entry. Here that gradient is set to 0, and
    the gap takes what the entry's own Newton step would gain.
    """
    value, curvature, residual, pearson = sums
    for j in range(len(beta)):
        size += abs(beta[j])
    rounding = precision * (residual + curvature * size)
    worst = excess = unpenalised = 0.0
    for j in range(len(beta)):
        l1, l2, b = alpha * terms.l1[j], alpha * terms.l2[j], beta[j]
        slope = gradient[j] - l2 * b
        up = slope - (l1 if b >= 0 else -l1) if b < terms.upper[j] else 0.0
        down = -slope - (l1 if b <= 0 else -l1) if b > terms.lower[j] else 0.0
        violation = up if up > down else down
        worst = violation if violation > worst else worst
        over = violation / (tolerances[j] + rounding)
        excess = over if over > excess else excess
        is_free = l1 + l2 == 0 and violation > 0
        dual[j] = 0.0 if is_free else gradient[j]
        unpenalised += violation * violation if is_free and violation > rounding else 0.0
    if excess > gap_from:
        return worst, excess, np.inf, rounding
    gap = duality_gap(terms, alpha, beta, dual, 2 * pearson, rounding, value)
    return worst, excess, gap + (unpenalised / curvature if unpenalised else 0.0), rounding


@kernel
def _along(
    terms: Terms, alpha: float, old: Floats, new: Floats, before: Floats, after: Floats
) -> tuple[float, float, float, float]:
    """Return the penalty's rise, the gradient at each end times the step, and |new|_1."""
    rise = first = last = size = 0.0
    for j in range(len(old)):
        step = new[j] - old[j]
        rise += terms.l1[j] * (abs(new[j]) - abs(old[j]))
        rise += terms.l2[j] * step * (new[j] + old[j]) / 2
        first += before[j] * step
        last += after[j] * step
        size += abs(new[j])
    return alpha * rise, first, last, size


@dataclass(frozen=True, eq=False)
class Goal:
    loss: Loss
    terms: Terms
    alpha: float
    tolerances: Floats  # On each entry's optimality condition.
    wanted_gap: float  # Infinite if the conditions alone decide.
    null: Sums  # With the intercepts alone.
    size: float  # Of what eta has besides the entries, which also limits its precision.
    most_steps: int
    has_free_columns: bool = False  # Unpenalised ones, which the duality gap does not cover.
    may_diverge: bool = False  # Whether it is still to be shown that they have a finite optimum.

    @cached_property
    def _dual(self) -> Floats:
        return np.empty(len(self.tolerances))

    def verdict(
        self, point: Point, precision: float = GRADIENT_ROUNDING, gap_from: float = NEAR_ENOUGH
    ) -> Verdict:
        """The gap is left infinite while the excess is above `gap_from`."""
        at = (self.terms, self.alpha, point.beta, point.gradient)
        violation, excess, gap, rounding = _conditions(
            *at, self.tolerances, point.sums[:], self.size, precision, gap_from, self._dual
        )
        if self.wanted_gap < gap < np.inf and violation > rounding:
            excess = max(excess, min(gap / self.wanted_gap, violation / rounding))
        return Verdict(violation, excess, gap, rounding)

    def move(self, old: Point, new: Point) -> Move:
        """The last steps gain less than the loss's rounding. Their gradients still measure it."""
        rise, first, last, size = _along(
            self.terms, self.alpha, old.beta, new.beta, old.gradient, new.gradient
        )
        fall, by_gradients = old.sums.value - new.sums.value, (first + last) / 2
        if abs(fall - by_gradients) <= self._value_rounding(old.sums, size):
            fall = by_gradients
        return Move(first - rise, fall - rise)

    def _value_rounding(self, sums: Sums, length: float) -> float:
        return VALUE_ROUNDING * (abs(sums.value) + sums.residual * (self.size + length))

    def value_rounding(self, point: Point) -> float:
        return self._value_rounding(point.sums, float(np.abs(point.beta).sum()))

    def promised(self, point: Point, beta: Floats) -> float:
        """Return the fall on the way to `beta` if the loss were linear."""
        rise, first, _, _ = _along(
            self.terms, self.alpha, point.beta, beta, point.gradient, point.gradient
        )
        return first - rise

    def slope(self, point: Point, step: Floats) -> float:
        """Return how fast the objective falls along a step, at a point part of the way along it."""
        pull = self.terms.l1 * np.sign(point.beta) + self.terms.l2 * point.beta
        return float((point.gradient - self.alpha * pull) @ step)
