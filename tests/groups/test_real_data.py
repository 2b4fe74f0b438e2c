"""Default grouped paths on public data converge with no warning, and are optimal."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import riata
from tests.groups.samples import assert_groups_are_whole
from tests.losses.oracle import assert_optimal
from tests.losses.samples import LONG

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

EVERY = 1 if "RIATA_CASES" in os.environ else 33
RAW_OR_NOT = pytest.mark.parametrize("standardize", [False, True], ids=["raw", "standardised"])


@pytest.fixture(scope="module")
def ames(data_dir):
    """Return X with a full set of dummies for each text column, the prices, and the groups."""
    table = pd.read_csv(data_dir / "tables/AmesHousing.txt", sep="\t", dtype={"MS SubClass": str})
    prices = table.pop("SalePrice").to_numpy(float)
    table = table.drop(columns=["Order", "PID"]).fillna(table.median(numeric_only=True))
    X = pd.get_dummies(table.fillna("missing"), prefix_sep="=")
    return X.to_numpy(float), prices, [name.partition("=")[0] for name in X.columns]


@RAW_OR_NOT
@pytest.mark.parametrize("within_ratio", [0, 0.5])
@pytest.mark.parametrize(("target", "loss"), [("y", "squared"), ("low", "logistic")])
def test_a_path_on_birth_weights_is_optimal(data_dir, target, loss, within_ratio, standardize):
    arrays = np.load(data_dir / "matrices/birthwt_groups.npz")
    X, y, labels = arrays["X"], arrays[target], arrays["groups"]
    options = {"feature_groups": labels, "within_ratio": within_ratio, "standardize": standardize}
    path = riata.fit_path(X, y, loss=loss, **options)
    assert_optimal(path, X, y, **options)
    assert not path.coefs[0].any()
    assert set(labels[path.coefs[-1] != 0]) == set(labels)
    if not within_ratio:
        assert_groups_are_whole(path, labels)


@RAW_OR_NOT
@pytest.mark.parametrize(
    ("layout", "settings"),
    [
        (np.asarray, {}),
        (sparse.csc_array, {"within_ratio": 0.5}),
        pytest.param(np.asarray, {"loss": "gamma"}, marks=LONG),
        pytest.param(sparse.csr_array, {"loss": "huber", "l1_ratio": 0.99}, marks=LONG),
    ],
    ids=["dense", "sparse", "gamma", "huber"],
)
def test_a_path_on_ames_grouped_by_column_is_optimal(ames, layout, settings, standardize):
    X, y, labels = ames
    options = {"feature_groups": labels, "standardize": standardize, **settings}
    path = riata.fit_path(layout(X), y, **options)
    assert_optimal(path, X, y, EVERY, **options)
    if "within_ratio" not in settings:
        assert_groups_are_whole(path, labels)


@pytest.mark.parametrize("shift", range(8))
def test_raw_ames_is_solved_far_enough_down_for_its_dummies_to_enter(ames, shift):
    """`Lot Area` sets the top of the path, a million times above the first of the text columns.

    Some columns are exact sums of others, so it must not matter how the rows' order rounds them.
    """
    X, y, labels = ames
    X, y = np.roll(X, 100 * shift, axis=0), np.roll(y, 100 * shift)
    path = riata.fit_path(X, y, feature_groups=labels, alphas=34, eps=1e-9)
    assert_optimal(path, X, y, EVERY // 3 or 1, feature_groups=labels)
    assert path.coefs[-1, np.array(labels) == "Neighborhood"].all()


@pytest.mark.parametrize(("seed", "eps"), [(12, 1e-3), (15, 1e-4), (18, 1e-4)])
def test_several_targets_on_dependent_dummies_converge(ames, seed, eps):
    """Many groups there are all but zero, and leave one by one with gains too small to see."""
    X, prices, labels = ames
    is_target = np.isin(labels, ["Gr Liv Area", "Year Built"])
    Y = np.column_stack([prices, X[:, is_target]])
    rows = np.random.default_rng(seed).random(len(X)) < 0.8
    X, Y = X[rows][:, ~is_target], (Y / Y.std(axis=0))[rows]
    options = {"multi_task": True, "standardize": True}
    assert_optimal(riata.fit_path(X, Y, eps=eps, **options), X, Y, EVERY, **options)
