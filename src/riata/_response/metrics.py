"""Metrics: how predictions are scored against the target.

Each is a function of the weighted mean of a loss over the rows. Sums of losses merge, so a metric
can be taken in batches, on workers or, for the squared error, from moments.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from riata._runtime.arrays import Floats
from riata._runtime.numerals import number, short_of_one

RowLoss = Callable[[Floats, Floats], Floats]


def squared_error(actual: Floats, predicted: Floats) -> Floats:
    return np.square(predicted - actual)


def absolute_error(actual: Floats, predicted: Floats) -> Floats:
    return np.abs(predicted - actual)


class Metric(ABC):
    key: str  # In JSON.
    label: str  # In the terminal.
    symbol: str  # Over a column of the report.
    title: str
    row_loss: RowLoss = staticmethod(squared_error)
    greater_is_better = False
    is_relative = False  # Whether `value` reads `null_loss`.

    @abstractmethod
    def value(self, loss: Floats, null_loss: Floats | None = None) -> Floats:
        """Return the metric from the mean loss, and that of the best constant on the same rows."""

    def text(self, value: float) -> str:
        return number(value, 4)


class MeanSquaredError(Metric):
    key, label, symbol, title = "mse", "MSE", "MSE", "Mean squared error"

    def value(self, loss: Floats, null_loss: Floats | None = None) -> Floats:
        return loss


class RootMeanSquaredError(Metric):
    key, label, symbol, title = "rmse", "RMSE", "RMSE", "Root mean squared error"

    def value(self, loss: Floats, null_loss: Floats | None = None) -> Floats:
        return np.sqrt(loss)


class MeanAbsoluteError(Metric):
    key, label, symbol, title = "mae", "MAE", "MAE", "Average error (MAE)"
    row_loss = staticmethod(absolute_error)

    def value(self, loss: Floats, null_loss: Floats | None = None) -> Floats:
        return loss


class RSquared(Metric):
    """The share of the variance explained. Of a constant, that is all or nothing."""

    key, label, symbol, title = "r2", "R2", "R²", "Variance explained (R²)"
    greater_is_better = is_relative = True

    def value(self, loss: Floats, null_loss: Floats | None = None) -> Floats:
        assert null_loss is not None
        varies = null_loss > 0
        return np.where(varies, 1 - loss / np.where(varies, null_loss, 1.0), loss == 0)

    def text(self, value: float) -> str:
        return short_of_one(value, 3)


MSE, RMSE, MAE, R2 = MeanSquaredError(), RootMeanSquaredError(), MeanAbsoluteError(), RSquared()
METRICS = {metric.key: metric for metric in (MSE, RMSE, MAE, R2)}
# What a model of a number reports.
NUMBER_METRICS: tuple[Metric, ...] = (R2, RMSE, MAE)
# The one by which it was chosen.
DECIDING_METRIC = RMSE
