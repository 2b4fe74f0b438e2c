"""A close start for wide dense data, from Newton's method on one value for each row and group.

At the optimum each group points along its own gradient g = Z'r:

    beta_j = t S_j / (alpha n_j^2),   where S = S(g, alpha l1) and t >= 0.

So the unknowns are the linear values f, which give the residuals r, and one length t for each
group. They must meet f = Z beta, and each group's pressure must be 1 + t (its L2 term) unless t is
0. One pass over the columns checks both. A step solves a rows x rows system, and then a lasso-like
problem in the lengths, which lets groups in and out.

Directions follow the gradient exactly, however old that system is. So it serves a dozen alphas,
where a factor of the coefficients, with more of them than rows, would be large and soon worn.
Nothing here is sure to converge. The caller checks the result, and finishes it if need be.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Matrix
from riata._runtime.compiled import kernel
from riata._runtime.threads import stop_if_cancelled
from riata._solvers.groups.row_system import Iterate, RowSystem, factor_of_rows
from riata._solvers.mixing import shortest_mix

# It is used with at least this many active entries, and this many for each row, up to so many rows.
FEWEST_ACTIVE, ACTIVE_PER_ROW, MOST_ROWS = 150, 0.7, 5_000
# The steps that Anderson's acceleration mixes.
MEMORY = 5
# A system is renewed after this many steps at one alpha, or at once if a step leaves over this
# share of the error of two steps before.
STEPS_PER_SYSTEM, SLOW = 14, 0.5
# An alpha is given up after this many systems, and the rest of a path after this many such alphas.
MOST_SYSTEMS, MOST_FAILURES = 8, 3
# A row's curvature is taken to be at least this share of the mean.
LEAST_CURVATURE = 1e-6


class RowLoss(NamedTuple):
    residuals: Callable[[Floats], tuple[Floats, float]]  # At the linear values; the mean curvature.
    curvatures: Callable[[Floats], Floats]  # Of each row.


class _Layout(NamedTuple):
    """The penalty as this method sees it. An L1 term on an entry by itself is that entry's norm."""

    l1: Floats
    norms: Floats  # 0 for an entry that is unpenalised or kept out.
    is_free: Floats  # For each group: 1 if it is an unpenalised entry, whose length is its beta.
    ridges: Floats  # For each group: l2 / n^2.


@kernel
def _evaluate(
    values: Floats,
    terms: GroupTerms,
    layout: _Layout,
    alpha: float,
    residuals: Floats,
    lengths: Floats,
    directions: Floats,
    pressures: Floats,
    fitted: Floats,
) -> None:
    """Set each entry's direction and each group's pressure, as `Iterate` has them, and Z beta."""
    for i in range(len(fitted)):
        fitted[i] = 0.0
    for group in range(len(lengths)):
        members, squares = terms.members[terms.starts[group] : terms.starts[group + 1]], 0.0
        for j in members:
            column, gradient = values[j], 0.0
            for i in range(len(column)):
                gradient += column[i] * residuals[i]
            norm, size = layout.norms[j], abs(gradient) / alpha - layout.l1[j]
            size = size / norm if size > 0 and norm > 0 else 0.0
            squares += size * size
            directions[j] = math.copysign(size / norm, gradient) if size else layout.is_free[group]
        pressures[group] = gradient if layout.is_free[group] else math.sqrt(squares)
        for j in members:
            column, beta = values[j], lengths[group] * directions[j]
            if beta != 0:
                for i in range(len(column)):
                    fitted[i] += beta * column[i]


@kernel
def _fill_axes(values: Floats, terms: GroupTerms, directions: Floats, out: Matrix) -> None:
    """Add Z times each group's direction to its row of `out`."""
    for group in range(len(out)):
        axis = out[group]
        for j in terms.members[terms.starts[group] : terms.starts[group + 1]]:
            column, weight = values[j], directions[j]
            for i in range(len(axis)):
                axis[i] += weight * column[i]


