"""The walk on a working set, for designs too wide for all of Z'Z.

A block of alphas is solved on the working set. One pass over X then checks the whole block against
every column left out, and its gradients foretell which columns the next block will need.
"""

from typing import NamedTuple

import numpy as np

from riata._design import Design
from riata._objective import Terms, duality_gap, rounding_error
from riata._path.methods import Methods
from riata._path.screening import likeliest, raise_to_excess, refresh, room_for
from riata._path.settings import Settings
from riata._runtime.arrays import Floats, Indices, Mask
from riata._solvers.solutions import Solutions
from riata._solvers.working_set import WorkingSet

# One working set seldom serves more alphas than this, or a wider range of them.
LONGEST_BLOCK = 16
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


class BlockWalk:
    def __init__(
        self, design: Design, terms: Terms, target: int, settings: Settings, start: PathPoint
    ) -> None:
        self._design, self._terms, self._max_iter = design, terms, settings.max_iter
        # How far each column's gradient is past its threshold, at worst over the alphas in view.
        self._excess = np.where(terms.movable, np.finfo(np.float32).min, -np.inf).astype(np.float64)
        self._allowed = np.full(design.n_columns, np.inf)
        raise_to_excess(start.gradient, terms, start.alpha, self._allowed, self._excess)
        self._excess[start.beta != 0] = np.inf
        index = likeliest(self._excess, room_for(start.beta != 0))
        self._working = WorkingSet(design, target, terms, index)
        self._working.beta = start.beta[index]
        self._methods = Methods(self._working, settings)
        self._last = start.alpha, start.gradient

    @property
    def beta(self) -> Floats:
        """Every column's coefficient where the walk stands."""
        return self._widened(self._working.beta)

    def solve(self, alphas: Floats, asked: Mask, most_columns: float) -> list[Stretch]:
        """Walk to the end, or until the working set would outgrow `most_columns`.

        An alpha that was not `asked` for is only a step on the way, and need not pass its check.
        """
        working = self._working
        stretches: list[Stretch] = []
        done, passes, length = 0, 0, LONGEST_BLOCK
        while True:
            block = _block(alphas[done:], length)
            solutions = self._methods.solve(block)
            gradients = self._design.gradients(working.state(solutions.betas))
            passes += 1
            broken = self._check(block, solutions, gradients) & asked[done : done + len(block)]
            if broken[0] and passes == self._max_iter:
                solutions.gaps[0] = self._whole_gap(block[0], solutions.betas[0], gradients[0])
                broken[0] = False
            accepted = int(broken.argmax()) if broken.any() else len(block)
            if accepted:
                solutions.n_iter[0] = max(solutions.n_iter[0], passes)
                stretches.append(Stretch(working.index, solutions.select(slice(accepted))))
                done, passes = done + accepted, 0
            if accepted < len(block) - 1:
                self._methods.restart(solutions.betas[accepted])
            if done == len(alphas) or room_for(working.beta != 0) > most_columns:
                return stretches

            # Blocks shorten quickly after a miss, and lengthen slowly.
            length = max(length * 3 // 4, 1) if broken.any() else min(length + 2, LONGEST_BLOCK)
            stuck = passes > 1
            if not stuck:
                self._foresee(block, gradients, _block(alphas[done:], length)[-1])
            refresh(working, self._excess, may_evict=not stuck)

    def _check(self, block: Floats, solutions: Solutions, gradients: Floats) -> Mask:
        """Return the alphas at which some column outside the working set should have entered."""
        self._excess.fill(-np.inf)
        self._allowed.fill(2 * rounding_error(solutions.betas[-1]))
        self._allowed[self._working.index] = np.inf
        return np.array(
            [
                raise_to_excess(gradient, self._terms, alpha, self._allowed, self._excess) > 0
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
        raise_to_excess(foreseen, self._terms, alpha, self._allowed, self._excess)

    def _widened(self, beta: Floats) -> Floats:
        whole = np.zeros(self._design.n_columns)
        whole[self._working.index] = beta
        return whole

    def _whole_gap(self, alpha: float, beta: Floats, gradient: Floats) -> float:
        squared_error = self._working.squared_error(beta, gradient[self._working.index])
        slack = rounding_error(beta)
        return duality_gap(
            self._terms, alpha, self._widened(beta), gradient, squared_error, slack, np.inf
        )


def _block(alphas: Floats, length: int) -> Floats:
    block = alphas[:length]
    return block[: np.count_nonzero(block * WIDEST_BLOCK >= block[0])]


def fewest_blocks(alphas: Floats) -> int:
    """Return how many blocks the alphas make if none has to be repeated."""
    count = 0
    while len(alphas):
        alphas, count = alphas[len(_block(alphas, LONGEST_BLOCK)) :], count + 1
    return count
