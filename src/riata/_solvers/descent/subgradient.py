"""Subgradient descent: the textbook lasso step, which treats |w| as if its slope were sign(w).

Nothing holds a coefficient at zero, so one that belongs there jumps across it for ever, by about
rate * l1. Only a falling rate makes those jumps small.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from riata._runtime.arrays import EPSILON, Floats
from riata._solvers.descent.problem import Point, Problem

CURVATURE_PASSES = 15
# Just after its rate is halved, a jumping coefficient is within this many rate * l1 of zero.
CLEAR_OF_ZERO = 4.0


def step(problem: Problem, point: Point, rates: Floats) -> Floats:
    w = point.w
    return problem.clipped(w - rates * (point.gradient + problem.l2 * w + problem.l1 * np.sign(w)))


def textbook(problem: Problem, point: Point, rates: Iterable[float]) -> Iterator[Point]:
    for rate in rates:
        point = problem.at(step(problem, point, rate * problem.metric))
        yield point


def automatic(problem: Problem, point: Point) -> Iterator[Point]:
    """Halve a coefficient's rate whenever it jumps across zero, and restore it once it is clear."""
    curvature = problem.most_curvature * max(problem.largest_curvature(CURVATURE_PASSES), 1.0)
    full = problem.steady_rates(1 / curvature)
    # A jump across zero costs rate * l1^2. Keep that below the variance of y.
    rates = full / (1 + full * (problem.l1 / problem.y_scale) ** 2)
    least = rates * EPSILON**2
    while True:
        reached = problem.with_best_intercept(problem.at(step(problem, point, rates)))
        jumped = (np.sign(reached.w) != np.sign(point.w)) & (point.w != 0) & (problem.l1 > 0)
        is_clear = np.abs(reached.w) > CLEAR_OF_ZERO * rates * problem.l1
        rates = np.clip(rates * np.where(jumped, 0.5, np.where(is_clear, 2.0, 1.0)), least, full)
        point = reached
        yield point
