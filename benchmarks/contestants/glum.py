"""glum: reweighted least squares, with coordinate descent on each step's Hessian."""

import numpy as np
from glum import GeneralizedLinearRegressor, GeneralizedLinearRegressorCV

from benchmarks.problem import Answer

FAMILIES = {"logistic": "binomial", "poisson": "poisson"}


def _options(problem, tol):
    """Its tolerance is on the gradient, so it is given in units of the largest alpha."""
    return {
        "family": FAMILIES[problem.loss],
        "l1_ratio": problem.l1_ratio,
        "gradient_tol": tol * problem.alphas[0] * problem.l1_ratio,
        "max_iter": 1000,
    }


def _columns(problem):
    return problem.X if problem.is_sparse else np.asfortranarray(problem.X)


def path(problem, tol):
    estimator = GeneralizedLinearRegressor(
        alpha=problem.alphas.tolist(), alpha_search=True, **_options(problem, tol)
    )
    estimator.fit(_columns(problem), problem.y, offset=problem.offset)
    return Answer(problem.alphas, estimator.intercept_path_, estimator.coef_path_)


def lasso_cv(problem, tol):
    """Its kernels use every core, so the folds run in turn."""
    estimator = GeneralizedLinearRegressorCV(
        alphas=problem.alphas, cv=problem.splits(), **_options(problem, tol)
    )
    estimator.fit(_columns(problem), problem.y, offset=problem.offset)
    return Answer(estimator.alpha_, estimator.intercept_, estimator.coef_)
