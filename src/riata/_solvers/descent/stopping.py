"""When a descent ends, and what to say if it has not converged by then."""

import math

from riata._runtime.arrays import EPSILON
from riata._solvers.descent.certificate import Certificate
from riata._solvers.descent.options import Descent

# With no limit given, a run may read this many values, or go on for the fewest epochs if that is
# more. Methods that may never arrive get the lesser allowance.
BUDGET, FEWEST_EPOCHS = 4e10, 20_000
LESSER_BUDGET, LESSER_FEWEST_EPOCHS = 2e9, 200
# An epoch of a tiny problem takes as long as reading this many values.
EPOCH_OVERHEAD = 5e4
# The gap can cost more than an epoch, so a long run takes it only when this much longer.
CHECK_SHARE = 1 / 16
# A run has stalled if neither its objective nor its gap has reached a new low in its later half.
FIRST_STALL = 200
# An automatic rate makes no noise, so for it any fall of more than this share is progress too.
LEAST_FALL = 16 * EPSILON


class Stopping:
    def __init__(self, solver: Descent, tol: float, max_iter: int | None, n_values: int) -> None:
        self._solver, self._tol, self._max_iter = solver, tol, max_iter
        self._is_plain = solver.learning_rate != "auto"
        self._is_noisy = self._is_plain and solver._by_rows
        budget, fewest = BUDGET, FEWEST_EPOCHS
        if self._is_noisy or (solver._jumps and self._is_plain):
            budget, fewest = LESSER_BUDGET, LESSER_FEWEST_EPOCHS
        limits = [int(limit) for limit in (solver.epochs, max_iter) if limit is not None]
        self.limit = min(limits, default=max(int(budget / (n_values + EPOCH_OVERHEAD)), fewest))
        self._may_stall = not limits
        self._next_check = 1 if solver.epochs is None else math.inf
        self._lowest_objective = self._lowest_gap = self._last_objective = math.inf
        self._last_progress = 0

    def wants_gap(self, epoch: int) -> bool:
        return epoch >= self._next_check

    def is_over(self, epoch: int, objective: float, certificate: Certificate) -> bool:
        """Tell whether the gap is met or the run has stalled. Ask only when `wants_gap`."""
        self._next_check = epoch + 1 + int(epoch * CHECK_SHARE)
        is_falling = not self._is_plain and objective < self._last_objective * (1 - LEAST_FALL)
        if is_falling or objective < self._lowest_objective or certificate.gap < self._lowest_gap:
            self._last_progress = epoch
        self._last_objective = objective
        self._lowest_objective = min(self._lowest_objective, objective)
        self._lowest_gap = min(self._lowest_gap, certificate.gap)
        stalled = self._may_stall and epoch >= max(FIRST_STALL, 2 * self._last_progress)
        return certificate.meets(self._tol) or stalled

    def likely_cause(self, epochs: int, has_l1: bool) -> str:
        """Say why a run of this many epochs fell short, and the way out."""
        if epochs == self._solver.epochs:
            cause = f"It stopped at epochs={epochs}; raise that, or leave it out."
        elif epochs == self._max_iter:
            cause = f"It stopped at max_iter={epochs}; raise that, or leave it at None."
        elif epochs == self.limit:
            cause = f"It used its budget of {epochs:,} epochs; set max_iter to allow more."
        else:
            cause = f"It had stopped improving by epoch {epochs:,}."
        if self._solver._jumps and has_l1:
            return f"{cause} Subgradient descent is slow and has no exact zeros; gd has them."
        if self._is_noisy:
            return f"{cause} Plain stochastic steps never settle; a learning rate of 'auto' does."
        if self._is_plain:
            return f"{cause} A learning rate of 'auto' needs far fewer epochs."
        return cause
