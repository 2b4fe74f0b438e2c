"""The block solver: conjugate gradients on the active groups, and proximal steps to change them.

Two kinds of step both lower the objective, and each costs one product with G.

- On a face the objective is smooth. Nonlinear conjugate gradients descend it, and a group or entry
  that meets zero on the way leaves. With a new factor to precondition it, that is Newton's method.
- A proximal step lets groups in, and turns those that are too small to have a sure direction.

Blocks alone precondition well enough where thousands of columns are active and little correlated.
They get a budget of what a factor would cost, and the factor takes over when that is spent.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from riata._design.products import size_of
from riata._objective import GroupTerms
from riata._runtime.arrays import EPSILON, Floats, Mask
from riata._runtime.memory import FLOAT_BYTES, memory_limit
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.groups.face import AT_THE_WALL, Face, look_along, move, survey
from riata._solvers.groups.preconditioner import LEAST_LIFT, Factor
from riata._solvers.groups.quadratic import MULTIPLICATION, Quadratic

# Groups enter once one could gain this share of what the face still can. Any sooner, they would
# be let in on the evidence of a gradient that is about to change.
ENTRY_SHARE = 0.1
# A step must gain this share of what its slope promises.
SUFFICIENT_FALL, MOST_HALVINGS = 0.1, 40
# A proximal step is taken whole, so that its zeros are exact, if its best length is at least this.
NEARLY_WHOLE = 0.6
# A foreseen point is trusted this many times as much as its foreseen gradient.
FIRMNESS = 4.0
# After this many steps that neither gain nor lower the largest slope, rounding has the last word.
MOST_IDLE_STEPS, MOST_IDLE_WITHOUT_FACTOR = 12, 500

# Costs, in reads of one value from a dense matrix: Python's part in a step and in a new factor, and
# the work on each entry.
STEP_OVERHEAD, FACTOR_OVERHEAD, ENTRY = 6e5, 1e6, 200.0
# With a factor, the steps at one alpha and the share of a new factor that it needs.
USUAL_STEPS, USUAL_FACTORS = 10, 0.3
# Blocks alone are not tried unless they can afford this many steps. After they have failed, they
# wait until they can afford this many times as many.
FEWEST_STEPS, RETRY_BUDGET = 40, 2.0
# A new factor gains this many digits in a step, for one target and for several. The shortfall is
# waste, and the factor is renewed once that has cost as much as a new one.
FRESH_DIGITS, FRESH_DIGITS_SHARED = 1.0, 0.4
# The factor, and two copies on the way.
SQUARES_HELD = 3


class Aim(NamedTuple):
    terms: GroupTerms
    alpha: float
    tolerances: Floats  # On each entry's slope.
    rounding: float  # Of the gradient. It is added to the tolerances.
    most_steps: int
    is_enough: Callable[[Floats, Floats], bool] | None = (
        None  # A further test of beta and gradient.
    )


class Reached(NamedTuple):
    beta: Floats
    gradient: Floats
    n_steps: int
    travelled: float  # The sum of the sizes of all the steps.


def start_towards(
    terms: GroupTerms, alpha: float, beta: Floats, gradient: Floats, diagonal: Floats
) -> Floats:
    """Return a point near a foreseen one, with the zeros and directions that its gradient wants."""
    curvature = FIRMNESS * diagonal
    return terms.best_response(alpha, gradient + curvature * beta, curvature)


class BlockMethod:
    """It keeps its factor from one call to the next."""

    def __init__(self, quadratic: Quadratic) -> None:
        self.quadratic, self.factor = quadratic, Factor(quadratic.n_targets)
        self._wasted, self._steps_needed = 0.0, float(FEWEST_STEPS)

    def use(self, quadratic: Quadratic) -> None:
        """Change to the same loss on other columns. Those of the factor must keep their places."""
        self.quadratic = quadratic
        self.factor.resize(len(quadratic.diagonal) // quadratic.n_targets)

    def minimise(self, aim: Aim, beta: Floats, gradient: Floats) -> Reached:
        terms, alpha, rounding = aim.terms, aim.alpha, aim.rounding
        run = _Run(self.quadratic, aim, beta, gradient)
        entering, unsettled = np.empty((2, len(beta)), dtype=bool)
        tolerances = aim.tolerances + rounding
        budget, idle, least, before, has_settled = None, 0, math.inf, 0.0, False
        for n_steps in range(aim.most_steps + 1):
            stop_if_cancelled()
            slopes = terms.slopes(alpha, run.beta, run.gradient, rounding)
            face = Face.at(terms, run.beta, terms.bends(alpha, run.beta), run.diagonal)
            excess, inside, outside, any_unsettled = survey(
                terms, run.beta, slopes, run.diagonal, face, tolerances, entering, unsettled
            )
            if excess <= 1:
                if aim.is_enough is None or aim.is_enough(run.beta, run.gradient):
                    break
                if np.abs(slopes).max() <= rounding:
                    break
                tolerances = np.maximum((tolerances - rounding) * min(excess, 1) / 3, 0) + rounding
                least = math.inf
            idle = 0 if excess < 0.9 * least or run.gain > run.noise else idle + 1
            least = min(least, excess)
            has_factor = bool(len(self.factor.order))
            if idle > (MOST_IDLE_STEPS if has_factor else MOST_IDLE_WITHOUT_FACTOR):
                break
            if n_steps == aim.most_steps:
                break

            may_enter = outside > ENTRY_SHARE * inside and not (run.is_blocked and inside > 0)
            if (may_enter or any_unsettled) and not (has_settled and inside > 0):
                run.settle(unsettled | entering if may_enter else unsettled)
                has_settled, before = True, 0.0
                continue
            has_settled = False

            if budget is None:
                budget = self._budget(face)
            if budget > 0:
                budget -= 1
                if budget <= 0:
                    self._steps_needed = max(self._steps_needed, RETRY_BUDGET * n_steps)
                step = face.unwhitened(terms, face.whitened(terms, slopes, None), None)
            else:
                if self._is_worn(face, before, inside, idle):
                    self.factor.clear()
                    self._wasted, run.last = 0.0, None
                self.factor.cover(self.quadratic, terms, alpha, run.beta, face)
                step = self.factor.step(terms, face, slopes)
            before = inside
            run.descend(face, slopes, step)
        return Reached(run.beta, run.gradient, n_steps, run.travelled)

    def _costs(self, size: int) -> tuple[float, float, float]:
        """Return that of a step without a factor of this size, of one with it, and of making it."""
        quadratic = self.quadratic
        plain = STEP_OVERHEAD + quadratic.product_cost + ENTRY * len(quadratic.diagonal)
        solve = size**2 * (1 + MULTIPLICATION * (quadratic.n_targets - 1))
        return plain, plain + solve, FACTOR_OVERHEAD + size**2 * (20 + MULTIPLICATION * size / 6)

    def _budget(self, face: Face) -> float:
        """Return how many steps to take with the blocks alone, before turning to a factor."""
        quadratic = self.quadratic
        size = int(np.count_nonzero(face.roots.reshape(quadratic.n_targets, -1).any(axis=0)))
        plain, step, factor = self._costs(size)
        affordable = (USUAL_STEPS * step + USUAL_FACTORS * factor) / plain
        if not quadratic.has_blocks or SQUARES_HELD * FLOAT_BYTES * size**2 > memory_limit():
            affordable = math.inf
        if affordable < self._steps_needed:
            return 0.0
        self.factor.clear()
        return affordable

    def _is_worn(self, face: Face, before: float, after: float, idle: int) -> bool:
        """Charge the last step to the factor, given the squared slope before it and after."""
        if before:
            digits = FRESH_DIGITS if self.quadratic.n_targets == 1 else FRESH_DIGITS_SHARED
            waste = 1 + math.log10(after / before + EPSILON) / (2 * digits)
            self._wasted = max(self._wasted + min(waste, 1.0), 0.0)
        _, step, factor = self._costs(len(self.factor.order))
        return self._wasted * step >= factor or idle == MOST_IDLE_STEPS // 2


class _Run:
    """A point and its gradient, as steps move them."""

    def __init__(self, quadratic: Quadratic, aim: Aim, beta: Floats, gradient: Floats) -> None:
        self._quadratic, self._terms, self._alpha = quadratic, aim.terms, aim.alpha
        self.beta, self.gradient = beta, gradient
        self.diagonal = quadratic.diagonal + aim.alpha * aim.terms.l2
        self.gain, self.is_blocked = 0.0, False  # By the last step.
        self.noise = aim.rounding * (size_of(beta) + aim.rounding)  # In a gain.
        self.travelled = 0.0
        self.last: tuple[Floats, Floats] | None = None  # The direction and slopes, on this face.
        self._walls, self._held_back = np.empty((2, len(beta)))

    def settle(self, chosen: Mask) -> None:
        """Take a proximal step in some groups, as far as the curvature along it allows."""
        terms, alpha, beta, diagonal = self._terms, self._alpha, self.beta, self._quadratic.diagonal
        best = terms.best_response(alpha, self.gradient + diagonal * beta, diagonal)
        new = np.where(chosen, best, beta)
        step = new - beta
        turned = self._quadratic.times(step)
        promised, bend = (
            float(self.gradient @ step) - terms.rise(alpha, beta, new),
            float(step @ turned),
        )
        promised = max(promised, float(step @ (diagonal * step)))  # That much is proven.
        share = 1.0 if promised >= NEARLY_WHOLE * bend else promised / bend
        self.beta = new if share == 1 else beta + share * step
        self.gradient = self.gradient - share * turned
        self.travelled += share * size_of(step)
        self.gain, self.last = share * (promised - share * bend / 2), None

    def descend(self, face: Face, slopes: Floats, step: Floats) -> None:
        """Go along the preconditioned `step`, made conjugate to the last, to the lowest point."""
        direction = step
        if self.last is not None:
            earlier, change = self.last[0], self.last[1] - slopes
            if (bend := float(change @ earlier)) > 0:
                direction = step - float(change @ step) / bend * earlier
            if not slopes @ direction > 0.1 * (slopes @ step):
                direction = step
        terms, alpha, beta, walls = self._terms, self._alpha, self.beta, self._walls
        slope, turned = float(slopes @ direction), self._quadratic.times(direction)
        of_penalty, wall = look_along(terms, alpha, beta, face.bends, direction, walls)
        of_loss = float(direction @ turned)
        of_loss = max(of_loss, LEAST_LIFT * float(direction @ (self.diagonal * direction)))
        self.gain, self.last, self.is_blocked = 0.0, None, False
        if not (slope > 0 and of_loss > 0):
            return

        # Past a wall the step is tried once whole, then up to that wall, and then shorter.
        distance = slope / (of_loss + of_penalty)
        for _ in range(MOST_HALVINGS):
            new, is_blocked = np.empty(len(beta)), distance >= wall * AT_THE_WALL
            move(terms, beta, direction, walls, distance, new, self._held_back)
            fall, taken = distance * turned, new - beta
            if is_blocked:
                fall += self._quadratic.times(self._held_back)
            gain = float(taken @ self.gradient - taken @ fall / 2) - terms.rise(alpha, beta, new)
            wanted = SUFFICIENT_FALL * slope * min(distance, wall)
            if gain >= wanted - (self.noise if distance == wall else 0.0):
                self.beta, self.gradient = new, self.gradient - fall
                self.gain, self.is_blocked = gain, is_blocked
                self.travelled += distance * size_of(direction)
                self.last = None if is_blocked else (direction, slopes)
                return
            distance = wall if distance > wall else distance / 2
