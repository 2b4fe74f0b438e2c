import numpy as np
import pytest
from scipy import sparse

from riata._design import CentredMoments, design_of
from riata._objective import Groups
from riata._path import solve_path
from riata._selection.leave_one_out import approximate as module
from riata._selection.leave_one_out.approximate import leave_one_out
from riata._selection.leave_one_out.leverage import LONE_SHARE
from riata._selection.leave_one_out.rank_one import suits_rank_one, verified_residuals
from riata._selection.leave_one_out.refits import exact_leave_one_out
from tests.oracle import correlated
from tests.problems import posed, refitted


def uneven(n):
    weights = np.random.default_rng(1).uniform(0.2, 3, n)
    weights[[3, 11]] = 0
    return weights


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    ("shape", "weighted", "as_sparse"),
    [
        ((60, 12), False, False),
        ((60, 12), True, True),
        ((40, 300), True, False),
        ((40, 300), False, True),
    ],
)
def test_lasso_formula_is_exact_where_the_signs_stay(shape, weighted, as_sparse, fit_intercept):
    X, y = correlated(*shape, rho=0.8)
    X = sparse.csr_array(X * (abs(X) > 0.5)) if as_sparse else X
    weights = uneven(len(y)) if weighted else None
    factors = np.r_[0, np.inf, np.linspace(0.5, 2, shape[1] - 2)]
    design, candidate = posed(X, y, weights, fit_intercept, factors=factors)
    found = leave_one_out(design, candidate, keep_residuals=True).residuals
    exact, same = (each[: len(found)] for each in refitted(X, y, weights, fit_intercept, candidate))
    same &= True if weights is None else weights > 0
    assert same.sum() > len(y)
    np.testing.assert_allclose(found[same], exact[same], atol=1e-8)


@pytest.mark.parametrize("shape", [(50, 10), (30, 300)])
def test_elastic_net_matches_its_hat_matrix(shape):
    X, y = correlated(*shape)
    (n, p), weights = shape, np.linspace(0.8, 1.2, shape[0])
    factors, shares = np.r_[0.0, np.ones(p - 1)], weights / weights.sum()
    design, candidate = posed(X, y, weights, l1_ratio=0.05, factors=factors, bounds=(-0.2, 5))
    result = leave_one_out(design, candidate, keep_residuals=True)
    assert len(result.residuals) == len(candidate.alphas)
    assert n > p or np.count_nonzero(result.path.coefs[-1]) > n
    path, squares = result.path, shares[:, None] * (X - shares @ X) ** 2
    ordinary = (squares < LONE_SHARE * squares.sum(axis=0)).all(axis=1)  # They hold up no column.
    assert ordinary.sum() > n / 3
    for alpha, coef, intercept, found in zip(
        path.alphas, path.coefs, path.intercepts, result.residuals, strict=True
    ):
        free = (coef != 0) & (coef > -0.2)
        A = np.column_stack([np.ones(n), X[:, free]])
        system = A.T * shares @ A + np.diag(np.r_[0, 0.95 * alpha * factors[free]])
        hat, r = A @ np.linalg.solve(system, A.T * shares), y - intercept - X @ coef
        expected = (r - shares * (hat @ r)) / (1 - hat.diagonal())
        np.testing.assert_allclose(found[ordinary], expected[ordinary], atol=1e-7)
    np.testing.assert_allclose(result.curve.mean, result.residuals**2 @ shares)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.9])
def test_rows_alone_in_their_level_do_not_blow_the_error_up(l1_ratio):
    X, y = correlated(80, 5)
    X = np.column_stack([X, np.eye(80)[:, :8]])
    y[:8] += np.linspace(-9, 9, 8)
    design, candidate = posed(X, y, eps=1e-4, l1_ratio=l1_ratio)
    result = leave_one_out(design, candidate, keep_residuals=True)
    exact, _ = refitted(X, y, None, True, candidate)
    assert result.path.coefs[-1, 5:].all()
    np.testing.assert_allclose(result.curve.mean, (exact**2).mean(axis=1), rtol=0.02)


def test_a_full_set_of_dummies_and_a_copied_column_change_nothing():
    X, y = correlated(90, 6)
    levels = np.eye(3)[np.arange(90) % 3]
    y = y + levels @ [2.0, 0, -2]
    plain = leave_one_out(*posed(np.c_[X, levels], y, eps=1e-4)).curve.mean
    design, candidate = posed(np.c_[X, levels, X[:, 0]], y, eps=1e-4)
    np.testing.assert_allclose(leave_one_out(design, candidate).curve.mean, plain, rtol=1e-8)
    np.testing.assert_allclose(plain, exact_leave_one_out(design, candidate).curve.mean, rtol=0.02)


def test_guard_drops_the_end_where_active_columns_near_the_rows():
    design, candidate = posed(*correlated(100, 500), alphas=60, eps=1e-3)
    result = leave_one_out(design, candidate)
    sizes, count = np.count_nonzero(result.path.coefs, axis=1), len(result.curve.alphas)
    assert sizes[:count].max() < 60 <= sizes[count] < 90 < sizes.max()
    assert result.warning is None


def nearly_square():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40, 32))
    return X, X @ rng.uniform(1, 2, 32) + 0.01 * rng.standard_normal(40)


