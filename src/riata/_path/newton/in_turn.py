"""The walk for rows in memory: one alpha after another, on a working set of entries."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from riata._design import Rows, row_design
from riata._design.sparse import SparseDesign
from riata._objective.losses import Loss, Observed
from riata._path.blocks import BlockSolver, BlockWalk, PathPoint, Stretch
from riata._path.newton.course import Course, TrainingSet, Walked, Walker, heading
from riata._path.walk import gathered, with_waypoints
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, Mask
from riata._solvers.newton.columns import OnColumns
from riata._solvers.newton.dense import dense_entries
from riata._solvers.newton.entries import Entries, all_products
from riata._solvers.newton.goal import GRADIENT_ROUNDING, Point
from riata._solvers.newton.method import Ending, Newton, Outcome
from riata._solvers.newton.sparse import SparseEntries
from riata._solvers.newton.steering import Steering
from riata._solvers.solutions import Solutions

# Up to this many entries, all are in the working set.
FEW_ENTRIES = 160
# The latest points of a path, from which the next is guessed.
POINTS_KEPT = 4


class InTurn(Walker):
    def __init__(self, rows: Rows, loss: Loss, fit_intercept: bool) -> None:
        self.loss, self.design = loss, row_design(rows, fit_intercept or not loss._has_intercept)
        design, kept = self.design, rows.index()
        self.inverse_scales, self.centres = design.inverse_scales, design.means
        if isinstance(design, SparseDesign):
            self.centres = design.means - design.remaining
        offsets = None if rows.offsets is None else rows.offsets[kept]
        self._y, self._weights, self._offsets = rows.y[kept], rows.kept_weights, offsets
        start = loss._start(loss._totals(self._y, self._weights, offsets))
        size = 0.0 if offsets is None else float(np.abs(offsets).max())
        self.sets = [TrainingSet(design.scales, design.constant, design.total_weight, start, size)]

    def use(self, loss: Loss) -> None:
        self.loss = loss
        vars(self).pop("observed", None)

    @cached_property
    def observed(self) -> Observed:
        return self.loss._on(self._y, self._weights[None], np.array([self.design.total_weight]))

    def entries(self, index: Indices, known: Entries | None = None) -> Entries:
        if isinstance(self.design, SparseDesign):
            return SparseEntries(self.design, self.loss._n_outputs, index)
        return dense_entries(self.design, self.loss._n_outputs, index, known)

    def surface(self, index: Indices) -> OnColumns:
        fixed = self.sets[0].start.intercepts[:, None]
        if self._offsets is not None:
            fixed = np.ascontiguousarray(fixed + self._offsets.T)
        return OnColumns(self.entries(index), self.observed, fixed)

    def points(self, sets: Sequence[int], betas: Sequence[Floats]) -> list[Point]:
        (beta,) = betas
        used = np.flatnonzero(beta)
        point = self.surface(used).point(beta[used])
        assert point.residuals is not None
        gradient = all_products(self.design, point.residuals[None])[0]
        return [point._replace(beta=beta, gradient=gradient)]

    def walk(self, courses: Sequence[Course]) -> list[Walked]:
        (course,) = courses
        terms, alphas, start = course.terms, course.alphas, course.start
        movable, asked = np.flatnonzero(terms.movable), np.ones(len(alphas), dtype=bool)
        if len(movable) <= FEW_ENTRIES or not (alphas[0] and terms.l1.any()):
            working = WorkingEntries(self, course, movable)
            stretches = [Stretch(movable, working.solve_alone(alphas))]
        else:
            stops = alphas
            if course.top:
                stops, asked = with_waypoints(alphas, course.top)
            needed = (start.beta != 0) | (terms.movable & (terms.l1 == 0))
            blocks = BlockWalk(
                terms,
                PathPoint(course.top or float(alphas[0]), start.beta, start.gradient),
                needed,
                lambda index: WorkingEntries(self, course, index),
            )
            stretches = blocks.solve(stops, asked, np.inf)
            working = blocks.solver
        endings = [working.endings[alpha] for alpha in alphas.tolist()]
        return [Walked(*gathered(stretches, asked), endings)]


class WorkingEntries(BlockSolver):
    """The entries that Newton's method may use, and the latest points of its path."""

    def __init__(self, walker: InTurn, course: Course, index: Indices) -> None:
        self._walker, self._whole, self._course = walker, course, course.on(index)
        self._surface, self._asked = walker.surface(index), set(course.alphas.tolist())
        self._passed = [(course.top, self._cut(course.start, course.start.beta[index]))]
        self._block: list[tuple[float, Point]] = []
        self._steering: Steering | None = None
        self.endings: dict[float, Ending] = {}

    @property
    def index(self) -> Indices:
        return self._surface.entries.index

    @property
    def beta(self) -> Floats:
        return self._passed[-1][1].beta

    @property
    def needed(self) -> Mask:
        return np.asarray((self.beta != 0) | (self._course.terms.l1 == 0))

    def _cut(self, point: Point, beta: Floats) -> Point:
        assert point.residuals is not None
        return point._replace(beta=beta, gradient=self._surface.entries.products(point.residuals))

    def _solve_at(self, alpha: float) -> Outcome:
        goal, (last_alpha, last) = self._course.goal(alpha, alpha in self._asked), self._passed[-1]
        guess, is_near = None, last_alpha <= 2 * alpha
        if self._steering is not None and is_near and last_alpha > alpha:
            guess = self._steering.guess(goal, last, *heading(self._passed, alpha))
        outcome = self._surface.solve(
            Newton(goal, last, self._steering), guess, 0 < last_alpha <= 3 * alpha
        )
        self._passed = [
            *(each for each in self._passed[1 - POINTS_KEPT :] if each[0] > alpha),
            (alpha, outcome.point),
        ]
        self._steering, self.endings[alpha] = outcome.steering, outcome.ending
        return outcome

    def solve_alone(self, alphas: Floats) -> Solutions:
        """Solve the alphas with no check on other entries."""
        return Solutions.joined([_solution(self._solve_at(alpha)) for alpha in alphas.tolist()])

    def solve(self, alphas: Floats) -> tuple[Solutions, Floats]:
        design, solutions, gradients = self._walker.design, [], []
        waiting: list[Floats] = []
        self._block = list(self._passed[-2:])
        for place, alpha in enumerate(alphas.tolist(), 1):
            outcome = self._solve_at(alpha)
            assert outcome.point.residuals is not None
            solutions.append(_solution(outcome))
            waiting.append(outcome.point.residuals)
            self._block.append((alpha, outcome.point._replace(residuals=None)))
            if place == len(alphas) or len(waiting) * waiting[0].size > MEMORY_BLOCK_VALUES:
                gradients.append(all_products(design, np.array(waiting)))
                waiting = []
        self._block_length = len(alphas)
        return Solutions.joined(solutions), gradients[0] if len(gradients) == 1 else np.vstack(
            gradients
        )

    def rounding(self, beta: Floats) -> float:
        sums = self._passed[-1][1].sums
        size = self._course.size + float(np.abs(beta).sum())
        return GRADIENT_ROUNDING * (sums.residual + sums.curvature * size)

    def restart(self, solutions: Solutions, row: int) -> None:
        end = len(self._block) - self._block_length + row + 1
        earlier = self._block[max(end - 3, 0) : end]
        self._passed = [(alpha, self._surface.point(point.beta)) for alpha, point in earlier]

    def admit(self, entering: Indices, free_places: Indices) -> None:
        old, surface = self.index, self._surface
        staying = np.delete(np.arange(len(old)), free_places[: len(entering)])
        index = np.sort(np.concatenate([old[staying], entering]))
        places = np.searchsorted(index, old[staying])
        surface.entries = self._walker.entries(index, surface.entries)
        self._course, self._steering = self._whole.on(index), None
        for place, (alpha, point) in enumerate(self._passed):
            beta = np.zeros(len(index))
            beta[places] = point.beta[staying]
            self._passed[place] = alpha, self._cut(point, beta)


def _solution(outcome: Outcome) -> Solutions:
    counts = np.array([outcome.n_steps], dtype=np.intp)
    return Solutions(outcome.point.beta[None], np.array([outcome.gap]), counts, "newton")
