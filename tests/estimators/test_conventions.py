"""The estimators work inside scikit-learn's tools."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, get_config, linear_model
from sklearn.base import clone
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import riata
from riata import ElasticNet, ElasticNetCV, Lasso, LassoCV, LassoIC, Ridge, RidgeCV
from tests.oracle import correlated

ESTIMATORS = [
    Lasso(0.1),
    Ridge(),
    ElasticNet(0.1),
    LassoCV(alphas=10),
    RidgeCV(),
    ElasticNetCV(alphas=10),
    LassoIC(alphas=10),
]
X, y = correlated(60, 4)
GROUPS = np.arange(60) % 9
COLUMNS = ["age", "size", "rooms", "floor"]
every_estimator = pytest.mark.parametrize("model", ESTIMATORS, ids=lambda m: type(m).__name__)


@parametrize_with_checks([*ESTIMATORS, LassoCV(alphas=5, relax=True, adaptive=True)])
def test_estimators_pass_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@every_estimator
def test_column_names_are_checked_as_scikit_learn_expects(model):
    check_dataframe_column_names_consistency(type(model).__name__, model)


@every_estimator
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_reordered_columns_are_refused_by_name(model, frame):
    table = frame(dict(zip(COLUMNS, X.T, strict=True)))
    fitted = clone(model).fit(table, y)
    assert list(fitted.feature_names_in_) == COLUMNS
    assert_allclose(fitted.predict(table), clone(model).fit(X, y).predict(X))
    with pytest.raises(ValueError, match="'rooms' is where 'size' was"):
        fitted.predict(table[["age", "rooms", "size", "floor"]])


@every_estimator
def test_a_pickled_model_predicts_the_same(model):
    fitted = clone(model).fit(X, y)
    restored = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(restored.predict(X), fitted.predict(X))
    if hasattr(fitted, "path_"):
        assert_array_equal(restored.path_.coefs, fitted.path_.coefs)


@every_estimator
def test_a_fit_that_fails_leaves_the_model_as_it_was(model):
    model, bad = clone(model), np.full((60, 7), np.nan)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    before = model.fit(X, y).predict(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad, y)
    assert_array_equal(model.predict(X), before)


def test_grid_search_in_two_processes_reads_memory_maps(tmp_path):
    np.save(tmp_path / "X.npy", X)
    mapped, grid = np.load(tmp_path / "X.npy", mmap_mode="r"), {"alpha": [0.01, 0.1, 1.0]}
    ours = GridSearchCV(Lasso(), grid, n_jobs=2).fit(mapped, y)
    theirs = GridSearchCV(linear_model.Lasso(tol=1e-13), grid).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_standardize_equals_a_pipeline_with_a_scaler():
    uneven = X * [1, 100, 0.01, 5]
    pipeline = make_pipeline(StandardScaler(), ElasticNet(0.2)).fit(uneven, y)
    direct = ElasticNet(0.2, standardize=True).fit(uneven, y)
    assert_allclose(direct.predict(uneven), pipeline.predict(uneven))


def test_select_from_model_keeps_the_non_zero_columns():
    selector = SelectFromModel(Lasso(0.3)).fit(X, y)
    assert_array_equal(selector.get_support(), selector.estimator_.coef_ != 0)


@pytest.mark.parametrize("kind", [LassoCV, RidgeCV, ElasticNetCV])
def test_groups_are_routed_through_a_pipeline(kind):
    expected = kind(cv=list(GroupKFold(3).split(X, y, GROUPS))).fit(X, y).mse_path_
    with config_context(enable_metadata_routing=True):
        for model in (kind(cv=GroupKFold(3)), kind(cv=3).set_fit_request(groups=True)):
            assert_allclose(make_pipeline(model).fit(X, y, groups=GROUPS)[0].mse_path_, expected)


def test_groups_for_an_outer_splitter_do_not_reach_a_model_that_did_not_ask():
    options = {"cv": GroupKFold(3), "params": {"groups": GROUPS}}
    with config_context(enable_metadata_routing=True):
        ours = cross_validate(LassoCV(alphas=10), X, y, **options)
        theirs = cross_validate(linear_model.LassoCV(alphas=10, tol=1e-13), X, y, **options)
    assert_allclose(ours["test_score"], theirs["test_score"])


@pytest.mark.parametrize("cv", [None, 3])
@pytest.mark.parametrize("wanted", [True, False])
def test_weights_are_routed_to_a_scorer_only_if_it_asks(cv, wanted):
    weights = 1.0 + GROUPS
    with config_context(enable_metadata_routing=True):
        scorer = get_scorer("neg_mean_absolute_error").set_score_request(sample_weight=wanted)
        ours, theirs = (
            kind(cv=cv, scoring=scorer).fit(X, y, sample_weight=weights)
            for kind in (RidgeCV, linear_model.RidgeCV)
        )
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


def routed_scores(model):
    """Return a weighted cross-validation's scores under routing, or the kind of its refusal."""
    with config_context(enable_metadata_routing=True):
        try:
            options = {"params": {"sample_weight": 1.0 + GROUPS}, "error_score": "raise"}
            return cross_validate(make_pipeline(model), X, y, **options)["test_score"].tolist()
        except UnsetMetadataPassedError:
            return "refused"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {"alpha": 0.1, "tol": 1e-13}) for name in ("Lasso", "Ridge", "ElasticNet")),
        *((name, {"alphas": [1, 0.1], "tol": 1e-13}) for name in ("LassoCV", "ElasticNetCV")),
        ("RidgeCV", {}),
        ("RidgeCV", {"cv": 3}),
        ("RidgeCV", {"cv": 3, "scoring": "r2"}),
        ("RidgeCV", {"cv": 3, "scoring": "neg_mean_absolute_error"}),
    ],
    ids=str,
)
def test_weights_are_routed_unasked_exactly_when_scikit_learn_routes_its_own(name, options):
    ours, theirs = (routed_scores(getattr(each, name)(**options)) for each in (riata, linear_model))
    assert (ours == "refused") == ("enable_metadata_auto_requests" not in get_config())
    assert ours == pytest.approx(theirs)


