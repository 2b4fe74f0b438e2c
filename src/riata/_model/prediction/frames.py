"""Predictions for every row at once, as a frame or an array. Those of a Dask frame stay lazy."""

import sys
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from riata._executors import collection_of
from riata._model.prediction.columns import Request
from riata._runtime.forks import check_polars_works
from riata._tables.read.pieces import ReadOptions


def predicted_frame(
    request: Request, reading: ReadOptions, data: Any, names: list[str] | None = None
) -> Any:
    """Return all of a request's columns, or some, in a frame of pandas, Dask or else polars."""
    check_polars_works()
    of_rows = partial(_frame, request, names or list(request.schema), reading)
    return collection_of(data).map_frames(of_rows)


def predicted_array(
    request: Request, names: str | list[str], reading: ReadOptions, data: Any
) -> Any:
    """Return one column, or rows x several. Where the rows are elsewhere, so is the result."""
    frame = predicted_frame(request, reading, data, [names] if isinstance(names, str) else names)
    return np.array(frame[names].to_numpy()) if collection_of(data).is_here else frame[names]


def _frame(request: Request, names: list[str], reading: ReadOptions, data: Any) -> Any:
    parts = [columns[names] for _, columns in request.opened(data, reading).batches()]
    frame = pl.concat(parts) if parts else pl.DataFrame(schema=request.schema)[names]
    frame = request.with_typed_labels(frame)
    pandas = sys.modules.get("pandas")
    if not (pandas and isinstance(data, pandas.DataFrame)):
        return frame
    columns = {column.name: _for_pandas(pandas, column) for column in frame}
    return pandas.DataFrame(columns).set_axis(data.index)


def _for_pandas(pandas: Any, column: pl.Series) -> Any:
    """Convert without pyarrow, and to the same type if there are no rows, as Dask needs."""
    if column.dtype == pl.List:
        return pandas.Series(column.to_list(), dtype=object)
    return pandas.Series(column.to_numpy(), dtype=str if column.dtype == pl.String else None)
