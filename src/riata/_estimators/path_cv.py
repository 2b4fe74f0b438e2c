"""What `LassoCV` and `ElasticNetCV` share: a search along one or more paths."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import LeaveOneOut

from riata._api.path import Path
from riata._arrays.training import Arrays, arrays_of
from riata._design import design_of
from riata._estimators.base import SELECTION, LinearEstimator, all_or_nothing
from riata._estimators.cv_base import CrossValidated, stacked_losses
from riata._estimators.path_methods import alphas_or_count
from riata._estimators.splitting import is_loo, splits_of
from riata._path import alpha_grid
from riata._runtime.arrays import Floats
from riata._runtime.errors import warn
from riata._selection.folds import Folds, folds_of
from riata._selection.leave_one_out.single_rows import ByLeverage, ByRefits, SingleRows
from riata._selection.refinement import Refinement
from riata._selection.search import Choice, best_of, search
from riata._selection.trial import Candidate


class PathCV(CrossValidated, LinearEstimator, ABC):
    _flags: tuple[str, ...] = (*CrossValidated._flags, "positive")
    _options = (*CrossValidated._options, SELECTION)

    eps: float
    alphas: ArrayLike | None
    n_alphas: int | str | None
    positive, selection = False, "cyclic"
    mse_path_: Floats
    path_: Path

    @abstractmethod
    def _l1_ratios(self) -> list[float]: ...

    @abstractmethod
    def _store_choice(self, choice: Choice, index: int) -> None:
        """Keep what was chosen besides alpha, which is at `index` on the path."""

    def _refinement(self) -> Refinement | None:
        return None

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
        y = self._one_target(y)
        settings = [self._search_settings(ratio, self.positive) for ratio in self._l1_ratios()]
        to_split, _ = self._routed(sample_weight, groups, params)
        folds = self._folds(arrays_of(X, y, sample_weight), y, to_split)
        design, grid = folds.whole, alphas_or_count(self.alphas, self.n_alphas)
        candidates = [Candidate(s, alpha_grid(design, s.penalty, grid, self.eps)) for s in settings]
        choices = list(search(folds, candidates, refinement=self._refinement()))

        best, trials = best_of(choices), [choice.trial for choice in choices]
        if best.trial.warning:
            warn(best.trial.warning)
        alphas, path = best.trial.candidate.alphas, best.path(design)
        index = best.curve.index(self.rule)
        self.alpha_min_, self.alpha_1se_ = (alphas[best.curve.index(r)] for r in ("min", "1se"))
        self.alpha_, self.alphas_ = alphas[index], trials[0].candidate.alphas
        if len(trials) > 1 and self._lays_out_grid:
            self.alphas_ = np.array([trial.candidate.alphas for trial in trials])
        n_alphas = len(trials[0].candidate.alphas)
        self.mse_path_ = stacked_losses([trial.errors for trial in trials], n_alphas).squeeze()
        self.path_, self._curves = Path([path], self._names), [best.curve]
        self._store_choice(best, index)
        self._store(path.row(index), path, *(fits for each in trials for fits in each.unconverged))
        return self

    @property
    def _lays_out_grid(self) -> bool:
        return isinstance(alphas_or_count(self.alphas, self.n_alphas), Integral)

    def _folds(self, data: Arrays, y: Any, to_split: dict[str, Any]) -> Folds | SingleRows:
        if data.rows and not self._refinement():
            if is_loo(self.cv):
                return ByLeverage(design_of(data.rows, self.fit_intercept))
            if type(self.cv) is LeaveOneOut:
                return ByRefits(design_of(data.rows, self.fit_intercept))
        if is_loo(self.cv):
            raise ValueError(
                "cv='loo' works on rows in memory, with neither relax nor adaptive. "
                "Give cv a number of folds."
            )
        return folds_of(data, splits_of(self.cv, data, y, to_split), self.fit_intercept)
