"""`Path.at`, the deviance explained, `max_features`, and the paths in scikit-learn's layout."""

import pickle

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model, metrics
from sklearn.model_selection import GridSearchCV

import riata
from riata import Moments, fit_path
from tests.losses.oracle import assert_optimal
from tests.oracle import Problem, correlated

X, y = correlated(120, 8)
RANDOM = np.random.default_rng(1)
WEIGHTS, SIGNAL = RANDOM.integers(0, 4, len(y)), y / y.std()
TARGETS = {
    "logistic": (RANDOM.logistic(size=len(y)) < SIGNAL).astype(int),
    "multinomial": np.digitize(SIGNAL + RANDOM.normal(size=len(y)), [-0.5, 0.5]),
    "poisson": RANDOM.poisson(np.exp(SIGNAL)),
    "gamma": RANDOM.gamma(3, np.exp(SIGNAL / 2)),
    "huber": y + RANDOM.standard_t(2, len(y)),
    "cox": np.column_stack([RANDOM.exponential(np.exp(-SIGNAL)), RANDOM.random(len(y)) < 0.7]),
}


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array, pd.DataFrame, da.from_array])
def test_a_fit_between_or_beyond_the_alphas_is_the_optimum(form):
    options = {"sample_weight": WEIGHTS, "standardize": True}
    path = fit_path(form(X), y, l1_ratio=0.8, alphas=4, eps=0.1, **options)
    found = path.at([0.123, 0.0, 1e3, 1e-4])
    assert_array_equal(found.alphas, [0.123, 0.0, 1e3, 1e-4])
    Problem(X, y, 0.8, **options).assert_optimal(found)
    assert found.feature_names == path.feature_names


@pytest.mark.parametrize("loss", TARGETS)
def test_a_fit_between_the_alphas_is_the_optimum_of_every_loss(loss):
    path = fit_path(X, TARGETS[loss], loss=loss, alphas=5)
    found = path.at(np.sqrt(path.alphas[1] * path.alphas[2]))
    assert found.loss == path.loss
    assert_optimal(found, X, TARGETS[loss])


def test_moments_and_several_targets_are_solved_at_any_alpha():
    Y = np.column_stack([y, X[:, 0] - y])
    for multi_task, peer in ((False, linear_model.Lasso), (True, linear_model.MultiTaskLasso)):
        found = fit_path(Moments.of(X, Y), alphas=3, multi_task=multi_task).at(0.07)
        assert_allclose(found.coefs[0], peer(0.07, tol=1e-14).fit(X, Y).coef_, atol=1e-6)


@pytest.mark.parametrize(
    ("search", "single", "target"),
    [
        (riata.ElasticNetCV(alphas=4), riata.ElasticNet(0.05), y),
        (riata.LassoIC(alphas=4), riata.Lasso(0.05), y),
        (riata.RidgeCV(), riata.Ridge(0.05), y),
        (riata.GLMCV("poisson", alphas=4), riata.GLM("poisson", 0.05), TARGETS["poisson"]),
        (riata.LogisticRegressionCV(Cs=3), riata.LogisticRegression(C=20), TARGETS["logistic"]),
    ],
)
def test_the_path_of_a_search_takes_that_estimators_alpha(search, single, target):
    found = search.fit(X, target).path_.at(0.05)
    assert_allclose(found.coefs[0], single.fit(X, target).coef_.ravel(), atol=1e-6)


def test_a_relaxed_path_has_only_its_own_alphas():
    search = riata.LassoCV(alphas=5, relax=True).fit(X, y)
    assert_array_equal(search.path_.at(search.alpha_).coefs[0], search.coef_)
    with pytest.raises(ValueError, match="relaxed path"):
        search.path_.at(0.0123)


def test_a_pickle_keeps_no_rows_and_says_what_needs_them():
    path = fit_path(X, y, alphas=5)
    pickled = pickle.dumps(path)
    assert X[0, 0].tobytes() not in pickled
    copy = pickle.loads(pickled)
    assert_array_equal(copy.at(path.alphas[2]).coefs[0], path.coefs[2])
    assert "needs the training rows" in copy.summary()
    with pytest.raises(ValueError, match="needs the training rows"):
        copy.at(0.0123)
    shares = path.deviance_explained
    copy = pickle.loads(pickle.dumps(path))
    assert_array_equal(copy.at(path.alphas[[3, 1]]).deviance_explained, shares[[3, 1]])


@pytest.mark.parametrize("loss", ["squared", "poisson"])
@pytest.mark.parametrize("shape", [(120, 8), (4000, 20), (30, 2000)])
def test_one_cell_that_was_changed_in_place_is_refused(loss, shape):
    own, signal = correlated(*shape)
    path = fit_path(own, np.abs(signal).round(), loss=loss, alphas=2, eps=0.5)
    assert path.at(0.6 * path.alphas[0]).converged.all()
    own[3, 2] += 0.1
    with pytest.raises(ValueError, match="changed in place"):
        path.at(0.6 * path.alphas[0])
    with pytest.raises(ValueError, match="changed in place"):
        path.summary()


