"""Merging the results of many Dask tasks in a tree, so that one small result comes back."""

import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from riata._executors.dask.health import ARRAY_PACKAGES, Watch, current_client

# A merge holds this many results at once, and each may be folds x columns x columns.
FAN_IN = 4


def is_dask(data: object) -> bool:
    """Return whether `data` is a Dask collection, without importing Dask."""
    dask = sys.modules.get("dask")
    return dask is not None and bool(dask.is_dask_collection(data))


def _merged(*results: Any) -> Any:
    return reduce(operator.add, results)


def merge_all(
    tasks: Sequence[Any],
    on_done: Callable[[Any], None] | None = None,
    packages: tuple[str, ...] = ARRAY_PACKAGES,
) -> Any:
    """Compute delayed results and return their sum, taken in order.

    The tree's shape depends only on the number of tasks, so the answer is the same whichever
    worker runs what, and when Dask has to run a task again. On a cluster, `on_done` is called
    with the `rows_used` of each task's result as it finishes, and every process must have the
    caller's versions of `packages`.
    """
    import dask

    level = list(tasks)
    while len(level) > 1:
        starts = range(0, len(level), FAN_IN)
        level = [dask.delayed(_merged)(*level[start : start + FAN_IN]) for start in starts]
    client = current_client()
    if client is None:
        return level[0].compute()
    watch = Watch(client, packages)
    counts = [task.rows_used for task in tasks] if on_done else []
    futures = client.compute([level[0], *counts])
    try:
        return watch.until_done(partial(_awaited, futures[0], futures[1:], on_done))
    finally:
        for future in futures:  # After an error or Ctrl-C, the cluster stops working on them.
            future.release()


def _awaited(total: Any, counts: list[Any], on_done: Callable[[Any], None] | None) -> Any:
    from distributed import as_completed

    if on_done:
        for count in as_completed(counts, loop=total.client.loop):
            on_done(count.result())
    return total.result()
