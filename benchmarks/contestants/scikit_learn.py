"""scikit-learn: coordinate descent, LARS, ridge, logistic regression and stochastic descent."""

from functools import partial

import numpy as np
from scipy.interpolate import make_interp_spline
from sklearn import linear_model

from benchmarks.contestants.centring import Centred
from benchmarks.problem import Answer

# High enough that the tolerance or the deadline ends every run.
MAX_ITER = 1_000_000
EPOCHS = 10
# Stable for rows of a few hundred unit-variance columns.
LEARNING_RATE = 1e-4
# liblinear penalises the intercept, as the coefficient of a constant column. A larger column means
# less bias but slower steps. These powers of ten put the bias below the accuracy asked for.
L1_INTERCEPT_SCALING, L2_INTERCEPT_SCALING = 1e4, 1e2


def fitted(estimator, problem):
    estimator.fit(problem.X, problem.y)
    alphas = getattr(estimator, "alpha_", problem.alphas)
    return Answer(alphas, estimator.intercept_, estimator.coef_)


def path(problem, tol):
    """Given X'X, the solver needs no Fortran-ordered copy of X, and its checks would make one.

    Its multi-task solver cannot use X'X.
    """
    uses_gram = problem.suits_gram and not problem.multi_task
    centred = Centred.of(problem, "K" if uses_gram else "F")
    _, coefs, _ = linear_model.enet_path(
        centred.X,
        np.asfortranarray(centred.y),
        l1_ratio=problem.l1_ratio,
        alphas=problem.alphas,
        tol=tol,
        max_iter=MAX_ITER,
        precompute=uses_gram,
        check_input=False,
        **centred.offsets,
    )
    return centred.answer(np.moveaxis(coefs, -1, 0))


def lars(problem, _):
    """The lasso path is linear between its knots, so interpolation to the grid is exact."""
    centred = Centred.of(problem)
    options = {"alpha_min": problem.alphas[-1], "method": "lasso", "max_iter": MAX_ITER}
    if problem.suits_gram:
        products = centred.y @ centred.X, centred.X.T @ centred.X
        knots, _, coefs = linear_model.lars_path_gram(
            *products, n_samples=len(centred.y), **options
        )
    else:
        knots, _, coefs = linear_model.lars_path(centred.X, centred.y, copy_X=False, **options)
    knots, places = np.unique(knots, return_index=True)
    used = np.flatnonzero(coefs.any(axis=1))
    on_grid = np.zeros((len(problem.alphas), len(coefs)))
    between = make_interp_spline(knots, coefs[used][:, places].T, k=1, check_finite=False)
    on_grid[:, used] = between(np.clip(problem.alphas, knots[0], knots[-1]))
    return centred.answer(on_grid)


def lasso(problem, tol, **options):
    estimator = linear_model.Lasso(problem.alphas[0], tol=tol, max_iter=MAX_ITER, **options)
    return fitted(estimator, problem)


def ridge(problem, _):
    return fitted(linear_model.Ridge(problem.alphas[0]), problem)


def _iterative_ridge(problem, tol, solver):
    return fitted(linear_model.Ridge(problem.alphas[0], tol=tol, solver=solver), problem)


lasso_gram = partial(lasso, precompute=True)
ridge_sparse_cg = partial(_iterative_ridge, solver="sparse_cg")
ridge_lsqr = partial(_iterative_ridge, solver="lsqr")


def _logistic_path(problem, tol, **options):
    estimator = linear_model.LogisticRegression(
        l1_ratio=problem.l1_ratio, tol=tol, max_iter=MAX_ITER, random_state=0, **options
    )
    X = problem.X.tocsr() if problem.is_sparse else problem.X
    intercepts, coefs = [], []
    for alpha in problem.alphas:
        estimator.set_params(C=1 / (alpha * len(problem.y))).fit(X, problem.y)
        intercepts.append(estimator.intercept_.copy())
        coefs.append(estimator.coef_.copy())
    return Answer(problem.alphas, np.array(intercepts), np.array(coefs))


saga_path = partial(_logistic_path, solver="saga", warm_start=True)
liblinear_path = partial(_logistic_path, solver="liblinear", intercept_scaling=L1_INTERCEPT_SCALING)


def _logistic(problem, tol, **options):
    estimator = linear_model.LogisticRegression(
        C=1 / problem.alphas[0], tol=tol, max_iter=MAX_ITER, random_state=0, **options
    )
    return fitted(estimator, problem)


lbfgs, newton_cg, newton_cholesky, sag, saga = (
    partial(_logistic, solver=name)
    for name in ("lbfgs", "newton-cg", "newton-cholesky", "sag", "saga")
)
liblinear = partial(_logistic, solver="liblinear", intercept_scaling=L2_INTERCEPT_SCALING)
liblinear_dual = partial(liblinear, dual=True)


def _logistic_cv(problem, tol):
    rows = len(problem.y)
    estimator = linear_model.LogisticRegressionCV(
        Cs=1 / (problem.alphas * rows),
        l1_ratios=[problem.l1_ratio],
        cv=problem.splits(),
        scoring="neg_log_loss",
        solver="saga",
        tol=tol,
        max_iter=MAX_ITER,
        n_jobs=-1,
        random_state=0,
    ).fit(problem.X, problem.y)
    return Answer(1 / (estimator.C_ * rows), estimator.intercept_, estimator.coef_)


def lasso_cv(problem, tol):
    if problem.loss == "logistic":
        return _logistic_cv(problem, tol)
    search = linear_model.MultiTaskLassoCV if problem.multi_task else linear_model.LassoCV
    estimator = search(
        alphas=problem.alphas, cv=problem.splits(), tol=tol, max_iter=MAX_ITER, n_jobs=-1
    )
    return fitted(estimator, problem)


def ridge_cv(problem, _):
    estimator = linear_model.RidgeCV(problem.alphas, alpha_per_target=problem.y.ndim > 1)
    return fitted(estimator, problem)


def epochs(problem, _):
    estimator = linear_model.SGDRegressor(
        alpha=problem.alphas[0] / len(problem.y),
        learning_rate="constant",
        eta0=LEARNING_RATE,
        max_iter=EPOCHS,
        tol=None,
        random_state=0,
    )
    return fitted(estimator, problem)
