"""Ridge's leave-one-out on Dask: with the moments known, a second pass gives each row's error."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from scipy import sparse

from riata._design import Design, RowDesign, Rows
from riata._executors.dask import merge_all
from riata._executors.dask.arrays import blocks_of, by_rows
from riata._objective import Penalty
from riata._path.quadratic import ridge_terms
from riata._runtime.arrays import Floats, slices
from riata._selection.leave_one_out import ridge as ridge_loo
from riata._solvers.ridge.spectrum import Spectrum, careful_spectrum


@dataclass(frozen=True, eq=False)
class _Whole:
    """What a worker must know of all the rows."""

    spectrum: Spectrum
    alphas: Floats
    fit_intercept: bool
    total_weight: float
    means: Floats
    inverse_scales: Floats
    y_means: Floats
    inverse_y_scales: Floats


class _Block:
    """A worker's rows in the standard units of the whole, standing in for a `RowDesign`."""

    def __init__(self, rows: Rows, whole: _Whole) -> None:
        self._X = (rows.X.tocsr() if sparse.issparse(rows.X) else rows.X)[rows.index()]
        self._whole, self.fit_intercept = whole, whole.fit_intercept
        self.shares = rows.kept_weights / whole.total_weight
        self._roots = np.sqrt(self.shares)[:, None]
        centred = rows.y[rows.index()] - whole.y_means
        self.targets = (centred * whole.inverse_y_scales * self._roots).T

    def block(self, part: slice) -> Floats:
        X = self._X[part].toarray() if sparse.issparse(self._X) else self._X[part]
        return np.asarray((X - self._whole.means) * self._whole.inverse_scales * self._roots[part])


def leave_one_out_on_dask(
    design: Design, penalty: Penalty, alphas: Floats, X: Any, y: Any, sample_weight: Any
) -> tuple[ridge_loo.LeaveOneOut, float]:
    """Return what `ridge_leave_one_out` would in memory, and the rows' mean weight."""
    import dask

    if design.n_rows < 2 or not penalty.terms(design).is_quadratic(1.0):
        ridge_loo.ridge_leave_one_out(design, penalty, alphas)  # Which says why it cannot.
    terms, X = ridge_terms(design, penalty)[0], by_rows(X)
    units = (
        design.means,
        design.inverse_scales,
        design.y_means,
        ~design.y_constant / design.y_scales,
    )
    # The quick decomposition loses the digits of 1 - h if columns differ in scale.
    spectrum = careful_spectrum(design, terms, alphas.max())
    whole = _Whole(spectrum, alphas, design.fit_intercept, design.total_weight, *units)
    shared = dask.delayed(whole, traverse=False)
    blocks = zip(
        X.to_delayed(optimize_graph=False).ravel(),
        blocks_of(y, "y", X.chunks[0]),
        blocks_of(sample_weight, "sample_weight", X.chunks[0]),
        strict=True,
    )
    totals, fourths = merge_all([dask.delayed(_power_sums)(*block, shared) for block in blocks])
    n, squares = design.n_rows, design.y_scales**2
    spread = np.sqrt(np.maximum(n * fourths - totals**2, 0.0) / (n - 1))
    found = ridge_loo.LeaveOneOut(totals * squares, spread * squares, None)
    return found, design.total_weight / len(X)


def _power_sums(X: Any, y: Any, weights: Any, whole: _Whole) -> Floats:
    """Return the sums of a block's held-out residuals squared, and to the fourth power."""
    rows = Rows.checked(X, y, weights)
    block = cast(RowDesign, _Block(rows, whole))
    residuals_of = ridge_loo.through_columns(block, whole.spectrum, whole.alphas, from_moments=True)
    sums = np.zeros((2, len(whole.alphas), rows.y.shape[1]))
    step = ridge_loo.BLOCK_VALUES // max(len(whole.means), sums[0].size)
    for part in slices(rows.n_rows, max(step, ridge_loo.FEWEST_BLOCK_ROWS)):
        squares = residuals_of(part) ** 2
        sums += squares.sum(axis=0), (squares**2).sum(axis=0)
    return sums
