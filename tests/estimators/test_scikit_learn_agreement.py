"""Changing the import leaves a program working: the same answers, arguments and shapes."""

import inspect
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.metrics import make_scorer, median_absolute_error
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)

import riata
from tests.oracle import correlated

NAMES = ["Lasso", "Ridge", "ElasticNet", "LassoCV", "RidgeCV", "ElasticNetCV"]
TIGHT = {"tol": 1e-13, "max_iter": 200_000}
X, y = correlated(83, 12)
Y = np.column_stack([y, X[:, 0] + np.random.default_rng(1).standard_normal(83) * 3])
WEIGHTS = np.random.default_rng(2).uniform(0.2, 3, 83)
RIDGE_ALPHAS = np.random.default_rng(3).permutation(np.geomspace(0.01, 1000, 21))
SPLITTERS = [
    None,
    7,
    KFold(4, shuffle=True, random_state=0),
    ShuffleSplit(3, test_size=0.3, random_state=0),
    RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
    TimeSeriesSplit(3),
    [(np.arange(50), np.arange(50, 83)), (np.arange(20, 83), np.arange(20))],
]


def both(name, X, y, options, **metadata):
    tight = {} if "Ridge" in name else TIGHT
    theirs = getattr(linear_model, name)(**options, **tight).fit(X, y, **metadata)
    return getattr(riata, name)(**options).fit(X, y, **metadata), theirs


def assert_same(ours, theirs, *names):
    for name in ("coef_", "intercept_", *names):
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name)), name
        assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-8, 1e-9, err_msg=name)


@pytest.mark.parametrize("name", NAMES)
def test_arguments_come_in_the_same_order_with_the_same_defaults(name):
    ours, theirs = (
        inspect.signature(getattr(module, name)).parameters for module in (riata, linear_model)
    )
    assert set(theirs) <= set(ours)
    if "n_alphas" in theirs:  # Before 1.9, whose order and default are the ones that Riata has.
        theirs = {key: each for key, each in theirs.items() if key != "n_alphas"}
        theirs["alphas"] = theirs["alphas"].replace(default=100)
    for mine, other in zip(ours.values(), theirs.values(), strict=False):
        assert (mine.name, mine.kind) == (other.name, other.kind)
        assert mine.name in ("tol", "max_iter") or mine.default == other.default


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", [y, y[:, None], Y], ids=["flat", "column", "two"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_every_attribute_has_the_same_shape(name, target, fit_intercept):
    options = {"fit_intercept": fit_intercept}
    if name in ("LassoCV", "ElasticNetCV") and target is Y:
        with pytest.raises(ValueError, match="takes one target, but y has 2"):
            getattr(riata, name)().fit(X, Y)
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A column-vector y")
        ours, theirs = both(name, X, target, options)
    for attribute, value in vars(theirs).items():
        if attribute.endswith("_") and value is not None:
            assert np.shape(getattr(ours, attribute)) == np.shape(value), attribute
    assert_same(ours, theirs)
    assert ours.predict(X).shape == theirs.predict(X).shape
    assert ours.score(X, target) == pytest.approx(theirs.score(X, target))


@pytest.mark.parametrize("name", ["Lasso", "Ridge", "ElasticNet"])
@pytest.mark.parametrize("shape", [(83, 12), (40, 300)], ids=["tall", "wide"])
@pytest.mark.parametrize("weighted", [False, True])
def test_alpha_means_the_same(name, shape, weighted):
    X, y = correlated(*shape)
    weights = WEIGHTS[: len(y)] if weighted else None
    assert_same(*both(name, X, y, {"alpha": 0.2}, sample_weight=weights))


@pytest.mark.parametrize("name", ["Lasso", "ElasticNet", "LassoCV"])
def test_positive_gives_the_same_fit(name):
    ours, theirs = both(name, X, -y, {"positive": True} | ({} if "CV" in name else {"alpha": 0.01}))
    assert_same(ours, theirs)
    assert ours.coef_.min() == 0 < ours.coef_.max()


def test_ridge_takes_one_alpha_for_each_target():
    assert_same(*both("Ridge", X, Y, {"alpha": np.array([0.5, 40.0])}))


@pytest.mark.parametrize("solver", ["svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs"])
def test_ridge_solver_names_all_give_the_exact_answer(solver):
    assert_same(riata.Ridge(3, solver=solver).fit(X, y), linear_model.Ridge(3).fit(X, y))


def test_sparse_coef_is_the_same_matrix():
    ours, theirs = both("Lasso", X, Y, {"alpha": 0.3})
    assert type(ours.sparse_coef_) is type(theirs.sparse_coef_)
    assert ours.sparse_coef_.nnz == theirs.sparse_coef_.nnz
    assert_array_equal(ours.sparse_coef_.toarray(), ours.coef_)


