"""What the searches of squared loss share: `scoring` as a metric, or what a scorer is shown."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from riata._arrays.training import Arrays
from riata._estimators.base import LinearEstimator
from riata._estimators.cv_base import CrossValidated
from riata._estimators.scorer import GivenScorer, labelled_or
from riata._estimators.single_fit import SingleFit
from riata._estimators.splitting import listed_splits, splits_of
from riata._path import Fits
from riata._response.metrics import MSE, R2, RMSE, Metric
from riata._runtime.arrays import Floats
from riata._selection.folds import Folds, folds_of
from riata._selection.partition import RowSplit
from riata._selection.search import Scorer
from riata._selection.trial import Trial

BY_SQUARED_ERROR = "neg_mean_squared_error"
# These follow from a fold's squared errors, so they need no further pass over the rows.
METRIC_OF_SCORING = {"r2": R2, BY_SQUARED_ERROR: MSE, "neg_root_mean_squared_error": RMSE}


class SquaredCV(CrossValidated, LinearEstimator):
    _fold_kind: type[SingleFit]  # What a scorer is shown as the fit of a fold.

    scoring: Any = None
    mse_path_: Floats

    @property
    def _routed_scoring(self) -> Any:
        return self.scoring

    def _scored_folds(
        self,
        scoring: Any,
        data: Arrays,
        X: Any,
        y: Any,
        to_split: dict[str, Any],
        to_score: dict[str, Any],
    ) -> tuple[Folds, Metric | Scorer]:
        """Return the folds, and how to score them. X and y are as the caller gave them."""
        # A scorer that is given by name takes the weights, or else routing has refused them.
        if scoring in (names := (None, *METRIC_OF_SCORING)):
            folds = folds_of(data, splits_of(self.cv, data, y, to_split), self.fit_intercept)
            return folds, _metric_on(folds, scoring)
        rows = data.require_rows(f"On {data.place}, scoring must be one of {names}.")
        splits, pairs = listed_splits(splits_of(self.cv, data, y, to_split), len(rows.y))
        scorer = GivenScorer.of(scoring, rows, to_score)
        template = self._sharing_arguments(self._fold_kind)
        template.n_features_in_ = self.n_features_in_
        if isinstance(scoring, str):  # It sees only predictions, and arrays are quicker.
            X = y = None
        elif self._names is not None:
            template.feature_names_in_ = self.feature_names_in_
        folds = folds_of(data, splits, self.fit_intercept)
        return folds, partial(_fold_losses, scorer, X, y, pairs, template)


def _metric_on(folds: Folds, scoring: str | None) -> Metric:
    """Return the metric of one of those names. None is R2, or the error if a fold has one row."""
    if scoring not in (None, "r2"):
        return METRIC_OF_SCORING[str(scoring)]
    if all(folds.test_size(fold) != 1 for fold in range(len(folds))):
        return R2
    if scoring == "r2":
        raise ValueError("R2 is undefined on a fold of one row. Use fewer folds, or scoring=None.")
    return MSE


def _fold_losses(
    scorer: GivenScorer,
    X: Any,
    y: Any,
    splits: Sequence[RowSplit],
    template: SingleFit,
    trials: Sequence[Trial],
) -> Floats:
    """Return each alpha's loss on each fold, which is cut from X and y if they are frames."""
    rows, losses = scorer.rows, np.full(trials[0].errors.shape, np.nan)
    X = labelled_or(X, rows.X)
    is_flat = rows.y.shape[1] == 1 and not template._joins_targets
    y = labelled_or(y, rows.y[:, 0] if is_flat else rows.y)
    if hasattr(template, "l1_ratio"):
        template.l1_ratio = trials[0].candidate.settings.penalty.l1_ratio
    for fold in sorted(trials[0].fold_paths):
        models = _models_along(template, [trial.fold_paths[fold] for trial in trials])
        losses[:, fold] = scorer.of_models(models, X, y, splits[fold][1])
    return losses


def _models_along(template: SingleFit, paths: list[Fits]) -> Iterator[SingleFit]:
    """Yield a fitted copy of `template` at each alpha of the targets' paths."""
    every, alphas = Fits.stacked(paths), paths[0].alphas.tolist()
    for place, alpha in enumerate(alphas):
        model = copy(template)
        model.alpha = alpha
        fits = every.select(np.arange(place, len(every.alphas), len(alphas)))
        model._set_attributes(fits, flat_y=len(paths) == 1)
        yield model
