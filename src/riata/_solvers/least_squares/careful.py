"""The active-set method again, slowly, on the columns themselves and not on their Gram matrix.

Forming Z'Z squares the condition number. With nearly dependent columns and a penalty too small to
tell them apart, it can hide a better fit. Here such a fit is confirmed, or moved to the optimum.
"""

import numpy as np
from scipy import linalg

from riata._design import as_rows
from riata._objective import DEFAULT_TOL, NULL_OBJECTIVE, Terms, duality_gap, rounding_error
from riata._runtime.arrays import EPSILON, FEW_ROUNDINGS, Floats
from riata._runtime.decompositions import truncated_svd
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.reduction import CRUSHING, RANK_TOLERANCE, reduced
from riata._solvers.working_set import WorkingSet

# A penalty this many times the gradient's rounding keeps the optimum too short for that rounding
# to matter. If every column has one, the gap from the Gram matrix is a proof, whatever its rank.
CLEAR_PENALTY = 1e7
# Each step is a singular value decomposition, whose work is rows x columns x active columns.
# One walk may spend this much on fits that lack a proof, which takes about ten seconds.
MOST_WORK = 1e10
# Fits that have one can gain only their last digits, for which a tenth of a second is enough.
MOST_POLISHING_WORK = 1e8
# The QR of the rows, which comes first, does this many multiplications for one unit of that work.
QR_SPEED = 8
MOST_STEPS_PER_COLUMN = 10
# A slope on the penalty below this share of the penalty itself is a tie.
TIE = 1e-9


