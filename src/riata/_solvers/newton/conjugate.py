"""Steering by products with the Hessian, where thousands of entries are active.

A step keeps each active entry's sign, and lets in those that break their condition. On that face
the model is a quadratic, which conjugate gradients roughly minimise. Entries that then cross zero
or a bound are put back on it. This crawls if the columns are strongly correlated, so it keeps count
of its products, and the explicit Hessian takes over when that is cheaper.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riata._design.sparse import SparseDesign
from riata._objective import Terms
from riata._objective.losses import Curvature
from riata._runtime.arrays import Floats
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.newton.entries import Entries
from riata._solvers.newton.goal import Goal, Point, Verdict
from riata._solvers.newton.steering import Age, Steering

# The share of the slope that a step leaves, at worst and at best. Without an L1 term a fit starts
# from afar, where a rough step is also a safe one.
ROUGH, ROUGH_IF_SMOOTH, FINE = 0.1, 0.3, 1e-3
# The last step aims this far below what would just do.
MARGIN = 0.3
# Jacobi's preconditioner sends the rare columns of text too far in a rough step. So without an L1
# term a sparse X gets only this power of it, in the caller's units.
SPARSE_JACOBI = 0.3
MOST_HALVINGS = 30
# An entry's curvature is taken to be at least this share of the largest.
LEAST_CURVATURE = 1e-14
TINY = 1e-150


@dataclass(eq=False)
class Budget:
    """The products that one alpha may still take, and how it is getting on."""

    left: float
    violation: float = TINY  # Before the last step.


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
        # A step is worth as much care as the last one repaid (Eisenstat and Walker).
        repaid = verdict.violation / self._budget.violation if is_settled else 1.0
        left = max(repaid, MARGIN / max(verdict.excess, 1.0), FINE)
        left = min(left, ROUGH if l1.any() else ROUGH_IF_SMOOTH)
        self._budget.violation = max(verdict.violation, TINY)
        walls = Terms(l1[face], l2[face], low[face], high[face])
        result[face] = self._on_face(self._entries.some(face), walls, beta[face], slope[face], left)
        return result

    def _on_face(
        self, entries: Entries, walls: Terms, beta: Floats, slope: Floats, left: float
    ) -> Floats:
        sizes = entries.sizes(self._curvature)
        ridge = walls.l2 + LEAST_CURVATURE * (sizes.max() or 1.0)
        sizes += ridge
        if isinstance(entries.design, SparseDesign) and not walls.l1.any():
            units = np.append(entries.design.inverse_scales, 1.0)[entries.columns] ** 2
            sizes = units * (sizes / units) ** SPARSE_JACOBI
        step, rest = np.zeros(len(beta)), slope.copy()
        direction = rest / sizes
        size = first_size = float(rest @ direction)
        while size > left * left * first_size:
            stop_if_cancelled()
            turned = entries.turned(self._curvature, direction)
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
