"""What each loss means to the user of a table's model: its link, its scores and its words.

The losses themselves are in `_objective`. Nothing here imports a solver, since prediction needs it.
"""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cache

from riata._response import metrics
from riata._response.links import IDENTITY, LOGIT, RATIO, SOFTMAX, Link
from riata._response.metrics import Metric

POISSON_POWER, GAMMA_POWER, DEFAULT_POWER = 1.0, 2.0, 1.5


class Kind(Enum):
    """What a target holds."""

    NUMBER = "number"
    CLASSES = "classes"
    AMOUNT = "amount"  # A count or an amount, which is never negative.
    SURVIVAL = "survival"


@dataclass(frozen=True)
class Family:
    title: str  # As in "a Poisson model".
    kind: Kind
    link: Link  # For squared loss, unless the target is transformed.
    metrics: tuple[Metric, ...]  # What a model reports, in this order.
    deciding: Metric  # The one by which it was chosen among the penalties.
    baseline: str  # What the model is compared with.
    ratio: str | None = None  # What e to a coefficient is called.
    power: float | None = None  # Of a Tweedie loss, or of its ends.


@cache
def family_of(loss: str, power: float | None = None) -> Family:
    """Return the family of a loss as `--loss` names it. Only "tweedie" has a `power`."""
    if loss == "tweedie":
        return _amounts("Tweedie", DEFAULT_POWER if power is None else power, "mean ratio")
    return _FAMILIES[loss]


def _amounts(title: str, power: float, ratio: str) -> Family:
    deviance, explained = metrics.deviance_metrics(power)
    scores = (deviance, explained, metrics.MAE)
    return Family(title, Kind.AMOUNT, RATIO, scores, deviance, "always the mean", ratio, power)


_SQUARED = Family(
    "least-squares",
    Kind.NUMBER,
    IDENTITY,
    metrics.NUMBER_METRICS,
    metrics.RMSE,
    "always the mean",
)
_MULTINOMIAL = Family(
    "multinomial",
    Kind.CLASSES,
    SOFTMAX,
    (metrics.LOG_LOSS, metrics.ACCURACY),
    metrics.LOG_LOSS,
    "always the shares",
    "odds ratio",
)
_FAMILIES = {
    "squared": _SQUARED,
    # The outliers that Huber's loss is meant for would decide a contest of squared errors.
    "huber": replace(
        _SQUARED, title="Huber", deciding=metrics.MAE, baseline="always a typical value"
    ),
    "logistic": replace(
        _MULTINOMIAL,
        title="logistic",
        link=LOGIT,
        metrics=(metrics.LOG_LOSS, metrics.AUC, metrics.ACCURACY, metrics.BRIER),
    ),
    "multinomial": _MULTINOMIAL,
    "poisson": _amounts("Poisson", POISSON_POWER, "rate ratio"),
    "gamma": _amounts("Gamma", GAMMA_POWER, "mean ratio"),
    "cox": Family(
        "Cox",
        Kind.SURVIVAL,
        RATIO,
        (metrics.CONCORDANCE,),
        metrics.CONCORDANCE,
        "the same risk for all",
        "hazard ratio",
    ),
}
