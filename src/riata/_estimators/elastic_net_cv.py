"""`ElasticNetCV` and `LassoCV`."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from riata._api.arguments import Bounds
from riata._estimators.elastic_net import ElasticNet, Lasso
from riata._estimators.glossary import SEARCH
from riata._estimators.path_cv import PathCV
from riata._estimators.path_methods import enet_path, lasso_path
from riata._objective import DEFAULT_TOL
from riata._runtime.docstrings import documented
from riata._runtime.errors import warn


class _Released(PathCV):
    """Version 0.1.0 had no `scoring` here, so a subclass may have its own use for that name.

    A subclass's `scoring` chooses alpha only if its `__init__` passes it on.
    """

    _was_passed_scoring = False

    def _keep_arguments(self, arguments: dict[str, Any]) -> None:
        own = vars(self).get("scoring")
        super()._keep_arguments(arguments)
        if self._has_its_own_init:
            self._was_passed_scoring = self.scoring is not None
            self.scoring = own if self.scoring is None else self.scoring

    def _check_options(self) -> None:
        super()._check_options()
        if self._routed_scoring is not self.scoring:
            warn(
                f"{type(self).__name__}.__init__ did not pass this scoring to super().__init__, "
                "so the squared error chooses alpha."
            )

    @property
    def _has_its_own_init(self) -> bool:
        return type(self).__init__.__module__ != __name__

    @property
    def _routed_scoring(self) -> Any:
        is_kept_back = self._has_its_own_init and not self._was_passed_scoring
        return None if is_kept_back else self.scoring


@documented(SEARCH)
class ElasticNetCV(_Released):
    """`ElasticNet` with alpha, and the L1 ratio if several are given, chosen by cross-validation.

    Attributes
    ----------
    alpha_, alpha_min_, alpha_1se_, alphas_, best_score_, path_
    l1_ratio_, mse_path_
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import ElasticNetCV
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ElasticNetCV(l1_ratio=[0.5, 0.9, 1.0], standardize=True).fit(X, y)
    >>> model.l1_ratio_, model.mse_path_.shape
    (1.0, (3, 100, 5))
    """

    _fold_kind = ElasticNet
    _chooses_l1_ratio = True

    path = staticmethod(enet_path)

    def __init__(
        self,
        *,
        l1_ratio: ArrayLike = 0.5,
        eps: float = 1e-3,
        alphas: ArrayLike | None = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        cv: Any = None,
        copy_X: bool = True,
        verbose: int = 0,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        solver: str = "auto",
        rule: str = "min",
        n_alphas: int | str | None = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
        scoring: Any = None,
    ) -> None:
        self._keep_arguments(locals())


@documented(SEARCH)
class LassoCV(_Released):
    """`Lasso` with alpha chosen by cross-validation.

    It fits a path of alphas on each fold, picks the one that predicts the held-out rows best, and
    fits all the rows at it. This is glmnet's ``cv.glmnet``.

    Attributes
    ----------
    alpha_, alpha_min_, alpha_1se_, alphas_, best_score_, path_
    mse_path_, gamma_, penalty_factor_, group_weights_
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import LassoCV
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = LassoCV(cv=10, rule="1se").fit(X, y)
    >>> print(f"{model.alpha_min_:.3f} {model.alpha_1se_:.3f}")
    0.057 0.403
    >>> model.coef_.nonzero()[0].tolist()
    [2, 3, 6, 8]
    """

    _fold_kind = Lasso

    path = staticmethod(lasso_path)

    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: ArrayLike | None = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        copy_X: bool = True,
        cv: Any = None,
        verbose: int = False,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        solver: str = "auto",
        rule: str = "min",
        relax: bool = False,
        adaptive: bool = False,
        n_alphas: int | str | None = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
        scoring: Any = None,
    ) -> None:
        self._keep_arguments(locals())
