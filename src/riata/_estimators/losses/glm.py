"""`GLM` and `GLMCV`."""

from __future__ import annotations

from typing import Any, Self

from numpy.typing import ArrayLike

from riata._api.arguments import Bounds
from riata._arrays.sample import Sample
from riata._estimators.base import all_or_nothing
from riata._estimators.glossary import FIT, LOSS_SEARCH, OTHER_LOSS, SEARCH
from riata._estimators.losses.base import SQUARED, LossEstimator
from riata._estimators.losses.cv import GridCV
from riata._estimators.losses.logistic import LogisticRegression
from riata._estimators.losses.regressor import Regressor, RegressorAtAlpha
from riata._objective import DEFAULT_TOL
from riata._objective.losses import Cox, Loss, Multinomial, loss_named, public_loss
from riata._path import Fits
from riata._runtime.docstrings import documented

# How the names of scikit-learn's scorers of a number begin. The others want a classifier.
SCORINGS_OF_NUMBERS = (
    *("r2", "explained_variance", "d2_absolute"),
    *("neg_max_", "neg_mean_", "neg_median_", "neg_root_"),
)


class _OfAnyLoss(Regressor):
    loss: Any
    loss_: Any

    def _loss(self) -> Loss:
        loss = loss_named(self.loss)
        if isinstance(loss, Cox | Multinomial):
            other = "CoxRegressor" if isinstance(loss, Cox) else "LogisticRegression"
            raise ValueError(
                f"{type(self).__name__} takes a loss of one number. For loss={self.loss!r} use "
                f"{other} or {other}CV."
            )
        return loss or SQUARED

    def _keep(self, fits: Fits, sample: Sample) -> None:
        super()._keep(fits, sample)
        self.loss_ = public_loss(None if sample.loss == SQUARED else sample.loss)


@documented(FIT, OTHER_LOSS)
class GLM(_OfAnyLoss, RegressorAtAlpha):
    """A model of a count, an amount, a probability or a number with outliers, at one strength.

    It finds the exact minimum of the loss's weighted mean plus `ElasticNet`'s penalty. `alpha` and
    `l1_ratio` are glmnet's lambda and alpha. `GLMCV` chooses the strength for you.

    Parameters
    ----------
    solver : str or an object from riata.solvers
        "auto" gives the optimum. The squared and logistic losses also take the descent solvers.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    loss_, loss_history_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> import numpy as np
    >>> from riata import GLM
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(2000, 3))
    >>> years = random.uniform(0.1, 2, 2000)
    >>> y = random.poisson(years * np.exp(0.5 * X[:, 0] - 1))
    >>> model = GLM("poisson", alpha=0.03).fit(X, y, offset=np.log(years))
    >>> model.coef_.round(2).tolist()
    [0.43, 0.0, 0.0]
    >>> model.predict(X[:2], offset=0).round(2).tolist()  # for one year
    [0.41, 0.41]
    """

    def __init__(
        self,
        loss: Any = "squared",
        alpha: float = 0.01,
        l1_ratio: float = 1.0,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        solver: Any = "auto",
        tol: float = DEFAULT_TOL,
        max_iter: int | None = None,
        warm_start: bool = False,
        random_state: Any = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())


@documented(SEARCH, OTHER_LOSS, LOSS_SEARCH)
class GLMCV(GridCV, _OfAnyLoss):
    """`GLM` with alpha, and the L1 ratio if several are given, chosen by cross-validation.

    Attributes
    ----------
    alpha_, alpha_min_, alpha_1se_, alphas_, best_score_, path_
    l1_ratio_, scores_, deviance_path_, loss_
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> import numpy as np
    >>> from riata import GLMCV
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(2000, 3))
    >>> years = random.uniform(0.1, 2, 2000)
    >>> y = random.poisson(years * np.exp(0.5 * X[:, 0] - 1))
    >>> model = GLMCV("poisson", rule="1se").fit(X, y, offset=np.log(years))
    >>> model.coef_.round(2).tolist()
    [0.23, 0.0, 0.0]
    """

    def __init__(
        self,
        loss: Any = "squared",
        *,
        l1_ratio: ArrayLike = 1.0,
        alphas: ArrayLike = 100,
        eps: float = 1e-3,
        cv: Any = None,
        scoring: Any = "deviance",
        rule: str = "min",
        fit_intercept: bool = True,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        tol: float = DEFAULT_TOL,
        random_state: Any = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Choose alpha and fit all the rows at it. Rows of one group share a fold."""
        self._search_grid(X, y, sample_weight, groups, params, offset=offset)
        return self

    def _fold_model(self) -> LossEstimator:
        name = self.scoring
        wants_classes = isinstance(name, str) and not name.startswith(SCORINGS_OF_NUMBERS)
        is_classifier = wants_classes and self._loss()._has_classes
        return self._sharing_arguments(LogisticRegression if is_classifier else GLM)