@pytest.mark.parametrize("name", ["Lasso", "ElasticNet", "LassoCV", "ElasticNetCV"])
@pytest.mark.parametrize("options", [{"alphas": 8}, {"alphas": [0.1, 1, 0.01], "positive": True}])
def test_path_methods_give_the_same_paths(name, options):
    alphas, coefs, gaps, counts = getattr(riata, name).path(X, y, return_n_iter=True, **options)
    path = getattr(linear_model, name).path
    if options == {"alphas": 8} and inspect.signature(path).parameters["alphas"].default is None:
        options = {"n_alphas": 8}  # Its only spelling before 1.9.
    expected = path(X, y, **options, **TIGHT)
    assert_allclose(alphas, expected[0], 1e-12)
    assert_allclose(coefs, expected[1], atol=1e-9)
    assert gaps.shape == expected[2].shape == np.shape(counts)


@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_lasso_cv_makes_the_same_choice(cv, weights):
    ours, theirs = both("LassoCV", X, y, {"cv": cv, "alphas": 25}, sample_weight=weights)
    assert_same(ours, theirs, "alpha_", "alphas_", "mse_path_")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_lasso_cv_makes_the_same_choice_on_wide_data(form):
    X, y = correlated(45, 300)
    ours, theirs = both("LassoCV", form(X), y, {"cv": 3, "alphas": 12, "eps": 0.05})
    assert_same(ours, theirs, "alpha_", "alphas_", "mse_path_")


def test_leave_one_out_splitter_is_exact():
    ours, theirs = both("LassoCV", X[:30], y[:30], {"cv": LeaveOneOut(), "alphas": 10})
    assert_same(ours, theirs, "alpha_", "mse_path_")


@pytest.mark.parametrize("alphas", [15, [0.01, 0.5, 0.05]])
@pytest.mark.parametrize("l1_ratio", [0.3, [0.7], [0.1, 0.6, 1.0]])
def test_elastic_net_cv_makes_the_same_choice(alphas, l1_ratio):
    ours, theirs = both("ElasticNetCV", X, y, {"l1_ratio": l1_ratio, "alphas": alphas})
    assert_same(ours, theirs, "alpha_", "l1_ratio_", "alphas_", "mse_path_")


def test_groups_give_the_folds_of_group_k_fold():
    groups = np.arange(83) % 11
    splits = list(GroupKFold(4).split(X, y, groups))
    theirs = linear_model.LassoCV(cv=splits, alphas=10, **TIGHT).fit(X, y)
    for cv in (4, GroupKFold(4)):
        assert_same(riata.LassoCV(cv=cv, alphas=10).fit(X, y, groups=groups), theirs, "mse_path_")
    theirs = linear_model.RidgeCV(RIDGE_ALPHAS, cv=GroupKFold(5).split(X, y, groups)).fit(X, y)
    assert_same(riata.RidgeCV(RIDGE_ALPHAS).fit(X, y, groups=groups), theirs, "best_score_")


@pytest.mark.parametrize("scoring", [None, "r2", "neg_mean_absolute_error"])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("target", "per_target"), [(y, False), (y[:, None], False), (Y, False), (Y, True)]
)
def test_ridge_leave_one_out_makes_the_same_choice(scoring, weights, target, per_target):
    options = {"scoring": scoring, "alpha_per_target": per_target, "store_cv_results": True}
    ours, theirs = both(
        "RidgeCV", X, target, {"alphas": RIDGE_ALPHAS, **options}, sample_weight=weights
    )
    assert_same(ours, theirs, "alpha_", "best_score_", "cv_results_")


@pytest.mark.parametrize(
    "scoring",
    [
        None,
        "neg_mean_squared_error",
        "neg_root_mean_squared_error",
        make_scorer(median_absolute_error, greater_is_better=False),
    ],
    ids=["default", "mse", "rmse", "scorer"],
)
@pytest.mark.parametrize(("cv", "weights", "target"), [(4, None, y), (SPLITTERS[3], WEIGHTS, Y)])
def test_ridge_on_folds_makes_the_same_choice(scoring, cv, weights, target):
    options = {"alphas": RIDGE_ALPHAS[:8], "cv": cv, "scoring": scoring}
    assert_same(
        *both("RidgeCV", X, target, options, sample_weight=weights), "alpha_", "best_score_"
    )


def test_ridge_scoring_may_be_a_plain_function_of_the_model():
    def scoring(model, X, y):
        return model.score(X, y) - 0.01 * np.abs(model.coef_).sum()

    options = {"alphas": RIDGE_ALPHAS[:8], "cv": 3, "scoring": scoring}
    assert_same(*both("RidgeCV", X, y, options), "alpha_", "best_score_")
