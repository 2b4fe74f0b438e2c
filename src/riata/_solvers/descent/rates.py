"""Learning rates: their schedule, and how large they can safely be.

A step along a direction of curvature L is best at rate 1 / L, and unstable above 2 / L.
"""

import math
from collections.abc import Iterator

import numpy as np

from riata._solvers.descent.problem import Problem


def schedule(rate: float, decay: float, epochs: int) -> Iterator[float]:
    """Yield the rate of each epoch."""
    return (rate / (1 + decay * epoch) for epoch in range(epochs))


def largest_curvature(problem: Problem, passes: int) -> float:
    """Estimate the largest eigenvalue of X'X / n, from below, by power iteration."""
    roots, no_y = np.sqrt(problem.metric), np.zeros_like(problem.y)
    direction = np.random.default_rng(0).standard_normal(len(roots)) * (roots > 0)
    length = math.hypot(*direction)
    for _ in range(passes):
        if not length:
            break
        direction = roots * problem.rows.sums(roots * direction / length, no_y)[0]
        length = math.hypot(*direction)  # Unlike a sum of squares, this cannot overflow.
    return length


def batch_curvature(problem: Problem, batch_size: int, passes: int) -> float:
    """Return the curvature that a step on `batch_size` shuffled rows must allow for.

    It falls from that of the longest row, for a batch of one, to that of the whole X.
    """
    n = len(problem.y)
    if batch_size >= n:
        return largest_curvature(problem, passes)
    longest = n * float((problem.rows.shares * problem.rows.squared_lengths(problem.metric)).max())
    share = (n - batch_size) / (batch_size * (n - 1))
    whole = largest_curvature(problem, passes) if batch_size > 1 else 0.0
    return share * longest + (1 - share) * whole
