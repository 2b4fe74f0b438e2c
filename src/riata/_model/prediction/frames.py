"""Predictions for every row at once, as a frame or an array. Those of a Dask frame stay lazy."""

import sys
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from riata._executors import collection_of
from riata._model.prediction.columns import Predictions, Request
from riata._model.prediction.labels import typed_labels
from riata._model.prediction.serving import Server
from riata._model.predictor import OpenRows
from riata._runtime.forks import check_polars_works
from riata._tables.encode.few_rows import FewRows
from riata._tables.read.pieces import ReadOptions

_AS_FOUND = ReadOptions()


def predicted_frame(request: Request, reading: ReadOptions, data: Any, server: Server) -> Any:
    """Return a request's columns, in a frame of pandas, Dask or else polars."""
    check_polars_works()
    names = list(request.schema)
    if few := _few(request, reading, data, server):
        return _frame_of(few, names, data)
    return collection_of(data).map_frames(partial(_frame, request, names, reading))


def predicted_array(
    request: Request, names: str | list[str], reading: ReadOptions, data: Any, server: Server
) -> Any:
    """Return one column, or rows x several. Where the rows are elsewhere, so is the result."""
    check_polars_works()
    classes = request.model.target.classes
    if few := _few(request, reading, data, server):
        ((_, columns),) = few.columns()
        if not isinstance(names, str):
            return np.column_stack([columns[name] for name in names])
        return np.array(
            typed_labels(classes, columns[names]).to_numpy() if classes else columns[names]
        )
    of_rows = partial(_frame, request, [names] if isinstance(names, str) else names, reading)
    frame = collection_of(data).map_frames(of_rows)
    return np.array(frame[names].to_numpy()) if collection_of(data).is_here else frame[names]


def _few(
    request: Request, reading: ReadOptions, data: Any, server: Server
) -> Predictions[FewRows] | None:
    predictor = server.opened(data, request.beside) if reading == _AS_FOUND else None
    return Predictions(request, predictor) if predictor else None


def _frame(request: Request, names: list[str], reading: ReadOptions, data: Any) -> Any:
    return _frame_of(request.opened(data, reading), names, data)


def _frame_of(predictions: Predictions[OpenRows], names: list[str], data: Any) -> Any:
    request, parts = predictions.request, [columns[names] for _, columns in predictions.batches()]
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
