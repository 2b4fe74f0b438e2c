"""Dask's arrays and frames, as pieces for a pass and as lazy results."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from riata._executors.base import ARRAY_PACKAGES, TABLE_PACKAGES, Partitioned, in_block
from riata._executors.dask.executor import DaskExecutor, is_dask
from riata._executors.dask.health import check_cluster, watched


class DaskCollection(Partitioned):
    executor = DaskExecutor()

    @property
    def header(self) -> Any:
        data = self.data
        return data._meta if hasattr(data, "columns") else np.empty((0, data.shape[-1]))

    def fetched(self) -> Any:
        return watched(self.data.compute)

    def of_blocks(self, function: Callable[[Any], Any]) -> list[Any]:
        values = _measured_array(self.data)
        starts = [0, *accumulate(values.chunks[0][:-1])]
        blocks = _blocks(values.rechunk((values.chunks[0], *values.shape[1:])))
        return self.executor.merge(partial(_listed, function), blocks, starts)

    def map_rows(self, function: Callable[..., Any], shape: tuple[int, ...], **beside: Any) -> Any:
        check_cluster(ARRAY_PACKAGES)
        if beside:
            return self._map_with(function, shape, beside)
        X = _whole_rows(self.data if hasattr(self.data, "chunks") else self.data.to_dask_array())
        return X.map_blocks(
            _of_block,
            function,
            shape,
            drop_axis=None if shape else 1,
            new_axis=list(range(2, 1 + len(shape))) or None,
            chunks=(X.chunks[0], *((size,) for size in shape)),
            meta=np.empty((0,) * (1 + len(shape))),
        )

    def _map_with(
        self, function: Callable[..., Any], shape: tuple[int, ...], beside: dict[str, Any]
    ) -> Any:
        import dask.array

        blocks, lengths = self.row_blocks()
        others = [self.blocks_beside(values, name, lengths) for name, values in beside.items()]
        call = dask.delayed(partial(_of_block, function=function, shape=shape), traverse=False)
        results = [
            dask.array.from_delayed(call(X, beside=rest), (length, *shape), np.float64)
            for length, X, *rest in zip(lengths, blocks, *others, strict=True)
        ]
        return dask.array.concatenate(results)

    def map_frames(self, function: Callable[[Any], Any]) -> Any:
        check_cluster(TABLE_PACKAGES)
        of_partition = _OfPartition(function)
        # A trial on no rows gives the output's shape, and refuses unfit data straight away.
        meta = of_partition(self.data._meta)
        return self.data.map_partitions(of_partition, meta=meta)

    def row_blocks(self) -> tuple[list[Any], tuple[int, ...]]:
        X = _whole_rows(_measured_array(self.data))
        return _blocks(X), X.chunks[0]

    def blocks_beside(self, values: Any, name: str, lengths: tuple[int, ...]) -> list[Any]:
        if values is None or np.isscalar(values):
            return [values] * len(lengths)
        array = _measured_array(values)
        if len(array) != sum(lengths):
            raise ValueError(f"X has {sum(lengths):,} rows but {name} has {len(array):,}.")
        return _blocks(array.rechunk((lengths, *array.shape[1:])))

    def partitions(self, convert: Callable[[Any], Any]) -> tuple[Any, ...]:
        import dask

        if not hasattr(self.data, "columns"):
            raise TypeError("A table needs named columns: pass a Dask DataFrame, not an array.")
        frames = watched(self.data.to_delayed)  # A frame that is to be sorted computes its bounds.
        return tuple(dask.delayed(convert)(frame) for frame in frames)


def _whole_rows(X: Any) -> Any:
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and columns, but it has {X.ndim}.")
    return X.rechunk({1: -1})


def _measured_array(values: Any) -> Any:
    """Return a Dask array whose blocks are of known length."""
    import dask.array

    if not is_dask(values):
        return dask.array.from_array(np.asarray(values))
    if not hasattr(values, "chunks"):
        if values.ndim == 1 and values.dtype.kind in "OU":  # Dask warns of pandas' own types.
            values = values.map_partitions(_as_objects, meta=(values.name, object))
        return watched(lambda: values.to_dask_array(lengths=True))
    return watched(values.copy().compute_chunk_sizes) if np.isnan(values.shape).any() else values


def _as_objects(series: Any) -> Any:
    return series.astype(object)


def _blocks(array: Any) -> list[Any]:
    return list(array.to_delayed(optimize_graph=False).ravel())


def _listed(function: Callable[[Any], Any], block: Any, start: int) -> list[Any]:
    with in_block(start):
        return [function(block)]


def _of_block(
    X: Any, function: Callable[..., Any], shape: tuple[int, ...], beside: Sequence[Any] = ()
) -> Any:
    return function(X, *beside) if X.shape[0] else np.empty((0, *shape))


class _OfPartition:
    """A plain callable, which Dask ships whole where it would take a dataclass apart."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __call__(self, partition: Any) -> Any:
        return self.function(partition)
