"""The walk in passes: many alphas, on every training set, are solved at once.

A few more alphas set out in each round, from the latest point of the alpha before them. Each round
is one pass for all their gradients and, now and then, one for a Hessian that they share.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from riata._design import Rows, row_design
from riata._design.base import spread_of
from riata._objective.losses import Loss
from riata._path.heading import POINTS_KEPT, heading
from riata._path.newton.course import (
    Course,
    TrainingSet,
    Walked,
    Walker,
    solutions_of,
)
from riata._runtime.arrays import Floats, Indices
from riata._runtime.memory import FLOAT_BYTES, memory_limit, over_the_limit
from riata._solvers.newton.choice import steering_by
from riata._solvers.newton.goal import Point
from riata._solvers.newton.hessian import Hessian
from riata._solvers.newton.method import Newton, Outcome
from riata._solvers.newton.passes import Layout, Passes, Pieces
from riata._solvers.newton.steering import Age, Refresh, Request

# In memory, about this many models set out in a round. More would start farther from their optima,
# and fewer would spend the pass on reading X. Elsewhere a pass is dearer, so there are few.
MODELS_PER_ROUND, FEWEST_ROUNDS, DISTANT_ROUNDS = 5, 20, 8
# Costs for each row, in multiplications: of reading a value of X, and of the loss on one output.
READ, DISTANT_READ, LOSS = 20.0, 400.0, 100.0
# A Hessian for one fit is taken from this many rows for each entry, and later ones from more.
SAMPLED_ROWS, LATER_SAMPLES = 60, 4
# The Hessian, a copy on the way for each thread, and one fit's factor.
SQUARES_HELD = 6
# The fits under way keep their factors within this share of X, or of the memory limit.
FACTORS_SHARE = 0.125
FACTORS_ALWAYS_ALLOWED = 16e6


class Parts(NamedTuple):
    """Training sets that are made of parts of the rows."""

    labels: Any  # Each row's part, as `Pieces.merge` takes it. None if there is one part.
    counts: Floats  # (sets, parts) How often a set takes each part.


WHOLE = Parts(None, np.ones((1, 1)))


@dataclass(frozen=True, eq=False)
class Summary:
    """What the first pass learns of some rows."""

    weight: float
    means: Floats
    variances: Floats
    totals: Floats  # The loss's own.
    offset_size: float

    @classmethod
    def of(cls, loss: Loss, rows: Rows) -> "Summary":
        weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        totals = loss._totals(rows.y, weights, rows.offsets)
        if not rows.n_rows:
            return cls(0.0, np.zeros(1), np.zeros(1), totals, 0.0)
        largest = float(weights.max())  # A piece may be lighter than a whole problem may.
        design = row_design(
            replace(rows, weights=None if rows.weights is None else weights / largest)
        )
        size = 0.0 if rows.offsets is None else float(np.abs(rows.offsets[rows.index()]).max())
        variances = np.where(design.constant, 0.0, design.scales**2)
        return cls(design.total_weight * largest, design.means, variances, totals, size)

    def times(self, count: float) -> "Summary":
        return replace(self, weight=self.weight * count, totals=self.totals * count)

    def __add__(self, other: "Summary") -> "Summary":
        if not (self.weight and other.weight):
            return self if self.weight else other
        weight, step = self.weight + other.weight, other.means - self.means
        ours, theirs = self.weight / weight, other.weight / weight
        variances = ours * self.variances + theirs * other.variances + ours * theirs * step**2
        size = max(self.offset_size, other.offset_size)
        return Summary(
            weight, self.means + theirs * step, variances, self.totals + other.totals, size
        )


def _summaries(loss: Loss, n_parts: int, rows: Rows, labels: Indices | None = None) -> Any:
    """Return each part's summary, in an array so that those of the pieces add up."""
    parts = [rows] if labels is None else [rows.where(labels == part) for part in range(n_parts)]
    return np.array([Summary.of(loss, part) for part in parts], dtype=object)


@dataclass(eq=False)
class Lane:
    """A course, and how far it has got."""

    course: Course
    hessian: Hessian | None = None
    fits: list[Newton] = field(default_factory=list)  # One for each alpha that has set out.
    passed: list[tuple[float, Point]] = field(default_factory=list)
    outcomes: dict[int, Outcome] = field(default_factory=dict)


@dataclass(eq=False)
class Runner:
    lane: Lane
    place: int
    steps: Generator[Request, Any, Outcome]
    request: Request | None = None  # None once it has finished.

    @property
    def newton(self) -> Newton:
        return self.lane.fits[self.place]

    def answer(self, value: Any) -> None:
        try:
            self.request = self.steps.send(value)
        except StopIteration as done:
            self.request = self.newton.steering = None
            self.lane.outcomes[self.place] = done.value._replace(steering=None)


