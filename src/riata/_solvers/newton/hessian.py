"""Steering by an explicit Hessian: each step is a least-squares problem for the exact active set.

The Hessian and its Cholesky factor serve many steps and many alphas. Two things keep them useful as
they age. They are rescaled by the rows' mean curvature. And each step starts from the best mix of
the latest points.
"""

import math
from collections.abc import Sequence

import numpy as np

from riata._objective import Terms
from riata._runtime.arrays import EPSILON, Floats, Indices
from riata._runtime.compiled import kernel
from riata._solvers.least_squares.active_set import DOUBTFUL_PIVOT
from riata._solvers.least_squares.gram_model import GramModel
from riata._solvers.newton.anderson import best_mix
from riata._solvers.newton.goal import Goal, Point, Verdict
from riata._solvers.newton.steering import Age, Steering

# An entry whose rows have no curvature left gets this share of the largest.
LEAST_CURVATURE = 1e-16
# The mean curvature rescales a Hessian by no more than this factor.
MOST_RESCALING = 10.0
# The factor includes the L2 term, and is kept while that term is within this ratio of the true one.
# With few entries it costs little, and is always made anew.
L2_DRIFT, FEW_ENTRIES = 1.2, 64
# The pull of Levenberg and Marquardt, as a share of an entry's curvature. It falls with the
# violation, so that it does not slow the last steps, but stays above the Hessian's rounding.
PULL, LEAST_PULL, MOST_PULL = 1e-5, 1e-12, 1e-7
# An entry that has less than this of its size left, as a column that is constant within each of
# Cox's strata does, has only rounding for a slope. It is held where it is.
NO_EFFECT = 1e-9
TINY = 1e-150


class Hessian:
    """The result of `gram_of`, with a unit diagonal, as the active set expects of Z'Z."""

    def __init__(self, products: Floats, age: Age) -> None:
        sizes, self.gram, self.age = products[-1], products[:-1], age
        sums = age.origin.sums
        least = max(LEAST_CURVATURE * sizes.max(), TINY)
        empty = np.flatnonzero(sizes < least)
        self.gram[empty, empty] = sizes[empty] = least
        self.roots: Floats = np.sqrt(sizes)
        self.gram /= self.roots
        self.gram /= self.roots[:, None]
        # What the length of y is to least squares.
        self.length = max(sums.residual / math.sqrt(max(sums.curvature, sizes.mean())), TINY)

    def rescaling(self, point: Point) -> float:
        """Return how the rows' mean curvature has changed since it was taken."""
        then = self.age.origin.sums.curvature
        if not then > 0:
            return 1.0
        return min(max(point.sums.curvature / then, 1 / MOST_RESCALING), MOST_RESCALING)


@kernel
def _pose(
    terms: Terms,
    alpha: float,
    beta: Floats,
    gradient: Floats,
    units: Floats,
    scale: float,
    gram: Floats,
    scaled: Terms,
    correlations: Floats,
) -> None:
    """State the model around `beta` as least squares in beta / units, and divided by `scale`."""
    for j in range(len(beta)):
        slope = (gradient[j] - alpha * terms.l2[j] * beta[j]) * units[j] / scale
        correlations[j] = slope + scaled.l2[j] * beta[j] / units[j]
        scaled.l1[j] = alpha * terms.l1[j] * units[j] / scale
    for k in range(len(beta)):
        if beta[k] != 0:
            row, value = gram[k], beta[k] / units[k]
            for j in range(len(beta)):
                correlations[j] += value * row[j]


@kernel
def _unscale(terms: Terms, scaled: Terms, solution: Floats, units: Floats, out: Floats) -> None:
    for j in range(len(out)):
        value = solution[j] * units[j]
        value = terms.lower[j] if solution[j] <= scaled.lower[j] else value
        out[j] = terms.upper[j] if solution[j] >= scaled.upper[j] else value


class HessianSteering(Steering):
    """One fit's use of a Hessian, which others may share. It keeps the active set between steps."""

    def __init__(self, hessian: Hessian, goal: Goal, point: Point) -> None:
        beta, violation = point.beta, goal.verdict(point).violation
        self.hessian, self.age, size = hessian, hessian.age, len(beta)
        terms = goal.terms.separable
        self._units = units = hessian.length / hessian.roots
        self._scaled = Terms(
            np.empty(size), np.zeros(size), terms.lower / units, terms.upper / units
        )
        self._ridge: Floats | None = terms.l2 / hessian.roots**2 if terms.l2.any() else None
        self._ridge_strength = 0.0

        # Entries with no L1 term would all enter, so they start active. They may be dependent. A
        # pull back to where the step starts then makes it the shortest of the equally good.
        smooth, sums = terms.l1 == 0, self.age.origin.sums
        self._pull = LEAST_PULL  # More would hold up the lasso's swaps among dependent entries.
        if smooth.all():
            self._pull = min(max(PULL * violation / (sums.residual or 1.0), LEAST_PULL), MOST_PULL)
        self._pulls = np.where(hessian.gram.diagonal() < NO_EFFECT, 1.0, smooth * self._pull)
        self._scaled.l2[:] = self._pulls
        signs = terms.free_signs(beta)
        signs[smooth & (beta == 0) & (terms.lower < 0) & (terms.upper > 0)] = 1.0
        self._model = GramModel(hessian.gram, self._scaled, beta / units, signs)

    def step(self, goal: Goal, point: Point, verdict: Verdict, history: Sequence[Point]) -> Floats:
        return self.guess(goal, point, *best_mix(goal, point, history))

    def guess(self, goal: Goal, point: Point, beta: Floats, gradient: Floats) -> Floats:
        hessian = self.hessian
        terms, ratio = goal.terms.separable, hessian.rescaling(point)
        if self._ridge is not None:
            self._follow_ridge(self._ridge, goal.alpha / ratio)
        model = (hessian.gram, self._scaled, self._model.correlations)
        _pose(terms, goal.alpha, beta, gradient, self._units, ratio * hessian.length**2, *model)
        result = np.empty(len(beta))
        _unscale(terms, self._scaled, self._model.minimum(), self._units, result)
        return result

    def _follow_ridge(self, ridge: Floats, strength: float) -> None:
        known = self._ridge_strength
        drift = L2_DRIFT if len(self._model.pivots) > FEW_ENTRIES else 1.0
        if not known / drift <= strength <= known * drift:
            self._model.set_l2(strength * ridge + self._pulls)
            self._ridge_strength = strength

    @property
    def understatement(self) -> float:
        """Along near-copies the pull stands in for a curvature that may be as low as rounding."""
        pivots = self._model.pivots
        is_doubtful = pivots.min(initial=1.0) ** 2 < max(DOUBTFUL_PIVOT, 10 * self._pull)
        return self._pull / EPSILON if is_doubtful else 1.0

    def matrix(self, places: Indices) -> Floats:
        roots = self.hessian.roots[places] / math.sqrt(max(self.age.origin.sums.curvature, TINY))
        return np.asarray(self.hessian.gram[np.ix_(places, places)] * roots * roots[:, None])
