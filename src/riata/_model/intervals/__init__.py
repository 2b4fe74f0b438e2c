"""Prediction intervals and sets of labels, calibrated on held-out rows."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from riata._model.calibration import Amounts, Calibration
from riata._model.fitted import TableModel, Target
from riata._model.intervals.amounts import amount_ends, calibrate_amounts, follow_the_law
from riata._model.intervals.labels import calibrate_labels, sets_at
from riata._model.intervals.numbers import calibrate_numbers, number_ends, number_words
from riata._model.intervals.quantiles import supported_levels
from riata._response.families import Kind
from riata._runtime.arrays import Floats
from riata._runtime.errors import OptionError
from riata._runtime.numerals import number
from riata._tables.messages import DataError, Note, counted


def calibrate(
    target: Target, actual: Floats, predicted: Floats, offsets: Floats | None = None
) -> Calibration | None:
    """Return what a sample of held-out rows, in random order, says of a model's intervals.

    For classes, `predicted` has a column for each, and `actual` is the true one's place. `offsets`
    is the log of the exposure plus the offset, which `predicted` already counts.
    """
    family, levels = target.family, supported_levels(len(actual))
    if family.kind is Kind.SURVIVAL:
        return None
    if not levels:
        return Calibration(())
    if family.kind is Kind.CLASSES:
        return calibrate_labels(levels, actual, predicted)
    if family.power is None:
        return calibrate_numbers(target.link, levels, actual, predicted)
    offsets = np.zeros(len(actual)) if offsets is None else offsets
    return calibrate_amounts(family.power, levels, actual, predicted, offsets)


def check_level(model: TableModel, level: float) -> None:
    """Raise an error unless the model can give intervals, or sets of labels, at this level."""
    _calibration_for(model, level)


def interval_ends(
    model: TableModel, level: float, means: Floats, offsets: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return the lower and the upper end of the interval around each prediction.

    Without `offsets`, rows have the exposure that was typical in training.
    """
    calibration, power = _calibration_for(model, level), model.target.family.power
    if calibration.amounts is None or power is None:
        return number_ends(calibration, model.target.link, level, means)
    offsets = _or_typical(calibration.amounts, means, offsets)
    return amount_ends(calibration, power, level, means, offsets)


def count_uncalibrated(model: TableModel, means: Floats, offsets: Floats | None) -> int:
    """Return how many counts or amounts lie well beyond the held-out predictions or offsets."""
    amounts = model.calibration.amounts if model.calibration else None
    if amounts is None:
        return 0
    return int(follow_the_law(amounts, means, _or_typical(amounts, means, offsets)).sum())


def uncalibrated_notes(model: TableModel, n_rows: int) -> list[Note]:
    """Say that so many rows have intervals which no held-out row vouches for."""
    amounts = model.calibration.amounts if model.calibration else None
    if amounts is None or not n_rows:
        return []

    def span(values: Iterable[float]) -> str:
        return " to ".join(dict.fromkeys(map(number, values)))

    seen, outcome = f"predictions of {span(np.exp(amounts.log_means))}", model.outcome
    if outcome and outcome.offset:
        both = ", with the log of the exposure," if outcome.exposure else ""
        seen += f" and offsets{both} of {span(amounts.offsets)}"
    elif outcome and outcome.exposure:
        seen += f" and exposures of {span(np.exp(amounts.offsets))}"
    message = (
        f"The interval is not calibrated in {counted(n_rows, 'row')} beyond the held-out rows, "
        f"which had {seen}. There it follows the loss's law of variance and takes the prediction "
        "to be right, so it may be too narrow."
    )
    return [Note("uncalibrated", model.target.name, message)]


def label_sets(model: TableModel, level: float, probabilities: Floats) -> NDArray[np.bool_]:
    """Return whether each row's set holds each class."""
    calibration = _calibration_for(model, level)
    assert calibration.labels is not None
    least = np.interp(level, calibration.levels, calibration.labels.least)
    return sets_at(float(least), probabilities)


def interval_words(model: TableModel, level: float) -> str:
    """Return the reach of the intervals in a few words, such as "-13% to +15%"."""
    calibration = _calibration_for(model, level)
    if calibration.labels:
        size = number(float(np.interp(level, calibration.levels, calibration.labels.sizes)))
        return f"{size} {'label' if size == '1' else 'labels'} on average"
    if calibration.amounts:
        typical = calibration.amounts.typical_mean
        (lower,), (upper,) = interval_ends(model, level, np.array([typical]))
        ends = f"just {number(lower)}" if lower == upper else f"{number(lower)} to {number(upper)}"
        return f"{ends} for a typical prediction of {number(typical)}"
    return number_words(calibration, model.target.link, level)


def _or_typical(amounts: Amounts, means: Floats, offsets: Floats | None) -> Floats:
    return np.full(len(means), amounts.typical_offset) if offsets is None else offsets


def _calibration_for(model: TableModel, level: float) -> Calibration:
    if not (isinstance(level, Real) and 0 < level < 1):
        raise OptionError(f"--interval must be between 0 and 1, such as 0.9, not {level}.")
    kind, calibration = model.target.family.kind, model.calibration
    if kind is Kind.SURVIVAL:
        raise OptionError(
            "A Cox model gives no --interval. For the chance of lasting beyond given times, "
            "use --at, such as --at 365,730."
        )
    if calibration is None or not calibration.levels:
        raise DataError(
            "This model holds no held-out residuals, so it cannot give intervals. "
            "Fit it again with cross-validation, or predict without --interval."
        )
    if calibration.kind is not kind:
        raise DataError(
            'This model is damaged: its "calibration" does not match its loss. Fit the model again.'
        )
    if level > calibration.levels[-1]:
        raise DataError(
            f"This model's held-out rows support intervals up to {calibration.levels[-1]:g}, "
            f"not {level:g}. Ask for a lower --interval."
        )
    return calibration
