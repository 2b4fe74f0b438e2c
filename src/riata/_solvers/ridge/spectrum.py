"""Ridge through the columns: one decomposition serves every alpha and every target.

A basis W is found in which both the loss and the penalty are diagonal: W'GW = diag(loss) and
W'DW = diag(penalty), where G = Z'Z and D = diag(l2). Then

    beta(alpha) = W diag(1 / (loss + alpha penalty)) W' Z'y.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from riata._design import Design, MomentDesign, as_moments, as_rows, suits_moments
from riata._objective import Terms
from riata._runtime.arrays import EPSILON, Floats, Indices
from riata._runtime.decompositions import eigh, svd, truncated_svd
from riata._solvers.reduction import CRUSHING, RANK_TOLERANCE, reduced

# An eigendecomposition of a Gram matrix is trusted up to this condition number, alpha included.
TRUSTED_CONDITION = 1e10
# With only the moments to go on, an eigenvalue below this share of the largest is rounding.
GRAM_RANK_TOLERANCE = 1e-14
# Among dependent columns the penalty decides, and it would seize on their rounding errors if it
# ranged more widely than this. If the least penalised are dependent, they are raised to fit.
PENALTY_RANGE = 1e12
# A plain SVD loses the small singular values of columns whose lengths range more widely than this.
GRADED = 1e4
# Refinement stops after this many steps, or with the step that starts from this gap.
REFINEMENTS = 5
REFINED = 1e-14


@dataclass(frozen=True, eq=False)
class Spectrum:
    basis: Floats  # (columns, rank)
    loss: Floats
    penalty: Floats
    l2: Floats
    # W'Z'(y - Z beta) = (origins[target] - beta @ response) @ to_basis, to full precision.
    origins: Floats
    response: Floats
    to_basis: Floats

    @property
    def is_quick(self) -> bool:
        """Tell whether this is a plain eigendecomposition of the Gram matrix."""
        return self.to_basis is self.basis

    def filters(self, alphas: Floats) -> Floats:
        return 1 / (self.loss + alphas[:, None] * self.penalty)

    def solve(self, alphas: Floats, targets: Indices) -> tuple[Floats, Floats]:
        """Return beta and its gap for each (alpha, target), with iterative refinement.

        For a quadratic with slope g and Hessian H, the distance above the minimum is g'H^-1 g / 2.
        The gap is that from before the last refinement, which can only lower it.
        """
        filters, origins = self.filters(alphas), self.origins[targets]
        betas = ((self.origins @ self.to_basis)[targets] * filters) @ self.basis.T
        for _ in range(REFINEMENTS):
            slopes, shrinkage = origins - betas @ self.response, alphas[:, None] * self.l2 * betas
            if self.is_quick:
                slopes = (slopes - shrinkage) @ self.basis
            else:
                slopes = slopes @ self.to_basis - shrinkage @ self.basis
            betas += (slopes * filters) @ self.basis.T
            gaps = (slopes**2 * filters).sum(axis=1) / 2
            if gaps.max() <= REFINED:
                break
        if not self.is_quick:
            crushed = alphas[:, None] * self.l2 > CRUSHING
            gradients = (origins - betas @ self.response) @ self.response.T
            np.divide(gradients, alphas[:, None] * self.l2, out=betas, where=crushed)
        return betas, gaps

    def newton_step(self, alpha: float, slope: Floats) -> Floats:
        step = self.basis @ (slope @ self.basis / (self.loss + alpha * self.penalty))
        return np.where(alpha * self.l2 > CRUSHING, 0.0, step)


def spectrum_of(design: Design, terms: Terms, alphas: Floats) -> Spectrum:
    """Return a decomposition that is accurate at all of these alphas, by the cheapest way."""
    if suits_moments(design.rows) and (terms.l2[terms.movable] > 0).all():
        quick = design.remembered(_key(terms), lambda: _of_gram(as_moments(design), terms))
        if is_trusted(quick.loss, alphas.min()):
            return quick
    return careful_spectrum(design, terms, alphas.max())


def has_spectrum(design: Design, terms: Terms) -> bool:
    return design.remembers(_key(terms))


def _key(terms: Terms) -> tuple[str, bytes, bytes]:
    return "spectrum", terms.l2.tobytes(), terms.movable.tobytes()


def is_trusted(eigenvalues: Floats, alpha: float, condition: float = TRUSTED_CONDITION) -> bool:
    return not len(eigenvalues) or eigenvalues[-1] < condition * (eigenvalues[0] + alpha)


def _of_gram(design: MomentDesign, terms: Terms) -> Spectrum:
    movable = terms.movable
    stretch = 1 / np.sqrt(terms.l2[movable])
    gram = design.gram if movable.all() else design.gram[np.ix_(movable, movable)]
    loss, vectors = eigh(gram * stretch * stretch[:, None])
    basis = np.zeros((len(movable), len(loss)))
    basis[movable] = vectors * stretch[:, None]
    loss, penalty = np.maximum(loss, 0.0), np.ones(len(loss))
    return Spectrum(basis, loss, penalty, terms.l2, design.correlations, design.gram, basis)


def careful_spectrum(
    design: Design, terms: Terms, largest_alpha: float, any_basis: bool = False
) -> Spectrum:
    """Decompose a problem that is ill-conditioned, dependent, graded or partly unpenalised.

    Rank is decided first, from the singular values of Z, whose columns all have length 1. Where
    columns are dependent, the basis spans the solutions of least penalty. Where they are not, and
    only the fit at alpha = 0 is wanted, `any_basis` spares diagonalising the penalty.
    """
    movable = np.flatnonzero(terms.movable)
    values, right, origins = _singular_values(design, movable)
    rank, l2 = len(values), terms.l2[movable]
    if any_basis and rank == len(movable):
        vectors, penalty, rotation = right.T / values, np.zeros(rank), np.eye(rank)
    else:
        A = values[:, None] * right
        floor = l2.max() / max(1, largest_alpha * l2.max()) / PENALTY_RANGE
        weak = (l2 > 0) & (l2 < floor)
        spanned = len(truncated_svd(A[:, l2 < floor], RANK_TOLERANCE)[1]) if weak.any() else rank
        metric = np.where(weak, floor, l2) if spanned < min(rank, (l2 < floor).sum()) else l2
        vectors, penalty, rotation = _diagonalised(A, metric)
    basis, response = np.zeros((design.n_columns, len(penalty))), np.zeros((design.n_columns, rank))
    basis[movable], response[movable] = vectors, right.T * values
    return Spectrum(basis, np.ones(len(penalty)), penalty, terms.l2, origins, response, rotation)


def hidden_gaps(design: MomentDesign, l2: Floats, betas: Floats, targets: Indices) -> Floats:
    """Return what fits from moments alone may have lost in the directions that were called null.

    Exactly dependent columns leave no slope there. Nearly dependent ones do, and following it would
    gain at least slope^2 / 2 over the largest curvature that was dropped.
    """
    slopes = (design.correlations[targets] - betas @ design.gram - l2 * betas) * (betas != 0)
    dropped = (slopes**2 / (GRAM_RANK_TOLERANCE + l2)).sum(axis=1) / 2
    return np.asarray(dropped + EPSILON * np.abs(betas).sum(axis=1) ** 2)


def can_be_careful(design: Design) -> bool:
    """Tell whether `careful_spectrum` would do without making a large sparse X dense."""
    rows = design.rows
    return rows is None or not sparse.issparse(rows.X) or suits_moments(rows)


def _singular_values(design: Design, columns: Indices) -> tuple[Floats, Floats, Floats]:
    """Return S, V' and y'U of Z = U S V' on the chosen columns, without the null directions."""
    if design.rows is None:
        squares, vectors = eigh(as_moments(design).gram[np.ix_(columns, columns)])
        real = squares > GRAM_RANK_TOLERANCE * squares.max(initial=0.0)
        values, right = np.sqrt(squares[real]), vectors[:, real].T
        return values, right, design.correlations[:, columns] @ right.T / values
    rows = as_rows(design)
    Z, y = design.remembered("reduced", lambda: reduced(rows.block, rows.n_columns, rows.targets))
    right, values, left = truncated_svd(Z[:, columns].T, RANK_TOLERANCE)
    return values, right.T, y @ left.T


