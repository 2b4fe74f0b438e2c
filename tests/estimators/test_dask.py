"""Dask input gives the answers of the same rows in memory."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
)

import riata
from riata import ElasticNet, ElasticNetCV, Lasso, LassoCV, LassoIC, Ridge, RidgeCV
from tests.oracle import correlated

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

X, y = correlated(203, 8)
WEIGHTS = np.random.default_rng(0).integers(0, 4, 203).astype(float)
CHUNKS = ((70, 0, 1, 132), (5, 3))
GRID = np.geomspace(0.1, 1000, 12)
MODELS = [
    Lasso(0.05),
    Ridge(3, standardize=True),
    ElasticNet(0.1, fit_intercept=False),
    LassoCV(alphas=12),
    LassoCV(alphas=12, cv=KFold(4, shuffle=True, random_state=0), relax=True, adaptive=True),
    LassoCV(alphas=12, cv=ShuffleSplit(3, test_size=0.3, random_state=0), rule="1se"),
    ElasticNetCV(alphas=12, l1_ratio=[0.2, 0.8], cv=TimeSeriesSplit(3)),
    RidgeCV(GRID, rule="1se"),
    RidgeCV(GRID, fit_intercept=False, standardize=True),
    RidgeCV(GRID, cv=4),
    LassoIC(alphas=12),
]


def assert_same(found, expected):
    for name in ("coef_", "intercept_", "alpha_", "alpha_1se_", "mse_path_", "best_score_"):
        if hasattr(expected, name):
            assert_allclose(
                getattr(found, name), getattr(expected, name), 1e-9, 1e-12, err_msg=name
            )


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_arrays_give_the_same_alpha_and_coefficients(model, weights):
    found = clone(model).fit(da.from_array(X, CHUNKS), da.from_array(y, 50), weights)
    assert_same(found, clone(model).fit(X, y, weights))


def test_groups_and_several_targets_carry_over():
    lazy, groups, Y = da.from_array(X, CHUNKS), np.arange(203) % 17, np.column_stack([y, y**2])
    model = LassoCV(alphas=9)
    found = clone(model).fit(lazy, y, groups=da.from_array(groups, 40))
    assert_same(found, model.fit(X, y, groups=groups))
    model = RidgeCV(GRID, alpha_per_target=True)
    found = clone(model).fit(lazy, da.from_array(Y, 60))
    assert_same(found, model.fit(X, Y))
    assert_allclose(found.predict(lazy).compute(), model.predict(X))
    assert_allclose(found.path_.predict(lazy).compute(), model.path_.predict(X))


def test_frames_keep_their_column_names():
    table = pd.DataFrame(X, columns=list("abcdefgh")).assign(y=y, a=lambda t: t.a > 0)
    lazy, columns = dd.from_pandas(table, npartitions=3), list("abcdefgh")
    found, expected = LassoCV().fit(lazy[columns], lazy.y), LassoCV().fit(table[columns], y)
    assert_same(found, expected)
    assert list(found.feature_names_in_) == columns
    assert_allclose(found.predict(lazy[columns]).compute(), expected.predict(table[columns]))
    with pytest.raises(ValueError, match="'h' is where 'a' was"):
        found.predict(lazy[columns[::-1]])


@pytest.mark.parametrize("targets", ["y", ["y"], ["y", "square"], ["y", "same"]], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_filtered_frame_is_fitted_and_scored_as_in_memory(targets, weighted):
    columns = list("abcdefgh")
    table = pd.DataFrame(X, columns=columns).assign(y=y + 1e6, square=y**2, same=3.0, w=WEIGHTS)
    lazy = dd.from_pandas(table, npartitions=4)
    # The first partition is left with no rows.
    lazy, table = (each[(each.a > -0.5) & (each.index > 60)] for each in (lazy, table))
    model = Ridge().fit(lazy[columns], lazy[targets])
    predicted = Ridge().fit(table[columns], table[targets]).predict(table[columns])
    expected = r2_score(table[targets], predicted, sample_weight=table.w if weighted else None)
    for features, rest in ((lazy, lazy), (lazy, table), (table, lazy)):
        found = model.score(features[columns], rest[targets], rest.w if weighted else None)
        assert found == pytest.approx(expected, abs=1e-9)


def test_a_filtered_array_is_scored_and_a_mismatch_is_named():
    model, lazy, target = Lasso(0.1).fit(X, y), da.from_array(X, (50, 8)), da.from_array(y, 50)
    expected = r2_score(y[y > 0], model.predict(X[y > 0]))
    assert model.score(lazy[target > 0], target[target > 0]) == pytest.approx(expected)
    with pytest.raises(ValueError, match="rows but y has 203"):
        model.score(lazy[target > 0], target)
    with pytest.raises(ValueError, match="y has 8 targets, but the fit had 1"):
        model.score(lazy, lazy)
    with pytest.raises(ValueError, match="no rows to score"):
        model.score(lazy[target > 1e9], target[target > 1e9])


def test_prediction_computes_nothing_until_asked():
    seen = []

    def watched(block):
        seen.append(len(block))
        return block

    model = Lasso(0.1).fit(X, y)
    predictions = model.predict(da.from_array(X, (100, 8)).map_blocks(watched, meta=X[:0]))
    assert not seen
    assert predictions.shape == y.shape
    assert_allclose(predictions.compute(), model.predict(X))
    with pytest.raises(ValueError, match="7 features"):
        model.predict(da.from_array(X[:, 1:]))


def test_partial_fit_mixes_dask_and_memory():
    model = Ridge().fit(da.from_array(X[:90], 20), y[:90]).partial_fit(X[90:150], y[90:150])
    assert_same(model.partial_fit(da.from_array(X[150:]), y[150:]), Ridge().fit(X, y))


@pytest.mark.parametrize(
    ("model", "shape", "message"),
    [
        (LassoCV(cv="loo"), (50, 3), "rows in memory"),
        (LassoCV(cv=LeaveOneOut()), (1100, 3), "at most 1,024 parts"),
        (LassoCV(), (50, 25_000), r"need about 75 GB .* fewer folds"),
        (Lasso(), (50, 25_000), r"need about 15 GB"),
        (RidgeCV(store_cv_results=True), (50, 3), "no result for each row"),
        (RidgeCV(cv=3, scoring="neg_median_absolute_error"), (50, 3), "On Dask, scoring"),
        (Lasso(solver="sgd"), (50, 3), "rows"),
    ],
    ids=repr,
)
def test_what_moments_cannot_do_is_refused(model, shape, message):
    with pytest.raises(ValueError, match=message):
        model.fit(da.ones(shape), da.ones(shape[0]))


def test_a_cluster_of_processes_gives_the_same_answers():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster, cluster.get_client():
        lazy = da.from_array(X, CHUNKS)
        for model in (LassoCV(alphas=9), RidgeCV(GRID)):
            found = clone(model).fit(lazy, y)
            assert_same(found, model.fit(X, y))
            assert_allclose(found.predict(lazy).compute(), model.predict(X))
        assert_allclose(riata.fit_path(lazy, y).coefs, riata.fit_path(X, y).coefs, 1e-9, 1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_leave_one_out_at_alpha_zero_equals_refits_when_rows_have_leverage_one(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(20, 18)) * 10 ** rng.uniform(-2, 2, 18), rng.normal(size=20)
    X[1] = X[0]
    model = RidgeCV([0.0]).fit(da.from_array(X, chunks=(10, -1)), y)
    residuals = y - cross_val_predict(LinearRegression(tol=1e-12), X, y, cv=LeaveOneOut())
    assert model.mse_path_.item() == pytest.approx(np.mean(residuals**2), rel=1e-5)
