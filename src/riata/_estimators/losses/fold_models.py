"""Each fold's fits as estimators, for a scorer that is scikit-learn's or the caller's own."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riata._arrays.sample import Sample
from riata._arrays.training import HeldArrays
from riata._estimators.losses.base import LossEstimator
from riata._estimators.scorer import GivenScorer
from riata._path import Fits
from riata._runtime.arrays import Floats, Indices
from riata._selection.partition import RowSplit
from riata._selection.trial import Trial


@dataclass(frozen=True, eq=False)
class FoldModels:
    """A `Scorer`. Rows of weight 0 are not shown, since one with no exposure has a mean of 0."""

    scorer: GivenScorer
    template: LossEstimator  # Unfitted.
    sample: Sample
    splits: Sequence[RowSplit]
    X: Any
    y: Any
    beside: dict[str, Any]  # The offsets or strata that were given.

    def __call__(self, trials: Sequence[Trial]) -> Floats:
        (trial,) = trials
        if not self.splits:
            return self._of_single_rows(trial)
        losses, weights = np.full(trial.errors.shape, np.nan), self.scorer.rows.weights
        for fold in sorted(trial.fold_paths):
            test = self.splits[fold][1]
            test = test if weights is None else test[weights[test] > 0]
            if len(test):
                models = self._models(trial, fold, test)
                losses[:, fold] = self.scorer.of_models(models, self.X, self.y, test)
        return losses

    def _models(self, trial: Trial, fold: int, test: Indices) -> Iterator[LossEstimator]:
        path, training = trial.fold_paths[fold], self._training(fold)
        held_out = {
            name: np.asarray(values)[test] if np.ndim(values) else values
            for name, values in self.beside.items()
        }
        for place, alpha in enumerate(path.alphas.tolist()):
            model = copy(self.template)
            model._set_penalty(alpha, trial.candidate.settings.penalty.l1_ratio)
            model._keep(path.row(place), training)
            model._held_out = held_out
            yield model

    def _training(self, fold: int) -> Sample:
        rows, (train, test) = self.sample.data.rows, self.splits[fold]
        assert rows is not None
        chosen = np.delete(np.arange(len(rows.y)), test) if train is None else train
        return self.sample._replace(data=HeldArrays(rows.subset(chosen)))

    def _of_single_rows(self, trial: Trial) -> Floats:
        """There is no one model to show, so the linear values stand for X, with slopes of 1."""
        rows = self.sample.data.rows
        assert rows is not None
        kept = np.arange(len(rows.y))[rows.index()]
        if trial.linear is None:  # Squared loss leaves residuals.
            linear = (np.ravel(self.y) - np.asarray(trial.residuals))[:, None, kept]
        else:
            linear = trial.linear
        assert trial.path is not None
        echo = copy(self.template)
        echo._forget("feature_names_in_")
        echo.n_features_in_ = linear.shape[1]
        echo._keep(_identity(trial.path.row(0)), self.sample._replace(has_offset=False))
        return self.scorer.of_predictions(echo, np.moveaxis(linear, 1, 2), self.y, kept)


def _identity(fit: Fits) -> Fits:
    """Return a fit with as many outputs, whose linear values are the columns of X."""
    count = fit.intercepts.size
    values = np.eye(count).reshape(*fit.intercepts.shape, count)
    intercepts = np.zeros_like(fit.intercepts)
    return replace(
        fit, n_columns=count, columns=np.arange(count), values=values, intercepts=intercepts
    )
