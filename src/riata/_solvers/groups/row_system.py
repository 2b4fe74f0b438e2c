"""The derivatives of the row form at one point, factorised, and the step that they give.

With s for the roots of the rows' curvatures and A for the groups' axes, Z times their directions, a
step solves K s df = s (misfit + A dt). K = L L' is the identity plus s Z diag(t / (alpha n^2)) Z's.
Put into the groups' conditions, that leaves a quadratic in the lengths, which must not be negative.
Its matrix is W'W, for the whitened axes W = L^-1 s A.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from riata._design.products import THREADED_WORK
from riata._objective import Terms
from riata._runtime.arrays import Floats, Indices, Matrix, divided
from riata._runtime.compiled import kernel
from riata._runtime.threads import parallel_map, thread_count
from riata._solvers.least_squares.gram_model import GramModel

# A system only steers, so it is made in single precision while its trace is within this many times
# its side. The lengths' problem is given a ridge that is clear of that precision.
SINGLE_TRACE, RIDGE_IN_ROUNDINGS = 1e3, 20.0


class Iterate(NamedTuple):
    linear: Floats  # f
    lengths: Floats  # t
    directions: Floats  # beta / t, for each entry.
    pressures: Floats  # Or the gradient, of an unpenalised entry.
    misfit: Floats  # Z beta - f
    slopes: Floats  # Along each length.
    curvature: float  # The rows' mean.


@kernel
def _fill_scaled(
    values: Floats, moving: Indices, spreads: Floats, roots: Floats, out: Matrix
) -> None:
    for k in range(len(out)):
        source, target = values[moving[k]], out[k]
        for i in range(len(target)):
            target[i] = source[i] * spreads[k] * roots[i]


def factor_of_rows(
    values: Floats, moving: Indices, spreads: Floats, roots: Floats, curvature: float
) -> Matrix | None:
    """Return the lower factor of I + B'B, where B is the moving columns times spreads and roots."""
    n = len(roots)
    trace = curvature * float(spreads @ spreads)  # Of B'B, since columns are in standard units.
    kind: Any = np.float32 if trace < SINGLE_TRACE * n else np.float64

    def of_run(run: slice) -> Matrix:
        block = np.empty((run.stop - run.start, n), kind)
        _fill_scaled(values, moving[run], spreads[run], roots, block)
        return block.T @ block

    count = thread_count() if len(moving) * n * n > THREADED_WORK else 1
    system, *others = parallel_map(of_run, divided(len(moving), count) or [slice(0, 0)])
    system = sum(others, system)
    system[np.diag_indices(n)] += 1
    factorise = linalg.get_lapack_funcs("potrf", [system])
    lower, failed = factorise(system.T, lower=True, overwrite_a=True)
    return None if failed or not np.isfinite(lower.diagonal()).all() else lower


class RowSystem:
    def __init__(
        self,
        alpha: float,
        point: Iterate,
        roots: Floats,
        lower: Matrix,
        axes: Matrix,
        bends: Floats,
        floors: Floats,
    ) -> None:
        """`bends` is the L2 term's curvature in each length, and `floors` the least it may be."""
        self.roots, self._lower, self._alpha, self._curvature = roots, lower, alpha, point.curvature
        self._solve, solve_many = linalg.get_blas_funcs(("trsv", "trsm"), [lower])
        axes *= roots.astype(lower.dtype)
        self._whitened = solve_many(1.0, lower, axes.T, lower=True, overwrite_b=True).T
        gram = (self._whitened @ self._whitened.T).astype(np.float64, copy=False)
        diagonal = gram.diagonal() * (1 + RIDGE_IN_ROUNDINGS * float(np.finfo(lower.dtype).eps))
        has_axis = diagonal > 0
        self._units = np.sqrt(np.where(has_axis, diagonal + bends, 1.0))
        gram /= self._units
        gram /= self._units[:, None]
        np.fill_diagonal(gram, 1.0)
        limits = np.where(has_axis, floors, 0.0), np.where(has_axis, np.inf, 0.0)
        start = point.lengths * self._units * has_axis
        signs = ((start > floors) & has_axis).astype(np.float64)
        terms = Terms(np.zeros(len(gram)), np.zeros(len(gram)), *limits)
        self._model = GramModel(gram, terms, start, signs)

    def step(self, alpha: float, point: Iterate) -> tuple[Floats, Floats]:
        """Return where the step ends, as f and then t, and the step in whitened units.

        K is taken to have grown with the mean curvature, and as alpha has fallen.
        """
        kind, model, lower = self._lower.dtype, self._model, self._lower
        misfit = self._solve(lower, (self.roots * point.misfit).astype(kind), lower=True)
        slopes = (point.slopes * (self._alpha / alpha) - self._whitened @ misfit) / self._units
        model.correlations[:] = slopes + model.gram @ (point.lengths * self._units)
        lengths = model.minimum() / self._units
        along = (lengths - point.lengths).astype(kind) @ self._whitened
        whitened = misfit + along
        growth = point.curvature / self._curvature * self._alpha / alpha
        change = self._solve(lower, whitened, lower=True, trans=1) / (growth * self.roots)
        step = np.concatenate([whitened, along], dtype=np.float64)
        return np.concatenate([point.linear + change, lengths]), step
