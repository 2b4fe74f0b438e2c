"""One fit at a given alpha, from all the rows at once or from batches of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from riata._arrays.training import Arrays, arrays_of
from riata._design import CentredMoments, Design, MomentDesign, design_of, row_design
from riata._design.choice import FEW_COLUMNS
from riata._estimators.base import LinearEstimator, all_or_nothing, exact_only
from riata._path import Settings, solve_once
from riata._runtime.arrays import Floats


def design_for(settings: Settings, data: Arrays, fit_intercept: bool) -> Design:
    """Return the design that suits the solver. A descent needs the rows, and not their moments."""
    if settings.descends and data.rows is not None:
        return row_design(data.rows, fit_intercept)
    return design_of(data.source(), fit_intercept)


class SingleFit(LinearEstimator, ABC):
    _flags: tuple[str, ...] = (*LinearEstimator._flags, "positive")
    _takes_several_targets = True

    alpha: ArrayLike
    positive = False
    _moments: CentredMoments | None = None  # Of every row seen since the last `fit` began, if kept.

    @abstractmethod
    def _settings(self) -> Settings: ...

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit each column of y, forgetting any earlier rows."""
        X, targets = self._checked(X, y)
        settings = self._settings()
        design = design_for(settings, arrays_of(X, targets, sample_weight), self.fit_intercept)
        self._solve(design, settings, targets.ndim == 1, *self._start(design))
        self._moments = design.moments if isinstance(design, MomentDesign) else None
        return self

    def _solve(
        self, design: Design, settings: Settings, flat_y: bool, *start: Floats | None
    ) -> None:
        self._store(solve_once(design, settings, self._flat_alpha, *start), flat_y=flat_y)

    @property
    def _flat_alpha(self) -> ArrayLike:
        """`alpha`, which scikit-learn's Ridge also takes as a column."""
        return self.alpha.ravel() if isinstance(self.alpha, np.ndarray) else self.alpha

    def _start(self, design: Design) -> tuple[Floats | None, Floats | None]:
        """Return the coefficients and intercepts to start from, if any."""
        return None, None

    @all_or_nothing
    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Add a batch of rows. The model is then that of one `fit` on every row so far.

        Only the rows' moments are kept. After `fit` it carries on from those rows, or raises an
        error if their moments were not kept. A batch that is refused changes nothing.
        """
        if self._moments is None and hasattr(self, "coef_"):
            raise ValueError(
                f"partial_fit cannot carry on from this fit, which did not keep its rows' moments "
                f"(an exact solver keeps them for up to {FEW_COLUMNS} columns). Give every batch, "
                "the first too, to partial_fit on a new estimator."
            )
        X, targets = self._checked(X, y, reset=self._moments is None, fewest_rows=0)
        settings = exact_only(self._settings(), "partial_fit")
        moments = arrays_of(X, targets, sample_weight).moments()
        if self._moments is not None:
            moments = self._moments + moments
        self._moments = moments
        if moments.n_rows:
            self._solve(design_of(moments, self.fit_intercept), settings, targets.ndim == 1)
        return self
