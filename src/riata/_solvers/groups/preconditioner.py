"""What turns the slopes on a face into a step: the least costly of three things that will do.

Each group's own block is enough where thousands of columns are active and little correlated. Next
comes a factor, which several targets share, and last one that has every target's entries. Each gets
a budget of what the next would cost at one alpha, and hands over when that is spent.
"""

import math

import numpy as np

from riata._objective import GroupTerms
from riata._runtime.arrays import EPSILON, Floats, Indices
from riata._runtime.memory import FLOAT_BYTES, memory_limit
from riata._solvers.groups.face import Face
from riata._solvers.groups.factor import Factor
from riata._solvers.groups.quadratic import MULTIPLICATION, Quadratic

# Costs, in reads of one value from a dense matrix: Python's part in a step and in a new factor, the
# work on each entry in a step, and on each cell of a factor before it is factorised.
STEP_OVERHEAD, FACTOR_OVERHEAD, ENTRY, CELL = 6e5, 1e6, 200.0, 20.0
# With a factor, the steps at one alpha and the share of a new factor that it needs.
USUAL_STEPS, USUAL_FACTORS = 10, 0.3
# Blocks alone are not tried unless they can afford this many steps, and a shared factor gets at
# least as many. After blocks have failed, they wait until they can afford twice as many.
FEWEST_STEPS, RETRY_BUDGET = 40, 2.0
# A new factor gains this many digits in a step, or if it is shared this many. The shortfall is
# waste, and the factor is renewed once that has cost as much as a new one.
FRESH_DIGITS, FRESH_DIGITS_SHARED = 1.0, 0.4
# A shared factor may be slow however new it is. At one alpha its renewals are this far apart.
RENEWAL_SPACING = 4
# The factor, and two copies on the way.
SQUARES_HELD = 3


class Preconditioner:
    def __init__(self, quadratic: Quadratic) -> None:
        self._quadratic, self._steps_needed = quadratic, float(FEWEST_STEPS)
        self._factor: Factor | None = None
        self._wasted = 0.0
        self._n_steps = self._renewed_at = 0  # At this alpha.
        self._budget: float | None = None  # For the blocks alone, once it is known.

    @property
    def columns(self) -> Indices:
        """The places that its factor relies on."""
        if self._factor is None or self._factor.n_targets != self._quadratic.n_targets:
            return np.empty(0, dtype=np.intp)
        return self._factor.order

    @property
    def is_exact(self) -> bool:
        """Whether its steps are Newton's, when it is new."""
        return self._factor is not None and self._factor.n_targets == 1

    def use(self, quadratic: Quadratic) -> None:
        """Change to the same loss on another working set, where its `columns` are as they were."""
        if self._factor is not None and len(self.columns):
            self._factor.resize(len(quadratic.diagonal) // quadratic.n_targets)
        else:
            self.forget()
        self._quadratic = quadratic

    def forget(self) -> None:
        self._factor, self._wasted = None, 0.0

    def begin(self) -> None:
        """Start the counts of a new alpha."""
        self._n_steps, self._renewed_at, self._budget = 0, 0, None

    def charge(self, share_left: float) -> None:
        """Count the last step's waste, given the share of the largest slope that it left."""
        if self._factor is not None:
            digits = FRESH_DIGITS if self.is_exact else FRESH_DIGITS_SHARED
            waste = min(1 + math.log10(share_left + EPSILON) / digits, 1.0)
            self._wasted = max(self._wasted + waste, 0.0)

    def renew(self) -> None:
        if self._factor is not None:
            self._factor, self._wasted = Factor(self._factor.n_targets), 0.0
            self._renewed_at = self._n_steps

    def step(
        self, terms: GroupTerms, alpha: float, beta: Floats, face: Face, slopes: Floats
    ) -> Floats:
        self._n_steps += 1
        self._choose(face)
        if self._factor and self._factor.cover(self._quadratic, terms, alpha, beta, face):
            return self._factor.step(terms, face, slopes)
        return face.unwhitened(terms, face.whitened(terms, slopes, None), None)

    def _choose(self, face: Face) -> None:
        n_targets = self._quadratic.n_targets
        if self._budget is None:
            self._budget = self._affordable(face, n_targets)
            if self._budget >= self._steps_needed:
                self.forget()
            else:
                self._budget = 0.0
        if self._factor is None:
            if self._n_steps > self._budget:
                self._steps_needed = max(self._steps_needed, RETRY_BUDGET * self._budget)
                self._factor = Factor(n_targets)
            return
        is_slow = not self.is_exact and self._n_steps > self._budget + FEWEST_STEPS
        if is_slow and self._n_steps > self._affordable(face, 1):
            self._factor, self._wasted = Factor(1), 0.0
        _, step, factor = self._costs(len(self._factor.order), self._factor.n_targets)
        is_due = self.is_exact or self._n_steps > RENEWAL_SPACING * self._renewed_at
        if is_due and self._wasted * step >= factor:
            self.renew()

    def _costs(self, size: int, n_targets: int) -> tuple[float, float, float]:
        """Return that of a step without a factor of this size, of one with it, and of making it."""
        quadratic = self._quadratic
        plain = STEP_OVERHEAD + quadratic.product_cost + ENTRY * len(quadratic.diagonal)
        solve = size**2 * (1 + MULTIPLICATION * (n_targets - 1))
        return plain, plain + solve, FACTOR_OVERHEAD + size**2 * (CELL + MULTIPLICATION * size / 6)

    def _affordable(self, face: Face, n_targets: int) -> float:
        """Return how many plain steps cost what one alpha would, on a factor that so many share."""
        size = int(np.count_nonzero(face.roots.reshape(n_targets, -1).any(axis=0)))
        if not self._quadratic.has_blocks or SQUARES_HELD * FLOAT_BYTES * size**2 > memory_limit():
            return math.inf
        plain, step, factor = self._costs(size, n_targets)
        return (USUAL_STEPS * step + USUAL_FACTORS * factor) / plain
