from functools import partial

import numpy as np
import pandas as pd
import pytest

from riata._arrays.training import arrays_of
from riata._executors import collection_of
from riata._executors.dask.executor import is_dask
from riata._selection.partition import PartMoments

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

RANDOM = np.random.default_rng(0)
X, y, weights = RANDOM.normal(size=(100, 4)), RANDOM.normal(size=100), RANDOM.random(100)
X[:, 0] += 1e9
CHUNKS = ((1, 0, 30, 9, 0, 20, 40), (3, 1))


def moments_of(*data):
    return arrays_of(*data).moments()


def fold_moments(X, y, weights, labels, n_parts):
    return arrays_of(X, y, weights).merge(partial(PartMoments.of_labelled, n_parts), labels).parts


def assert_moments(moments, rows, weights):
    both = np.column_stack([X[:, 0] - 1e9, X[:, 1:], y])[rows]
    expected = np.cov(both.T, aweights=weights[rows], ddof=0) * weights[rows].sum()
    np.testing.assert_allclose(moments.products, expected[:, :4], atol=1e-10)
    assert moments.total_weight == pytest.approx(weights[rows].sum())


def test_moments_do_not_depend_on_the_chunks():
    moments = moments_of(da.from_array(X, CHUNKS), da.from_array(y, 33), weights)
    assert_moments(moments, slice(None), weights)


def test_frames_and_arrays_of_unknown_length_are_measured():
    frame = dd.from_pandas(pd.DataFrame(X).assign(y=y), npartitions=5)
    assert_moments(moments_of(frame[[0, 1, 2, 3]], frame["y"]), slice(None), np.ones(100))
    chosen = da.from_array(y, 30) > 0
    moments = moments_of(da.from_array(X, (30, 4))[chosen], da.from_array(y, 30)[chosen])
    assert_moments(moments, y > 0, np.ones(100))


@pytest.mark.parametrize(
    "labels", [np.arange(100) % 3, lambda start, stop: np.arange(start, stop) % 3]
)
def test_each_fold_has_the_moments_of_its_rows(labels):
    parts = fold_moments(da.from_array(X, CHUNKS), y, weights, labels, 3)
    for part, moments in enumerate(parts):
        assert_moments(moments, slice(part, None, 3), weights)


def test_bad_input_is_named():
    spoiled = X.copy()
    spoiled[45, 2] = np.nan
    with pytest.raises(ValueError, match=r"from row 40: X contains NaN at row 5, column 2"):
        fold_moments(da.from_array(spoiled, CHUNKS), y, None, np.arange(100) % 3, 3)
    with pytest.raises(ValueError, match="100 rows but y has 99"):
        moments_of(da.from_array(X), y[1:])


@pytest.mark.parametrize("shape", [(), (2,)])
def test_predictions_are_lazy_and_right(shape):
    coefs, calls = np.ones((4, *shape)), []

    def predict(block):
        calls.append(len(block))
        return block @ coefs

    lazy = collection_of(da.from_array(X, CHUNKS)).map_rows(predict, shape)
    assert is_dask(lazy)
    assert not calls
    assert lazy.shape == (100, *shape)
    np.testing.assert_allclose(lazy.compute(scheduler="sync"), X @ coefs)
