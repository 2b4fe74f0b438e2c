"""The walk on a working set, for designs too wide for all of Z'Z.

A block of alphas is solved on the working set. One pass over X then checks the whole block against
every column left out, and its gradients foretell which columns the next block will need.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from riata._design import Design
from riata._objective import AnyTerms, Terms, duality_gap, rounding_error
from riata._path.methods import Methods
from riata._path.screening import LEAST_SQUARES_ROOM, Room, Screen, exchange, likeliest
from riata._path.settings import Settings
from riata._runtime.arrays import Floats, Indices, Mask
from riata._solvers.solutions import Solutions
from riata._solvers.working_set import WorkingSet

# One working set seldom serves a wider range of alphas than this.
WIDEST_BLOCK = 2.0
# Gradients are carried on for at most this many times the distance that their slope is taken over.
FARTHEST_GUESS = 2.0


class PathPoint(NamedTuple):
    """Every column's coefficient and gradient at one alpha."""

    alpha: float
    beta: Floats
    gradient: Floats


class Stretch(NamedTuple):
    """Solutions at consecutive alphas, on the given columns."""

    columns: Indices
    solutions: Solutions


class BlockSolver(ABC):
    """A working set, with a way to solve alphas on it."""

    @property
    @abstractmethod
    def index(self) -> Indices: ...

    @property
    @abstractmethod
    def needed(self) -> Mask:
        """Which of its columns must stay."""

    @abstractmethod
    def solve(self, alphas: Floats) -> tuple[Solutions, Floats]:
        """Return the solutions on the working set, and every column's gradient at each.

        A gradient may be rough if its side of the threshold is sure, or it is in the working set.
        """

    @abstractmethod
    def rounding(self, beta: Floats) -> float:
        """Return how far rounding alone can move a gradient."""

    @abstractmethod
    def restart(self, solutions: Solutions, row: int) -> None:
        """Go back to one of the latest solutions."""

    @abstractmethod
    def admit(self, entering: Indices, free_places: Indices) -> None:
        """Add columns, in the places of those that may leave and then beyond them."""

    def gap_if_stopped(
        self, passes: int, alpha: float, beta: Floats, gradient: Floats
    ) -> float | None:
        """If no more passes are allowed at this alpha, return its gap over all the columns."""
        return None


class SquaredBlocks(BlockSolver):
    """One for squared loss, which can hand the rest of its walk over to the moments."""

    @abstractmethod
    def widened(self) -> Floats:
        """Return every column's coefficient, where the walk stands."""

    def rounding(self, beta: Floats) -> float:
        return 2 * rounding_error(beta)


class LeastSquaresBlocks(SquaredBlocks):
    def __init__(
        self,
        design: Design,
        terms: Terms,
        target: int,
        settings: Settings,
        beta: Floats,
        index: Indices,
    ) -> None:
        self._working, self._max_iter = WorkingSet(design, target, terms, index), settings.max_iter
        self._working.beta = beta[index]
        self._methods, self._screen = Methods(self._working, settings), Screen(design, terms)

    @property
    def index(self) -> Indices:
        return self._working.index

    @property
    def needed(self) -> Mask:
        return np.asarray(self._working.beta != 0)

    def widened(self, beta: Floats | None = None) -> Floats:
        whole = np.zeros(self._working.design.n_columns)
        whole[self.index] = self._working.beta if beta is None else beta
        return whole

    def solve(self, alphas: Floats) -> tuple[Solutions, Floats]:
        working, solutions = self._working, self._methods.solve(alphas)
        states = working.state(solutions.betas)
        if self._max_iter is not None:  # Then a gap may be taken from the gradients.
            return solutions, working.design.gradients(states)
        return solutions, self._screen.gradients(states, alphas, self.index)

    def restart(self, solutions: Solutions, row: int) -> None:
        self._methods.restart(solutions.betas[row])

    def admit(self, entering: Indices, free_places: Indices) -> None:
        self._working.admit(entering, free_places)

    def gap_if_stopped(
        self, passes: int, alpha: float, beta: Floats, gradient: Floats
    ) -> float | None:
        if passes != self._max_iter:
            return None
        working, slack = self._working, rounding_error(beta)
        squared_error = working.squared_error(beta, gradient[self.index])
        whole = self.widened(beta)
        return duality_gap(working.all_terms, alpha, whole, gradient, squared_error, slack, np.inf)


