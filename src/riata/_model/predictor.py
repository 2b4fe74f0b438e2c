"""A model opened on new rows, which it predicts a batch at a time."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from riata._model.fitted import TableModel
from riata._model.formula import Formula
from riata._runtime.arrays import Floats
from riata._tables.codings import NumericCoding, UsedCoding
from riata._tables.encode.few_rows import FewRows
from riata._tables.encode.mismatches import Mismatches, far_outside
from riata._tables.encode.new_rows import NewBatch, NewRows, open_for_prediction
from riata._tables.messages import Note
from riata._tables.read.pieces import ReadOptions, readable

OpenRows = TypeVar("OpenRows", bound=NewRows | FewRows)


@dataclass(frozen=True, eq=False)
class Predicted(NewBatch):
    """A batch with its predictions, which are as in `Values`.

    `shifts` has what the exposure and the offset each add to the linear value, by role, and
    `offsets` their sum. That is -inf in a row with no exposure. It is NaN where either cannot be
    used, as the predictions then are.
    """

    shifts: Mapping[str, Floats]
    offsets: Floats | None
    linear: Floats
    means: Floats


@dataclass(frozen=True)
class Predictor(Generic[OpenRows]):
    """A model, opened on the rows that it is to predict."""

    model: TableModel
    rows: OpenRows
    formula: Formula

    @staticmethod
    def opened(
        model: TableModel,
        data: Any,
        reading: ReadOptions,
        beside: Mapping[str, UsedCoding] | None = None,
        optional: Collection[str] = (),
    ) -> "Predictor[NewRows]":
        """Find the kept columns, any exposure and offset, and the columns `beside` those."""
        needed, beside = set(model.kept_columns), {**offset_columns(model), **(beside or {})}
        if isinstance(data, list) and not data:
            names = [*needed, *(coding.name for coding in beside.values())]
            data = pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        data = readable(data if needed or beside else _with_a_column(data))
        rows = open_for_prediction(data, model.coding, reading, needed, beside, optional)
        return Predictor(model, rows, Formula(model, rows.coding.terms))

    def batches(self, notes: list[Note]) -> Iterator[Predicted]:
        """Yield each batch with its predictions. At the end, add what was odd to `notes`."""
        formula, codings = self.formula.afresh(), offset_columns(self.model)
        said, mismatches = list[Note](), Mismatches()
        for batch in self.rows.batches(said):
            shifts = {
                role: _shift(
                    role, coding, batch, coding.name in self.rows.coding.by_name, mismatches
                )
                for role, coding in codings.items()
            }
            offsets = np.sum(list(shifts.values()), axis=0) if shifts else None
            linear, means = formula.predict(batch.X, offsets)
            yield Predicted(
                **vars(batch), shifts=shifts, offsets=offsets, linear=linear, means=means
            )
        notes += dict.fromkeys([*said, *mismatches.notes(codings.values()), *formula.notes()])


def offset_columns(model: TableModel) -> dict[str, NumericCoding]:
    """Return the model's exposure and offset by role, as far as it has them."""
    outcome = model.outcome
    roles = {"exposure": outcome.exposure, "offset": outcome.offset} if outcome else {}
    return {role: coding for role, coding in roles.items() if coding}


def _shift(
    role: str, coding: NumericCoding, batch: NewBatch, is_feature: bool, mismatches: Mismatches
) -> Floats:
    """Return what an exposure or an offset adds to the linear value, or NaN if it is unfit."""
    values, written, is_exposure = batch.beside[role], batch.written[role], role == "exposure"
    absent = ~np.isfinite(values)
    negative = ~absent & (values < 0) & is_exposure
    values = np.where(absent | negative, np.nan, values)
    mismatches.add("no-value", written, absent)
    mismatches.add("negative-exposure", written, negative)
    # A prediction is in proportion to its exposure, so only a large one hints at a wrong unit.
    is_far = far_outside(coding, values)
    if not is_feature:
        mismatches.add("range", written, is_far & (values > coding.high) if is_exposure else is_far)
    with np.errstate(divide="ignore"):
        return np.log(values) if is_exposure else values


def _with_a_column(data: Any) -> Any:
    """Give a blank column to rows that have none, since a frame would lose count of them."""
    if isinstance(data, Mapping) and not data:
        data = [data]
    is_bare_list = isinstance(data, list) and all(row == {} for row in data)
    is_bare_frame = getattr(data, "shape", ())[1:] == (0,)
    return {"": [None] * len(data)} if is_bare_list or is_bare_frame else data
