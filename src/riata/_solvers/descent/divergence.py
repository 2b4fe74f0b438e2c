"""Noticing that a learning rate is too large, and finding one that is not."""

import math
from collections.abc import Sequence

import numpy as np

from riata._solvers.descent.options import DivergenceError
from riata._solvers.descent.problem import Point, Problem

# No stable run takes the objective to this many times its value at the start.
BLOWN_UP = 100.0
# A run that ends this many times above its start has diverged too, if its rate is not a safe one.
WORSE = 2.0
# At a suggested rate, the subgradient's jumps across zero cost at most this share of the start.
JUMP_SHARE = 0.01
CURVATURE_PASSES = 30
# A run swings if its objective rose by more than this share, in one of this many last epochs.
LEAST_SWING, SWING_EPOCHS = 1e-9, 20


def safe_rate(
    problem: Problem, batch_size: int, most: float = math.inf, jumps_from: float | None = None
) -> float:
    """Return 1 / curvature, which is half the limit of stability, rounded down to one digit.

    For steps that jump across zero, `jumps_from` is the objective at the start.
    """
    curvature = problem.batch_curvature(batch_size, CURVATURE_PASSES) * problem.most_curvature
    curvature += float((problem.metric * problem.l2).max())
    if jumps_from is not None:  # Each jump costs rate * l1^2.
        curvature += float(problem.metric @ np.square(problem.l1)) / (JUMP_SHARE * jumps_from)
    rate = max(min(1 / (curvature or 1.0), most), np.finfo(np.float64).tiny)
    power = math.floor(math.log10(rate))
    return float(f"{max(int(rate / 10.0**power), 1)}e{power}")


class Guard:
    """Raises `DivergenceError` when a run at the caller's own rate goes uphill."""

    def __init__(
        self, problem: Problem, start: Point, rate: float, batch_size: int, jumps: bool
    ) -> None:
        self._problem, self._rate, self._jumps = problem, rate, jumps
        self._shortest_batch = len(problem.y) % batch_size or batch_size
        # Noise can lift a warm start far above where it began, but not far above w = 0.
        self._reference = max(start.objective, problem.loss_at_zero())

    def check(self, point: Point, epoch: int) -> None:
        if not point.objective <= BLOWN_UP * self._reference:
            raise self._error(point, epoch, self._safe_rate())

    def check_end(self, point: Point, epoch: int) -> None:
        if point.objective > WORSE * self._reference and self._rate > self._stable_rate():
            raise self._error(point, epoch, self._safe_rate())

    def swinging(self, objectives: Sequence[float]) -> str | None:
        """Blame the rate if a run on whole gradients went uphill, as none does at a stable rate.

        The slope of the logistic loss is bounded, so too large a rate can swing and never blow up.
        """
        last = np.array(objectives[-SWING_EPOCHS:])
        if not (last[1:] > last[:-1] * (1 + LEAST_SWING)).any():
            return None
        return (
            f"The learning rate {self._rate:g} is too large: the objective goes up as well as "
            f"down. Try a learning rate of {self._safe_rate():g}, or 'auto'."
        )

    def _stable_rate(self, most: float = math.inf) -> float:
        jumps_from = self._reference if self._jumps else None
        return safe_rate(self._problem, self._shortest_batch, most, jumps_from)

    def _safe_rate(self) -> float:
        """Return a rate to suggest in place of this one."""
        return self._stable_rate(self._rate / 2)

    def _error(self, point: Point, epoch: int, safe: float) -> DivergenceError:
        growth = f"grew to {point.objective:.3g}" if np.isfinite(point.objective) else "overflowed"
        hint = "" if self._problem.standardised else " Standardised columns often allow more."
        error = DivergenceError(
            f"The learning rate {self._rate:g} is too large: the objective {growth} by epoch "
            f"{epoch}. Try a learning rate of {safe:g}, or 'auto'.{hint}"
        )
        error.learning_rate, error.suggested_rate = self._rate, safe
        return error
