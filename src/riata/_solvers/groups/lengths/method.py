"""The iteration: steps on an old system, with Anderson's acceleration."""

import math

import numpy as np

from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Mask
from riata._runtime.compiled import kernel
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.groups.lengths.space import Grouping, Iterate, Space
from riata._solvers.groups.lengths.stepper import Stepper
from riata._solvers.mixing import RecentSteps

# The steps that Anderson's acceleration mixes.
MEMORY = 4
# A new system takes this many steps at an alpha. It is renewed when those beyond have cost as much
# as a new one, or at once if a step leaves over this share of the error of two steps before.
FRESH_STEPS, SLOW = 4, 0.5
# After this many systems at one alpha all is done in double precision, and after this many the
# alpha is given up. So is the working set, after this many such alphas.
MOST_SINGLE, MOST_SYSTEMS, MOST_FAILURES = 3, 8, 2
# The errors are only estimates. If the true gradient shows more, the aim is cut to the next share.
ANCHOR_SHARES = (1.0, 0.3, 0.1)


def is_unbounded(terms: GroupTerms) -> bool:
    """Tell whether no entry that can move has a bound, as this method requires."""
    return bool((np.isinf(terms.upper) == terms.movable).all())


@kernel
def _judge(
    grouping: Grouping,
    alpha: float,
    point: Iterate,
    errors: Floats,
    allowed: Floats,
    slopes: Floats,
) -> float:
    """Set how fast the objective falls along each length.

    Return the most that an entry's slope can be, over what is allowed. NaN counts as infinite.
    """
    largest = 0.0
    for group in range(len(slopes)):
        length, slope = point.lengths[group], point.pressures[group]
        if not grouping.is_free[group]:
            past = slope * (1 - grouping.ridges[group] * length) - 1
            slope = alpha * (slope if slope > 1 else 1.0) * past
        slopes[group] = slope
        left = 0.0 if slope < 0 and length == 0 and not grouping.is_free[group] else abs(slope)
        for j in grouping.members[grouping.starts[group] : grouping.starts[group + 1]]:
            own = abs(point.directions[j]) * grouping.pulls[j] * left
            excess = (own + abs(errors[j])) / allowed[j]
            largest = largest if excess <= largest else excess if excess > largest else np.inf
    return largest


class ByLengths:
    """It belongs to one working set."""

    def __init__(self, space: Space, terms: GroupTerms) -> None:
        self.space, self._terms, self._grouping = space, terms, space.grouping
        inverse = self._grouping.inverse_norms
        self._norms = 1 / np.where(inverse > 0, inverse, np.inf)
        self._recent = RecentSteps(MEMORY)
        self._firsts = terms.members[terms.starts[:-1]]
        self._floors = np.where(self._grouping.is_free, -np.inf, 0.0)
        self._stepper: Stepper | None = None
        self._failures = self._wasted = 0

    @property
    def has_given_up(self) -> bool:
        return self._failures >= MOST_FAILURES

    def solve(
        self,
        alpha: float,
        start: tuple[Floats, Floats | None],
        active: Mask,
        tolerances: Floats,
        wanted_gap: float,
        rounding: float,
    ) -> tuple[Floats, Floats | None]:
        """Go from a beta and its gradient to where each slope is within its tolerance, if it can.

        Only `active` entries start away from zero. Return the best beta, and its gradient if known.
        """
        grouping, norms, beta = self._grouping, self._norms, start[0] * active
        sizes = np.sqrt(grouping.sums((norms * beta) ** 2))
        lengths = np.where(
            grouping.is_free, beta[self._firsts], sizes / (1 + grouping.ridges * sizes)
        )
        with np.errstate(all="ignore"):
            # The gap is about the penalty times the largest error in a pressure.
            for_gap = wanted_gap / (sizes.sum() + grouping.l1 @ np.abs(beta)) * norms
            allowed = np.where(norms > 0, np.minimum(tolerances, for_gap), tolerances) + rounding
            allowed[~self._terms.movable] = np.inf
            state, gradient = self.space.anchor_at(*start)[0], None
            for share in ANCHOR_SHARES:
                best, excess = self._iterated(alpha, state, lengths, share * allowed)
                if excess == math.inf:
                    break
                state, lengths, beta = best.state, best.lengths, best.beta(grouping)
                gradient = self.space.anchor_at(beta)[1]
                slopes = self._terms.slopes(alpha, beta, gradient, rounding)
                if excess > 1 or (np.abs(slopes) <= allowed).all():
                    break
        self._failures += excess > 1
        return beta, gradient

    def _iterated(
        self, alpha: float, state: Floats, lengths: Floats, allowed: Floats
    ) -> tuple[Iterate, float]:
        """Return the best point, and the factor by which its error must still fall."""
        grouping, space, n = self._grouping, self.space, len(state)
        best = point = space.iterate(alpha, state, lengths)
        least, n_systems, slopes = math.inf, 0, np.empty(len(lengths))
        excesses: list[float] = []  # Since the system was renewed.
        self._recent.forget()
        is_anchored = False  # Anew, in case it is rounding that makes the steps slow.
        while True:
            stop_if_cancelled()
            excess = _judge(grouping, alpha, point, space.gradient_errors(point), allowed, slopes)
            if excess < least:
                best, least = point, excess
            if excess <= 1:
                self._wasted += max(len(excesses) - FRESH_STEPS, 0)
                return best, least
            is_slow = len(excesses) > 1 and not excess < SLOW * excesses[-2]
            if is_slow and not is_anchored and excess < math.inf:
                space.anchor_at(point.beta(grouping))
                point, is_anchored = space.iterate(alpha, point.state, point.lengths), True
                excesses = []
                self._recent.forget()
                continue
            is_worn = self._wasted >= space.price or len(excesses) >= FRESH_STEPS + space.price
            if self._stepper is None or is_slow or is_worn:
                self._wasted = 0
                n_systems, excesses = n_systems + 1, []
                self._recent.forget()
                self._stepper = None
                if n_systems <= MOST_SYSTEMS and excess < math.inf:
                    self._stepper = self._stepper_at(alpha, point, n_systems)
                if self._stepper is None:
                    return best, least
            elif not excesses:
                self._stepper.turn_to(point)
            excesses.append(excess)
            end, step = self._stepper.step(alpha, point, slopes)
            mixed = self._recent.mix_with(end, step)
            lengths = np.maximum(mixed[n:], self._floors) * (end[n:] != 0)
            point = space.iterate(alpha, mixed[:n], lengths)

    def _stepper_at(self, alpha: float, point: Iterate, n_systems: int) -> Stepper | None:
        if n_systems > MOST_SINGLE:
            self.space.use_double_precision()
        system = self.space.system_at(alpha, point)
        if system is None and self.space.use_double_precision():
            system = self.space.system_at(alpha, point)
        if system is None:
            return None
        bends = alpha * self._grouping.ridges * np.maximum(point.pressures, 1) ** 2
        stepper = Stepper(system, point, bends, self._floors)
        return stepper if stepper.is_finite else None
