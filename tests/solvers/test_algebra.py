"""Awkward columns and penalties, whose answers follow from algebra."""

import numpy as np
import pytest
from scipy import sparse

import riata
from tests.oracle import Problem, correlated

SHAPES = pytest.mark.parametrize("shape", [(60, 12), (40, 301)])
RATIOS = pytest.mark.parametrize("l1_ratio", [1.0, 0.5, 0.0])
LAYOUTS = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
ALPHAS = [1.0, 0.2, 0.02]


def fit(X, y, alphas=ALPHAS, **options):
    return riata.fit_path(X, y, alphas=alphas, **options)


@SHAPES
@RATIOS
@LAYOUTS
@pytest.mark.parametrize("standardize", [False, True])
def test_constant_columns_get_zero_and_change_nothing(shape, l1_ratio, layout, standardize):
    X, y = correlated(*shape)
    rounded = np.where(y > 3, 0.1 + 0.2, 0.3)
    wider = np.column_stack([X, np.full(len(y), 0.1), np.zeros(len(y)), rounded])
    options = {"l1_ratio": l1_ratio, "standardize": standardize, "sample_weight": abs(y)}
    path = fit(layout(wider), y, [*ALPHAS, 0.0], **options)
    assert not path.coefs[:, -3:].any()
    expected = fit(X, y, [*ALPHAS, 0.0], **options).coefs
    np.testing.assert_allclose(path.coefs[:, :-3], expected, atol=1e-9)


@SHAPES
@RATIOS
def test_constant_y_gives_its_value_and_a_finite_grid(shape, l1_ratio):
    X, y = correlated(*shape)
    path = riata.fit_path(X, np.full_like(y, 0.1), l1_ratio=l1_ratio)
    assert not path.coefs.any()
    assert (path.intercepts == 0.1).all()
    assert (np.isfinite(path.alphas) & (path.alphas > 0)).all()


@SHAPES
def test_copies_leave_predictions_unchanged_and_the_first_is_used(shape):
    X, y = correlated(*shape)
    doubled = np.hstack([X, -X, X])
    path, plain = fit(doubled, y), fit(X, y)
    np.testing.assert_allclose(path.coefs[:, : X.shape[1]], plain.coefs, atol=1e-9)
    assert not path.coefs[:, X.shape[1] :].any()


@SHAPES
@pytest.mark.parametrize("alpha", [1.0, 1e-12, 0.0])
def test_ridge_shares_weight_equally_between_copies(shape, alpha):
    X, y = correlated(*shape)
    coef = fit(np.column_stack([X, -X[:, 0]]), y, [alpha], l1_ratio=0.0).coefs[0]
    assert coef[0] == pytest.approx(-coef[-1], rel=1e-9)


@SHAPES
@LAYOUTS
def test_least_squares_is_the_answer_of_least_norm(shape, layout):
    X, y = correlated(*shape)
    X[:, :3] = np.eye(3)[np.arange(len(y)) % 3]
    X[:, 3] = 10 * (X[:, 4] + X[:, 5])
    expected = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=1e-12)[0]
    np.testing.assert_allclose(fit(layout(X), y, [0.0]).coefs[0], expected, atol=1e-9)
    np.testing.assert_allclose(fit(layout(X), y, penalty_factor=0).coefs[0], expected, atol=1e-9)


@SHAPES
@RATIOS
@LAYOUTS
def test_a_huge_offset_changes_only_the_intercept(shape, l1_ratio, layout):
    X, y = correlated(*shape)
    y += X[:, 0]
    shifted = X + 1e9 * (np.arange(X.shape[1]) < 2)
    X[:, :2] = shifted[:, :2] - 1e9
    found = fit(layout(shifted), y, l1_ratio=l1_ratio).coefs
    np.testing.assert_allclose(found, fit(X, y, l1_ratio=l1_ratio).coefs, atol=1e-10)


