"""Nesterov's momentum with restarts, for any method that can take an epoch from a given point."""

from collections.abc import Callable, Iterator

import numpy as np

from riata._objective import rounding_error
from riata._runtime.arrays import Floats
from riata._solvers.descent.problem import Point, Problem

# From w, the gradient there and a rate, to the point that an epoch reaches and the next rate.
Advance = Callable[[Floats, Floats, float], tuple[Point, float]]

# An objective that changes by more than this share of itself has not changed by rounding alone.
CLEAR_CHANGE = 1e-11


def accelerated(problem: Problem, point: Point, rate: float, advance: Advance) -> Iterator[Point]:
    """Begin each epoch a little further along the last move, and more so as a streak grows.

    An epoch that raises the objective is undone, and the streak ends. If it had no momentum to
    blame, the rate was too large. So the objective never rises.
    """
    previous, streak = point, 0
    while True:
        momentum = streak / (streak + 3)
        ahead = point.w + momentum * (point.w - previous.w)
        gradient = problem.gradient_ahead(previous, point, momentum)
        reached, rate = advance(ahead, gradient, rate)
        reached = problem.with_best_intercept(reached)
        if _is_no_worse(problem, point, reached):
            previous, point, streak = point, reached, streak + 1
        elif streak:
            streak = 0
        else:
            rate /= 2
        yield point


def rounding_along(problem: Problem, w: Floats, move: Floats) -> float:
    """Return how far rounding alone can shift the product of a gradient at `w` with `move`."""
    scales, y_scale = problem.design.scales, problem.y_scale
    return rounding_error(w[:-1] * scales / y_scale) * y_scale * float(np.abs(move[:-1]) @ scales)


def _is_no_worse(problem: Problem, old: Point, new: Point) -> bool:
    """Compare by the move times the mean slope, which is exact for a quadratic.

    Subtracting the two objectives would leave only rounding long before the gap has closed. Any
    other loss is compared by subtraction until then, when the moves are too short to tell it from
    a quadratic.
    """
    if not problem.is_quadratic:
        change = new.objective - old.objective
        if abs(change) > CLEAR_CHANGE * old.objective:
            return change < 0
    move = new.w - old.w
    slope = (old.gradient + new.gradient + problem.l2 * (old.w + new.w)) / 2
    rise = move @ slope + problem.l1 @ (np.abs(new.w) - np.abs(old.w))
    return bool(rise <= rounding_along(problem, old.w, move) < np.inf)