def test_lazy_rows_that_have_changed_are_refused(tmp_path):
    np.save(file := tmp_path / "X.npy", X)
    lazy = da.from_delayed(dask.delayed(np.load)(file), X.shape, float)
    path = fit_path(lazy, TARGETS["poisson"], loss="poisson", alphas=2, eps=0.5)
    assert path.at(0.1).converged.all()
    np.save(file, 2 * X)
    with pytest.raises(ValueError, match="changed in place"):
        path.at(0.1)


def test_an_alpha_of_a_rough_path_is_solved_again():
    path = fit_path(X, y, alphas=[0.1, 0.01], solver="gd", tol=1e-2)
    Problem(X, y).assert_optimal(path.at(0.01))


def test_a_path_that_is_solved_late_has_the_factors_of_its_fit():
    factors, Y = np.ones(8), RANDOM.normal(size=(len(y), 15))
    search = riata.RidgeCV(penalty_factor=factors).fit(X, Y)
    factors[:] = 1e4
    assert_allclose(search.path_.at(search.alpha_).coefs[0], search.coef_)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, da.from_array])
def test_the_deviance_explained_by_squared_loss_is_r_squared(form):
    path = fit_path(form(X), y, alphas=6, sample_weight=WEIGHTS)
    expected = [metrics.r2_score(y, each, sample_weight=WEIGHTS) for each in path.predict(X).T]
    assert_allclose(path.deviance_explained, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("loss", "score"),
    [
        ("poisson", lambda *pair, **more: metrics.d2_tweedie_score(*pair, power=1, **more)),
        ("gamma", lambda *pair, **more: metrics.d2_tweedie_score(*pair, power=2, **more)),
        ("logistic", metrics.d2_log_loss_score),
        ("multinomial", metrics.d2_log_loss_score),
    ],
)
def test_the_deviance_explained_by_another_loss_is_d_squared(loss, score):
    path = fit_path(X, TARGETS[loss], loss=loss, alphas=6, sample_weight=WEIGHTS)
    predictions = np.moveaxis(path.predict(X), 1, 0)
    expected = [score(TARGETS[loss], each, sample_weight=WEIGHTS) for each in predictions]
    assert_allclose(path.deviance_explained, expected, atol=1e-9)


def test_the_summary_has_a_line_for_each_alpha():
    path = fit_path(X, y, alphas=7)
    header, *lines = path.summary().splitlines()
    assert header.split() == ["Non-zeros", "%", "deviance", "Alpha"]
    places, counts, percents, alphas = np.array([line.split() for line in lines], dtype=float).T
    assert_array_equal([places, counts], [range(7), np.count_nonzero(path.coefs, axis=1)])
    assert_allclose(percents, 100 * path.deviance_explained, atol=0.005)
    assert_allclose(alphas, path.alphas, rtol=1e-3)
    assert "Target 1" in fit_path(X, np.column_stack([y, -y]), alphas=2).summary()
    assert "nan" not in fit_path(X, np.ones(len(y)), alphas=2).summary()


@pytest.mark.parametrize("loss", ["squared", "logistic", "multinomial", "cox"])
@pytest.mark.parametrize("most", [0, 3, 7, 8])
def test_max_features_gives_the_start_of_the_whole_path(loss, most):
    whole = fit_path(X, TARGETS.get(loss, y), loss=loss, alphas=30)
    counts = (whole.coefs != 0).reshape(30, -1, 8).any(axis=1).sum(axis=1)
    length = np.append(counts > most, True).argmax()
    short = fit_path(X, TARGETS.get(loss, y), loss=loss, alphas=30, max_features=most)
    assert_array_equal(short.alphas, whole.alphas[:length])
    assert_array_equal(short.n_nonzero, counts[:length])
    assert_allclose(short.coefs, whole.coefs[:length], atol=1e-5)


def test_max_features_ends_a_wide_path_at_the_optimum():
    wide, target = correlated(40, 600)
    path = fit_path(wide, target, max_features=15)
    assert 10 < path.n_nonzero.max() <= 15
    Problem(wide, target).assert_optimal(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_features": -1}, "max_features must be"),
        ({"max_features": 2.5}, "max_features must be"),
        ({"max_features": 2, "l1_ratio": 0}, "already uses 8 columns"),
    ],
)
def test_a_max_features_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fit_path(X, y, **options)


@pytest.mark.parametrize("name", ["lasso_path", "enet_path"])
@pytest.mark.parametrize("options", [{}, {"positive": True, "eps": 5e-3}])
def test_the_paths_in_scikit_learns_layout_are_its_paths(name, options):
    expected = getattr(linear_model, name)(X, y, tol=1e-14, max_iter=100_000, **options)
    found = getattr(riata, name)(X, y, **options)
    assert_allclose(found[0], expected[0])
    assert_allclose(found[1], expected[1], atol=1e-7)


@pytest.mark.parametrize(
    ("kind", "single"), [(riata.LassoCV, riata.Lasso), (riata.ElasticNetCV, riata.ElasticNet)]
)
def test_scoring_chooses_the_alpha_of_a_grid_search(kind, single):
    alphas, scoring = np.geomspace(1, 1e-3, 12), "neg_median_absolute_error"
    found = kind(alphas=alphas, scoring=scoring).fit(X, TARGETS["huber"])
    expected = GridSearchCV(single(), {"alpha": alphas}, scoring=scoring).fit(X, TARGETS["huber"])
    assert found.alpha_ == expected.best_params_["alpha"]
    assert found.best_score_ == pytest.approx(expected.best_score_)
