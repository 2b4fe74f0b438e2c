"""Fits with neither an L1 term nor bounds: the normal equations, polished against X if delicate."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from riata._design import Design
from riata._objective import Penalty, Terms
from riata._path.fits import Fits
from riata._path.settings import Settings
from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, Indices, slices
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.ridge.normal import normal_equations
from riata._solvers.solutions import Solutions

POLISHING_STEPS = 3
# Extended precision does not vectorise. Polishing is left out if it would read more cells than
# this in a step, a tenth of a second's worth: the fit already has all the digits that QR gives.
MOST_POLISHED_CELLS = 2e7


def ridge_terms(design: Design, penalty: Penalty) -> tuple[Terms, float]:
    """Return the penalty as pure ridge, and the share of alpha that it really gets.

    Where that share is 0 the terms still matter: they are the norm of the least-norm solution.
    """
    terms = replace(penalty, l1_ratio=0.0).terms(design)
    if terms.l2.any():
        return terms, 1 - penalty.l1_ratio
    norm = Penalty(0.0, standardize=penalty.standardize).terms(design).l2
    return terms._replace(l2=norm * terms.movable), 0.0


def solve_quadratic(design: Design, settings: Settings, alphas: Floats, targets: Indices) -> Fits:
    terms, share = ridge_terms(design, settings.penalty)
    betas, gaps, newton_step = normal_equations(design, terms, alphas * share, targets)
    solutions = Solutions.direct(betas, gaps, "normal")
    fits = Fits.of(design, settings, alphas, targets, np.arange(design.n_columns), solutions)
    if newton_step and design.rows and betas.size * design.n_rows <= MOST_POLISHED_CELLS:
        for row, (alpha, target) in enumerate(zip(alphas * share, targets, strict=True)):
            fits.values[row], fits.intercepts[row] = _polished(
                design, terms, alpha, target, fits.values[row], newton_step
            )
    return fits


def _polished(
    design: Design,
    terms: Terms,
    alpha: float,
    target: int,
    start: Floats,
    newton_step: Callable[[float, Floats], Floats],
) -> tuple[Floats, float]:
    """Refine a fit with residuals from the caller's own X and y, in extended precision.

    This removes the rounding of centring and scaling too. A step is kept only if the next is less.
    """
    rows, y_scale = design.rows, design.y_scales[target]
    assert rows is not None
    X = rows.X.tocsr() if sparse.issparse(rows.X) else rows.X
    means, y_mean = design.means.astype(np.longdouble), np.longdouble(design.y_means[target])
    weights = rows.kept_weights.astype(np.longdouble)
    shares, coefs, shift = weights / weights.sum(), start.astype(np.longdouble), np.longdouble(0)
    best, smallest = (start, float(y_mean - means @ coefs)), np.inf
    for _ in range(POLISHING_STEPS + 1):
        products, mean_residual = np.zeros_like(coefs), np.longdouble(0)
        for part in slices(design.n_rows, CACHE_BLOCK_VALUES // design.n_columns):
            stop_if_cancelled()
            index = rows.index(part)
            block = (X[index].toarray() if sparse.issparse(X) else X[index]) - means
            weighted = shares[part] * (rows.y[index, target] - y_mean - shift - block @ coefs)
            products += weighted @ block
            mean_residual += weighted.sum()
        if design.fit_intercept:
            shift += mean_residual
        shrinkage = alpha * terms.l2 * design.standard(coefs.astype(np.float64), target)
        slope = (products * design.inverse_scales / y_scale - shrinkage).astype(np.float64)
        step = newton_step(alpha, slope)
        if not step @ step < smallest:
            break
        best = coefs.astype(np.float64), float(y_mean + shift - means @ coefs)
        smallest = float(step @ step)
        coefs = coefs + step * y_scale * design.inverse_scales
    return best
