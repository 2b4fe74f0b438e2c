"""R squared from moments, by the conventions of scikit-learn's `r2_score`."""

from typing import Any

import numpy as np

from riata._design import CentredMoments
from riata._design.base import spread_of
from riata._executors.dask.arrays import moments_of
from riata._runtime.arrays import Floats


def r_squared(errors: Floats, moments: CentredMoments) -> Floats:
    """Return R squared from mean squared errors (... x targets) on the rows of `moments`.

    A constant target scores 1 if it is predicted exactly, and otherwise 0.
    """
    means, variances = moments.means[moments.n_columns :], moments.y_squares / moments.total_weight
    _, scales, constant = spread_of(means, variances, True)
    return np.where(constant, errors == 0, 1 - errors / scales**2)


def r_squared_on_dask(predictions: Any, y: Any, sample_weight: Any) -> float:
    """Return the mean R squared of the targets, from the moments of [predictions, y].

    The mean of (p - y)^2 is var p - 2 cov(p, y) + var y + (mean p - mean y)^2.
    """
    if predictions.ndim == 1:
        predictions = predictions[:, None]
    moments, count = moments_of(predictions, y, sample_weight), predictions.shape[1]
    if len(moments.y_squares) != count:
        raise ValueError(f"y has {len(moments.y_squares)} targets, but the fit had {count}.")
    if not moments.n_rows:
        raise ValueError("There are no rows to score: X is empty, or every weight is zero.")
    squares = moments.products[:count].diagonal() + moments.y_squares
    variances = (squares - 2 * moments.products[count:].diagonal()) / moments.total_weight
    errors = np.maximum(variances, 0.0) + (moments.means[:count] - moments.means[count:]) ** 2
    return float(r_squared(errors, moments).mean())
