"""Random awkward problems, each checked against the optimality conditions.

RIATA_CASES sets how many are drawn. The default is a quick slice.
"""

import os
import warnings

import numpy as np
import pytest
from scipy import sparse

import riata
from tests.oracle import Problem

CASES = int(os.environ.get("RIATA_CASES", "400"))
SHAPES = [(1, 3), (2, 1), (5, 5), (8, 30), (30, 8), (40, 39), (200, 12), (25, 300), (320, 270)]
SHAPE_ODDS = np.array([1, 1, 4, 8, 8, 5, 5, 5, 1]) / 38


def draw_columns(rng, n, p):
    kind = rng.choice(["normal", "correlated", "binary", "thin", "dummies"])
    X = rng.standard_normal((n, p))
    if kind == "correlated":
        X = rng.choice([0.3, 0.01]) * X + rng.standard_normal((n, 1))
    elif kind == "binary":
        X = (X > 0).astype(float)
    elif kind == "thin":
        X *= rng.random((n, p)) < 0.06
    elif kind == "dummies":
        X = np.eye(p)[rng.integers(p, size=n)]
    for _ in range(rng.integers(4) * (1 + p // 30)):
        a, b, c = rng.integers(p, size=3)
        X[:, a] = [X[:, b], -X[:, b], X[:, b] + X[:, c], 0.0, 0.1][rng.integers(5)]
    return X


def draw_problem(seed):
    rng = np.random.default_rng(seed)

    def sometimes(odds=0.3):
        return bool(rng.random() < odds)

    n, p = SHAPES[rng.choice(len(SHAPES), p=SHAPE_ODDS)]
    X = draw_columns(rng, n, p)
    y = X @ (rng.standard_normal(p) * (rng.random(p) < 0.3))
    y += rng.choice([0, 0.1, 1]) * rng.standard_normal(n)
    y = np.round(y) if sometimes() else y
    y = (y + sometimes() * 150) * 10.0 ** (sometimes() * rng.integers(-8, 9))
    options = {"fit_intercept": sometimes(0.8), "standardize": sometimes(0.5)}
    if sometimes(0.15) and options["fit_intercept"]:
        X[:, rng.integers(p)] = 1e9 + rng.standard_normal(n)
    scales = 10.0 ** (sometimes() * rng.integers(-8, 9, size=p))
    X *= scales
    if sometimes():
        weights = rng.integers(4, size=n) if sometimes(0.5) else rng.lognormal(0, 2, n)
        options["sample_weight"] = weights + (np.arange(n) == 0)
    if sometimes():
        factors = [0, 0.5, 1, 1, 1, 3, np.inf] + [1e-12, 1e12] * sometimes()
        options["penalty_factor"] = rng.choice(factors, size=p)
    if sometimes():
        sizes = rng.choice([0, 0.1, 1, np.inf], size=(2, p)) * (y.std() or 1) / scales
        options["bounds"] = (0, np.inf) if sometimes() else (-sizes[0], sizes[1])
    layouts = [np.asarray, np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_matrix]
    X = layouts[rng.integers(len(layouts))](X)
    problem = Problem(X, y, l1_ratio=rng.choice([1, 1, 1, 0.9, 0.5, 0.02, 0]), **options)
    grid = {"alphas": int(rng.choice([2, 5, 20])), "eps": rng.choice([0.1, 1e-3, 1e-6])}
    return problem, grid, sometimes(0.15)


def check(seed):
    """Fit one case, check each answer that is claimed, and return whether all were claimed."""
    problem, grid, ends_at_zero = draw_problem(seed)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        path = riata.fit_path(problem.X, problem.y, **grid, **problem.options)
        if ends_at_zero:
            caught.clear()
            alphas = [*path.alphas, 0.0]
            path = riata.fit_path(problem.X, problem.y, alphas=alphas, **problem.options)
    expected = [] if path.converged.all() else ["ConvergenceWarning"]
    assert [each.category.__name__ for each in caught] == expected
    assert np.isfinite(path.coefs).all()
    assert (path.gaps >= 0).all()
    for row in np.flatnonzero(path.converged):
        alpha, coef = path.alphas[row], path.coefs[row]
        assert problem.violation(alpha, coef) <= 2e-9, f"alpha {row}"
        assert problem.intercept_error(coef, path.intercepts[row]) <= 1e-12
        rival = min(problem.objective(alpha, other) for other in path.coefs)
        assert problem.objective(alpha, coef) <= rival + 1e-8 * problem.null, f"alpha {row}"
    return path.converged.all()


@pytest.mark.parametrize("first", range(0, CASES, 200))
def test_every_answer_is_optimal_or_comes_with_a_warning(first):
    certified = 0
    for seed in range(first, first + 200):
        try:
            certified += check(seed)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert certified >= 196


def test_a_wide_ridge_path_with_columns_of_very_unequal_sizes_keeps_its_digits():
    assert check(1944)
