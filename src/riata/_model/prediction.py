"""Predictions from a fitted model, a batch at a time, with one output row for each input row."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from riata._model import predictor
from riata._model.fitted import TableModel
from riata._model.intervals import offsets
from riata._runtime.arrays import Floats
from riata._runtime.errors import warn
from riata._tables.encode.new_rows import NewRows
from riata._tables.messages import Note
from riata._tables.read.pieces import ReadOptions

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
        return cls(model, ends, predictor.Predictor.opened(model, data, reading).rows)

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that prediction gives."""
        return ("prediction", "lower", "upper")[: 1 + len(self.ends)]

    def batches(self) -> Iterator[tuple[pl.DataFrame, Columns]]:
        """Yield each batch with its predictions. At the end, warn of what was odd in the data."""
        link = self.model.target.link
        notes: list[Note] = []
        for batch in predictor.Predictor(self.model, self.rows).batches(notes):
            frame, centres = batch.frame, batch.means
            ends = [link.shifted(centres, offset) for offset in self.ends]
            yield frame, dict(zip(self.names, [centres, *ends], strict=True))
        for note in notes:
            warn(note.message)


def predictions(model: TableModel, interval: float | None, reading: ReadOptions, data: Any) -> Any:
    """Return an array for every row at once or, with an interval, a frame: pandas' for pandas'."""
    predictor = Predictor.opened(model, data, interval, reading)
    parts = [columns for _, columns in predictor.batches()]
    columns = {
        name: np.concatenate([np.empty(0), *(part[name] for part in parts)])
        for name in predictor.names
    }
    if interval is None:
        return columns["prediction"]
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        return pandas.DataFrame(columns, index=data.index)
    return pl.DataFrame(columns)
