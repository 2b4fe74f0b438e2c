"""Where the work on the pieces of the data is done: in this process, or on Dask.

Only this file tells one kind from another. A new one is an `Executor` and a `Collection`, named
here. Importing the package does not import Dask.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from riata._executors.base import Collection, Executor
from riata._executors.dask.cluster import connected
from riata._executors.dask.collection import DaskCollection
from riata._executors.dask.executor import DaskExecutor, is_dask
from riata._executors.local import LocalCollection


def collection_of(data: Any) -> Collection:
    """Return anything that a caller gave as data, behind one interface."""
    return DaskCollection(data) if is_dask(data) else LocalCollection(data)


@contextmanager
def executor_for(data: Any, workers: int | None, scheduler: str | None) -> Iterator[Executor]:
    """Yield the cluster that was asked for, or else the executor of the place where `data` is."""
    if workers is None and scheduler is None:
        yield collection_of(data).executor
        return
    with connected(workers, scheduler):
        yield DaskExecutor()
