"""`Ridge`."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from riata._api.arguments import Bounds
from riata._estimators.glossary import FIT, SEPARATE_TARGETS
from riata._estimators.single_fit import SingleFit
from riata._objective import DEFAULT_TOL
from riata._path import Settings
from riata._runtime.docstrings import documented

# All of these aim at the same optimum, so each gets the fastest exact method.
SCIKIT_LEARN_SOLVERS = ("svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs")


@documented(FIT, SEPARATE_TARGETS)
class Ridge(SingleFit):
    """Linear regression that shrinks every coefficient and drops none, at one strength.

    It finds the exact minimum, as scikit-learn states it, of::

        sum((y - Xw - b)^2) + alpha * |w|^2

    So alpha weighs against the sum, where the lasso's weighs against the mean. `RidgeCV` chooses it
    for you. Each of scikit-learn's names for `solver` gives the optimum.

    Attributes
    ----------
    coef_, intercept_, dual_gap_, converged_, solver_, n_iter_
    loss_history_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> from riata import Ridge
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = Ridge(alpha=0.1).fit(X, y)
    >>> model.predict(X[:2]).round(1).tolist()
    [199.8, 73.4]
    """

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = DEFAULT_TOL,
        solver: Any = "auto",
        positive: bool = False,
        random_state: Any = None,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Bounds = None,
    ) -> None:
        self._keep_arguments(locals())

    def _settings(self) -> Settings:
        solver = "auto" if self.solver in SCIKIT_LEARN_SOLVERS else self.solver
        (penalty,) = self._penalties([0.0], self.positive, against_sum=True)
        return Settings(penalty, solver, self.tol, self.max_iter, self.random_state)