def test_a_best_alpha_past_the_guard_is_found_by_refitting():
    X, y = nearly_square()
    design, candidate = posed(X, y, eps=1e-4)
    found, exact = leave_one_out(design, candidate), exact_leave_one_out(design, candidate)
    assert found.curve.index() == exact.curve.index() > 15
    np.testing.assert_allclose(found.errors[-5:], exact.errors[-5:], atol=1e-9)


def test_a_best_alpha_past_the_guard_gives_a_warning_if_refitting_is_too_slow(monkeypatch):
    monkeypatch.setattr(module, "MOST_REFITTED_CELLS", 0)
    assert "give a number of folds" in leave_one_out(*posed(*nearly_square(), eps=1e-4)).warning


@pytest.mark.parametrize(
    ("alphas", "penalty"),
    [
        ([0.0], {}),
        ([9.0, 0.0], {}),
        ([30.0, 1.0], {"l1_ratio": 0.0, "against_sum": True}),
        ([0.0], {"groups": Groups([0, 0, 1, 1])}),
        ([9.0, 0.0], {"groups": Groups([0, 0, 1, 1])}),
        ([0.5], {"groups": Groups([0, 0, 1, 1], [0, 0])}),
        ([0.5], {"groups": Groups([0, 0, 1, 1], within_ratio=1), "factors": 0}),
    ],
)
def test_least_squares_and_ridge_are_exact(alphas, penalty):
    X, y = correlated(30, 4)
    design, candidate = posed(X, y, alphas=alphas, **penalty)
    found = leave_one_out(design, candidate, keep_residuals=True).residuals
    np.testing.assert_allclose(found, refitted(X, y, None, True, candidate)[0], atol=1e-9)


@pytest.mark.parametrize("score", [leave_one_out, exact_leave_one_out])
def test_degenerate_data_has_an_answer_or_a_clear_error(score):
    X, y = correlated(20, 3)
    assert not any(score(*posed(X, 0 * y + 7)).curve.mean)
    np.testing.assert_allclose(score(*posed(0 * X, y)).curve.mean, y.var() * (20 / 19) ** 2)
    assert np.isfinite(score(*posed(X[:2], y[:2])).curve.mean).all()
    with pytest.raises(ValueError, match="at least 2 rows"):
        score(*posed(X[:1], y[:1]))
    with pytest.raises(ValueError, match="rows in memory"):
        score(design_of(CentredMoments.of(X, y)), posed(X, y)[1])


@pytest.mark.parametrize(
    ("shape", "weighted", "fit_intercept", "penalty", "by_formula"),
    [
        ((70, 8), False, True, {}, True),
        (
            (70, 8),
            True,
            True,
            {"standardize": True, "factors": [0, np.inf, 1, 1, 2, 2, 1, 1]},
            True,
        ),
        ((70, 8), True, False, {"standardize": True}, True),
        ((70, 8), False, True, {"l1_ratio": 0.4}, True),
        ((70, 8), False, True, {"l1_ratio": 0.0, "against_sum": True}, True),
        ((70, 8), True, True, {"l1_ratio": 0.4, "standardize": True}, False),
        ((70, 8), False, True, {"bounds": (0, 0.5)}, False),
        ((25, 300), True, True, {}, False),
    ],
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_exact_leave_one_out_equals_refitting(
    form, shape, weighted, fit_intercept, penalty, by_formula
):
    X, y = correlated(*shape, rho=0.8)
    X[:, -1], y[0] = np.arange(len(y)) == 0, y[0] + 9  # A level with one row.
    X, weights = form(X), uneven(len(y)) if weighted else None
    design, candidate = posed(X, y, weights, fit_intercept, alphas=10, **penalty)
    assert suits_rank_one(design, candidate) == by_formula
    expected = refitted(X, y, weights, fit_intercept, candidate)[0] ** 2
    if weighted:
        expected[:, weights == 0] = np.nan
    np.testing.assert_allclose(exact_leave_one_out(design, candidate).errors, expected, atol=1e-8)


def test_on_tall_data_nearly_no_row_needs_a_refit():
    design, candidate = posed(*correlated(500, 8))
    found = verified_residuals(
        design, candidate.settings.penalty, solve_path(design, *candidate), 0
    )
    assert np.isnan(found).any(axis=1).mean() < 0.01


def test_rare_levels_do_not_blow_the_error_up_with_more_active_columns_than_rows():
    X, y = correlated(40, 200)
    X, y = np.column_stack([X, 10 * np.eye(40)]), y + np.random.default_rng(0).normal(0, 9, 40)
    design, candidate = posed(X, y, l1_ratio=0.1)
    result, exact = leave_one_out(design, candidate), exact_leave_one_out(design, candidate)
    assert np.count_nonzero(result.path.coefs[-1]) > 80
    np.testing.assert_allclose(result.curve.mean, exact.curve.mean, rtol=0.1)


@pytest.mark.parametrize(
    ("units", "alphas"), [(np.r_[1e8, 1e8, np.ones(78)], [100.0, 10.0]), (1.0, [100.0, 1e-12])]
)
def test_penalties_too_weak_to_divide_by_give_no_false_zero(units, alphas):
    X, y = correlated(12, 80)
    design, candidate = posed(X * units, y, alphas=alphas, l1_ratio=0.0, bounds=(-1e3, 1e3))
    found, exact = leave_one_out(design, candidate).curve, exact_leave_one_out(design, candidate)
    np.testing.assert_allclose(found.mean, exact.curve.mean[: len(found.alphas)], rtol=0.1)
