"""Batch gradient descent: one step on all the rows in each epoch."""

from collections.abc import Iterable, Iterator

import numpy as np

from riata._runtime.arrays import Floats
from riata._solvers.descent.momentum import accelerated, rounding_along
from riata._solvers.descent.problem import Point, Problem

# A rate that proves too large is cut to this share of what the curvature allows.
BACK_OFF = 0.7
# Otherwise it creeps up: once most coefficients are zero, the rest can take longer steps.
GROWTH = 1.02


def step(problem: Problem, w: Floats, gradient: Floats, rates: Floats) -> Floats:
    """Step down the loss and the L2 term, then soft-threshold for the L1 term."""
    moved = w - rates * (gradient + problem.l2 * w)
    return problem.clipped(np.sign(moved) * np.maximum(np.abs(moved) - rates * problem.l1, 0.0))


def textbook(problem: Problem, point: Point, rates: Iterable[float]) -> Iterator[Point]:
    for rate in rates:
        point = problem.at(step(problem, point.w, point.gradient, rate * problem.metric))
        yield point


def automatic(problem: Problem, point: Point) -> Iterator[Point]:
    """FISTA. A step is taken again, shorter, if the curvature along it was above 1 / rate.

    A standardised column has about the rows' mean curvature, so no rate above 1 / that is of use.
    """
    metric = problem.metric
    lengths = np.divide(1.0, metric, out=np.zeros_like(metric), where=metric > 0)

    def advance(w: Floats, gradient: Floats, rate: float) -> tuple[Point, float]:
        while True:  # The rate falls each time, and is accepted once it is below 1 / columns.
            reached = problem.at(step(problem, w, gradient, problem.steady_rates(rate)))
            move = reached.w - w
            bend = move @ (reached.gradient - gradient) - rounding_along(problem, w, move)
            length = (move * lengths) @ move
            if not rate * bend > length or rate * len(w) <= 1:
                return reached, min(rate * GROWTH, 1 / reached.curvature)
            rate = max(BACK_OFF * length / bend, 1 / (len(w) + 1))

    return accelerated(problem, point, 1 / point.curvature, advance)
