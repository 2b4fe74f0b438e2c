"""The state as the rows' linear values f, for one target and more active columns than rows.

With s for the roots of the rows' curvatures, D for the spreads, and A for Z times each group's
axis, a step solves K s df = s (misfit + A dt), where K = L L' = I + s Z D Z' s. The matrix of the
lengths is then W'W, for the whitened axes W = L^-1 s A.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from riata._design.products import THREADED_WORK
from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Indices, Matrix, divided
from riata._runtime.compiled import kernel
from riata._runtime.threads import parallel_map, thread_count
from riata._solvers.groups.lengths.space import Grouping, Iterate, Space, System, turn_to_direction
from riata._solvers.groups.quadratic import combination

# It is used with at least this many active entries, and this many for each row, up to so many rows.
FEWEST_ACTIVE, ACTIVE_PER_ROW, MOST_ROWS = 100, 0.5, 5_000
# A row's curvature is taken to be at least this share of the mean.
LEAST_CURVATURE = 1e-6
# The misfit is spread over the rows, and seldom leans on one column by more standard deviations.
LEANING = 5.0


def suits_rows(beta: Floats, n_rows: int) -> bool:
    fewest = max(FEWEST_ACTIVE, ACTIVE_PER_ROW * n_rows)
    return bool(n_rows <= MOST_ROWS and np.count_nonzero(beta) >= fewest)


class LossOfRows(NamedTuple):
    residuals: Callable[[Floats], tuple[Floats, float]]  # At the linear values; the mean curvature.
    curvatures: Callable[[Floats], Floats]  # Of each row.


class _Anchor(NamedTuple):
    beta: Floats
    linear: Floats
    residuals: Floats
    gradient: Floats


@kernel
def _evaluate(
    values: Matrix,
    grouping: Grouping,
    alpha: float,
    anchor: Floats,
    change: Matrix,
    lengths: Floats,
    directions: Floats,
    pressures: Floats,
    fitted: Matrix,
) -> None:
    """Add Z' `change` to the gradients in `directions`, and Z (beta - `anchor`) to `fitted`.

    Each group's columns are read a second time from the cache.
    """
    rounded = values.dtype.type
    for group in range(len(lengths)):
        members = grouping.members[grouping.starts[group] : grouping.starts[group + 1]]
        for j in members:
            column, gradient = values[j], rounded(0)
            for i in range(len(column)):
                gradient += column[i] * change[i]
            directions[j] += gradient
        pressures[group] = turn_to_direction(grouping, group, alpha, directions)
        for j in members:
            column, step = values[j], rounded(lengths[group] * directions[j] - anchor[j])
            if step != 0:
                for i in range(len(column)):
                    fitted[i] += step * column[i]


@kernel
def _add_columns(
    values: Matrix, columns: Indices, weights: Floats, places: Indices, roots: Floats, out: Matrix
) -> None:
    """Add each column, times its weight and the rows' roots, to a row of `out`."""
    for k in range(len(columns)):
        source, target, weight = values[columns[k]], out[places[k]], weights[k]
        for i in range(len(target)):
            target[i] += weight * source[i] * roots[i]


