"""Counts and amounts: half the Tweedie deviance of the mean e^eta. Poisson and Gamma are its ends.

With u = eta - log y and q = 2 - power, the loss is

    y^q (expm1(q u) / q - expm1((q - 1) u) / (q - 1)).

In that form nothing cancels when y is large and the fit is close. Where y is 0 it is e^(q eta) / q.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from riata._objective.losses.base import ABSENT_MEAN, Start, refuse_rows
from riata._objective.losses.by_row import Loop, RowLoss, loop_over
from riata._runtime.arrays import Floats
from riata._runtime.compiled import elementwise
from riata._runtime.docstrings import documented
from riata._runtime.elementary import EXP_LIMIT, exp, expm1

POISSON, GAMMA = 1.0, 2.0


@elementwise
def _poisson(eta: float, log_y: float, y: float, _q: float) -> tuple[float, float, float]:
    u = eta - log_y
    ratio, excess = exp(u), expm1(u)
    if y == 0:
        return ratio, -ratio, ratio
    return y * (excess - u), -y * excess, y * ratio


@elementwise
def _gamma(eta: float, log_y: float, _one: float, _q: float) -> tuple[float, float, float]:
    u = log_y - eta
    return expm1(u) - u, expm1(u), exp(u)


@elementwise
def _between(eta: float, log_y: float, size: float, q: float) -> tuple[float, float, float]:
    u = eta - log_y
    rising, falling = expm1(q * u), expm1((q - 1) * u)
    curvature = q * exp(q * u)
    if size == 0:
        return curvature / (q * q), -curvature / q, curvature
    curvature += (1 - q) * exp((q - 1) * u)
    return size * (rising / q - falling / (q - 1)), size * (falling - rising), size * curvature


_LOOPS = {POISSON: loop_over(_poisson, "poisson"), GAMMA: loop_over(_gamma, "gamma")}
_LOOP_BETWEEN = loop_over(_between, "tweedie")


@documented()
@dataclass(frozen=True)
class Tweedie(RowLoss):
    """The loss for an amount that is often exactly 0, such as a policy's cost in claims.

    Parameters
    ----------
    power : float
        The variance is proportional to the mean, e^eta, to this power. It is from 1, which is the
        Poisson loss, to 2, which is the Gamma.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> riata.GLM(riata.losses.Tweedie(1.2)).fit(X, y).predict(X[:2]).round().tolist()
    [199.0, 83.0]
    """

    power: float = 1.5

    _name = "Tweedie"

    def __post_init__(self) -> None:
        if not (isinstance(self.power, Real) and POISSON <= self.power <= GAMMA):
            raise ValueError(
                f"power must be a number from 1 to 2, not {self.power!r}. "
                "riata.TweedieRegressor takes other powers."
            )

    @property
    def _separation(self) -> str:
        if self.power == GAMMA:
            return ""
        return "separate some rows where y is 0 from all those where it is not"

    @property
    def _title(self) -> str:
        return {POISSON: "Poisson", GAMMA: "Gamma"}.get(self.power, "Tweedie")

    @property
    def _loop(self) -> Loop:
        return _LOOPS.get(self.power, _LOOP_BETWEEN)

    @property
    def _constant(self) -> float:
        return 2.0 - float(self.power)

    @property
    def _has_pearson_bound(self) -> bool:
        return self.power in _LOOPS

    def _described(self, y: Floats) -> Floats:
        """Return log y and y^q. Where y is 0, both are 0."""
        return np.array([np.log(np.where(y > 0, y, 1.0)), y**self._constant])

    def _checked(self, y: Floats) -> Floats:
        if y.shape[1] != 1:
            raise ValueError(f"The {self._title} loss takes one target, but y has {y.shape[1]}.")
        if self.power == GAMMA:
            refuse_rows(y[:, 0] <= 0, y, "The Gamma loss needs y above 0")
        refuse_rows(y[:, 0] < 0, y, f"The {self._title} loss needs y of 0 or more")
        return y

    def _totals(self, y: Floats, weights: Floats, offsets: Floats | None) -> Floats:
        """The best e^b is sum s y e^((q - 1) o) over sum s e^(q o)."""
        if offsets is None:
            return np.array([weights @ y[:, 0], weights.sum()])
        q, shifts = self._constant, offsets[:, 0] * (weights > 0)
        refuse_rows(
            np.abs(shifts) > EXP_LIMIT / 2,
            offsets,
            f"offset is added to the log of the mean, so an exposure goes in as its log. It must "
            f"be within {EXP_LIMIT / 2:g} of 0",
        )
        return np.array(
            [weights * np.exp((q - 1) * shifts) @ y[:, 0], weights @ np.exp(q * shifts)]
        )

    def _start(self, totals: Floats) -> Start:
        mean = totals[0] / totals[1]
        return Start(np.array([math.log(mean or ABSENT_MEAN)]), np.array([mean > 0]))

    def _refusal(self, start: Start) -> str | None:
        if start.present.all():
            return None
        return f"y is 0 in every row of positive weight, so the {self._title} fit has no optimum."

    def _mean(self, linear: Floats) -> Floats:
        return np.asarray(np.exp(np.minimum(linear, EXP_LIMIT)))
