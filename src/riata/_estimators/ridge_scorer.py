"""`RidgeCV`'s `scoring` as a metric, or the models and predictions to show a scorer."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from riata._estimators.ridge import Ridge
from riata._estimators.scorer import GivenScorer, labelled_or
from riata._path import Fits
from riata._response.metrics import MSE, R2, RMSE, Metric
from riata._runtime.arrays import Floats
from riata._selection.folds import Folds
from riata._selection.partition import RowSplit
from riata._selection.trial import Trial

# These follow from a fold's squared errors, so they need no further pass over the rows.
METRIC_OF_SCORING = {"r2": R2, "neg_mean_squared_error": MSE, "neg_root_mean_squared_error": RMSE}


def metric_on(folds: Folds, scoring: str | None) -> Metric:
    """Return the metric of one of those names. None is R2, or the error if a fold has one row."""
    if scoring not in (None, "r2"):
        return METRIC_OF_SCORING[str(scoring)]
    if all(folds.test_size(fold) != 1 for fold in range(len(folds))):
        return R2
    if scoring == "r2":
        raise ValueError("R2 is undefined on a fold of one row. Use fewer folds, or scoring=None.")
    return MSE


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


def fold_losses(
    scorer: GivenScorer,
    X: Any,
    y: Any,
    splits: Sequence[RowSplit],
    template: Ridge,
    trials: Sequence[Trial],
) -> Floats:
    """Return each alpha's loss on each fold, which is cut from X and y if they are frames."""
    rows, losses = scorer.rows, np.full(trials[0].errors.shape, np.nan)
    X = labelled_or(X, rows.X)
    y = labelled_or(y, rows.y[:, 0] if rows.y.shape[1] == 1 else rows.y)
    for fold in sorted(trials[0].fold_paths):
        models = _models_along(template, [trial.fold_paths[fold] for trial in trials])
        losses[:, fold] = scorer.of_models(models, X, y, splits[fold][1])
    return losses


def stacked_residuals(trials: Sequence[Trial]) -> Floats:
    """Return the leave-one-out residuals of a trial for each target, as alphas x targets x rows."""
    return np.stack([np.asarray(trial.residuals) for trial in trials], axis=1)


def _models_along(template: Ridge, paths: list[Fits]) -> Iterator[Ridge]:
    """Yield a fitted copy of `template` at each alpha of the targets' paths."""
    every, alphas = Fits.stacked(paths), paths[0].alphas.tolist()
    for place, alpha in enumerate(alphas):
        model = copy(template)
        model.alpha = alpha
        fits = every.select(np.arange(place, len(every.alphas), len(alphas)))
        model._set_attributes(fits, flat_y=len(paths) == 1)
        yield model
