"""Steering by products with the Hessian, where thousands of entries are active.

A step keeps each active entry's sign, and lets in those that break their condition. On that face
the model is a quadratic, which conjugate gradients roughly minimise. Entries that then cross zero
or a bound are put back on it. This crawls if the columns are strongly correlated, so it keeps count
of its products, and the explicit Hessian takes over when that is cheaper.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riata._objective import Terms
from riata._objective.losses import Curvature
from riata._runtime.arrays import Floats
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.newton.entries import Entries
from riata._solvers.newton.goal import Goal, Point, Verdict
from riata._solvers.newton.steering import Age, Steering

# The share of the slope that a step leaves: while entries still come in, and at best.
ROUGH, FINE = 0.1, 1e-3
# The last step aims this far below what would just do.
MARGIN = 0.3
MOST_HALVINGS = 30
# An entry's curvature is taken to be at least this share of the largest.
LEAST_CURVATURE = 1e-14


@dataclass(eq=False)
class Budget:
    """The products that one alpha may take."""

    left: float


class ConjugateSteering(Steering):
    def __init__(
        self, entries: Entries, curvature: Curvature, point: Point, budget: Budget
    ) -> None:
        self.age = Age(point, price=0.0)
        self._entries, self._curvature, self._budget = entries, curvature, budget

    def guess(self, goal: Goal, point: Point, beta: Floats, gradient: Floats) -> Floats:
        terms = goal.terms
        kept = (beta * point.beta > 0) | (terms.l1 == 0)
        return np.clip(np.where(kept, beta, 0.0), terms.lower, terms.upper)

    def step(self, goal: Goal, point: Point, verdict: Verdict, history: Sequence[Point]) -> Floats:
        l1, l2 = goal.alpha * goal.terms.l1, goal.alpha * goal.terms.l2
        beta, lower, upper = point.beta, goal.terms.lower, goal.terms.upper
        pull = point.gradient - l2 * beta
        signs = np.sign(np.where(beta != 0, beta, pull))
        slope = pull - l1 * signs
        # Each entry stays between its walls, of which an L1 term makes zero one.
        low = np.where((l1 > 0) & (signs >= 0), 0.0, lower)
        high = np.where((l1 > 0) & (signs <= 0), 0.0, upper)
        face = np.flatnonzero(np.where(slope > 0, beta < high, beta > low))
        result = beta.copy()
        if not len(face):
            return result
        is_settled = not ((beta[face] == 0) & (l1[face] > 0)).any()
        closeness = verdict.violation / (point.sums.residual or 1.0)
        left = max(MARGIN / max(verdict.excess, 1.0), min(closeness**0.5, ROUGH), FINE)
        walls = Terms(l1[face], l2[face], low[face], high[face])
        result[face] = self._on_face(
            self._entries.some(face), walls, beta[face], slope[face], left if is_settled else ROUGH
        )
        return result

    def _on_face(
        self, entries: Entries, walls: Terms, beta: Floats, slope: Floats, left: float
    ) -> Floats:
        sizes = entries.squares(self._curvature.diagonal)
        ridge = walls.l2 + LEAST_CURVATURE * (sizes.max() or 1.0)
        sizes += ridge
        step, rest = np.zeros(len(beta)), slope.copy()
        direction = rest / sizes
        size = first_size = float(rest @ direction)
        while size > left * left * first_size:
            stop_if_cancelled()
            turned = entries.products(self._curvature.times(entries.linear(direction)))
            turned += ridge * direction
            bend = float(direction @ turned)
            if not bend > 0:
                break
            step += size / bend * direction
            rest -= size / bend * turned
            scaled = rest / sizes
            size, earlier = float(rest @ scaled), size
            direction = scaled + size / earlier * direction
            self._budget.left -= 1
            if self._budget.left <= 0:
                break

        for _ in range(MOST_HALVINGS):
            free = beta + step
            moved = np.clip(free, walls.lower, walls.upper)
            if (moved == free).all():
                break
            change = moved - beta
            linear = entries.linear(change)
            bend = float(np.vdot(linear, self._curvature.times(linear)) + ridge @ change**2)
            if slope @ change > bend / 2:
                break
            step /= 2
        return moved
