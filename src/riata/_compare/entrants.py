"""The solvers of a comparison, each as a function from rows to a fit."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn import linear_model

from riata._design import Rows, design_of, row_design
from riata._path import Settings, solve_once
from riata._runtime.arrays import Floats
from riata._solvers.descent.divergence import safe_rate
from riata._solvers.descent.options import BY_NAME, SGD, Descent, DivergenceError, GradientDescent
from riata._solvers.descent.problem import Problem, Stepping

PEER = "scikit-learn"
# At a constant rate stochastic descent never converges, and this many epochs show that.
HOVERING_EPOCHS = 1_000


class Fit(NamedTuple):
    coefs: Floats
    intercept: float
    epochs: int | None
    losses: Floats | None = None
    learning_rate: float | None = None


Entrant = Callable[[Rows, float], Fit]


def entrants(
    settings: Settings, fit_intercept: bool, chosen: Iterable[str | Descent] | None
) -> dict[str, Entrant]:
    """Return the exact solver, then the chosen ones or else all that apply, then scikit-learn."""
    has_l1 = settings.penalty.l1_ratio > 0
    exact = "active-set" if has_l1 else "normal"
    if chosen is None:
        chosen = ["cd", *(name for name in BY_NAME if has_l1 or name != "subgradient")]
    elif isinstance(chosen, str | Descent):
        chosen = [chosen]
    found: dict[str, Entrant] = {
        str(solver): partial(_by_riata, replace(settings, solver=solver), fit_intercept)
        for solver in (exact, *chosen)
    }
    # `max_iter` is for the iterative solvers; the yardstick must finish.
    found[exact] = partial(_by_riata, replace(settings, solver=exact, max_iter=None), fit_intercept)
    return found | {PEER: partial(_by_scikit_learn, settings, fit_intercept)}


def textbook_entrants(settings: Settings, fit_intercept: bool) -> dict[str, Entrant]:
    """Return the plain updates of the tutorial, each at a constant rate that is stable."""
    epochs = min(settings.max_iter or HOVERING_EPOCHS, HOVERING_EPOCHS)
    hovering = replace(settings, max_iter=epochs)
    return {
        "textbook gd": partial(_by_textbook, GradientDescent, settings, fit_intercept),
        "textbook sgd": partial(_by_textbook, SGD, hovering, fit_intercept),
    }


def _by_textbook(
    kind: type[Descent], settings: Settings, fit_intercept: bool, rows: Rows, alpha: float
) -> Fit:
    stepping = Stepping(textbook=True, by_rows=kind._by_rows)
    problem = Problem(row_design(rows, fit_intercept), settings.penalty, alpha, 0, stepping)
    rate = safe_rate(problem, kind()._rows_per_step(rows.n_rows))
    rate = _a_tenth_of(rate) if kind._by_rows else rate  # Or it would just follow the last row.
    while True:
        try:
            fit = _by_riata(replace(settings, solver=kind(rate)), fit_intercept, rows, alpha)
        except DivergenceError:  # One wild row can throw even a stable run far off.
            rate = _a_tenth_of(rate)
        else:
            return fit._replace(learning_rate=rate)


def _a_tenth_of(rate: float) -> float:
    return float(f"{rate / 10:.0e}")


def _by_riata(settings: Settings, fit_intercept: bool, rows: Rows, alpha: float) -> Fit:
    design_from = row_design if settings.descends else design_of
    fits = solve_once(design_from(rows, fit_intercept), settings, alpha)
    epochs = int(fits.n_iter[0]) if settings.descends or fits.solver == "cd" else None
    losses = fits.losses[0] if settings.descends else None
    return Fit(fits.coefs[0], float(fits.intercepts[0]), epochs, losses)


def _by_scikit_learn(settings: Settings, fit_intercept: bool, rows: Rows, alpha: float) -> Fit:
    """Fit scikit-learn's estimator at its own defaults, on columns scaled as Riata's are."""
    penalty, X = settings.penalty, rows.X
    factors = np.ones(X.shape[1])
    if penalty.standardize:
        factors = row_design(rows, fit_intercept).inverse_scales
    if sparse.issparse(X):
        X = sparse.csc_array(X @ sparse.diags_array(factors))
        X.indices, X.indptr = sparse.safely_cast_index_arrays(X, np.int32)
    else:
        X = X * factors
    estimator = (
        linear_model.Ridge(alpha, fit_intercept=fit_intercept)
        if penalty.against_sum
        else linear_model.ElasticNet(alpha, l1_ratio=penalty.l1_ratio, fit_intercept=fit_intercept)
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Its gap is shown, which says more than its warning.
        estimator.fit(X, rows.y[:, 0], rows.weights)
    epochs = None if estimator.n_iter_ is None else int(np.max(estimator.n_iter_))
    return Fit(estimator.coef_ * factors, float(estimator.intercept_), epochs)
