"""Newton's method on the residual, for an elastic net with more active columns than rows.

With l2 > 0 the residual r fixes the coefficients: beta_j(r) = soft(z_j.r, l1_j) / l2_j, clipped to
the bounds. The optimum is where r = y - Z beta(r). That equation is piecewise linear, with the
rows x rows Jacobian I + sum_j z_j z_j' / l2_j over the free columns, so Newton's method ends
exactly once it has found them. The duality gap is 1/2 |r - y + Z beta(r)|^2.

A step reads the columns once. The Jacobian only steers, so its factor is kept, across alphas too,
for as long as each step cuts the gap sharply.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from riata._design.products import THREADED_WORK, add_products
from riata._objective import Terms
from riata._objective.penalties.separable import best_value
from riata._runtime.arrays import Floats, Indices, Mask, divided
from riata._runtime.compiled import kernel
from riata._runtime.threads import parallel_map, stop_if_cancelled, thread_count
from riata._solvers.working_set import WorkingSet

MOST_STEPS = 80
MOST_HALVINGS = 40
# A gap this small is rounding.
FINISHED = 1e-24
# A step that leaves more than this share of the gap calls for a new factor.
SLOW = 0.01
# The dual objective is at most 1/2, and is known to about this.
DUAL_ROUNDING = 1e-15
# The residual is carried on through this many earlier ones, if no step is this many times another.
POINTS_KEPT, UNEVEN = 3, 2.0
# A value that is read from memory costs as much as this many multiplications.
READ_COST = 8


class _Point(NamedTuple):
    residual: Floats
    beta: Floats
    mismatch: Floats  # y - Z beta - r, which is the slope of the dual objective.
    dual: float

    @property
    def gap(self) -> float:
        return float(self.mismatch @ self.mismatch) / 2


@kernel
def _respond(
    Z: Floats, terms: Terms, alpha: float, residual: Floats, beta: Floats, fitted: Floats
) -> float:
    """Set beta(r), add Z beta to `fitted`, and return the penalty."""
    penalty = 0.0
    for j in range(len(Z)):
        column, pull = Z[j], 0.0
        for i in range(len(column)):
            pull += column[i] * residual[i]
        l1, l2 = alpha * terms.l1[j], alpha * terms.l2[j]
        beta[j] = value = best_value(pull, l1, l2, terms.lower[j], terms.upper[j])
        if value != 0:
            penalty += alpha * (terms.l1[j] * abs(value) + terms.l2[j] * value * value / 2)
            for i in range(len(column)):
                fitted[i] += value * column[i]
    return penalty


class DualNewton:
    """Keeps sum_j z_j z_j' / l2_j between steps and alphas, since few columns change."""

    def __init__(self, working: WorkingSet) -> None:
        self._working = working
        self._counted = np.zeros(working.design.n_columns, dtype=bool)
        self._products = np.zeros((working.design.n_rows,) * 2)  # Only the lower triangle.
        self._factor: Floats | None = None
        self._solved: list[tuple[float, Floats]] = []

    def solve(self, alpha: float, wanted_gap: float = FINISHED) -> float:
        """Move `working.beta` to the optimum and return its gap, or infinity on failure."""
        point, exact = self._at(alpha, self._start(alpha)), False
        is_slow = self._factor is None or wanted_gap == FINISHED
        for _ in range(MOST_STEPS):
            stop_if_cancelled()
            if exact or point.gap <= wanted_gap:
                self._working.beta = point.beta
                self._solved = [*self._solved, (alpha, point.residual)][-POINTS_KEPT:]
                return point.gap
            if is_slow and not self._factorise(alpha, point.beta):
                break
            start = point
            step = linalg.lapack.dpotrs(self._factor, alpha * start.mismatch)[0]
            for halving in range(MOST_HALVINGS):
                point = self._at(alpha, start.residual + step)
                exact = is_slow and not halving and self._same_piece(start.beta, point.beta)
                if exact or point.dual >= start.dual - DUAL_ROUNDING:
                    break
                step = step / 2
            is_slow = point.gap > SLOW * start.gap or wanted_gap == FINISHED
        return np.inf

    def forget_path(self) -> None:
        self._solved = []

    def _start(self, alpha: float) -> Floats:
        """Carry the latest residuals on by a polynomial, or take that of the coefficients."""
        alphas = np.array([each for each, _ in self._solved] + [alpha])
        steps = -np.diff(alphas)
        if len(steps) < 2 or not 0 < steps.max() <= UNEVEN * steps.min():
            return self._working.state(self._working.beta)
        powers = np.vander((alphas - alpha) / steps[-1], len(steps))
        weights = np.linalg.solve(powers[:-1].T, powers[-1])
        return np.asarray(weights @ [residual for _, residual in self._solved])

    def _at(self, alpha: float, residual: Floats) -> _Point:
        working, Z = self._working, self._working.columns.values
        beta, y = np.empty(working.size), working.origin

        def of_run(run: slice) -> tuple[Floats, float]:
            terms, fitted = Terms(*(each[run] for each in working.terms)), np.zeros(len(y))
            return fitted, _respond(Z[run], terms, alpha, residual, beta[run], fitted)

        count = thread_count() if READ_COST * Z.size > THREADED_WORK else 1
        fitted, penalty = map(sum, zip(*parallel_map(of_run, divided(len(Z), count)), strict=True))
        left = y - fitted
        dual = float(residual @ (left - residual / 2) + penalty)
        return _Point(residual, beta, left - residual, dual)

    def _factorise(self, alpha: float, beta: Floats) -> bool:
        """Factorise alpha times the Jacobian, which changes less along a path than it does."""
        self._count(self._working.terms.free_signs(beta) != 0)
        system = self._products.copy()
        system.flat[:: len(system) + 1] += alpha
        factor, failed = linalg.lapack.dpotrf(system.T, lower=0, overwrite_a=1, clean=0)
        self._factor = None if failed else factor
        return not failed

    def _same_piece(self, first: Floats, second: Floats) -> bool:
        signs, others = map(self._working.terms.free_signs, (first, second))
        return bool((signs == others).all() and (first == second)[signs == 0].all())

    def _count(self, free: Mask) -> None:
        """Bring the products up to date with the free columns."""
        working = self._working
        wanted = np.zeros_like(self._counted)
        wanted[working.index[free]] = True
        entering = np.flatnonzero(free & ~self._counted[working.index])
        leaving = np.flatnonzero(self._counted & ~wanted)
        if len(leaving):
            self._products *= -1.0
            self._add(working.design.take(leaving).values, leaving)
            self._products *= -1.0
        self._add(working.columns.values[entering], working.index[entering])
        self._counted = wanted

    def _add(self, vectors: Floats, columns: Indices) -> None:
        vectors /= np.sqrt(self._working.all_terms.l2[columns])[:, None]
        add_products(vectors, len(vectors), self._products)
