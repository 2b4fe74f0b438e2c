"""The exact active-set method, on the Gram matrix of a working set.

Once it is known which coefficients are free, and with which signs, the objective is a quadratic and
one linear solve minimises it. So each round

1. lets in the columns that break their optimality condition the most,
2. takes the Newton step, stopping to drop each column that reaches zero or a bound on the way,
3. recomputes the gradient.

The objective falls in every round, and the method ends when no condition is broken. Unlike
coordinate descent, it is no slower on correlated columns.

`_minimise` is that loop at one alpha, and `follow` takes it along a path.
"""

from typing import NamedTuple

import numpy as np

from riata._objective import Terms, duality_gap
from riata._objective.certificate import ROUNDING
from riata._objective.penalties.separable import ENTRY_MARGIN
from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import fortran, inlined, kernel, subkernel
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.least_squares.careful import CLEAR_PENALTY, CarefulRoute
from riata._solvers.least_squares.cholesky import extend, factorise, remove
from riata._solvers.solutions import Solutions
from riata._solvers.working_set import WorkingSet

# A dependent column that was refused is tried again once its violation is this many times as large.
RETRY_VIOLATION = 2
# Columns enter together, which is far cheaper: one for every so many active, up to a limit.
ACTIVE_PER_ENTRANT = 8
MOST_ENTRANTS = 128
# Room in the factor for dependent columns that are on their way in or out.
SPARE_PIVOTS = 16
# A round that lowers the objective by less than this has moved only rounding.
NO_GAIN = 1e-17
MOST_IDLE_ROUNDS = 50
# Rounds at one alpha are bounded by this many for each column; a handful in all is usual.
ROUNDS_PER_COLUMN = 50
# Steps of iterative refinement when the factor has drifted. The last but one refactorises.
REFINEMENTS = 3
# Multiplications between returns to Python, where Ctrl-C is seen: about a tenth of a second.
WORK_PER_CALL = 3e8
# BLAS's blocks make count^3 of a factorisation, and count^2 of an entrant, this many times cheaper.
FACTORISING_SPEED, EXTENDING_SPEED = 32, 8
# Gradients are carried on to the next alpha unless it is this many times as far as the last was.
LONGEST_STRIDE = 2
# The Gram matrix cannot vouch for a fit with a smaller squared pivot, or more rounding in its
# gradient, or with an undecided column whose penalty is not clear of that rounding.
DOUBTFUL_PIVOT = 1e-10
DOUBTFUL_ROUNDING = 1e-11

# Z'Z, Z'y, each column's number in the design, the penalty, and whether that has an L2 term.
GramProblem = tuple[Floats, Floats, Indices, Terms, bool]


class State(NamedTuple):
    """The arrays that the kernels change in place."""

    beta: Floats
    gradient: Floats
    foreseen: Floats  # The gradient expected at the next alpha's optimum.
    earlier: Floats  # The gradient at the last alpha's optimum.
    signs: Floats  # 0 for a column that is held at zero or at a bound.
    refused: Floats  # The violation at which a dependent column was refused, at this alpha.
    factor: Floats
    order: Indices  # The active columns, as the factor has them.
    solved: Floats  # R'z = r, where r is the objective's downhill slope on the active columns.
    scratch: Floats
    places: Indices  # Scratch.

    @classmethod
    def of(cls, beta: Floats, signs: Floats, factor: Floats, order: Indices) -> "State":
        size = len(beta)
        return cls(
            beta=beta,
            gradient=np.empty(size),
            foreseen=np.zeros(size),
            earlier=np.zeros(size),
            signs=signs,
            refused=np.zeros(size),
            factor=factor,
            order=order,
            solved=np.empty(size),
            scratch=np.empty(size + 1),
            places=np.empty(size, dtype=np.intp),
        )


