"""The other losses in passes over stored batches: here, on Dask, and with the model of memory."""

import io
import tempfile
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import riata
from riata._executors.dask.executor import DaskExecutor
from riata._runtime import progress
from riata._tables.read.pieces import FramePiece
from riata._workflow import stored_batches
from riata._workflow.losses import rows
from tests.executors.conftest import client  # noqa: F401
from tests.workflow.synthetic import BY_LOSS, fit_outcome, numbers_in, outcomes

TABLE = outcomes(600).with_row_index("row").with_columns(shop=pl.col("row") % 17)
STREAMED = [loss for loss in BY_LOSS if loss != "cox"]


@pytest.fixture
def parts(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    for number, (start, stop) in enumerate(pairwise([0, 1, 250, 600])):
        TABLE[start:stop].write_csv(folder / f"part-{number}.csv")
    return folder


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def assert_same_model(model, expected):
    found, wanted = model.to_dict(), expected.to_dict()
    assert (found["penalty"], found["converged"]) == (wanted["penalty"], True)
    for key in ("alpha", "intercept", "coefficients", "importance", "cv", "baseline"):
        np.testing.assert_allclose(numbers_in(found[key]), numbers_in(wanted[key]), 1e-5, 1e-6)
    assert model._fitted.stability == expected._fitted.stability


@pytest.mark.parametrize(
    ("loss", "options"),
    [
        *((loss, {}) for loss in STREAMED),
        ("logistic", {"penalty": None, "folds": 6, "weight": "w", "offset": "shift"}),
        ("multinomial", {"group": "shop", "force": "noise"}),
        ("poisson", {"time": "row", "increasing": "z"}),
    ],
    ids=str,
)
def test_a_stream_gives_the_model_of_rows_in_memory(parts, scratch, monkeypatch, loss, options):
    held = fit_outcome(TABLE, loss, **options)
    monkeypatch.setattr(rows, "MOST_HELD_BYTES", 0)
    assert_same_model(fit_outcome(parts, loss, **options), held)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("loss", STREAMED)
def test_passes_over_packed_dummies_give_the_model_of_folds_in_turn(monkeypatch, loss):
    options = {"features": "x,area,shop", "categorical": "shop", "weight": "w", "penalty": "ridge"}
    in_turn = fit_outcome(TABLE, loss, **options)
    monkeypatch.setattr("riata._path.newton.problem.FEWEST_VALUES", 0)
    packs, pack = [], rows._packed
    monkeypatch.setattr(rows, "_packed", lambda *given: packs.append(1) or pack(*given))
    assert_same_model(fit_outcome(TABLE, loss, **options), in_turn)
    assert packs


def test_a_sparse_design_streams(monkeypatch):
    monkeypatch.setattr("riata._tables.codings.MOST_DENSE_LEVELS", 2)
    held = fit_outcome(TABLE, "poisson")
    monkeypatch.setattr(rows, "MOST_HELD_BYTES", 0)
    assert_same_model(fit_outcome(TABLE, "poisson"), held)


def test_the_passes_read_nothing_again_and_are_shown(monkeypatch):
    reads, batches, log = [], FramePiece.batches, io.StringIO()
    monkeypatch.setattr(FramePiece, "batches", lambda *given: reads.append(1) or batches(*given))
    monkeypatch.setattr(rows, "MOST_HELD_BYTES", 0)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr", log)
    fit_outcome(TABLE, "poisson", progress=True)
    assert len(reads) == 2  # To learn the columns, and to code them.
    assert "Cross-validating lasso (1 of 1): 1 pass," in log.getvalue()


def test_a_full_disk_names_the_way_out_and_leaves_nothing(scratch, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(rows, "MOST_HELD_BYTES", 0)
    monkeypatch.setattr(stored_batches.pickle, "dump", fail)
    with pytest.raises(ValueError, match=r"No space left.*TMPDIR"):
        fit_outcome(TABLE, "logistic")
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("shares_disk", [True, False])
def test_a_cluster_gives_the_model_of_rows_in_memory(client, parts, monkeypatch, shares_disk):  # noqa: F811
    if not shares_disk:
        monkeypatch.setattr(DaskExecutor, "sees_folder", lambda *_: False)
    model = fit_outcome(parts, "logistic", scheduler=client.scheduler.address)
    assert_same_model(model, fit_outcome(TABLE, "logistic"))


def test_workers_are_asked_whether_they_see_a_folder(client, tmp_path):  # noqa: F811
    assert DaskExecutor().sees_folder(str(tmp_path))
    assert not DaskExecutor().sees_folder(str(tmp_path / "elsewhere"))


@pytest.mark.parametrize("loss", ["multinomial", "poisson"])
def test_a_dask_frame_gives_the_model_of_rows_in_memory(loss):
    dask = pytest.importorskip("dask")
    frame = pytest.importorskip("dask.dataframe").from_pandas(TABLE.to_pandas(), npartitions=3)
    with dask.config.set(scheduler="synchronous"):
        assert_same_model(fit_outcome(frame, loss), fit_outcome(TABLE, loss))
        with pytest.raises(ValueError, match="Cox's loss needs the rows in one process"):
            fit_outcome(frame, "cox")


def test_cox_past_the_memory_limit_is_refused(monkeypatch):
    monkeypatch.setenv("RIATA_MEMORY_GB", "0.00005")
    with pytest.raises(ValueError, match="Cox's loss holds all 600 rows"):
        riata.fit(TABLE, "days", event="died", features=["x", "area"])
