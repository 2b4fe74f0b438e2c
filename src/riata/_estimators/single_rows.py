"""Scoring leave-one-out predictions, which no one fitted model has made."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from riata._estimators.scorer import GivenScorer
from riata._runtime.arrays import Floats
from riata._selection.leave_one_out.single_rows import ByLeverage
from riata._selection.trial import Candidate, Trial


class BySummedLeverage(ByLeverage):
    """Its trials' errors are one column of means, as those of the other losses are."""

    def trials(self, candidates: Sequence[Candidate], keep: bool) -> Iterator[Trial]:
        for trial in super().trials(candidates, keep):
            means, spreads = np.array([trial.curve.mean, trial.curve.standard_error])
            yield replace(trial, errors=means[:, None], standard_errors=spreads)


class _Echo(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Leave-one-out has no one model to show a scorer. It hands over predictions in place of X."""

    def predict(self, X: Any) -> Any:
        return np.asarray(X)


def single_row_losses(scorer: GivenScorer, trials: Sequence[Trial]) -> Floats:
    """Return the loss of the leave-one-out predictions at each alpha, as one column."""
    y = scorer.rows.y[:, [trial.candidate.target for trial in trials]]
    predictions = np.moveaxis(y.T - stacked_residuals(trials), 1, 2)
    if len(trials) == 1:
        y, predictions = y[:, 0], predictions[..., 0]
    return scorer.of_predictions(_Echo(), predictions, y)


def stacked_residuals(trials: Sequence[Trial]) -> Floats:
    """Return the leave-one-out residuals of a trial for each target, as alphas x targets x rows."""
    return np.stack([np.asarray(trial.residuals) for trial in trials], axis=1)
