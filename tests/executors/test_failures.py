"""Clusters that cannot do the work. Each is started here, on loopback."""

import logging
import os
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import riata
from riata._cli import main
from riata._executors.dask import health
from tests.workflow.test_streaming import awkward_sales

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

X = np.random.default_rng(0).normal(size=(40, 3))
y = X.sum(axis=1)

# A scheduler or a worker, in a process that cannot import Riata.
SERVER = """
import asyncio, sys, distributed
sys.modules["riata"] = None
async def serve(*scheduler):
    kind = distributed.Worker if scheduler else distributed.Scheduler
    async with kind(*scheduler, host="127.0.0.1", port=0, dashboard_address="127.0.0.1:0") as node:
        print(node.address, flush=True)
        await node.finished()
asyncio.run(serve(*sys.argv[1:]))
"""


@contextmanager
def server(*scheduler, has_riata=False):
    program = SERVER.replace('sys.modules["riata"] = None', "") if has_riata else SERVER
    command = [sys.executable, "-c", program, *scheduler]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.fixture
def cluster(monkeypatch):
    """A scheduler in this process, with no worker yet."""
    monkeypatch.setattr(health, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(health, "QUIET_SECONDS", 0)
    monkeypatch.setattr(health, "NO_WORKER_SECONDS", 0)
    with distributed.LocalCluster(
        n_workers=0,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


def frame():
    return dd.from_pandas(awkward_sales().to_pandas(), npartitions=2)


def test_a_worker_without_riata_or_with_other_versions_is_named(cluster):
    model, lasso = riata.fit(awkward_sales(), "price", alpha=0.1), riata.Lasso().fit(X, y)
    address = cluster.scheduler_address
    with server(address) as (_, worker), distributed.Client(address) as client:
        for call in (
            lambda: riata.fit(awkward_sales(), "price", scheduler=address),
            lambda: riata.fit(frame(), "price"),
            lambda: model.predict(frame()),
            lambda: riata.LassoCV().fit(da.from_array(X), y),
            lambda: lasso.predict(da.from_array(X)),
        ):
            with pytest.raises(ConnectionError, match=f"worker at {worker} lacks riata"):
                call()

        def install(**versions):
            for name, version in versions.items():
                sys.modules[name] = SimpleNamespace(__version__=version)

        client.run(install, riata="0.0.9")
        with pytest.raises(ConnectionError, match=r"has riata 0\.0\.9"):
            riata.fit_path(da.from_array(X), y)
        client.run(install, riata=riata.__version__, polars="1.0.0")
        with pytest.raises(ConnectionError, match=r"has polars 1\.0\.0"):
            riata.fit(frame(), "price")


def test_a_scheduler_without_riata_is_named():
    with server() as (_, address), pytest.raises(ConnectionError, match=f"{address} lacks riata"):
        riata.fit(awkward_sales(), "price", scheduler=address)


def test_no_worker_gives_a_warning_and_then_an_error(cluster):
    rows = da.from_array(X)
    with distributed.Client(cluster.scheduler_address):
        for call in (
            lambda: riata.fit(awkward_sales(), "price", scheduler=cluster.scheduler_address),
            lambda: riata.Ridge().fit(rows, y),
            lambda: riata.Ridge().fit(rows[rows[:, 0] < 9], y),  # Its length must be computed.
        ):
            with (
                pytest.warns(UserWarning, match="Waiting up to"),
                pytest.raises(ConnectionError, match="has no workers"),
            ):
                call()


@pytest.mark.filterwarnings("ignore:.*no workers")
def test_losing_the_last_worker_ends_the_fit(cluster):
    def die(block):
        os._exit(1)

    address = cluster.scheduler_address
    with (
        server(address, has_riata=True),
        distributed.Client(address),
        pytest.raises(ConnectionError, match="has no workers"),
    ):
        riata.Ridge().fit(da.from_array(X).map_blocks(die, meta=X[:0]), y)


def test_workers_on_order_are_waited_for(cluster, monkeypatch):
    monkeypatch.setattr(type(cluster), "requested", {"a job in the queue"})
    check = health.Watch._check_patience

    def check_and_then_start_one(watch, n_workers):
        check(watch, n_workers)
        cluster.scale(1)

    monkeypatch.setattr(health.Watch, "_check_patience", check_and_then_start_one)
    with distributed.Client(cluster), pytest.warns(UserWarning, match="until they start"):
        fitted = riata.Ridge(alpha=0).fit(da.from_array(X), y)
    np.testing.assert_allclose(fitted.coef_, 1)


def test_a_lost_scheduler_is_one_line_from_the_command(tmp_path, monkeypatch, caplog):
    awkward_sales().write_csv(tmp_path / "sales.csv")
    with server(has_riata=True) as (process, address):
        monkeypatch.setattr(health.Watch, "_check_patience", lambda *_: process.kill())
        arguments = ["fit", str(tmp_path), "--target", "price", "--scheduler", address]
        result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert f"scheduler at {address} was lost" in line
    assert not caplog.records
