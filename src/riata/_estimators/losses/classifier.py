"""A model of classes: its sample, its probabilities, and scikit-learn's shapes for its fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from riata._arrays.classes import Classes, ClassWeight
from riata._arrays.sample import Sample, sample_of
from riata._arrays.training import HeldArrays
from riata._estimators.base import Option, as_csr
from riata._estimators.losses.base import LossEstimator
from riata._estimators.losses.scores import mean_deviance, mean_of, scored_rows
from riata._executors import collection_of
from riata._objective.losses import Logistic, Multinomial
from riata._path import Fits
from riata._runtime.arrays import Floats
from riata._runtime.errors import warn
from riata._selection.losses.held_out import misclassified

# scikit-learn's defaults for an argument that is on its way in or out. They mean "not given".
PLACEHOLDERS = ("deprecated", "warn")
RATIO_OF_PENALTY = {"l1": 1.0, "l2": 0.0}


def given_or(value: Any, default: Any) -> Any:
    return default if isinstance(value, str) and value in PLACEHOLDERS else value


class Classifier(ClassifierMixin, LossEstimator):  # type: ignore[misc]
    _flags: tuple[str, ...] = (*LossEstimator._flags, "grouped")
    _options: tuple[Option, ...] = (
        ("penalty", ("auto", "l1", "l2", "elasticnet", None, "deprecated")),
        ("multi_class", ("auto", "multinomial", "ovr", "deprecated")),
    )
    _against_sum = True

    penalty: str | None = "auto"
    multi_class = "auto"
    grouped = False
    class_weight: ClassWeight
    classes_: Classes

    def decision_function(self, X: Any) -> Any:
        """Return the linear values: rows x classes, or for two classes those of the last."""
        offset, coefs = self._offset(None), np.atleast_2d(self._coefs)
        slopes = coefs[0] if len(coefs) == 1 else coefs.T
        return self._predicted(X, slopes, np.asarray(self.intercept_), offset=offset)

    def predict(self, X: Any) -> Any:
        """Return each row's likeliest class. If X is on Dask, so is the result, uncomputed."""
        linear = self.decision_function(X)
        places = (linear > 0).astype(np.intp) if linear.ndim == 1 else linear.argmax(axis=1)
        classes = np.asarray(self.classes_)
        if collection_of(places).is_here:
            return classes[places]
        return places.map_blocks(partial(np.take, classes), meta=classes[:0])

    def predict_proba(self, X: Any) -> Any:
        """Return the probabilities, as rows x classes in the order of `classes_`."""
        return self._of_logits(X, partial(special.softmax, axis=1))

    def predict_log_proba(self, X: Any) -> Any:
        """Return the logs of the probabilities, which stay finite where those round to 0."""
        return self._of_logits(X, partial(special.log_softmax, axis=1))

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy. Rows on Dask stay on the workers."""
        if all(collection_of(each).is_here for each in (X, y, sample_weight)):
            return float(super().score(X, y, sample_weight))
        linear, loss = self.decision_function(X), Multinomial()
        data = scored_rows(linear, y, loss, sample_weight, classes=self.classes_)
        return 1 - mean_of(misclassified, loss, data)

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix."""
        check_is_fitted(self)
        self.coef_ = as_csr(self._coefs)
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array, as `fit` does."""
        check_is_fitted(self)
        self.coef_ = self._coefs
        return self

    def _mean_deviance(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> float:
        logits, loss = self.predict_log_proba(X), Multinomial(_n_classes=len(self.classes_))
        data = scored_rows(logits, y, loss, sample_weight, classes=self.classes_)
        return mean_deviance(loss, data, self.classes_)

    def _of_logits(self, X: Any, function: Callable[[Floats], Floats]) -> Any:
        """Return a function of values, one for each class, whose softmax is the probabilities."""
        linear, count = self.decision_function(X), len(self.classes_)
        of_block: Callable[[Floats], Floats] = function
        if linear.ndim == 1:
            # A multinomial fit of two classes keeps only the last one's values, half the log odds.
            weights = [-1.0, 1.0] if self.multi_class == "multinomial" else [0.0, 1.0]
            linear = linear[:, None] * np.array(weights)
        elif self._is_one_against_rest(count):
            of_block = partial(_of_log_chances, function)
        return collection_of(linear).map_rows(of_block, (count,))

    def _is_one_against_rest(self, n_classes: int) -> bool:
        by_default = self.solver == "liblinear" and self.multi_class != "multinomial"
        return n_classes > 2 and (self.multi_class == "ovr" or by_default)

    @property
    def _joins_outputs(self) -> bool:
        """Two classes have nothing to join, but take the same arguments as three do."""
        return bool(self.grouped and (self.within_ratio or self.group_weights is not None))

    @property
    def _grouping_argument(self) -> str | None:
        return super()._grouping_argument or ("grouped=True" if self.grouped else None)

    def _ratios_under_penalty(self, ratios: list[float], name: str) -> list[float]:
        """Return the l1_ratios that hold, since an explicit `penalty` overrules them."""
        if self.penalty not in RATIO_OF_PENALTY:
            return ratios
        ratio = RATIO_OF_PENALTY[self.penalty]
        if any(each not in (0, ratio) for each in ratios):
            warn(f"penalty={self.penalty!r} overrules {name}. Give only one of them.")
        return [ratio]

    def _checked(self, X: Any, y: Any, *, reset: bool = True, fewest_rows: int = 1) -> Any:
        if hasattr(y, "columns") and collection_of(y).is_here:  # Its labels need not be numbers.
            y = np.asarray(y)
        if sparse.issparse(y):
            raise ValueError("y must have one label for each row, and not be a sparse matrix.")
        return super()._checked(X, y, reset=reset, fewest_rows=fewest_rows)

    def _sample(self, X: Any, y: Any, sample_weight: ArrayLike | None, **beside: Any) -> Sample:
        if y.ndim == 2 and y.shape[1] != 1:
            raise ValueError(
                f"y must have one label for each row, but it has {y.shape[1]} columns. If they are "
                "a column for each class, give y.argmax(axis=1)."
            )
        y, by_class = self._one_target(y), self.class_weight
        sample = sample_of(X, y, Multinomial(self.grouped), sample_weight, class_weight=by_class)
        if sample.loss._n_outputs == 2 and self.multi_class != "multinomial":
            return sample._replace(loss=Logistic())
        return sample

    def _problems(self, sample: Sample) -> list[Sample]:
        count = sample.loss._n_outputs
        if not self._is_one_against_rest(count):
            return [sample]
        if self.grouped:
            raise ValueError(
                "grouped=True makes the classes share their columns, but multi_class='ovr' and "
                "solver='liblinear' fit each class by itself. Leave both at 'auto'."
            )
        return [self._against_rest(sample, place) for place in range(count)]

    def _against_rest(self, sample: Sample, place: int) -> Sample:
        """Return the sample whose y tells one class from all the others."""
        refusal = (
            "With multi_class='ovr' or solver='liblinear', each class is fitted against the rest, "
            "which needs the rows in memory. Leave both at 'auto' for the multinomial fit."
        )
        weighted, plain = (each.require_rows(refusal) for each in (sample.data, sample.for_scoring))
        y = (plain.y == place).astype(np.float64)
        data, for_scoring = HeldArrays(replace(weighted, y=y)), HeldArrays(replace(plain, y=y))
        return Sample(data, for_scoring, Logistic(), np.arange(2))

    def _keep(self, fits: Fits, sample: Sample) -> None:
        super()._keep(fits, sample)
        assert sample.classes is not None
        self.classes_ = sample.classes
        table = coefs_by_class(fits).reshape(-1, fits.n_columns + 1)
        self.coef_, self.intercept_ = table[:, :-1].copy(), table[:, -1].copy()
        self.n_iter_ = np.maximum(fits.n_iter, 1).astype(np.int32)


def coefs_by_class(fits: Fits) -> Floats:
    """Return fits x rows of `coef_` x (columns, and then the intercept)."""
    table = np.concatenate([fits.coefs, fits.intercepts[..., None]], axis=-1)
    if table.ndim == 2:
        return table[:, None]
    return (table[:, 1:] - table[:, :1]) / 2 if table.shape[1] == 2 else table


def _of_log_chances(function: Callable[[Floats], Floats], linear: Floats) -> Floats:
    """Classes that were each fitted against the rest share out their separate probabilities."""
    return function(special.log_expit(linear))
