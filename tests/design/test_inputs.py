"""The same numbers give the same fit however they are stored, and bad ones a clear error."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import riata
from tests.oracle import Problem, correlated

# One shape that goes through moments, and one that stays on the rows.
SHAPES = pytest.mark.parametrize("shape", [(60, 12), (40, 301)])
RATIOS = pytest.mark.parametrize("l1_ratio", [1.0, 0.5, 0.0])


def assert_same(found, expected, tolerance=1e-8):
    np.testing.assert_allclose(found.alphas, expected.alphas, rtol=1e-10)
    np.testing.assert_allclose(found.coefs, expected.coefs, atol=tolerance)
    np.testing.assert_allclose(found.intercepts, expected.intercepts, atol=tolerance)


def untidy(X):
    """Return CSC with 64-bit indices, each entry split in two, in reverse order."""
    tidy = sparse.csc_array(X)
    order = np.concatenate(
        [np.arange(a, b)[::-1] for a, b in zip(tidy.indptr, tidy.indptr[1:], strict=False)]
    )
    result = sparse.csc_array(X.shape)
    result.data = np.repeat(tidy.data[order] / 2, 2)
    result.indices = np.repeat(tidy.indices[order], 2).astype(np.int64)
    result.indptr = 2 * tidy.indptr.astype(np.int64)
    return sparse.csc_array((result.data, result.indices, result.indptr), X.shape)


@SHAPES
@RATIOS
@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, untidy])
@pytest.mark.parametrize("density", [0.06, 0.5])
def test_sparse_formats_match_dense(shape, l1_ratio, layout, density):
    X, y = correlated(*shape)
    rng = np.random.default_rng(0)
    X = (X + 2) * (rng.random(shape) < density)
    options = {"l1_ratio": l1_ratio, "alphas": 8, "eps": 0.05, "standardize": True}
    options["sample_weight"] = rng.random(len(y))
    given = layout(X)
    stored = given.data.copy()
    found, expected = riata.fit_path(given, y, **options), riata.fit_path(X, y, **options)
    np.testing.assert_allclose(found.alphas, expected.alphas, rtol=1e-10)
    # Thin columns can be copies of one another, which leaves only the predictions unique.
    np.testing.assert_allclose(found.predict(X), expected.predict(X), atol=1e-7)
    if density > 0.1:
        assert_same(found, expected)
    np.testing.assert_array_equal(given.data, stored)


LAYOUTS = {
    "int": lambda X: (X * 3).astype(np.int16),
    "unsigned": lambda X: (X * 3 + 20).astype(np.uint8),
    "bool": lambda X: X > 0,
    "float16": lambda X: X.astype(np.float16),
    "float32": lambda X: (X + 50).astype(np.float32),
    "float32 fortran": lambda X: X.astype(np.float32, order="F"),
    "big-endian": lambda X: X.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    "some columns": lambda X: np.hstack([X, X])[:, 3 : 3 + X.shape[1]],
    "reversed": lambda X: X[::-1, ::-1],
}


@SHAPES
@pytest.mark.parametrize("l1_ratio", [0.9, 0.0])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_type_or_order_gives_the_float64_answer(shape, l1_ratio, layout):
    X, y = correlated(*shape)
    given = LAYOUTS[layout](X)
    plain = np.array(given, dtype=np.float64, order="C")
    options = {"l1_ratio": l1_ratio, "alphas": 12, "eps": 0.05}
    assert_same(riata.fit_path(given, y, **options), riata.fit_path(plain, y, **options))


@pytest.mark.parametrize("shape", [(200_000, 40), (200, 40_000)])
def test_float32_is_not_copied_whole(shape):
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape, dtype=np.float32)
    y = X[:, 0] + rng.standard_normal(len(X))
    riata.fit_path(X[:100, :1000], y[:100], alphas=3, eps=0.3)
    tracemalloc.start()
    riata.fit_path(X, y, alphas=3, eps=0.3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@SHAPES
@RATIOS
def test_read_only_memory_maps_work(shape, l1_ratio, tmp_path):
    X, y = correlated(*shape)
    arrays = {"X": X, "y": y, "sample_weight": np.arange(len(y)) % 3 * 1.0}
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    mapped = {name: np.load(tmp_path / f"{name}.npy", mmap_mode="r") for name in arrays}
    options = {"l1_ratio": l1_ratio, "alphas": 5, "eps": 0.05}
    assert_same(riata.fit_path(**mapped, **options), riata.fit_path(**arrays, **options))


@SHAPES
@RATIOS
@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
def test_whole_weights_equal_repeating_and_dropping_rows(shape, l1_ratio, layout):
    X, y = correlated(*shape)
    counts = np.arange(len(y)) % 4
    X[0] = 1e12  # A dropped row must not reach the result even through rounding.
    options = {"l1_ratio": l1_ratio, "alphas": 6, "eps": 0.05, "standardize": True}
    repeated = riata.fit_path(X.repeat(counts, axis=0), y.repeat(counts), **options)
    assert_same(riata.fit_path(layout(X), y, sample_weight=counts, **options), repeated)


@pytest.mark.parametrize("X", [[[2.0, 3.0]], [[1.0], [2.0], [4.0]], np.ones((1, 300))])
@RATIOS
def test_one_row_or_one_column_is_fitted(X, l1_ratio):
    y = np.arange(len(X)) + 5.0
    Problem(X, y, l1_ratio).assert_optimal(riata.fit_path(X, y, l1_ratio=l1_ratio, alphas=4))


@SHAPES
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, np.float32, sparse.csc_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("weight", [1, 0])
def test_the_first_bad_cell_is_named(shape, layout, value, word, weight):
    X, y = correlated(*shape)
    X[7, 5] = X[9, 2] = value
    weights = np.where(np.isin(np.arange(len(y)), [7, 9]), weight, 1)
    with pytest.raises(ValueError, match=f"X contains {word} at row 7, column 5"):
        riata.fit_path(layout(X), y, sample_weight=weights)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, np.nan, 3]}, "y contains NaN at row 1"),
        ({"y": [1, 2]}, "X has 3 rows, but y has 2"),
        ({"X": np.full((3, 2), 1e200)}, "X contains 1e\\+200 at row 0, column 0"),
        ({"X": np.eye(3) * 1j}, "X must hold real numbers"),
        ({"X": [1, 2, 3]}, "reshape"),
        ({"sample_weight": [1, np.inf, 1]}, "sample_weight contains infinity at row 1"),
        ({"sample_weight": [1, 1, -1]}, "sample_weight must not be negative, but row 2"),
        ({"sample_weight": [0, 0, 0]}, "sample_weight is zero for every row"),
        ({"sample_weight": [1, 1]}, "sample_weight has shape"),
        ({"alphas": [1, -1]}, "alphas must be finite and 0 or more"),
        ({"alphas": 0}, "alphas must be"),
        ({"eps": 0}, "eps must be"),
        ({"l1_ratio": 1.5}, "l1_ratio must be"),
        ({"bounds": (1, 2)}, "bounds must have lower <= 0 <= upper"),
        ({"bounds": (np.nan, 2)}, "bounds must have lower <= 0 <= upper"),
        ({"penalty_factor": [1, -1, 1]}, "penalty_factor must be 0 or more, but column 1"),
        ({"penalty_factor": [1, 1]}, "penalty_factor needs one number, or one for each"),
        ({"solver": "normal"}, "auto, active-set, cd"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        riata.fit_path(**{"X": np.eye(3), "y": [1, 2, 3], **change})
