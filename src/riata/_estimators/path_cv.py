"""What `LassoCV` and its kin share: a search along one or more paths."""

from __future__ import annotations

from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import LeaveOneOut

from riata._api.path import Path
from riata._arrays.training import Arrays, arrays_of
from riata._design import design_of
from riata._estimators.base import SELECTION, all_or_nothing
from riata._estimators.cv_base import listed_ratios, stacked_losses
from riata._estimators.path_methods import alphas_or_count
from riata._estimators.scorer import GivenScorer, labelled_or, negated_label
from riata._estimators.single_rows import BySummedLeverage, single_row_losses
from riata._estimators.splitting import is_loo
from riata._estimators.squared_cv import BY_SQUARED_ERROR, SquaredCV
from riata._path import alpha_grid
from riata._response.metrics import MSE, Metric
from riata._runtime.errors import warn
from riata._selection.leave_one_out.single_rows import ByLeverage, ByRefits, SingleRows
from riata._selection.path_source import SquaredSource
from riata._selection.refinement import Refinement
from riata._selection.search import Scorer, best_of, search
from riata._selection.trial import Candidate, Trial


class PathCV(SquaredCV):
    _flags: tuple[str, ...] = (*SquaredCV._flags, "positive", "adaptive", "relax")
    _options = (*SquaredCV._options, SELECTION)
    _chooses_l1_ratio = False  # Otherwise it is 1.

    eps: float
    alphas: ArrayLike | None
    n_alphas: int | str | None = None
    positive, selection = False, "cyclic"
    adaptive = relax = False
    best_score_: float
    path_: Path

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
        values, targets = self._checked(X, y)
        if not self._joins_targets:
            targets = self._one_target(targets)
        ratios = listed_ratios(self.l1_ratio) if self._chooses_l1_ratio else [1.0]
        settings = self._search_settings(ratios, self.positive)
        to_split, to_score = self._routed(sample_weight, groups, params)
        data = arrays_of(values, targets, sample_weight)
        folds, metric = self._single_rows(data, to_score) or self._scored_folds(
            self._scoring, data, X, labelled_or(y, targets), to_split, to_score
        )
        design, grid = folds.whole, alphas_or_count(self.alphas, self.n_alphas)
        candidates = [Candidate(s, alpha_grid(design, s.penalty, grid, self.eps)) for s in settings]
        refinement = self._refinement()
        choices = list(search(folds, candidates, metric, refinement=refinement, wants_path=True))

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
        source = SquaredSource(design, best.trial.candidate.settings, self.relax)
        self.path_, self._curves = Path([path], self._names, _source=source), [best.curve]
        self.best_score_ = -float(best.losses[index])
        # Single rows give a spread only to the squared error, so their curve is of that.
        self._curve_label = negated_label(BY_SQUARED_ERROR if is_loo(self.cv) else self._scoring)
        self._store_choice(best.trial, index)
        self._store(path.row(index), path, *(fits for each in trials for fits in each.unconverged))
        return self

    @property
    def _lays_out_grid(self) -> bool:
        return isinstance(alphas_or_count(self.alphas, self.n_alphas), Integral)

    @property
    def _scoring(self) -> Any:
        return BY_SQUARED_ERROR if self._routed_scoring is None else self.scoring

    def _refinement(self) -> Refinement | None:
        if not (self.relax or self.adaptive):
            return None
        return Refinement(self.relax, self.adaptive, regrid=self._lays_out_grid)

    def _single_rows(
        self, data: Arrays, to_score: dict[str, Any]
    ) -> tuple[SingleRows, Metric | Scorer] | None:
        """Return a shortcut to leave-one-out and how to score it, if one is wanted and applies."""
        rows = None if self._refinement() else data.rows
        by_error = self._scoring == BY_SQUARED_ERROR
        if rows and by_error and type(self.cv) is LeaveOneOut:
            return ByRefits(design_of(rows, self.fit_intercept)), MSE
        if not is_loo(self.cv):
            return None
        if not rows:
            raise ValueError(
                "cv='loo' works on rows in memory, with neither relax nor adaptive. "
                "Give cv a number of folds."
            )
        design = design_of(rows, self.fit_intercept)
        if by_error:
            return ByLeverage(design), MSE
        scorer = GivenScorer.of(self.scoring, rows, to_score)
        return BySummedLeverage(design), partial(single_row_losses, scorer)

    def _store_choice(self, trial: Trial, index: int) -> None:
        """Keep what was chosen besides alpha, which is at `index` on the path."""
        penalty = trial.candidate.settings.penalty
        self._forget("gamma_", "penalty_factor_", "group_weights_")
        if self._chooses_l1_ratio:
            self.l1_ratio_ = penalty.l1_ratio
        if trial.blends is not None:
            self.gamma_ = trial.blends[index]
        if self.adaptive and (self.feature_groups is None or self.within_ratio):
            self.penalty_factor_ = penalty.factors
        if self.adaptive and self.feature_groups is not None:
            self.group_weights_ = penalty.groups.weights
