"""A `scoring` that is scikit-learn's or the caller's own, and what it is handed."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any, Self

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing  # Public and documented, despite its name.

from riata._arrays.classes import Classes
from riata._design import Rows
from riata._estimators.cv_base import routing_enabled
from riata._executors import collection_of
from riata._runtime.arrays import Floats, Indices
from riata._runtime.errors import warn


@dataclass(frozen=True, eq=False)
class GivenScorer:
    """A scorer, with the rows that it judges and the keyword arguments that it is to be given."""

    function: Any
    rows: Rows
    metadata: dict[str, Any]

    @classmethod
    def of(
        cls, scoring: Any, rows: Rows, routed: dict[str, Any], classes: Classes | None = None
    ) -> Self:
        function = scorer_of(scoring, classes)
        if rows.weights is None or routing_enabled():
            return cls(function, rows, routed)
        if _takes_weights(function):
            return cls(function, rows, {"sample_weight": rows.weights})
        warn(
            f"scoring={scoring!r} takes no sample_weight, so the fits are weighted and their "
            "scores are not."
        )
        return cls(function, rows, {})

    def of_models(self, models: Iterable[Any], X: Any, y: Any, test: Indices) -> Floats:
        """Return minus each model's score on the `test` rows."""
        held_out, metadata = [_safe_indexing(each, test) for each in (X, y)], self._metadata(test)
        return -np.array([self.function(each, *held_out, **metadata) for each in models], float)

    def of_predictions(
        self, echo: Any, predictions: Floats, y: Any, test: Indices | None = None
    ) -> Floats:
        """Return minus the score of each alpha's predictions of the `test` rows, as one column.

        They go in place of X, to a model that gives them back.
        """
        metadata = self.metadata
        if test is not None:
            y, metadata = _safe_indexing(y, test), self._metadata(test)
        scores = [self.function(echo, each, y, **metadata) for each in predictions]
        return -np.array(scores, dtype=float)[:, None]

    def _metadata(self, test: Indices) -> dict[str, Any]:
        n_rows = len(self.rows.y)
        return {
            name: _safe_indexing(value, test) if np.shape(value)[:1] == (n_rows,) else value
            for name, value in self.metadata.items()
        }


def scorer_of(scoring: Any, classes: Classes | None = None) -> Any:
    """Return the scorer. A metric of classes is told them all, since a fold may lack some."""
    if not (isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be None, a name or a callable; not {scoring!r}.")
    scorer = get_scorer(scoring)
    if classes is None or not hasattr(scorer, "_score_func"):
        return scorer
    known = (
        {"labels": classes, "pos_label": classes[-1]} if len(classes) == 2 else {"labels": classes}
    )
    taken, scorer = signature(scorer._score_func).parameters, copy(scorer)
    scorer._kwargs = {name: known[name] for name in known if name in taken} | scorer._kwargs
    return scorer


def negated_label(scoring: Any) -> str:
    """Return what a plot calls minus the score."""
    if not isinstance(scoring, str):
        return "score, negated"
    words = scoring.removeprefix("neg_").replace("_", " ")
    return words if scoring.startswith("neg_") else f"{words}, negated"


def labelled_or(values: Any, plain: Any) -> Any:
    """Return the values if they are a frame or a series in memory, and otherwise `plain`."""
    has_labels = hasattr(values, "columns") or hasattr(values, "to_numpy")
    return values if has_labels and collection_of(values).is_here else plain


def _takes_weights(scorer: Any) -> bool:
    parameters = signature(getattr(scorer, "_score_func", scorer)).parameters.values()
    return any(p.name == "sample_weight" or p.kind is Parameter.VAR_KEYWORD for p in parameters)
