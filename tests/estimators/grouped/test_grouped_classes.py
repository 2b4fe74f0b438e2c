"""`grouped=True` makes the classes of a logistic regression share their columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

from riata import LogisticRegression, LogisticRegressionCV
from riata.losses import Multinomial
from tests.estimators.losses.outcomes import BINARY, FOLDS, THREE_LABELS, X

GROUPED = {"l1_ratio": 1, "grouped": True}


def test_each_column_meets_the_optimality_conditions_of_one_group():
    model = LogisticRegression(alpha=12, **GROUPED).fit(X, THREE_LABELS)
    pulls = ((THREE_LABELS[:, None] == model.classes_) - model.predict_proba(X)).T @ X
    norms = np.linalg.norm(model.coef_, axis=0)
    kept = norms > 0
    assert 0 < kept.sum() < 4
    assert_allclose(pulls[:, kept], 12 * model.coef_[:, kept] / norms[kept], atol=12e-6)
    assert (np.linalg.norm(pulls[:, ~kept], axis=0) <= 12).all()


def test_the_fit_of_race_is_that_of_glmnet(data_dir):
    table = pd.read_csv(data_dir / "tables" / "birthwt.csv")
    model = LogisticRegression(alpha=0.05 * len(table), l1_ratio=0.5, standardize=True)
    columns = ["age", "lwt", "smoke", "ptl", "ht", "ui"]
    model.set_params(grouped=True).fit(table[columns], table["race"])
    first = [0.045284, 0.00133907, 0.713165, -0.0415507, -0.0589523, -0.0226493]
    assert_allclose(model.coef_[0], first, rtol=2e-5)
    assert_allclose(model.intercept_, [-0.890991, -1.37259, 2.26358], rtol=1e-5)


@pytest.mark.parametrize("scoring", ["neg_log_loss", "f1_macro"])
def test_the_search_fits_the_grouped_model_on_each_fold(scoring):
    Cs, options = [0.1, 0.3, 3.0], {"cv": FOLDS, "scoring": scoring}
    found = LogisticRegressionCV(
        Cs=Cs, l1_ratios=[1], grouped=True, use_legacy_attributes=False, **options
    ).fit(X, THREE_LABELS)
    expected = GridSearchCV(LogisticRegression(**GROUPED), {"C": Cs}, **options)
    scores = expected.fit(X, THREE_LABELS).cv_results_["mean_test_score"]
    assert_allclose(found.scores_.mean(axis=0)[0], scores, rtol=1e-6)
    assert_allclose(found.coef_, expected.best_estimator_.coef_, atol=1e-5)
    assert found.path_.loss == Multinomial(grouped=True)


@pytest.mark.parametrize("multi_class", ["auto", "ovr"])
def test_two_classes_share_their_columns_already(multi_class):
    model = LogisticRegression(C=0.1, l1_ratio=1, multi_class=multi_class)
    plain = model.fit(X, BINARY).coef_
    assert_array_equal(model.set_params(grouped=True).fit(X, BINARY).coef_, plain)


def test_two_classes_take_the_group_weights_that_three_do():
    weights = [1, 0, 2, 1]
    found = LogisticRegression(C=0.1, group_weights=weights, **GROUPED).fit(X, BINARY)
    expected = LogisticRegression(C=0.1, l1_ratio=1, penalty_factor=weights).fit(X, BINARY)
    assert_allclose(found.coef_, expected.coef_, atol=1e-6)


def test_a_multinomial_fit_of_two_classes_penalises_the_norm_of_both():
    """The classes have w and -w, of norm sqrt(2) |w|, and the log odds have 2 w."""
    both = LogisticRegression(alpha=8, multi_class="multinomial", **GROUPED).fit(X, BINARY)
    odds = LogisticRegression(alpha=8 / np.sqrt(2), l1_ratio=1).fit(X, BINARY)
    assert_allclose(2 * both.coef_, odds.coef_, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"multi_class": "ovr"}, "each class by itself"),
        ({"solver": "liblinear"}, "each class by itself"),
        ({"bounds": (0, None)}, "cannot be used with groups"),
        ({"grouped": "yes"}, "grouped must be True or False"),
    ],
    ids=str,
)
def test_what_cannot_share_columns_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        LogisticRegression(**GROUPED | options).fit(X, THREE_LABELS)


@pytest.mark.parametrize("kind", [LogisticRegression, LogisticRegressionCV])
def test_the_default_ridge_says_that_it_selects_nothing(kind):
    with pytest.warns(UserWarning, match="grouped=True selects nothing"):
        model = kind(grouped=True).fit(X, THREE_LABELS)
    assert_allclose(model.coef_, kind().fit(X, THREE_LABELS).coef_, atol=1e-6)
