"""The normal equations by conjugate gradients, for a sparse X too large to factorise either way."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from riata._design import Design
from riata._objective import Terms, projected_gap
from riata._runtime.arrays import Floats
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.working_set import WorkingSet

# The equations count as solved when their residual is this share of their right-hand side.
SOLVED = 1e-13
# The residual that the iteration keeps drifts from the true one, which is allowed this much.
CONFIRMED = 10 * SOLVED
# In exact arithmetic one step for each column would do. Rounding delays that.
STEPS_PER_COLUMN = 10


def conjugate_gradient(
    design: Design, terms: Terms, alphas: Floats, target: int
) -> tuple[Floats, Floats]:
    """Solve (Z'Z + alpha D) beta = Z'y for each alpha, starting from the solution before."""
    working = WorkingSet(design, target, terms, np.flatnonzero(terms.movable))
    betas, gaps = np.zeros((len(alphas), design.n_columns)), np.empty(len(alphas))
    for row, alpha in enumerate(alphas):
        gaps[row] = _solve(working, alpha)
        betas[row, working.index] = working.beta
    return betas, gaps


def _solve(working: WorkingSet, alpha: float) -> float:
    columns, l2, shape = working.columns, working.terms.l2, (working.size, working.size)

    def multiply(beta: Floats) -> Floats:
        stop_if_cancelled()
        return columns.gradients(columns.combine(beta)) + alpha * l2 * beta

    # At alpha = 0, scaling by the penalty leads from 0 to the solution of least norm.
    diagonal = 1 + alpha * l2 if alpha or not l2.all() else l2
    beta, unfinished = cg(
        LinearOperator(shape, multiply, dtype=np.float64),
        working.correlations,
        working.beta if alpha else None,
        rtol=SOLVED,
        maxiter=STEPS_PER_COLUMN * working.size,
        M=LinearOperator(shape, lambda slope: slope / diagonal, dtype=np.float64),
    )
    working.beta = beta
    gradient = columns.gradients(working.state(beta))
    squared_error = working.squared_error(beta, gradient)
    slope = gradient - alpha * l2 * beta
    if not unfinished and slope @ slope <= CONFIRMED**2 * (1 + beta @ beta):
        return float(slope @ slope) / 2  # The conditions hold to rounding.
    if not alpha:
        return squared_error / 2
    return projected_gap(working.terms, alpha, beta, gradient, squared_error, working.gram_rows)
