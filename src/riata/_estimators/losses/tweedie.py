"""`PoissonRegressor`, `GammaRegressor` and `TweedieRegressor`."""

import math
from numbers import Real

from numpy.typing import ArrayLike

from riata._api.path import Bounds
from riata._estimators.losses.regressor import RegressorAtAlpha
from riata._objective import DEFAULT_TOL
from riata._objective.losses import Loss, Tweedie
from riata._objective.losses.other_tweedie import OtherTweedie
from riata._objective.losses.tweedie import GAMMA, POISSON


class _OfOnePower(RegressorAtAlpha):
    _power: float

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        l1_ratio: float = 0.0,
        fit_intercept: bool = True,
        solver: str = "auto",
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        warm_start: bool = False,
        verbose: int = 0,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())

    def _loss(self) -> Loss:
        return Tweedie(self._power)


class PoissonRegressor(_OfOnePower):
    """A model of counts: the exact minimum of half the mean Poisson deviance plus a penalty.

    The arguments and attributes are scikit-learn's, with `l1_ratio`, `standardize`,
    `penalty_factor`, `bounds`, `dual_gap_` and `converged_` as in `ElasticNet`. Every `solver`
    gives the optimum, whatever `max_iter` is. `feature_groups`, `group_weights` and `within_ratio`
    are as in `GroupLasso`, and need an `l1_ratio` above 0.

    `fit`, `predict` and `score` take an `offset`, which for an exposure is its log.
    """

    _power = POISSON


class GammaRegressor(_OfOnePower):
    """A model of amounts above 0: `PoissonRegressor` with the Gamma deviance."""

    _power = GAMMA


class TweedieRegressor(RegressorAtAlpha):
    """`PoissonRegressor` with the deviance for a variance of the mean to any `power`.

    The loss is convex for the log link with a power from 1 to 2, and for the identity link with a
    power of 0 or 1. For any other the fit is a stationary point, and `dual_gap_` is NaN.
    """

    _options = (("link", ("auto", "identity", "log")),)

    def __init__(
        self,
        *,
        power: float = 0.0,
        alpha: float = 1.0,
        l1_ratio: float = 0.0,
        fit_intercept: bool = True,
        link: str = "auto",
        solver: str = "auto",
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        warm_start: bool = False,
        verbose: int = 0,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())

    def _loss(self) -> Loss:
        if not (isinstance(self.power, Real) and math.isfinite(self.power)):
            raise ValueError(f"power must be a finite number, not {self.power!r}.")
        power = float(self.power)
        log_link = power > 0 if self.link == "auto" else self.link == "log"
        if log_link and POISSON <= power <= GAMMA:
            return Tweedie(power)
        return OtherTweedie(power, log_link)