def empty_factor(room: int) -> Floats:
    """Rows a multiple of 512 bytes apart would compete for the same cache lines."""
    return np.empty((room, (room + 15) // 16 * 16 + 8))


class Standing(NamedTuple):
    """Where the method stands. With this and the `State`, one call carries on from another."""

    n_active: int
    stale: bool  # Whether the factor must be computed afresh before it is used.
    rounds: int  # Taken at an alpha that is not solved yet, so 0 between alphas.
    idle_rounds: int  # Those of them that gained nothing.


@subkernel
def _update_gradient(gram: Floats, correlations: Floats, state: State) -> float:
    """Set gradient = Z'y - G beta, and return its rounding error."""
    beta, gradient, used = state.beta, state.gradient, state.places
    count, length = 0, 1.0
    for j in range(len(beta)):
        gradient[j] = correlations[j]
        if beta[j] != 0:
            used[count] = j
            count += 1
            length += abs(beta[j])
    for i in range(0, count - 3, 4):
        a, b, c, d = gram[used[i]], gram[used[i + 1]], gram[used[i + 2]], gram[used[i + 3]]
        s, t, u, v = beta[used[i]], beta[used[i + 1]], beta[used[i + 2]], beta[used[i + 3]]
        for j in range(len(beta)):
            gradient[j] -= s * a[j] + t * b[j] + u * c[j] + v * d[j]
    for i in range(count - count % 4, count):
        a, s = gram[used[i]], beta[used[i]]
        for j in range(len(beta)):
            gradient[j] -= s * a[j]
    return ROUNDING * length


@subkernel
def _choose_entrants(
    terms: Terms,
    alpha: float,
    index: Indices,
    state: State,
    gradient: Floats,
    count: int,
    rounding: float,
) -> tuple[int, float, float, bool]:
    """Queue the worst violators after the active columns in `order`.

    Return how many, the first one's violation, the largest slope left on an active column, and
    whether rounding leaves some column undecided that its penalty does not hold back.
    """
    beta, violations, places = state.beta, state.scratch, state.places
    found, drift, undecided = 0, 0.0, False
    for j in range(len(beta)):
        l1, l2 = alpha * terms.l1[j], alpha * terms.l2[j]
        slope = gradient[j] - l2 * beta[j]
        if state.signs[j] != 0:
            left = abs(slope - l1 * state.signs[j])
            drift = left if left > drift else drift
            continue
        if beta[j] == 0:
            reach = terms.upper[j] if slope > 0 else terms.lower[j]
            if reach == 0:
                continue
            violation = abs(slope) - l1
        else:  # At a bound, from which it can only move towards zero.
            violation = l1 - slope if beta[j] > 0 else l1 + slope
        if violation > ENTRY_MARGIN * l1 + rounding + RETRY_VIOLATION * state.refused[j]:
            violations[found], places[found] = violation, j
            found += 1
        elif state.refused[j] or (violation > -rounding and l1 + l2 < CLEAR_PENALTY * rounding):
            undecided = True

    wanted = 1 + count // ACTIVE_PER_ENTRANT
    wanted = wanted if count + wanted <= len(state.factor) else len(state.factor) - count
    undecided = undecided or (found > 0 and wanted == 0)
    chosen, first = 0, 0.0
    while found and chosen < wanted and chosen < MOST_ENTRANTS:
        best = 0
        for k in range(1, found):
            lead = violations[k] - violations[best]
            margin = ENTRY_MARGIN * abs(gradient[places[k]])
            if lead > margin or (lead >= -margin and index[places[k]] < index[places[best]]):
                best = k
        state.order[count + chosen] = places[best]
        first = first if chosen else violations[best]
        chosen += 1
        found -= 1
        violations[best], places[best] = violations[found], places[found]
    return chosen, first, drift, undecided


@subkernel
def _descend(terms: Terms, alpha: float, state: State, count: int) -> tuple[int, float, float]:
    """Move towards the minimum over the active columns, dropping those that reach a wall.

    Return the new count, the fall in the objective, and the work done.
    """
    beta, signs, order, solved = state.beta, state.signs, state.order, state.solved
    factor, step, stride = state.factor, state.scratch, state.factor.shape[1]
    for i in range(count):
        j = order[i]
        if signs[j] == 0:
            signs[j] = 1.0 if (beta[j] if beta[j] != 0 else state.gradient[j]) > 0 else -1.0
        solved[i] = state.gradient[j] - alpha * (terms.l1[j] * signs[j] + terms.l2[j] * beta[j])
    fortran("dtrsv", "LNN", (count, factor, stride, solved, 1))
    gain = work = 0.0
    while count > 0 and work < WORK_PER_CALL:
        for i in range(count):
            step[i] = solved[i]
        fortran("dtrsv", "LTN", (count, factor, stride, step, 1))
        work += count * count
        # Find the share of the step at which the first column meets a wall: zero or a bound.
        share, blocked, stop = 1.0, 0, 0.0
        for i in range(count):
            j = order[i]
            wall = terms.upper[j] if step[i] > 0 else terms.lower[j]
            if step[i] * signs[j] < 0 and alpha * terms.l1[j] > 0:
                wall = 0.0
            room = (wall - beta[j]) / step[i]
            if step[i] != 0 and (room < share or room <= 0):
                # All the columns that cannot move at all are dropped together.
                blocked = blocked + 1 if share == 0 else 1
                share, stop = room if room > 0 else 0.0, wall
                state.places[blocked - 1] = i
                if room <= 0:
                    beta[j] = wall
        for i in range(count):
            beta[order[i]] += share * step[i]
            gain += share * (1 - share / 2) * (solved[i] * solved[i])
            solved[i] *= 1 - share
        if not blocked:
            break
        if share > 0:
            beta[order[state.places[0]]] = stop
        for k in range(blocked - 1, -1, -1):
            signs[order[state.places[k]]] = 0.0
            remove(factor, order, count, state.places[k], solved, step)
            count -= 1
    return count, gain, work


@inlined
def _minimise(
    problem: GramProblem, alpha: float, state: State, start: Standing, rounding: float, work: float
) -> tuple[Standing, float, float, bool]:
    """Take rounds at one alpha until it is solved, or until the call's work is spent.

    Return the standing, the gradient's rounding, the work so far, and if a column is undecided.
    """
    gram, correlations, index, terms, has_l2 = problem
    factor, order, size = state.factor, state.order, len(state.beta)
    count, stale, rounds, idle = start
    stale = stale or (has_l2 and rounds == 0)  # The factor includes alpha l2.
    # The point is settled if it is the minimum over the active columns.
    settled, refinements, undecided = False, 0, False
    while rounds < ROUNDS_PER_COLUMN * size + MOST_IDLE_ROUNDS:
        if work >= WORK_PER_CALL:
            return Standing(count, stale, rounds, idle), rounding, work, undecided
        if stale:
            factorise(gram, terms.l2, alpha, factor, order, count, state.places)
            stale, work = False, work + count * count * count / FACTORISING_SPEED

        # 1. Many columns pass a new alpha's threshold only until the active ones have moved. So the
        # first round's entrants are chosen by the gradient that is foreseen after that.
        gradient = state.gradient if rounds else state.foreseen
        waiting, violation, drift, undecided = _choose_entrants(
            terms, alpha, index, state, gradient, count, rounding
        )
        if settled and (not waiting or idle > MOST_IDLE_ROUNDS):
            if drift <= rounding or refinements == REFINEMENTS:
                break
            refinements += 1  # Some slope is left on the active columns, so step again.
            stale = refinements == REFINEMENTS - 1
        if waiting:
            evidence, before = violation / rounding if settled else 0.0, count
            count = extend(
                gram, terms.l2, alpha, factor, order, count, waiting, evidence, state.scratch
            )
            if settled and count == before:  # The worst violator depends on the active columns.
                state.refused[order[count]] = violation
                continue

        # 2 and 3. The step, and the gradient where it ends.
        count, gain, spent = _descend(terms, alpha, state, count)
        rounding = _update_gradient(gram, correlations, state)
        settled = spent < WORK_PER_CALL
        work += spent + count * (size + waiting * count / EXTENDING_SPEED)
        rounds += 1
        if gain < NO_GAIN:
            idle += 1
    return Standing(count, stale, 0, 0), rounding, work, undecided


@kernel
def follow(
    problem: GramProblem,
    alphas: Floats,
    state: State,
    standing: Standing,
    most_active: int,
    betas: Floats,
    gaps: Floats,
    doubts: Indices,
) -> tuple[int, tuple[int, bool, int, int]]:
    """Solve the alphas in turn. Return how many are done, and the standing to carry on from.

    That goes as a plain tuple. Numba runs Python to build a named one, and crashes there on Ctrl-C.
    """
    gram, correlations, _, terms, _ = problem
    beta, gradient = state.beta, state.gradient
    rounding, work, done = _update_gradient(gram, correlations, state), 0.0, 0
    while done < len(alphas) and work < WORK_PER_CALL:
        alpha = alphas[done]
        standing, rounding, work, undecided = _minimise(
            problem, alpha, state, standing, rounding, work
        )
        if standing.rounds:  # The work ran out part of the way.
            break

        doubtful = undecided or rounding > DOUBTFUL_ROUNDING
        for i in range(standing.n_active):
            doubtful = doubtful or state.factor[i, i] * state.factor[i, i] < DOUBTFUL_PIVOT
        # Keep the solution, and foresee the next gradient along the line through the last two.
        stride, squared_error = 0.0, 1.0
        if 0 < done < len(alphas) - 1 and alphas[done - 1] > alpha:
            stride = (alpha - alphas[done + 1]) / (alphas[done - 1] - alpha)
        for j in range(len(beta)):
            ahead = gradient[j] + stride * (gradient[j] - state.earlier[j])
            state.foreseen[j] = ahead if 0 < stride < LONGEST_STRIDE else 0.0
            state.earlier[j] = gradient[j]
            betas[done, j], state.refused[j] = beta[j], 0.0
            squared_error -= beta[j] * (correlations[j] + gradient[j])
        slack = 2 * rounding  # What an active column may keep as drift, and its own rounding.
        gaps[done] = duality_gap(terms, alpha, beta, gradient, abs(squared_error), slack, np.inf)
        doubts[done] = doubtful
        done += 1
        if standing.n_active > most_active:
            break
    return done, standing[:]


class ActiveSet:
    """The method's memory between calls: which columns are active, and their factor."""

    def __init__(self, working: WorkingSet) -> None:
        self._working, self._careful = working, CarefulRoute(working)
        self._factor = np.empty((0, 0))
        self._order = np.empty(0, dtype=np.intp)
        self._standing = Standing(n_active=0, stale=False, rounds=0, idle_rounds=0)

    def solve(self, alphas: Floats, most_active: int) -> Solutions:
        """Solve the alphas in turn, stopping early after one with over `most_active` active."""
        working, state = self._working, self._resume()
        betas, gaps = np.empty((len(alphas), working.size)), np.empty(len(alphas))
        doubts = np.zeros(len(alphas), dtype=np.intp)
        terms = working.terms
        problem = (working.gram(), working.correlations, working.index, terms, bool(terms.l2.any()))
        done, standing = 0, self._standing
        while done < len(alphas):
            stop_if_cancelled()
            results = (betas[done:], gaps[done:], doubts[done:])
            solved, fields = follow(problem, alphas[done:], state, standing, most_active, *results)
            done, standing = done + solved, Standing(*fields)
            if done and not standing.rounds and standing.n_active > most_active:
                break
        self._standing = standing
        for row in np.flatnonzero(doubts):
            waiting = int(np.count_nonzero(doubts[row:]))
            betas[row], gaps[row] = self._careful.confirm(
                alphas[row], betas[row], gaps[row], waiting
            )
        return Solutions.direct(betas[:done], gaps[:done], "active-set")

    def _resume(self) -> State:
        """Make room for the working set, and start anew if its coefficients were changed."""
        working, size, count = self._working, self._working.size, self._standing.n_active
        beta, terms, active = working.beta, working.terms, self._order[:count]
        free = (beta != 0) & (beta > terms.lower) & (beta < terms.upper)
        stays = free[active]
        room = len(working.gram())
        if not terms.l2.any():  # Then no more columns than rows can be independent.
            room = min(room, max(working.design.n_rows + SPARE_PIVOTS, free.sum() + 1))
        if room > len(self._factor):
            self._factor, old = empty_factor(room), self._factor
            self._factor[:count, :count] = old[:count, :count]
        if not stays.all() or free.sum() > count:
            free[active] = False
            active = np.hstack([active[stays], np.flatnonzero(free)])
            self._standing = self._standing._replace(n_active=len(active), stale=True)
        self._order = np.zeros(size, dtype=np.intp)
        self._order[: len(active)] = active
        return State.of(beta, terms.free_signs(beta), self._factor, self._order)
