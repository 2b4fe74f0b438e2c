"""The walk for rows in memory: one alpha after another, on a working set of entries."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from riata._design import Rows, row_design
from riata._design.sparse import SparseDesign
from riata._objective import Terms
from riata._objective.losses import Loss, Observed, Sums
from riata._path.blocks import BlockWalk, PathPoint, Stretch
from riata._path.newton.course import Course, TrainingSet, Walked, Walker
from riata._path.newton.row_space import RowSpace, suits_row_space
from riata._path.newton.working_entries import WorkingEntries
from riata._path.screening import NEWTON_ROOM
from riata._path.walk import gathered, with_waypoints
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, slices
from riata._solvers.newton.columns import FEW_ENTRIES, OnColumns
from riata._solvers.newton.dense import all_linear, dense_entries
from riata._solvers.newton.entries import Entries, all_products
from riata._solvers.newton.goal import Point
from riata._solvers.newton.sparse import SparseEntries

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

    def entries(self, index: Indices) -> Entries:
        if isinstance(self.design, SparseDesign):
            return SparseEntries(self.design, self.loss._n_outputs, index)
        return dense_entries(self.design, self.loss._n_outputs, index)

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
        is_few = len(movable) <= FEW_ENTRIES
        if is_few or not (alphas[0] and terms.thresholds.any()):
            starts = None
            if isinstance(terms, Terms) and not is_few:
                is_wide_ridge = suits_row_space(self.design, terms, alphas[0])
                starts = self._through_row_space(course, terms) if is_wide_ridge else None
            working = WorkingEntries(course, self.surface(movable))
            stretches = [Stretch(movable, working.solve_alone(starts))]
        else:
            stops = alphas
            if course.top:
                stops, asked = with_waypoints(alphas, course.top)
            needed = (start.beta != 0) | (terms.movable & (terms.thresholds == 0))
            blocks = BlockWalk(
                terms,
                PathPoint(course.top or float(alphas[0]), start.beta, start.gradient),
                needed,
                lambda index: WorkingEntries(course, self.surface(index)),
                NEWTON_ROOM,
            )
            stretches = blocks.solve(stops, asked, np.inf)
            working = blocks.solver
        endings = [working.endings[alpha] for alpha in alphas.tolist()]
        return [Walked(*gathered(stretches, asked), endings)]

    def _through_row_space(self, course: Course, ridge: Terms) -> Iterator[Point]:
        """Yield a point that is all but the optimum, for each alpha."""
        space = RowSpace(self.design, ridge)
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
