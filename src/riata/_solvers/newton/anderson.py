"""Anderson's acceleration: the best mix of the latest points, from which a step then starts.

On a quadratic it is conjugate gradients, so it makes up for a curvature that is old. For
an iteration that has no gradients, see `_solvers/mixing.py`.
"""

from collections.abc import Sequence

import numpy as np

from riata._objective import GroupTerms, Terms
from riata._runtime.arrays import Floats
from riata._runtime.compiled import kernel
from riata._solvers.newton.goal import Goal, Point

# An earlier point is left out of the mix if it adds less than this share of a new direction.
NEW_DIRECTION = 1e-7


def best_mix(goal: Goal, point: Point, history: Sequence[Point]) -> tuple[Floats, Floats]:
    """Return its coefficients and gradient."""
    if not history:
        return point.beta, point.gradient
    terms, alpha, size = goal.terms, goal.alpha, len(point.beta)
    betas = np.array([point.beta, *(each.beta for each in history)])
    pulled = gradients = np.array([point.gradient, *(each.gradient for each in history)])
    if isinstance(terms, GroupTerms):
        pulled = gradients - betas * [terms.bends(alpha, beta) for beta in betas]
    system, mixed = np.empty((len(history), len(history) + 2)), np.empty((2, size))
    _mix(terms.separable, alpha, betas, gradients, pulled, np.empty((2, size)), system, mixed)
    return mixed[0], mixed[1]


@kernel
def _mix(
    terms: Terms,
    alpha: float,
    betas: Floats,
    gradients: Floats,
    pulled: Floats,
    scratch: Floats,
    system: Floats,
    out: Floats,
) -> None:
    """Set `out` to the mix of the points, and of their gradients, that is best on the first's face.

    With steps S from the first point and changes Y in the slope, the weights w solve
    S'Y w = S' slope. `pulled` has the gradients less the pull of any norms.
    """
    beta, gradient, count = betas[0], pulled[0], len(betas) - 1
    step, slope = scratch[0], scratch[1]
    for j in range(len(beta)):
        l1 = terms.l1[j] if beta[j] > 0 else -terms.l1[j]
        slope[j] = gradient[j] - alpha * (l1 + terms.l2[j] * beta[j])
        out[0, j], out[1, j] = beta[j], gradients[0, j]
    for a in range(count):
        pull = 0.0
        for j in range(len(beta)):
            is_free = beta[j] != 0 and terms.lower[j] < beta[j] < terms.upper[j]
            step[j] = betas[a + 1, j] - beta[j] if is_free else 0.0
            pull += step[j] * slope[j]
        system[a, count] = pull
        for b in range(count):
            other, theirs, bend = betas[b + 1], pulled[b + 1], 0.0
            for j in range(len(beta)):
                ridge = alpha * terms.l2[j] * (other[j] - beta[j])
                bend += step[j] * (gradient[j] - theirs[j] + ridge)
            system[a, b] = bend
        system[a, count + 1] = abs(system[a, a])
    used = 0
    while used < count and system[used, used] > NEW_DIRECTION * system[used, count + 1]:
        for a in range(used + 1, count):
            share = system[a, used] / system[used, used]
            for b in range(used, count + 1):
                system[a, b] -= share * system[used, b]
        used += 1
    for a in range(used - 1, -1, -1):
        weight = system[a, count] / system[a, a]
        for earlier in range(a):
            system[earlier, count] -= weight * system[earlier, a]
        for j in range(len(beta)):
            out[0, j] += weight * (betas[a + 1, j] - beta[j])
            out[1, j] += weight * (gradients[a + 1, j] - gradients[0, j])
