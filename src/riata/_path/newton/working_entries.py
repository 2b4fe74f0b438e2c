"""Newton's method along a path, on the entries of a working set."""

from collections.abc import Iterable

import numpy as np

from riata._path.blocks import BlockSolver
from riata._path.heading import NEAR_ALPHA, POINTS_KEPT, heading
from riata._path.newton.course import Course, solutions_of
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, Mask
from riata._runtime.threads import parallel_map, thread_count
from riata._solvers.newton.columns import OnColumns
from riata._solvers.newton.conjugate import ConjugateSteering
from riata._solvers.newton.entries import all_products
from riata._solvers.newton.goal import GRADIENT_ROUNDING, Point
from riata._solvers.newton.method import Ending, Newton, Outcome
from riata._solvers.newton.steering import Steering
from riata._solvers.solutions import Solutions

# Conjugate gradients' products are too short to share between threads. From this cost, two threads
# take the alphas of a block in turn instead.
TRACKED_COST = 2e5


class Track:
    """Alphas that are solved one after another, each from those before."""

    def __init__(self, surface: OnColumns, passed: list[tuple[float, Point]]) -> None:
        self.surface, self.passed = surface, passed
        self.steering: Steering | None = None

    def solve(self, course: Course, alpha: float, is_asked: bool) -> Outcome:
        goal, (last_alpha, last) = course.goal(alpha, is_asked), self.passed[-1]
        surface, is_near = self.surface, 0 < last_alpha <= NEAR_ALPHA * alpha
        guess = surface.start_by_lengths(
            goal, last, lambda: heading(self.passed, alpha)[0] if is_near else last.beta
        )
        if guess is None and self.steering is not None and is_near and last_alpha > alpha:
            guess = self.steering.guess(goal, last, *heading(self.passed, alpha))
        newton, self.steering = Newton(goal, last, self.steering), None
        outcome = surface.solve(newton, guess, is_near)
        earlier = [each for each in self.passed[1 - POINTS_KEPT :] if each[0] > alpha]
        self.passed, self.steering = [*earlier, (alpha, outcome.point)], outcome.steering
        return outcome._replace(steering=None)


class WorkingEntries(BlockSolver):
    def __init__(self, course: Course, surface: OnColumns) -> None:
        self._whole, self._asked = course, set(course.alphas.tolist())
        self._course, start = course.on(index := surface.entries.index), course.start
        self._track = Track(surface, [(course.top, _cut(start, index))])
        self._block: list[tuple[float, Floats]] = []  # The latest, after the points before it.
        self._is_by_products = False
        self.endings: dict[float, Ending] = {}

    @property
    def index(self) -> Indices:
        return self._track.surface.entries.index

    @property
    def needed(self) -> Mask:
        terms, beta = self._course.terms, self._track.passed[-1][1].beta
        return terms.with_whole_groups((beta != 0) | (terms.thresholds == 0))

    def _solve_at(self, track: Track, alpha: float) -> Outcome:
        outcome = track.solve(self._course, alpha, alpha in self._asked)
        self.endings[alpha] = outcome.ending
        return outcome

    def solve_alone(self, starts: Iterable[Point] | None = None) -> Solutions:
        """Solve the course with no check on other entries, from `starts` if there are any."""
        track, found, waiting = self._track, [], iter(starts or ())
        for alpha in self._course.alphas.tolist():
            if (start := next(waiting, None)) is not None:
                track.passed, track.steering = [(alpha, _cut(start, self.index))], None
            found.append(_slimmed(self._solve_at(track, alpha)))
        return solutions_of(found)

    def solve(self, alphas: Floats) -> tuple[Solutions, Floats]:
        main, entries, found = self._track, self._track.surface.entries, {}
        self._block = [(alpha, point.beta) for alpha, point in main.passed]
        gradients = np.empty((len(alphas), len(self._whole.terms.l1)))
        tracks = [main]
        if self._is_by_products and entries.product_cost > TRACKED_COST and thread_count() > 1:
            tracks.append(Track(main.surface.twin(), main.passed))

        def follow(turn: int) -> None:
            waiting: dict[int, Floats] = {}
            places = range(turn, len(alphas), len(tracks))
            for place in places:
                outcome = self._solve_at(tracks[turn], float(alphas[place]))
                assert outcome.point.residuals is not None
                found[place], waiting[place] = _slimmed(outcome), outcome.point.residuals
                if place == places[-1] or len(waiting) * waiting[place].size > MEMORY_BLOCK_VALUES:
                    gradients[list(waiting)] = all_products(
                        entries.design, np.array([*waiting.values()])
                    )
                    waiting = {}

        parallel_map(follow, range(len(tracks)))
        outcomes = [found[place] for place in range(len(alphas))]
        self._block += zip(alphas.tolist(), (each.point.beta for each in outcomes), strict=True)
        self._is_by_products = isinstance(main.steering, ConjugateSteering)
        if len(tracks) > 1:
            passed = dict(main.passed + tracks[1].passed)
            main.passed = sorted(passed.items(), reverse=True)[-POINTS_KEPT:]
        return solutions_of(outcomes), gradients

    def rounding(self, beta: Floats) -> float:
        sums = self._track.passed[-1][1].sums
        size = self._course.size + float(np.abs(beta).sum())
        return GRADIENT_ROUNDING * (sums.residual + sums.curvature * size)

    def restart(self, solutions: Solutions, row: int) -> None:
        end, track = len(self._block) - len(solutions.gaps) + row + 1, self._track
        earlier = self._block[max(end - POINTS_KEPT, 0) : end]
        track.passed = [(alpha, track.surface.point(beta)) for alpha, beta in earlier]

    def admit(self, entering: Indices, free_places: Indices) -> None:
        old, track = self.index, self._track
        leaving, track.steering = free_places[: len(entering)], None
        entries = track.surface.exchange(leaving, entering)
        index, staying = entries.index, np.delete(np.arange(len(old)), leaving)
        order = np.argsort(index)
        places, self._course = (
            order[np.searchsorted(index[order], old[staying])],
            self._whole.on(index),
        )
        for place, (alpha, point) in enumerate(track.passed):
            assert point.residuals is not None
            beta = np.zeros(len(index))
            beta[places] = point.beta[staying]
            track.passed[place] = (
                alpha,
                point._replace(beta=beta, gradient=entries.products(point.residuals)),
            )


def _slimmed(outcome: Outcome) -> Outcome:
    return outcome._replace(point=outcome.point._replace(residuals=None))


def _cut(point: Point, index: Indices) -> Point:
    return point._replace(beta=point.beta[index], gradient=point.gradient[index])
