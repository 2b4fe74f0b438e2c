"""No fit is lost to a file that cannot be written, and a file is the same on every run."""

import errno
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import riata
from riata._api import fit as api
from tests.cli.test_commands import FIT, folder, process, run  # noqa: F401
from tests.workflow.synthetic import sales

FULL_DISK = "/dev/full"


def test_a_folder_that_takes_no_file_is_refused_before_the_work(monkeypatch):
    opened = Path.open

    def over_quota(path, mode="r", *others, **options):
        if "x" in mode:
            raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT), str(path))
        return opened(path, mode, *others, **options)

    monkeypatch.setattr(Path, "open", over_quota)
    monkeypatch.setattr(api, "fit", lambda *_, **__: pytest.fail("The work began."))
    result = run(*FIT, "-o", "model.json")
    assert result.exit_code == 2
    assert "Cannot write model.json" in result.stderr
    assert os.strerror(errno.EDQUOT) in result.stderr


@pytest.mark.skipif(not Path(FULL_DISK).exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(("failing", "other"), [("-o", "--report"), ("--report", "-o")])
def test_a_failed_write_leaves_the_summary_and_the_other_file(failing, other):
    result = run(*FIT, failing, FULL_DISK, other, "kept")
    assert result.exit_code == 1
    assert "Held-out error" in result.stdout
    assert f"not written. {FULL_DISK}: {os.strerror(errno.ENOSPC)}" in result.stderr
    assert "price" in Path("kept").read_text("utf-8")


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failed_write_names_the_users_file_and_leaves_no_draft(step, monkeypatch):
    def fail(draft, *_):
        raise OSError(
            errno.EIO, os.strerror(errno.EIO), *([str(draft)] if step == "replace" else [])
        )

    monkeypatch.setattr(os, step, fail)
    result = run(*FIT, "-o", "model.json", "--json")
    assert f"model.json: {os.strerror(errno.EIO)}" in result.stderr
    assert '"coefficients"' in result.stdout
    assert [path.name for path in Path().iterdir()] == ["sales.csv"]


def test_the_same_fit_writes_the_same_bytes():
    table, rng = sales(3_000), np.random.default_rng(0)
    gaps, amounts = rng.random(3_000) < 0.1, rng.lognormal(size=(3, 3_000)) * 1_000
    spelled = {
        "fee": [f"${amount:,.2f}" for amount in amounts[0]],
        "load": [f"{amount:.3f} kg" for amount in amounts[1]],
        "wait": [f"{amount // 60:.0f} min {amount % 60:.1f} s" for amount in amounts[2]],
        "sold": (np.datetime64("2020-01-01") + rng.integers(0, 900, 3_000)).astype(str).tolist(),
    }
    columns = {
        name: pl.Series(cells).scatter(np.flatnonzero(gaps), None)
        for name, cells in spelled.items()
    }
    table.with_columns(**columns).write_csv("messy.csv")
    files = set()
    for _ in range(5):
        riata.fit("messy.csv", "price").save("model.json")
        files.add(Path("model.json").read_bytes())
    assert len(files) == 1


def test_a_report_is_written_whatever_backend_a_notebook_has_named():
    environment = os.environ | {"MPLBACKEND": "a backend that is not installed"}
    process("-m", "riata", *FIT, "--report", "report.html", env=environment)
    assert "<svg" in Path("report.html").read_text(encoding="utf-8")
