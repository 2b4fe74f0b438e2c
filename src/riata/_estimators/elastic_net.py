"""`ElasticNet` and `Lasso`."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import UNUSED

from riata._api.arguments import Bounds
from riata._design import Design
from riata._estimators.base import SELECTION, as_csr
from riata._estimators.glossary import FIT, SEPARATE_TARGETS
from riata._estimators.path_methods import enet_path
from riata._estimators.single_fit import SingleFit
from riata._objective import DEFAULT_TOL
from riata._path import Settings
from riata._runtime.arrays import Floats
from riata._runtime.docstrings import documented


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


@documented(FIT, SEPARATE_TARGETS)
class ElasticNet(SparseFit):
    """Linear regression with a blend of the lasso's and ridge's penalties, at one strength.

    It finds the exact minimum, as scikit-learn states it, of::

        mean((y - Xw - b)^2) / 2 + alpha * (l1_ratio * |w|_1 + (1 - l1_ratio) / 2 * |w|^2)

    `ElasticNetCV` chooses alpha for you.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    sparse_coef_, loss_history_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import ElasticNet
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ElasticNet(1.0, l1_ratio=0.9, standardize=True).fit(X, y)
    >>> round(model.score(X, y), 3), model.converged_
    (0.51, True)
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


@documented(FIT, SEPARATE_TARGETS)
class Lasso(ElasticNet):
    """Linear regression that sets the coefficients of weak columns to exactly 0, at one strength.

    It finds the exact minimum, as scikit-learn states it, of::

        mean((y - Xw - b)^2) / 2 + alpha * |w|_1

    `LassoCV` chooses alpha for you.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    sparse_coef_, loss_history_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import Lasso
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = Lasso(alpha=0.5).fit(X, y)
    >>> model.coef_.round().tolist()
    [0.0, 0.0, 471.0, 137.0, 0.0, 0.0, -58.0, 0.0, 408.0, 0.0]
    >>> model.converged_
    True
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
