"""`ElasticNetCV` and `LassoCV`."""

from typing import Any

from numpy.typing import ArrayLike

from riata._api.path import Bounds
from riata._estimators.elastic_net import ElasticNet, Lasso
from riata._estimators.path_cv import PathCV
from riata._estimators.path_methods import enet_path, lasso_path
from riata._objective import DEFAULT_TOL


class ElasticNetCV(PathCV):
    """`ElasticNet` with alpha, and `l1_ratio` if several are given, chosen by cross-validation.

    The arguments and attributes are scikit-learn's, with those that `ElasticNet` adds. `rule` is
    "min" for the alpha of least error, or "1se" for the largest within a standard error of it;
    `alpha_min_` and `alpha_1se_` have both. `path_` is the `Path` of all the rows at `l1_ratio_`.

    `cv="loo"` approximates leave-one-out from a single path; `cv=LeaveOneOut()` refits exactly.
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
    ) -> None:
        self._keep_arguments(locals())


class LassoCV(PathCV):
    """`Lasso` with alpha chosen by cross-validation: `ElasticNetCV` at `l1_ratio=1`.

    Two more arguments shrink the kept columns less, and can be used together:

    - `relax`: blend the lasso with least squares on its columns. `gamma_` is the lasso's share,
      chosen with alpha.
    - `adaptive`: divide each column's penalty by the size of its coefficient in a first lasso,
      afresh in each fold. `penalty_factor_` has the factors of the final fit. With
      `feature_groups` it divides each group's, and `group_weights_` has the result.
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
    ) -> None:
        self._keep_arguments(locals())
