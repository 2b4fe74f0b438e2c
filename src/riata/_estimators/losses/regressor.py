"""A model of a number's mean: its sample, its predictions and its score."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from riata._arrays.classes import named
from riata._arrays.sample import Reader, Sample, sample_of
from riata._arrays.training import arrays_of
from riata._estimators.base import all_or_nothing
from riata._estimators.losses.base import SQUARED, LossEstimator
from riata._estimators.losses.scores import deviance_explained, scored_rows
from riata._estimators.r_squared import r_squared_by_moments
from riata._objective.losses import Huber, Loss


class Regressor(RegressorMixin, LossEstimator):  # type: ignore[misc]
    @abstractmethod
    def _loss(self) -> Loss:
        """Return the loss that the arguments ask for."""

    def predict(self, X: Any, offset: ArrayLike | None = None) -> Any:
        """Return each row's mean. If X is on Dask, so is the result, uncomputed.

        A fit that had an offset needs one here too.
        """
        offset, loss = self._offset(offset), self._fitted_loss
        mean = None if _is_on_the_scale_of_y(loss) else loss._mean
        return self._predicted(X, self._coefs, self.intercept_, mean, offset)

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return D squared: the share of deviance explained beyond an intercept and the offset.

        For the squared and Huber losses it is R squared. Rows on Dask stay on the workers.
        """
        offset, loss, classes = self._offset(offset), self._fitted_loss, self._response.classes
        if _is_on_the_scale_of_y(loss):
            return r_squared_by_moments(self.predict(X, offset), y, sample_weight)
        linear = self._predicted(X, self._coefs, self.intercept_)
        data = scored_rows(linear, y, loss, sample_weight, offset, classes)
        return deviance_explained(loss, data, classes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        try:
            loss = self._loss()
        except ValueError:  # `fit` reports it.
            return tags
        tags.target_tags.positive_only = getattr(loss, "power", 0) > 0
        return tags

    @property
    def _fitted_loss(self) -> Loss:
        return self._response.loss or self._loss()

    def _sample(self, X: Any, y: Any, sample_weight: ArrayLike | None, **beside: Any) -> Sample:
        loss, y, offset = self._loss(), self._one_target(y), beside["offset"]
        if loss == SQUARED:
            data = arrays_of(X, y, sample_weight, offset, Reader(None))
            return Sample(data, data, loss, has_offset=offset is not None)
        sample = sample_of(X, y, loss, sample_weight, offset)
        if sample.classes is not None and not np.array_equal(sample.classes, [0, 1]):
            raise ValueError(
                f"With the logistic loss, {type(self).__name__} takes a y of 0 and 1, but it has "
                f"{named(sample.classes)}. LogisticRegression takes any labels."
            )
        return sample


class RegressorAtAlpha(Regressor):
    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
    ) -> Self:
        """Fit the rows. `offset` is added to each linear value, as the log of an exposure is."""
        return self._fit_at(self.alpha, self.l1_ratio, X, y, sample_weight, offset=offset)


def _is_on_the_scale_of_y(loss: Loss) -> bool:
    return loss == SQUARED or isinstance(loss, Huber)
