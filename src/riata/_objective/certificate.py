"""The duality gap: a proven bound on how far an objective is above its minimum."""

from collections.abc import Callable

import numpy as np

from riata._objective.penalty import Terms
from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import kernel
from riata._runtime.decompositions import least_squares

NULL_OBJECTIVE = 0.5
# A gap computed from moments can understate by 30 times near rounding. This one is safe.
DEFAULT_TOL = 1e-8
# A gradient c_j - G_j.beta, in standard units, is known to about this much times 1 + |beta|_1.
ROUNDING = 1e-15


def rounding_error(beta: Floats) -> float:
    """Return how far rounding alone can move a gradient at `beta`."""
    return ROUNDING * (1 + float(np.abs(beta).sum()))


@kernel
def duality_gap(
    terms: Terms,
    alpha: float,
    beta: Floats,
    gradient: Floats,
    squared_error: float,
    slack: float,
    loss: float,
) -> float:
    """Return the gap at `beta`, given the gradient Z'r and |r|^2 for its residual r.

    Write h_j for column j's penalty with its bounds, and h*_j for its convex conjugate. The dual
    point s r, for any number s, proves that the objective is within

        1/2 (1 - s)^2 |r|^2 + sum_j [h_j(beta_j) + h*_j(s g_j) - s g_j beta_j]

    of the minimum. Every term is at least 0. Three values of s are tried: 0,
    the largest that keeps every h*_j finite, and the largest with s |g_j| <= l1_j throughout.

    For any convex loss that is never negative, (1 - s) times its value `loss` can stand for the
    first term, and the less of the two is taken. Either of them may be given as infinity.

    Each gradient is first moved, by at most `slack`, towards the value that it has at the optimum.
    With `slack` at the size of rounding, a fit whose optimality conditions hold to rounding has a
    gap near 0, even where a column's own penalty is smaller than rounding.
    """
    best, scale, finite_scale, full_scale = np.inf, 0.0, 1.0, 1.0
    for attempt in range(3):
        total = 0.0
        if scale < 1:
            curved = 0.5 * (1 - scale) * squared_error
            total = (1 - scale) * (curved if curved < loss else loss)
        for j in range(len(beta)):
            l1, l2, value, g = alpha * terms.l1[j], alpha * terms.l2[j], beta[j], gradient[j]
            # Reflect the column so that its gradient is not negative.
            reach = terms.upper[j] if g >= 0 else -terms.lower[j]
            value, g = (value, g) if g >= 0 else (-value, -g)
            wanted = l2 * value + (l1 if value >= 0 else -l1)
            if g > wanted:
                g = g - slack if g - slack > wanted else wanted
                g = g if g > 0 else 0.0
            elif value > 0:
                g = g + slack if g + slack < wanted else wanted
            if g > l1 and reach > 0:
                if l2 == 0 and reach == np.inf and l1 / g < finite_scale:
                    finite_scale = l1 / g
                if l1 > 0 and l1 / g < full_scale:
                    full_scale = l1 / g
            excess = scale * g - l1
            total += l1 * abs(value) + (0.5 * l2 * value - scale * g) * value
            if excess > 0 and excess >= l2 * reach:
                total += (excess - 0.5 * l2 * reach) * reach
            elif excess > 0 and l2 > 0:
                total += 0.5 * excess * excess / l2
        if total < best:
            best = total
        if attempt == 1 and full_scale >= finite_scale:
            break
        scale = finite_scale if attempt == 0 else full_scale
    return best if best > 0 else 0.0


def projected_gap(
    terms: Terms,
    alpha: float,
    beta: Floats,
    gradient: Floats,
    squared_error: float,
    gram_rows: Callable[[Indices], Floats],
) -> float:
    """Return the gap at a point where the unpenalised columns need not be at their optimum.

    A dual point must be orthogonal to those columns, so the residual is projected off them first.
    What that removes is loss that refitting them would save, and is part of the gap. At alpha = 0
    it is the whole gap. `gram_rows(columns)` returns those rows of Z'Z.
    """
    held = np.where(gradient > 0, beta >= terms.upper, beta <= terms.lower)
    free = np.flatnonzero((alpha * (terms.l1 + terms.l2) == 0) & terms.movable & ~held)
    saved = 0.0
    if len(free):
        rows = gram_rows(free)
        step = least_squares(rows[:, free], gradient[free])
        saved = max(float(step @ gradient[free]), 0.0)
        gradient = gradient - step @ rows
        gradient[free] = 0.0
    left = max(squared_error - saved, 0.0)
    return saved / 2 + duality_gap(terms, alpha, beta, gradient, left, rounding_error(beta), np.inf)
