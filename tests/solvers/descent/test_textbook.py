"""At a given rate each solver is the textbook's, to the last figure."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model
from sklearn.datasets import make_regression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from riata import ElasticNet, Lasso, Ridge
from riata._solvers.descent import dense, problem, stochastic
from riata._solvers.descent import sparse as sparse_rows
from riata.solvers import SGD, GradientDescent, MiniBatch, Subgradient
from tests.oracle import correlated
from tests.solvers.descent.by_hand import descend, fit_quietly

LASSO = (
    *(77.33094424, 34.07043903, 70.07046341, 1.35861401, 82.10453710),
    *(96.61784068, 88.44665202, 61.26265291, 99.22846277, 3.55626159),
)
RIDGE = (
    *(75.16219935, 30.20047069, 66.95939498, 1.37559128, 81.28261278),
    *(98.67605116, 79.60554350, 52.40872579, 100.44228584, 3.64824180),
)
# Each solver with its batch size, on the 50 rows of `patchy`.
KINDS = [(GradientDescent, 50), (Subgradient, 50), (MiniBatch, 32), (SGD, 1)]


def split(scaled=False):
    X, y = make_regression(n_samples=100, n_features=10, noise=0.5, random_state=0)
    return train_test_split(StandardScaler().fit_transform(X) if scaled else X, y, random_state=0)


def mse(model, X, y):
    return np.mean((model.predict(X) - y) ** 2)


def patchy():
    X, y = correlated(50, 7)
    return X * (np.random.default_rng(1).random(X.shape) < 0.3), y


def assert_same(model, w, b):
    assert_allclose([*model.coef_, model.intercept_], [*w, b], rtol=1e-10, atol=1e-13)
    assert ((model.coef_ == 0) == (w == 0)).all()


@pytest.mark.parametrize("solver", ["auto", Subgradient(0.01, 4999)])
def test_lasso_reaches_the_textbook_optimum(solver):
    X, X_test, y, y_test = split()
    model = Lasso(0.1, solver=solver).fit(X, y)
    assert_allclose([*model.coef_, model.intercept_], [*LASSO, -0.04567962], rtol=0, atol=1e-8)
    assert mse(model, X_test, y_test) == pytest.approx(0.28610908, abs=1e-8)


def test_three_subgradient_steps_give_the_textbook_values():
    X, _, y, _ = split()
    model = fit_quietly(Lasso(0.1, solver=Subgradient(0.01, 3)), X, y)
    assert_allclose(model.coef_[:3], [2.76642243, 0.69336664, 2.57622209], rtol=0, atol=1e-8)
    assert model.intercept_ == pytest.approx(-1.45752358, abs=1e-8)


@pytest.mark.parametrize(
    ("epochs", "objective", "unhalved"), [(499, 65.495092, 70.173990), (4999, 61.547441, 61.690195)]
)
def test_history_holds_the_objective_and_not_the_unhalved_loss(epochs, objective, unhalved):
    X, _, y, _ = split()
    model = fit_quietly(Lasso(0.1, solver=Subgradient(0.01, epochs)), X, y)
    assert len(model.loss_history_) == model.n_iter_ == epochs
    assert model.loss_history_[-1] == pytest.approx(objective, abs=1e-6)
    assert mse(model, X, y) + 0.1 * abs(model.coef_).sum() == pytest.approx(unhalved, abs=1e-6)


def test_scikit_learn_at_its_default_tolerance_stops_short():
    X, X_test, y, y_test = split()
    peer = linear_model.Lasso(0.1).fit(X, y)
    assert abs(peer.coef_ - LASSO).max() == pytest.approx(3e-3, abs=5e-4)
    assert mse(peer, X_test, y_test) == pytest.approx(0.2847177, abs=1e-7)


@pytest.mark.parametrize("solver", ["normal", GradientDescent(0.01, 49999)])
def test_ridge_reaches_the_textbook_optimum(solver):
    X, X_test, y, y_test = split(scaled=True)
    model = Ridge(1, solver=solver).fit(X, y)
    assert_allclose([*model.coef_, model.intercept_], [*RIDGE, -34.36294330], rtol=0, atol=1e-8)
    assert mse(model, X_test, y_test) == pytest.approx(7.29557917, abs=1e-8)
    misleading = mse(model, X, y) / 2 + model.coef_ @ model.coef_ / 2
    assert misleading == pytest.approx(23291.978297, abs=1e-6)


def test_leaving_out_the_division_by_n_fits_an_alpha_n_times_larger():
    X, X_test, y, y_test = split(scaled=True)
    model = Ridge(75, solver=GradientDescent(0.1, 1000)).fit(X, y)
    assert_same(model, *descend(X, y, 0, 1, 0.1, 1000, 75))
    assert mse(model, X_test, y_test) == pytest.approx(9855.6, abs=0.05)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("kind", "size"), KINDS)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_every_option_enters_the_update_as_written(kind, size, form, fit_intercept):
    X, y = patchy()
    rng = np.random.default_rng(2)
    weights, start = rng.uniform(0.2, 2, 50), rng.uniform(-0.3, 0.5, 7)
    factors, bounds = np.array([0, 1, 2, 1, 8, 1, 0.5]), (-0.3, 0.5)
    model = ElasticNet(0.2, solver=kind(0.05, 6, decay=0.3, start=start), random_state=5)
    model.set_params(penalty_factor=factors, bounds=bounds, fit_intercept=fit_intercept)
    fit_quietly(model, form(X), y, sample_weight=weights)
    options = {"weights": weights, "start": start, "bounds": bounds, "fit_intercept": fit_intercept}
    l1 = l2 = 0.1 * factors
    expected = descend(
        X, y, l1, l2, 0.05, 6, size, 5, decay=0.3, sign=kind is Subgradient, **options
    )
    assert_same(model, *expected)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("kind", "size"), KINDS)
def test_standardising_steps_on_the_standardised_columns(kind, size, form):
    X, y = patchy()
    X *= np.geomspace(1e-3, 1e3, 7)
    means, scales = X.mean(axis=0), X.std(axis=0)
    model = fit_quietly(ElasticNet(0.2, standardize=True, solver=kind(0.02, 4)), form(X), y)
    w, b = descend((X - means) / scales, y, 0.1, 0.1, 0.02, 4, size, sign=kind is Subgradient)
    assert_same(model, w / scales, b - means @ (w / scales))


def test_a_large_sparse_matrix_is_scaled_but_not_centred_for_stochastic_steps(monkeypatch):
    monkeypatch.setattr(problem, "MOST_CENTRED_CELLS", 0)
    X, y = patchy()
    model = ElasticNet(0.2, standardize=True, solver=SGD(0.02, 4))
    w, b = descend(X / X.std(axis=0), y, 0.1, 0.1, 0.02, 4, 1)
    assert_same(fit_quietly(model, sparse.csr_array(X), y), w / X.std(axis=0), b)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_negative_shrink_factor_is_applied_as_written(form):
    X, y = patchy()
    model = fit_quietly(Ridge(50 * 150, solver=SGD(0.01, 3)), form(X), y)
    assert_same(model, *descend(X, y, 0, 150, 0.01, 3, 1))


@pytest.mark.parametrize(
    "form",
    [np.ascontiguousarray, np.asfortranarray, np.float32, np.float16, np.int8, sparse.csc_array],
)
def test_batches_that_straddle_the_blocks_of_a_large_matrix_are_whole(form, monkeypatch):
    monkeypatch.setattr(stochastic, "THREADED_WORK", 0)
    monkeypatch.setattr(dense, "CONVERTED_WHOLE_VALUES", 0)
    monkeypatch.setattr(dense, "CONVERTED_BLOCK_VALUES", 40)
    monkeypatch.setattr(dense, "CALL_VALUES", 40)
    monkeypatch.setattr(sparse_rows, "CALL_VALUES", 15)
    X, y = patchy()
    X, weights = np.round(3 * X), np.arange(50.0) % 3
    model = fit_quietly(
        ElasticNet(0.2, solver=MiniBatch(0.02, 4, batch_size=9)), form(X), y, weights
    )
    kept = weights > 0
    assert_same(model, *descend(X[kept], y[kept], 0.1, 0.1, 0.02, 4, 9, weights=weights[kept]))


@pytest.mark.parametrize("standardize", [False, True])
def test_a_warm_start_carries_on_where_the_last_fit_stopped(standardize):
    X, y = patchy()
    twice = ElasticNet(
        0.1, solver=GradientDescent(0.1, 5), standardize=standardize, warm_start=True
    )
    once = ElasticNet(0.1, solver=GradientDescent(0.1, 10), standardize=standardize)
    for model in (twice, twice, once):
        fit_quietly(model, X, y)
    assert_same(twice, once.coef_, once.intercept_)
