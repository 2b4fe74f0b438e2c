"""Metrics: how predictions are scored against the target.

Each is a function of the weighted mean of a loss over the rows. Sums of losses merge, so a metric
can be taken in batches, on workers or, for the squared error, from moments.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from riata._runtime.arrays import Floats
from riata._runtime.numerals import number, short_of_one

RowLoss = Callable[[Floats, Floats], Floats]


def squared_error(actual: Floats, predicted: Floats) -> Floats:
    return np.square(predicted - actual)


def absolute_error(actual: Floats, predicted: Floats) -> Floats:
    return np.abs(predicted - actual)


def _as_it_is(loss: Floats, null_loss: Floats | None) -> Floats:
    return loss


def _root(loss: Floats, null_loss: Floats | None) -> Floats:
    return np.sqrt(loss)


def _share_explained(loss: Floats, null_loss: Floats | None) -> Floats:
    """Of a constant, that is all or nothing."""
    assert null_loss is not None
    varies = null_loss > 0
    return np.where(varies, 1 - loss / np.where(varies, null_loss, 1.0), loss == 0)


_four_digits = partial(number, digits=4)


@dataclass(frozen=True)
class Metric:
    key: str  # In JSON.
    label: str  # In the terminal.
    symbol: str  # Over a column of the report.
    title: str
    row_loss: RowLoss = squared_error
    # From the mean loss and, if `is_relative`, that of the best constant on the same rows.
    value: Callable[[Floats, Floats | None], Floats] = _as_it_is
    text: Callable[[float], str] = _four_digits
    greater_is_better: bool = False
    is_relative: bool = False


MSE = Metric("mse", "MSE", "MSE", "Mean squared error")
RMSE = Metric("rmse", "RMSE", "RMSE", "Root mean squared error", value=_root)
MAE = Metric("mae", "MAE", "MAE", "Average error (MAE)", absolute_error)
R2 = Metric(
    "r2",
    "R2",
    "R²",
    "Variance explained (R²)",
    value=_share_explained,
    text=partial(short_of_one, places=3),
    greater_is_better=True,
    is_relative=True,
)
# Twice a model's own loss, whatever that is.
DEVIANCE = Metric("deviance", "deviance", "Deviance", "Mean deviance")
METRICS = {metric.key: metric for metric in (MSE, RMSE, MAE, R2)}
# What a model of a number reports.
NUMBER_METRICS: tuple[Metric, ...] = (R2, RMSE, MAE)
# The one by which it was chosen.
DECIDING_METRIC = RMSE
