"""An estimator's `score` for rows that are not in this process."""

from typing import Any

import numpy as np

from riata._arrays.training import arrays_of
from riata._response.metrics import R2
from riata._selection.folds import target_variances


def r_squared_by_moments(predictions: Any, y: Any, sample_weight: Any) -> float:
    """Return the mean R squared of the targets, from the moments of [predictions, y].

    The mean of (p - y)^2 is var p - 2 cov(p, y) + var y + (mean p - mean y)^2.
    """
    if predictions.ndim == 1:
        predictions = predictions[:, None]
    moments, count = arrays_of(predictions, y, sample_weight).moments(), predictions.shape[1]
    if len(moments.y_squares) != count:
        raise ValueError(f"y has {len(moments.y_squares)} targets, but the fit had {count}.")
    if not moments.n_rows:
        raise ValueError("There are no rows to score: X is empty, or every weight is zero.")
    squares = moments.products[:count].diagonal() + moments.y_squares
    variances = (squares - 2 * moments.products[count:].diagonal()) / moments.total_weight
    errors = np.maximum(variances, 0.0) + (moments.means[:count] - moments.means[count:]) ** 2
    return float(R2.value(errors, target_variances(moments)).mean())
