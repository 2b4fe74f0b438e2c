"""A task for each piece, and a tree of merges, so that one small result comes back."""

import operator
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial, reduce
from numbers import Number
from typing import Any

from riata._executors.base import ARRAY_PACKAGES, Executor, Result
from riata._executors.dask.health import Watch, check_cluster, current_client, watched
from riata._runtime.progress import Advance

# A merge holds this many results at once, and each may be folds x columns x columns.
FAN_IN = 4


def is_dask(data: object) -> bool:
    """Return whether `data` is a Dask collection, without importing Dask."""
    dask = sys.modules.get("dask")
    return dask is not None and bool(dask.is_dask_collection(data))


class DaskExecutor(Executor):
    name, shares_memory = "Dask", False

    def merge(
        self,
        step: Callable[..., Result],
        *pieces: Sequence[Any],
        on_rows: Advance | None = None,
        packages: tuple[str, ...] = ARRAY_PACKAGES,
    ) -> Result:
        tasks = _tasks(step, pieces)
        total: Result = _computed(_tree(tasks), tasks, on_rows, packages)
        return total

    def keep(
        self,
        function: Callable[..., Any],
        *pieces: Sequence[Any],
        packages: tuple[str, ...] = ARRAY_PACKAGES,
    ) -> Sequence[Any]:
        import dask

        check_cluster(packages)
        return list(dask.persist(*_tasks(function, pieces), scheduler=current_client()))

    def sees_folder(self, folder: str) -> bool:
        """A cluster that starts workers on demand may add some that cannot."""
        client = current_client()
        if client is None:
            return True
        found = watched(partial(client.run, os.access, folder, os.W_OK, on_error="return"))
        is_adaptive = getattr(client.cluster, "_adaptive", None) is not None
        return bool(found) and all(each is True for each in found.values()) and not is_adaptive


def _tasks(step: Callable[..., Any], pieces: Sequence[Sequence[Any]]) -> list[Any]:
    import dask

    call, each = _opaque(step), zip(*pieces, strict=True)
    return [dask.delayed(_called)(call, *map(_opaque, piece)) for piece in each]


def _opaque(value: Any) -> Any:
    """Keep Dask from taking a dataclass apart in search of tasks."""
    import dask

    is_plain = value is None or isinstance(value, Number) or is_dask(value)
    return value if is_plain else dask.delayed(value, traverse=False)


def _called(step: Callable[..., Any], *piece: Any) -> Any:
    return step(*piece)


def _merged(*results: Any) -> Any:
    return reduce(operator.add, results)


def _tree(level: list[Any]) -> Any:
    """Return the task that sums the others.

    The tree's shape depends only on their number, so the answer is the same whichever worker runs
    what, and when Dask has to run a task again.
    """
    import dask

    while len(level) > 1:
        starts = range(0, len(level), FAN_IN)
        level = [dask.delayed(_merged)(*level[start : start + FAN_IN]) for start in starts]
    return level[0]


def _computed(
    total: Any, tasks: list[Any], on_rows: Advance | None, packages: tuple[str, ...]
) -> Any:
    client = current_client()
    if client is None:
        return total.compute()
    watch = Watch(client, packages)
    counts = [task.rows_used for task in tasks] if on_rows else []
    futures = client.compute([total, *counts])
    try:
        return watch.until_done(partial(_awaited, futures[0], futures[1:], on_rows))
    finally:
        for future in futures:  # After an error or Ctrl-C, the cluster stops working on them.
            future.release()


def _awaited(total: Any, counts: list[Any], on_rows: Advance | None) -> Any:
    from distributed import as_completed

    if on_rows:
        for count in as_completed(counts, loop=total.client.loop):
            on_rows(count.result())
    return total.result()
