"""`GLM` and `GLMCV`."""

from typing import Any, Self

from numpy.typing import ArrayLike

from riata._api.path import Bounds
from riata._arrays.sample import Sample
from riata._estimators.base import all_or_nothing
from riata._estimators.losses.base import SQUARED, LossEstimator
from riata._estimators.losses.cv import GridCV
from riata._estimators.losses.logistic import LogisticRegression
from riata._estimators.losses.regressor import Regressor, RegressorAtAlpha
from riata._objective import DEFAULT_TOL
from riata._objective.losses import Cox, Loss, Multinomial, loss_named, public_loss
from riata._path import Fits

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


class GLM(_OfAnyLoss, RegressorAtAlpha):
    """The exact minimum of a loss's weighted mean plus `ElasticNet`'s penalty.

    - `loss`: "squared", "poisson", "gamma", "huber", "logistic" (for a y of 0 and 1), or a
      `Tweedie` or `Huber` from `riata.losses`. `loss_` is the same, with Huber's `delta` filled in.
    - `alpha`, `l1_ratio`: as in `fit_path`, and glmnet's lambda and alpha. The default is a lasso.
    - `standardize`, `penalty_factor`, `bounds`: as in `ElasticNet`.
    - `feature_groups`, `group_weights`, `within_ratio`: as in `GroupLasso`.
    - `solver`: "auto", or for the squared and logistic losses a descent solver, which leaves
      `loss_history_`. `max_iter` and `random_state` are for those.

    `fit`, `predict` and `score` take an `offset`. `predict` gives the mean, which for the logistic
    loss is the probability of a 1. `dual_gap_` and `converged_` are as in `ElasticNet`.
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


class GLMCV(GridCV, _OfAnyLoss):
    """`GLM` with alpha, and `l1_ratio` if several are given, chosen by cross-validation.

    - `alphas`, `eps`: as in `fit_path`.
    - `cv`: a number of folds, a splitter, a list of splits, or "loo" to approximate leave-one-out
      from a single path. A number, 5 by default, deals out the rows at random, and each class
      evenly. `random_state` seeds that, and None acts as 0.
    - `scoring`: "deviance", or the name of a scikit-learn scorer, or a callable. The model that a
      scorer gets already knows the offsets of the held-out rows.
    - `rule`: "min" for the alpha of the best score, or "1se" for the largest within a standard
      error of it. `alpha_min_` and `alpha_1se_` have both.

    `scores_` and `deviance_path_` are (l1_ratios x) alphas x folds, in the order of `alphas_`.
    `path_` is the `Path` of all the rows at `l1_ratio_`.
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
