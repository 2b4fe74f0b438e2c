"""The block solver: conjugate gradients on the active groups, and proximal steps to change them.

- On a face the objective is smooth. Nonlinear conjugate gradients descend it, and a group or entry
  that meets zero on the way leaves. With a new factor to precondition it, that is Newton's method.
- A proximal step lets groups in, and turns those that are too small to have a sure direction.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from riata._design.products import size_of
from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Mask
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.groups.face import Face, survey
from riata._solvers.groups.preconditioner import Preconditioner
from riata._solvers.groups.quadratic import Quadratic
from riata._solvers.groups.steps import Position

# Groups enter once one could gain this share of what the face still can. Any sooner, they would
# be let in on the evidence of a gradient that is about to change.
ENTRY_SHARE = 0.1
# After this many blocked steps, that share is higher.
CROWDED_OUT, WARY_SHARE = 2, 30.0
# A foreseen point is trusted this many times as much as its foreseen gradient.
FIRMNESS = 4.0
# After this many steps that neither gain nor lower the largest slope, rounding has the last word.
# Conjugate gradients without an exact factor have far longer spells of that kind.
MOST_IDLE_STEPS, MOST_IDLE_IF_INEXACT, IDLE_SHARE = 12, 500, 0.9
# If the tolerances are met and that is not enough, they are cut to this share of the error.
TIGHTENING = 0.3
# It returns after going this many times the size of its start. The rounding has grown by then, and
# along near-copies the steps could otherwise run on for ever.
FARTHEST = 1e3


class Aim(NamedTuple):
    terms: GroupTerms
    alpha: float
    tolerances: Floats  # On each entry's slope.
    rounding: float  # Of the gradient. It is added to the tolerances.
    most_steps: int
    is_enough: Callable[[Floats, Floats], bool] | None = (
        None  # A further test of beta and gradient.
    )


def start_towards(
    terms: GroupTerms, alpha: float, beta: Floats, gradient: Floats, diagonal: Floats
) -> Floats:
    """Return a point near a foreseen one, with the zeros and directions that its gradient wants."""
    curvature = FIRMNESS * diagonal
    return terms.best_response(alpha, gradient + curvature * beta, curvature)


class _Door:
    """Near-copies all look worth letting in, and would then leave one at a time.

    So after steps have been blocked, fewer groups enter, and only once the face is better solved.
    """

    def __init__(self) -> None:
        self.n_blocked = 0  # Steps, since groups last entered.
        self._quota, self._n_entered = math.inf, 0

    @property
    def share(self) -> float:
        return ENTRY_SHARE if self.n_blocked < CROWDED_OUT else WARY_SHARE

    def entrants(self, gains: Floats) -> Mask:
        if self.n_blocked >= CROWDED_OUT:
            self._quota = max(self._n_entered // 2, 1)
        elif self._n_entered >= self._quota and not self.n_blocked:
            self._quota *= 2
        chosen = gains > 0
        if np.count_nonzero(chosen) > self._quota:
            chosen[np.argsort(-gains, kind="stable")[int(self._quota) :]] = False
        self.n_blocked, self._n_entered = 0, int(np.count_nonzero(chosen))
        return chosen


class BlockMethod:
    """It keeps its preconditioner from one call to the next."""

    def __init__(self, quadratic: Quadratic) -> None:
        self.quadratic, self.preconditioner = quadratic, Preconditioner(quadratic)
        self._door = _Door()

    def use(self, quadratic: Quadratic) -> None:
        self.quadratic = quadratic
        self.preconditioner.use(quadratic)

    def minimise(self, aim: Aim, beta: Floats, gradient: Floats) -> tuple[Position, int, bool]:
        """Return where it ends, the number of steps, and whether it has met its aim."""
        terms, alpha, tolerances, rounding = aim[:4]
        at = Position(self.quadratic, terms, alpha, beta, gradient, rounding)
        preconditioner, door, n_groups = self.preconditioner, self._door, len(terms.starts) - 1
        entry_gains, unsettled = np.empty(n_groups), np.empty(n_groups, dtype=bool)
        preconditioner.begin()
        allowed, least, idle = tolerances + rounding, math.inf, 0
        is_exact, n_left, farthest = preconditioner.is_exact, 0, FARTHEST * (1 + size_of(beta))
        inside_before = 0.0  # It is 0 unless the last step was a descent.
        for n_steps in range(aim.most_steps + 1):
            stop_if_cancelled()
            slopes = terms.slopes(alpha, at.beta, at.gradient, rounding)
            face = Face.at(terms, at.beta, terms.bends(alpha, at.beta), at.diagonal)
            excess, inside, outside, any_unsettled = survey(
                terms, at.beta, slopes, at.diagonal, face, allowed, entry_gains, unsettled
            )
            if excess <= 1:
                is_enough = aim.is_enough is None or aim.is_enough(at.beta, at.gradient)
                if is_enough or np.abs(slopes).max() <= rounding:
                    return at, n_steps, True
                tolerances = tolerances * (TIGHTENING * excess)
                allowed, least = tolerances + rounding, math.inf
            idle = 0 if excess < IDLE_SHARE * least or at.gain > at.noise else idle + 1
            least = min(least, excess)
            if at.is_blocked and n_left < n_groups:  # Tiny groups leave with no visible gain.
                n_left, idle = n_left + 1, 0
            if preconditioner.is_exact != is_exact:  # A new kind of step gets its own patience.
                is_exact, idle = preconditioner.is_exact, 0
            most_idle = MOST_IDLE_STEPS if is_exact else MOST_IDLE_IF_INEXACT
            if idle > most_idle or n_steps == aim.most_steps or at.travelled > farthest:
                break
            if inside_before:
                preconditioner.charge(math.sqrt(inside / inside_before))
            if idle == most_idle // 2:
                preconditioner.renew()

            # What a wall has just stopped must not come back before the face has had its step.
            may_settle = not inside or not (at.is_blocked or at.has_settled)
            may_enter = outside > door.share * inside
            if may_settle and (may_enter or any_unsettled):
                chosen = unsettled | door.entrants(entry_gains) if may_enter else unsettled
                at.settle(chosen[terms.numbers])
                inside_before = 0.0
            else:
                # Along exactly dependent columns, a factor magnifies the slopes' rounding. That can
                # set the length of every step, and only Newton's own then ends the other slopes.
                is_plain = is_exact and idle == most_idle // 2
                step = preconditioner.step(terms, alpha, at.beta, face, slopes)
                at.descend(face, slopes, step, is_plain)
                inside_before = inside
                door.n_blocked += at.is_blocked
        return at, n_steps, False
