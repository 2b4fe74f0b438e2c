"""`GroupLasso` and `GroupLassoCV`."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from riata._estimators.base import LinearEstimator
from riata._estimators.elastic_net import SparseFit
from riata._estimators.glossary import FIT, SEARCH
from riata._estimators.path_cv import PathCV
from riata._objective import DEFAULT_TOL
from riata._runtime.docstrings import documented
from riata._runtime.errors import warn


class _OfGroups(LinearEstimator):
    def _warn_of_idle_groups(self, is_ridge: bool) -> None:
        super()._warn_of_idle_groups(is_ridge)
        if self.feature_groups is None:
            warn(
                f"{type(self).__name__} was given no feature_groups, so each column stays or goes "
                "by itself. Give one label for each column, such as feature_groups=[0, 0, 1]."
            )


@documented(FIT)
class GroupLasso(_OfGroups, SparseFit):
    """Linear regression that keeps or drops whole groups of columns, at one strength.

    With w_g for the coefficients of a group and v_g for its weight, it finds the exact minimum of::

        mean((y - Xw - b)^2) / 2 + alpha * sum_g v_g |w_g|_2

    Below an `l1_ratio` of 1, the rest of alpha goes to ``sum_g v_g |w_g|^2 / 2``.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    sparse_coef_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import GroupLasso
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> kinds = ["person", "person", "body", "body", *["blood"] * 6]
    >>> GroupLasso(25, kinds, standardize=True).fit(X, y).coef_.nonzero()[0].tolist()
    [2, 3]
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


@documented(SEARCH)
class GroupLassoCV(_OfGroups, PathCV):
    """`GroupLasso` with alpha, and the L1 ratio if several are given, chosen by cross-validation.

    `feature_groups` groups the columns. `groups`, in `fit`, is for rows that share a fold.

    Attributes
    ----------
    alpha_, alpha_min_, alpha_1se_, alphas_, best_score_, path_
    l1_ratio_, mse_path_, gamma_, penalty_factor_, group_weights_
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import GroupLassoCV
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> kinds = ["person", "person", "body", "body", *["blood"] * 6]
    >>> model = GroupLassoCV(kinds, standardize=True, rule="1se").fit(X, y)
    >>> round(model.score(X, y), 1)
    0.5
    """

    _fold_kind = GroupLasso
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
