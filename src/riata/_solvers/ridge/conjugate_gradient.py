"""The normal equations by conjugate gradients, for a sparse X too large to factorise either way.

The preconditioner is a diagonal. Once that has cost as much as eliminating the dummies would, the
elimination takes its place, and serves for the next alphas too until it has cost as much again.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from riata._design import Design, as_rows
from riata._design.gram import SparseGramDesign
from riata._design.sparse import SparseDesign
from riata._objective import Terms, projected_gap
from riata._runtime.arrays import Floats, Indices
from riata._runtime.threads import serial_blas, stop_if_cancelled
from riata._solvers.ridge.dummies import Dummies, Elimination, dummies_of
from riata._solvers.working_set import WorkingSet

# The equations count as solved when their residual is this share of their right-hand side.
SOLVED = 1e-13
# The residual that the iteration keeps drifts from the true one, which is allowed this much.
CONFIRMED = 10 * SOLVED
# In exact arithmetic one step for each column would do. Rounding delays that.
STEPS_PER_COLUMN = 10
# Scaling by Z'Z's whole diagonal scatters the many eigenvalues that the penalty alone sets. So that
# diagonal counts this many times less or, with this many columns to a row, far less again.
DAMPING, WIDE = 10, 2
# Columns whose squares are this many times the median may be in other units, and count as no more.
USUAL_SIZE = 50
# A step also moves along dependent columns, where only the penalty can bring it back. A weaker one
# than this, on the median column, cannot. So that fit starts from this one, and has little to move.
FAINT_PENALTY = 1e-8
# Most fits end within this many steps, and never look for dummies.
FIRST_STEPS = 200
# Costs, in reads of one stored value: of a step beyond its reads, and of each column in it; then of
# an elimination, times the square and the cube of its side.
STEP_OVERHEAD, COLUMN_COST = 50_000, 8
SQUARE_COST, CUBE_COST = 10, 0.008


def conjugate_gradient(
    design: Design, terms: Terms, alphas: Floats, targets: Indices
) -> tuple[Floats, Floats]:
    """Solve (Z'Z + alpha D) beta = Z'y for each (alpha, target), from that target's last beta."""
    assert isinstance(design, SparseDesign | SparseGramDesign)
    system, latest = _System(design, terms), dict[int, tuple[float, Floats]]()
    betas, gaps = np.zeros((len(alphas), design.n_columns)), np.empty(len(alphas))
    faint = FAINT_PENALTY / np.median(terms.l2[terms.l2 > 0]) if terms.l2.any() else 0.0
    with serial_blas():
        for row, (alpha, target) in enumerate(zip(alphas, targets.tolist(), strict=True)):
            earlier = np.inf
            if alpha and target in latest:
                earlier, betas[row] = latest[target]
            if 0 < alpha < faint < earlier:
                system.solve(faint, target, betas[row])
            gaps[row], latest[target] = system.solve(alpha, target, betas[row]), (alpha, betas[row])
    return betas, gaps


class _System:
    """Vectors here have every column. Those that may not move stay at 0."""

    def __init__(self, design: SparseDesign | SparseGramDesign, terms: Terms) -> None:
        self._design, self._terms, self._movable = design, terms, terms.movable.astype(np.float64)
        self._held = np.flatnonzero(~terms.movable)
        self._elimination: Elimination | None = None
        self._patience: float = FIRST_STEPS

    def solve(self, alpha: float, target: int, beta: Floats) -> float:
        """Move `beta` to the solution, and return its gap."""
        right = self._design.correlations[target] * self._movable
        penalties = alpha * self._terms.l2
        most = STEPS_PER_COLUMN * len(beta)
        slope = right - self._times(beta, penalties) if beta.any() else right.copy()
        steps = _Steps(beta, slope, self._preconditioner(alpha))
        may_renew, wanted = alpha > 0, SOLVED**2 * float(right @ right)
        while (unfinished := slope @ slope > wanted) and steps.count < most:
            stop_if_cancelled()
            if may_renew and steps.count >= self._patience and self._renewed(alpha):
                may_renew, steps = False, _Steps(beta, slope, self._preconditioner(alpha))
            if not steps.take(self._times(steps.direction, penalties)):
                break
        slope = right - self._times(beta, penalties)
        if not unfinished and slope @ slope <= CONFIRMED**2 * (1 + beta @ beta):
            return float(slope @ slope) / 2  # The conditions hold to rounding.
        return self._gap(alpha, target, beta)

    def _times(self, beta: Floats, penalties: Floats) -> Floats:
        product = self._design.gram_times(beta)
        product[self._held] = 0.0
        product += penalties * beta
        return product

    @cached_property
    def _dummies(self) -> Dummies:
        return dummies_of(as_rows(self._design), self._terms)

    def _renewed(self, alpha: float) -> bool:
        """Change the preconditioner, if the steps so far have cost as much as an elimination.

        Where that cannot be trusted at this alpha, the change is back to the diagonal.
        """
        design, side = self._design, self._dummies.side
        step = STEP_OVERHEAD + design.stored + COLUMN_COST * design.n_columns
        worth = (SQUARE_COST * side**2 + CUBE_COST * side**3) / step
        if self._elimination:  # Then a step also solves with the factor.
            worth *= step / (step + side**2)
        if not self._dummies.can_be_eliminated:
            worth = np.inf
        if worth > self._patience:
            self._patience = worth
            return False
        self._elimination = self._dummies.eliminated(alpha)
        self._patience = worth if self._elimination else FIRST_STEPS
        return True

    def _preconditioner(self, alpha: float) -> Callable[[Floats], Floats]:
        if alpha and self._elimination:
            return self._by_elimination
        l2 = self._terms.l2
        if alpha:
            diagonal = alpha * l2 + 1 / self._damping(alpha)
        else:  # Scaling by the penalty leads from 0 to the solution of least norm.
            diagonal = l2 + ~self._terms.movable if l2[self._terms.movable].all() else np.ones(1)
        scaling = self._movable / diagonal
        return lambda slope: slope * scaling

    def _by_elimination(self, slope: Floats) -> Floats:
        assert self._elimination is not None
        step, columns = np.zeros(len(slope)), self._dummies.columns
        step[columns] = self._elimination.newton_step(slope[columns])
        return step

    def _damping(self, alpha: float) -> float:
        """For a wide X, that is a few times the mean eigenvalue of Z D^-1 Z' / alpha."""
        design, l2 = self._design, self._terms.l2
        if design.n_columns < WIDE * design.n_rows or not l2.any():
            return DAMPING
        sizes = 1 / (alpha * l2[l2 > 0])
        usual = np.minimum(sizes, USUAL_SIZE * np.median(sizes))
        return max(DAMPING, 4 * float(usual.sum()) / design.n_rows)

    def _gap(self, alpha: float, target: int, beta: Floats) -> float:
        working = WorkingSet(self._design, target, self._terms, np.flatnonzero(self._movable))
        beta = beta[working.index]
        gradient = working.columns.gradients(working.state(beta))
        squared_error = working.squared_error(beta, gradient)
        if not alpha:
            return squared_error / 2
        return projected_gap(working.terms, alpha, beta, gradient, squared_error, working.gram_rows)


class _Steps:
    """Preconditioned conjugate gradients, which change `beta` and its `slope` in place."""

    def __init__(self, beta: Floats, slope: Floats, scaled: Callable[[Floats], Floats]) -> None:
        self._beta, self._slope, self._scaled = beta, slope, scaled
        self.direction, self.count = scaled(slope), 0
        self._size = float(slope @ self.direction)

    def take(self, product: Floats) -> bool:
        """Step along `direction`, given the matrix times that. Return whether that was possible."""
        curvature = float(self.direction @ product)
        if not (curvature > 0 and self._size > 0):
            return False
        blas.daxpy(self.direction, self._beta, a=self._size / curvature)
        blas.daxpy(product, self._slope, a=-self._size / curvature)
        scaled, before = self._scaled(self._slope), self._size
        self._size = float(self._slope @ scaled)
        self.direction = blas.daxpy(self.direction, scaled, a=self._size / before)
        self.count += 1
        return True
