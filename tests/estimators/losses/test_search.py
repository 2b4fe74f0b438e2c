"""Folds, scores and choices, against refitting by hand."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedGroupKFold, StratifiedKFold

from riata import GLM, GLMCV, CoxRegressorCV, ElasticNetCV, LogisticRegressionCV
from tests.estimators.losses.outcomes import (
    BINARY,
    COUNTS,
    FOLDS,
    GROUPS,
    NUMBERS,
    OFFSET,
    SURVIVAL,
    THREE_LABELS,
    WEIGHTS,
    X,
)

ALPHAS = [5.0, 0.05, 0.005]  # The first leaves no column, so that without offsets all rows tie.


def negated(metric, factor=1):
    return lambda y, means, **weights: -factor * metric(y, means, **weights)


def of_classes(metric):
    return lambda y, means, **weights: metric(y, means > 0.5, **weights)


def mean_prediction(model, rows, _y, sample_weight=None):
    return np.average(model.predict(rows), weights=sample_weight)


SCORINGS = [
    ("logistic", BINARY, "deviance", negated(metrics.log_loss, 2)),
    ("logistic", BINARY, "neg_log_loss", negated(metrics.log_loss)),
    ("logistic", BINARY, "accuracy", of_classes(metrics.accuracy_score)),
    ("logistic", BINARY, "roc_auc", metrics.roc_auc_score),
    ("logistic", BINARY, "f1", of_classes(metrics.f1_score)),
    ("logistic", BINARY, "neg_brier_score", negated(metrics.brier_score_loss)),
    ("logistic", BINARY, "neg_mean_absolute_error", negated(metrics.mean_absolute_error)),
    ("poisson", COUNTS, "deviance", negated(metrics.mean_poisson_deviance)),
    ("poisson", COUNTS, "neg_mean_poisson_deviance", negated(metrics.mean_poisson_deviance)),
    (
        "poisson",
        COUNTS,
        mean_prediction,
        lambda _, m, sample_weight: np.average(m, 0, sample_weight),
    ),
    ("squared", NUMBERS, "deviance", negated(metrics.mean_squared_error)),
    ("squared", NUMBERS, "r2", metrics.r2_score),
]
each_scoring = pytest.mark.parametrize(
    ("loss", "y", "scoring", "metric"),
    SCORINGS,
    ids=[f"{loss}-{getattr(name, '__name__', name)}" for loss, _, name, _ in SCORINGS],
)


@each_scoring
@pytest.mark.parametrize("is_plain", [True, False], ids=["plain", "weights-and-offsets"])
def test_scores_are_those_of_refitting_each_fold(loss, y, scoring, metric, is_plain):
    weights = np.ones(len(X)) if is_plain else WEIGHTS * (np.arange(len(X)) % 7 > 0)
    offset = 0 * OFFSET if is_plain else OFFSET
    given = {} if is_plain else {"sample_weight": weights, "offset": offset}
    search = GLMCV(loss, alphas=ALPHAS, cv=FOLDS, scoring=scoring).fit(X, y, **given)

    def refitted(alpha, train, test):
        model = GLM(loss, alpha).fit(X[train], y[train], weights[train], offset=offset[train])
        return metric(y[test], model.predict(X[test], offset[test]), sample_weight=weights[test])

    expected = np.array([[refitted(alpha, *pair) for pair in FOLDS] for alpha in ALPHAS])
    assert_allclose(search.scores_, expected, atol=1e-6)
    assert search.alpha_ == ALPHAS[expected.mean(axis=1).argmax()]
    assert search.best_score_ == pytest.approx(expected.mean(axis=1).max(), abs=1e-6)


@each_scoring
def test_loo_scores_are_near_those_of_refitting_each_row(loss, y, scoring, metric):
    search = GLMCV(loss, alphas=[0.05], cv="loo", scoring=scoring, l1_ratio=0.0)
    search.fit(X, y, WEIGHTS, offset=OFFSET)
    means = left_out_means(loss)
    expected = metric(y, means, sample_weight=WEIGHTS)
    assert search.scores_.shape == (1, 1)
    assert search.best_score_ == pytest.approx(expected, rel=0.02)


@cache
def left_out_means(loss):
    y, rows = next(y for name, y, *_ in SCORINGS if name == loss), np.arange(len(X))
    fits = (GLM(loss, 0.05, 0.0).fit(X, y, WEIGHTS * (rows != row), offset=OFFSET) for row in rows)
    return np.array([fit.predict(X, OFFSET)[row] for row, fit in enumerate(fits)])


@pytest.mark.parametrize("scoring", ["neg_log_loss", "accuracy"])
def test_loo_of_three_classes_scores_as_scikit_learns_scorer_does(scoring):
    own, given = (
        LogisticRegressionCV(Cs=3, cv="loo", scoring=each, use_legacy_attributes=False)
        .fit(pd.DataFrame(X, columns=list("abcd")), THREE_LABELS, WEIGHTS)
        .scores_
        for each in (scoring, metrics.get_scorer(scoring))
    )
    assert own.shape == (1, 1, 3)
    assert_allclose(own, given)


@pytest.mark.parametrize("cv", [KFold(4), "loo", LeaveOneOut()], ids=str)
def test_squared_loss_chooses_as_elastic_net_cv_does(cv):
    options = {"l1_ratio": [0.3, 1.0], "alphas": 8, "cv": cv, "rule": "1se"}
    ours = GLMCV(**options).fit(X[:40], NUMBERS[:40], offset=OFFSET[:40])
    theirs = ElasticNetCV(**options).fit(X[:40], (NUMBERS - OFFSET)[:40])
    for name in ("alpha_", "alpha_min_", "alphas_", "l1_ratio_", "coef_", "intercept_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), err_msg=name)
    assert ours.path_.loss == ours.loss_ == "squared"


def test_the_grid_starts_where_the_offset_says():
    model = GLMCV("poisson", alphas=3, cv=[([0, 2], [1, 3])])
    model.fit([[0], [0], [1], [1]], [1, 2, 3, 6], offset=np.log([1, 1, 2, 2]))
    assert model.alphas_[0] == pytest.approx(0.25)


def test_rows_with_no_exposure_are_hidden_from_a_scorer():
    exposed = (COUNTS > 0) | (np.arange(len(X)) % 2 == 0)
    own, given = (
        GLMCV("poisson", alphas=3, scoring=s) for s in (None, "neg_mean_poisson_deviance")
    )
    for model in (own, given):
        with pytest.warns(UserWarning, match="no exposure"):
            model.fit(X, COUNTS, offset=np.where(exposed, OFFSET, -np.inf))
    assert_allclose(own.scores_, given.scores_)


@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
def test_the_classifiers_count_of_folds_is_scikit_learns_stratified_split(groups):
    splitter = (StratifiedKFold if groups is None else StratifiedGroupKFold)(7)
    model = LogisticRegressionCV(Cs=2, scoring="deviance", use_legacy_attributes=False)
    counted, listed, given = (
        model.set_params(cv=cv).fit(X, THREE_LABELS, groups=groups).scores_
        for cv in (7, list(splitter.split(X, THREE_LABELS, groups)), splitter)
    )
    assert_array_equal(counted, listed)
    assert_array_equal(counted, given)


def held_out_rows(model, y, **given):
    seen = []

    def scoring(_model, rows, _y):
        seen.append(rows.index.tolist())
        return 0.0

    model.set_params(alphas=[0.1], scoring=scoring).fit(pd.DataFrame(X), y, **given)
    return seen


@pytest.mark.parametrize(
    ("model", "y", "kinds"),
    [
        (GLMCV("poisson"), COUNTS, np.ones(len(X))),
        (GLMCV("logistic"), BINARY, BINARY),
        (CoxRegressorCV(), SURVIVAL, SURVIVAL[:, 1]),
    ],
    ids=["counts", "classes", "events"],
)
def test_any_other_count_of_folds_is_shuffled_evenly_and_repeatably(model, y, kinds):
    tests = held_out_rows(model, y)
    assert_array_equal(np.sort(np.concatenate(tests)), np.arange(len(X)))
    assert np.ptp([kinds[test].sum() for test in tests]) <= 1
    assert min(map(np.ptp, tests)) > len(X) / 2
    assert tests == held_out_rows(model.set_params(random_state=0), y)
    assert tests != held_out_rows(model.set_params(random_state=1), y)
    whole_groups = held_out_rows(model, y, groups=GROUPS)
    assert sum(len(set(GROUPS[test])) for test in whole_groups) == len(set(GROUPS))


@pytest.mark.parametrize("scoring", ["deviance", "roc_auc"])
def test_the_second_rule_takes_the_largest_alpha_within_a_standard_error(scoring):
    model = GLMCV("logistic", l1_ratio=[0.1, 1], alphas=20, scoring=scoring, rule="1se")
    model.fit(X, BINARY)
    means = model.scores_.mean(axis=2)
    ratio = [0.1, 1].index(model.l1_ratio_)
    best = means[ratio].argmax()
    assert means[ratio, best] == pytest.approx(means.max())
    floor = means[ratio, best] - model.scores_[ratio, best].std(ddof=1) / np.sqrt(5)
    assert model.alpha_min_ == model.alphas_[ratio, best]
    assert model.alpha_ == model.alpha_1se_ == model.alphas_[ratio][means[ratio] >= floor].max()
    single = GLM("logistic", model.alpha_, model.l1_ratio_).fit(X, BINARY)
    assert_allclose(model.coef_, single.coef_, atol=1e-6)
    assert_array_equal(model.path_.alphas, model.alphas_[ratio])


def test_the_classifier_has_both_rules_as_Cs_and_a_path_of_probabilities():
    model = LogisticRegressionCV(scoring="deviance", rule="1se", use_legacy_attributes=False)
    model.fit(X, THREE_LABELS)
    assert model.C_ == model.C_1se_ == pytest.approx(1 / model.alpha_1se_)
    assert model.C_1se_ < model.C_min_
    place = model.path_.alphas.tolist().index(model.alpha_)
    assert_allclose(model.path_.predict(X)[:, place], model.predict_proba(X))
    expected = -2 * metrics.log_loss(THREE_LABELS, model.predict_proba(X))
    assert model.score(X, THREE_LABELS) == pytest.approx(expected)


def test_a_fold_of_one_class_has_no_auc_and_is_left_out():
    cases = np.flatnonzero(BINARY)[:3]
    folds = [*FOLDS, (np.setdiff1d(np.arange(len(X)), cases), cases)]
    with pytest.warns(UserWarning, match="hold out no rows of the class 0"):
        model = GLMCV("logistic", alphas=5, cv=folds, scoring="roc_auc").fit(X, BINARY)
    assert np.isnan(model.scores_).all(axis=0).tolist() == [False] * 4 + [True]
    assert model.best_score_ == pytest.approx(model.scores_[:, :4].mean(axis=1).max())


def test_a_callable_gets_frames_and_a_model_that_refits_to_itself():
    table, seen = pd.DataFrame(X, columns=list("abcd")), []

    def scoring(model, rows, y):
        seen.append((model, list(rows.columns), type(y)))
        return model.score(rows, y)

    options = {"l1_ratios": [0.5], "standardize": True, "cv": FOLDS[:1], "scoring": scoring}
    LogisticRegressionCV(Cs=[0.2], **options).fit(table, pd.Series(THREE_LABELS))
    ((model, columns, kind),), (train, _) = seen, FOLDS[0]
    assert (columns, kind) == (list("abcd"), pd.Series)
    coefs = model.coef_
    assert_allclose(model.fit(X[train], THREE_LABELS[train]).coef_, coefs, atol=1e-6)


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision"])
def test_a_sparse_X_scores_as_a_dense_one_does(scoring):
    dense, thin = (
        GLMCV("logistic", alphas=ALPHAS, scoring=scoring).fit(rows, BINARY).scores_
        for rows in (X, sparse.csr_array(X))
    )
    assert_allclose(thin, dense)


def test_one_delta_serves_a_huber_search():
    search = GLMCV("huber", alphas=5).fit(X, NUMBERS)
    again = GLMCV(search.loss_, alphas=5).fit(X, NUMBERS)
    assert search.path_.loss == search.loss_
    assert_allclose(search.deviance_path_, again.deviance_path_, rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "y", "label"),
    [
        (GLMCV("poisson", alphas=4), COUNTS, "deviance"),
        (GLMCV(alphas=4, scoring="neg_mean_absolute_error"), NUMBERS, "mean absolute error"),
        (GLMCV("logistic", alphas=4, scoring="roc_auc"), BINARY, "1 - AUC"),
        (GLMCV("logistic", alphas=4, scoring="roc_auc", cv="loo"), BINARY, "deviance"),
        (LogisticRegressionCV(Cs=4), THREE_LABELS, "share misclassified"),
        (CoxRegressorCV(alphas=4, scoring="concordance"), SURVIVAL, "1 - concordance"),
    ],
)
def test_the_plot_names_what_it_draws(model, y, label):
    ax = model.fit(X, y).plot(Figure().subplots())
    assert ax.get_ylabel() == f"held-out {label}"
    assert ax.lines[1].get_xdata()[0] == np.ravel(model.alpha_min_)[0]


@pytest.mark.parametrize(
    ("scoring", "message"),
    [("accuracy", "is for classes"), ("concordance", "is for Cox"), (3, "a name or a callable")],
)
def test_a_scoring_that_does_not_suit_is_refused(scoring, message):
    with pytest.raises(ValueError, match=message):
        GLMCV("poisson", scoring=scoring).fit(X, COUNTS)
