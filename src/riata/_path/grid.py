"""The alphas of a path."""

from collections.abc import Callable
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from riata._design import Design
from riata._objective import Penalty, Terms, checked_alphas
from riata._path.groups import GroupProblem
from riata._path.walk import path_start
from riata._runtime.arrays import Floats

MOST_ALPHAS = 1_000_000
# At the top of a ridge grid, every direction is shrunk to under 1 / this of its size.
RIDGE_SHRINKAGE = 100.0


def alpha_grid(
    design: Design, penalty: Penalty, alphas: ArrayLike = 100, eps: float = 1e-3, target: int = 0
) -> Floats:
    """Return the given alphas in falling order, or that many, log-spaced over the useful range.

    With an L1 term the range runs from the alpha that zeroes every coefficient to `eps` times it.
    """

    def ends() -> tuple[float, float]:
        if penalty.l1_ratio == 0:
            return ridge_range(penalty.terms(design, target), eps)
        if penalty.is_separable and not penalty.groups.joins_outputs:
            start = path_start(design, penalty.terms(design, target), target)
        else:
            start = GroupProblem(design, penalty, target).top()
        top = start.alpha or 1.0  # If nothing can enter, any will do.
        return top, top * eps

    return grid_between(alphas, eps, ends)


def grid_between(alphas: ArrayLike, eps: float, ends: Callable[[], tuple[float, float]]) -> Floats:
    """Check the caller's alphas or count. Only a count needs the `ends` of the range."""
    if not isinstance(alphas, Integral):
        return np.sort(checked_alphas(alphas, "alphas"))[::-1].copy()
    count = int(alphas)
    if not 1 <= count <= MOST_ALPHAS:
        raise ValueError(
            f"alphas must be a list, or a count from 1 to {MOST_ALPHAS:,}; not {count}."
        )
    if not (isinstance(eps, Real) and 0 < eps <= 1):
        raise ValueError(f"eps must be above 0 and at most 1, not {eps!r}.")
    top, bottom = ends()
    return np.asarray(top * (bottom / top) ** np.linspace(0, 1, count))


def ridge_range(terms: Terms, eps: float) -> tuple[float, float]:
    """Return alphas from one that leaves almost nothing to one that shrinks almost nothing.

    Ridge halves a direction when alpha equals its eigenvalue in D^-1/2 G D^-1/2. That matrix has
    the diagonal 1 / l2, whose sum bounds the largest eigenvalue. Eigenvalues are squared lengths,
    so the range ends at eps^2 times the smallest entry.
    """
    variances = 1 / terms.l2[terms.l2 > 0] if terms.l2.any() else np.ones(1)
    return RIDGE_SHRINKAGE * float(variances.sum()), eps**2 * float(variances.min())
