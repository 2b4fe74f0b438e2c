"""The multi-task classes give scikit-learn's answers, in its shapes."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, LeaveOneOut, ShuffleSplit
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import riata
from riata import MultiTaskElasticNet, MultiTaskElasticNetCV, MultiTaskLasso, MultiTaskLassoCV
from tests.oracle import correlated

TIGHT = {"tol": 1e-13, "max_iter": 1_000_000}
MODELS = [
    MultiTaskLasso(0.1),
    MultiTaskElasticNet(0.1),
    MultiTaskLassoCV(alphas=4, cv=3),
    MultiTaskElasticNetCV(alphas=4, cv=3),
]
NAMES = [type(model).__name__ for model in MODELS]
every_model = pytest.mark.parametrize("model", MODELS, ids=NAMES)


def problem(n, p):
    """Return X, and three targets of different sizes that use its first three columns."""
    X, random = correlated(n, p)[0] + 1, np.random.default_rng(1)
    return X, (X[:, :3] @ random.normal(size=(3, 3)) + random.normal(size=(n, 3))) * [1, 5, 0.3]


X, Y = problem(50, 8)
WEIGHTS = 1 + np.arange(50) % 3


def assert_same_attributes(ours, theirs):
    for name, expected in vars(theirs).items():
        if name.endswith("_"):
            assert np.shape(getattr(ours, name)) == np.shape(expected), name
            if name not in ("dual_gap_", "n_iter_", "eps_", "solver_", "path_"):
                assert_allclose(getattr(ours, name), expected, rtol=1e-6, atol=1e-7, err_msg=name)


@parametrize_with_checks(MODELS)
def test_estimators_pass_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@every_model
def test_column_names_are_checked_as_scikit_learn_expects(model):
    check_dataframe_column_names_consistency(type(model).__name__, model)


@pytest.mark.parametrize("name", NAMES)
def test_the_parameters_of_the_installed_scikit_learn_carry_over(name):
    theirs = getattr(linear_model, name)(**TIGHT)
    ours = getattr(riata, name)(**theirs.get_params())
    assert_same_attributes(ours.fit(X, Y), theirs.fit(X, Y))
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-7)
    assert hasattr(ours, "l1_ratio_") == hasattr(theirs, "l1_ratio_")


@pytest.mark.parametrize("shape", [(50, 8), (20, 60)], ids=str)
@pytest.mark.parametrize("n_targets", [1, 3])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.3])
def test_one_fit_at_default_settings_is_that_of_scikit_learn(
    shape, n_targets, fit_intercept, l1_ratio
):
    X, Y = problem(*shape)
    options = {"alpha": 0.4, "l1_ratio": l1_ratio, "fit_intercept": fit_intercept}
    ours = MultiTaskElasticNet(**options).fit(X, Y[:, :n_targets])
    theirs = linear_model.MultiTaskElasticNet(**options, **TIGHT).fit(X, Y[:, :n_targets])
    assert_same_attributes(ours, theirs)
    assert ours.eps_ / ours.tol == pytest.approx(theirs.eps_ / theirs.tol)
    assert 0 <= ours.dual_gap_ <= ours.eps_ / (2 * len(X))
    assert ours.predict(X).shape == theirs.predict(X).shape
    assert type(ours.sparse_coef_) is type(theirs.sparse_coef_)
    assert_array_equal(ours.sparse_coef_.toarray() != 0, theirs.coef_ != 0)


def test_with_no_l1_term_each_target_is_a_ridge_fit():
    ours = MultiTaskElasticNet(0.4, l1_ratio=0).fit(X, Y)
    ridge = linear_model.Ridge(0.4 * len(X)).fit(X, Y)
    assert_allclose(ours.coef_, ridge.coef_, atol=1e-8)
    assert_allclose(ours.intercept_, ridge.intercept_, atol=1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"alphas": 12, "l1_ratio": [0.2, 0.9], "eps": 0.01},
        {"alphas": [0.1, 3, 0.5], "l1_ratio": [0.2, 0.9], "fit_intercept": False},
        {"alphas": 12, "cv": ShuffleSplit(3, test_size=0.3, random_state=0)},
        {"alphas": 4, "cv": LeaveOneOut(), "eps": 0.01},
    ],
    ids=str,
)
def test_the_search_makes_the_choice_of_scikit_learn(options):
    theirs = linear_model.MultiTaskElasticNetCV(**options, **TIGHT).fit(X, Y)
    assert_same_attributes(MultiTaskElasticNetCV(**options).fit(X, Y), theirs)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def test_whole_weights_act_as_repeated_rows(form):
    repeated = (np.repeat(each, WEIGHTS, axis=0) for each in (X, Y))
    theirs = linear_model.MultiTaskLasso(0.4, **TIGHT).fit(*repeated)
    assert_same_attributes(MultiTaskLasso(0.4).fit(form(X), Y, WEIGHTS), theirs)


def test_standardize_and_penalty_factors_rescale_the_columns():
    factors = np.linspace(0.5, 2, 8)
    scales = X.std(axis=0) * factors
    ours = MultiTaskLasso(0.4, standardize=True, penalty_factor=factors).fit(X, Y)
    theirs = linear_model.MultiTaskLasso(0.4, **TIGHT).fit(X / scales, Y)
    assert_allclose(ours.coef_ * scales, theirs.coef_, atol=1e-7)


@pytest.mark.parametrize(
    "scoring", ["r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"]
)
def test_scoring_is_the_mean_of_the_targets_scores(scoring):
    alphas, frames = [3, 1, 0.3, 0.1, 0.01], [pd.DataFrame(each) for each in (X, Y)]
    found = MultiTaskLassoCV(alphas=alphas, scoring=scoring).fit(*frames)
    theirs = linear_model.MultiTaskLasso(**TIGHT)
    expected = GridSearchCV(theirs, {"alpha": alphas}, scoring=scoring).fit(X, Y)
    assert found.alpha_ == expected.best_params_["alpha"]
    assert found.best_score_ == pytest.approx(expected.best_score_, rel=1e-6)


@every_model
def test_rows_on_dask_give_the_same_fit_and_score(model):
    da = pytest.importorskip("dask.array")
    lazy = [da.from_array(each, (20, -1)) for each in (X, Y)]
    found, expected = clone(model).fit(*lazy), clone(model).fit(X, Y)
    assert_same_attributes(found, expected)
    assert found.score(*lazy) == pytest.approx(expected.score(X, Y))


@every_model
def test_a_flat_y_is_sent_to_the_class_for_one_target(model):
    other = type(model).__name__.removeprefix("MultiTask")
    with pytest.raises(ValueError, match=rf"use {other}\."):
        clone(model).fit(X, Y[:, 0])


def test_several_targets_are_sent_to_the_multi_task_search():
    with pytest.raises(ValueError, match="MultiTaskLassoCV"):
        riata.LassoCV().fit(X, Y)


def test_the_targets_share_one_alpha():
    with pytest.raises(ValueError, match="alpha"):
        MultiTaskLasso([0.1, 0.2, 0.3]).fit(X, Y)


@pytest.mark.parametrize("name", ["Lasso", "LassoCV", *NAMES])
@pytest.mark.parametrize("n_targets", [1, 3])
def test_path_methods_give_the_multi_task_path_of_scikit_learn(name, n_targets):
    y, path = Y[:, :n_targets], getattr(linear_model, name).path
    ours = getattr(riata, name).path
    alphas, coefs, gaps, counts = ours(X, y, alphas=6, return_n_iter=True, **TIGHT)
    is_old = inspect.signature(path).parameters["alphas"].default is None
    expected = path(X, y, **{"n_alphas" if is_old else "alphas": 6}, **TIGHT)
    assert_allclose(alphas, expected[0], rtol=1e-12)
    assert_allclose(coefs, expected[1], rtol=0, atol=1e-9)
    assert gaps.shape == expected[2].shape == np.shape(counts)


def test_a_multi_task_path_cannot_be_held_positive():
    with pytest.raises(ValueError, match="positive=True"):
        riata.Lasso.path(X, Y, positive=True)


def test_the_search_on_wheat_yields_is_that_of_scikit_learn(data_dir):
    data = np.load(data_dir / "matrices" / "wheat.npz")
    X, Y, options = data["X"][:200].astype(float), data["Y"][:200], {"alphas": 5, "eps": 0.3}
    theirs = linear_model.MultiTaskElasticNetCV(**options, **TIGHT, cv=3).fit(X, Y)
    assert_same_attributes(MultiTaskElasticNetCV(**options, cv=3).fit(X, Y), theirs)
