"""`ElasticNet` and `Lasso`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import UNUSED

from riata._api.path import Bounds
from riata._design import Design
from riata._estimators.base import SELECTION, as_csr
from riata._estimators.path_methods import enet_path
from riata._estimators.single_fit import SingleFit
from riata._objective import DEFAULT_TOL
from riata._path import Settings
from riata._runtime.arrays import Floats


class SparseFit(SingleFit):
    """A fit whose penalty has an `l1_ratio`, and which can start from the fit before."""

    _flags = (*SingleFit._flags, "warm_start")
    _options = (SELECTION,)

    l1_ratio: float
    random_state: Any = None
    warm_start, selection = False, "cyclic"

    @property
    def sparse_coef_(self) -> Any:
        """`coef_` in CSR form, targets x features."""
        return as_csr(self.coef_)

    def _settings(self) -> Settings:
        (penalty,) = self._penalties([self.l1_ratio], self.positive)
        return Settings(penalty, self.solver, self.tol, self.max_iter, self.random_state)

    def _start(self, design: Design) -> tuple[Floats | None, Floats | None]:
        """Return the coefficients and intercepts of a warm start, if one is wanted and they fit."""
        if not (self.warm_start and hasattr(self, "coef_")):
            return None, None
        coefs = np.array(self.coef_, dtype=np.float64, ndmin=2)
        if coefs.shape != (design.n_targets, design.n_columns) or not np.isfinite(coefs).all():
            return None, None
        intercepts = np.asarray(getattr(self, "intercept_", 0.0), dtype=np.float64)
        return coefs, np.resize(intercepts, design.n_targets) * self.fit_intercept


class ElasticNet(SparseFit):
    """The exact minimum of half the mean squared error plus an elastic-net penalty.

    The penalty is alpha * (l1_ratio * |w|_1 + (1 - l1_ratio) / 2 * |w|^2), as in scikit-learn,
    whose arguments and attributes this class has. It adds these arguments:

    - `standardize`: penalise each coefficient in units of its column's standard deviation.
    - `penalty_factor`: a multiplier of each column's penalty. 0 frees it, infinity leaves it out.
    - `bounds`: (lower, upper), each a number or one per column, with lower <= 0 <= upper.
    - `solver`: a name, or an object from `riata.solvers`.
    - `feature_groups`, `group_weights`, `within_ratio`: as in `GroupLasso`.

    After `fit`, `dual_gap_` bounds the distance from the optimum, `converged_` tells whether that
    is within `tol` times the objective at w = 0, and `solver_` names the method that was used.
    A descent solver also leaves `loss_history_`, the objective after each epoch.
    """

    __metadata_request__fit = {"check_input": UNUSED}  # noqa: RUF012

    path = staticmethod(enet_path)

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: Any = False,
        max_iter: int | None = None,
        copy_X: bool = True,
        tol: float = DEFAULT_TOL,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        solver: Any = "auto",
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, check_input: bool = True
    ) -> Self:
        """Fit each column of y, forgetting any earlier rows. The input is always checked."""
        return super().fit(X, y, sample_weight)


class Lasso(ElasticNet):
    """The exact minimum of half the mean squared error plus alpha * |w|_1.

    This is `ElasticNet` with `l1_ratio=1`, and has its other arguments and its attributes.
    """

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: Any = False,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
        solver: Any = "auto",
        feature_groups: ArrayLike | None = None,
        group_weights: ArrayLike | None = None,
        within_ratio: float = 0.0,
    ) -> None:
        self._keep_arguments(locals())
        self.l1_ratio = 1.0
