"""Steering where the penalty has groups: the block solver minimises each quadratic model."""

from collections.abc import Sequence

import numpy as np

from riata._objective import GroupTerms
from riata._objective.losses import Curvature
from riata._runtime.arrays import Floats, Indices
from riata._solvers.groups.method import Aim, BlockMethod, start_towards
from riata._solvers.groups.quadratic import Quadratic, combination
from riata._solvers.newton.anderson import best_mix
from riata._solvers.newton.conjugate import LEAST_CURVATURE, MARGIN, Budget
from riata._solvers.newton.entries import Entries
from riata._solvers.newton.goal import Goal, Point, Verdict
from riata._solvers.newton.hessian import LEAST_PULL, NO_EFFECT, Hessian
from riata._solvers.newton.steering import Age, Steering

# The share of the slope that a step leaves in its model, which is itself no more exact than that.
LEFT_IN_MODEL = 0.02
MOST_STEPS = 2_000


class _Explicit(Quadratic):
    def __init__(self, hessian: Hessian) -> None:
        self._gram, self._roots = hessian.gram, hessian.roots
        self.diagonal = hessian.roots**2
        self._pulls = self.diagonal * np.where(hessian.gram.diagonal() < NO_EFFECT, 1.0, LEAST_PULL)

    @property
    def product_cost(self) -> float:
        return float(self._gram.size)

    def times(self, step: Floats) -> Floats:
        return self._roots * combination(self._gram, self._roots * step) + self._pulls * step

    def block(self, down: Indices, across: Indices) -> Floats:
        block: Floats = self._gram.take(down, axis=0).take(across, axis=1)
        block *= self._roots[down, None]
        block *= self._roots[across]
        _, rows, columns = np.intersect1d(down, across, assume_unique=True, return_indices=True)
        block[rows, columns] += self._pulls[down[rows]]
        return block


class _ByProducts(Quadratic):
    has_blocks = False

    def __init__(self, entries: Entries, curvature: Curvature) -> None:
        self._entries, self._curvature = entries, curvature
        sizes = entries.sizes(curvature)
        self._ridge = LEAST_CURVATURE * (sizes.max() or 1.0)
        self.diagonal = sizes + self._ridge

    @property
    def product_cost(self) -> float:
        return 2 * self._entries.product_cost

    def times(self, step: Floats) -> Floats:
        return self._entries.turned(self._curvature, step) + self._ridge * step


class GroupSteering(Steering):
    """By an explicit Hessian, which others may share, or by products within a budget."""

    def __init__(
        self, quadratic: Quadratic, age: Age, hessian: Hessian | None, budget: Budget | None
    ) -> None:
        self.age, self._method = age, BlockMethod(quadratic)
        self._hessian, self._budget = hessian, budget

    @classmethod
    def explicit(cls, hessian: Hessian) -> "GroupSteering":
        return cls(_Explicit(hessian), hessian.age, hessian, None)

    @classmethod
    def by_products(
        cls, entries: Entries, curvature: Curvature, point: Point, budget: Budget
    ) -> "GroupSteering":
        return cls(_ByProducts(entries, curvature), Age(point, price=0.0), None, budget)

    def guess(self, goal: Goal, point: Point, beta: Floats, gradient: Floats) -> Floats:
        assert isinstance(goal.terms, GroupTerms)
        return start_towards(
            goal.terms, goal.alpha, beta, gradient, self._method.quadratic.diagonal
        )

    def step(self, goal: Goal, point: Point, verdict: Verdict, history: Sequence[Point]) -> Floats:
        assert isinstance(goal.terms, GroupTerms)
        gradient, ratio, most_steps = point.gradient, 1.0, MOST_STEPS
        if self._hessian is not None:
            ratio = self._hessian.rescaling(point)
            if history:  # The model is centred on the mix, and the solver starts from the point.
                centre, gradient = best_mix(goal, point, history)
                gradient = gradient + ratio * self._method.quadratic.times(centre - point.beta)
        if self._budget is not None:
            most_steps = max(int(self._budget.left), 1)

        # A point that has arrived is asked what Newton's own step could still gain.
        excess = verdict.excess
        share = max(LEFT_IN_MODEL, MARGIN / excess) if excess > 1 else 0.0
        slopes = goal.terms.slopes(goal.alpha, point.beta, point.gradient, verdict.rounding)
        allowed = goal.tolerances + verdict.rounding
        tolerances = allowed * (share * float((np.abs(slopes) / allowed).max()))
        rounding = MARGIN * verdict.rounding
        aim = Aim(goal.terms, goal.alpha / ratio, tolerances / ratio, rounding / ratio, most_steps)
        reached, n_steps, _ = self._method.minimise(aim, point.beta, gradient / ratio)
        if self._budget is not None:
            self._budget.left -= n_steps
        return reached.beta