def test_a_model_that_declines_the_weights_is_fitted_without_them():
    with config_context(enable_metadata_routing=True):
        model = Lasso(0.1).set_fit_request(sample_weight=False)
        scaler = StandardScaler(with_mean=False, with_std=False).set_fit_request(sample_weight=True)
        make_pipeline(scaler, model).fit(X, y, sample_weight=1.0 + GROUPS)
    assert_allclose(model.coef_, Lasso(0.1).fit(X, y).coef_)


@pytest.mark.parametrize("kind", [LassoCV, partial(ElasticNetCV, l1_ratio=[0.3, 0.9])])
@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"n_alphas": "deprecated", "alphas": "warn"}, 100),
        ({"n_alphas": "deprecated", "alphas": 7}, 7),
        ({"n_alphas": "deprecated", "alphas": np.array([1.0, 0.1])}, [1.0, 0.1]),
        ({"n_alphas": 7, "alphas": "warn"}, 7),
    ],
)
def test_the_placeholders_of_scikit_learn_1_7_mean_not_given(kind, given, meant):
    assert_array_equal(kind(**given).fit(X, y).alphas_, kind(alphas=meant).fit(X, y).alphas_)
    assert_array_equal(Lasso.path(X, y, **given)[0], Lasso.path(X, y, alphas=meant)[0])


@pytest.mark.parametrize("name", ["Lasso", "Ridge", "ElasticNet", "LassoCV", "RidgeCV"])
def test_the_parameters_of_the_installed_scikit_learn_carry_over(name):
    theirs = getattr(linear_model, name)()
    if hasattr(theirs, "tol"):
        theirs.set_params(tol=1e-13, max_iter=100_000)
    ours = getattr(riata, name)(**theirs.get_params())
    assert_allclose(ours.fit(X, y).coef_, theirs.fit(X, y).coef_, atol=1e-8)


def test_unknown_metadata_is_refused():
    with pytest.raises(ValueError, match="fit got weights"):
        LassoCV().fit(X, y, weights=np.ones(60))


@pytest.mark.parametrize(
    "name", ["Lasso", "ElasticNet", "Ridge", "LassoCV", "ElasticNetCV", "RidgeCV", "LassoIC"]
)
def test_a_subclass_need_not_set_the_switches_that_it_does_not_offer(name):
    plain, X = getattr(riata, name)(), np.random.default_rng(0).normal(size=(30, 3))
    switches = {"positive", "selection", "warm_start", "relax", "adaptive", "gcv_mode"}

    class Narrow(type(plain)):
        def __init__(self):
            vars(self).update({key: v for key, v in vars(plain).items() if key not in switches})

    y = X @ [3.0, -2.0, 0.0] + np.sin(np.arange(30))
    np.testing.assert_allclose(Narrow().fit(X, y).coef_, plain.fit(X, y).coef_)


@pytest.mark.parametrize("kind", [LassoCV, ElasticNetCV])
@pytest.mark.parametrize("scoring", ["not a scorer", "neg_max_error", max])
def test_a_subclass_may_have_its_own_use_for_scoring(kind, scoring):
    class Own(kind):
        def __init__(self, scoring=scoring):
            self.scoring = scoring
            super().__init__()

    class PassesItOn(kind):
        def __init__(self, scoring="neg_max_error"):
            super().__init__(scoring=scoring)

    X, y = correlated(30, 3)
    assert PassesItOn().fit(X, y).best_score_ == kind(scoring="neg_max_error").fit(X, y).best_score_
    assert Own().scoring is scoring
    with pytest.warns(UserWarning, match="did not pass this scoring"):
        assert Own().fit(X, y).alpha_ == kind().fit(X, y).alpha_
