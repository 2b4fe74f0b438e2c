"""Numbers with outliers: r^2 / 2 for a residual r within delta, and a straight line beyond."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from riata._objective.losses.base import Start
from riata._objective.losses.by_row import Loop, RowLoss, loop_over
from riata._runtime.arrays import Floats
from riata._runtime.compiled import elementwise
from riata._runtime.docstrings import documented


@elementwise
def _formula(eta: float, y: float, _y: float, delta: float) -> tuple[float, float, float]:
    residual = y - eta
    pull = delta if residual > delta else -delta if residual < -delta else residual
    return pull * (residual - 0.5 * pull), pull, 1.0 if pull == residual else 0.0


_LOOP = loop_over(_formula, "huber")


@documented()
@dataclass(frozen=True)
class Huber(RowLoss):
    """The loss for a number with outliers: squared for small residuals, and then linear.

    Parameters
    ----------
    delta : float or None
        Where it turns linear, in the units of y. None is 1.345 robust standard deviations of the
        residuals, which on Gaussian noise keeps 95% of the efficiency of least squares.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> round(riata.GLM(riata.losses.Huber(), alpha=0.1).fit(X, y).loss_.delta)
    78
    """

    delta: float | None = None

    _name = "Huber"

    def __post_init__(self) -> None:
        delta = self.delta
        if delta is not None and not (isinstance(delta, Real) and 0 < delta < math.inf):
            raise ValueError(f"delta must be None or a finite number above 0, not {delta!r}.")

    @property
    def _loop(self) -> Loop:
        return _LOOP

    @property
    def _constant(self) -> float:
        assert self.delta is not None
        return float(self.delta)

    @property
    def _eta_scale(self) -> float:
        return 0.0

    @property
    def _trouble(self) -> str:
        return "Few residuals are within delta. A larger delta or alpha may help."

    def _totals(self, y: Floats, weights: Floats, offsets: Floats | None) -> Floats:
        return np.array([weights @ (y if offsets is None else y - offsets)[:, 0], weights.sum()])

    def _start(self, totals: Floats) -> Start:
        return Start(totals[:1] / totals[1], np.array([True]))

    def _mean(self, linear: Floats) -> Floats:
        return linear
