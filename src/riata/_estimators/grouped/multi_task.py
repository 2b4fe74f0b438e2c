"""`MultiTaskLasso`, `MultiTaskElasticNet` and their cross-validated forms."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riata._design import Design
from riata._estimators.base import LinearEstimator
from riata._estimators.elastic_net import SparseFit
from riata._estimators.path_cv import PathCV
from riata._estimators.path_methods import enet_path, lasso_path
from riata._objective import DEFAULT_TOL
from riata._path import Settings
from riata._runtime.arrays import Floats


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


class MultiTaskElasticNet(_OfJoinedTargets, SparseFit):
    """The exact fit of several targets that all use the same columns.

    It minimises half the mean squared error, summed over the targets, plus
    alpha * sum_j (l1_ratio * |w_j|_2 + (1 - l1_ratio) / 2 * |w_j|^2), where w_j has column j's
    coefficients for every target. The arguments and attributes are scikit-learn's, with:

    - `standardize`, `penalty_factor`: as in `ElasticNet`. The targets keep their own units, so one
      that varies far more than the others chooses the columns.
    - `feature_groups`, `group_weights`, `within_ratio`: as in `GroupLasso`. A group has its
      columns' coefficients for every target. `within_ratio` lets single ones of those go.

    `dual_gap_` and `converged_` are as in `ElasticNet`, for all the targets together. `eps_` is
    `tol` times their sum of squares.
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


class MultiTaskLasso(MultiTaskElasticNet):
    """`MultiTaskElasticNet` with `l1_ratio=1`, whose other arguments and attributes it has."""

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


class MultiTaskElasticNetCV(_OfJoinedTargets, PathCV):
    """`MultiTaskElasticNet` with alpha, and `l1_ratio` if several are given, chosen on folds.

    The arguments and attributes are scikit-learn's, with those that `MultiTaskElasticNet` adds,
    `rule` as in `ElasticNetCV` and `scoring` as in `GroupLassoCV`. `mse_path_` is the mean over the
    targets, and `path_` is the `Path` of all the rows at `l1_ratio_`.
    """

    _for_one_target = "ElasticNetCV"
    _fold_kind = MultiTaskElasticNet
    _takes_scoring = True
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


class MultiTaskLassoCV(_OfJoinedTargets, PathCV):
    """`MultiTaskLasso` with alpha chosen on folds: `MultiTaskElasticNetCV` at `l1_ratio=1`."""

    _for_one_target = "LassoCV"
    _fold_kind = MultiTaskLasso
    _takes_scoring = True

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
