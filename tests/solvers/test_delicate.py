"""Problems whose Gram matrix hides the answer: right from the rows, and warned of from moments."""

import pickle

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold

import riata


def polynomial(degree=12, n=200):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, n)
    return x[:, None] ** np.arange(1, degree + 1), np.sin(2 * x) + 0.05 * rng.standard_normal(n)


@pytest.mark.parametrize("name", ["Ridge", "Lasso"])
@pytest.mark.parametrize("cv", [5, KFold(5, shuffle=True, random_state=0)])
def test_cross_validated_errors_equal_refitting(name, cv):
    (X, y), alphas = polynomial(), [1, 1e-3, 1e-6]
    found = getattr(riata, name + "CV")(alphas=alphas, cv=cv).fit(X, y).mse_path_
    for fold, (train, test) in enumerate((KFold(5) if cv == 5 else cv).split(X)):
        fits = [getattr(riata, name)(alpha).fit(X[train], y[train]) for alpha in alphas]
        expected = [np.mean((fit.predict(X[test]) - y[test]) ** 2) for fit in fits]
        np.testing.assert_allclose(found[:, fold], expected, rtol=1e-5)


@pytest.mark.parametrize("alpha", [1, 1e-3, 0])
def test_a_fit_that_moments_cannot_resolve_warns(alpha):
    with pytest.warns(ConvergenceWarning, match="rows in memory"):
        riata.Ridge(alpha).partial_fit(*polynomial())


def test_exactly_dependent_columns_need_no_warning_from_moments():
    X, y = polynomial(3)
    X = np.column_stack([X, np.eye(4)[np.arange(len(y)) % 4], X[:, 0] + X[:, 1]])
    found = riata.Ridge(0).partial_fit(X, y).coef_
    np.testing.assert_allclose(found, riata.Ridge(0).fit(X, y).coef_, atol=1e-8)


def test_leave_one_out_sees_a_row_of_leverage_one_among_correlated_columns():
    X, y = polynomial(4, 60)
    X = np.column_stack([X / X.std(axis=0), np.arange(60) == 7])
    y[7] += 20
    rest = [np.arange(60) != row for row in range(60)]
    errors = [(riata.Ridge(0).fit(X[m], y[m]).predict(X[~m]) - y[~m]) ** 2 for m in rest]
    assert riata.RidgeCV([0.0]).fit(X, y).mse_path_.item() == pytest.approx(np.mean(errors))


@pytest.mark.parametrize("weight", [1e-300, 1e90])
def test_weights_that_would_overflow_are_refused(weight):
    with pytest.raises(ValueError, match="Rescale the weights"):
        riata.fit_path(np.eye(3), [1, 2, 3], sample_weight=weight)


def test_an_empty_row_in_wide_least_squares_is_no_trouble():
    X = np.random.default_rng(0).standard_normal((5, 300)) * np.arange(5)[:, None]
    found = riata.Ridge(0, fit_intercept=False).fit(X, np.ones(5)).coef_
    np.testing.assert_allclose(found, np.linalg.lstsq(X, np.ones(5))[0], atol=1e-12)


def test_moments_hold_no_row_of_the_data():
    X, y = polynomial(3)
    stored = pickle.dumps(riata.Moments.of(X, y))
    assert not any(value.tobytes() in stored for value in y)


def test_batches_may_be_lighter_than_a_whole_problem_may():
    X, y = polynomial(2)
    faded = riata.Ridge().partial_fit(X, y).partial_fit(X, -y, sample_weight=np.full(len(y), 1e-99))
    np.testing.assert_allclose(faded.coef_, riata.Ridge().fit(X, y).coef_)


@pytest.mark.parametrize("free", [0, 1])
def test_wide_ridge_with_prices_among_dummies_is_exact(free):
    rng = np.random.default_rng(0)
    X = (rng.random((60, 300)) < 0.2) * 1.0
    X[:, -2:] = rng.normal(3e5, 1e5, (60, 2))
    y, factors = X[:, -1] / 1e5 + X[:, 1] + rng.normal(size=60), 1.0 * (np.arange(300) >= free)
    stacked = np.vstack([X - X.mean(axis=0), np.diag(factors)])
    sizes = np.linalg.norm(stacked, axis=0)
    expected = np.linalg.lstsq(stacked / sizes, np.append(y - y.mean(), np.zeros(300)))[0]
    found = riata.Ridge(penalty_factor=factors).fit(X, y).coef_
    np.testing.assert_allclose(found * sizes, expected, atol=1e-11)
