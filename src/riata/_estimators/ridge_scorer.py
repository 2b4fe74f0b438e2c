"""Calling the user's `scoring` for `RidgeCV`, with what scikit-learn's would hand it."""

import warnings
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from inspect import Parameter, signature
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing  # Public and documented, despite its name.

from riata._design import Rows
from riata._estimators.cross_validated import routing_enabled
from riata._estimators.ridge import Ridge
from riata._executors.dask import is_dask
from riata._path import Fits
from riata._path.fits import PER_FIT
from riata._runtime.arrays import Floats, Indices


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
        warnings.warn(
            f"scoring={scoring!r} takes no sample_weight, so the fits are weighted and their "
            "scores are not.",
            stacklevel=5,  # Past the search, fit and its guard.
        )
        return cls(function, rows, {})

    def of_predictions(self, predictions: Floats, per_target: bool) -> Floats:
        """Score leave-one-out predictions (alphas x targets x rows), giving choices x alphas."""
        y, echo = self.rows.y, _Echo()
        choices: list[int | slice] = [slice(None)]
        if per_target or y.shape[1] == 1:
            choices = list(range(y.shape[1]))
        scores = [
            [self.function(echo, at[i].T, y[:, i], **self.metadata) for at in predictions]
            for i in choices
        ]
        return np.array(scores, dtype=float)

    def of_fold(self, X: Any, y: Any, test: Indices, models: Iterator[Ridge]) -> Floats:
        """Score each model on the rows `test`, cut from X and y themselves if those are frames."""
        rows = self.rows
        X = _safe_indexing(X if _is_labelled(X) else rows.X, test)
        if not _is_labelled(y):
            y = rows.y[:, 0] if rows.y.shape[1] == 1 else rows.y
        y = _safe_indexing(y, test)
        metadata = {
            name: _safe_indexing(value, test) if np.shape(value)[:1] == (len(rows.y),) else value
            for name, value in self.metadata.items()
        }
        return np.array([self.function(model, X, y, **metadata) for model in models], dtype=float)


def models_along(template: Ridge, paths: list[Fits]) -> Iterator[Ridge]:
    """Yield a fitted copy of `template` at each alpha of the targets' paths."""
    every_column = np.arange(paths[0].n_columns)
    paths = [replace(path, columns=every_column, values=path.coefs) for path in paths]
    stacked = {name: np.stack([getattr(path, name) for path in paths], axis=1) for name in PER_FIT}
    for place, alpha in enumerate(paths[0].alphas.tolist()):
        model = copy(template)
        model.alpha = alpha
        fits = replace(paths[0], **{name: values[place] for name, values in stacked.items()})
        model._set_attributes(fits, flat_y=len(paths) == 1)
        yield model


def _is_labelled(values: Any) -> bool:
    """Tell whether these are a frame or a series in memory."""
    return (hasattr(values, "columns") or hasattr(values, "to_numpy")) and not is_dask(values)


def _takes_weights(scorer: Any) -> bool:
    parameters = signature(getattr(scorer, "_score_func", scorer)).parameters.values()
    return any(p.name == "sample_weight" or p.kind is Parameter.VAR_KEYWORD for p in parameters)
