"""The walk for rows in memory: one alpha after another, on a working set of entries."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from riata._design import Rows, row_design
from riata._design.sparse import SparseDesign
from riata._objective.losses import Loss, Observed, Sums
from riata._path.blocks import BlockSolver, BlockWalk, PathPoint, Stretch
from riata._path.newton.course import POINTS_KEPT, Course, TrainingSet, Walked, Walker, heading
from riata._path.newton.row_space import RowSpace, suits_row_space
from riata._path.screening import NEWTON_ROOM
from riata._path.walk import gathered, with_waypoints
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, Mask, slices
from riata._solvers.newton.columns import OnColumns
from riata._solvers.newton.dense import all_linear, dense_entries
from riata._solvers.newton.entries import Entries, all_products
from riata._solvers.newton.goal import GRADIENT_ROUNDING, Point
from riata._solvers.newton.method import Ending, Newton, Outcome
from riata._solvers.newton.sparse import SparseEntries
from riata._solvers.newton.steering import Steering
from riata._solvers.solutions import Solutions

# Up to this many entries, all are in the working set.
FEW_ENTRIES = 160
# The smaller problem of a wide ridge is solved this much more closely, so that its answer will do.
ROW_SPACE_MARGIN = 1e-2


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

    @property
    def _fixed(self) -> Floats:
        fixed = self.sets[0].start.intercepts[:, None]
        return fixed if self._offsets is None else np.ascontiguousarray(fixed + self._offsets.T)

    def surface(self, index: Indices) -> OnColumns:
        return OnColumns(self.entries(index), self.observed, self._fixed)

    def points(self, sets: Sequence[int], betas: Sequence[Floats]) -> list[Point]:
        table = np.array(betas)
        used = np.flatnonzero(table.any(axis=0))
        if not len(used):
            residuals = np.zeros((len(table), self.loss._n_outputs, self.design.n_rows))
        elif isinstance(self.design, SparseDesign):
            residuals = np.array([*map(self.entries(used).linear, table[:, used])])
        else:
            residuals = all_linear(self.design, table)
        residuals += self._fixed
        sums = self.observed.evaluate(residuals, np.zeros(len(table), dtype=np.intp)).tolist()
        found = zip(table, all_products(self.design, residuals), sums, residuals, strict=True)
        return [Point(beta, gradient, Sums(*own), last) for beta, gradient, own, last in found]

    def walk(self, courses: Sequence[Course]) -> list[Walked]:
        (course,) = courses
        terms, alphas, start = course.terms, course.alphas, course.start
        movable, asked = np.flatnonzero(terms.movable), np.ones(len(alphas), dtype=bool)
        if len(movable) > FEW_ENTRIES and suits_row_space(self.design, terms, alphas[0]):
            working = WorkingEntries(self, course, movable)
            stretches = [Stretch(movable, working.solve_from(self._through_row_space(course)))]
        elif len(movable) <= FEW_ENTRIES or not (alphas[0] and terms.l1.any()):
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
                NEWTON_ROOM,
            )
            stretches = blocks.solve(stops, asked, np.inf)
            working = blocks.solver
        endings = [working.endings[alpha] for alpha in alphas.tolist()]
        return [Walked(*gathered(stretches, asked), endings)]

    def _through_row_space(self, course: Course) -> Iterator[Point]:
        """Yield a point that is all but the optimum, for each alpha."""
        space = RowSpace(self.design, course.terms)
        small = InTurn(space.rows, self.loss, self.design.fit_intercept)
        small.sets[0].start = self.sets[0].start
        terms = space.terms(small.inverse_scales)
        inner = replace(
            course,
            terms=terms,
            start=small.points([0], [np.zeros(len(terms.l1))])[0],
            tolerances=np.full(len(terms.l1), course.tolerances.min() * ROW_SPACE_MARGIN),
            wanted_gap=math.inf,
        )
        ((entries, solutions, _),) = small.walk([inner])
        tables = np.zeros((len(course.alphas), self.loss._n_outputs, len(small.centres) + 1))
        tables.reshape(len(tables), -1)[:, entries] = solutions.betas
        tables[..., :-1] *= small.inverse_scales
        for part in slices(len(tables), MEMORY_BLOCK_VALUES // len(course.terms.l1)):
            yield from self.points([0], list(space.widened(tables[part])))


class WorkingEntries(BlockSolver):
    """The entries that Newton's method may use, and the latest points of its path."""

    def __init__(self, walker: InTurn, course: Course, index: Indices) -> None:
        self._walker, self._whole, self._course = walker, course, course.on(index)
        self._surface, self._asked = walker.surface(index), set(course.alphas.tolist())
        start = course.start._replace(
            beta=course.start.beta[index], gradient=course.start.gradient[index]
        )
        if isinstance(walker.design, SparseDesign):  # The whole gradient is of centred columns.
            start = self._cut(start, start.beta)
        self._passed = [(course.top, start)]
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

    def solve_from(self, starts: Iterable[Point]) -> Solutions:
        """Do the same for all the course's alphas, each from its own start."""
        solutions = []
        for alpha, start in zip(self._course.alphas.tolist(), starts, strict=True):
            own = start._replace(beta=start.beta[self.index], gradient=start.gradient[self.index])
            self._passed, self._steering = [(alpha, own)], None
            solutions.append(_solution(self._solve_at(alpha)))
        return Solutions.joined(solutions)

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
