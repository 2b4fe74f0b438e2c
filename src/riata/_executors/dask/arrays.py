"""Moments and predictions of Dask arrays. Workers see rows; the client sees only moments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata._design import CentredMoments
from riata._executors.dask.health import check_cluster, watched
from riata._executors.dask.tree import is_dask, merge_all

Labeller = Callable[[NDArray[np.int64]], NDArray[np.integer[Any]]]


@dataclass(frozen=True)
class _Parts:
    """The moments of each part of the rows, which merge part by part."""

    moments: list[CentredMoments]

    def __add__(self, other: "_Parts") -> "_Parts":
        return _Parts([a + b for a, b in zip(self.moments, other.moments, strict=True)])


def moments_of(X: Any, y: Any, sample_weight: Any = None) -> CentredMoments:
    """Return the moments of Dask arrays or frames. Any of the three may be in memory instead."""
    return fold_moments(X, y, sample_weight, None, 1)[0]


def fold_moments(
    X: Any, y: Any, sample_weight: Any, labels: Labeller | Any, n_parts: int
) -> list[CentredMoments]:
    """Return the moments of each of `n_parts` parts of the rows, from one pass.

    `labels` gives each row's part: an array, or a function of an array of row numbers, which
    spares the client an array as long as the data.
    """
    import dask

    X = by_rows(X)
    lengths = X.chunks[0]
    starts = np.cumsum((0, *lengths[:-1])).tolist()
    blocks = zip(
        X.to_delayed(optimize_graph=False).ravel(),
        blocks_of(y, "y", lengths),
        blocks_of(sample_weight, "sample_weight", lengths),
        [labels] * len(lengths) if callable(labels) else blocks_of(labels, "groups", lengths),
        starts,
        strict=True,
    )
    tasks = [dask.delayed(_block_moments)(*block, n_parts) for block in blocks]
    parts: _Parts = merge_all(tasks)
    return parts.moments


def lazy_predictions(X: Any, predict: Callable[[Any], NDArray[Any]], shape: tuple[int, ...]) -> Any:
    """Return `predict` of each block of rows as a Dask array, computing nothing yet.

    `shape` is that of one row's prediction: () for a single number.
    """
    check_cluster()
    X = X if hasattr(X, "chunks") else X.to_dask_array()
    X = _whole_rows(X)
    return X.map_blocks(
        _block_predictions,
        predict,
        shape,
        drop_axis=None if shape else 1,
        chunks=(X.chunks[0], *((size,) for size in shape)),
        meta=np.empty((0,) * (1 + len(shape))),
    )


def by_rows(X: Any) -> Any:
    """Return X as a Dask array whose blocks are whole rows, and of known length."""
    return _whole_rows(_as_array(X))


def _whole_rows(X: Any) -> Any:
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and columns, but it has {X.ndim}.")
    return X.rechunk({1: -1})


def _as_array(values: Any) -> Any:
    import dask.array

    if not is_dask(values):
        return dask.array.from_array(np.asarray(values))
    if not hasattr(values, "chunks"):
        return watched(lambda: values.to_dask_array(lengths=True))
    return watched(values.copy().compute_chunk_sizes) if np.isnan(values.shape).any() else values


def blocks_of(values: Any, name: str, lengths: tuple[int, ...]) -> list[Any]:
    """Return one delayed block of `values` for each block of X."""
    if values is None or np.isscalar(values):
        return [values] * len(lengths)
    array = _as_array(values)
    if len(array) != sum(lengths):
        raise ValueError(f"X has {sum(lengths):,} rows but {name} has {len(array):,}.")
    return list(array.rechunk((lengths, *array.shape[1:])).to_delayed(optimize_graph=False).ravel())


def _block_moments(X: Any, y: Any, weights: Any, labels: Any, start: int, n_parts: int) -> _Parts:
    n_rows = X.shape[0]
    if np.isscalar(weights):
        weights = np.full(n_rows, weights)
    if callable(labels):
        labels = labels(np.arange(start, start + n_rows))
    chosen = [slice(None)] if labels is None else [labels == part for part in range(n_parts)]
    try:
        return _Parts(
            [CentredMoments.of(X[i], y[i], None if weights is None else weights[i]) for i in chosen]
        )
    except ValueError as error:
        if labels is not None:
            # The error counts rows within one part. The whole block gives a row that can be found.
            _block_moments(X, y, weights, None, start, 1)
        raise ValueError(f"In the block of rows from row {start:,}: {error}") from error


def _block_predictions(X: Any, predict: Callable[[Any], Any], shape: tuple[int, ...]) -> Any:
    return predict(X) if X.shape[0] else np.empty((0, *shape))
