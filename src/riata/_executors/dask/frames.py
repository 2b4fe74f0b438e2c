"""Tables on Dask: the partitions of a frame, or the pieces of files, as tasks."""

from collections.abc import Callable, Sequence
from typing import Any

from riata._executors.dask.health import TABLE_PACKAGES, watched
from riata._executors.dask.tree import is_dask, merge_all
from riata._runtime.progress import Advance
from riata._tables.read.pieces import FramePiece, to_polars
from riata._tables.read.source import Source

FRAME_NAME = "the Dask frame"


def source_of(frame: Any) -> Source:
    """Return a source whose pieces are the frame's partitions, still to be computed."""
    import dask

    if not hasattr(frame, "columns"):
        raise TypeError("A table needs named columns: pass a Dask DataFrame, not an array.")
    partitions = watched(frame.to_delayed)  # A frame that is to be sorted computes its bounds.
    pieces = tuple(dask.delayed(_piece)(partition) for partition in partitions)
    return Source(FRAME_NAME, tuple(to_polars(frame._meta).columns), pieces)


def _piece(partition: Any) -> FramePiece:
    return FramePiece(to_polars(partition), FRAME_NAME)


def merge_pieces(function: Callable[..., Any], *arguments: Sequence[Any], on_done: Advance) -> Any:
    """Return the sum of `function` over the pieces, whose arguments are given as to `map`."""
    import dask

    def opaque(value: Any) -> Any:
        # Dask would otherwise take a dataclass apart in search of tasks.
        return value if is_dask(value) else dask.delayed(value, traverse=False)

    call = opaque(function)
    tasks = [dask.delayed(_called)(call, *map(opaque, row)) for row in zip(*arguments, strict=True)]
    return merge_all(tasks, on_done, TABLE_PACKAGES)


def _called(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)