def _diagonalised(A: Floats, l2: Floats) -> tuple[Floats, Floats, Floats]:
    """Return W, the diagonal of W'DW, and the orthonormal A W, for an A of full row rank.

    The unpenalised columns take the directions that they span, free of charge. The others are
    decomposed in what is left, and the unpenalised ones then undo their side effects.
    """
    free = l2 == 0
    left, values, right = svd(A[:, free], full=True)
    count = int((values > RANK_TOLERANCE * values.max(initial=1.0)).sum())
    spanned, rest, inverse = left[:, :count], left[:, count:], right[:count].T / values[:count]
    stretch = 1 / np.sqrt(l2[~free])
    vectors, values, rotation = _graded_svd((rest.T @ A[:, ~free] * stretch).T)
    vectors = vectors * stretch[:, None] / values
    basis = np.zeros((len(l2), count + len(values)))
    basis[free, :count], basis[~free, count:] = inverse, vectors
    basis[free, count:] = -inverse @ (spanned.T @ A[:, ~free] @ vectors)
    return basis, np.hstack([np.zeros(count), values**-2]), np.hstack([spanned, rest @ rotation])


def _graded_svd(tall: Floats) -> tuple[Floats, Floats, Floats]:
    """Return U, S and V, by Jacobi's method if the rows' lengths differ widely."""
    lengths = linalg.norm(tall, axis=1)
    lengths = lengths[lengths > 0]
    if len(lengths) and lengths.max() > GRADED * lengths.min():
        # joba=2 asks for full pivoting, and jobr=0 and jobp=0 keep the smallest values as they are.
        values, left, right, work, _, failed = linalg.lapack.dgejsv(tall, joba=2, jobr=0, jobp=0)
        if not failed:
            real = values > 0
            return left[:, real], values[real] * (work[1] / work[0]), right[:, real]
    left, values, right = truncated_svd(tall, 0.0)
    return left, values, right.T
