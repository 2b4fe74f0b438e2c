"""`feature_groups` on every estimator that takes it."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import riata
from riata.losses import Tweedie
from tests.estimators.losses import outcomes
from tests.estimators.losses.outcomes import (
    AMOUNTS,
    BINARY,
    COUNTS,
    FOLDS,
    N_ROWS,
    NUMBERS,
    SURVIVAL,
    THREE_LABELS,
    WEIGHTS,
)

X = np.column_stack([outcomes.X, np.random.default_rng(1).normal(size=(N_ROWS, 3))])
NAMES = ["age", "dose", "dose squared", "age squared", "May", "June", "weight"]
LABELS = ["age", "dose", "dose", "age", "month", "month", "weight"]
TARGETS = np.column_stack([NUMBERS, AMOUNTS])
GROUPING = {"feature_groups": LABELS, "group_weights": [1, 0.5, 4, 0], "within_ratio": 0.2}
ALPHA, RATIO = 0.1, 0.8
GIVEN, GRID = {"alpha": ALPHA, "l1_ratio": RATIO}, {"alphas": [ALPHA], "cv": FOLDS}
C = 1 / (ALPHA * WEIGHTS.sum())

# An estimator whose only alpha is ALPHA, its y, and what `fit_path` needs for the same fit.
CASES = [
    (riata.Lasso(ALPHA), NUMBERS, {"l1_ratio": 1}),
    (riata.ElasticNet(**GIVEN), NUMBERS, {}),
    (riata.GroupLasso(**GIVEN), NUMBERS, {}),
    (riata.LassoCV(**GRID), NUMBERS, {"l1_ratio": 1}),
    (riata.ElasticNetCV(l1_ratio=RATIO, **GRID), NUMBERS, {}),
    (riata.GroupLassoCV(l1_ratio=RATIO, **GRID), NUMBERS, {}),
    (riata.LassoIC(alphas=[ALPHA]), NUMBERS, {"l1_ratio": 1}),
    (riata.MultiTaskLasso(ALPHA), TARGETS, {"l1_ratio": 1, "multi_task": True}),
    (riata.MultiTaskElasticNet(**GIVEN), TARGETS, {"multi_task": True}),
    (riata.MultiTaskLassoCV(**GRID), TARGETS, {"l1_ratio": 1, "multi_task": True}),
    (riata.MultiTaskElasticNetCV(l1_ratio=RATIO, **GRID), TARGETS, {"multi_task": True}),
    (riata.LogisticRegression(C=C, l1_ratio=RATIO), BINARY, {"loss": "logistic"}),
    (
        riata.LogisticRegressionCV(Cs=[C], l1_ratios=[RATIO], cv=FOLDS),
        THREE_LABELS,
        {"loss": "multinomial"},
    ),
    (riata.PoissonRegressor(**GIVEN), COUNTS, {"loss": "poisson"}),
    (riata.GammaRegressor(**GIVEN), AMOUNTS, {"loss": "gamma"}),
    (riata.TweedieRegressor(power=1.5, **GIVEN), COUNTS, {"loss": Tweedie(1.5)}),
    (riata.GLM(**GIVEN), NUMBERS, {}),
    (riata.GLMCV("poisson", l1_ratio=RATIO, **GRID), COUNTS, {"loss": "poisson"}),
    (riata.CoxRegressor(**GIVEN), SURVIVAL, {"loss": "cox"}),
    (riata.CoxRegressorCV(l1_ratio=RATIO, **GRID), SURVIVAL, {"loss": "cox"}),
]


def each_case(cases=CASES):
    ids = [type(model).__name__ for model, *_ in cases]
    return pytest.mark.parametrize(("model", "y", "options"), cases, ids=ids)


def grouped(model, **changes):
    return clone(model).set_params(**GROUPING | changes)


def on_path(y, options):
    options = {"l1_ratio": RATIO, "alphas": [ALPHA], "sample_weight": WEIGHTS} | options
    return riata.fit_path(X, y, **GROUPING, **options).coefs[0]


@each_case()
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def test_an_estimator_with_groups_is_one_point_of_the_path(model, y, options, form):
    fitted = pickle.loads(pickle.dumps(grouped(model).fit(form(X), y, WEIGHTS)))
    coefs = np.squeeze(fitted.coef_)
    assert fitted.converged_
    assert_allclose(coefs, on_path(y, options), atol=1e-6)
    assert not coefs[..., 4:6].any()
    assert coefs[..., :4].any()


@each_case([case for case in CASES if case[1] is not SURVIVAL])
def test_rows_on_dask_give_the_same_groups(model, y, options):
    da = pytest.importorskip("dask.array")
    fitted = grouped(model).fit(da.from_array(X, (50, -1)), y, WEIGHTS)
    assert_allclose(np.squeeze(fitted.coef_), on_path(y, options), atol=1e-6)


@each_case([case for case in CASES if hasattr(case[0], "partial_fit")])
def test_batches_give_the_fit_of_all_the_rows(model, y, options):
    model = grouped(model)
    for rows in np.array_split(np.arange(N_ROWS), 3):
        model.partial_fit(X[rows], y[rows], WEIGHTS[rows])
    assert_allclose(model.coef_, on_path(y, options), atol=1e-6)


@each_case([case for case in CASES if "warm_start" in case[0].get_params()])
def test_a_warm_start_from_other_groups_reaches_the_same_optimum(model, y, options):
    model = grouped(model, warm_start=True, group_weights=[9, 0, 0, 9]).fit(X, y, WEIGHTS)
    model.set_params(**GROUPING).fit(X, y, WEIGHTS)
    assert_allclose(np.squeeze(model.coef_), on_path(y, options), atol=1e-6)


@each_case([case for case in CASES if case[1] is not TARGETS])
@pytest.mark.filterwarnings("ignore:.*was given no feature_groups")
def test_groups_of_one_column_change_no_digit(model, y, options):
    single = clone(model).set_params(feature_groups=NAMES).fit(X, y)
    assert_array_equal(single.coef_, clone(model).fit(X, y).coef_)


@each_case()
def test_a_column_without_a_label_is_named(model, y, options):
    model = grouped(model, feature_groups=[*LABELS[:5], None, "weight"])
    with pytest.raises(ValueError, match=r"column 5 \('June'\) has None"):
        model.fit(pd.DataFrame(X, columns=NAMES), y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": True}, "cannot be used with groups"),
        ({"bounds": (None, 1)}, "cannot be used with groups"),
        ({"solver": "sgd"}, "groups"),
        ({"feature_groups": None}, "group_weights needs feature_groups"),
        ({"feature_groups": LABELS[:-1]}, "column 6 has none"),
    ],
    ids=str,
)
@pytest.mark.parametrize("model", [riata.Lasso(), riata.GLM("logistic")], ids=repr)
def test_what_cannot_go_with_groups_is_refused(model, options, message):
    if options.keys() - model.get_params().keys():
        options = {"bounds": (0, None)}
    with pytest.raises(ValueError, match=message):
        grouped(model, **options).fit(X, BINARY)


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        (riata.LogisticRegression(), "l1_ratio=1"),
        (riata.LogisticRegressionCV(Cs=2), r"l1_ratios=\[1\]"),
        (riata.PoissonRegressor(), "l1_ratio=1"),
        (riata.ElasticNet(l1_ratio=0), "l1_ratio=1"),
    ],
    ids=str,
)
def test_ridge_says_that_its_groups_select_nothing(model, advice):
    with pytest.warns(UserWarning, match=f"feature_groups selects nothing.*{advice}") as caught:
        fitted = clone(model).set_params(feature_groups=LABELS).fit(X, BINARY)
    assert [each.filename for each in caught] == [__file__]
    assert fitted.coef_.all()


def test_ridge_among_other_ratios_is_no_cause_for_a_warning():
    with warnings.catch_warnings(action="error"):
        model = riata.ElasticNetCV(l1_ratio=[0, 1], alphas=5, feature_groups=LABELS).fit(X, NUMBERS)
    assert model.mse_path_.shape == (2, 5, 5)


def test_idle_penalty_factors_give_one_warning_for_a_whole_search():
    model = riata.GLMCV(l1_ratio=[0.5, 1], alphas=3, feature_groups=LABELS)
    with pytest.warns(UserWarning, match="use group_weights") as caught:
        model.set_params(penalty_factor=np.arange(7)).fit(X, NUMBERS)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("search", "single", "y"),
    [
        (riata.GLMCV("poisson"), riata.GLM("poisson"), COUNTS),
        (riata.GLMCV(), riata.GLM(), NUMBERS),
    ],
    ids=["poisson", "squared"],
)
def test_a_search_scores_the_grouped_fit_of_each_fold(search, single, y):
    alphas, options = [0.3, 0.03], {"cv": FOLDS, "scoring": "neg_mean_absolute_error"}
    found = grouped(search, alphas=alphas, **options).fit(X, y).scores_.mean(axis=1)
    expected = GridSearchCV(grouped(single), {"alpha": alphas}, **options).fit(X, y)
    assert_allclose(found, expected.cv_results_["mean_test_score"], rtol=1e-6)
