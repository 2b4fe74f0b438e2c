"""For every loss, the same numbers give the same fit however stored, and bad ones a clear error."""

import copy
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import riata
from tests.losses.routes import ROUTES, taking
from tests.losses.samples import EVERY_LOSS, LONG, SHAPES, SHORT, assert_same, offsets, sample

LAYOUTS = {
    "csr": lambda X: sparse.csr_matrix(X * (X > 0)),
    "coo of whole numbers": lambda X: sparse.coo_array(X.astype(int)),
    "csc of float32": lambda X: sparse.csc_array((X + 2) * (X > 1), dtype=np.float32),
    "unsigned": lambda X: (X * 3 + 20).astype(np.uint8),
    "bool": lambda X: X > 0,
    "float32": lambda X: X.astype(np.float32),
    "float32 fortran": lambda X: X.astype(np.float32, order="F"),
    "big-endian": lambda X: X.astype(">f8"),
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::-3],
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "lists": np.ndarray.tolist,
}


@EVERY_LOSS
@pytest.mark.parametrize(
    ("shape", "route"),
    [((90, 6), "passes"), ((40, 170), "usual"), pytest.param((90, 6), "usual", marks=LONG)],
)
def test_any_format_gives_the_float64_answer(name, shape, route):
    X, y, options = sample(name, *shape)
    options |= {"alphas": 3, "eps": 0.2, "standardize": True}
    for layout in LAYOUTS.values():
        given = layout(X)
        plain = np.array(given.toarray() if sparse.issparse(given) else given, float, order="C")
        with taking(route):
            found = riata.fit_path(given, y, **options)
        assert_same(found, riata.fit_path(plain, y, **options))


@EVERY_LOSS
@SHAPES
@pytest.mark.parametrize("route", ROUTES[:2])
def test_read_only_memory_maps_work(name, shape, route, tmp_path):
    X, y, options = sample(name, *shape)
    arrays = {"X": X, "y": y, "sample_weight": np.arange(len(y)) % 3 * 1.0}
    arrays["offset"] = offsets(name, len(y))
    for key, array in arrays.items():
        np.save(tmp_path / key, array)
    mapped = {key: np.load(tmp_path / f"{key}.npy", mmap_mode="r") for key in arrays}
    with taking(route):
        found = riata.fit_path(**mapped, **SHORT, **options)
    assert_same(found, riata.fit_path(**arrays, **SHORT, **options))


@pytest.mark.parametrize(("shape", "is_mapped"), [((400_000, 40), True), ((200, 60_000), False)])
def test_float32_is_not_copied_whole(shape, is_mapped, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape, dtype=np.float32)
    y, options = X[:, 0] + rng.logistic(size=len(X)) > 0, {"alphas": 3, "eps": 0.5}
    if is_mapped:
        np.save(tmp_path / "X", X)
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
    riata.fit_path(X[:60_000, :5_000], y[:60_000], loss="logistic", **options)
    tracemalloc.start()
    riata.fit_path(X, y, loss="logistic", **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@EVERY_LOSS
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("layout", [np.array, np.asfortranarray, sparse.csc_array])
def test_input_is_left_unchanged(name, route, layout):
    X, y, options = sample(name)
    given = {
        "y": y.astype(float),
        "sample_weight": np.linspace(1, 2, 90),
        "offset": offsets(name, 90),
        "penalty_factor": np.array([0, 1, 2, np.inf, 1, 1]),
        "bounds": (np.full(6, -0.3), np.ones(6)),
        "alphas": np.array([0.01, 0.1, 0]),
    }
    stored, before = layout(X), copy.deepcopy(given)
    with taking(route):
        riata.fit_path(stored, standardize=True, **given, **options)
    np.testing.assert_equal(given, before)
    np.testing.assert_array_equal(stored.toarray() if sparse.issparse(stored) else stored, X)


@EVERY_LOSS
@pytest.mark.parametrize("route", ROUTES[:2])
@pytest.mark.parametrize("layout", [np.asarray, np.float32, sparse.csc_array])
@pytest.mark.parametrize("weight", [1, 0])
def test_the_first_bad_cell_is_named(name, route, layout, weight):
    X, y, options = sample(name)
    X[7, 5], X[9, 2] = np.nan, np.inf
    weights = np.where(np.isin(np.arange(90), [7, 9]), weight, 1)
    with taking(route), pytest.raises(ValueError, match="X contains NaN at row 7, column 5"):
        riata.fit_path(layout(X), y, sample_weight=weights, **options)


def spoiled(array, value):
    array = np.array(array, dtype=float)
    array[4] = value
    return array


@EVERY_LOSS
def test_bad_arguments_are_named(name):
    X, y, options = sample(name)
    for change, message in [
        ({"y": None}, "y"),
        ({"y": spoiled(y, np.nan)}, "y .*(NaN|nan).* at row 4"),
        ({"y": y[1:]}, "X has 90 rows, but y has 89"),
        ({"X": X[:0], "y": y[:0]}, "no rows|0 rows|0 sample|empty"),
        ({"X": spoiled(X, 1e200)}, r"X contains 1e\+200 at row 4, column 0"),
        ({"X": X * 1j}, "X must hold real numbers"),
        ({"X": X[:, 0]}, "reshape"),
        ({"X": riata.Moments.of(X, X[:, 0]), "y": None}, "Moments serve only squared loss"),
        ({"offset": spoiled(offsets(name, 90), np.nan)}, "offset contains NaN at row 4"),
        ({"offset": spoiled(offsets(name, 90), np.inf)}, "offset contains infinity at row 4"),
        ({"offset": offsets(name, 89)}, "offset must have the shape"),
        ({"sample_weight": spoiled(np.ones(90), -1)}, "must not be negative, but row 4"),
        ({"sample_weight": np.zeros(90)}, "sample_weight is zero for every row"),
        ({"sample_weight": [1, 1]}, "sample_weight has shape"),
        ({"alphas": [1, -1]}, "alphas must be finite and 0 or more"),
        ({"alphas": 0}, "alphas must be"),
        ({"eps": 0}, "eps must be"),
        ({"tol": -1}, "tol must be"),
        ({"l1_ratio": 1.5}, "l1_ratio must be"),
        ({"bounds": (1, 2)}, "bounds must have lower <= 0 <= upper"),
        ({"penalty_factor": [1, 1]}, "penalty_factor needs one number, or one for each"),
        ({"solver": "normal"}, "solver"),
    ]:
        with pytest.raises(ValueError, match=message):
            riata.fit_path(**{"X": X, "y": y, **options, **change})


@pytest.mark.parametrize("loss", ["binomial", None, riata.losses.Huber, ["cox"]])
def test_an_unknown_loss_is_refused_with_the_list_of_them(loss):
    with pytest.raises(ValueError, match="loss must be one of squared, logistic"):
        riata.fit_path(np.eye(2), [0, 1], loss=loss)


@pytest.mark.parametrize("name", ["poisson", "gamma", "tweedie", "huber"])
def test_several_targets_are_refused(name):
    X, y, options = sample(name)
    with pytest.raises(ValueError, match="takes one target"):
        riata.fit_path(X, np.c_[y, y], **options)