class Together(Walker):
    def __init__(self, pieces: Pieces, loss: Loss, fit_intercept: bool, parts: Parts) -> None:
        self._pieces, self._parts, self.loss = pieces, parts, loss
        self._size = loss._n_outputs * (pieces.shape[1] + 1)
        needed = SQUARES_HELD * FLOAT_BYTES * self._size**2
        if needed > memory_limit():
            subject = f"The Hessian of {self._size:,} coefficients needs"
            raise ValueError(over_the_limit(subject, needed, "Use fewer columns, fit in memory"))
        of_parts = pieces.merge(partial(_summaries, loss, parts.counts.shape[1]), parts.labels)
        self.sets, summaries = [], []
        for counts in parts.counts:
            summary = reduce(add, (part.times(n) for part, n in zip(of_parts, counts, strict=True)))
            if not summary.weight:
                raise ValueError("There are no rows to fit: X is empty, or every weight is zero.")
            spread = spread_of(summary.means, summary.variances, fit_intercept)
            start = loss._start(summary.totals)
            self.sets.append(TrainingSet(*spread[1:], summary.weight, start, summary.offset_size))
            summaries.append(spread)
        self.centres, scales, constant = summaries[0]
        self.inverse_scales = np.where(constant, 0.0, 1 / scales)

    @property
    def _passes(self) -> Passes:
        totals = np.array([each.total_weight for each in self.sets])
        intercepts = np.array([each.start.intercepts for each in self.sets])
        units = (self.centres, self.inverse_scales)
        layout = Layout(self.loss, *units, self._parts.counts, totals, intercepts)
        return Passes(self._pieces, self._parts.labels, layout)

    def points(self, sets: Sequence[int], betas: Sequence[Floats]) -> list[Point]:
        return self._passes.points(sets, betas)

    def walk(self, courses: Sequence[Course]) -> list[Walked]:
        passes, lanes = self._passes, [Lane(course) for course in courses]
        longest, (n, p) = max(len(course.alphas) for course in courses), self._pieces.shape
        room = FACTORS_SHARE * memory_limit()
        stride = -(-longest // DISTANT_ROUNDS)
        if self._pieces.is_at_hand:
            room = max(FACTORS_SHARE * FLOAT_BYTES * n * p, FACTORS_ALWAYS_ALLOWED)
            stride = min(-(-MODELS_PER_ROUND // len(lanes)), -(-longest // FEWEST_ROUNDS))
        most = max(int(room / (FLOAT_BYTES * self._size**2)), len(lanes))
        runners: list[Runner] = []
        while True:
            count = min(stride, (most - len(runners)) // len(lanes))
            runners += [runner for lane in lanes for runner in _set_out(lane, count)]
            while asking := [each for each in runners if isinstance(each.request, Refresh)]:
                self._refresh(passes, lanes, asking, len(runners))
            runners = [each for each in runners if each.request is not None]
            if runners:
                sets = [each.lane.course.training_set for each in runners]
                betas = [np.asarray(each.request) for each in runners]
                for runner, point in zip(runners, passes.points(sets, betas), strict=True):
                    runner.answer(point)
                runners = [each for each in runners if each.request is not None]
            elif all(len(lane.fits) == len(lane.course.alphas) for lane in lanes):
                return [self._walked(lane) for lane in lanes]

    def _refresh(
        self, passes: Passes, lanes: list[Lane], asking: list[Runner], n_running: int
    ) -> None:
        """Take one Hessian for all, or one for each training set where some fit needs its own."""
        insisting = {id(each.lane): each for each in reversed(asking) if _refresh_of(each).own}
        sources = list(insisting.values())
        if not sources and any(
            each.lane.hessian is None or each.lane.hessian.age.is_worn for each in asking
        ):
            sources = [asking[-1]]
        requests = [_refresh_of(each) for each in sources]
        if sources:
            share = 1.0 if insisting else self._sampled_share(lanes)
            grams = passes.grams(
                [each.lane.course.training_set for each in sources], requests, share
            )
            for source, request, gram in zip(sources, requests, grams, strict=True):
                hessian = Hessian(gram, Age(request.point, self._price(n_running, share)))
                for lane in [source.lane] if insisting else lanes:
                    lane.hessian = hessian
        for runner in asking:
            if not insisting or id(runner.lane) in insisting:
                assert runner.lane.hessian is not None
                point = _refresh_of(runner).point
                runner.answer(steering_by(runner.lane.hessian, runner.newton.goal, point))

    def _sampled_share(self, lanes: list[Lane]) -> float:
        """A Hessian is worth more rows if it serves more fits, or they are nearer their ends."""
        n_fits = sum(len(lane.course.alphas) for lane in lanes)
        rows = (
            SAMPLED_ROWS * self._size * n_fits * (1 if lanes[0].hessian is None else LATER_SAMPLES)
        )
        return min(rows / self._pieces.shape[0], 1.0) if self._pieces.rows else 1.0

    def _price(self, n_running: int, share: float) -> float:
        """Return the cost of a Hessian, in steps of one of the fits that are running."""
        p, outputs = self._pieces.shape[1], self.loss._n_outputs
        read = p * (READ if self._pieces.is_at_hand else DISTANT_READ)
        step = read / n_running + 2 * self._size + LOSS * outputs
        return share * (read + READ * self._size + self._size**2) / step

    def _walked(self, lane: Lane) -> Walked:
        outcomes = [lane.outcomes[place] for place in range(len(lane.fits))]
        return Walked(
            np.arange(self._size), solutions_of(outcomes), [each.ending for each in outcomes]
        )


def _refresh_of(runner: Runner) -> Refresh:
    assert isinstance(runner.request, Refresh)
    return runner.request


def _set_out(lane: Lane, count: int) -> list[Runner]:
    """Start the lane's next alphas, from where the latest ones have got to."""
    course, first, runners = lane.course, len(lane.fits), []
    # Fits that are several alphas apart have not settled enough for more than a straight line.
    n_points = POINTS_KEPT if count == 1 else 2
    behind = [lane.fits[place] for place in range(first - 1, -1, -max(count, 1))[:n_points][::-1]]
    passed = [(fit.goal.alpha, fit.point) for fit in behind] or [(course.top, course.start)]
    last = passed[-1][1]
    for place, alpha in enumerate(course.alphas[first : first + count].tolist(), first):
        goal, steering, guess = course.goal(alpha), None, None
        if lane.hessian is not None:
            steering = steering_by(lane.hessian, goal, last)
            guess = steering.guess(goal, last, *heading(passed, alpha))
        lane.fits.append(Newton(goal, last, steering))
        runners.append(Runner(lane, place, lane.fits[-1].run(guess)))
        runners[-1].answer(None)
    return runners
