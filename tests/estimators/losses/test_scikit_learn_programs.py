"""A program for scikit-learn's five classes gives the same answers after a change of import."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn import linear_model
from sklearn.metrics import f1_score, make_scorer
from sklearn.multiclass import OneVsRestClassifier

import riata
from riata import LogisticRegression, LogisticRegressionCV
from tests.estimators.losses.outcomes import (
    AMOUNTS,
    BINARY,
    COUNTS,
    THREE_LABELS,
    TWO_LABELS,
    WEIGHTS,
    X,
)

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

FIVE = (
    *("LogisticRegression", "LogisticRegressionCV"),
    *("PoissonRegressor", "GammaRegressor", "TweedieRegressor"),
)
NEWTON = {"solver": "newton-cholesky", "tol": 1e-12}
SAGA = {"solver": "saga", "tol": 1e-11, "max_iter": 100_000, "random_state": 0}
ARGUMENTS = linear_model.LogisticRegression().get_params().keys()
# 1.7 reads l1_ratio only with this penalty, and 1.10 has no such argument.
MIXED = {"penalty": "elasticnet"} if "penalty" in ARGUMENTS else {}
each_y = pytest.mark.parametrize("y", [TWO_LABELS, THREE_LABELS], ids=["two", "three"])


def both(name, options, y, weights=None):
    """Return Riata's fit and scikit-learn's, if the installed version takes these arguments."""
    theirs = getattr(linear_model, name)
    if missing := options.keys() - theirs().get_params().keys():
        pytest.skip(f"this scikit-learn has no argument {missing}")
    with warnings.catch_warnings(action="ignore"):
        expected = theirs(**options).fit(X, y, weights)
    return getattr(riata, name)(**options).fit(X, y, weights), expected


def assert_same(found, expected, name, atol=1e-6):
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        found, expected = list(found.values()), list(expected.values())
    assert np.shape(found) == np.shape(expected), name
    assert_allclose(found, expected, rtol=0, atol=atol, err_msg=name)


def assert_same_classifier(ours, theirs, y):
    assert_array_equal(ours.classes_, theirs.classes_)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    for name in ("coef_", "intercept_"):
        assert_same(getattr(ours, name), getattr(theirs, name), name)
    for name in ("decision_function", "predict_proba", "predict_log_proba"):
        assert_same(getattr(ours, name)(X), getattr(theirs, name)(X), name, 1e-5)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    scores = (each.score(X, y, sample_weight=WEIGHTS) for each in (ours, theirs))
    assert_same(*scores, "score")


@each_y
@pytest.mark.parametrize(
    "options",
    [
        NEWTON,
        NEWTON | {"C": 0.05, "fit_intercept": False},
        NEWTON | {"alpha": 20.0},
        NEWTON | {"C": np.inf},
        NEWTON | {"penalty": None},
        NEWTON | {"class_weight": "balanced"},
        NEWTON | {"multi_class": "ovr", "class_weight": "balanced"},
        NEWTON | {"multi_class": "multinomial", "C": 0.1},
        SAGA | {"penalty": "l1", "C": 0.1},
        SAGA | MIXED | {"l1_ratio": 0.4, "C": 0.1},
    ],
    ids=str,
)
def test_logistic_regression_agrees(options, y):
    assert_same_classifier(*both("LogisticRegression", options, y, WEIGHTS), y)


def test_class_weights_multiply_the_rows_weights():
    options = NEWTON | {"class_weight": {"low": 3, "top": 0.5}}
    assert_same_classifier(
        *both("LogisticRegression", options, THREE_LABELS, WEIGHTS), THREE_LABELS
    )


@each_y
@pytest.mark.parametrize(
    "options",
    [
        NEWTON,
        NEWTON | {"Cs": [1, 0.01, 0.1], "scoring": "neg_log_loss"},
        pytest.param(
            NEWTON | {"Cs": 3, "scoring": "neg_log_loss", "class_weight": "balanced"},
            marks=pytest.mark.skipif("alpha" in ARGUMENTS, reason="1.10 weighs scores by class"),
        ),
        NEWTON | {"alphas": [1, 100, 10], "scoring": "neg_log_loss", "refit": False},
        NEWTON | {"Cs": 4, "scoring": "balanced_accuracy", "fit_intercept": False, "cv": 3},
        NEWTON | {"Cs": 4, "scoring": "neg_log_loss", "refit": False},
        NEWTON | {"Cs": 4, "scoring": "neg_log_loss", "multi_class": "ovr"},
        NEWTON | {"Cs": 4, "use_legacy_attributes": True},
        NEWTON | {"Cs": 4, "use_legacy_attributes": False},
        SAGA | MIXED | {"Cs": [0.1, 0.3, 1], "l1_ratios": [0.2, 0.8], "cv": 4},
        SAGA
        | {"Cs": [0.1, 0.3, 1], "l1_ratios": np.array([0.2, 0.8]), "cv": 4, "refit": False}
        | {"use_legacy_attributes": False},
    ],
    ids=str,
)
def test_logistic_regression_cv_agrees(options, y):
    ours, theirs = both("LogisticRegressionCV", options, y)
    assert_same_classifier(ours, theirs, y)
    for name in ("C_", "Cs_", "alpha_", "alphas_", "scores_", "coefs_paths_"):
        if hasattr(theirs, name):
            assert_same(getattr(ours, name), getattr(theirs, name), name, 1e-5)
    for name in ("l1_ratio_", "l1_ratios_"):
        expected = np.nan_to_num(np.array(getattr(theirs, name), dtype=float))
        assert_same(getattr(ours, name), expected, name)


@pytest.mark.parametrize("scoring", ["f1", "average_precision", make_scorer(f1_score)], ids=str)
def test_a_metric_with_a_positive_class_takes_the_last_label(scoring):
    by_text, by_number = (
        LogisticRegressionCV(Cs=3, scoring=scoring, use_legacy_attributes=False).fit(X, y)
        for y in (TWO_LABELS, BINARY)
    )
    assert_array_equal(by_text.scores_, by_number.scores_)
    assert by_text.score(X, TWO_LABELS) == by_number.score(X, BINARY)


@pytest.mark.parametrize(
    ("name", "options", "y"),
    [
        ("PoissonRegressor", {}, COUNTS),
        ("PoissonRegressor", {"alpha": 0, "fit_intercept": False}, COUNTS),
        ("PoissonRegressor", {"alpha": 0.1, "l1_ratio": 0.5, "solver": "newton-cd"}, COUNTS),
        ("GammaRegressor", {"alpha": 0.1}, AMOUNTS),
        ("TweedieRegressor", {}, AMOUNTS),
        ("TweedieRegressor", {"power": 1.5}, COUNTS),
        ("TweedieRegressor", {"power": 3, "alpha": 0.01}, AMOUNTS),
        ("TweedieRegressor", {"power": 0.5}, COUNTS),
        ("TweedieRegressor", {"power": -1}, AMOUNTS),
        ("TweedieRegressor", {"link": "log"}, AMOUNTS),
        ("TweedieRegressor", {"power": 1, "link": "identity"}, AMOUNTS),
        ("TweedieRegressor", {"power": 2, "link": "identity"}, AMOUNTS),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else str(value),
)
def test_the_regressors_agree(name, options, y):
    ours, theirs = both(name, NEWTON | options, y, WEIGHTS)
    for attribute in ("coef_", "intercept_"):
        assert_same(getattr(ours, attribute), getattr(theirs, attribute), attribute)
    assert_same(ours.predict(X), theirs.predict(X), "predict", 1e-5)
    scores = (each.score(X[:50], y[:50], WEIGHTS[:50]) for each in (ours, theirs))
    assert_same(*scores, "score")
    assert isinstance(ours.n_iter_, int)


@pytest.mark.parametrize("name", FIVE)
@pytest.mark.filterwarnings("error")
def test_the_installed_defaults_give_the_optimum_and_no_warning(name):
    kind, y = getattr(riata, name), TWO_LABELS if "Logistic" in name else AMOUNTS
    carried = kind(**getattr(linear_model, name)().get_params())
    assert_array_equal(carried.fit(X, y).coef_, kind().fit(X, y).coef_)


@pytest.mark.parametrize(
    "solver",
    ["lbfgs", "liblinear", "newton-cg", "newton-cholesky", "newton-cd", "newton-cd-gram", "saga"],
)
@pytest.mark.filterwarnings("error")
def test_every_solver_name_gives_the_optimum_whatever_its_limits(solver):
    ignored = {"dual": True, "intercept_scaling": 5, "n_jobs": -1, "verbose": 1}
    model = LogisticRegression("l1", solver=solver, max_iter=1, tol=0.1, **ignored)
    expected = LogisticRegression(l1_ratio=1).fit(X, BINARY).coef_
    assert_array_equal(model.fit(X, BINARY).coef_, expected)


@pytest.mark.parametrize("options", [{"solver": "liblinear"}, {"multi_class": "ovr"}], ids=str)
def test_one_against_the_rest_is_a_binary_fit_for_each_class(options):
    ours = LogisticRegression(**options).fit(X, THREE_LABELS)
    theirs = OneVsRestClassifier(linear_model.LogisticRegression(**NEWTON)).fit(X, THREE_LABELS)
    assert_same(ours.predict_proba(X), theirs.predict_proba(X), "predict_proba")
    assert ours.n_iter_.shape == ours.dual_gap_.shape == (3,)


def test_one_against_the_rest_chooses_a_strength_for_each_class():
    options = {"scoring": "neg_brier_score", "Cs": 5, "use_legacy_attributes": True}
    folds = [(np.arange(80), np.arange(80, 120))]
    model = LogisticRegressionCV(multi_class="ovr", cv=iter(folds), **options).fit(X, THREE_LABELS)
    for place, label in enumerate(model.classes_):
        alone = LogisticRegressionCV(cv=folds, **options).fit(X, label == THREE_LABELS)
        assert model.C_[place] == alone.C_[0]
        assert_allclose(model.coef_[place], alone.coef_[0])
        assert_allclose(model.scores_[label], alone.scores_[True])


def test_a_multinomial_ridge_of_two_classes_is_the_binary_one_at_twice_the_C():
    softmax = LogisticRegression(C=0.1, multi_class="multinomial").fit(X, BINARY)
    binary = LogisticRegression(C=0.2).fit(X, BINARY)
    assert_same(2 * softmax.coef_, binary.coef_, "coef_")
    assert_same(softmax.predict_proba(X), binary.predict_proba(X), "predict_proba")


def test_alpha_is_one_over_C():
    assert_array_equal(
        *(LogisticRegression(**o).fit(X, BINARY).coef_ for o in ({"alpha": 4}, {"C": 0.25}))
    )
    by_alpha, by_C = (
        LogisticRegressionCV(**grid).fit(X, BINARY)
        for grid in ({"alphas": [0, 8, 2]}, {"Cs": [np.inf, 0.125, 0.5]})
    )
    for name in ("Cs_", "alphas_", "C_", "alpha_", "coef_"):
        assert_array_equal(getattr(by_alpha, name), getattr(by_C, name))


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (LogisticRegression(warm_start=True), BINARY),
        (LogisticRegression(warm_start=True), THREE_LABELS),
        (LogisticRegression(warm_start=True, multi_class="ovr"), THREE_LABELS),
        (riata.PoissonRegressor(warm_start=True), COUNTS),
    ],
)
def test_a_warm_start_reaches_the_same_optimum_sooner(model, y):
    coefs, steps = model.fit(X, y).coef_, np.sum(model.n_iter_)
    assert_same(model.fit(X, y).coef_, coefs, "coef_")
    assert np.sum(model.n_iter_) < steps
    assert model.fit(X[:, :2], y).coef_.shape[-1] == 2


@each_y
def test_sparse_coefficients_predict_the_same(y):
    model = LogisticRegression(l1_ratio=1, C=0.1).fit(X, y)
    coefs, expected = model.coef_, model.predict_proba(X)
    assert sparse.issparse(model.sparsify().coef_)
    assert_array_equal(model.predict_proba(X), expected)
    assert_array_equal(model.densify().coef_, coefs)


def test_coefficients_that_are_set_by_hand_predict():
    model = LogisticRegression()
    model.coef_, model.intercept_ = np.array([[1, 0, 2, 0]]), np.array([-1.0])
    model.classes_ = np.array(["a", "b"])
    assert_allclose(model.predict_proba(X)[:, 1], special.expit(X[:, 0] + 2 * X[:, 2] - 1))


def test_a_penalty_that_overrules_l1_ratio_says_so():
    with pytest.warns(UserWarning, match="penalty='l2' overrules l1_ratio"):
        model = LogisticRegression("l2", l1_ratio=0.5).fit(X, BINARY)
    assert_array_equal(model.coef_, LogisticRegression().fit(X, BINARY).coef_)
