"""The duality gap: a proven bound on how far an objective is above its minimum."""

import math
from collections.abc import Callable

import numpy as np

from riata._objective.penalties import AnyTerms
from riata._runtime.arrays import Floats, Indices
from riata._runtime.decompositions import least_squares

NULL_OBJECTIVE = 0.5
# A gap computed from moments can understate by 30 times near rounding. This one is safe.
DEFAULT_TOL = 1e-8
# A gradient c_j - G_j.beta, in standard units, is known to about this much times 1 + |beta|_1.
ROUNDING = 1e-15
# A fit that has stalled is solved if it is within this factor of the gradient's estimated rounding.
ROUGH_ROUNDING = 30.0
# The true rounding is seldom more than that estimate over this.
USUAL_ROUNDING = 4.0
# If the unpenalised columns fit y exactly, the gradients left are within this factor of rounding.
CLEAR_PULL = 1e3
# At the default `tol` the optimality conditions hold to this share of alpha. A gap of 1e-8 alone
# would leave an elastic net's coefficients with three digits.
CONDITIONS = 4e-7


def closeness(tol: float) -> float:
    """Return the share of alpha to which an iterative method takes the optimality conditions."""
    return CONDITIONS * math.sqrt(min(tol, DEFAULT_TOL) / DEFAULT_TOL)


def rounding_error(beta: Floats) -> float:
    """Return how far rounding alone can move a gradient at `beta`."""
    return ROUNDING * (1 + float(np.abs(beta).sum()))


def projected_gap(
    terms: AnyTerms,
    alpha: float,
    beta: Floats,
    gradient: Floats,
    squared_error: float,
    gram_rows: Callable[[Indices], Floats],
    n_targets: int = 1,
) -> float:
    """Return the gap at a point where the unpenalised columns need not be at their optimum.

    A dual point must be orthogonal to those columns, so the residual is projected off them first.
    What that removes is loss that refitting them would save, and is part of the gap. At alpha = 0
    it is the whole gap. `gram_rows(columns)` returns those rows of Z'Z. With several targets the
    other arrays have each one's entries in turn, and the same columns are free in each.
    """
    held = np.where(gradient > 0, beta >= terms.upper, beta <= terms.lower)
    is_free = (terms.unpenalised | (alpha == 0)) & terms.movable & ~held
    free, saved = np.flatnonzero(is_free[: len(beta) // n_targets]), 0.0
    if len(free):
        rows, table = gram_rows(free), gradient.reshape(n_targets, -1)
        steps = least_squares(rows[:, free], table[:, free].T).T
        saved = max(float(np.vdot(steps, table[:, free])), 0.0)
        table = table - steps @ rows
        table[:, free] = 0.0
        gradient = table.ravel()
    left = max(squared_error - saved, 0.0)
    return saved / 2 + terms.gap(alpha, beta, gradient, left, rounding_error(beta), np.inf)