@SHAPES
@RATIOS
def test_standardised_fits_ignore_the_columns_units(shape, l1_ratio):
    X, y = correlated(*shape)
    scales, options = np.logspace(-8, 8, X.shape[1]), {"l1_ratio": l1_ratio, "standardize": True}
    found = fit(X * scales, y, **options).coefs * scales
    np.testing.assert_allclose(found, fit(X, y, **options).coefs, atol=1e-10)


@SHAPES
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_lasso_follows_a_change_of_units_in_y(shape, unit):
    X, y = correlated(*shape)
    path, plain = riata.fit_path(X, unit * (y + 273), alphas=9), riata.fit_path(X, y, alphas=9)
    np.testing.assert_allclose(path.alphas / unit, plain.alphas)
    np.testing.assert_allclose(path.coefs / unit, plain.coefs, atol=1e-9)
    np.testing.assert_allclose(path.intercepts / unit, plain.intercepts + 273)


@SHAPES
@pytest.mark.parametrize("l1_ratio", [1.0, 0.3])
@pytest.mark.parametrize("bounds", [None, (0, np.inf), (-0.1, 0)])
@pytest.mark.parametrize("free", [0, 3])
def test_the_largest_alpha_is_exactly_where_a_column_enters(shape, l1_ratio, bounds, free):
    X, y = correlated(*shape)
    factors = np.linspace(0.5, 2, X.shape[1]) * (np.arange(X.shape[1]) >= free)
    options = {"l1_ratio": l1_ratio, "bounds": bounds, "penalty_factor": factors}
    top = riata.fit_path(X, y, alphas=1, **options).alphas[0]
    coefs = fit(X, y, [2 * top, top, top * (1 - 1e-7)], **options).coefs[:, free:]
    assert np.count_nonzero(coefs, axis=1).tolist() == [0, 0, 1]


@SHAPES
def test_the_ridge_grid_runs_from_almost_nothing_to_almost_least_squares(shape):
    X, y = correlated(*shape)
    X *= np.logspace(-1, 2, X.shape[1])
    fitted = riata.fit_path(X, y, l1_ratio=0.0).predict(X).reshape(len(y), -1)
    least = fit(X, y, [0.0]).predict(X).ravel()
    assert fitted[:, 0].std() < 0.01 * least.std()
    assert (fitted[:, -1] - least).std() < 0.01 * least.std()


@SHAPES
@RATIOS
def test_extreme_penalty_factors_are_solved(shape, l1_ratio):
    X, y = correlated(*shape)
    factors = np.append(np.inf, np.logspace(-12, 12, X.shape[1] - 1))
    problem = Problem(X, y, l1_ratio, penalty_factor=factors)
    path = fit(X, y, **problem.options)
    problem.assert_optimal(path)
    assert not path.coefs[:, 0].any()


@SHAPES
@RATIOS
def test_unsorted_and_repeated_alphas_are_each_answered(shape, l1_ratio):
    X, y = correlated(*shape)
    path = fit(X, y, [0.1, 2.0, 0.0, 0.1, 0.5], l1_ratio=l1_ratio)
    assert path.alphas.tolist() == [2.0, 0.5, 0.1, 0.1, 0.0]
    Problem(X, y, l1_ratio).assert_optimal(path)


@pytest.mark.parametrize("count", [1, 12])
def test_wide_ridge_in_very_mixed_units_has_the_coefficients_of_the_row_form(count):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(8, 70)) * np.geomspace(1e-4, 1e4, 70), rng.normal(size=8)
    alphas = np.geomspace(2e-6, 1e-6, count)
    expected = X.T @ np.linalg.solve(X @ X.T + 8 * alphas[-1] * np.eye(8), y)
    found = riata.fit_path(X, y, l1_ratio=0, alphas=alphas, fit_intercept=False).coefs[-1]
    np.testing.assert_allclose(found, expected, atol=1e-9 * np.abs(expected).max())
