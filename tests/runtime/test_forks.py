import multiprocessing
import os
import subprocess
import sys
import threading
import time

import polars as pl
import pytest
from numba.core.compiler_lock import global_compiler_lock

import riata
from riata._runtime import compiled, forks  # noqa: F401  (`compiled` prepares for forks.)
from tests.workflow.test_streaming import awkward_sales

FRAME = pl.DataFrame({"a": [1, 2], "b": [0.5, 0.0]})

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def printed_by(program, folder):
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, cwd=folder, text=True, timeout=180).splitlines()


def in_child(function):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function).get(timeout=120)


def errors_of_each_entry():
    errors = []
    for call in (
        lambda: riata.fit("sales.csv", "price"),
        lambda: riata.load("model.json").predict("sales.csv"),
        lambda: riata.load("model.json").to_sql("sales"),
        lambda: riata.Lasso().fit(FRAME, [1.0, 2.0]),
    ):
        with pytest.raises(RuntimeError) as caught:
            call()
        errors.append(str(caught.value))
    return errors


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    awkward_sales().write_csv("sales.csv")
    model = riata.fit("sales.csv", "price", alpha=0.1)
    model.save("model.json")
    return model


def test_a_child_of_a_process_that_used_polars_is_told_to_spawn(model, monkeypatch):
    monkeypatch.setattr(forks, "TRIAL_SECONDS", 0.2)
    assert ['"spawn"' in error for error in in_child(errors_of_each_entry)] == [True] * 4


def test_a_child_works_if_its_parent_only_loaded_a_model(model, tmp_path):
    program = """
import os, signal, riata
model = riata.load("model.json")
model.summary()
if os.fork() == 0:
    signal.alarm(120)
    print(model.predict("sales.csv").sum())
    print(riata.fit("sales.csv", "price", alpha=0.1).predict("sales.csv").sum(), flush=True)
    os._exit(0)
os.wait()
"""
    sums = [float(line) for line in printed_by(program, tmp_path)]
    assert sums == pytest.approx([model.predict("sales.csv").sum()] * 2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of an earlier fork")
def test_a_fork_is_noticed_though_riata_is_imported_after_it(tmp_path):
    program = """
import os, signal, polars
polars.Series([2, 1]).sort()
if os.fork() == 0:
    signal.alarm(120)
    import riata, riata._runtime.forks
    riata._runtime.forks.TRIAL_SECONDS = 0.2
    try:
        riata.fit({"x": [1, 2, 3], "y": [1, 2, 4]}, "y")
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert '"spawn"' in printed_by(program, tmp_path)[0]


def compiler_is_free():
    return global_compiler_lock._lock.acquire(blocking=False)


def test_a_child_can_compile_though_another_thread_was_compiling():
    compiling = threading.Event()

    def compile_slowly():
        with global_compiler_lock:
            compiling.set()
            time.sleep(0.3)

    threading.Thread(target=compile_slowly).start()
    compiling.wait()
    assert in_child(compiler_is_free)
