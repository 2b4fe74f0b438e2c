"""The normal equations, (Z'Z + alpha D) beta = Z'y, by the cheapest way that is accurate."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from riata._design import Design, RowDesign, as_moments, as_rows, suits_moments
from riata._objective import Terms
from riata._runtime.arrays import Floats, Indices
from riata._runtime.threads import blas_for
from riata._solvers.ridge.conjugate_gradient import conjugate_gradient
from riata._solvers.ridge.row_system import dominant_columns, row_system_of
from riata._solvers.ridge.scaled_cholesky import ScaledCholesky
from riata._solvers.ridge.spectrum import (
    Spectrum,
    can_be_careful,
    careful_spectrum,
    has_spectrum,
    hidden_gaps,
    is_trusted,
    spectrum_of,
)

# An eigendecomposition costs about as much as this many Cholesky factorisations.
FEW_ALPHAS = 8
# BLAS's threads pay for one of those only when its side is this many times as long.
CHOLESKY_SIDES = 3
# An unrefined solve is trusted up to this condition number, where it has seven digits left.
TRUSTED_CONDITION = 1e9
# Beyond these condition numbers, with and without a penalty, polishing against X gains digits.
POLISH_RIDGE = 1e7
POLISH_LEAST_SQUARES = 1e3
# With more rows than this, conjugate gradients on a sparse X beat factorising a dense XX'.
FEW_SPARSE_ROWS = 2_000
# A sparse X of at most this many cells may be decomposed like a dense one if it is delicate.
SMALL_ENOUGH = 1 << 22


class Solved(NamedTuple):
    betas: Floats
    gaps: Floats
    # (alpha, slope) -> H^-1 slope, if the solutions would gain from being polished against X.
    newton_step: Callable[[float, Floats], Floats] | None = None


def normal_equations(design: Design, terms: Terms, alphas: Floats, targets: Indices) -> Solved:
    """Solve one problem for each (alpha, target). At alpha = 0 give the solution of least norm."""
    if not terms.movable.any():
        return Solved(np.zeros((len(alphas), design.n_columns)), np.zeros(len(alphas)))
    few = len(np.unique(alphas)) <= FEW_ALPHAS and not has_spectrum(design, terms)
    with blas_for(min(design.n_rows, design.n_columns) // (CHOLESKY_SIDES if few else 1)):
        return _cheapest(design, terms, alphas, targets, few)


def _cheapest(design: Design, terms: Terms, alphas: Floats, targets: Indices, few: bool) -> Solved:
    solved, wide = None, design.rows is not None and design.n_rows < design.n_columns
    if suits_moments(design.rows) and few:
        solved = _through_columns(design, terms, alphas, targets)
    if not solved and (wide or not suits_moments(design.rows)) and _suits_row_system(design):
        through_rows = _through_rows_singly if few else _through_rows
        solved = through_rows(as_rows(design), terms, alphas, targets)
    if not solved and suits_moments(design.rows) and not few:
        return _through(design, spectrum_of(design, terms, alphas), alphas, targets)
    if solved:
        return solved
    if can_be_careful(design) or design.n_rows * design.n_columns <= SMALL_ENOUGH:
        spectrum = careful_spectrum(design, terms, alphas.max(), any_basis=not alphas.any())
        return _through(design, spectrum, alphas, targets)
    return Solved(*conjugate_gradient(design, terms, alphas, targets))


def _through(design: Design, spectrum: Spectrum, alphas: Floats, targets: Indices) -> Solved:
    least = alphas.min()
    plain = spectrum.is_quick and least and is_trusted(spectrum.loss, least, POLISH_RIDGE)
    betas, gaps = spectrum.solve(alphas, targets)
    if design.rows is None and not spectrum.is_quick:
        gaps = gaps + hidden_gaps(as_moments(design), spectrum.l2 * alphas[:, None], betas, targets)
    return Solved(betas, gaps, None if plain else spectrum.newton_step)


def _suits_row_system(design: Design) -> bool:
    assert design.rows is not None
    most_rows = FEW_SPARSE_ROWS if sparse.issparse(design.rows.X) else design.n_columns
    return design.n_rows <= most_rows


def _through_columns(
    design: Design, terms: Terms, alphas: Floats, targets: Indices
) -> Solved | None:
    moments, movable = as_moments(design), np.flatnonzero(terms.movable)
    gram = moments.gram
    if len(movable) < len(gram):
        gram = gram[np.ix_(movable, movable)]
    betas, gaps = np.zeros((len(alphas), design.n_columns)), np.empty(len(alphas))
    delicate: dict[float, ScaledCholesky] = {}
    for alpha in np.unique(alphas):
        l2, own = alpha * terms.l2[movable], np.flatnonzero(alphas == alpha)
        factor = ScaledCholesky(gram, l2)
        if factor.condition > TRUSTED_CONDITION:
            return None
        if factor.condition > (POLISH_RIDGE if alpha else POLISH_LEAST_SQUARES):
            delicate[alpha] = factor
        right = moments.correlations[np.ix_(targets[own], movable)]
        betas[np.ix_(own, movable)] = solution = factor.solve(right)
        slopes = right - solution @ gram - l2 * solution
        gaps[own] = np.abs((slopes * factor.solve(slopes)).sum(axis=1)) / 2
    return Solved(betas, gaps, partial(_step, delicate, movable) if delicate else None)


def _step(
    factors: dict[float, ScaledCholesky], movable: Indices, alpha: float, slope: Floats
) -> Floats:
    step = np.zeros(len(slope))
    if alpha in factors:
        step[movable] = factors[alpha].solve(slope[movable])
    return step


def _through_rows(
    design: RowDesign, terms: Terms, alphas: Floats, targets: Indices
) -> Solved | None:
    system = row_system_of(design, terms)
    if not is_trusted(system.eigen[0], alphas.min(), TRUSTED_CONDITION):
        return None
    return Solved(*system.betas(system.duals(alphas, targets), alphas, targets))


def _through_rows_singly(
    design: RowDesign, terms: Terms, alphas: Floats, targets: Indices
) -> Solved | None:
    """Factorise M = K + alpha I at each alpha, with any dominant columns B kept out of K.

    Their coefficients solve (B'M^-1 B + D) beta = B'M^-1 y, and the others fit what they leave.
    """
    dominant = dominant_columns(terms, design.n_rows)
    system = row_system_of(design, terms.without(dominant))
    columns = design.take(np.flatnonzero(dominant)).block().T
    B = system.projected(columns)
    duals, apart = np.empty((len(alphas), design.n_rows)), np.empty((len(alphas), len(B)))
    for alpha in np.unique(alphas):
        own, factor = alphas == alpha, ScaledCholesky(system.products, alpha)
        y = system.targets[targets[own]]
        if factor.condition > TRUSTED_CONDITION:
            return None
        if len(B):
            solved = factor.solve(B)
            small = ScaledCholesky(solved @ B.T, terms.l2[dominant])
            if small.condition > TRUSTED_CONDITION:
                return None
            apart[own] = small.solve(y @ solved.T)
        duals[own] = factor.solve(y - apart[own] @ B)
    betas, gaps = system.betas(duals, alphas, targets, apart @ columns)
    betas[:, dominant] = apart
    return Solved(betas, gaps)
