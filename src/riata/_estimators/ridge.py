"""`Ridge`."""

from typing import Any

from numpy.typing import ArrayLike

from riata._api.path import Bounds
from riata._estimators.single_fit import SingleFit
from riata._objective import DEFAULT_TOL
from riata._path import Settings

# All of these aim at the same optimum, so each gets the fastest exact method.
SCIKIT_LEARN_SOLVERS = ("svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs")


class Ridge(SingleFit):
    """The exact minimum of the sum of squared errors plus alpha * |w|^2.

    Here alpha weighs against the sum, where Lasso's weighs against the mean. It may have one value
    for each target. The arguments and attributes are scikit-learn's, with those that `ElasticNet`
    adds.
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
