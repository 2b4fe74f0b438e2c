"""A Dask cluster on this machine, run by a process of its own.

Dask's `LocalCluster` changes the environment of the process that makes it, and runs that
process's main script again in each worker. So it is made here, and never in the user's program.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from riata._executors.dask.health import ClusterError

# Dask gives a worker five seconds to close. Workers end by themselves if their parent is killed.
CLOSE_SECONDS = 15
# Python's start-up may print other lines before the one that gives the address.
ANNOUNCEMENT = "riata scheduler: "
PROGRAM = f"import sys; from {__name__} import serve; serve(int(sys.argv[1]))"


@contextmanager
def local_cluster(workers: int) -> Iterator[str]:
    """Run a cluster for as long as this block, and yield its scheduler's address."""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            [sys.executable, "-P", "-c", PROGRAM, str(workers)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=_environment(workers),
            start_new_session=True,  # Ctrl-C is for the caller, who then closes the cluster.
        ) as process,
    ):
        try:
            import distributed  # noqa: F401  (This is slow, so do it while the cluster starts.)

            yield _address_from(process, log)
        finally:
            with suppress(subprocess.TimeoutExpired):
                process.communicate("\n", CLOSE_SECONDS)
            process.kill()


def _environment(workers: int) -> dict[str, str]:
    import dask

    chosen = {key: dask.config.get(key, None) for key in ("distributed", "temporary-directory")}
    settings = json.loads(json.dumps(chosen, default=str))  # Dask takes no Path.
    return os.environ | {
        # Workers import what the caller would, and have its settings.
        "PYTHONPATH": os.pathsep.join(str(folder) or os.curdir for folder in sys.path),
        "DASK_INTERNAL_INHERIT_CONFIG": dask.config.serialize(settings),
        # Each worker runs one task at a time, on its share of the cores.
        "POLARS_MAX_THREADS": str(max(1, (os.cpu_count() or 1) // workers)),
    }


def _address_from(process: subprocess.Popen[str], log: IO[str]) -> str:
    for line in process.stdout or ():
        if line.startswith(ANNOUNCEMENT):
            return line.removeprefix(ANNOUNCEMENT).strip()
    process.wait()
    log.seek(0)
    reason = log.read().strip().rpartition("\n")[2] or f"exit status {process.returncode}"
    raise ClusterError(f"The Dask workers did not start ({reason}). Try without --workers.")


def serve(workers: int) -> None:
    """Run a cluster until standard input gives a line, or ends because the caller has."""
    from distributed import LocalCluster

    # Nobody reads the pipe after the address, so a worker that printed to it would block.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as caller:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        with LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            silence_logs=logging.CRITICAL,
        ) as cluster:
            print(f"\n{ANNOUNCEMENT}{cluster.scheduler_address}", file=caller, flush=True)
            sys.stdin.readline()
