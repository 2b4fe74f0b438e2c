"""The two steps of the block solver. Each lowers the objective, and costs one product with G."""

import numpy as np

from riata._design.products import size_of
from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Mask
from riata._solvers.groups.face import AT_THE_WALL, Face, look_along, move
from riata._solvers.groups.factor import LEAST_LIFT
from riata._solvers.groups.quadratic import Quadratic

# A step must gain this share of what its slope promises.
SUFFICIENT_FALL, MOST_HALVINGS = 0.1, 40
# A proximal step is taken whole, so that its zeros are exact, if its best length is at least this.
NEARLY_WHOLE = 0.6
# A direction that is made conjugate must keep this share of its slope.
STILL_DOWNHILL = 0.1


class Position:
    """A point and its gradient, as steps move them."""

    def __init__(
        self,
        quadratic: Quadratic,
        terms: GroupTerms,
        alpha: float,
        beta: Floats,
        gradient: Floats,
        rounding: float,
    ) -> None:
        self._quadratic, self._terms, self._alpha = quadratic, terms, alpha
        self.beta, self.gradient = beta, gradient
        self.diagonal = quadratic.diagonal + alpha * terms.l2
        self.gain, self.is_blocked, self.has_settled = 0.0, False, False  # By the last step.
        self.noise = rounding * (size_of(beta) + rounding)  # In a gain.
        self.travelled = 0.0  # The sum of the sizes of the steps.
        self._last: tuple[Floats, Floats] | None = None  # The direction and slopes, on this face.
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
        self.gain, self._last = share * (promised - share * bend / 2), None
        self.is_blocked, self.has_settled = False, True

    def descend(self, face: Face, slopes: Floats, step: Floats, is_plain: bool = False) -> None:
        """Go along the preconditioned `step`, made conjugate to the last, to the lowest point.

        A plain step is not made conjugate, and is not lengthened.
        """
        direction = step
        if self._last is not None and not is_plain:
            earlier, change = self._last[0], self._last[1] - slopes
            if (bend := float(change @ earlier)) > 0:
                direction = step - float(change @ step) / bend * earlier
            if not slopes @ direction > STILL_DOWNHILL * (slopes @ step):
                direction = step
        terms, alpha, beta, walls = self._terms, self._alpha, self.beta, self._walls
        slope, turned = float(slopes @ direction), self._quadratic.times(direction)
        of_penalty, wall = look_along(terms, alpha, beta, face.bends, direction, walls)
        of_loss = float(direction @ turned)
        of_loss = max(of_loss, LEAST_LIFT * float(direction @ (self.diagonal * direction)))
        self.gain, self._last, self.is_blocked, self.has_settled = 0.0, None, False, False
        if not (slope > 0 and of_loss > 0):
            return

        # Past a wall the step is tried once whole, then up to that wall, and then shorter.
        distance = min(slope / (of_loss + of_penalty), 1.0 if is_plain else np.inf)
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
                self._last = None if is_blocked else (direction, slopes)
                return
            distance = wall if distance > wall else distance / 2
