"""One step: a system's answer, and the lasso-like problem in the groups' lengths."""

import numpy as np

from riata._objective import Terms
from riata._runtime.arrays import Floats
from riata._solvers.groups.lengths.space import Iterate, System
from riata._solvers.groups.quadratic import combination
from riata._solvers.least_squares.coordinate import epochs_on_gram
from riata._solvers.least_squares.gram_model import GramModel

# The lengths' problem is given a ridge that is clear of the system's rounding.
RIDGE_IN_NOISES = 20.0
# Coordinate descent has solved it once an epoch moves this share of what the first did. If that
# takes more pairs of epochs than this, the active set takes over.
SETTLED, MOST_PAIRS = 0.3, 4


class Stepper:
    def __init__(self, system: System, point: Iterate, bends: Floats, floors: Floats) -> None:
        """`bends` is the L2 term's curvature in each length, and `floors` the least it may be."""
        self._system, self._bends, self._floors = system, bends, floors
        self._model: GramModel | None = None
        self._take_axes(point)

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self._gram).all())

    def turn_to(self, point: Iterate) -> None:
        """Follow the groups' directions, unless that would cost a new factor."""
        if self._model is None:
            self._take_axes(point)

    def _take_axes(self, point: Iterate) -> None:
        gram, noise = self._system.between_lengths(point)
        has_axis, zeros = noise > 0, np.zeros(len(gram))
        diagonal = np.maximum(gram.diagonal(), 0.0) + RIDGE_IN_NOISES * noise + self._bends
        self._units = np.sqrt(np.where(has_axis, diagonal, 1.0))
        inverse = (1 / self._units).astype(gram.dtype)
        gram *= inverse
        gram *= inverse[:, None]
        np.fill_diagonal(gram, 1.0)
        limits = np.where(has_axis, self._floors, 0.0), np.where(has_axis, np.inf, 0.0)
        self._gram, self._terms = gram, Terms(zeros, zeros, *limits)

    def step(self, alpha: float, point: Iterate, slopes: Floats) -> tuple[Floats, Floats]:
        """Return where the step ends, as the state and then the lengths, and a measure of it."""
        system, units = self._system, self._units
        stiffness = system.bring_to(alpha, point)
        answer, rises = system.answer(point)
        lengths = self._minimum(point.lengths * units, (slopes + rises) * stiffness / units) / units
        change, measure = system.change(point, answer, lengths - point.lengths)
        return np.concatenate([point.state + change, lengths]), measure

    def _minimum(self, start: Floats, gradient: Floats) -> Floats:
        if self._model is None:
            if self._system.has_distinct_axes:
                found = self._by_epochs(start, gradient.copy())
                if found is not None:
                    return found
            terms = self._terms
            beta = start * terms.movable
            signs = ((beta > terms.lower) & terms.movable).astype(np.float64)
            self._gram = self._gram.astype(np.float64, copy=False)
            self._model = GramModel(self._gram, terms, beta, signs)
        # Most steps let no group in or out, and need no product with the matrix.
        moving = ((start > self._terms.lower) | (gradient > 0)) & self._terms.movable
        step = self._model.newton_step(gradient, moving)
        if step is not None and (start + step >= self._terms.lower).all():
            return start + step
        self._model.correlations[:] = gradient + combination(self._gram, start)
        return self._model.minimum()

    def _by_epochs(self, lengths: Floats, gradient: Floats) -> Floats | None:
        first = None
        for _ in range(MOST_PAIRS):
            reached = epochs_on_gram(self._gram, self._terms, lengths, gradient, 2)
            early, late = np.diff(reached, axis=0)
            lengths, first = reached[-1], early @ early if first is None else first
            if late @ late <= SETTLED**2 * first:
                return np.asarray(lengths)
        return None
