"""Which method solves each alpha on the working set."""

import numpy as np

from riata._objective import DEFAULT_TOL, NULL_OBJECTIVE
from riata._path.settings import Settings
from riata._runtime.arrays import Floats
from riata._solvers.least_squares.active_set import ActiveSet
from riata._solvers.least_squares.coordinate import coordinate_descent
from riata._solvers.least_squares.dual_newton import FINISHED, DualNewton
from riata._solvers.solutions import Solutions
from riata._solvers.working_set import WorkingSet

# Up to this many active columns the active set is always quick enough, and it ends exactly.
FEW_ACTIVE = 500
# With an L2 term and more active columns than this for each row, the rows x rows form is smaller.
ACTIVE_PER_ROW = 1.5
# With fewer active columns than this, that form's steps cost more in overhead than they save.
FEWEST_FOR_ROW_FORM = 150
# That form replaces coordinate descent if its factor costs no more than this many passes over the
# working set. It goes on to this share of the wanted gap, as an epoch seldom stops just at it.
PASSES_PER_FACTOR, ROW_FORM_MARGIN = 8, 1e-2
# Coordinate descent is not tried unless it can afford this many epochs.
FEWEST_EPOCHS = 18
# After it has failed, it is not tried again until it can afford this many times as many.
RETRY_BUDGET = 2.0
# The active set carries on until it has grown by this factor before the choice is made again.
RECONSIDER = 1.15
# The epochs that solver="cd" gets at one alpha before the active set finishes for it.
PATIENT_EPOCHS = 6_000

# Costs, in reads of one value from a dense matrix.
EPOCH_OVERHEAD = 100_000
SPARSE_ENTRY = 6
FACTORISATION = 0.05  # Times the cube of the side.
# The usual steps for one alpha: of Newton's method in the row form, and of the active set.
NEWTON_STEPS = 3.5
ROUNDS = 4


class Methods:
    """Solves alphas in falling order, each from the one before, by the method that suits it."""

    def __init__(self, working: WorkingSet, settings: Settings) -> None:
        self._working, self._settings = working, settings
        self._wanted_gap = settings.tol * NULL_OBJECTIVE
        self._active_set = ActiveSet(working)
        self._dual_newton: DualNewton | None = None
        self._epochs_needed = float(FEWEST_EPOCHS)
        self._history: list[tuple[float, Floats]] = []

    def solve(self, alphas: Floats) -> Solutions:
        parts: list[Solutions] = []
        done = 0
        while done < len(alphas):
            found = self._solve_next(alphas[done:])
            latest = zip(alphas[done : done + len(found.gaps)][-2:], found.betas[-2:], strict=True)
            self._history = [*self._history, *latest][-2:]
            parts.append(found)
            done += len(found.gaps)
        return Solutions.joined(parts)

    def restart(self, beta: Floats) -> None:
        """Go back to an earlier solution."""
        self._working.beta, self._history = beta.copy(), []
        if self._dual_newton:
            self._dual_newton.forget_path()

    def _solve_next(self, alphas: Floats) -> Solutions:
        """Solve the first alpha, and as many more as suit the same method."""
        working, solver, alpha = self._working, self._settings.solver, float(alphas[0])
        if solver == "active-set":
            return self._active_set.solve(alphas, working.size)
        if solver == "cd":
            found: Solutions | None
            found = self._by_coordinates(alpha, self._settings.max_iter or PATIENT_EPOCHS)
            if self._is_close(found) or self._settings.max_iter:
                return found
            return self._active_set.solve(alphas[:1], working.size)

        row_form_from = self._row_form_from(alpha)
        few = min(FEW_ACTIVE, row_form_from)
        # Columns with no L1 term are all about to be active, even if none is yet.
        active = int(np.count_nonzero((working.beta != 0) | (working.terms.l1 == 0)))
        if active <= few:
            return self._active_set.solve(alphas, few)
        by_rows = active > row_form_from
        budget = self._affordable_epochs(active, by_rows)
        if budget >= self._epochs_needed or by_rows:
            self._predict(alpha)
        if budget >= self._epochs_needed:
            margin = self._wanted_gap * ROW_FORM_MARGIN
            if by_rows and self._factor_is_cheap() and (found := self._by_rows(alpha, margin)):
                return found
            found = self._by_coordinates(alpha, min(budget, self._settings.max_iter or budget))
            if self._is_close(found):
                return found
            self._epochs_needed = RETRY_BUDGET * budget
        if by_rows and (found := self._by_rows(alpha, FINISHED)):
            return found
        return self._active_set.solve(alphas, min(int(RECONSIDER * active), row_form_from))

    def _by_rows(self, alpha: float, wanted_gap: float) -> Solutions | None:
        self._dual_newton = self._dual_newton or DualNewton(self._working)
        gap = self._dual_newton.solve(alpha, max(wanted_gap, FINISHED))
        if gap > max(wanted_gap, DEFAULT_TOL**2):
            return None
        return Solutions.direct(self._working.beta[None].copy(), np.array([gap]), "active-set")

    def _factor_is_cheap(self) -> bool:
        n = self._working.design.n_rows
        return n**3 * FACTORISATION <= PASSES_PER_FACTOR * n * self._working.size

    def _row_form_from(self, alpha: float) -> int:
        working, columns = self._working, self._working.columns
        if columns.of_gram or columns.is_sparse or not alpha * working.terms.l2.min():
            return working.size
        return max(int(ACTIVE_PER_ROW * working.design.n_rows), FEWEST_FOR_ROW_FORM)

    def _affordable_epochs(self, active: int, by_rows: bool) -> int:
        """Return how many epochs cost what solving one alpha exactly would."""
        working, columns = self._working, self._working.columns
        n = len(columns.base)
        epoch = EPOCH_OVERHEAD + active * (
            SPARSE_ENTRY * columns.values.nnz / working.size if columns.is_sparse else n
        )
        if by_rows:
            exact = NEWTON_STEPS * (n**3 * FACTORISATION + 2 * working.size * n)
        else:
            exact = ROUNDS * active * (active + working.size)
            if working.terms.l2.any():
                exact += active**3 * FACTORISATION
        return int(exact / epoch)

    def _predict(self, alpha: float) -> None:
        """Carry the last two solutions on in a straight line, as the lasso's path runs."""
        if len(self._history) < 2 or self._history[0][0] <= self._history[1][0]:
            return
        (older_alpha, older), (last_alpha, last) = self._history
        beta, terms = self._working.beta, self._working.terms
        share = min((last_alpha - alpha) / (older_alpha - last_alpha), 1.0)
        # Only coefficients that are free, and stay so, move. The active set's factor stays valid.
        size = len(older)
        now, lower, upper = beta[:size], terms.lower[:size], terms.upper[:size]
        guess = now + share * (now - older)
        free = (np.minimum(now, guess) > lower) & (np.maximum(now, guess) < upper)
        np.copyto(now, guess, where=free & (guess * now > 0) & (now == last[:size]))

    def _by_coordinates(self, alpha: float, most_epochs: int) -> Solutions:
        gap, epochs = coordinate_descent(self._working, alpha, self._wanted_gap, most_epochs)
        counts = np.array([max(epochs, 1)], dtype=np.intp)
        return Solutions(self._working.beta[None].copy(), np.array([gap]), counts, "cd")

    def _is_close(self, found: Solutions) -> bool:
        return bool(found.gaps[0] <= self._wanted_gap)
