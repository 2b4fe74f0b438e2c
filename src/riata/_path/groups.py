"""The path of squared loss with groups, for one target or for several that share their columns.

The solver works on entries: each target's columns in turn. The targets share one scale, the root of
the sum of their variances, so that the null objective is 1/2 as it is for one.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riata._design import Design, MomentDesign
from riata._design.products import size_of
from riata._objective import (
    CLEAR_PULL,
    DEFAULT_TOL,
    NULL_OBJECTIVE,
    GroupTerms,
    Penalty,
    Terms,
    closeness,
    projected_gap,
    rounding_error,
)
from riata._objective.certificate import ROUGH_ROUNDING, USUAL_ROUNDING
from riata._path.blocks import PathPoint, SquaredBlocks, Stretch
from riata._path.fits import Fits
from riata._path.heading import NEAR_ALPHA, heading
from riata._path.redundant import redundant_among
from riata._path.screening import Room
from riata._path.settings import Settings
from riata._path.walk import WAYPOINT_SLACK, Route, path_start, walk_from
from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.threads import serial_blas
from riata._solvers.groups.lengths.gram import GramSpace, suits_gram
from riata._solvers.groups.lengths.method import ByLengths
from riata._solvers.groups.lengths.rows import FittedSpace, LossOfRows, suits_rows
from riata._solvers.groups.method import Aim, BlockMethod, start_towards
from riata._solvers.groups.quadratic import OnWorkingSet
from riata._solvers.solutions import Solutions
from riata._solvers.working_set import WorkingSet

MOST_STEPS = 20_000
# After an alpha has taken this many, as near-copies can make it, the path is started by lengths.
HARD_STEPS = 60
# Every step reads the whole working set, so it is kept tight.
SPARE_SHARE, SPARE_COLUMNS, LONGEST_BLOCK = 0.2, 100, 12
# Between the alphas at which groups enter the path is smooth, and this many points foretell it.
POINTS_PASSED = 6
# A block's check holds this many gradients of every column, unless the targets alone are more.
MOST_CHECKED = 96


@dataclass(eq=False)
class GroupProblem:
    design: Design
    penalty: Penalty
    target: int

    @cached_property
    def targets(self) -> Indices:
        if self.penalty.groups.joins_outputs:
            return np.arange(self.design.n_targets)
        return np.array([self.target])

    @cached_property
    def _y_scales(self) -> Floats:
        return np.where(self.design.y_constant, 0.0, self.design.y_scales)[self.targets]

    @cached_property
    def y_scale(self) -> float:
        return math.hypot(*self._y_scales) or 1.0

    @cached_property
    def shares(self) -> Floats:
        """Each target's length in the shared units, as a column."""
        return self._y_scales[:, None] / self.y_scale

    @cached_property
    def terms(self) -> GroupTerms:
        design, n_targets = self.design, len(self.targets)
        terms = self.penalty.group_terms(design, self.y_scale, n_targets)
        free = np.flatnonzero((terms.unpenalised & terms.movable)[: design.n_columns])
        if not len(held := redundant_among(design, free)):
            return terms
        return terms.without(np.tile(np.isin(np.arange(design.n_columns), held), n_targets))

    @cached_property
    def by_columns(self) -> Terms:
        """One target's terms with the norms taken apart, which free the same columns."""
        first = slice(self.design.n_columns)
        terms = self.terms.separable._replace(l1=self.terms.thresholds)
        return Terms(*(each[first] for each in terms))

    def top(self) -> PathPoint:
        """Return the least alpha at which every penalised group is zero, and the fit there."""
        starts = [path_start(self.design, self.by_columns, each) for each in self.targets.tolist()]
        beta = ([each.beta for each in starts] * self.shares).ravel()
        gradient = ([each.gradient for each in starts] * self.shares).ravel()
        alpha = self.terms.largest_alpha(gradient, CLEAR_PULL * rounding_error(beta))
        return PathPoint(alpha, beta, gradient)

    def solve(self, settings: Settings, alphas: Floats, warm: Floats | None) -> list[Fits]:
        """Return each target's part of the fits at the falling `alphas`, which are above 0."""
        design, n_targets = self.design, len(self.targets)
        beta = None if warm is None else np.ravel(warm * design.scales / self.y_scale)
        with serial_blas():
            route = _ByGroups(self, settings, alphas)
            entries, solutions = walk_from(design, route, self.top(), alphas, beta)
        outputs, places = np.divmod(entries, design.n_columns)
        columns = np.unique(places)
        tables = np.zeros((n_targets, len(alphas), len(columns)))
        tables[outputs, :, np.searchsorted(columns, places)] = solutions.betas.T
        tables *= (self.y_scale / design.y_scales[self.targets])[:, None, None]
        parts = [
            Fits.of(
                design,
                settings,
                alphas,
                np.full(len(alphas), target),
                columns,
                solutions._replace(betas=table),
            )
            for target, table in zip(self.targets, tables, strict=True)
        ]
        if settings.max_iter is None and settings.tol >= DEFAULT_TOL:  # Others ask for a gap alone.
            for fits in parts:
                fits.converged[np.isin(alphas, list(route.stalled))] = False
        return parts


