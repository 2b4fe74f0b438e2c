"""What another loss's lasso keeps on halves of the folds, for the model's `Stability`."""

from functools import partial

import numpy as np

from riata._arrays.training import HeldArrays
from riata._design import Rows
from riata._inference.halves import on_halves, random_halves
from riata._objective.losses import Loss
from riata._path import Fits
from riata._path.newton import LossProblem, Parts
from riata._runtime.arrays import Mask
from riata._selection.losses.held_out import measured, squared_residuals
from riata._selection.trial import Candidate
from riata._workflow.candidates import Finalist
from riata._workflow.losses.rows import TableRows


def kept_by_halves(
    rows: TableRows, loss: Loss, candidate: Candidate, pairs: int, seed: int
) -> Mask:
    """Return the terms that a fit keeps, for any class, in each half of some random halvings."""
    rng, (settings, alphas, _) = np.random.default_rng(seed), candidate
    if rows.suit_passes(loss, 2 * pairs):
        weights = rows.data.part_weights
        halves = random_halves(np.flatnonzero(weights), pairs, rng)
        counts = [np.bincount(half, minlength=rows.plan.n_parts) for half in halves]
        parts = Parts(rows.labels, np.vstack([np.ones(rows.plan.n_parts), *counts]))
        _, *fits = LossProblem(rows, loss, parts=parts).solve(settings, alphas)
        return np.array(list(map(_kept, fits)))

    def choose(half: Rows) -> Mask:
        return _kept(*LossProblem(HeldArrays(half), loss).solve(settings, alphas))

    assert rows.rows is not None
    return on_halves(choose, rows.rows, pairs, rng, rows.labels)


def _kept(fit: Fits) -> Mask:
    return np.asarray(fit.coefs.reshape(-1, fit.n_columns).any(axis=0))


def residual_variance(rows: TableRows, loss: Loss, finalist: Finalist) -> float:
    assert finalist.path is not None
    fit = finalist.path.row(finalist.index)
    squares, weight = rows.merge_packed(partial(measured, squared_residuals, loss, fit))
    return float(squares / weight)
