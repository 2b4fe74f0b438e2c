"""`MultiTaskLasso`, `MultiTaskElasticNet` and their cross-validated forms."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riata._design import Design
from riata._estimators.base import LinearEstimator
from riata._estimators.elastic_net import SparseFit
from riata._estimators.glossary import FIT, MULTI_TASK, SEARCH
from riata._estimators.path_cv import PathCV
from riata._estimators.path_methods import enet_path, lasso_path
from riata._objective import DEFAULT_TOL
from riata._path import Settings
from riata._runtime.arrays import Floats
from riata._runtime.docstrings import documented


class _OfJoinedTargets(LinearEstimator):
    _takes_several_targets = _joins_targets = True
    _for_one_target: str  # The class to use instead.

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.single_output = False
        return tags

    def _checked(self, X: Any, y: Any, *, reset: bool = True, fewest_rows: int = 1) -> Any:
        X, y = super()._checked(X, y, reset=reset, fewest_rows=fewest_rows)
        if y.ndim == 1:
            raise ValueError(
                f"{type(self).__name__} needs a y of rows x targets, but y has one dimension. "
                f"For a single target, use {self._for_one_target}."
            )
        return X, y


@documented(FIT, MULTI_TASK)
class MultiTaskElasticNet(_OfJoinedTargets, SparseFit):
    """An elastic net of several targets that all use the same columns, at one strength.

    With w_j for column j's coefficients for every target, it finds the exact minimum of half the
    mean squared error, summed over the targets, plus::

        alpha * sum_j (l1_ratio * |w_j|_2 + (1 - l1_ratio) / 2 * |w_j|^2)

    The targets keep their own units, so one that varies far more than the others chooses the
    columns. Put them on one scale first.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    sparse_coef_, eps_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import MultiTaskElasticNet
    >>> from sklearn.datasets import load_linnerud
    >>> X, y = load_linnerud(return_X_y=True)
    >>> MultiTaskElasticNet(5.0, standardize=True).fit(X, y).coef_.shape
    (3, 3)
    """

    _for_one_target = "ElasticNet"
    eps_: float

    path = staticmethod(enet_path)

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        warm_start: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())

    def _solve(
        self, design: Design, settings: Settings, flat_y: bool, *start: Floats | None
    ) -> None:
        super()._solve(design, settings, flat_y, *start)
        variances = np.square(design.y_scales[~design.y_constant])
        self.eps_ = float(self.tol * design.n_rows * variances.sum())


@documented(FIT, MULTI_TASK)
class MultiTaskLasso(MultiTaskElasticNet):
    """A lasso of several targets that all use the same columns, at one strength.

    This is `MultiTaskElasticNet` with an L1 ratio of 1.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    sparse_coef_, eps_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import MultiTaskLasso
    >>> from sklearn.datasets import load_linnerud
    >>> X, y = load_linnerud(return_X_y=True)
    >>> MultiTaskLasso(5.0, standardize=True).fit(X, y).coef_.any(axis=0).tolist()
    [False, True, False]
    """

    _for_one_target = "Lasso"

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        warm_start: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())
        self.l1_ratio = 1.0


@documented(SEARCH, MULTI_TASK)
class MultiTaskElasticNetCV(_OfJoinedTargets, PathCV):
    """`MultiTaskElasticNet` with alpha, and the L1 ratio if several are given, chosen on folds.

    Attributes
    ----------
    alpha_, alpha_min_, alpha_1se_, alphas_, best_score_, path_
    l1_ratio_, mse_path_
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import MultiTaskElasticNetCV
    >>> from sklearn.datasets import load_linnerud
    >>> X, y = load_linnerud(return_X_y=True)
    >>> MultiTaskElasticNetCV(l1_ratio=[0.5, 1.0], standardize=True).fit(X, y).l1_ratio_
    0.5
    """

    _for_one_target = "ElasticNetCV"
    _fold_kind = MultiTaskElasticNet
    _chooses_l1_ratio = True

    path = staticmethod(enet_path)

    def __init__(
        self,
        *,
        l1_ratio: ArrayLike = 0.5,
        eps: float = 1e-3,
        alphas: ArrayLike | None = 100,
        fit_intercept: bool = True,
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        cv: Any = None,
        copy_X: bool = True,
        verbose: int = 0,
        n_jobs: int | None = None,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
        scoring: Any = None,
        rule: str = "min",
        n_alphas: int | str | None = None,
    ) -> None:
        self._keep_arguments(locals())


@documented(SEARCH, MULTI_TASK)
class MultiTaskLassoCV(_OfJoinedTargets, PathCV):
    """`MultiTaskLasso` with alpha chosen by cross-validation.

    Attributes
    ----------
    alpha_, alpha_min_, alpha_1se_, alphas_, best_score_, path_
    mse_path_
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import MultiTaskLassoCV
    >>> from sklearn.datasets import load_linnerud
    >>> X, y = load_linnerud(return_X_y=True)
    >>> MultiTaskLassoCV(standardize=True).fit(X, y).coef_.any(axis=0).tolist()
    [False, True, False]
    """

    _for_one_target = "LassoCV"
    _fold_kind = MultiTaskLasso

    path = staticmethod(lasso_path)

    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: ArrayLike | None = 100,
        fit_intercept: bool = True,
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        cv: Any = None,
        copy_X: bool = True,
        verbose: int = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
        scoring: Any = None,
        rule: str = "min",
        n_alphas: int | str | None = None,
    ) -> None:
        self._keep_arguments(locals())
