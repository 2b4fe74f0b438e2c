"""The ways that large problems take, at the least sizes that reach them."""

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

import riata
from tests.groups.samples import EVERY_KIND, KINDS, MAIN_KINDS, outcome, sample
from tests.losses.oracle import assert_optimal
from tests.losses.routes import taking
from tests.losses.samples import SHORT, assert_same

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@EVERY_KIND
@pytest.mark.parametrize("within_ratio", [0, 0.5])
def test_screening_a_wide_x_misses_no_group(name, within_ratio):
    X, y, options = sample(name, 60, 1_500, size=5)
    options["feature_groups"] = np.random.default_rng(0).permutation(options["feature_groups"])
    options["within_ratio"] = within_ratio
    assert_optimal(riata.fit_path(X, y, alphas=20, eps=0.1, **options), X, y, 2, **options)


@MAIN_KINDS
@pytest.mark.parametrize("l1_ratio", [1, 0.05])
def test_more_columns_may_be_active_than_there_are_rows(name, l1_ratio):
    X, y, options = sample(name, 80, 1_200, size=20)
    options["l1_ratio"] = l1_ratio
    path = riata.fit_path(X, y, alphas=10, eps=1e-3, **options)
    assert np.atleast_2d(path.coefs[-1]).any(axis=0).sum() > 3 * 80
    assert_optimal(path, X, y, **options)


@MAIN_KINDS
def test_one_small_alpha_on_a_wide_x_is_solved_from_a_cold_start(name):
    X, y, options = sample(name, 80, 1_200, size=4, rho=0.9)
    assert_optimal(riata.fit_path(X, y, alphas=[1e-3], **options), X, y, **options)


@MAIN_KINDS
def test_a_large_sparse_x_reaches_the_optimum(name):
    rng = np.random.default_rng(0)
    X = sparse.csc_array(rng.standard_normal((600, 2_400)) * (rng.random((600, 2_400)) < 0.01))
    y = outcome(name, X[:, :200] @ rng.standard_normal(200) / 2)
    options = KINDS[name] | {"feature_groups": np.arange(2_400) // 4, "standardize": True}
    path = riata.fit_path(X, y, alphas=9, eps=0.1, **options)
    assert np.count_nonzero(path.coefs[-1]) > 500
    assert_optimal(path, X, y, 4, **options)


@pytest.mark.parametrize("name", [name for name in KINDS if "loss" in KINDS[name]])
@pytest.mark.parametrize("route", ["passes", "conjugate"])
def test_each_way_of_taking_newtons_steps_gives_the_same_path(name, route):
    X, y, options = sample(name, 300, 30)
    options |= {"within_ratio": 0.2, "alphas": 12, "eps": 0.01}
    expected = riata.fit_path(X, y, **options)
    with taking(route):
        assert_same(riata.fit_path(X, y, **options), expected)


@MAIN_KINDS
@pytest.mark.parametrize("shape", [(30_000, 30), (150, 6_000)], ids=["tall", "wide"])
def test_one_thread_and_two_reach_the_same_optimum(name, shape):
    X, y, options = sample(name, *shape, size=5)
    paths = []
    for count in (1, 2):
        with threadpool_limits(count):
            paths.append(riata.fit_path(X, y, alphas=8, eps=0.1, **options))
    assert_same(*paths)
    assert_optimal(paths[1], X, y, 4, **options)


@pytest.mark.parametrize("name", ["squared", "multi-task"])
def test_merged_moments_give_the_fit_of_the_rows(name):
    X, y, options = sample(name)
    moments = riata.Moments.of(X[:7], y[:7]) + riata.Moments.of(X[7:], y[7:])
    assert_same(riata.fit_path(moments, **options), riata.fit_path(X, y, **options))


@MAIN_KINDS
def test_rows_on_dask_give_the_fit_in_memory(name):
    dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")
    X, y, options = sample(name)
    options |= {"standardize": True, "group_weights": [1, 0, 2, np.inf], **SHORT}
    with dask.config.set(scheduler="sync"):
        lazy = da.from_array(X, ((1, 0, 39, 50), (4, 8))), da.from_array(y, 33)
        found = riata.fit_path(*lazy, **options)
    assert_same(found, riata.fit_path(X, y, **options))


@pytest.mark.parametrize("tol", [1e-8, 1e-13])
def test_single_precision_leaves_no_trace_on_ill_conditioned_columns(tol):
    rng = np.random.default_rng(0)
    X = np.cumsum(rng.standard_normal((300, 150)), axis=1)
    Y = X[:, ::15] @ rng.standard_normal((10, 6)) + 5 * rng.standard_normal((300, 6))
    path = riata.fit_path(X, Y, multi_task=True, l1_ratio=0.9, alphas=30, eps=1e-4, tol=tol)
    assert_optimal(path, X, Y, 3, multi_task=True, l1_ratio=0.9)


@pytest.mark.parametrize("folds", [3, 4])
def test_the_path_of_a_search_is_that_of_all_the_rows_whichever_thread_solves_it(folds):
    X, y, _ = sample("multi-task")
    with threadpool_limits(2):
        search = riata.MultiTaskLassoCV(cv=folds, alphas=10).fit(X, y)
    assert_same(search.path_, riata.fit_path(X, y, multi_task=True, alphas=search.alphas_))
