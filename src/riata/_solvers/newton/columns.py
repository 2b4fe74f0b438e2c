"""Newton's requests, answered one at a time from the columns of some entries."""

from collections.abc import Callable
from copy import copy

import numpy as np

from riata._objective import GroupTerms
from riata._objective.losses import Observed, Sums
from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, Indices
from riata._runtime.memory import FLOAT_BYTES, memory_limit
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.groups.lengths.method import ByLengths, is_unbounded
from riata._solvers.groups.lengths.rows import FittedSpace, LossOfRows, suits_rows
from riata._solvers.newton.choice import steering_by, steering_by_products
from riata._solvers.newton.conjugate import Budget
from riata._solvers.newton.entries import MULTIPLICATION, Entries
from riata._solvers.newton.goal import Goal, Point
from riata._solvers.newton.hessian import Hessian
from riata._solvers.newton.method import Newton, Outcome
from riata._solvers.newton.steering import Age, Refresh, Steering

# Costs, in reads of one value from a dense matrix: Python's part in a product, the least that a
# step and a new Hessian cost, and the loss on one row.
PRODUCT_OVERHEAD, STEP_OVERHEAD, HESSIAN_OVERHEAD, ROW = 2e5, 6e5, 2e6, 15.0
# With an explicit Hessian, the steps at one alpha, and the Hessians on a path and from afar.
USUAL_STEPS, WARM_HESSIANS, COLD_HESSIANS = 5, 0.4, 1.5
# Conjugate gradients are not tried unless they can afford this many products at an alpha.
FEWEST_PRODUCTS = 30
# From afar they take this many times as many.
COLD_PRODUCTS = 3.0
# After they have failed, they wait until they can afford this many times as many.
RETRY_BUDGET = 2.0
# Where no Hessian would fit in memory, they get a new curvature after this many products.
MOST_PRODUCTS = 300
# A Hessian that is asked for by name is given for up to this many entries.
MOST_EXPLICIT = 4_000
# The Hessian, its factor, and a copy on the way.
SQUARES_HELD = 3

# With no more entries than this, screening them or counting their costs gains nothing.
FEW_ENTRIES = 160

ONLY_SET = np.zeros(1, dtype=np.intp)


class OnColumns:
    """A loss on rows in memory, as a function of the `entries`. `fixed` is the rest of eta."""

    def __init__(self, entries: Entries, observed: Observed, fixed: Floats) -> None:
        self.entries, self._observed, self._fixed = entries, observed, fixed
        self._products_needed = float(FEWEST_PRODUCTS)
        self._budget: Budget | None = None
        self._by_lengths: ByLengths | None = None

    def twin(self) -> "OnColumns":
        """Return the same for another thread."""
        twin = copy(self)
        twin._observed, twin._by_lengths = self._observed.twin(), None
        return twin

    def exchange(self, leaving: Indices, entering: Indices) -> Entries:
        self.entries, self._by_lengths = self.entries.exchanged(leaving, entering), None
        return self.entries

    def linear(self, beta: Floats) -> Floats:
        linear = self.entries.linear(beta)
        linear += self._fixed
        return linear

    def point(self, beta: Floats) -> Point:
        residuals = self.linear(beta)
        sums = Sums(*self._observed.evaluate(residuals[None], ONLY_SET)[0].tolist())
        return Point(beta, self.entries.products(residuals), sums, residuals)

    def start_by_lengths(
        self, goal: Goal, point: Point, foreseen: Callable[[], Floats]
    ) -> Floats | None:
        """Return coefficients that are all but the optimum, if groups and data suit that."""
        terms, values = goal.terms, self.entries.dense_columns
        if values is None or not isinstance(terms, GroupTerms):
            return None
        if not self._by_lengths and suits_rows(point.beta, values.shape[1]) and is_unbounded(terms):
            space = FittedSpace(values, terms, LossOfRows(self._residuals, self._curvatures))
            self._by_lengths = ByLengths(space, terms)
        if not self._by_lengths or self._by_lengths.has_given_up:
            return None
        start = foreseen(), None
        limits = goal.tolerances, goal.wanted_gap, goal.rounding(point)
        return self._by_lengths.solve(goal.alpha, start, point.beta != 0, *limits)[0]

    def _residuals(self, linear: Floats) -> tuple[Floats, float]:
        residuals = linear + self._fixed
        sums = Sums(*self._observed.evaluate(residuals[None], ONLY_SET)[0].tolist())
        return residuals[0], sums.curvature

    def _curvatures(self, linear: Floats) -> Floats:
        return np.asarray(self._observed.curvature(linear + self._fixed).diagonal[0])

    def solve(self, newton: Newton, guess: Floats | None, is_warm: bool) -> Outcome:
        steps, self._budget = newton.run(guess), None
        try:
            request = next(steps)
            while True:
                stop_if_cancelled()
                if isinstance(request, Refresh):
                    request = steps.send(self._steering(newton.goal, request, is_warm))
                else:
                    request = steps.send(self.point(request))
        except StopIteration as done:
            outcome: Outcome = done.value
            return outcome

    def _steering(self, goal: Goal, request: Refresh, is_warm: bool) -> Steering:
        """Conjugate gradients get a budget of what the explicit Hessian would cost at one alpha."""
        entries, point = self.entries, request.point
        curvature = self._observed.curvature(self.linear(point.beta), damping=request.damping)
        size, rows = len(point.beta), curvature.diagonal.size
        active = int(np.count_nonzero((point.beta != 0) | (goal.terms.thresholds == 0)))
        product = PRODUCT_OVERHEAD + 2 * entries.product_cost + 3 * rows
        step = 2 * entries.product_cost + ROW * rows + active * (3 * size + active)
        hessian = entries.gram_cost + 2 * ROW * rows + 8 * size**2 + MULTIPLICATION * active**3 / 2
        step, hessian = max(step, STEP_OVERHEAD), max(hessian, HESSIAN_OVERHEAD)
        if size * entries.design.n_rows <= CACHE_BLOCK_VALUES and size <= FEW_ENTRIES:
            # A small fit then takes the same steps in any format, and for weights or repeats.
            step, hessian = STEP_OVERHEAD, HESSIAN_OVERHEAD
        if SQUARES_HELD * FLOAT_BYTES * size**2 > memory_limit():
            self._budget = self._budget or Budget(0)
            self._budget.left = MOST_PRODUCTS
            return steering_by_products(entries, curvature, goal, point, self._budget)

        exact = hessian * (WARM_HESSIANS if is_warm else COLD_HESSIANS) + USUAL_STEPS * step
        affordable = exact / product
        needed = self._products_needed * (1 if is_warm else COLD_PRODUCTS)
        must_be_explicit = request.explicit and size <= MOST_EXPLICIT
        if self._budget is not None and self._budget.left <= 0:
            self._products_needed = max(self._products_needed, RETRY_BUDGET * affordable)
        elif affordable >= needed and not must_be_explicit:
            self._budget = self._budget or Budget(affordable)
            return steering_by_products(entries, curvature, goal, point, self._budget)
        age = Age(point, price=max(hessian / step, HESSIAN_OVERHEAD / STEP_OVERHEAD))
        return steering_by(Hessian(entries.gram(curvature), age), goal, point)
