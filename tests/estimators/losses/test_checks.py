"""The estimators of every loss work inside scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import get_scorer
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from riata import (
    GLM,
    GLMCV,
    CoxRegressor,
    CoxRegressorCV,
    GammaRegressor,
    LogisticRegression,
    LogisticRegressionCV,
    PoissonRegressor,
    TweedieRegressor,
)
from tests.estimators.losses.outcomes import (
    AMOUNTS,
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


def as_survival(y):
    """The checks make a y of numbers, which here are the times of events."""
    if y is None:
        return None
    times = np.abs(np.asarray(y, dtype=float)).ravel()
    return np.column_stack([times, np.ones(len(times))])


class CoxOnTimes(CoxRegressor):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, as_survival(y), sample_weight)

    def score(self, X, y):
        return super().score(X, as_survival(y))


class CoxCVOnTimes(CoxRegressorCV):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, as_survival(y), sample_weight)

    def score(self, X, y):
        return super().score(X, as_survival(y))


CHECKED = [
    LogisticRegression(),
    LogisticRegressionCV(Cs=[0.1, 10], cv=3),
    PoissonRegressor(),
    GammaRegressor(),
    TweedieRegressor(),
    GLM(),
    GLM("huber", l1_ratio=0.5),
    GLMCV(alphas=3, cv=3),
    GLMCV("poisson", l1_ratio=0.5, alphas=3, eps=0.05, cv=3),
    CoxOnTimes(l1_ratio=0.5),
    CoxCVOnTimes(l1_ratio=0.5, alphas=3, eps=0.05, cv=3),
]
CASES = [
    (LogisticRegression(), BINARY),
    (LogisticRegression(l1_ratio=0.5), THREE_LABELS),
    (LogisticRegressionCV(Cs=3), THREE_LABELS),
    (PoissonRegressor(), COUNTS),
    (GammaRegressor(), AMOUNTS),
    (TweedieRegressor(power=3), AMOUNTS),
    (GLM("huber"), NUMBERS),
    (GLMCV("logistic", alphas=5), BINARY),
    (CoxRegressor(), SURVIVAL),
    (CoxRegressorCV(alphas=5), SURVIVAL),
]
each_case = pytest.mark.parametrize(("model", "y"), CASES, ids=[repr(m) for m, _ in CASES])


@pytest.mark.filterwarnings("ignore:Some folds")
@parametrize_with_checks(CHECKED)
def test_estimators_pass_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", CHECKED, ids=repr)
def test_column_names_are_checked_as_scikit_learn_expects(model):
    check_dataframe_column_names_consistency(type(model).__name__, model)


@each_case
def test_a_pickled_model_has_converged_and_scores_the_same(model, y):
    fitted = clone(model).fit(X, y)
    restored = pickle.loads(pickle.dumps(fitted))
    assert restored.converged_
    assert restored.score(X, y) == fitted.score(X, y)
    assert np.isnan(restored.dual_gap_) == isinstance(model, TweedieRegressor)


@each_case
def test_frames_and_sparse_matrices_give_the_fit_of_arrays(model, y):
    expected = clone(model).fit(X, y)
    for rows, target in ((pd.DataFrame(X), pd.DataFrame(y).squeeze()), (sparse.csr_array(X), y)):
        found = clone(model).fit(rows, target)
        assert_allclose(found.coef_, expected.coef_, atol=1e-6)
        assert found.score(rows, target) == pytest.approx(expected.score(X, y))


@each_case
def test_a_fit_that_fails_leaves_the_model_as_it_was(model, y):
    model, bad = clone(model), np.full((len(X), 7), np.nan)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad, y)
    with pytest.raises(NotFittedError):
        model.score(X, y)
    before = model.fit(X, y).predict(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad, y)
    assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize(("model", "y"), [CASES[place] for place in (0, 1, 3, 8)])
def test_standardize_equals_a_pipeline_with_a_scaler(model, y):
    uneven = X * [1, 100, 0.01, 5]
    scaler, plain = make_pipeline(StandardScaler(), clone(model)).fit(uneven, y)
    direct = clone(model).set_params(standardize=True).fit(uneven, y)
    assert_allclose(direct.coef_ * scaler.scale_, plain.coef_, atol=1e-6)


@each_case
def test_bounds_and_penalty_factors_reach_the_fit(model, y):
    options = {"bounds": (None, 0.05), "penalty_factor": [0, 1, np.inf, 1]}
    coefs = np.atleast_2d(clone(model).set_params(**options).fit(X, y).coef_)
    assert coefs.max() == 0.05
    assert not coefs[:, 2].any()


@pytest.mark.parametrize("options", [{"l1_ratio": 1}, {"penalty": "l1"}], ids=str)
def test_select_from_model_keeps_the_non_zero_columns(options):
    selector = SelectFromModel(LogisticRegression(C=0.1, **options), threshold=1e-5).fit(X, BINARY)
    assert_array_equal(selector.get_support(), selector.estimator_.coef_[0] != 0)
    assert 0 < selector.get_support().sum() < 4


def test_offsets_are_routed_to_fit_and_score():
    expected = [
        PoissonRegressor()
        .fit(X[train], COUNTS[train], offset=OFFSET[train])
        .score(X[test], COUNTS[test], offset=OFFSET[test])
        for train, test in FOLDS
    ]
    with config_context(enable_metadata_routing=True):
        model = PoissonRegressor().set_fit_request(offset=True).set_score_request(offset=True)
        found = cross_val_score(model, X, COUNTS, cv=FOLDS, params={"offset": OFFSET})
    assert_allclose(found, expected)


def test_groups_and_offsets_are_routed_through_a_pipeline():
    model = GLMCV("poisson", alphas=5, cv=GroupKFold(3))
    expected = clone(model).fit(X, COUNTS, groups=GROUPS, offset=OFFSET).scores_
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(model.set_fit_request(offset=True))
        assert_allclose(pipeline.fit(X, COUNTS, groups=GROUPS, offset=OFFSET)[0].scores_, expected)


@pytest.mark.parametrize("wanted", [True, False])
def test_weights_are_routed_to_a_scorer_only_if_it_asks(wanted):
    with config_context(enable_metadata_routing=True):
        scorer = get_scorer("accuracy").set_score_request(sample_weight=wanted)
        model = LogisticRegressionCV(Cs=[1.0], scoring=scorer).fit(X, BINARY, WEIGHTS)
        found = model.score(X, BINARY, sample_weight=WEIGHTS)
    right = model.predict(X) == BINARY
    assert found == pytest.approx(np.average(right, weights=WEIGHTS if wanted else None))
