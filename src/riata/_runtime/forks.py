"""Whether polars can work in this process.

Polars starts its threads on first use, and a fork does not copy threads. If the parent had started
them, the child's queries wait for them for ever. Polars does not say whether it has, so a forked
process tries a small query on a thread that it can abandon.
"""

import io
import os
import sys
import threading
from functools import cache
from pathlib import Path

# The trial takes milliseconds. The rest is for a machine that is very busy.
TRIAL_SECONDS = 5.0
# Linux's flag for a process that was forked and has not started another program since.
PF_FORKNOEXEC = 0x40

_IMPORTED_BY = os.getpid()


def check_polars_works() -> None:
    """Raise an error where polars would hang. Call this before the first query."""
    trial = _trial_in(os.getpid())
    if trial and trial.is_alive():
        raise RuntimeError(
            "This process was forked from one that had used polars, which Riata reads tables "
            'with, and polars hangs after a fork. Start processes with "spawn", as in '
            'multiprocessing.get_context("spawn"), or fork before any table is fitted, predicted '
            "or read with polars."
        )


@cache
def _trial_in(pid: int) -> threading.Thread | None:
    """Return the thread of a process's one trial, after waiting for it, if it needs a trial."""
    if pid == _IMPORTED_BY and not _may_be_forked():
        return None
    import polars

    # Reading a file needs each of polars' pools of threads.
    trial = threading.Thread(target=polars.read_csv, args=[io.BytesIO(b"a\n1\n")], daemon=True)
    trial.start()
    trial.join(TRIAL_SECONDS)
    return trial


def _may_be_forked() -> bool:
    """Return whether a fork may have come before Riata was imported."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        return True
    try:
        status = Path("/proc/self/stat").read_bytes()
    except OSError:
        return False
    flags = status.rpartition(b")")[2].split()[6]
    return bool(int(flags) & PF_FORKNOEXEC)
