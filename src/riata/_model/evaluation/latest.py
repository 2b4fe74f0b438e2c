"""The forecast to beat in a series: each row is predicted by the target at the latest earlier time.

The rows need not come in order, so five numbers are kept for each.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from riata._model.assessment import Latest, Scores
from riata._model.evaluation.scores import defined
from riata._model.fitted import Target
from riata._model.scoring.errors import RowErrors
from riata._response.metrics import ACCURACY, MAE, NUMBER_METRICS, RMSE, Metric
from riata._runtime.arrays import Floats, Indices
from riata._tables.messages import Note, quoted


class TimedRows(NamedTuple):
    """For classes, `actual` and `predicted` are the places of labels."""

    times: Floats
    actual: Floats
    predicted: Floats
    weights: Floats
    exposures: Floats  # 1 if there are none. What is repeated is the rate.


def latest_metrics(target: Target) -> tuple[Metric, ...]:
    """A repeated label has no probabilities, and a repeated count of 0 no finite deviance."""
    return (ACCURACY,) if target.classes else NUMBER_METRICS


def compare_with_latest(target: Target, column: str, runs: Sequence[TimedRows]) -> Latest | None:
    """Score the latest value and the model on the rows that have an earlier time, if any has."""
    rows = TimedRows(*map(np.concatenate, zip(*runs, strict=True)))
    _, steps = np.unique(rows.times, return_inverse=True)
    later = steps > 0
    if not later.any():
        return None
    actual, own, weights = rows.actual[later], rows.predicted[later], rows.weights[later]
    if target.classes:
        labels = _commonest(steps, rows, len(target.classes))[steps[later] - 1]
        model, latest = (_accuracy(actual, each, weights) for each in (own, labels))
    else:
        totals = (np.bincount(steps, rows.weights * each) for each in (rows.actual, rows.exposures))
        repeated = np.divide(*totals)[steps[later] - 1] * rows.exposures[later]
        as_number = replace(target, loss="squared", power=None, baseline=(float(actual[0]),))
        errors = RowErrors.of(as_number, actual, np.array([own, repeated]), weights)
        varies = bool(np.ptp(actual) > 0)
        model, latest = (defined(as_number, errors.scores(place), varies) for place in (0, 1))
    return Latest(column, len(actual), latest, model)


def _commonest(steps: Indices, rows: TimedRows, n_classes: int) -> Indices:
    """Return the label of most weight at each time, the first on a tie."""
    pairs, places = np.unique(steps * n_classes + rows.actual.astype(np.intp), return_inverse=True)
    step, label = np.divmod(pairs, n_classes)
    order = np.lexsort((-np.bincount(places, rows.weights), step))
    _, firsts = np.unique(step[order], return_index=True)
    return np.asarray(label[order[firsts]])


def _accuracy(actual: Floats, labels: Floats | Indices, weights: Floats) -> Scores:
    return {ACCURACY.key: float(np.average(labels == actual, weights=weights))}


def latest_notes(target: Target, latest: Latest) -> list[Note]:
    """Say if the model does worse than the latest value."""
    # Absolute errors would favour a repeated 0 over the true mean of a rare count.
    metric = ACCURACY if target.classes else MAE if target.loss == "huber" else RMSE
    own, repeated = latest.model.get(metric.key), latest.scores.get(metric.key)
    if own is None or repeated is None:
        return []
    if own >= repeated if metric.greater_is_better else own <= repeated:
        return []
    message = (
        f"The model loses to repeating the latest value of {quoted(target.name)}: {metric.label}"
        f" {metric.text(own)} against {metric.text(repeated)}. If that value is known when you"
        " predict, add it as a column and fit again."
    )
    return [Note("latest-wins", latest.column, message)]
