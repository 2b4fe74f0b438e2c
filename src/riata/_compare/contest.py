"""Running a comparison."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riata._api.glossary import ARRAYS, IN_MEMORY
from riata._arrays.frames import column_names
from riata._arrays.prediction import LinearPredictor
from riata._arrays.training import HeldArrays, arrays_of
from riata._compare.entrants import Entrant, entrants, textbook_entrants
from riata._compare.results import Comparison, Result
from riata._design import Rows, row_design
from riata._objective import DEFAULT_TOL, Penalty, checked_alphas
from riata._path import Settings, alpha_grid
from riata._path.descent import whole_seed
from riata._path.settings import Seed
from riata._runtime.arrays import Indices
from riata._runtime.docstrings import documented
from riata._selection.folds import folds_of
from riata._selection.search import search
from riata._selection.trial import Candidate
from riata._solvers.descent.certificate import certify
from riata._solvers.descent.options import Descent
from riata._solvers.descent.problem import Problem, Stepping
from riata._workflow.options import USUAL_L1_RATIOS

# The shuffled rows are cut into this many parts. One is the test set, and all are folds for alpha.
PARTS = 4
# Enough for the accelerated solvers, without a long wait for subgradient descent.
MOST_EPOCHS = 10_000


@documented(ARRAYS, IN_MEMORY)
def compare(
    X: Any,
    y: ArrayLike,
    *,
    penalty: str | None = None,
    alpha: float | None = None,
    l1_ratio: float | None = None,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    standardize: bool = False,
    solvers: Iterable[str | Descent] | None = None,
    tol: float = DEFAULT_TOL,
    max_iter: int | None = MOST_EPOCHS,
    random_state: Seed = None,
    feature_names: Sequence[str] | None = None,
) -> Comparison:
    """Fit one problem with every solver that applies, and with scikit-learn at its defaults.

    Riata's "gd" is accelerated, and its "minibatch" and "sgd" are variance-reduced. So the plain
    textbook updates run beside them, at a constant rate.

    Each fit is on all the rows. Its test error comes from a second fit, on three quarters of them.
    A solver that falls short is marked as such in the result, and gives no warning.

    Parameters
    ----------
    penalty : "lasso", "ridge", "elastic-net" or None
        By default lasso, or elastic net if `l1_ratio` is given.
    alpha : float or None
        As in `Lasso`, `Ridge` or `ElasticNet`. With None, cross-validation picks it.
    l1_ratio : float or None
        The elastic net's share of L1, by default 0.5.
    solvers : list of names and objects from riata.solvers, or None
        What to run beside the exact solver and scikit-learn. By default all that apply, and the
        textbook runs.
    max_iter : int or None
        The most epochs of each iterative solver.
    feature_names : list of str or None
        By default a frame's column names, or x0, x1 and so on.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> found = riata.compare(X, y, alpha=1.0, standardize=True)
    >>> found["sgd"].converged, found["textbook sgd"].converged
    (True, False)
    """
    penalty, l1_ratio = _named_penalty(penalty, l1_ratio)
    rows = _checked_rows(X, y, sample_weight)
    names = _checked_names(column_names(X) if feature_names is None else feature_names, rows)
    seed = whole_seed(random_state)
    terms = Penalty(l1_ratio, against_sum=penalty == "ridge", standardize=standardize)
    settings = Settings(terms, tol=tol, max_iter=max_iter, random_state=seed)
    runners = entrants(settings, fit_intercept, solvers)
    textbook = textbook_entrants(settings, fit_intercept) if solvers is None else {}
    design, splits = row_design(rows, fit_intercept), _splits(rows, seed)
    if alpha is None:
        candidate = Candidate(Settings(terms), alpha_grid(design, terms))
        (choice,) = search(folds_of(HeldArrays(rows), splits, fit_intercept), [candidate])
        alpha = choice.curve.alpha_min
    elif not isinstance(alpha, Real):
        raise ValueError(f"alpha must be one number or None, not {alpha!r}.")
    alpha = float(checked_alphas(alpha)[0])

    judge = Problem(design, terms, alpha, 0, Stepping())
    results: list[Result] = []
    for name, entrant in (runners | textbook).items():
        # This fit comes first, so that compiling and importing are over before the timed one.
        test_mse = _test_error(entrant, rows, alpha, *splits[0])
        start = time.perf_counter()
        fit = entrant(rows, alpha)
        seconds = time.perf_counter() - start
        # The gap is worked out alike for all, from the coefficients alone.
        certificate = certify(judge, judge.at(judge.joined(fit.coefs, fit.intercept)))
        exact = results[0].coefficients if results else fit.coefs
        result = Result(
            name=name,
            intercept=fit.intercept,
            coefficients=fit.coefs + 0.0,  # Turns -0.0 into 0.0.
            gap=certificate.gap,
            converged=certificate.meets(tol),
            distance=float(np.abs(fit.coefs - exact).max()),
            test_mse=test_mse,
            epochs=fit.epochs,
            seconds=seconds,
            loss_history=fit.losses,
            learning_rate=fit.learning_rate,
        )
        results.append(result)
    best = results[0]
    least = judge.at(judge.joined(best.coefficients, best.intercept)).objective
    null = judge.at(np.zeros(len(names) + 1)).objective
    own, plain = tuple(results[: len(runners)]), tuple(results[len(runners) :])
    return Comparison(penalty, alpha, l1_ratio, bool(standardize), names, least, null, own, plain)


def _test_error(entrant: Entrant, rows: Rows, alpha: float, train: Indices, test: Indices) -> float:
    fit = entrant(rows.subset(train), alpha)
    errors = LinearPredictor(fit.coefs, fit.intercept)(rows.X[test]) - rows.y[test, 0]
    weights = None if rows.weights is None else rows.weights[test]
    return float(np.average(errors**2, weights=weights))


def _splits(rows: Rows, seed: int) -> list[tuple[Indices, Indices]]:
    """Return (training rows, test rows) for each part of the rows that have weight."""
    kept = np.arange(len(rows.y))[rows.index()]
    parts = np.random.default_rng(seed).permutation(len(kept)) % PARTS
    return [(kept[parts != part], kept[parts == part]) for part in range(PARTS)]


def _named_penalty(name: str | None, l1_ratio: float | None) -> tuple[str, float]:
    if name is None:
        name = "lasso" if l1_ratio is None else "elastic-net"
    if name not in USUAL_L1_RATIOS:
        raise ValueError(f"penalty must be one of {', '.join(USUAL_L1_RATIOS)}, not {name!r}.")
    if l1_ratio is None:
        return name, USUAL_L1_RATIOS[name]
    if name != "elastic-net" and l1_ratio != USUAL_L1_RATIOS[name]:
        raise ValueError(f"l1_ratio belongs to the elastic-net penalty, not to {name}.")
    return name, float(Penalty(l1_ratio).l1_ratio)


def _checked_rows(X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> Rows:
    rows = arrays_of(X, y, sample_weight).require_rows(
        "compare needs the rows in memory. Give it a part of them, computed."
    )
    if rows.y.shape[1] != 1:
        raise ValueError(f"compare takes one target, but y has {rows.y.shape[1]} columns.")
    if rows.n_rows < PARTS:
        raise ValueError(
            f"A comparison holds out one row in {PARTS}, so it needs at least {PARTS} rows of "
            f"positive weight, not {rows.n_rows}."
        )
    return rows


def _checked_names(given: Sequence[str] | None, rows: Rows) -> tuple[str, ...]:
    p = rows.X.shape[1]
    names = tuple(f"x{j}" for j in range(p)) if given is None else tuple(map(str, given))
    if len(names) != p:
        raise ValueError(f"feature_names has {len(names)} names, but X has {p} columns.")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} columns are named {name!r}. Give distinct feature_names.")
    return names
