"""`GroupLasso` and `GroupLassoCV`."""

from typing import Any

from numpy.typing import ArrayLike

from riata._estimators.base import LinearEstimator
from riata._estimators.elastic_net import SparseFit
from riata._estimators.path_cv import PathCV
from riata._objective import DEFAULT_TOL
from riata._runtime.errors import warn


class _OfGroups(LinearEstimator):
    def _warn_of_idle_groups(self, is_ridge: bool) -> None:
        super()._warn_of_idle_groups(is_ridge)
        if self.feature_groups is None:
            warn(
                f"{type(self).__name__} was given no feature_groups, so each column stays or goes "
                "by itself. Give one label for each column, such as feature_groups=[0, 0, 1]."
            )


class GroupLasso(_OfGroups, SparseFit):
    """The exact minimum of half the mean squared error plus alpha * sum_g v_g |w_g|_2.

    The columns of a group g stay or go together.

    - `feature_groups`: a label for each column, a number or text, in any order.
    - `group_weights`: the v_g, in the order of the sorted labels. The default is the root of each
      group's size. 0 frees a group, and infinity leaves it out.
    - `within_ratio`: the share of the penalty that is moved to single columns, so that a group
      which stays may still drop some: the sparse group lasso. `penalty_factor` weighs that share.
    - `l1_ratio`: below 1, the rest of alpha goes to sum_g v_g |w_g|^2 / 2.

    The other arguments and the attributes are those of `ElasticNet`.
    """

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        feature_groups: ArrayLike | None = None,
        *,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
        l1_ratio: float = 1.0,
        fit_intercept: bool = True,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        tol: float = DEFAULT_TOL,
        max_iter: int | None = None,
        warm_start: bool = False,
    ) -> None:
        self._keep_arguments(locals())


class GroupLassoCV(_OfGroups, PathCV):
    """`GroupLasso` with alpha, and `l1_ratio` if several are given, chosen by cross-validation.

    `scoring` is None for the squared error, or the name of a scikit-learn scorer, or a callable,
    which gets each fold's `GroupLasso`. The search's other arguments and its attributes are those
    of `LassoCV` and `ElasticNetCV`. As there, `groups` in `fit` is for rows that share a fold.
    """

    _fold_kind = GroupLasso
    _takes_scoring = True
    _chooses_l1_ratio = True

    def __init__(
        self,
        feature_groups: ArrayLike | None = None,
        *,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
        l1_ratio: ArrayLike = 1.0,
        alphas: ArrayLike = 100,
        eps: float = 1e-3,
        cv: Any = None,
        scoring: Any = None,
        rule: str = "min",
        relax: bool = False,
        adaptive: bool = False,
        fit_intercept: bool = True,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        tol: float = DEFAULT_TOL,
        max_iter: int | None = None,
    ) -> None:
        self._keep_arguments(locals())
