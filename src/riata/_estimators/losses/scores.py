"""An estimator's `score`, from its linear values, by sums that are made wherever the rows are."""

from functools import partial
from typing import Any

import numpy as np

from riata._arrays.classes import Classes, flat_labels, named
from riata._arrays.sample import Reader
from riata._arrays.training import Arrays, arrays_of
from riata._design import Rows
from riata._objective import Penalty
from riata._objective.losses import Loss
from riata._path import Settings
from riata._path.newton import LossProblem
from riata._response.metrics import R2
from riata._runtime.arrays import Floats
from riata._selection.losses.held_out import Measure, deviance


def scored_rows(
    linear: Any,
    y: Any,
    loss: Loss,
    weights: Any,
    offset: Any = None,
    classes: Classes | None = None,
) -> Arrays:
    """Return data whose X is the linear values, less the offset."""
    columns = linear[:, None] if linear.ndim == 1 else linear
    return arrays_of(columns, y, weights, offset, partial(_read, loss, classes))


def _read(loss: Loss, classes: Classes | None, X: Any, y: Any, weights: Any, offset: Any) -> Rows:
    """A label that the fit never saw gets the number -1."""
    if classes is not None:
        labels, y = flat_labels(y), np.full(len(y), -1.0)
        for place, label in enumerate(classes):
            y[labels == label] = place
    return Reader(loss)(X, y, weights, offset)


def mean_of(measure: Measure, loss: Loss, data: Arrays, constant: float | None = None) -> float:
    """Return the measure's mean at the linear values, or at a `constant` in their place."""
    total, weight = data.merge(partial(_sums, measure, loss, constant))
    if not weight:
        raise ValueError("There are no rows to score: X is empty, or every weight is zero.")
    return float(total / weight)


def _sums(measure: Measure, loss: Loss, constant: float | None, rows: Rows) -> Floats:
    if not rows.n_rows:
        return np.zeros(2)
    kept, weights = rows.index(), rows.kept_weights
    linear = np.array(rows.X[kept].T, order="C")
    if constant is not None:
        linear[:] = constant
    if rows.offsets is not None:
        linear += rows.offsets[kept].T
    return np.append(measure(loss, linear[None], rows.y[kept], weights), weights.sum())


def mean_deviance(
    loss: Loss, data: Arrays, classes: Classes | None = None, constant: float | None = None
) -> float:
    return mean_of(partial(_deviance_of_known, classes), loss, data, constant)


def _deviance_of_known(
    classes: Classes | None, loss: Loss, linear: Floats, y: Floats, weights: Floats
) -> Floats:
    if classes is not None and (y < 0).any():
        raise ValueError(f"y has a label that is not among the fit's classes: {named(classes)}.")
    return deviance(loss, linear, y, weights)


def deviance_explained(loss: Loss, data: Arrays, classes: Classes | None = None) -> float:
    """Return 1 less the ratio of the deviance to that of the best intercept, with any offset."""
    own, null = mean_deviance(loss, data, classes), 0.0
    problem = LossProblem(data, loss)
    if not problem.refusal:  # Or else an infinite intercept fits perfectly.
        (fits,) = problem.solve(Settings(Penalty(factors=np.inf)), np.ones(1))
        null = mean_deviance(loss, data, classes, float(fits.intercepts[0]))
    return float(R2.value(np.array(own), np.array(null)))
