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
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from riata._runtime.arrays import EPSILON, Floats
from riata._solvers.newton.goal import GRADIENT_ROUNDING, Goal, Move, Point, Verdict
from riata._solvers.newton.separation import NEGLIGIBLE, WATCHED, dwindles, escape, is_suspect
from riata._solvers.newton.steering import Refresh, Steering

Request: TypeAlias = Floats | Refresh

# The earlier points that correct an old curvature.
MEMORY = 5
# A new curvature gains about this many digits in a step. The shortfall is waste.
FRESH_DIGITS = 1.5
# After a step that was too long, curvature is damped by at least this. Damping rises or falls by a
# factor at each new curvature, and ends below a limit.
FIRST_DAMPING, DAMPING_FACTOR, LEAST_DAMPING = 1e-3, 10.0, 1e-9
MOST_SHORTENINGS = 60
# While the gains are watched, an escape is looked for this often, and not only at the end.
STEPS_BETWEEN_PROBES = 12
# What is left to gain is half of what Newton's step promises on a parabola, and all of it on e^-t.
# This many times that also allows for an old curvature.
TAIL = 10.0
# A fit that has stalled is solved if it is within this factor of the gradient's estimated rounding.
ROUGH_ROUNDING = 30.0
# The true rounding is seldom more than that estimate over this.
USUAL_ROUNDING = 4.0
# If this many steps on new curvatures neither halve the violation nor gain more than this share of
# the null objective, rounding has the last word.
MOST_IDLE_STEPS, IDLE_GAIN = 6, 1e-13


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
        self._damping = self._wasted = 0.0
        self._failures = self._idle = self._n_steps = 0
        self._promises: list[float] = []

    def run(self, guess: Floats | None = None) -> Generator[Request, Any, Outcome]:
        """Go from the point, or from `guess` if that is better, to the optimum."""
        goal = self.goal
        if guess is not None:
            trial: Point = yield guess
            if goal.move(self.point, trial).gained > 0:
                self.point = trial
        self._verdict = goal.verdict(self.point)
        while True:
            is_met = self._verdict.excess <= 1
            if is_met and not goal.has_free_columns:
                return self._outcome(Ending.SOLVED)
            is_watched = goal.may_diverge and (is_met or bool(self._promises))
            steering = yield from self._steering(is_watched)
            history = () if is_watched or is_met else self._history
            beta = steering.step(goal, self.point, self._verdict, history)

            unproven, ending = 0.0, None
            if goal.has_free_columns:
                # Their distance from the optimum is measured by what Newton's step promises.
                promised = abs(goal.promised(self.point, beta))
                unproven = TAIL * promised * steering.understatement
                if goal.may_diverge and self._falls_for_ever(promised, is_watched):
                    return self._outcome(Ending.SEPARATED)
            if is_met and unproven <= goal.wanted_gap:
                ending = Ending.SOLVED
            elif self._idle >= MOST_IDLE_STEPS:
                ending = Ending.STALLED
            elif self._n_steps >= goal.most_steps:
                ending, unproven = Ending.OUT_OF_STEPS, math.inf if goal.may_diverge else unproven
            is_due = (
                ending or len(self._promises) % STEPS_BETWEEN_PROBES == STEPS_BETWEEN_PROBES - 1
            )
            if goal.may_diverge and is_due and (yield from self._has_escaped(steering)):
                ending = Ending.SEPARATED
            if ending:
                return self._outcome(ending, unproven)
            yield from self._advance(steering, beta)

    def _steering(self, must_be_own: bool) -> Generator[Request, Any, Steering]:
        """Return the steering for the next step, which is new if the old has worn out or failed."""
        steering = self.steering
        if steering is not None:
            age = steering.age
            own = must_be_own or self._failures > 1 or self._wasted > 2 * age.price
            is_new = age.origin is self.point and not self._failures
            if is_new or not (own or age.is_worn):
                return steering
        own = must_be_own or (steering is not None and own)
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
        if move.is_enough:
            self._failures = 0
            if is_fresh:
                self._damping = self._damping / DAMPING_FACTOR * (self._damping > LEAST_DAMPING)
        elif is_fresh:
            trial, move = yield from self._shortened(trial, move)
            self._damping = min(max(self._damping * DAMPING_FACTOR, FIRST_DAMPING), 1.0)
            self._failures = 2
        else:
            self._failures += 1

        if move.is_enough:
            self._history = [point, *self._history[: MEMORY - 1]]
            self.point, self._verdict = trial, goal.verdict(trial)
        else:  # The gradient where the step failed says how far it should have gone.
            self._history = [trial] if math.isfinite(move.gained) else []
        share_left = self._verdict.violation / before.violation if before.violation else 1.0
        waste = min(1 + math.log10(share_left + EPSILON) / FRESH_DIGITS, 1.0)
        if waste > 0 and self._verdict.excess > 1:
            steering.age.wasted += waste
            self._wasted += waste
        if move.gained > IDLE_GAIN * goal.null.value:
            self._idle = 0
        elif is_fresh and share_left > 0.5:
            self._idle += 1

    def _shortened(self, trial: Point, move: Move) -> Generator[Request, Any, tuple[Point, Move]]:
        """Cut a step back, to the minimum of the parabola through what is known of it."""
        goal, point = self.goal, self.point
        for _ in range(MOST_SHORTENINGS):
            if move.is_enough or not move.promised > EPSILON * abs(point.sums.value):
                break
            share = move.promised / (2 * (move.promised - move.gained))
            share = min(share, 0.5) if share > 0.1 else 0.1
            trial = yield point.beta + share * (trial.beta - point.beta)
            move = goal.move(point, trial)
        return trial, move

    def _falls_for_ever(self, promised: float, is_watched: bool) -> bool:
        null = self.goal.null.value
        if is_watched or promised <= WATCHED * null:
            self._promises.append(promised)
        is_zero = not self.goal.can_reach_zero and self.point.sums.value < NEGLIGIBLE * null
        return is_zero or dwindles(self._promises, self.point.sums.value)

    def _has_escaped(self, steering: Steering) -> Generator[Request, Any, bool]:
        terms, point = self.goal.terms, self.point
        free = np.flatnonzero((point.beta > terms.lower) & (point.beta < terms.upper))
        if (hessian := steering.matrix(free)) is None:
            steering = yield Refresh(point, own=True, explicit=True)
            hessian = steering.matrix(free)
        if hessian is None or not len(free) or not is_suspect(hessian):
            return False
        origin = Point(np.zeros(len(point.beta)), point.gradient, self.goal.null)
        at_null = (yield Refresh(origin, own=True, explicit=True)).matrix(free)
        step = escape(hessian, at_null, point.beta[free])
        if step is None:
            return False
        farther = point.beta.copy()
        farther[free] += step
        probe: Point = yield np.clip(farther, terms.lower, terms.upper)
        return probe.sums.value <= point.sums.value + self.goal.value_rounding(point)

    def _outcome(self, ending: Ending, unproven: float = 0.0) -> Outcome:
        verdict, steering = self._verdict, self.steering
        if ending is Ending.STALLED:
            verdict = self.goal.verdict(self.point, ROUGH_ROUNDING * GRADIENT_ROUNDING)
            ending = Ending.SOLVED if verdict.excess <= 1 else ending
        if steering is not None and steering.is_doubtful:
            # The gap forgives a gradient that is only rounding. Along near-copies that adds up.
            forgiven = min(
                max(verdict.violation, verdict.rounding / USUAL_ROUNDING), verdict.rounding
            )
            unproven += forgiven * float(np.abs(self.point.beta).sum())
        gap = math.inf if ending is Ending.SEPARATED else verdict.gap + unproven
        return Outcome(self.point, gap, self._n_steps, ending, steering)
