"""`RidgeCV`'s `scoring` as a metric, or as a scorer that is handed what scikit-learn's would be."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, signature
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing  # Public and documented, despite its name.

from riata._design import Rows
from riata._estimators.cv_base import routing_enabled
from riata._estimators.ridge import Ridge
from riata._executors import collection_of
from riata._path import Fits
from riata._response.metrics import MSE, R2, RMSE, Metric
from riata._runtime.arrays import Floats
from riata._runtime.errors import warn
from riata._selection.folds import Folds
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


@dataclass(frozen=True, eq=False)
class RidgeScorer:
    """A scorer, with the rows that it judges and the keyword arguments that it is to be given."""

    function: Any
    rows: Rows
    metadata: dict[str, Any]

    @classmethod
    def of(cls, scoring: Any, rows: Rows, routed: dict[str, Any]) -> Self:
        if not (isinstance(scoring, str) or callable(scoring)):
            raise ValueError(f"scoring must be None, a name or a callable; not {scoring!r}.")
        function = get_scorer(scoring)
        if rows.weights is None or routing_enabled():
            return cls(function, rows, routed)
        if _takes_weights(function):
            return cls(function, rows, {"sample_weight": rows.weights})
        warn(
            f"scoring={scoring!r} takes no sample_weight, so the fits are weighted and their "
            "scores are not."
        )
        return cls(function, rows, {})

    def of_single_rows(self, trials: Sequence[Trial]) -> Floats:
        """Return the loss of the leave-one-out predictions at each alpha, as one column."""
        y = self.rows.y[:, [trial.candidate.target for trial in trials]]
        predictions = np.moveaxis(y.T - stacked_residuals(trials), 1, 2)
        if len(trials) == 1:
            y, predictions = y[:, 0], predictions[..., 0]
        scores = [self.function(_Echo(), each, y, **self.metadata) for each in predictions]
        return -np.array(scores, dtype=float)[:, None]

    def of_folds(
        self, X: Any, y: Any, tests: Sequence[Any], template: Ridge, trials: Sequence[Trial]
    ) -> Floats:
        """Return each alpha's loss on each of `tests`, cut from X and y if they are frames."""
        rows = self.rows
        X = X if _is_labelled(X) else rows.X
        if not _is_labelled(y):
            y = rows.y[:, 0] if rows.y.shape[1] == 1 else rows.y
        scores = np.full(trials[0].errors.shape, np.nan)
        for fold in sorted(trials[0].fold_paths):
            cut = partial(_safe_indexing, indices=tests[fold])
            metadata = {
                name: cut(value) if np.shape(value)[:1] == (len(rows.y),) else value
                for name, value in self.metadata.items()
            }
            models = _models_along(template, [trial.fold_paths[fold] for trial in trials])
            held_out = cut(X), cut(y)
            scores[:, fold] = [self.function(model, *held_out, **metadata) for model in models]
        return -scores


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


def _is_labelled(values: Any) -> bool:
    """Tell whether these are a frame or a series in memory."""
    has_labels = hasattr(values, "columns") or hasattr(values, "to_numpy")
    return has_labels and collection_of(values).is_here


def _takes_weights(scorer: Any) -> bool:
    parameters = signature(getattr(scorer, "_score_func", scorer)).parameters.values()
    return any(p.name == "sample_weight" or p.kind is Parameter.VAR_KEYWORD for p in parameters)
