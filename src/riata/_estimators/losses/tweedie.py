"""`PoissonRegressor`, `GammaRegressor` and `TweedieRegressor`."""

from __future__ import annotations

import math
from numbers import Real

from numpy.typing import ArrayLike

from riata._api.arguments import Bounds
from riata._estimators.glossary import FIT, OTHER_LOSS
from riata._estimators.losses.regressor import RegressorAtAlpha
from riata._objective import DEFAULT_TOL
from riata._objective.losses import Loss, Tweedie
from riata._objective.losses.other_tweedie import OtherTweedie
from riata._objective.losses.tweedie import GAMMA, POISSON
from riata._runtime.docstrings import documented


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


@documented(FIT, OTHER_LOSS)
class PoissonRegressor(_OfOnePower):
    """A model of counts, with scikit-learn's arguments. By default its penalty is ridge.

    It finds the exact minimum of half the mean Poisson deviance plus `ElasticNet`'s penalty.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> import numpy as np
    >>> from riata import PoissonRegressor
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(2000, 3))
    >>> years = random.uniform(0.1, 2, 2000)
    >>> y = random.poisson(years * np.exp(0.5 * X[:, 0] - 1))
    >>> model = PoissonRegressor(alpha=0.01).fit(X, y, offset=np.log(years))
    >>> model.coef_.round(2).tolist()
    [0.49, 0.04, 0.02]
    """

    _power = POISSON


@documented(FIT, OTHER_LOSS)
class GammaRegressor(_OfOnePower):
    """A model of amounts above 0, with scikit-learn's arguments. By default its penalty is ridge.

    It finds the exact minimum of half the mean Gamma deviance plus `ElasticNet`'s penalty.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import GammaRegressor
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = GammaRegressor(alpha=0.01, standardize=True).fit(X, y)
    >>> model.predict(X[:2]).round(1).tolist()
    [201.3, 78.5]
    """

    _power = GAMMA


@documented(FIT, OTHER_LOSS)
class TweedieRegressor(RegressorAtAlpha):
    """A model whose variance is a power of its mean, with scikit-learn's arguments.

    The loss is convex for the log link with a power from 1 to 2, and for the identity link with a
    power of 0 or 1. For any other the fit is a stationary point, and `dual_gap_` is NaN.

    Parameters
    ----------
    power : float
        0 is the normal law, 1 Poisson's and 2 the Gamma. Between 1 and 2 it suits amounts that are
        often exactly 0.
    link : "auto", "identity" or "log"
        The scale on which the mean is linear. "auto" is the log for a power above 0.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import TweedieRegressor
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = TweedieRegressor(power=1.5, alpha=0.1, standardize=True).fit(X, y)
    >>> round(model.score(X, y), 2)
    0.5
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