class _ByGroups(Route):
    terms: GroupTerms
    screens_moments = True

    def __init__(self, problem: GroupProblem, settings: Settings, asked: Floats) -> None:
        self.problem, self.terms, self.asked = problem, problem.terms, set(asked.tolist())
        n_targets = len(problem.targets)
        longest = min(max(MOST_CHECKED // n_targets, 1), LONGEST_BLOCK)
        self.room = Room(SPARE_SHARE, SPARE_COLUMNS * n_targets, longest)
        self.stalled: set[float] = set()  # The alphas whose optimality conditions were not met.
        self.is_hard = False
        self.most_steps = settings.max_iter or MOST_STEPS
        self.wanted_gap = min(settings.tol, DEFAULT_TOL) * NULL_OBJECTIVE
        strengths = self.terms.strengths(n_targets) / settings.penalty.l1_ratio
        least = strengths.min(where=strengths > 0, initial=np.inf)
        # On the optimality conditions at an alpha of 1, and at most.
        self.tolerances = closeness(settings.tol) * np.where(strengths > 0, strengths, least)
        self.largest_tolerance = closeness(settings.tol)

    def on_working_set(self, design: Design, beta: Floats, index: Indices) -> "GroupBlocks":
        return GroupBlocks(self, design, beta, np.unique(index % design.n_columns))

    def in_reach(self, design: MomentDesign, alphas: Floats, beta: Floats) -> Stretch:
        blocks = GroupBlocks(self, design, beta, None)
        return Stretch(blocks.index, blocks.solutions(alphas))


class GroupBlocks(SquaredBlocks):
    """The block solver on a working set of columns, or on all those of a dense Z'Z."""

    def __init__(
        self, route: _ByGroups, design: Design, beta: Floats, columns: Indices | None
    ) -> None:
        self._route, self._problem = route, route.problem
        self._n_targets = len(route.problem.targets)
        self._working = WorkingSet(design, 0, route.problem.by_columns, columns)
        self._describe()
        self._method = BlockMethod(self._quadratic)
        self._passed = [self._point(math.inf, beta[self.index])]
        self._block: list[tuple[float, Floats]] = []  # The latest, after the points before it.

    def _describe(self) -> None:
        working, problem = self._working, self._problem
        firsts = np.arange(self._n_targets)[:, None] * working.design.n_columns
        self._index = (firsts + working.index).ravel()
        self._terms = self._route.terms.take(self._index)
        self._tolerances = self._route.tolerances[self._index]
        correlations = working.design.correlations[np.ix_(problem.targets, working.index)]
        self._correlations = (correlations * problem.shares).ravel()
        self._quadratic = OnWorkingSet(working, self._n_targets)
        self._by_lengths: ByLengths | None = None

    def _point(self, alpha: float, beta: Floats) -> PathPoint:
        return PathPoint(alpha, beta, self._correlations - self._quadratic.times(beta))

    def _points(self, alphas: Iterable[float], betas: Floats) -> list[PathPoint]:
        gradients = self._correlations - self._quadratic.times_each(betas)
        return list(map(PathPoint, alphas, betas, gradients))

    @property
    def index(self) -> Indices:
        return self._index

    @property
    def needed(self) -> Mask:
        needed = (self._passed[-1].beta != 0).reshape(self._n_targets, -1).any(axis=0)
        needed[self._method.preconditioner.columns] = True
        is_free = self._terms.thresholds == 0
        return self._terms.with_whole_groups(np.tile(needed, self._n_targets) | is_free)

    def widened(self) -> Floats:
        whole = np.zeros(len(self._route.terms.l1))
        whole[self.index] = self._passed[-1].beta
        return whole

    def solutions(self, alphas: Floats) -> Solutions:
        found = [self._solve_at(alpha) for alpha in alphas.tolist()]
        betas, gaps, counts = map(np.array, zip(*found, strict=True))
        return Solutions(betas, gaps, counts, "block")

    def solve(self, alphas: Floats) -> tuple[Solutions, Floats]:
        working, problem = self._working, self._problem
        self._block = [(each.alpha, each.beta) for each in self._passed]
        solutions = self.solutions(alphas)
        self._block += zip(alphas.tolist(), solutions.betas, strict=True)
        origins = [working.design.origin(each) for each in problem.targets] * problem.shares
        fitted = working.columns.combine(solutions.betas.reshape(-1, working.size))
        states = np.tile(origins, (len(alphas), 1)) - fitted
        return solutions, working.design.gradients(states).reshape(len(alphas), -1)

    def restart(self, solutions: Solutions, row: int) -> None:
        end = len(self._block) - len(solutions.gaps) + row + 1
        alphas, betas = zip(*self._block[max(end - POINTS_PASSED, 0) : end], strict=True)
        self._passed = self._points(alphas, np.array(betas))

    def admit(self, entering: Indices, free_places: Indices) -> None:
        working, size = self._working, self._working.size
        # A column comes and goes for all the targets, though its entries may be in no one group.
        columns = np.setdiff1d(entering % working.design.n_columns, working.index)
        is_free = np.bincount(free_places % size, minlength=size) == self._n_targets
        leaving = np.flatnonzero(is_free)
        working.admit(columns, leaving)
        self._describe()
        self._method.use(self._quadratic)
        tables = np.zeros((len(self._passed), self._n_targets, working.size))
        tables[:, :, :size] = [each.beta.reshape(self._n_targets, -1) for each in self._passed]
        tables[:, :, leaving[: len(columns)]] = 0.0
        alphas = [each.alpha for each in self._passed]
        self._passed = self._points(alphas, tables.reshape(len(tables), -1))

    def _solve_at(self, alpha: float) -> tuple[Floats, float, int]:
        """Return the optimum, its gap and the number of steps."""
        route, is_asked = self._route, alpha in self._route.asked
        tolerances = np.minimum(self._tolerances * alpha, route.largest_tolerance)
        tolerances *= 1.0 if is_asked else WAYPOINT_SLACK
        wanted_gap, gap, n_steps = route.wanted_gap if is_asked else math.inf, 0.0, 0
        point = self._start(alpha, tolerances, wanted_gap)

        def is_enough(beta: Floats, gradient: Floats) -> bool:
            nonlocal gap
            gap = self._gap(alpha, beta, gradient) if is_asked else 0.0
            return gap <= wanted_gap

        # Steps update the gradient, and add their rounding. After a long way it is taken anew.
        while True:
            limits = tolerances, rounding_error(point.beta), route.most_steps - n_steps
            aim = Aim(self._terms, alpha, *limits, is_enough)
            at, count, is_solved = self._method.minimise(aim, point.beta, point.gradient)
            n_steps += count
            if at.travelled <= 1 + min(size_of(at.beta), size_of(point.beta)):
                break
            point = self._point(alpha, at.beta)
        point, rounding = PathPoint(alpha, at.beta, at.gradient), rounding_error(at.beta)
        route.stalled.discard(alpha)
        route.is_hard |= n_steps > HARD_STEPS
        if not is_solved:
            gap, rough = self._gap(*point), ROUGH_ROUNDING * rounding
            if (np.abs(self._terms.slopes(*point, rough)) > tolerances + rough).any():
                route.stalled.add(alpha)
        # The gap forgives a gradient that is only rounding. Along near-copies, that adds up.
        forgiven = rounding / USUAL_ROUNDING * math.sqrt(at.beta @ at.beta)
        # A path that is lost in rounding must not be extrapolated.
        earlier = self._passed[1 - POINTS_PASSED :] if forgiven < DEFAULT_TOL else []
        self._passed = [*(each for each in earlier if alpha < each.alpha < math.inf), point]
        return at.beta, gap + forgiven, max(n_steps, 1)

    def _start(self, alpha: float, tolerances: Floats, wanted_gap: float) -> PathPoint:
        """Return the last point, or a guess at the next if that is better."""
        last, terms = self._passed[-1], self._terms
        beta, gradient = last.beta, last.gradient
        if is_near := len(self._passed) > 1 and alpha < last.alpha <= NEAR_ALPHA * alpha:
            beta, gradient = heading([(each.alpha, each) for each in self._passed], alpha, float)
        known = None
        if by_lengths := self._suitable_lengths():
            limits = tolerances, wanted_gap, rounding_error(beta)
            beta, known = by_lengths.solve(alpha, (beta, gradient), last.beta != 0, *limits)
        elif is_near:
            beta = start_towards(terms, alpha, beta, gradient, self._quadratic.diagonal)
        else:
            return last
        guess = self._point(alpha, beta) if known is None else PathPoint(alpha, beta, known)
        fall = (last.gradient + guess.gradient) @ (guess.beta - last.beta) / 2
        return guess if fall > terms.rise(alpha, last.beta, guess.beta) else last

    def _suitable_lengths(self) -> ByLengths | None:
        if self._by_lengths is None and (space := self._suitable_space()):
            self._by_lengths = ByLengths(space, self._terms)
            self._method.preconditioner.forget()
        return None if not self._by_lengths or self._by_lengths.has_given_up else self._by_lengths

    def _suitable_space(self) -> FittedSpace | GramSpace | None:
        design, columns, beta = self._working.design, self._working.columns, self._passed[-1].beta
        if columns.is_sparse:
            return None
        if self._n_targets == 1 and not columns.of_gram and suits_rows(beta, design.n_rows):
            y = design.origin(int(self._problem.targets[0]))
            loss = LossOfRows(lambda linear: (y - linear, 1.0), np.ones_like)
            return FittedSpace(columns.values, self._terms, loss)
        if suits_gram(self._terms, beta, self._n_targets, self._route.is_hard):
            return GramSpace(self._quadratic, self._terms, self._correlations)
        return None

    def _gap(self, alpha: float, beta: Floats, gradient: Floats) -> float:
        total = float(np.vdot(self._problem.shares, self._problem.shares))
        squared_error = max(total - float(beta @ (self._correlations + gradient)), 0.0)
        at = (alpha, beta, gradient, squared_error)
        return projected_gap(self._terms, *at, self._working.gram_rows, self._n_targets)
