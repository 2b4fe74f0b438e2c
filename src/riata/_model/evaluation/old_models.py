"""A model saved by Riata 0.1.0 has no `outcome` and no baseline, so an evaluation assumes them."""

from dataclasses import replace

import numpy as np

from riata._model.fitted import TableModel
from riata._runtime.numerals import number
from riata._tables.codings import CategoricalCoding, NumericCoding, Outcome
from riata._tables.encode.column_sums import training_means
from riata._tables.messages import Note, quoted


def completed(model: TableModel) -> tuple[TableModel, list[Note]]:
    """Return a model that has both, and a note if they had to be assumed."""
    target = model.target
    if model.outcome is not None and target.baseline:
        return model, []
    usual = _average_row_prediction(model)
    message = (
        f"This model's file does not say how {quoted(target.name)} was written, nor its mean. It"
        f" was read as plain numbers, and the baseline is {number(usual, digits=4)}, the prediction"
        " for the average training row. Fit the model again to store both."
    )
    outcome = model.outcome or _plain_outcome(model, usual)
    whole = replace(model, target=replace(target, baseline=(usual,)), outcome=outcome)
    return whole, [Note("old-model", target.name, message)]


def _average_row_prediction(model: TableModel) -> float:
    """With no weights this is the target's mean or, for a log model, its geometric mean."""
    means, solution = training_means(model.coding.used, model.rows_used), model.solution
    linear = solution.intercept + means @ solution.coefficients
    return float(model.target.link.inverse(np.asarray(linear)))


def _plain_outcome(model: TableModel, usual: float) -> Outcome:
    target, validation = model.target, model.validation
    weight = NumericCoding(model.weight, 1.0, 0.0, np.inf) if model.weight else None
    name = validation.column if validation and validation.scheme == "forward" else None
    ordered = (each for each in model.coding.used if not isinstance(each, CategoricalCoding))
    time = next((coding for coding in ordered if coding.name == name), None)
    return Outcome(NumericCoding(target.name, usual, target.low, target.high), weight, time=time)
