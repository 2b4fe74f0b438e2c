"""Predictions from a fitted model, a batch at a time, with one output row for each input row."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from riata._model.fitted import TableModel
from riata._model.formula import Formula
from riata._model.intervals import offsets
from riata._runtime.arrays import Floats
from riata._tables.encode.new_rows import NewRows, open_for_prediction
from riata._tables.messages import Note
from riata._tables.read.pieces import ReadOptions, readable

Columns = dict[str, Floats]


@dataclass(frozen=True)
class Predictor:
    """A model, opened on the table that it is to predict."""

    model: TableModel
    ends: tuple[float, ...]
    rows: NewRows

    @classmethod
    def opened(
        cls, model: TableModel, data: Any, interval: float | None, reading: ReadOptions
    ) -> "Predictor":
        ends = () if interval is None else offsets(model, interval)
        coefs = model.solution.coefficients
        needed = {name for name, terms in model.coding.slices.items() if any(coefs[terms])}
        data = readable(data if needed else _with_a_column(data))
        return cls(model, ends, open_for_prediction(data, model.coding, reading, needed))

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that prediction gives."""
        return ("prediction", "lower", "upper")[: 1 + len(self.ends)]

    def batches(self) -> Iterator[tuple[pl.DataFrame, Columns]]:
        """Yield each batch with its predictions. At the end, warn of what was odd in the data."""
        link, formula = self.model.target.link, Formula(self.model, self.rows.coding.terms)
        notes: list[Note] = []
        for frame, X in self.rows.designs(notes):
            predictions = formula.predict(X)
            ends = [link.shifted(predictions, offset) for offset in self.ends]
            yield frame, dict(zip(self.names, [predictions, *ends], strict=True))
        for note in dict.fromkeys([*notes, *formula.notes()]):
            warnings.warn(note.message, UserWarning, stacklevel=4)


def _with_a_column(data: Any) -> Any:
    """Give a blank column to rows that have none, since a frame would lose count of them."""
    if isinstance(data, Mapping) and not data:
        data = [data]
    is_bare_list = isinstance(data, list) and len(data) > 0 and all(row == {} for row in data)
    is_bare_frame = getattr(data, "shape", ())[1:] == (0,)
    return {"": [None] * len(data)} if is_bare_list or is_bare_frame else data


def predict_all(
    model: TableModel, data: Any, interval: float | None, reading: ReadOptions
) -> Columns:
    """Return the predictions for every row at once."""
    predictor = Predictor.opened(model, data, interval, reading)
    parts = [columns for _, columns in predictor.batches()]
    return {
        name: np.concatenate([np.empty(0), *(part[name] for part in parts)])
        for name in predictor.names
    }


def predict_pandas(frame: Any, model: TableModel, interval: float | None) -> Any:
    """Return the predictions for a pandas frame, as a frame with the same index."""
    import pandas

    return pandas.DataFrame(predict_all(model, frame, interval, ReadOptions()), index=frame.index)


def predict_lazily(model: TableModel, frame: Any, interval: float | None) -> Any:
    """Return a Dask series of predictions or, with an interval, a Dask frame."""
    # A trial on no rows gives the output's shape, and names a missing column straight away.
    empty = predict_pandas(frame._meta, model, interval)
    lazy = frame.map_partitions(_PartitionPredictor(model, interval), meta=empty)
    return lazy["prediction"] if interval is None else lazy


class _PartitionPredictor:
    """A plain callable, which Dask ships whole where it would take a dataclass apart."""

    def __init__(self, model: TableModel, interval: float | None) -> None:
        self.model, self.interval = model, interval

    def __call__(self, partition: Any) -> Any:
        return predict_pandas(partition, self.model, self.interval)
