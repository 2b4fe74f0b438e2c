"""Labels, rare classes, extreme values and the descent solvers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from riata import GLM, LogisticRegression, LogisticRegressionCV
from riata.solvers import GradientDescent
from tests.estimators.losses.outcomes import BINARY, FOLDS, THREE_LABELS, TWO_LABELS, WEIGHTS, X

LINE = np.array([[-2.0], [-1], [1], [2]])


def test_the_last_label_in_sorted_order_is_modelled():
    model = LogisticRegression().fit(LINE, ["good", "good", "bad", "bad"])
    assert model.classes_.tolist() == ["bad", "good"]
    assert model.coef_[0, 0] == pytest.approx(-1.0066, abs=5e-5)
    assert model.predict(LINE).tolist() == ["good", "good", "bad", "bad"]


def test_renaming_labels_only_permutes_the_probabilities():
    renamed = pd.Series(THREE_LABELS).map({"low": 30, "mid": 10, "top": 20})
    first, second = (LogisticRegression().fit(X, y) for y in (THREE_LABELS, renamed))
    assert_allclose(first.predict_proba(X)[:, [1, 2, 0]], second.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize(
    "y",
    [
        TWO_LABELS.tolist(),
        pd.Series(TWO_LABELS, dtype="category"),
        pd.Series(TWO_LABELS, dtype="string"),
        pl.Series(TWO_LABELS),
        pd.Series(BINARY, dtype="Int64"),
        BINARY.astype(bool),
        2.0 * BINARY - 1,
    ],
    ids=lambda y: f"{type(y).__name__}-{getattr(y, 'dtype', '')}",
)
def test_labels_of_any_kind_give_the_same_fit_and_come_back(y):
    model, plain = LogisticRegression().fit(X, y), LogisticRegression().fit(X, BINARY)
    assert_array_equal(model.coef_, plain.coef_)
    assert_array_equal(model.predict(X) == np.asarray(y), plain.predict(X) == BINARY)
    assert model.score(X, y) == plain.score(X, BINARY)


@pytest.mark.parametrize("model", [LogisticRegression(), LogisticRegressionCV(), GLM("logistic")])
def test_one_class_is_refused(model):
    with pytest.raises(ValueError, match="only one class"):
        model.fit(X, np.ones(len(X)))


def test_a_column_for_each_class_is_refused_with_the_way_out():
    with pytest.raises(ValueError, match=r"y\.argmax\(axis=1\)"):
        LogisticRegression().fit(X, np.eye(2)[BINARY])


def test_separation_with_no_penalty_is_named():
    with pytest.warns(ConvergenceWarning, match="separation"):
        model = LogisticRegression(C=np.inf).fit(LINE, [0, 0, 1, 1])
    assert not model.converged_


@pytest.mark.parametrize("common", [TWO_LABELS, np.full(len(X), "no")], ids=["three", "two"])
@pytest.mark.parametrize("scoring", ["accuracy", "deviance", "f1_micro"])
def test_a_class_of_one_row_is_named_once_and_every_score_is_finite(common, scoring):
    y = np.append(common[1:], "rare")
    model = LogisticRegressionCV(Cs=3, scoring=scoring, use_legacy_attributes=False)
    with pytest.warns(UserWarning, match="no rows of the class 'rare'") as caught:
        model.fit(X, y)
    assert sum("class" in str(each.message) for each in caught) == 1
    assert np.isfinite(model.scores_).all()
    assert np.isfinite(model.coefs_paths_).all()
    assert model.predict_proba(X).shape[1] == len(set(y))


@pytest.mark.parametrize("y", [TWO_LABELS, THREE_LABELS], ids=["two", "three"])
@pytest.mark.parametrize("scoring", ["accuracy", "deviance", "roc_auc_ovr"])
def test_whole_weights_with_balanced_classes_act_as_repeats(y, scoring):
    rows = np.repeat(np.arange(len(X)), WEIGHTS.astype(int))
    folds = [[np.flatnonzero(np.isin(rows, side)) for side in pair] for pair in FOLDS]
    options = {"class_weight": "balanced", "scoring": scoring, "use_legacy_attributes": False}
    weighted = LogisticRegressionCV(Cs=4, cv=FOLDS, **options).fit(X, y, WEIGHTS)
    repeated = LogisticRegressionCV(Cs=4, cv=folds, **options).fit(X[rows], y[rows])
    assert weighted.C_ == repeated.C_
    assert_allclose(weighted.scores_, repeated.scores_, atol=1e-7)
    assert_allclose(weighted.coef_, repeated.coef_, atol=1e-7)


@pytest.mark.parametrize(
    ("y", "options"), [(BINARY, {}), (THREE_LABELS, {}), (THREE_LABELS, {"multi_class": "ovr"})]
)
@pytest.mark.filterwarnings("error")
def test_linear_values_of_800_give_probabilities(y, options):
    model = LogisticRegression(**options).fit(X, y)
    far = np.outer([-800, 800], model.coef_[-1]) / (model.coef_[-1] ** 2).sum()
    probabilities, logs = model.predict_proba(far), model.predict_log_proba(far)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert_allclose(probabilities.sum(axis=1), 1)
    assert -np.inf < logs.min() < -790


def test_glm_predicts_the_probability_of_a_one():
    glm = GLM("logistic", 0.02, 0.5).fit(X, BINARY)
    classifier = LogisticRegression(alpha=0.02 * len(X), l1_ratio=0.5).fit(X, BINARY)
    assert_allclose(glm.predict(X), classifier.predict_proba(X)[:, 1], atol=1e-7)


@pytest.mark.parametrize("solver", ["gd", "minibatch", "sgd"])
def test_a_descent_reaches_the_optimum_and_keeps_its_history(solver):
    exact = LogisticRegression(C=0.5).fit(X, TWO_LABELS)
    model = LogisticRegression(C=0.5, solver=solver, tol=1e-14).fit(X, TWO_LABELS)
    assert_allclose(model.coef_, exact.coef_, atol=1e-6)
    log_loss = -exact.predict_log_proba(X)[np.arange(len(X)), BINARY].sum()
    assert model.loss_history_[-1] == pytest.approx((log_loss + (exact.coef_**2).sum()) / len(X))
    assert not hasattr(model.set_params(solver="auto").fit(X, BINARY), "loss_history_")


def test_max_iter_caps_a_descent():
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        model = LogisticRegression(solver=GradientDescent(0.1), max_iter=3).fit(X, BINARY)
    assert len(model.loss_history_) == model.n_iter_[0] == 3


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LogisticRegression(C=0), "C must be a number above 0"),
        (LogisticRegression(C=2, alpha=2), "give only one"),
        (LogisticRegression(alpha=-1), "alpha must be finite and 0 or more"),
        (LogisticRegression(alpha=[1, 2]), "alpha must be one number"),
        (LogisticRegression("l3"), "penalty must be one of"),
        (LogisticRegression("elasticnet", l1_ratio=None), "needs an l1_ratio"),
        (LogisticRegression(l1_ratio=2), "l1_ratio must be a number from 0 to 1"),
        (LogisticRegression(solver="adam"), "solver must be one of"),
        (LogisticRegression(solver="gd"), "squared and logistic losses only"),
        (LogisticRegression(max_iter=1.5), "max_iter must be"),
        (LogisticRegression(class_weight={"lo": 2}), "class_weight names 'lo'"),
        (LogisticRegressionCV(Cs=0), "Cs must be a list, or a count from 1"),
        (LogisticRegressionCV(Cs=[1, -1]), "list of numbers above 0"),
        (LogisticRegressionCV(Cs=3, alphas=3), "give only one"),
        (LogisticRegressionCV(penalty="elasticnet"), "needs l1_ratios"),
        (LogisticRegressionCV(penalty=None), "nothing to choose"),
        (LogisticRegressionCV(solver="sgd"), "needs an exact solver"),
        (LogisticRegressionCV(refit=False, cv="loo"), "refit=False"),
        (LogisticRegressionCV(scoring="roc_auc"), "roc_auc_ovr"),
        (LogisticRegressionCV(scoring="auc"), "scoring must be one of deviance"),
        (LogisticRegressionCV(use_legacy_attributes="yes"), "must be True or False"),
        (GLM("multinomial"), "use LogisticRegression"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_argument_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, THREE_LABELS)


def test_glm_refuses_labels_other_than_0_and_1():
    with pytest.raises(ValueError, match="a y of 0 and 1, but it has 1, 2"):
        GLM("logistic").fit(X, BINARY + 1)
    with pytest.raises(ValueError, match="not among the fit's classes"):
        GLM("logistic").fit(X, BINARY).score(X, BINARY + 1)