class RowForm:
    """It belongs to one working set, whose columns are the rows of `values`."""

    def __init__(self, values: Floats, terms: GroupTerms, loss: RowLoss) -> None:
        self._values, self._terms, self._loss = values, terms, loss
        self._numbers, self._firsts = terms.numbers, terms.members[terms.starts[:-1]]
        is_alone = terms.norms == 0
        norms = np.where(is_alone, terms.l1, terms.norms) * terms.movable
        is_free = (terms.unpenalised & terms.movable)[self._firsts]
        ridges = (terms.l2 / np.where(norms > 0, norms, np.inf) ** 2)[self._firsts]
        self._layout = _Layout(terms.l1 * ~is_alone, norms, is_free.astype(np.float64), ridges)
        self._floors = np.where(is_free, -np.inf, 0.0)
        self._system: RowSystem | None = None
        self._failures = 0

    @staticmethod
    def suits(terms: GroupTerms, beta: Floats, n_rows: int) -> bool:
        if n_rows > MOST_ROWS or np.count_nonzero(beta) < max(
            FEWEST_ACTIVE, ACTIVE_PER_ROW * n_rows
        ):
            return False
        return bool((np.isinf(terms.upper) == terms.movable).all())

    def solve(
        self, alpha: float, beta: Floats, tolerances: Floats, wanted_gap: float, rounding: float
    ) -> Floats:
        """Go from `beta` to where each slope is within its tolerance, or as near as it can."""
        if self._failures >= MOST_FAILURES:
            return beta
        layout, numbers = self._layout, self._numbers
        sizes = np.sqrt(np.bincount(numbers, (layout.norms * beta) ** 2))
        lengths = np.where(layout.is_free, beta[self._firsts], sizes / (1 + layout.ridges * sizes))
        # The gap is about the penalty times the largest error in a pressure.
        share = wanted_gap / (2 * self._terms.value(alpha, beta))
        of_norms = np.minimum(tolerances, share * alpha * layout.norms) + rounding
        of_entries = np.where(layout.norms > 0, of_norms, tolerances + rounding)
        of_groups = of_entries / np.where(layout.norms > 0, layout.norms, 1.0)
        allowed = np.minimum.reduceat(of_groups[self._terms.members], self._terms.starts[:-1])
        least = float(of_entries.min(where=self._terms.movable, initial=np.inf))
        with np.errstate(all="ignore"):
            best, excess = self._iterated(alpha, beta @ self._values, lengths, allowed, least)
        self._failures += not excess <= 1
        found = best.lengths[numbers] * best.directions
        return found if np.isfinite(found).all() else beta

    def _iterated(
        self, alpha: float, linear: Floats, lengths: Floats, allowed: Floats, allowed_misfit: float
    ) -> tuple[Iterate, float]:
        best = point = self._at(alpha, linear, lengths)
        least, n_systems = math.inf, 0
        excesses: list[float] = []
        history: list[tuple[Floats, Floats]] = []
        while True:
            stop_if_cancelled()
            excess = self._excess(point, allowed, allowed_misfit)
            if excess < least:
                best, least = point, excess
            if excess <= 1:
                return best, least
            is_slow = len(excesses) > 1 and not excess < SLOW * excesses[-2]
            if self._system is None or is_slow or len(excesses) >= STEPS_PER_SYSTEM:
                if not math.isfinite(excess):
                    point = best
                n_systems, excesses, history = n_systems + 1, [], []
                self._system = self._system_at(alpha, point) if n_systems <= MOST_SYSTEMS else None
                if self._system is None:
                    return best, least
            excesses.append(excess)
            history = [*history[1 - MEMORY :], self._system.step(alpha, point)]
            ends, steps = map(np.array, zip(*history, strict=True))
            mixed, n = shortest_mix(ends, steps), len(linear)
            point = self._at(
                alpha, mixed[:n], np.maximum(mixed[n:], self._floors) * (ends[-1, n:] != 0)
            )

    def _at(self, alpha: float, linear: Floats, lengths: Floats) -> Iterate:
        layout, (residuals, curvature) = self._layout, self._loss.residuals(linear)
        directions, pressures = np.empty(len(self._values)), np.empty(len(lengths))
        fitted = np.empty(len(linear))
        at = (alpha, residuals, lengths)
        _evaluate(self._values, self._terms, layout, *at, directions, pressures, fitted)
        slopes = alpha * np.maximum(pressures, 1) * (pressures * (1 - layout.ridges * lengths) - 1)
        slopes = np.where(layout.is_free, pressures, slopes)
        return Iterate(linear, lengths, directions, pressures, fitted - linear, slopes, curvature)

    def _excess(self, point: Iterate, allowed: Floats, allowed_misfit: float) -> float:
        """Return the factor by which the error must still fall. The misfit moves every gradient."""
        slopes = np.where(point.lengths > self._floors, np.abs(point.slopes), point.slopes)
        misfit = point.misfit if self._system is None else point.misfit * self._system.roots
        moved = math.sqrt(point.curvature * float(misfit @ misfit))
        return float(np.maximum((slopes / allowed).max(), moved / allowed_misfit))

    def _system_at(self, alpha: float, point: Iterate) -> RowSystem | None:
        layout, numbers, values = self._layout, self._numbers, self._values
        curvatures = self._loss.curvatures(point.linear)
        roots = np.sqrt(np.maximum(curvatures, LEAST_CURVATURE * curvatures.mean()))
        moving = np.flatnonzero(point.lengths[numbers] * point.directions * layout.norms)
        spreads = np.sqrt(point.lengths[numbers[moving]] / alpha) / layout.norms[moving]
        lower = factor_of_rows(values, moving, spreads, roots, point.curvature)
        if lower is None:
            return None
        units = np.where(layout.is_free + (point.pressures == 0), 1.0, point.pressures)
        axes = np.zeros((len(units), len(roots)), lower.dtype)
        _fill_axes(values, self._terms, point.directions / units[numbers], axes)
        bends = alpha * layout.ridges * np.maximum(point.pressures, 1) ** 2
        return RowSystem(alpha, point, roots, lower, axes, bends, self._floors)
