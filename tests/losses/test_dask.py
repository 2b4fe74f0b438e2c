"""Rows on Dask give the fit that they give in memory."""

import numpy as np
import pandas as pd
import pytest

import riata
from tests.losses.oracle import assert_optimal
from tests.losses.samples import EVERY_ROW_LOSS, SHORT, assert_same, offsets, sample

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

CHUNKS = ((1, 0, 39, 50), (4, 2))


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


@EVERY_ROW_LOSS
def test_uneven_chunks_of_everything_give_the_fit_in_memory(name):
    X, y, options = sample(name)
    beside = {"y": y, "offset": offsets(name, 90), "sample_weight": np.arange(90) % 3 * 1.0}
    options |= {"standardize": True, "penalty_factor": [0, 1, 1, 2, np.inf, 1], **SHORT}
    lazy = {key: da.from_array(each, 33) for key, each in beside.items()}
    found = riata.fit_path(da.from_array(X, CHUNKS), **lazy, **options)
    expected = riata.fit_path(X, **beside, **options)
    assert_same(found, expected)
    predictions = found.predict(da.from_array(X, CHUNKS), lazy["offset"])
    assert isinstance(predictions, da.Array)
    np.testing.assert_allclose(predictions.compute(), found.predict(X, beside["offset"]))


@pytest.mark.parametrize("name", ["logistic", "multinomial"])
def test_text_labels_work_when_each_partition_lacks_a_class(name):
    X, y, options = sample(name)
    table = pd.DataFrame(X, columns=list("abcdef")).assign(y=np.array(["no", "yes", "maybe"])[y])
    table = table.sort_values("y", ignore_index=True)
    lazy = dd.from_pandas(table, npartitions=4)
    found = riata.fit_path(lazy.drop(columns="y"), lazy.y, alphas=[0.05], **options)
    expected = riata.fit_path(table.drop(columns="y"), table.y, alphas=[0.05], **options)
    assert found.classes.tolist() == expected.classes.tolist()
    assert_same(found, expected)


@pytest.mark.parametrize("name", ["logistic", "poisson"])
def test_either_x_or_y_alone_may_be_on_dask(name):
    X, y, options = sample(name)
    options |= {"alphas": [0.05]}
    expected = riata.fit_path(X, y, offset=offsets(name, 90), **options)
    found = riata.fit_path(da.from_array(X, 50), y, offset=offsets(name, 90), **options)
    assert_same(found, expected)
    offset = da.from_array(offsets(name, 90), 40)
    assert_same(riata.fit_path(X, da.from_array(y, 50), offset=offset, **options), expected)


def test_hubers_default_delta_is_the_one_found_in_memory():
    X, y, _ = sample("huber")
    found = riata.fit_path(da.from_array(X, 50), y, loss="huber", alphas=[0.05])
    expected = riata.fit_path(X, y, loss="huber", alphas=[0.05])
    assert found.loss.delta == pytest.approx(expected.loss.delta, rel=2e-3)
    assert_optimal(found, X, y)


@EVERY_ROW_LOSS
def test_a_path_of_100_alphas_takes_under_50_passes(name):
    X, y, options = sample(name, 2_000, 10)
    reads = []

    def counted(block):
        reads.append(len(block))
        return block

    path = riata.fit_path(da.from_array(X, 1_000).map_blocks(counted, meta=X[:0]), y, **options)
    assert_same(path, riata.fit_path(X, y, **options))
    assert 0 < sum(reads) / len(X) < 50


def test_cox_asks_for_its_rows_in_memory():
    X, y, options = sample("efron")
    with pytest.raises(ValueError, match="needs its rows in memory"):
        riata.fit_path(da.from_array(X, 50), y, **options)


@pytest.mark.parametrize(
    ("loss", "y", "message"),
    [
        ("poisson", [1, 1, 1, -2], "from row 2: .* row 1 has -2"),
        ("poisson", [0, 0, 0, 0], "y is 0 in every row"),
        ("logistic", [1, 1, 1, 1], "only one class"),
        ("logistic", [0, 1, 0, np.nan], "from row 2: .* row 1|at row 3"),
    ],
)
def test_a_bad_y_is_named_by_its_place_in_the_whole(loss, y, message):
    with pytest.raises(ValueError, match=message):
        riata.fit_path(da.from_array(np.eye(4), (2, 4)), da.from_array(np.array(y), 2), loss=loss)
