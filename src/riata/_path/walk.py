"""The walk down a path that has an L1 term or bounds.

It starts where every penalised coefficient is zero. With a dense Z'Z every column is in reach;
otherwise it goes in blocks on a working set, until that grows so large that Z'Z is cheaper.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from riata._design import Design, MomentDesign, as_moments, suits_moments
from riata._design.choice import FEW_COLUMNS
from riata._objective import CLEAR_PULL, AnyTerms, Terms, rounding_error
from riata._path.blocks import (
    BlockWalk,
    LeastSquaresBlocks,
    PathPoint,
    SquaredBlocks,
    Stretch,
    fewest_blocks,
)
from riata._path.methods import Methods
from riata._path.screening import LEAST_SQUARES_ROOM, Room
from riata._path.settings import Settings
from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.threads import parallel_map, serial_blas, thread_count
from riata._solvers.solutions import Solutions
from riata._solvers.working_set import WorkingSet

# A cold start far down the path is slower than walking there, at three alphas to a decade.
LONGEST_STEP = 10 ** (1 / 3)
# With groups or another loss, such an alpha is solved this many times less closely.
WAYPOINT_SLACK = 1e4
# Below this share of the largest alpha, those extra alphas no longer help.
LAST_WAYPOINT = 1e-9
# Nor do they with this many columns or fewer.
TINY = 32
# A tall design moves to its moments when the working set holds this share of the columns, or at
# once if the path goes down to this share of the largest alpha, where most columns take part.
CROWDED = 0.3
DEEP = 2e-3
# Or if they are cheaper anyway: a block costs about as much as the moments of this many columns.
COLUMNS_PER_BLOCK = 170
# Threads share an elastic-net path from this many columns, if each gets this many alphas.
SHARED_FROM = 256
FEWEST_SHARED = 20
# With an L2 term the gap is the square of the error in the coefficients. A single fit can afford to
# take coordinate descent on to where they have seven digits.
SINGLE_FIT_TOL = 1e-14


def path_start(design: Design, terms: Terms, target: int) -> PathPoint:
    """Return the top of the path: the least alpha at which every penalised coefficient is zero.

    Zero is optimal while |z_j.r| <= alpha l1_j for every j that its bounds let move that way, where
    r is the residual of the fit on the unpenalised columns alone.
    """
    penalised = terms.l1 > 0
    beta, gradient = np.zeros(design.n_columns), design.correlations[target]
    if penalised.any() and (terms.movable & ~penalised).any():
        zero = np.zeros(design.n_columns)
        held = terms.without(penalised)._replace(l1=zero, l2=zero)
        columns, solutions = walk(design, held, target, np.zeros(1), Settings(solver="active-set"))
        beta[columns] = solutions.betas[0]
        used = np.flatnonzero(beta)
        state = design.origin(target) - design.take(used).combine(beta[used])
        gradient = design.gradients(state[None])[0]
    return PathPoint(
        terms.largest_alpha(gradient, CLEAR_PULL * rounding_error(beta)), beta, gradient
    )


def walk(
    design: Design,
    terms: Terms,
    target: int,
    alphas: Floats,
    settings: Settings,
    warm: Floats | None = None,
) -> Stretch:
    """Solve at each of the falling `alphas`, from the top of the path or from `warm`."""
    if not terms.movable.any():
        nothing = Solutions.direct(np.zeros((len(alphas), 0)), np.zeros(len(alphas)), "active-set")
        return Stretch(np.empty(0, dtype=np.intp), nothing)
    if len(alphas) == 1 and settings.solver == "auto" and terms.l2.any():
        settings = replace(settings, tol=min(settings.tol, SINGLE_FIT_TOL))
    with serial_blas():
        start = path_start(design, terms, target)
        return walk_from(design, _ByColumns(terms, target, settings), start, alphas, warm)


class Route(ABC):
    """How a kind of penalty is solved along a path: on a working set, or on all the columns."""

    terms: AnyTerms
    room: Room = LEAST_SQUARES_ROOM
    screens_moments = False  # Whether idle columns cost it enough to be left out of a large Z'Z.

    @abstractmethod
    def on_working_set(self, design: Design, beta: Floats, index: Indices) -> SquaredBlocks: ...

    @abstractmethod
    def in_reach(self, design: MomentDesign, alphas: Floats, beta: Floats) -> Stretch: ...


def walk_from(
    design: Design, route: Route, start: PathPoint, alphas: Floats, warm: Floats | None
) -> Stretch:
    terms, stops, asked = route.terms, alphas, np.ones(len(alphas), dtype=bool)
    if warm is None and design.n_columns > TINY:
        stops, asked = with_waypoints(alphas, start.alpha)
    if warm is not None and not 0 < start.alpha <= alphas[0]:
        start = start._replace(beta=np.clip(warm, terms.lower, terms.upper))
    condensable = suits_moments(design.rows)
    stretches: list[Stretch] = []
    beta = start.beta
    if condensable and _is_long(design, start, stops):
        design = as_moments(design)
    is_large = route.screens_moments and design.n_columns > FEW_COLUMNS
    if is_large or not isinstance(design, MomentDesign):
        most = CROWDED * len(beta) if condensable else np.inf
        solver_on = partial(route.on_working_set, design, beta)
        blocks = BlockWalk(terms, start, beta != 0, solver_on, route.room)
        stretches, beta = blocks.solve(stops, asked, most), blocks.solver.widened()
    done = sum(len(stretch.solutions.gaps) for stretch in stretches)
    if done < len(stops):
        stretches.append(route.in_reach(as_moments(design), stops[done:], beta))
    return gathered(stretches, asked)


def _is_long(design: Design, start: PathPoint, alphas: Floats) -> bool:
    """Tell whether the walk goes so far that it should begin with the moments."""
    if alphas[-1] <= DEEP * start.alpha:
        return True
    return design.n_columns <= COLUMNS_PER_BLOCK * fewest_blocks(alphas)


def with_waypoints(alphas: Floats, top: float) -> tuple[Floats, Mask]:
    """Return the alphas with others put into any long step, and which of them were asked for."""
    edges = np.clip(np.hstack([top, alphas]), top * LAST_WAYPOINT, top)
    extra: list[Floats] = []
    for i in np.flatnonzero(edges[:-1] > LONGEST_STEP * edges[1:]):
        steps = int(np.ceil(np.log(edges[i] / edges[i + 1]) / np.log(LONGEST_STEP)))
        extra.append(edges[i] * (edges[i + 1] / edges[i]) ** (np.arange(1, steps) / steps))
    stops = np.hstack([alphas, *extra])
    order = np.argsort(-stops, kind="stable")
    return stops[order], order < len(alphas)


@dataclass(eq=False)
class _ByColumns(Route):
    terms: Terms
    target: int
    settings: Settings

    def on_working_set(self, design: Design, beta: Floats, index: Indices) -> SquaredBlocks:
        return LeastSquaresBlocks(design, self.terms, self.target, self.settings, beta, index)

    def in_reach(self, design: MomentDesign, alphas: Floats, beta: Floats) -> Stretch:
        """Walk with every column in the working set.

        With an L2 term each alpha needs its own factorisation, which is then most of the work, so
        the threads take the alphas in turn. That optimum is unique, so the answer is the same.
        """

        terms, target, settings = self.terms, self.target, self.settings

        def solve(own: Floats) -> Solutions:
            working = WorkingSet(design, target, terms, None)
            working.beta = beta.copy()
            return Methods(working, settings).solve(np.ascontiguousarray(own))

        count = 1
        if design.n_columns > SHARED_FROM and terms.l2[terms.movable].all():
            count = max(min(thread_count(), len(alphas) // FEWEST_SHARED), 1)
        turns = [np.arange(first, len(alphas), count) for first in range(count)]
        solutions = Solutions.joined(parallel_map(solve, [alphas[turn] for turn in turns]))
        order = np.argsort(np.hstack(turns)) if count > 1 else slice(None)
        return Stretch(np.arange(design.n_columns), solutions.select(order))


def gathered(stretches: list[Stretch], asked: Mask) -> Stretch:
    """Join the stretches over the columns that any of them uses, and drop the waypoints."""
    if len(stretches) > 1 or (np.diff(stretches[0].columns) < 0).any():
        masks = [stretch.solutions.betas.any(axis=0) for stretch in stretches]
        used = np.unique(np.hstack([s.columns[m] for s, m in zip(stretches, masks, strict=True)]))
        parts = []
        for (columns, solutions), mask in zip(stretches, masks, strict=True):
            betas = np.zeros((len(solutions.gaps), len(used)))
            betas[:, np.searchsorted(used, columns[mask])] = solutions.betas[:, mask]
            parts.append(solutions._replace(betas=betas))
        stretches = [Stretch(used, Solutions.joined(parts))]
    columns, solutions = stretches[0]
    return Stretch(columns, solutions if asked.all() else solutions.select(np.flatnonzero(asked)))
