"""Proximal Newton's method at one alpha.

Each step minimises a quadratic model of the loss plus the exact penalty. A step that fails to lower
the objective is tried again with, in turn, what the failure showed, a new curvature, and a shorter
length.

The method is a generator, so that many fits can share each pass over the rows. It yields
coefficients and is sent the `Point` there, or yields a `Refresh` and is sent `Steering`.
"""

import math
from collections.abc import Generator
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from riata._objective.certificate import ROUGH_ROUNDING, USUAL_ROUNDING
from riata._runtime.arrays import EPSILON, Floats
from riata._solvers.newton.goal import GRADIENT_ROUNDING, Goal, Move, Point, Verdict
from riata._solvers.newton.separation import Watch
from riata._solvers.newton.steering import Refresh, Request, Steering

# The earlier points that correct an old curvature.
MEMORY = 5
# A new curvature gains about this many digits in a step. The shortfall is waste.
FRESH_DIGITS = 1.6
# After a step that was too long, curvature is damped by this, or by less near the optimum.
# Damping then rises or falls by a factor at each new curvature, and ends below a limit.
FIRST_DAMPING, DAMPING_FACTOR, LEAST_DAMPING = 1e-3, 10.0, 1e-14
MOST_SHORTENINGS = 60
# What is left to gain is half of what Newton's step promises on a parabola, and all of it on e^-t.
# This many times that also allows for an old curvature.
TAIL = 10.0
# If this many steps on new curvatures leave over this share of the violation, and gain under this
# share of the null objective, rounding has the last word.
MOST_IDLE_STEPS, IDLE_SHARE, IDLE_GAIN = 6, 0.9, 1e-13
LEAST_GAIN = Move(promised=0.0, gained=math.ulp(0.0))


class Ending(Enum):
    SOLVED = auto()
    SEPARATED = auto()  # There is no finite optimum.
    STALLED = auto()
    OUT_OF_STEPS = auto()


class Outcome(NamedTuple):
    point: Point
    gap: float
    n_steps: int
    ending: Ending
    steering: Steering | None


