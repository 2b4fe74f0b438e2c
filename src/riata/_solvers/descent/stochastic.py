"""Mini-batch and stochastic descent: one step for each batch of the shuffled rows."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import call
from typing import Any

import numpy as np

from riata._design.products import THREADED_WORK
from riata._runtime.arrays import Floats, Indices
from riata._runtime.threads import parallel_map
from riata._solvers.descent.momentum import accelerated
from riata._solvers.descent.problem import Point, Problem
from riata._solvers.descent.rows import Response, Rule, Visits

# A rough curvature will do, since a rate that proves too large is halved.
CURVATURE_PASSES = 4
# Unless the loss is quadratic, what was too large at one point may not be at the next. A rate that
# was halved then grows back by this factor in each epoch.
RECOVERY = 1.1


def textbook(
    problem: Problem,
    point: Point,
    rates: Iterable[float],
    batch_size: int,
    rng: np.random.Generator,
) -> Iterator[Point]:
    """Step by each batch's own gradient, X_B'r_B / |B|. The last batch may be short.

    At the optimum the batches' gradients cancel but are not zero, so the steps never stop.
    """
    n, nothing = len(problem.y), np.zeros_like(point.w)
    shuffled, response = _shuffler(problem, np.arange(n) // batch_size, rng), problem.response()

    def epoch(start: Floats, rate: float) -> Floats:
        each, w = rate * problem.metric, start.copy()
        shrink, threshold = each * problem.l2, each * problem.l1
        rule = Rule(each, shrink, threshold, nothing, nothing, problem.lower, problem.upper)
        problem.rows.step_through(shuffled(response), rule, w)
        return w

    return _measured(problem, point.w, iter(rates), epoch)


def automatic(
    problem: Problem, point: Point, batch_size: int, rng: np.random.Generator
) -> Iterator[Point]:
    """SVRG: step by the whole gradient at the epoch's start, plus the batch's change since then.

    With d for the move so far, that is g + X_B'X_B d / |B| for squared loss. Its noise is in
    proportion to d, so it dies away at the optimum. For either loss this is the textbook loop run
    on d, with the predictions at the epoch's start for y, and g as a drift.
    """
    n = len(problem.y)
    n_batches = -(-n // batch_size)
    # The rows are shared out evenly, or one very short batch would set the rate for all.
    shuffled = _shuffler(problem, np.arange(n) * n_batches // n, rng)

    def advance(w: Floats, gradient: Floats, rate: float) -> tuple[Point, float]:
        response, slope = problem.response_from(w)
        each, move = problem.steady_rates(rate / slope), np.zeros_like(w)
        drift = each * (gradient + problem.l2 * w)
        lower, upper = problem.lower - w, problem.upper - w
        rule = Rule(each, each * problem.l2, each * problem.l1, drift, -w, lower, upper)
        problem.rows.step_through(shuffled(response), rule, move)
        reached = np.where(move <= lower, problem.lower, w + move)
        reached = problem.clipped(np.where(move >= upper, problem.upper, reached))
        return problem.at(reached), rate if problem.is_quadratic else min(rate * RECOVERY, full)

    curvature = max(problem.batch_curvature(n // n_batches, CURVATURE_PASSES), 1.0)
    # Given many batches, shorter steps still get there within an epoch, and make less noise.
    full = min(1 / curvature, 1 / math.sqrt(curvature * n_batches))
    return accelerated(problem, point, full, advance)


def _measured(
    problem: Problem, w: Floats, rates: Iterator[float], epoch: Callable[[Floats, float], Floats]
) -> Iterator[Point]:
    """Yield the point after each epoch. On a large X it is measured while the next epoch runs."""
    each: Callable[..., Any] = parallel_map if problem.rows.n_values > THREADED_WORK else map
    w = epoch(w, next(rates))
    for rate in rates:
        w, point = each(call, [partial(epoch, w, rate), partial(problem.at, w)])
        yield point
    yield problem.at(w)


def _shuffler(
    problem: Problem, batches: Indices, rng: np.random.Generator
) -> Callable[[Response], Visits]:
    """Return a function that puts the rows in a new order, whose places `batches` numbers."""
    n = len(batches)
    scaling = n / np.bincount(batches)[batches]

    def shuffled(response: Response) -> Visits:
        order = rng.permutation(n)
        return Visits(order, response.take(order), problem.rows.shares[order] * scaling, batches)

    return shuffled
