import os
import socket
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import riata
from riata._executors.dask import cluster
from riata._executors.dask.executor import is_dask
from tests.workflow.synthetic import assert_same_model
from tests.workflow.test_streaming import CUTS, OPTIONS, awkward_sales, write_parts

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")


def partitioned(table):
    frame = table.to_pandas()
    parts = [dask.delayed(frame[start:stop]) for start, stop in pairwise(CUTS)]
    return dd.from_delayed(parts, meta=frame[:0])


@pytest.mark.parametrize("options", OPTIONS)
def test_a_dask_frame_gives_the_model_of_the_whole(client, options):
    table = awkward_sales()
    expected = riata.fit(table, "price", **options)
    assert_same_model(riata.fit(partitioned(table), "price", **options), expected)


def test_files_on_an_existing_scheduler_give_the_model_of_the_whole(client, tmp_path, monkeypatch):
    write_parts(awkward_sales(), tmp_path, "csv")
    monkeypatch.chdir(tmp_path)
    model = riata.fit("part-*.csv", "price", scheduler=client.scheduler.address)
    assert_same_model(model, riata.fit(awkward_sales(), "price"))


def test_prediction_is_lazy_and_the_same(client):
    table = awkward_sales()
    model = riata.fit(table, "price")
    lazy, ends = model.predict(partitioned(table)), model.predict(partitioned(table), 0.9)
    assert is_dask(lazy)
    np.testing.assert_allclose(lazy.compute(), model.predict(table))
    np.testing.assert_allclose(ends.compute(), model.predict(table, 0.9).to_numpy())
    with pytest.raises(ValueError, match='"age"'):
        model.predict(partitioned(table.drop("age")))
    with pytest.raises(ValueError, match="Pass a path, a glob, or a pandas or polars data frame"):
        model.predict(partitioned(table.select("age")).to_dask_array())


def test_a_decimal_mark_that_is_given_reaches_the_workers(client):
    table = awkward_sales()
    model = riata.fit(table, "price")
    written = table.with_columns(age=pl.lit("1,125"))
    expected = model.predict(table.with_columns(age=1.125))
    np.testing.assert_allclose(model.predict(partitioned(written), decimal=",").compute(), expected)


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_typed_file_with_no_rows_is_named(client, tmp_path, on_cluster):
    awkward_sales().head(0).write_parquet(tmp_path / "empty.parquet")
    scheduler = client.scheduler.address if on_cluster else None
    with pytest.raises(ValueError, match=r"empty\.parquet has a header but no rows"):
        riata.fit(tmp_path / "empty.parquet", "price", scheduler=scheduler)


def test_a_bad_file_is_named_from_the_worker_that_read_it(client, tmp_path):
    write_parts(awkward_sales(), tmp_path, "csv")
    with (tmp_path / "part-4.csv").open("a") as file:
        file.write("1,2,3,4,5,6,7,8,9,10,11,12\n")
    with pytest.raises(ValueError, match=r"part-4\.csv"):
        riata.fit(tmp_path, "price", scheduler=client.scheduler.address)


def test_work_that_needs_the_rows_is_refused(client):
    with pytest.raises(ValueError, match="not on Dask"):
        riata.fit(partitioned(awkward_sales()), "price", solver="sgd")


def test_a_worker_killed_while_taking_moments_changes_nothing(client, tmp_path):
    def die_on_second_pass(partition, log):
        if len(partition) and partition.index[0] == CUTS[-2]:
            with log.open("a") as file:
                file.write("x")
            if log.read_text() == "xx":
                os._exit(1)
        return partition

    table, log = awkward_sales(), tmp_path / "passes"
    frame = partitioned(table)
    model = riata.fit(frame.map_partitions(die_on_second_pass, log, meta=frame._meta), "price")
    assert log.read_text() == "xxxx"  # Three passes, and one retry.
    assert_same_model(model, riata.fit(table, "price"))


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Held but not listening, so nothing else can take it.
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=address):
            riata.fit(awkward_sales(), "price", scheduler=address)
