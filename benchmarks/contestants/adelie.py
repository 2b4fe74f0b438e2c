"""adelie, by its naive method and by its covariance method."""

import os

import adelie
import numpy as np

from benchmarks.contestants.centring import Centred
from benchmarks.problem import Answer

THREADS = os.cpu_count()


def _options(problem, tol):
    """A group is given by its first column, and weighs the root of its size by default."""
    return {
        "alpha": problem.l1_ratio,
        "groups": np.arange(0, problem.X.shape[1], problem.group_size),
        "tol": tol,
        "max_iters": 10**8,
        "n_threads": THREADS,
        "early_exit": False,
        "progress_bar": False,
    }


def _naive_options(problem, tol):
    """Its two tolerances have the same default, and are tightened together."""
    return _options(problem, tol) | {"irls_tol": tol, "offsets": problem.offset}


def _family(problem):
    if problem.loss == "cox":
        times, events = np.ascontiguousarray(problem.y.T)
        starts = np.full_like(times, times.min() - 1)
        return adelie.glm.cox(starts, times, events, tie_method="breslow")
    families = {
        "squared": adelie.glm.gaussian,
        "logistic": adelie.glm.binomial,
        "poisson": adelie.glm.poisson,
    }
    weights = None if problem.weights is None else problem.weights / problem.weights.sum()
    return families[problem.loss](problem.y, weights=weights)


def _inputs(problem):
    if problem.is_sparse:
        X = adelie.matrix.sparse(problem.X, n_threads=THREADS)
    else:
        X = np.asfortranarray(problem.X, dtype=float)
    return X, _family(problem)


def path(problem, tol):
    options = _naive_options(problem, tol) | {"intercept": problem.loss != "cox"}
    state = adelie.grpnet(*_inputs(problem), lmda_path=problem.alphas, **options)
    return Answer.of_path(problem.alphas, state.intercepts, state.betas)


def covariance_path(problem, tol):
    centred, rows = Centred.of(problem), len(problem.y)
    gram, covariances = (centred.X.T @ centred.X).T / rows, centred.y @ centred.X / rows
    options = _options(problem, tol)
    state = adelie.gaussian_cov(gram, covariances, lmda_path=problem.alphas, **options)
    return centred.answer(state.betas)


def lasso_cv(problem, tol):
    """It takes no grid and no folds: it rebuilds the same grid, and draws folds of equal size."""
    X, glm = _inputs(problem)
    options = _naive_options(problem, tol)
    curve = adelie.cv_grpnet(
        X,
        glm,
        min_ratio=problem.alphas[-1] / problem.alphas[0],
        lmda_path_size=len(problem.alphas),
        n_folds=problem.folds.max() + 1,
        seed=0,
        **options,
    )
    state = adelie.grpnet(X, glm, lmda_path=curve.lmdas[: curve.best_idx + 1], **options)
    return Answer(state.lmdas[-1], state.intercepts[-1], state.betas[-1])
