"""The active set on one Gram matrix, for right-hand sides that follow each other closely."""

import numpy as np

from riata._objective import Terms
from riata._runtime.arrays import Floats, Mask
from riata._runtime.compiled import fortran, kernel
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.least_squares.active_set import Standing, State, empty_factor, follow


@kernel
def _solve(factor: Floats, vector: Floats) -> None:
    fortran("dtrsv", "LNN", (len(vector), factor, factor.shape[1], vector, 1))
    fortran("dtrsv", "LTN", (len(vector), factor, factor.shape[1], vector, 1))


class GramModel:
    """beta'G beta / 2 - correlations.beta, plus `terms` at an alpha of 1. G has a unit diagonal.

    The caller may change `correlations` and the L1 term in place. The factor is kept meanwhile.
    """

    def __init__(self, gram: Floats, terms: Terms, beta: Floats, signs: Floats) -> None:
        """Start from `beta`, with the entries that have a sign active."""
        size, active = len(beta), np.flatnonzero(signs)
        order = np.zeros(size, dtype=np.intp)
        order[: len(active)] = active
        self.gram, self.terms, self.correlations = gram, terms, np.empty(size)
        self._problem = (gram, self.correlations, np.arange(size), terms, False)
        self._standing = Standing(len(active), stale=True, rounds=0, idle_rounds=0)
        self._state = State.of(beta, signs, empty_factor(size), order)
        self._alphas = np.ones(1)
        self._results = np.empty((1, size)), np.empty(1), np.empty(1, dtype=np.intp)

    @property
    def pivots(self) -> Floats:
        """The factor's diagonal, with one for each active entry."""
        return self._state.factor.diagonal()[: self._standing.n_active]

    def set_l2(self, l2: Floats) -> None:
        self.terms.l2[:], self._standing = l2, self._standing._replace(stale=True)

    def newton_step(self, slopes: Floats, moving: Mask) -> Floats | None:
        """Return the step for some slopes, if the entries that are `moving` are the active ones."""
        active = self._state.order[: self._standing.n_active]
        if self._standing.stale or np.count_nonzero(moving) != len(active):
            return None
        step, solved = np.zeros(len(slopes)), slopes[active]
        _solve(self._state.factor, solved)
        step[active] = solved
        return step if moving[active].all() else None

    def minimum(self) -> Floats:
        """Return the optimum, in an array that the next call overwrites."""
        state, solved = self._state, 0
        while not solved:
            solved, fields = follow(
                self._problem, self._alphas, state, self._standing, len(state.beta), *self._results
            )
            self._standing = Standing(*fields)
            stop_if_cancelled()
        return state.beta
