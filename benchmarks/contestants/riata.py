"""Riata's public calls at their defaults, and the matrix product that bounds the tall path."""

from functools import partial
from importlib import import_module

import numpy as np

import riata
from benchmarks.contestants.scikit_learn import EPOCHS, LEARNING_RATE, fitted
from benchmarks.problem import Answer

DESCENT_GAP = 1e-6


def gram(problem, _):
    problem.X.T @ problem.X


def _loss(problem):
    if problem.loss == "cox":
        return import_module("riata.losses").Cox(ties="breslow")
    return problem.loss


def _feature_groups(problem):
    return np.arange(problem.X.shape[1]) // problem.group_size if problem.group_size > 1 else None


def path(problem, _):
    fits = riata.fit_path(
        problem.X,
        problem.y,
        loss=_loss(problem),
        offset=problem.offset,
        l1_ratio=problem.l1_ratio,
        alphas=problem.alphas,
        sample_weight=problem.weights,
        feature_groups=_feature_groups(problem),
        multi_task=problem.multi_task,
    )
    return Answer(fits.alphas, fits.intercepts, fits.coefs)


def lasso(problem, _, **options):
    return fitted(riata.Lasso(problem.alphas[0], **options), problem)


def ridge(problem, _, **options):
    return fitted(riata.Ridge(problem.alphas[0], **options), problem)


def logistic(problem, _):
    return fitted(riata.LogisticRegression(C=1 / problem.alphas[0]), problem)


def lasso_cv(problem, _):
    search = {"alphas": problem.alphas, "cv": problem.splits()}
    if problem.multi_task:
        return fitted(riata.MultiTaskLassoCV(**search), problem)
    if problem.loss == "squared":
        return fitted(riata.LassoCV(**search), problem)
    return fitted(riata.GLMCV(_loss(problem), l1_ratio=1.0, **search), problem)


def lasso_loo(problem, _):
    return fitted(riata.LassoCV(alphas=problem.alphas, cv="loo"), problem)


def ridge_cv(problem, _):
    return fitted(riata.RidgeCV(problem.alphas, alpha_per_target=problem.y.ndim > 1), problem)


def epochs(problem, _):
    solver = import_module("riata.solvers").SGD(learning_rate=LEARNING_RATE, epochs=EPOCHS)
    return ridge(problem, _, solver=solver, random_state=0)


gd, subgradient, minibatch, sgd = (
    partial(lasso, solver=name, tol=DESCENT_GAP, random_state=0)
    for name in ("gd", "subgradient", "minibatch", "sgd")
)