Solver = TypeVar("Solver", bound=BlockSolver)


class BlockWalk(Generic[Solver]):
    def __init__(
        self,
        terms: AnyTerms,
        start: PathPoint,
        needed: Mask,
        solver_on: Callable[[Indices], Solver],
        room: Room,
    ) -> None:
        """Start with the `needed` columns and the likeliest others."""
        self._terms, self._room = terms, room
        # How far each column's gradient is past its threshold, at worst over the alphas in view.
        self._excess = np.where(terms.movable, np.finfo(np.float32).min, -np.inf).astype(np.float64)
        self._allowed = np.full(len(needed), np.inf)
        terms.raise_to_excess(start.alpha, start.gradient, self._allowed, self._excess)
        self._excess[needed] = np.inf
        self.solver = solver_on(np.flatnonzero(likeliest(terms, self._excess, room.around(needed))))
        self._last = start.alpha, start.gradient

    def solve(self, alphas: Floats, asked: Mask, most_columns: float) -> list[Stretch]:
        """Walk to the end, or until the working set would outgrow `most_columns`.

        An alpha that was not `asked` for is only a step on the way, and need not pass its check.
        """
        solver, longest = self.solver, self._room.longest_block
        stretches: list[Stretch] = []
        done, passes, length = 0, 0, longest
        while True:
            block = next_block(alphas[done:], length)
            solutions, gradients = solver.solve(block)
            passes += 1
            broken = self._check(block, solutions, gradients) & asked[done : done + len(block)]
            if broken[0]:
                gap = solver.gap_if_stopped(passes, block[0], solutions.betas[0], gradients[0])
                if gap is not None:
                    solutions.gaps[0], broken[0] = gap, False
            accepted = int(broken.argmax()) if broken.any() else len(block)
            if accepted:
                solutions.n_iter[0] = max(solutions.n_iter[0], passes)
                stretches.append(Stretch(solver.index, solutions.select(slice(accepted))))
                done, passes = done + accepted, 0
            if accepted < len(block) - 1:
                solver.restart(solutions, accepted)
            if done == len(alphas) or self._room.around(solver.needed) > most_columns:
                return stretches

            # Blocks shorten quickly after a miss, and lengthen slowly.
            length = max(length * 3 // 4, 1) if broken.any() else min(length + 2, longest)
            stuck = passes > 1
            if not stuck:
                self._foresee(block, gradients, next_block(alphas[done:], length)[-1])
            # If no column may leave, the set surely grows, so the walk ends.
            staying = np.ones(len(solver.index), dtype=bool) if stuck else solver.needed
            entering, leaving = exchange(
                self._terms, solver.index, staying, self._excess, self._room
            )
            if len(entering):
                solver.admit(entering, leaving)

    def _check(self, block: Floats, solutions: Solutions, gradients: Floats) -> Mask:
        """Return the alphas at which some column outside the working set should have entered."""
        self._excess.fill(-np.inf)
        self._allowed.fill(self.solver.rounding(solutions.betas[-1]))
        self._allowed[self.solver.index] = np.inf
        return np.array(
            [
                self._terms.raise_to_excess(alpha, gradient, self._allowed, self._excess) > 0
                for gradient, alpha in zip(gradients, block, strict=True)
            ]
        )

    def _foresee(self, block: Floats, gradients: Floats, alpha: float) -> None:
        """Count in the excess at `alpha`, along the line through two of the latest gradients."""
        middle = len(block) // 2 - 1
        older_alpha, older = (block[middle], gradients[middle]) if middle >= 0 else self._last
        self._last = last_alpha, last = block[-1], gradients[-1].copy()
        share = (last_alpha - alpha) / (older_alpha - last_alpha) if older_alpha > last_alpha else 0
        foreseen = last + (last - older) * min(share, FARTHEST_GUESS)
        self._terms.raise_to_excess(alpha, foreseen, self._allowed, self._excess)


def next_block(alphas: Floats, length: int) -> Floats:
    """Return up to `length` of the first alphas, within the range that one working set serves."""
    block = alphas[:length]
    return block[: np.count_nonzero(block * WIDEST_BLOCK >= block[0])]


def fewest_blocks(alphas: Floats) -> int:
    """Return how many blocks the alphas make if none has to be repeated."""
    count = 0
    while len(alphas):
        alphas = alphas[len(next_block(alphas, LEAST_SQUARES_ROOM.longest_block)) :]
        count += 1
    return count
