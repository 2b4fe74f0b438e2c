"""The exact active-set method, on the Gram matrix of a working set.

Once it is known which coefficients are free, and with which signs, the objective is a quadratic and
one linear solve minimises it. So each round

1. lets in the columns that break their optimality condition the most,
2. takes the Newton step, stopping to drop each column that reaches zero or a bound on the way,
3. recomputes the gradient.

The objective falls in every round, and the method ends when no condition is broken. Unlike
coordinate descent, it is no slower on correlated columns.
"""

from typing import NamedTuple

import numpy as np

from riata._objective import Terms, duality_gap
from riata._objective.certificate import ROUNDING
from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import fortran, kernel, subkernel
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.least_squares.careful import CLEAR_PENALTY, CarefulRoute
from riata._solvers.least_squares.cholesky import extend, factorise, remove
from riata._solvers.solutions import Solutions
from riata._solvers.working_set import WorkingSet

# Tied columns would enter and leave for ever without a margin above rounding. Gradients this close
# are also tied for entry, and the lowest index wins, so that rounding never picks the column.
ENTRY_MARGIN = 1e-9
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
# The Gram matrix cannot vouch for a fit with a smaller squared pivot, or more rounding in its
# gradient, or with an undecided column whose penalty is not clear of that rounding.
DOUBTFUL_PIVOT = 1e-10
DOUBTFUL_ROUNDING = 1e-11

COUNT, ROUNDS, IDLE, STALE, INFO = range(5)  # Places in `State.tally`.


class State(NamedTuple):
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
    tally: Indices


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
        if violation > ENTRY_MARGIN * l1 + rounding + 2 * state.refused[j]:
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
            gain += share * (1 - share / 2) * solved[i] ** 2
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


@kernel
def _follow(
    gram: Floats,
    correlations: Floats,
    index: Indices,
    terms: Terms,
    alphas: Floats,
    state: State,
    most_active: int,
    betas: Floats,
    gaps: Floats,
    doubts: Indices,
) -> int:
    """Solve the alphas in turn and return how many are done. A later call carries on."""
    beta, factor, order, tally = state.beta, state.factor, state.order, state.tally
    rounding = _update_gradient(gram, correlations, state)
    work, curved = 0.0, False
    for j in range(len(beta)):
        curved = curved or terms.l2[j] > 0
    for done in range(len(alphas)):
        alpha, count = alphas[done], tally[COUNT]
        if count > most_active and done > 0:
            return done
        settled, refinements, undecided = False, 0, False
        while tally[ROUNDS] < ROUNDS_PER_COLUMN * len(beta) + MOST_IDLE_ROUNDS:
            if work >= WORK_PER_CALL:
                return done
            if tally[STALE] or (curved and tally[ROUNDS] == 0):
                factorise(gram, terms.l2, alpha, factor, order, count, tally[INFO:])
                tally[STALE] = 0
                work += count * count * count / 32
            # Many columns pass a new alpha's threshold only until the active ones have moved.
            gradient = state.gradient if tally[ROUNDS] else state.foreseen
            waiting, violation, drift, undecided = _choose_entrants(
                terms, alpha, index, state, gradient, count, rounding
            )
            if settled and (not waiting or tally[IDLE] > MOST_IDLE_ROUNDS):
                if drift <= rounding or refinements == REFINEMENTS:
                    break
                refinements += 1
                tally[STALE] = refinements == REFINEMENTS - 1
            if waiting:
                evidence, before = settled * violation / rounding, count
                count = extend(
                    gram, terms.l2, alpha, factor, order, count, waiting, evidence, state.scratch
                )
                if settled and count == before:
                    state.refused[order[count]] = violation
                    continue
            count, gain, spent = _descend(terms, alpha, state, count)
            rounding = _update_gradient(gram, correlations, state)
            settled = spent < WORK_PER_CALL
            work += spent + count * (len(beta) + waiting * count / 8)
            tally[COUNT] = count
            tally[ROUNDS] += 1
            tally[IDLE] += gain < NO_GAIN
        tally[ROUNDS] = tally[IDLE] = 0

        doubtful, squared_error = undecided or rounding > DOUBTFUL_ROUNDING, 1.0
        for i in range(count):
            doubtful = doubtful or factor[i, i] ** 2 < DOUBTFUL_PIVOT
        stride = 0.0
        if 0 < done < len(alphas) - 1 and alphas[done - 1] > alpha:
            stride = (alpha - alphas[done + 1]) / (alphas[done - 1] - alpha)
        for j in range(len(beta)):
            change = state.gradient[j] - state.earlier[j]
            state.foreseen[j] = state.gradient[j] + stride * change if 0 < stride < 2 else 0.0
            state.earlier[j] = state.gradient[j]
            betas[done, j], state.refused[j] = beta[j], 0.0
            squared_error -= beta[j] * (correlations[j] + state.gradient[j])
        gaps[done] = duality_gap(
            terms, alpha, beta, state.gradient, abs(squared_error), 2 * rounding
        )
        doubts[done] = doubtful
    return len(alphas)


