"""Whether a Dask cluster can do Riata's work, before it starts and while it runs.

Dask itself waits for ever for workers, and a worker that cannot import a task's code just dies.
"""

import pkgutil
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any

from riata._executors.base import ARRAY_PACKAGES, Result

POLL_SECONDS = 0.5
# A worker that died is usually back sooner than this, and is not worth a word.
QUIET_SECONDS = 5
# A cluster that starts workers on demand needs a while. One that has none must not hang us.
NO_WORKER_SECONDS = 60
# A scheduler does not answer while it takes in a large graph, whoever sent it.
SILENT_SCHEDULER_SECONDS = 300
# Nor does a worker whose task holds the GIL. It is asked again later.
SILENT_WORKER_SECONDS = 10

# The client that Riata made for this call. It is not Dask's default, which all threads share.
own_client: ContextVar[Any] = ContextVar("own_client", default=None)


class ClusterError(ConnectionError):
    """The Dask cluster cannot be started, reached or kept alive."""


def current_client() -> Any:
    """Return Riata's own client, or the one to which `compute` would send work, or None.

    A task that is itself on a cluster gets None: it must leave the waiting to Dask, which frees
    the worker's thread meanwhile.
    """
    if client := own_client.get():
        return client
    distributed = sys.modules.get("distributed")
    if distributed is None:
        return None
    with suppress(ValueError):
        distributed.get_worker()
        return None
    from dask.base import get_scheduler

    client = getattr(get_scheduler(), "__self__", None)
    return client if isinstance(client, distributed.Client) else None


def check_cluster(packages: tuple[str, ...]) -> None:
    """Refuse the current cluster, if any, unless it has this process's versions of `packages`."""
    if client := current_client():
        Watch(client, packages)


def watched(work: Callable[[], Result]) -> Result:
    """Return `work()`, which computes on Dask, or say why the cluster will never finish it."""
    client = current_client()
    return Watch(client, ARRAY_PACKAGES).until_done(work) if client else work()


class Watch:
    """The checks on one cluster. Making a watch checks the scheduler and the present workers."""

    def __init__(self, client: Any, packages: tuple[str, ...]) -> None:
        self._client, self._packages = client, packages
        self._address = getattr(client.scheduler, "address", "its last address")
        self._checked: set[str] = set()
        self._staffed_at, self._warned = time.monotonic(), False
        with self._reaching_scheduler():
            self._check_scheduler()
        self._check_workers()

    def until_done(self, work: Callable[[], Result]) -> Result:
        """Return `work()`, which waits on a thread of its own while this one checks the cluster."""
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        outcome = _on_a_thread(work)
        while not wait([outcome], POLL_SECONDS).done:
            self._check_patience(self._check_workers())
        self._check_workers()
        try:
            return outcome.result()
        except (CancelledError, CommClosedError) as error:
            raise self._lost() from error
        except KilledWorker as error:
            raise ClusterError(
                "Dask workers died again and again on the same piece of the data, most likely "
                "for lack of memory. Give each worker more, or use fewer --folds."
            ) from error

    def _check_scheduler(self) -> None:
        for package in self._packages:
            ask = partial(self._client.run_on_scheduler, *_version_query(package))
            try:
                version = self._client.sync(ask, callback_timeout=SILENT_SCHEDULER_SECONDS)
            except ImportError as error:
                version = error
            _check_version(f"scheduler at {self._address}", package, version)

    def _check_workers(self) -> int:
        """Check the workers that are new, and return how many there are in all."""
        with self._reaching_scheduler():
            workers = self._client.nthreads(callback_timeout=SILENT_SCHEDULER_SECONDS)
            if new := sorted(set(workers) - self._checked):
                with suppress(TimeoutError):
                    self._check_versions_on(new)
                    self._checked.update(new)
        return len(workers)

    def _check_versions_on(self, workers: list[str]) -> None:
        for package in self._packages:
            query = _version_query(package)
            ask = partial(self._client.run, *query, workers=workers, on_error="return")
            answers = self._client.sync(ask, callback_timeout=SILENT_WORKER_SECONDS)
            for worker, version in answers.items():
                if not isinstance(version, OSError):  # Else it has just left.
                    _check_version(f"worker at {worker}", package, version)

    def _check_patience(self, n_workers: int) -> None:
        if n_workers:
            self._staffed_at, self._warned = time.monotonic(), False
            return
        waited = time.monotonic() - self._staffed_at
        # The user's own cluster object may have asked a job queue for some, which can take hours.
        on_their_way = bool(getattr(self._client.cluster, "requested", None))
        problem = f"The Dask scheduler at {self._address} has no workers."
        if waited >= QUIET_SECONDS and not self._warned:
            self._warned = True
            until = "until they start" if on_their_way else f"up to {NO_WORKER_SECONDS} seconds"
            warnings.warn(f"{problem} Waiting {until}.", UserWarning, stacklevel=2)
        if waited >= NO_WORKER_SECONDS and not on_their_way:
            raise ClusterError(
                f"{problem} Any that it had have died, as they do if they lack memory or this "
                f"version of Riata. Start some with: dask worker {self._address}"
            )

    @contextmanager
    def _reaching_scheduler(self) -> Iterator[None]:
        if self._client.status != "running":
            raise self._lost()
        try:
            yield
        except ClusterError:
            raise
        except Exception as error:
            # A client that closes in the middle of a call raises errors of many kinds.
            if isinstance(error, OSError) or self._client.status != "running":
                raise self._lost() from error
            raise

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"The Dask scheduler at {self._address} was lost: it stopped, restarted or does not "
            "answer. Check that it is running, and fit again."
        )


def _version_query(package: str) -> tuple[Callable[[str], Any], str]:
    """Return a function and its argument, which a process that lacks Riata can still unpickle."""
    return pkgutil.resolve_name, f"{package}:__version__"


def _check_version(process: str, package: str, version: str | Exception) -> None:
    function, name = _version_query(package)
    wanted = function(name)
    if version != wanted:
        found = f"has {package} {version}" if isinstance(version, str) else f"lacks {package}"
        raise ClusterError(
            f"The Dask {process} {found}. Install {package} {wanted}, as on this machine, "
            "for the scheduler and every worker, and restart them."
        )


def _on_a_thread(work: Callable[[], Result]) -> Future[Result]:
    """Start `work` on a thread that, unlike an executor's, does not delay the program's exit."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return outcome
