"""The iteration: steps on an old system, with Anderson's acceleration."""

import math
from typing import Any

import numpy as np

from riata._objective import GroupTerms, Terms
from riata._runtime.arrays import Floats
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.groups.lengths.space import Iterate, Space, System
from riata._solvers.least_squares.gram_model import GramModel
from riata._solvers.mixing import shortest_mix

# The steps that Anderson's acceleration mixes.
MEMORY = 4
# A new system takes this many steps at an alpha. It is renewed when those beyond have cost as much
# as a new one, or at once if a step leaves over this share of the error of two steps before.
FRESH_STEPS, SLOW = 4, 0.5
# After this many systems at one alpha they are made in double precision, and after this many the
# alpha is given up. So is the working set, after this many such alphas.
MOST_SINGLE, MOST_SYSTEMS, MOST_FAILURES = 3, 8, 2
# The lengths' problem is given a ridge that is clear of the system's rounding.
RIDGE_IN_NOISES = 20.0


def is_unbounded(terms: GroupTerms) -> bool:
    """Tell whether no entry that can move has a bound, as this method requires."""
    return bool((np.isinf(terms.upper) == terms.movable).all())


class ByLengths:
    """It belongs to one working set."""

    def __init__(self, space: Space, terms: GroupTerms) -> None:
        self.space, self._terms, self._layout = space, terms, space.layout
        inverse = self._layout.inverse_norms
        self._norms = 1 / np.where(inverse > 0, inverse, np.inf)
        self._firsts = terms.members[terms.starts[:-1]]
        self._floors = np.where(self._layout.is_free, -np.inf, 0.0)
        self._stepper: _Stepper | None = None
        self._kind: Any = np.float32
        self._failures = self._wasted = 0

    @property
    def has_given_up(self) -> bool:
        return self._failures >= MOST_FAILURES

    def solve(
        self,
        alpha: float,
        start: tuple[Floats, Floats],
        tolerances: Floats,
        wanted_gap: float,
        rounding: float,
    ) -> tuple[Floats, Floats | None]:
        """Go from a beta and its gradient to where each slope is within its tolerance, if it can.

        Return the best beta, and its gradient if that is known.
        """
        layout, norms, beta = self._layout, self._norms, start[0]
        sizes = np.sqrt(layout.sums((norms * beta) ** 2))
        lengths = np.where(layout.is_free, beta[self._firsts], sizes / (1 + layout.ridges * sizes))
        with np.errstate(all="ignore"):
            # The gap is about the penalty times the largest error in a pressure.
            for_gap = wanted_gap / (sizes.sum() + layout.l1 @ np.abs(beta)) * norms
            allowed = np.where(norms > 0, np.minimum(tolerances, for_gap), tolerances) + rounding
            allowed[~self._terms.movable] = np.inf
            best, excess = self._iterated(alpha, self.space.state_at(*start), lengths, allowed)
            found = best.lengths[layout.numbers] * best.directions
        self._failures += not excess <= 1
        return (found, self.space.gradient(best)) if excess < math.inf else (beta, None)

    def _iterated(
        self, alpha: float, state: Floats, lengths: Floats, allowed: Floats
    ) -> tuple[Iterate, float]:
        """Return the best point, and the factor by which its error must still fall."""
        layout, space, n = self._layout, self.space, len(state)
        pulls = np.where(self._norms > 0, self._norms**2, 1.0)
        best = point = space.iterate(alpha, state, lengths)
        least, n_systems = math.inf, 0
        excesses: list[float] = []  # Since the system was renewed.
        history: list[tuple[Floats, Floats]] = []
        while True:
            stop_if_cancelled()
            slopes = self._slopes(alpha, point)
            left = np.where(point.lengths > self._floors, np.abs(slopes), np.maximum(slopes, 0.0))
            errors = np.abs(point.directions * pulls) * left[layout.numbers]
            excess = float(((errors + space.gradient_errors(point)) / allowed).max())
            if excess < least:
                best, least = point, excess
            if excess <= 1:
                self._wasted += max(len(excesses) - FRESH_STEPS, 0)
                return best, least
            is_slow = len(excesses) > 1 and not excess < SLOW * excesses[-2]
            is_worn = self._wasted >= space.price or len(excesses) >= FRESH_STEPS + space.price
            if self._stepper is None or is_slow or is_worn:
                self._wasted = 0
                n_systems, excesses, history = n_systems + 1, [], []
                self._stepper = None
                if n_systems <= MOST_SYSTEMS and excess < math.inf:
                    self._stepper = self._stepper_at(alpha, point, n_systems)
                if self._stepper is None:
                    return best, least
            excesses.append(excess)
            history = [*history[1 - MEMORY :], self._stepper.step(alpha, point, slopes)]
            ends, steps = map(np.array, zip(*history, strict=True))
            mixed = shortest_mix(ends, steps)
            lengths = np.maximum(mixed[n:], self._floors) * (ends[-1, n:] != 0)
            point = space.iterate(alpha, mixed[:n], lengths)

    def _slopes(self, alpha: float, point: Iterate) -> Floats:
        """Return how fast the objective falls along each length."""
        layout, pressures = self._layout, point.pressures
        past = pressures * (1 - layout.ridges * point.lengths) - 1
        return np.where(layout.is_free, pressures, alpha * np.maximum(pressures, 1) * past)

    def _stepper_at(self, alpha: float, point: Iterate, n_systems: int) -> "_Stepper | None":
        if n_systems > MOST_SINGLE:
            self._kind = np.float64
        system = self.space.system_at(alpha, point, self._kind)
        if system is None and self._kind is np.float32:
            self._kind = np.float64
            system = self.space.system_at(alpha, point, self._kind)
        if system is None or not np.isfinite(system.gram).all():
            return None
        bends = alpha * self._layout.ridges * np.maximum(point.pressures, 1) ** 2
        return _Stepper(system, point.lengths, bends, self._floors)


class _Stepper:
    """A system, with the active set that solves for the lengths."""

    def __init__(self, system: System, lengths: Floats, bends: Floats, floors: Floats) -> None:
        """`bends` is the L2 term's curvature in each length, and `floors` the least it may be."""
        self._system, gram = system, system.gram
        has_axis = system.noise > 0
        diagonal = np.maximum(gram.diagonal(), 0.0) + RIDGE_IN_NOISES * system.noise + bends
        self._units = np.sqrt(np.where(has_axis, diagonal, 1.0))
        gram /= self._units
        gram /= self._units[:, None]
        np.fill_diagonal(gram, 1.0)
        limits = np.where(has_axis, floors, 0.0), np.where(has_axis, np.inf, 0.0)
        start = lengths * self._units * has_axis
        signs = ((start > floors) & has_axis).astype(np.float64)
        terms = Terms(np.zeros(len(gram)), np.zeros(len(gram)), *limits)
        self._model = GramModel(gram, terms, start, signs)

    def step(self, alpha: float, point: Iterate, slopes: Floats) -> tuple[Floats, Floats]:
        """Return where the step ends, as the state and then the lengths, and a measure of it."""
        system, model, units = self._system, self._model, self._units
        stiffness = system.bring_to(alpha, point)
        answer, rises = system.answer(point)
        model.correlations[:] = (slopes + rises) * stiffness / units
        model.correlations += model.gram @ (point.lengths * units)
        lengths = model.minimum() / units
        change, measure = system.change(point, answer, lengths - point.lengths)
        return np.concatenate([point.state + change, lengths]), measure
