"""Predictions from a fitted model, a batch at a time, with one output row for each input row."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from riata._model.fitted import TableModel
from riata._model.formula import Formula
from riata._model.intervals import offsets
from riata._runtime.arrays import Floats
from riata._runtime.errors import warn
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
            centres = formula.predict(X)
            ends = [link.shifted(centres, offset) for offset in self.ends]
            yield frame, dict(zip(self.names, [centres, *ends], strict=True))
        for note in dict.fromkeys([*notes, *formula.notes()]):
            warn(note.message)


def _with_a_column(data: Any) -> Any:
    """Give a blank column to rows that have none, since a frame would lose count of them."""
    if isinstance(data, Mapping) and not data:
        data = [data]
    is_bare_list = isinstance(data, list) and len(data) > 0 and all(row == {} for row in data)
    is_bare_frame = getattr(data, "shape", ())[1:] == (0,)
    return {"": [None] * len(data)} if is_bare_list or is_bare_frame else data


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
