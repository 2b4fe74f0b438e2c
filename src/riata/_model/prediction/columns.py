"""The columns of predictions, a batch at a time, with one output row for each input row."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

import numpy as np
import polars as pl

from riata._model.assessment import Numbers
from riata._model.fitted import TableModel
from riata._model.intervals import (
    check_level,
    count_uncalibrated,
    interval_ends,
    label_sets,
    uncalibrated_notes,
)
from riata._model.prediction.effects import Explainer, effect_name
from riata._model.prediction.labels import label_lists, typed_labels
from riata._model.predictor import OpenRows, Predicted, Predictor, offset_columns
from riata._model.survival import (
    Times,
    cumulative_hazards,
    follow_up_notes,
    survival_name,
    survival_times,
)
from riata._runtime.arrays import Floats
from riata._runtime.errors import warn
from riata._tables.codings import UsedCoding
from riata._tables.encode.mismatches import Mismatches
from riata._tables.encode.new_rows import NewRows
from riata._tables.messages import Note
from riata._tables.parse.levels import MISSING, UNSEEN
from riata._tables.read.pieces import ReadOptions

PREDICTION, LABELS = "prediction", "labels"


@dataclass(frozen=True)
class Request:
    """A model, and what is asked of it beside its predictions."""

    model: TableModel
    interval: float | None = None
    times: Numbers = ()
    explain: bool = False

    @classmethod
    def checked(
        cls,
        model: TableModel,
        interval: float | None = None,
        at: Times = None,
        explain: bool = False,
    ) -> "Request":
        if interval is not None:
            check_level(model, interval)
        return cls(model, interval, survival_times(model, at), explain)

    @property
    def probability_names(self) -> list[str]:
        return [f"probability:{label}" for label in self.model.target.classes]

    @property
    def offset_names(self) -> dict[str, str]:
        return {role: coding.name for role, coding in offset_columns(self.model).items()}

    @cached_property
    def schema(self) -> pl.Schema:
        """The columns that are given, in order. Labels are text, as the model spells them."""
        types: dict[str, Any] = {PREDICTION: pl.String if self.probability_names else pl.Float64}
        types |= dict.fromkeys(self.probability_names, pl.Float64)
        if self.interval is not None and self.probability_names:
            types[LABELS] = pl.List(pl.String)
        elif self.interval is not None:
            types |= dict.fromkeys(["lower", "upper"], pl.Float64)
        types |= dict.fromkeys(map(survival_name, self.times), pl.Float64)
        if self.explain:
            pairs = (pair.name for pair in self.model.coding.pairs)
            explained = [*self.model.kept_columns, *pairs, *self.offset_names.values()]
            types |= dict.fromkeys(["base", *map(effect_name, explained)], pl.Float64)
        return pl.Schema(types)

    def with_typed_labels(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return some of the columns with their labels as numbers or booleans, if they are such."""
        classes = self.model.target.classes
        names = [name for name in (PREDICTION, LABELS) if name in frame and name in self.schema]
        return frame.with_columns(typed_labels(classes, frame[name]) for name in names if classes)

    @property
    def beside(self) -> dict[str, UsedCoding]:
        """The columns that it needs beyond those of any prediction."""
        return {"strata": self.model.strata} if self.times and self.model.strata else {}

    def opened(self, data: Any, reading: ReadOptions) -> "Predictions[NewRows]":
        return Predictions(self, Predictor.opened(self.model, data, reading, self.beside))


@dataclass(frozen=True)
class Predictions(Generic[OpenRows]):
    """A request, opened on the table that it is for."""

    request: Request
    predictor: Predictor[OpenRows]

    def batches(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Yield each batch with its predictions. At the end, warn of what was odd in the data."""
        schema = self.request.schema
        for frame, columns in self.columns():
            yield frame, pl.DataFrame(columns, schema, nan_to_null=True)

    def columns(self) -> Iterator[tuple[pl.DataFrame, dict[str, Any]]]:
        """Yield the same, with the predictions as arrays, and labels as series."""
        request, notes = self.request, list[Note]()
        model, coding = request.model, self.predictor.rows.coding
        survival = _Survival(model, request.times)
        n_uncalibrated = 0
        explainer = Explainer(model, coding) if request.explain else None
        for batch in self.predictor.batches(notes):
            columns = self._of_classes(batch) if model.target.classes else self._of_numbers(batch)
            if request.interval is not None:
                n_uncalibrated += count_uncalibrated(model, batch.means, batch.offsets)
            if request.times:
                columns |= survival.columns(batch)
            if explainer:
                columns |= explainer.explain(batch, request.offset_names)
            yield batch.frame, columns
        for note in notes + survival.notes() + uncalibrated_notes(model, n_uncalibrated):
            warn(note.message)

    def _of_numbers(self, batch: Predicted) -> dict[str, Any]:
        model, level = self.request.model, self.request.interval
        if level is None:
            return {PREDICTION: batch.means}
        lower, upper = interval_ends(model, level, batch.means, batch.offsets)
        return {PREDICTION: batch.means, "lower": lower, "upper": upper}

    def _of_classes(self, batch: Predicted) -> dict[str, Any]:
        model, level = self.request.model, self.request.interval
        classes, unknown = model.target.classes, np.isnan(batch.means[:, 0])
        places = pl.Series(batch.means.argmax(axis=1)).set(pl.Series(unknown), None)
        columns: dict[str, Any] = {PREDICTION: pl.Series(classes).gather(places)}
        columns |= zip(self.request.probability_names, batch.means.T, strict=True)
        if level is not None:
            sets = label_lists(classes, label_sets(model, level, batch.means))
            columns[LABELS] = sets.zip_with(pl.Series(~unknown), sets.clear(len(sets)))
        return columns


class _Survival:
    """Gives each row's survival at some times, and keeps track of the strata that were met."""

    def __init__(self, model: TableModel, times: Numbers) -> None:
        self._model, self._times = model, times
        self._hazards = cumulative_hazards(model, times)
        self._coding = model.strata
        self._met: set[int] = set()
        self._mismatches = Mismatches()

    def columns(self, batch: Predicted) -> dict[str, Floats]:
        hazards = self._hazards
        if self._coding:
            strata, written = batch.beside["strata"], batch.written["strata"]
            self._mismatches.add("no-stratum", written, strata == MISSING)
            self._mismatches.add("unseen-stratum", written, strata == UNSEEN)
            known = strata >= 0
            self._met.update(np.unique(strata[known]).tolist())
            hazards = np.where(known[:, None], hazards[strata.clip(0)], np.nan)
        survival = np.exp(-hazards * batch.means[:, None])
        return dict(zip(map(survival_name, self._times), survival.T, strict=True))

    def notes(self) -> list[Note]:
        unmatched = self._mismatches.notes([self._coding] if self._coding else [])
        return unmatched + follow_up_notes(self._model, self._times, self._met)
