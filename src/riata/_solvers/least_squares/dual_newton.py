"""Newton's method on the residual, for an elastic net with more active columns than rows.

With l2 > 0 the residual r fixes the coefficients: beta_j(r) = soft(z_j.r, l1_j) / l2_j, clipped to
the bounds. The optimum is where r = y - Z beta(r). That equation is piecewise linear, with the
rows x rows Jacobian I + sum_j z_j z_j' / l2_j over the free columns, so Newton's method ends
exactly once it has found them. The duality gap is 1/2 |r - y + Z beta(r)|^2.
"""

from functools import partial

import numpy as np
from scipy import linalg

from riata._runtime.arrays import Floats, Mask
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.working_set import WorkingSet

MOST_STEPS = 50
MOST_HALVINGS = 40
# A gap this small is rounding.
FINISHED = 1e-24


class DualNewton:
    """Keeps sum_j z_j z_j' / l2_j between steps and alphas, since few columns change."""

    def __init__(self, working: WorkingSet) -> None:
        self._working = working
        self._counted = np.zeros(working.design.n_columns, dtype=bool)
        self._products = np.zeros((working.design.n_rows,) * 2)

    def solve(self, alpha: float) -> float:
        """Move `working.beta` to the optimum and return its gap, or infinity on failure."""
        working, Z, y = self._working, self._working.columns.values, self._working.origin
        terms = working.terms
        respond = partial(terms.best_response, alpha, curvature=0.0)

        def dual(residual: Floats, gradient: Floats, beta: Floats) -> float:
            return float(residual @ (y - residual / 2) - gradient @ beta) + terms.value(alpha, beta)

        residual = working.state(working.beta)
        gradient = Z @ residual
        beta, exact = respond(gradient), False
        for _ in range(MOST_STEPS):
            stop_if_cancelled()
            mismatch = working.state(beta) - residual
            gap = float(mismatch @ mismatch) / 2
            if exact or gap <= FINISHED:
                working.beta = beta
                return gap
            jacobian = self._products_of(terms.free_signs(beta) != 0) / alpha
            jacobian.flat[:: len(y) + 1] += 1.0
            factor, failed = linalg.lapack.dpotrf(jacobian.T, lower=1, overwrite_a=1, clean=0)
            if failed:
                break
            step = linalg.lapack.dpotrs(factor, mismatch, lower=1)[0]
            turn, before, start = Z @ step, dual(residual, gradient, beta), beta
            for halving in range(MOST_HALVINGS):
                beta = respond(gradient + turn)
                exact = not halving and self._same_piece(start, beta)
                if exact or dual(residual + step, gradient + turn, beta) >= before:
                    break
                step, turn = step / 2, turn / 2
            residual, gradient = residual + step, gradient + turn
        return np.inf

    def _same_piece(self, first: Floats, second: Floats) -> bool:
        signs, others = map(self._working.terms.free_signs, (first, second))
        return bool((signs == others).all() and (first == second)[signs == 0].all())

    def _products_of(self, free: Mask) -> Floats:
        working = self._working
        wanted = np.zeros_like(self._counted)
        wanted[working.index[free]] = True
        changed = np.flatnonzero(wanted != self._counted)
        if len(changed):
            block = working.design.take(changed).values
            weights = np.where(wanted[changed], 1.0, -1.0) / working.all_terms.l2[changed]
            self._products += (block.T * weights) @ block
            self._counted = wanted
        return self._products