class Newton:
    def __init__(self, goal: Goal, point: Point, steering: Steering | None = None) -> None:
        self.goal, self.point, self.steering = goal, point, steering
        self._verdict: Verdict
        self._history: list[Point] = []
        self._damping = self._wasted = self._best_idle_gain = 0.0
        self._failures = self._idle = self._n_steps = 0

    def run(self, guess: Floats | None = None) -> Generator[Request, Any, Outcome]:
        """Go from the point, or from `guess` if that is better, to the optimum."""
        goal = self.goal
        if guess is not None:
            trial: Point = yield guess
            if goal.move(self.point, trial).gained > 0:
                self.point = trial
        self._verdict = goal.verdict(self.point)
        watch = Watch(goal) if goal.may_diverge else None
        while True:
            is_met = self._verdict.excess <= 1
            if is_met and not goal.has_free_columns:
                return self._outcome(Ending.SOLVED)
            is_watched = watch is not None and (is_met or watch.is_on)
            steering = yield from self._steering(is_watched)
            history = () if is_watched or is_met else self._history
            beta = steering.step(goal, self.point, self._verdict, history)

            # The duality gap leaves out the free columns. Newton's step says what they could gain.
            promised = abs(goal.promised(self.point, beta)) if goal.has_free_columns else 0.0
            unproven = promised and TAIL * promised * steering.understatement
            ending = self._ending(is_met and unproven <= goal.wanted_gap)
            if watch is not None:
                ends = ending is not None, ending in (Ending.STALLED, Ending.OUT_OF_STEPS)
                if (yield from watch.sees_separation(self.point, steering, promised, *ends)):
                    ending = Ending.SEPARATED
                if ending in (Ending.SEPARATED, Ending.OUT_OF_STEPS):
                    unproven = math.inf
            if ending:
                return self._outcome(ending, unproven)
            yield from self._advance(steering, beta)
            del steering  # So that it can be freed before the next is made.

    def _ending(self, is_solved: bool) -> Ending | None:
        if is_solved:
            return Ending.SOLVED
        if self._idle >= MOST_IDLE_STEPS:
            return Ending.STALLED
        return Ending.OUT_OF_STEPS if self._n_steps >= self.goal.most_steps else None

    def _steering(self, must_be_own: bool) -> Generator[Request, Any, Steering]:
        """Return the steering for the next step, which is new if the old has worn out or failed."""
        own = must_be_own
        if self.steering is not None:
            age = self.steering.age
            own = own or self._failures > 1 or self._wasted > 2 * age.price
            is_new = age.origin is self.point and not self._failures
            if is_new or not (own or age.is_worn):
                return self.steering
        self.steering = None
        new: Steering = yield Refresh(self.point, self._damping, own, explicit=self._idle > 1)
        if new.age.origin is self.point:
            self._history, self._wasted, self._failures = [], 0.0, 0
        self.steering = new
        return new

    def _advance(self, steering: Steering, beta: Floats) -> Generator[Request, Any, None]:
        goal, point, before = self.goal, self.point, self._verdict
        is_fresh = steering.age.origin is point and not self._history
        trial: Point = yield beta
        move = goal.move(point, trial)
        self._n_steps += 1
        if not move.is_enough and self._is_nearer(trial, move):
            move = LEAST_GAIN
        if move.is_enough:
            self._failures = 0
            if is_fresh:
                self._damping = (
                    self._damping / DAMPING_FACTOR if self._damping > LEAST_DAMPING else 0.0
                )
        elif is_fresh:
            trial, move = yield from self._shortened(trial, move)
            least = min(FIRST_DAMPING, before.violation / (point.sums.residual or 1.0))
            self._damping = min(max(self._damping * DAMPING_FACTOR, least), 1.0)
            self._failures = 2
        else:
            self._failures += 1

        if move.is_enough:
            self._history = [point, *self._history[: MEMORY - 1]]
            self.point, self._verdict = trial, goal.verdict(trial)
        else:  # The gradient where the step failed says how far it should have gone.
            self._history = [trial] if math.isfinite(move.gained) else []
        self._count_progress(steering, before, move, is_fresh)

    def _count_progress(
        self, steering: Steering, before: Verdict, move: Move, is_fresh: bool
    ) -> None:
        """Charge a slow step to its curvature, and count those that a new one could not help."""
        share_left = self._verdict.violation / before.violation if before.violation else 1.0
        waste = min(1 + math.log10(share_left + EPSILON) / FRESH_DIGITS, 1.0)
        if waste > 0 and self._verdict.excess > 1:
            steering.age.wasted += waste
            self._wasted += waste
        if move.gained > IDLE_GAIN * self.goal.null.value:
            self._idle, self._best_idle_gain = 0, 0.0
        elif is_fresh:
            # As damping wears off along a flat face, gains grow though the violation stays.
            self._idle += share_left > IDLE_SHARE and not move.gained > 2 * self._best_idle_gain
            self._best_idle_gain = max(self._best_idle_gain, move.gained)

    def _is_nearer(self, trial: Point, move: Move) -> bool:
        """Among dependent entries, a step's gain can be lost in rounding. Its violation is not."""
        before, length = self._verdict, float(np.abs(trial.beta - self.point.beta).sum())
        is_lost = abs(move.gained) <= before.rounding * length
        return is_lost and self.goal.verdict(trial).violation < before.violation / 2

    def _shortened(self, trial: Point, move: Move) -> Generator[Request, Any, tuple[Point, Move]]:
        """Cut a step back to where it gains enough, and has at most half of its first slope left.

        The first tries are at the minimum of a parabola. A loss with corners then needs bisection,
        or the step would stop short of the corner that the next curvature must know of.
        """
        goal, point, step = self.goal, self.point, trial.beta - self.point.beta
        first_slope, short, long, best = move.promised, 0.0, 1.0, (trial, move)
        for _ in range(MOST_SHORTENINGS if first_slope > 0 else 0):
            share = (short + long) / 2
            if not short:
                cut = move.promised / (2 * (move.promised - move.gained))
                share = long * (min(cut, 0.5) if cut > 0.1 else 0.1)
            trial = yield point.beta + share * step
            move = goal.move(point, trial)
            if not move.promised > 0:  # The step is lost in rounding.
                break
            if not move.is_enough:
                long = share
                continue
            short, best = share, (trial, move)
            if goal.slope(trial, step) <= first_slope / 2:
                break
        return best

    def _outcome(self, ending: Ending, unproven: float = 0.0) -> Outcome:
        verdict = self._verdict
        if ending is Ending.STALLED:
            verdict = self.goal.verdict(self.point, ROUGH_ROUNDING * GRADIENT_ROUNDING, math.inf)
            ending = Ending.SOLVED if verdict.excess <= 1 else ending
        elif ending is Ending.OUT_OF_STEPS:
            verdict = self.goal.verdict(self.point, gap_from=math.inf)
        # The gap forgives a gradient that is only rounding. Along near-copies, where coefficients
        # grow large, that adds up.
        forgiven = min(max(verdict.violation, verdict.rounding / USUAL_ROUNDING), verdict.rounding)
        unproven += forgiven * math.sqrt(self.point.beta @ self.point.beta)
        self._history = []
        gap = verdict.gap + unproven
        if gap > self.goal.wanted_gap and unproven < math.inf:  # No objective is below 0.
            penalty = self.goal.terms.value(self.goal.alpha, self.point.beta)
            gap = min(
                gap, abs(self.point.sums.value) + penalty + self.goal.value_rounding(self.point)
            )
        return Outcome(self.point, gap, self._n_steps, ending, self.steering)
