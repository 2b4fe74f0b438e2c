"""Riata's thread pool.

Riata uses as many threads as BLAS is allowed, so `threadpoolctl` and the usual environment
variables limit both. While the pool works BLAS is held to one thread, or the two would fight.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# BLAS's threads spin for a tenth of a second after each call, beside Riata's own. That is worth it
# only for factorisations that take longer.
THREADED_SIDE = 800
# From this version, threadpoolctl limits MKL, and OpenBLAS on OpenMP, for the calling thread only.
PER_THREAD_LIMITS_SINCE = (3, 7)

# Set inside a task of the pool, to the event that tells its job to stop.
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class _Hold:
    """Keeps some BLAS libraries at one thread, for as long as it has any holder."""

    def __init__(self, per_thread: bool) -> None:
        self._per_thread = per_thread
        self._lock = threading.Lock()
        self._holders = 0
        self._allowed: list[tuple[Any, int]] = []

    def __enter__(self) -> list[int]:
        """Return the number of threads that each library was allowed."""
        with self._lock:
            if not self._holders:
                libraries = _blas_libraries(self._per_thread)
                self._allowed = [(each, each.get_num_threads() or 1) for each in libraries]
                for library in libraries:
                    _set_limit(library, 1)
            self._holders += 1
            return [limit for _, limit in self._allowed]

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self.restore()

    def restore(self) -> None:
        for library, limit in self._allowed:
            if library.get_num_threads() == 1:  # Any other limit was set meanwhile, by the user.
                _set_limit(library, limit)
        self._allowed = []


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.hold = _Hold(per_thread=True)


class _Shared:
    """The pool, and the BLAS limit that all running fits hold together."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="riata")
        self.hold = _Hold(per_thread=False)


_shared = _Shared()
_this_thread = _ThisThread()


def _start_afresh() -> None:
    """Forget the parent's threads and locks, which do not survive a fork."""
    global _shared
    _shared.hold.restore()
    _shared = _Shared()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


@cache
def _blas_libraries(per_thread: bool) -> list[Any]:
    """Return the libraries that have a limit for each thread, or those with one for the process."""
    return [library for library in _loaded_blas() if _is_per_thread(library) == per_thread]


@cache
def _loaded_blas() -> list[Any]:
    import scipy.linalg  # noqa: F401  (SciPy's BLAS must be loaded to be found.)
    import threadpoolctl

    return list(threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers)


def _is_per_thread(library: Any) -> bool:
    import threadpoolctl

    version = tuple(int(number) for number in threadpoolctl.__version__.split(".")[:2])
    if version < PER_THREAD_LIMITS_SINCE:
        return False
    if library.internal_api == "openblas":
        # Windows' OpenMP has one limit for the process.
        return bool(library.threading_layer == "openmp" and os.name != "nt")
    return bool(library.internal_api == "mkl")


def _set_limit(library: Any, limit: int) -> None:
    # From threadpoolctl 3.8, the first thread to call OpenBLAS's `set_num_threads` owns the limit,
    # and other threads' calls do nothing. Riata must restore the limit from whichever thread ends
    # last, and must not take it from the user. So it calls what that method calls.
    getattr(library, "_real_set_num_threads", library.set_num_threads)(limit)


@contextmanager
def serial_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and give the number of threads that Riata may use instead."""
    with _shared.hold as process_limits, _this_thread.hold as thread_limits:
        yield 1 if _stop.get() else min(process_limits + thread_limits or [os.cpu_count() or 1])


def blas_for(side: int) -> AbstractContextManager[object]:
    """Leave BLAS its own threads only for factorising matrices of a large enough side."""
    return serial_blas() if side < THREADED_SIDE else nullcontext()


def thread_count() -> int:
    """Return the number of threads that `parallel_map` would use here."""
    with serial_blas() as count:
        return count


def stop_if_cancelled() -> None:
    """End a long task whose job has failed or was interrupted with Ctrl-C."""
    stop = _stop.get()
    if stop and stop.is_set():
        raise CancelledError


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `function` to each item on threads. A call from inside a task runs serially."""
    tasks = list(items)
    if len(tasks) < 2:
        return [function(item) for item in tasks]
    with serial_blas() as count:
        if count == 1:
            return [function(item) for item in tasks]
        results: dict[int, Result] = {}
        failures: list[BaseException] = []
        waiting, stop = iter(enumerate(tasks)), threading.Event()

        def work() -> None:
            _stop.set(stop)
            try:
                with _this_thread.hold:
                    for place, item in waiting:
                        stop_if_cancelled()
                        results[place] = function(item)
            except BaseException as failure:
                failures.append(failure)
                stop.set()

        extra = min(count, len(tasks)) - 1
        helpers = [_shared.pool.submit(copy_context().run, work) for _ in range(extra)]
        try:
            copy_context().run(work)
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        finally:
            stop.set()
    if failures:
        raise failures[0]
    return [results[place] for place in range(len(tasks))]
