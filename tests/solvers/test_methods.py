"""Each method, on a problem large enough that it is the one chosen."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import riata
from riata._design import Rows, design_of
from riata._design.gram import SparseGramDesign
from tests.oracle import Problem, correlated


@pytest.mark.parametrize("solver", ["auto", "active-set", "cd"])
@pytest.mark.parametrize(
    ("shape", "density", "l1_ratio", "eps"),
    [
        ((900, 700), 1, 1.0, 1e-3),
        ((900, 700), 1, 0.1, 1e-4),
        ((1500, 400), 1, 1.0, 3e-3),
        ((50, 1200), 1, 0.01, 1e-2),
        ((300, 1500), 1, 0.05, 1e-2),
        ((1500, 2100), 0.01, 1.0, 2e-2),
    ],
)
def test_large_active_sets_meet_their_gap(solver, shape, density, l1_ratio, eps):
    X, y = correlated(*shape, k=30)
    if density < 1:
        X = sparse.csc_array(X * (np.random.default_rng(0).random(shape) < density))
    problem = Problem(X, y, l1_ratio)
    path = riata.fit_path(X, y, l1_ratio=l1_ratio, alphas=42, eps=eps, solver=solver)
    for row in (20, 40, 41):
        assert problem.excess(path.alphas[row], path.coefs[row]) <= 1e-8
    exact = riata.fit_path(X, y, l1_ratio=l1_ratio, alphas=path.alphas[-1:], solver="active-set")
    found, best = (problem.objective(path.alphas[-1], each.coefs[-1]) for each in (path, exact))
    assert found - best <= path.gaps[-1] + 1e-15 * problem.null


@pytest.mark.parametrize("l1_ratio", [0.02, 0.0])
def test_more_active_columns_than_rows_respect_bounds(l1_ratio):
    X, y = correlated(30, 900, rho=0.99)
    problem = Problem(X, y, l1_ratio, bounds=(0, 0.01))
    problem.assert_optimal(riata.fit_path(X, y, alphas=15, eps=0.01, **problem.options))


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5, 0.0])
def test_a_column_of_thousands_of_levels_is_solved_on_a_sparse_gram_matrix(l1_ratio):
    rng, n, levels = np.random.default_rng(0), 60_000, 2_100
    codes, numbers = (
        rng.integers(levels, size=n),
        rng.standard_normal((n, 3)) + np.array([0, 5, 1e6]),
    )
    X = sparse.hstack([numbers, sparse.eye_array(levels, format="csr")[codes]], format="csc")
    y = numbers[:, 0] + rng.standard_normal(levels)[codes] + rng.standard_normal(n)
    assert isinstance(design_of(Rows.checked(X, y)), SparseGramDesign)
    path = riata.fit_path(X, y, l1_ratio=l1_ratio, alphas=[1e-3, 3e-4, 1e-4], tol=1e-16)
    alpha, coef = path.alphas[-1], path.coefs[-1]
    X[:, [2]] = numbers[:, [2]] - 1e6  # So that the check itself does not lose six digits.
    residual = y - X @ coef
    slope = (residual - residual.mean()) @ X / n - alpha * (1 - l1_ratio) * coef
    np.testing.assert_allclose(
        slope[coef != 0], alpha * l1_ratio * np.sign(coef[coef != 0]), atol=1e-8
    )
    assert (np.abs(slope) <= alpha * l1_ratio + 1e-8).all()
    assert np.count_nonzero(coef) > 1_000


@pytest.mark.parametrize("alpha", [1e-3, 0.0])
def test_ridge_on_a_large_sparse_matrix_solves_the_normal_equations(alpha):
    rng = np.random.default_rng(0)
    X = sparse.random_array((2_100, 6_000), density=0.004, rng=rng, format="csr")
    y = rng.standard_normal(2_100) + 150
    path = riata.fit_path(X, y, l1_ratio=0.0, alphas=[alpha])
    residual = y - path.intercepts[0] - X @ path.coefs[0]
    np.testing.assert_allclose(residual @ X / len(y), alpha * path.coefs[0], atol=1e-13)


@pytest.mark.parametrize("shape", [(80, 20), (40, 301)])
@pytest.mark.parametrize("free", [0, 2])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_the_gap_of_an_unfinished_fit_bounds_its_true_distance(shape, free, l1_ratio):
    X, y = correlated(*shape, rho=0.95)
    options = {"l1_ratio": l1_ratio, "penalty_factor": 1.0 * (np.arange(shape[1]) >= free)}
    with pytest.warns(ConvergenceWarning, match="max_iter=2") as caught:
        rough = riata.ElasticNet(0.01, solver="cd", max_iter=2, **options).fit(X, y)
    problem, exact = Problem(X, y, **options), riata.ElasticNet(0.01, **options).fit(X, y)
    distance = problem.objective(0.01, rough.coef_) - problem.objective(0.01, exact.coef_)
    assert len(caught) == 1
    assert not rough.converged_
    assert rough.dual_gap_ >= distance > 0


def test_a_single_elastic_net_fit_by_coordinates_has_exact_coefficients():
    X, y = correlated(700, 3_000, k=30)
    quick = riata.ElasticNet(0.3, l1_ratio=0.05).fit(X, y)
    exact = riata.ElasticNet(0.3, l1_ratio=0.05, solver="active-set").fit(X, y)
    assert quick.solver_ == "cd"
    np.testing.assert_allclose(quick.coef_, exact.coef_, atol=1e-6)
