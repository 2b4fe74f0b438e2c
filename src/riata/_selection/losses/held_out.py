"""What a path's fits score on rows that they have not seen."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from riata._design import Rows
from riata._objective.losses import Loss
from riata._path import Fits
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, slices
from riata._runtime.threads import stop_if_cancelled

# From the loss, linear values (fits x outputs x rows), y and the weights: a sum for each fit.
Measure = Callable[[Loss, Floats, Floats, Floats], Floats]


def deviance(loss: Loss, linear: Floats, y: Floats, weights: Floats) -> Floats:
    observed = loss._on(y, weights[None], np.ones(1))
    return 2 * observed.evaluate(linear, np.zeros(len(linear), dtype=np.intp))[:, 0]


def squared_residuals(loss: Loss, linear: Floats, y: Floats, weights: Floats) -> Floats:
    """A residual is minus the loss's slope in a linear value. This is their mean over outputs."""
    loss._on(y, weights[None], np.ones(1)).evaluate(linear, np.zeros(len(linear), dtype=np.intp))
    return np.asarray((linear**2 / weights).sum(axis=2).mean(axis=1))


def misclassified(_loss: Loss, linear: Floats, y: Floats, weights: Floats) -> Floats:
    chosen = linear[:, 0] > 0 if linear.shape[1] == 1 else linear.argmax(axis=1)
    return np.asarray((chosen != y[:, 0]) @ weights)


def linear_values(rows: Rows, chosen: Indices, fits: Fits) -> Iterator[tuple[Indices, Floats]]:
    """Yield blocks of the chosen rows, each with its linear values as fits x outputs x rows."""
    X, count = rows.X, len(fits.alphas)
    intercepts = fits.intercepts.reshape(-1, 1)
    values = fits.values.reshape(len(intercepts), len(fits.columns))
    if (packed := rows.packed) and packed.mixing is not None:
        intercepts = intercepts + (values @ np.take(packed.shifts, fits.columns))[:, None]
        X, by_blend = packed.blends, np.ascontiguousarray(packed.mixing[:, fits.columns] @ values.T)
    elif sparse.issparse(X):
        X, by_blend = X[:, fits.columns].tocsr(), sparse.csr_array(values.T)
    for part in slices(len(chosen), MEMORY_BLOCK_VALUES // (len(intercepts) + len(fits.columns))):
        stop_if_cancelled()
        index = chosen[part]
        if sparse.issparse(X):
            flat = (X[index] @ by_blend).T
            flat = flat.toarray() if sparse.issparse(flat) else flat
        else:
            is_whole = len(fits.columns) == X.shape[1]
            flat = values @ (X[index] if is_whole else X[np.ix_(index, fits.columns)]).T
        linear = np.ascontiguousarray(flat + intercepts).reshape(count, -1, len(index))
        if rows.offsets is not None:
            linear += rows.offsets[index].T
        yield index, linear


def all_linear_values(rows: Rows, fits: Fits) -> Floats:
    """Return those of all the rows of positive weight."""
    kept = np.arange(len(rows.y))[rows.index()]
    return np.concatenate([linear for _, linear in linear_values(rows, kept, fits)], axis=2)


def measured(measure: Measure, loss: Loss, fits: Fits, rows: Rows) -> Floats:
    """Return the measure's sum over the rows for each fit, and then the rows' weight."""
    totals, kept = np.zeros(len(fits.alphas) + 1), np.arange(len(rows.y))[rows.index()]
    totals[-1] = rows.kept_weights.sum()
    if loss._sums_over_rows:
        weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        for index, linear in linear_values(rows, kept, fits):
            totals[:-1] += measure(loss, linear, rows.y[index], weights[index])
    else:
        for part in slices(len(fits.alphas), 4 * MEMORY_BLOCK_VALUES // len(kept)):
            linear = all_linear_values(rows, fits.select(part))
            totals[part] = measure(loss, linear, rows.y[kept], rows.kept_weights)
    return totals


def partial_deviance(loss: Loss, fits: Fits, training: Rows, test: Rows) -> Floats:
    """Return what the test rows add to the training rows' deviance, and then their weight.

    A partial likelihood of the test rows alone would rest on small risk sets, or on none. This is
    the cross-validated likelihood of Verweij and van Houwelingen (1993).
    """
    assert training.weights is not None
    assert test.weights is not None
    both = replace(training, weights=training.weights + test.weights)
    return measured(deviance, loss, fits, both) - measured(deviance, loss, fits, training)
