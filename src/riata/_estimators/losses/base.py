"""What the estimators of every loss share: their sample, one fit, and their linear values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from riata._api.path import Response
from riata._arrays.prediction import LinearPredictor, refuse_missing_offset
from riata._arrays.sample import Sample
from riata._estimators.base import Estimator
from riata._estimators.single_fit import design_for
from riata._objective import DEFAULT_TOL, Penalty, checked_alphas
from riata._objective.losses.other_tweedie import OtherTweedie
from riata._path import Fits, Settings, solve_once, warn_unconverged
from riata._runtime.arrays import Floats
from riata._selection.losses.problem import problem_of
from riata._solvers.descent.run import Warm

# It is fitted by least squares, so a sample of it has y less the offset.
SQUARED = OtherTweedie(0.0, log_link=False)
# All of these aim at the same optimum, so each gets the fastest exact method.
SCIKIT_LEARN_SOLVERS = (
    *("lbfgs", "liblinear", "newton-cd", "newton-cd-gram", "newton-cg", "newton-cholesky"),
    *("sag", "saga"),
)


class LossEstimator(Estimator, ABC):
    """A subclass says how to read y, and what to predict from the linear values."""

    _flags: tuple[str, ...] = (*Estimator._flags, "warm_start")
    _against_sum = False  # As for `Penalty`.
    _response = Response()
    # The offsets or strata of a fold's held-out rows, for a scorer that passes on only X.
    _held_out: Mapping[str, Any] = {}

    alpha: Any
    l1_ratio: Any
    max_iter, random_state, warm_start = None, None, False

    @abstractmethod
    def _sample(self, X: Any, y: Any, sample_weight: ArrayLike | None, **beside: Any) -> Sample:
        """Return X and y, with the offsets or strata `beside` them, as the loss reads them."""

    def _problems(self, sample: Sample) -> list[Sample]:
        """Return the samples that are each to have a fit."""
        return [sample]

    def _settings(self, l1_ratios: list[float]) -> list[Settings]:
        penalties = self._penalties(l1_ratios, against_sum=self._against_sum)
        return [self._settings_for(penalty) for penalty in penalties]

    def _settings_for(self, penalty: Penalty) -> Settings:
        """An exact solver goes to the optimum, whatever another library's limits would allow."""
        solver = "auto" if self.solver in SCIKIT_LEARN_SOLVERS else self.solver
        limit = self.max_iter
        settings = Settings(penalty, solver, self.tol, None, self.random_state)
        if settings.descends:
            return replace(settings, max_iter=limit)
        if not (limit is None or (isinstance(limit, Integral) and limit >= 0)):
            raise ValueError(f"max_iter must be None or a whole number from 0, not {limit!r}.")
        return settings if self.tol <= DEFAULT_TOL else replace(settings, tol=DEFAULT_TOL)

    def _set_penalty(self, alpha: float, l1_ratio: float) -> None:
        """Take the arguments of a fit that a search has made."""
        self.alpha, self.l1_ratio = alpha, l1_ratio

    def _fit_at(
        self, alpha: float, l1_ratio: float, X: Any, y: Any, weights: Any, **beside: Any
    ) -> Self:
        X, y = self._checked(X, y)
        (settings,), alphas = self._settings([l1_ratio]), checked_alphas(alpha)
        if len(alphas) != 1:
            raise ValueError(f"alpha must be one number, not {alpha!r}.")
        sample = self._sample(X, y, weights, **beside)
        problems, parts, loss = self._problems(sample), [], sample.loss
        for problem, warm in zip(problems, self._starts(problems), strict=True):
            if problem.loss == SQUARED:
                parts.append(self._least_squares(problem, settings, alphas, warm))
                continue
            posed = problem_of(problem, self.fit_intercept, settings, alphas)
            parts += posed.solve(settings, alphas, warm)
            loss = posed.loss
        self._keep(Fits.stacked(parts), sample._replace(loss=loss))
        warn_unconverged(*parts)
        return self

    def _least_squares(
        self, sample: Sample, settings: Settings, alphas: Floats, warm: Warm | None
    ) -> Fits:
        design = design_for(settings, sample.data, self.fit_intercept)
        start = () if warm is None else (warm.coefs[None], np.atleast_1d(warm.intercept or 0.0))
        return solve_once(design, settings, alphas, *start)

    def _starts(self, problems: list[Sample]) -> list[Warm | None]:
        """Return a warm start for each problem, if one is wanted and the last fit suits them."""
        cold: list[Warm | None] = [None] * len(problems)
        if not (self.warm_start and hasattr(self, "coef_")):
            return cold
        coefs, n_outputs = np.atleast_2d(self._coefs), problems[0].loss._n_outputs
        shape = len(problems) * n_outputs, self.n_features_in_
        if coefs.shape != shape or not np.isfinite(coefs).all():
            return cold
        intercepts: Any = np.resize(getattr(self, "intercept_", 0.0), len(coefs))
        intercepts = intercepts * float(self.fit_intercept)
        return [Warm(coefs, intercepts)] if n_outputs > 1 else list(map(Warm, coefs, intercepts))

    def _keep(self, fits: Fits, sample: Sample) -> None:
        """Become the fit of this sample. `fits` has a row for each of its problems."""
        self._set_attributes(fits, flat_y=True)
        self._response, self._held_out = Response.of(sample, sample.loss), {}

    @property
    def _coefs(self) -> Floats:
        """`coef_`, which the caller may have made sparse or set by hand."""
        coefs: Any = self.coef_
        return np.asarray(coefs.toarray() if sparse.issparse(coefs) else coefs, dtype=np.float64)

    def _predicted(
        self,
        X: Any,
        coefs: Floats,
        intercepts: Floats | float,
        mean: Callable[[Floats], Floats] | None = None,
        offset: Any = None,
    ) -> Any:
        """Return `mean` of the linear values, which are not computed if X is on Dask."""
        return LinearPredictor(coefs, intercepts, mean)(self._checked_X(X, reset=False), offset)

    def _offset(self, given: ArrayLike | None) -> Any:
        """Return the offset to predict with, which a fit that had one cannot do without."""
        check_is_fitted(self)
        offset = self._held_out.get("offset") if given is None else given
        refuse_missing_offset(self._response.has_offset, offset)
        return offset