class ActiveSet:
    """The method's memory between calls: which columns are active, and their factor."""

    def __init__(self, working: WorkingSet) -> None:
        self._working, self._careful = working, CarefulRoute(working)
        self._factor = np.empty((0, 0))
        self._order = np.empty(0, dtype=np.intp)
        self._tally = np.zeros(INFO + 1, dtype=np.intp)

    def solve(self, alphas: Floats, most_active: int) -> Solutions:
        """Solve the alphas in turn, stopping early after one with over `most_active` active."""
        working, state = self._working, self._resume()
        betas, gaps = np.empty((len(alphas), working.size)), np.empty(len(alphas))
        doubts = np.zeros(len(alphas), dtype=np.intp)
        problem = (working.gram(), working.correlations, working.index, working.terms)
        done = 0
        while done < len(alphas):
            stop_if_cancelled()
            results = (betas[done:], gaps[done:], doubts[done:])
            done += _follow(*problem, alphas[done:], state, most_active, *results)
            if done and not self._tally[ROUNDS] and self._tally[COUNT] > most_active:
                break
        for row in np.flatnonzero(doubts):
            waiting = int(np.count_nonzero(doubts[row:]))
            betas[row], gaps[row] = self._careful.confirm(
                alphas[row], betas[row], gaps[row], waiting
            )
        return Solutions.direct(betas[:done], gaps[:done], "active-set")

    def _resume(self) -> State:
        """Make room for the working set, and start anew if its coefficients were changed."""
        working, size, count = self._working, self._working.size, self._tally[COUNT]
        beta, terms, active = working.beta, working.terms, self._order[:count]
        free = (beta != 0) & (beta > terms.lower) & (beta < terms.upper)
        stays = free[active]
        room = len(working.gram())
        if not terms.l2.any():  # Then no more columns than rows can be independent.
            room = min(room, max(working.design.n_rows + SPARE_PIVOTS, free.sum() + 1))
        if room > len(self._factor):
            # Rows a multiple of 512 bytes apart would compete for the same cache lines.
            self._factor, old = np.empty((room, (room + 15) // 16 * 16 + 8)), self._factor
            self._factor[:count, :count] = old[:count, :count]
        signs = np.sign(beta) * free
        if not stays.all() or free.sum() > count:
            free[active] = False
            active = np.hstack([active[stays], np.flatnonzero(free)])
            self._tally[COUNT], self._tally[STALE] = len(active), 1
        self._order = np.zeros(size, dtype=np.intp)
        self._order[: len(active)] = active
        return State(
            beta=beta,
            gradient=np.empty(size),
            foreseen=np.zeros(size),
            earlier=np.zeros(size),
            signs=signs,
            refused=np.zeros(size),
            factor=self._factor,
            order=self._order,
            solved=np.empty(size),
            scratch=np.empty(size + 1),
            places=np.empty(size, dtype=np.intp),
            tally=self._tally,
        )