class CarefulRoute:
    """Confirms the doubtful fits of one walk, for as long as its budget lasts."""

    def __init__(self, working: WorkingSet) -> None:
        self._working, self._spent = working, 0.0
        self._reduced: tuple[bytes, Floats, Floats] | None = None

    def confirm(self, alpha: float, beta: Floats, gap: float, waiting: int) -> tuple[Floats, float]:
        """Return a solution and a gap that do not rest on the Gram matrix.

        Without the rows or the budget for that, the fit stays, and its gap is widened by the
        rounding error of the objective, as the Gram matrix has it. The fits that are `waiting`,
        this one among them, get equal shares of the budget, and pass on what they do not use.
        """
        working, terms = self._working, self._working.terms
        gap += EPSILON * float(np.abs(beta).sum()) ** 2
        rows = working.design.rows
        if rows is None:
            return beta, gap
        if _is_proven(terms, alpha, beta, gap):
            allowance = MOST_POLISHING_WORK - self._spent
        else:  # A dense X can always be reduced once, for a few times the cost of its moments.
            allowance = MOST_WORK + rows.X.size * working.size / QR_SPEED - self._spent
        penalty_rows = working.size if alpha * terms.l2.max() else 0
        height = min(rows.n_rows, working.size + 1) + penalty_rows
        step_work = height * working.size * max(int(np.count_nonzero(beta)), 1)
        affordable = int((allowance - self._reduction_work()) / step_work)
        if affordable < 1:
            return beta, gap
        Z, y = self._reduction()
        # One more share is kept for alphas that the walk has not reached.
        steps = min(max(affordable // (waiting + 1), 1), MOST_STEPS_PER_COLUMN * (working.size + 1))
        found, steps_taken = _solve(Z, y, terms, alpha, beta, steps)
        self._spent += steps_taken * step_work
        if found is None:
            return beta, gap
        beta, gap = found
        best = terms.best_response(alpha, (y - Z @ beta) @ Z + beta, curvature=1.0)
        return np.where(alpha * terms.l2 > CRUSHING, best, beta), gap

    def _reduction_work(self) -> float:
        """Return the work of reducing the working set's rows, which is 0 if that has been done."""
        working = self._working
        if self._reduced and self._reduced[0] == working.index.tobytes():
            return 0.0
        return working.design.n_rows * working.size**2 / QR_SPEED

    def _reduction(self) -> tuple[Floats, Floats]:
        working = self._working
        if work := self._reduction_work():
            self._spent += work
            rows, index = as_rows(working.design), working.index
            Z, (y,) = reduced(rows.take(index).block, len(index), rows.targets[[working.target]])
            self._reduced = index.tobytes(), Z, y
        assert self._reduced is not None
        return self._reduced[1:]


def _is_proven(terms: Terms, alpha: float, beta: Floats, gap: float) -> bool:
    weakest = alpha * (terms.l1 + terms.l2)[terms.movable].min(initial=np.inf) if alpha else 0.0
    return weakest >= CLEAR_PENALTY * rounding_error(beta) and gap <= DEFAULT_TOL * NULL_OBJECTIVE


def _solve(
    Z: Floats, y: Floats, terms: Terms, alpha: float, start: Floats, steps: int
) -> tuple[tuple[Floats, float] | None, int]:
    """Return the optimum and its gap, or None if the steps run out; and the steps taken."""
    # The L2 term is the loss on one more row for each column. Columns then go back to length 1.
    lengths = np.sqrt(1 + alpha * terms.l2)
    if alpha * terms.l2.max() > 0:
        Z = np.vstack([Z, np.diag(np.sqrt(alpha * terms.l2))]) / lengths
        y = np.hstack([y, np.zeros(len(start))])
    l1, lower, upper = alpha * terms.l1 / lengths, terms.lower * lengths, terms.upper * lengths
    beta = np.clip(start * lengths, lower, upper)
    plain = Terms(l1, np.zeros(len(beta)), lower, upper)
    signs = plain.free_signs(beta)
    for taken in range(1, steps + 1):
        stop_if_cancelled()
        active = np.flatnonzero(signs)
        try:
            left, values, right = truncated_svd(Z[:, active], RANK_TOLERANCE)
        except linalg.LinAlgError:
            return None, taken
        pull, residual = (l1 * signs)[active], y - Z @ beta
        tension = right @ pull / values
        # Along a null direction only the penalty changes, so follow it until a column leaves.
        step, share = right.T @ (right @ pull) - pull, np.inf
        if linalg.norm(step) <= TIE * linalg.norm(pull):
            step, share = right.T @ ((left.T @ residual - tension) / values), 1.0

        walls = np.where(step > 0, upper[active], lower[active])
        walls[step * pull < 0] = 0.0
        room = np.divide(
            walls - beta[active], step, out=np.full(len(step), np.inf), where=step != 0
        )
        if room.min(initial=np.inf) < share:
            first = room.argmin()
            beta[active] += max(room[first], 0.0) * step
            beta[active[first]], signs[active[first]] = walls[first], 0.0
            continue
        beta[active] += step

        # The gradient in two parts, so that neither carries the other's rounding.
        inside = left.T @ Z
        outside = Z - left @ inside
        distances = linalg.norm(outside, axis=0)
        outside[:, distances <= RANK_TOLERANCE * values.max(initial=1.0)] = 0.0
        unexplained = residual - left @ (left.T @ residual)
        gradient = unexplained @ outside + tension @ inside
        gradient[active] = pull
        noise = rounding_error(beta) * distances + FEW_ROUNDINGS * linalg.norm(tension)
        reach = np.where(gradient > 0, upper, lower)
        violations = np.where(beta == 0, np.abs(gradient) - l1, l1 - np.sign(beta) * gradient)
        violations[(signs != 0) | ((beta == 0) & (reach == 0))] = 0.0
        worst = (violations - TIE * l1 - noise).argmax()
        if violations[worst] <= TIE * l1[worst] + noise[worst]:
            dual = unexplained + left @ tension
            gap = duality_gap(
                plain, 1.0, beta, gradient, float(dual @ dual), float(noise.max()), np.inf
            )
            return (beta / lengths, gap + linalg.norm(y - Z @ beta - dual) ** 2 / 2), taken
        signs[worst] = np.sign(beta[worst] or gradient[worst])
    return None, steps