class FittedSpace(Space):
    price = 10

    def __init__(self, values: Floats, terms: GroupTerms, loss: LossOfRows) -> None:
        """The entries' columns are the rows of `values`."""
        super().__init__(values, terms)
        self._loss = loss
        self._roots = np.ones(values.shape[1]) / math.sqrt(values.shape[1])

    def anchor_at(self, beta: Floats, gradient: Floats | None = None) -> tuple[Floats, Floats]:
        linear = combination(self._exact, beta, len(self._roots))
        residuals = self._loss.residuals(linear)[0]
        gradient = self._exact @ residuals if gradient is None else gradient
        self._anchor = _Anchor(beta, linear, residuals, gradient)
        return linear, gradient

    def iterate(self, alpha: float, state: Floats, lengths: Floats) -> Iterate:
        anchor, (residuals, curvature) = self._anchor, self._loss.residuals(state)
        change = (residuals - anchor.residuals).astype(self._values.dtype)
        directions, pressures = anchor.gradient.copy(), np.empty(len(lengths))
        fitted = np.zeros_like(change)
        outputs = directions, pressures, fitted
        _evaluate(self._values, self.grouping, alpha, anchor.beta, change, lengths, *outputs)
        misfit = anchor.linear - state + fitted
        return Iterate(state, lengths, directions, pressures, misfit, curvature)

    def gradient_errors(self, point: Iterate) -> Floats:
        weighted = point.misfit * self._roots
        share = min(LEANING**2 / len(weighted), 1.0)
        size = math.sqrt(share * point.curvature * float(weighted @ weighted))
        return np.full(len(self._values), size)

    def system_at(self, alpha: float, point: Iterate) -> System | None:
        grouping, curvatures = self.grouping, self._loss.curvatures(point.state)
        if not point.curvature > 0:  # Huber's loss has none where every residual is large.
            return None
        values, kind = self._values, self._values.dtype
        self._roots = roots = np.sqrt(np.maximum(curvatures, LEAST_CURVATURE * curvatures.mean()))
        spreads, n = point.spreads(grouping, alpha), len(roots)
        moving = np.flatnonzero(spreads)

        def of_run(run: slice) -> Matrix:
            columns = moving[run]
            block, places = np.zeros((len(columns), n), kind), np.arange(len(columns))
            _add_columns(values, columns, np.sqrt(spreads[columns]), places, roots, block)
            return block.T @ block

        count = thread_count() if len(moving) * n * n > THREADED_WORK else 1
        system, *others = parallel_map(of_run, divided(len(moving), count) or [slice(0, 0)])
        system = sum(others, system)
        system[np.diag_indices(n)] += 1
        factorise = linalg.get_lapack_funcs("potrf", [system])
        lower, failed = factorise(system.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            return None
        return _RowSystem(values, grouping, lower, roots, alpha, point.curvature)


class _RowSystem(System):
    def __init__(
        self,
        values: Matrix,
        grouping: Grouping,
        lower: Matrix,
        roots: Floats,
        alpha: float,
        curvature: float,
    ) -> None:
        self._values, self._grouping = values, grouping
        self._lower, self._roots, self._alpha, self._curvature = lower, roots, alpha, curvature
        self._stiffness = self._growth = 1.0
        self._solve, self._solve_many = linalg.get_blas_funcs(("trsv", "trsm"), [lower])

    def between_lengths(self, point: Iterate) -> tuple[Matrix, Floats]:
        values, grouping, lower = self._values, self._grouping, self._lower
        axes = np.zeros((len(point.lengths), len(lower)), lower.dtype)
        columns = np.arange(len(values))
        _add_columns(values, columns, point.axes(grouping), grouping.numbers, self._roots, axes)
        self._whitened = self._solve_many(1.0, lower, axes.T, lower=True, overwrite_b=True).T
        gram = self._whitened @ self._whitened.T
        return gram, gram.diagonal() * np.float64(np.finfo(lower.dtype).eps)

    def bring_to(self, alpha: float, point: Iterate) -> float:
        """K grows as alpha falls, and with the rows' curvature."""
        self._stiffness = self._alpha / alpha
        self._growth = self._stiffness * point.curvature / self._curvature
        return self._stiffness

    def answer(self, point: Iterate) -> tuple[Matrix, Floats]:
        misfit = (self._roots * point.misfit).astype(self._lower.dtype)
        whitened = self._solve(self._lower, misfit, lower=True)
        return whitened, self._whitened @ whitened / -self._stiffness

    def change(self, point: Iterate, answer: Matrix, growth: Floats) -> tuple[Floats, Floats]:
        along = growth.astype(answer.dtype) @ self._whitened
        whitened = answer + along
        change = self._solve(self._lower, whitened, lower=True, trans=1) / (
            self._growth * self._roots
        )
        return change, np.concatenate([whitened, along], dtype=np.float64)
