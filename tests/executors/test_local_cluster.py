import os
import subprocess
import sys

import pytest

import riata
from riata._executors.dask import local_cluster
from tests.workflow.test_streaming import awkward_sales

pytest.importorskip("distributed")

SCRIPT = """
import os, polars, threadpoolctl, riata  # The two libraries each set a variable on import.
print("started")
before = dict(os.environ)
riata.fit("sales.csv", "price", alpha=0.1, workers=1).save("model.json")
print(dict(os.environ) == before)
"""


def test_workers_need_no_main_guard_and_leave_the_environment_alone(tmp_path):
    awkward_sales().write_csv(tmp_path / "sales.csv")
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "script.py"]
    bare = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    done = subprocess.run(
        command, cwd=tmp_path, env=bare, capture_output=True, text=True, timeout=300
    )
    assert (done.stdout, done.stderr) == ("started\nTrue\n", "")
    expected = riata.fit(tmp_path / "sales.csv", "price", alpha=0.1)
    found = riata.load(tmp_path / "model.json")
    assert found.predict(awkward_sales()) == pytest.approx(expected.predict(awkward_sales()))


def test_a_cluster_that_cannot_start_says_why(monkeypatch):
    monkeypatch.setattr(local_cluster, "PROGRAM", "raise OSError('Too many open files')")
    with pytest.raises(ConnectionError, match=r"did not start \(OSError: Too many open files\)"):
        riata.fit(awkward_sales(), "price", workers=2)
