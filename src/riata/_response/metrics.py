"""Metrics: how predictions are scored against the target.

Each is a function of the weighted mean of a loss over the rows. Sums of losses merge, so a metric
can be taken in batches, on workers or, for the squared error, from moments. The exceptions are AUC
and concordance, which go by the order of the predictions.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from riata._runtime.arrays import Floats
from riata._runtime.numerals import number, short_of_one

# From each row's target and prediction. For classes those are the number of its class, and
# probabilities with the classes on the last axis. Predictions may have further axes in front.
RowLoss = Callable[[Floats, Floats], Floats]

# A class that a model has never seen still gets a finite loss.
LEAST_PROBABILITY = 1e-15
# So does a mean that is wrong by more than e to this power.
LARGEST_LOG_RATIO = 300.0


def squared_error(actual: Floats, predicted: Floats) -> Floats:
    return np.square(predicted - actual)


def absolute_error(actual: Floats, predicted: Floats) -> Floats:
    return np.abs(predicted - actual)


def surprise(actual: Floats, predicted: Floats) -> Floats:
    own = predicted[..., np.arange(len(actual)), actual.astype(np.intp)]
    return -np.log(np.maximum(own, LEAST_PROBABILITY))


def mistake(actual: Floats, predicted: Floats) -> Floats:
    return np.asarray(predicted.argmax(axis=-1) != actual, dtype=np.float64)


def probability_error(actual: Floats, predicted: Floats) -> Floats:
    """Brier's, for two classes."""
    return np.square(predicted[..., 1] - actual)


def box_cox(log_ratio: Floats, exponent: float) -> Floats:
    """Return (ratio^exponent - 1) / exponent, which at an exponent of 0 is the log."""
    return np.expm1(exponent * log_ratio) / exponent if exponent else log_ratio


@dataclass(frozen=True)
class UnitDeviance:
    """Tweedie's: twice the integral of (t - y) / t^power, for t from y to the prediction."""

    power: float

    def __call__(self, actual: Floats, predicted: Floats) -> Floats:
        q, is_zero = 2 - self.power, actual == 0
        u = np.log(predicted) - np.log(np.where(is_zero, 1.0, actual))
        u = u.clip(-LARGEST_LOG_RATIO, LARGEST_LOG_RATIO)
        half = actual**q * (box_cox(u, q) - box_cox(u, q - 1))
        return np.asarray(2 * (np.where(is_zero, np.exp(q * u) / q, half) if q else half))


def _complement(loss: Floats, null_loss: Floats | None) -> Floats:
    return 1 - loss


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
_three_places = partial(short_of_one, places=3)


@dataclass(frozen=True)
class Metric:
    key: str  # In JSON.
    label: str  # In the terminal.
    symbol: str  # Over a column of the report.
    title: str
    row_loss: RowLoss | None = squared_error  # None if it goes by the order of the rows.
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
    text=_three_places,
    greater_is_better=True,
    is_relative=True,
)
# Twice a model's own loss, whatever that is.
DEVIANCE = Metric("deviance", "deviance", "Deviance", "Mean deviance")
# What a model of a number reports.
NUMBER_METRICS: tuple[Metric, ...] = (R2, RMSE, MAE)

_share = partial(Metric, text=_three_places, greater_is_better=True)
LOG_LOSS = Metric("log_loss", "Log loss", "Log loss", "Log loss", surprise)
BRIER = Metric("brier", "Brier", "Brier", "Brier score", probability_error)
ACCURACY = _share(
    "accuracy", "Accuracy", "Accuracy", "Accuracy (labels right)", mistake, _complement
)
AUC = _share("auc", "AUC", "AUC", "Area under the ROC curve (AUC)", None)
CONCORDANCE = _share("concordance", "Concordance", "Concordance", "Concordance", None)


def deviance_metrics(power: float) -> tuple[Metric, Metric]:
    """Return the mean Tweedie deviance, and the share of it that is explained."""
    loss = UnitDeviance(power)
    explained = replace(R2, key="d2", label="D2", symbol="D²", title="Deviance explained (D²)")
    return replace(DEVIANCE, label="Deviance", row_loss=loss), replace(explained, row_loss=loss)
