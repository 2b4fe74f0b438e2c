"""Choosing a point on one or more paths by held-out squared error."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import LeaveOneOut

from riata._api.arrays import rows_of
from riata._api.path import Path
from riata._design import Design, design_of
from riata._estimators.base import all_or_nothing
from riata._estimators.cross_validated import CrossValidated, ErrorCurve
from riata._estimators.path_methods import alphas_or_count
from riata._estimators.splitting import Splitting, is_loo
from riata._executors.dask import is_dask
from riata._path import Fits, Settings, alpha_grid, solve_path
from riata._runtime.arrays import Floats
from riata._selection import Candidate, Curve, cross_validate
from riata._selection.curve import chosen_index
from riata._selection.leave_one_out.approximate import leave_one_out
from riata._selection.leave_one_out.refits import exact_leave_one_out
from riata._selection.refinement import tune

# The grid and the curve of each l1_ratio, and a way to get the path of all the rows for one.
Search = tuple[list[Floats], list[Curve], Callable[[int], Fits]]


class PathSearch(CrossValidated, ABC):
    eps: float
    alphas: ArrayLike | None
    n_alphas: int | str | None
    path_: Path

    @abstractmethod
    def _l1_ratios(self) -> list[float]: ...

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Choose alpha and fit all the rows at it. Rows of one group share a fold."""
        X, y = self._checked(X, y)
        self._forget("gamma_", "penalty_factor_")
        data, ratios = (X, self._one_target(y), sample_weight), self._l1_ratios()
        settings = [self._search_settings(ratio) for ratio in ratios]
        to_split, _ = self._routed(sample_weight, groups, params)
        less_shrunk = getattr(self, "relax", False) or getattr(self, "adaptive", False)
        if is_loo(self.cv):
            if less_shrunk or is_dask(X):
                raise ValueError(
                    "cv='loo' works on rows in memory, with neither relax nor adaptive. "
                    "Give cv a number of folds."
                )
            grids, curves, path_of = self._by_leverage(data, settings)
        elif less_shrunk:
            grids, curves, path_of = self._by_tuning(data, settings[0], to_split)
        else:
            grids, curves, path_of = self._by_refitting(data, settings, to_split)

        summaries = [ErrorCurve.of(curve) for curve in curves]
        least = np.array([summary.mean.min() for summary in summaries])
        best = chosen_index(least, least, "min")
        (alphas, *errors), path = summaries[best], path_of(best)
        places = {rule: chosen_index(errors[0], errors[1], rule) for rule in ("min", "1se")}
        self.alpha_min_, self.alpha_1se_ = alphas[places["min"]], alphas[places["1se"]]
        self.alpha_ = alphas[places[self.rule]]
        if hasattr(self, "l1_ratio"):
            self.l1_ratio_ = ratios[best]
        self.alphas_ = np.array(grids) if len(grids) > 1 and self._lays_out_grid else grids[0]
        self.mse_path_ = _errors_by_fold(curves, len(grids[0]))
        self.path_, self._curves = Path([path], self._names), [summaries[best]]
        self._store_point(path, places[self.rule], *(f for c in curves for f in c.unconverged))
        return self

    @property
    def _lays_out_grid(self) -> bool:
        return isinstance(alphas_or_count(self.alphas, self.n_alphas), Integral)

    def _candidates(self, design: Design, settings: list[Settings]) -> list[Candidate]:
        alphas = alphas_or_count(self.alphas, self.n_alphas)
        return [Candidate(s, alpha_grid(design, s.penalty, alphas, self.eps)) for s in settings]

    def _by_refitting(
        self, data: tuple[Any, ...], settings: list[Settings], to_split: dict[str, Any]
    ) -> Search:
        if type(self.cv) is LeaveOneOut and not is_dask(data[0]):
            design = design_of(rows_of(*data), self.fit_intercept)
            candidates = self._candidates(design, settings)
            curves = [exact_leave_one_out(design, candidate) for candidate in candidates]
        else:
            folds = self._folds(Splitting.of(self.cv, to_split), *data)
            design = folds.whole()
            candidates = self._candidates(design, settings)
            curves = cross_validate(folds, candidates)
        grids = [curve.alphas for curve in curves]
        return grids, curves, lambda best: solve_path(design, *candidates[best])

    def _by_leverage(self, data: tuple[Any, ...], settings: list[Settings]) -> Search:
        design = design_of(rows_of(*data), self.fit_intercept)
        found = [leave_one_out(design, each) for each in self._candidates(design, settings)]

        def path_of(best: int) -> Fits:
            if message := found[best].warning:
                warnings.warn(message, stacklevel=4)  # Past fit and its guard.
            return found[best].path

        return [each.path.alphas for each in found], [each.curve for each in found], path_of

    def _by_tuning(
        self, data: tuple[Any, ...], settings: Settings, to_split: dict[str, Any]
    ) -> Search:
        folds = self._folds(Splitting.of(self.cv, to_split), *data)
        (candidate,) = self._candidates(folds.whole(), [settings])
        tuned = tune(folds, candidate, self.relax, self.adaptive, regrid=self._lays_out_grid)
        if self.relax:
            self.gamma_ = tuned.blends[tuned.curve.index(self.rule)]
        if self.adaptive:
            self.penalty_factor_ = tuned.candidate.settings.penalty.factors
        return [tuned.curve.alphas], [tuned.curve], lambda _: tuned.path


def _errors_by_fold(curves: list[Curve], n_alphas: int) -> Floats:
    """Return l1_ratios x alphas x folds, squeezed, with infinity where a curve stops short."""
    errors = np.empty((len(curves), n_alphas, curves[0].errors.shape[1]))
    for each, curve in zip(errors, curves, strict=True):
        each[: len(curve.alphas)], each[len(curve.alphas) :] = curve.errors, np.inf
    return errors.squeeze()
