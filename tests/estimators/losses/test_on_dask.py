"""Dask input gives the answers of the same rows in memory, for every loss that sums over rows."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from riata import GLM, GLMCV, CoxRegressor, LogisticRegression, LogisticRegressionCV
from riata.losses import Huber
from tests.estimators.losses.outcomes import (
    BINARY,
    COUNTS,
    NUMBERS,
    OFFSET,
    SURVIVAL,
    THREE_LABELS,
    TWO_LABELS,
    WEIGHTS,
    X,
)

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

LAZY = da.from_array(X, ((70, 0, 50), (3, 1)))
PLAIN = {"Cs": 3, "cv": 3, "use_legacy_attributes": False}


def refusing_to_compute():
    def scheduler(*_, **__):
        raise AssertionError("A lazy result was computed.")

    return dask.config.set(scheduler=scheduler)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (LogisticRegression(class_weight="balanced"), TWO_LABELS),
        (LogisticRegression(l1_ratio=0.5), THREE_LABELS),
        (LogisticRegressionCV(**PLAIN), TWO_LABELS),
        (LogisticRegressionCV(scoring="neg_log_loss", **PLAIN), THREE_LABELS),
    ],
)
def test_a_classifier_fits_predicts_lazily_and_scores(model, y):
    labels = da.from_array(y, 50)
    found, expected = clone(model).fit(LAZY, labels, WEIGHTS), clone(model).fit(X, y, WEIGHTS)
    assert_allclose(found.coef_, expected.coef_, atol=1e-6)
    assert_allclose(getattr(found, "scores_", 0), getattr(expected, "scores_", 0), atol=1e-6)
    with refusing_to_compute():
        classes, probabilities = found.predict(LAZY), found.predict_proba(LAZY)
    assert classes.dtype == y.dtype
    assert_array_equal(classes.compute(), expected.predict(X))
    assert_allclose(probabilities.compute(), expected.predict_proba(X), atol=1e-6)
    assert found.score(LAZY, labels, WEIGHTS) == pytest.approx(expected.score(X, y, WEIGHTS))


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (GLM("poisson"), COUNTS),
        (GLM(Huber(1.0)), NUMBERS),
        (GLMCV(alphas=3), NUMBERS),
        (GLMCV("logistic", alphas=3, cv=3), BINARY),
    ],
)
def test_a_regressor_with_offsets_fits_predicts_lazily_and_scores(model, y):
    lazy_y, offset = da.from_array(y, 50), da.from_array(OFFSET, 45)
    found, expected = clone(model).fit(LAZY, lazy_y, offset=offset), model.fit(X, y, offset=OFFSET)
    assert_allclose(getattr(found, "scores_", 0), getattr(expected, "scores_", 0), atol=1e-6)
    with refusing_to_compute():
        means = found.predict(LAZY, offset)
    assert_allclose(means.compute(), expected.predict(X, OFFSET), atol=1e-5)
    score = expected.score(X, y, offset=OFFSET)
    assert found.score(LAZY, lazy_y, offset=offset) == pytest.approx(score)
    assert found.score(X, lazy_y, offset=offset) == pytest.approx(score)


def test_a_frame_keeps_its_names_and_an_unseen_label_is_a_mistake():
    table = dd.from_pandas(pd.DataFrame(X, columns=list("abcd")).assign(y=BINARY), 2)
    rows, plain = table[list("abcd")], LogisticRegression().fit(X, BINARY)
    model = LogisticRegression().fit(rows, table.y)
    assert list(model.feature_names_in_) == list("abcd")
    assert_array_equal(model.predict(rows).compute(), plain.predict(X))
    assert_allclose(model.predict_proba(rows).compute(), plain.predict_proba(X), atol=1e-6)
    assert model.score(rows, 2 * table.y) == pytest.approx(plain.score(X, 2 * BINARY))


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (CoxRegressor(), SURVIVAL, "needs its rows in memory"),
        (LogisticRegression(multi_class="ovr"), THREE_LABELS, "needs the rows in memory"),
        (LogisticRegressionCV(scoring="roc_auc"), BINARY, "scoring must be one of"),
        (GLMCV(cv="loo"), NUMBERS, "needs rows in memory"),
        (GLMCV("poisson", cv="loo"), COUNTS, "needs rows in memory"),
    ],
)
def test_what_needs_the_rows_says_so(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(LAZY, y)
