"""Exact leave-one-out: the optimum without each row in turn."""

from collections.abc import Callable
from math import isqrt

import numpy as np

from riata._design import CentredMoments, Design, MomentDesign, Rows, design_of, suits_moments
from riata._path import Fits, solve_path
from riata._runtime.arrays import Floats, Indices, slices
from riata._runtime.threads import parallel_map, stop_if_cancelled
from riata._selection.folds import targets_of
from riata._selection.leave_one_out.rank_one import suits_rank_one, verified_residuals
from riata._selection.trial import Candidate, Trial


def rows_to_leave_out(design: Design) -> Rows:
    """Return the design's rows, or refuse if none can be left out."""
    if design.rows is None:
        raise ValueError("Leave-one-out needs the rows in memory. Give a number of folds.")
    if design.n_rows < 2:
        raise ValueError("Leave-one-out needs at least 2 rows of positive weight, not 1 sample.")
    return design.rows


def exact_leave_one_out(design: Design, candidate: Candidate) -> Trial:
    """Return what `cross_validate` would with one fold for each row."""
    rows = rows_to_leave_out(design)
    residuals, unconverged = refitted_residuals(design, candidate)
    errors = np.full((len(residuals), len(rows.y)), np.nan)
    errors[:, rows.index()] = np.square(residuals).mean(axis=1)
    return Trial(candidate, errors, unconverged)


def refitted_residuals(design: Design, candidate: Candidate) -> tuple[Floats, tuple[Fits, ...]]:
    """Return the held-out residuals of the rows of positive weight, and any unconverged paths.

    They are alphas x targets x rows, with one target unless the candidate is multi-task. What the
    rank-one formula leaves open is solved afresh, warm from the path of all the rows.
    """
    rows, (settings, alphas, target) = rows_to_leave_out(design), candidate
    path = solve_path(design, *candidate)
    targets = targets_of(path, target)
    residuals = np.full((design.n_rows, len(alphas), len(targets)), np.nan)
    if suits_rank_one(design, candidate):
        residuals[..., 0] = verified_residuals(design, settings.penalty, path, target)
    pending = np.flatnonzero(np.isnan(residuals).any(axis=(1, 2)))
    numbers, starts = np.arange(len(rows.y))[rows.index()], path.coefs
    unconverged: list[Fits] = []

    def refit(part: slice) -> None:
        block = numbers[pending[part]]
        inside = Rows(rows.X[block], rows.y[block], rows.kept_weights[pending[part]])
        without = _leaving_out(rows, block, inside, design.fit_intercept)
        for place, row in enumerate(pending[part]):
            stop_if_cancelled()
            unknown = np.flatnonzero(np.isnan(residuals[row, :, 0]))
            fits = solve_path(without(place), settings, alphas[unknown], target, starts[unknown[0]])
            intercepts = fits.intercepts.reshape(len(unknown), len(targets))
            values = fits.values.reshape(intercepts.size, -1)
            predicted = (inside.X[place : place + 1, fits.columns] @ values.T).reshape(
                -1, len(targets)
            )
            residuals[row, unknown] = inside.y[place, targets] - intercepts - predicted
            if not fits.converged.all():
                unconverged.append(fits)

    parallel_map(refit, slices(len(pending), isqrt(design.n_rows)))
    return np.moveaxis(residuals, 0, -1), tuple(unconverged)


def _leaving_out(
    rows: Rows, block: Indices, inside: Rows, fit_intercept: bool
) -> Callable[[int], Design]:
    """Return a maker of the design without one row of a block. `inside` holds the block's rows.

    Moments are never subtracted, so those of all the other rows are taken once, and merged with
    those of the rest of the block. With blocks of sqrt(n) rows, a design costs sqrt(n) rows, not n.
    """
    if not suits_moments(rows):
        return lambda place: design_of(_without(rows, block[place]), fit_intercept)
    others = CentredMoments.of_rows(_without(rows, block))
    return lambda place: MomentDesign(
        others + CentredMoments.of_rows(_without(inside, place)), fit_intercept
    )


def _without(rows: Rows, left_out: Indices | int) -> Rows:
    return rows.subset(np.delete(np.arange(len(rows.y)), left_out))
