"""What the cross-validated estimators of every loss share: a search along one or more paths."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from riata._api.path import Path, Response
from riata._arrays.classes import class_numbers
from riata._arrays.sample import Sample
from riata._design import Design, design_of
from riata._estimators.base import exact_only
from riata._estimators.cv_base import CrossValidated, listed_ratios, stacked_losses
from riata._estimators.losses.base import SQUARED, LossEstimator
from riata._estimators.losses.fold_models import FoldModels
from riata._estimators.losses.scoring import BY_SUMS, OwnScorer, check_scoring, is_own, scale_of
from riata._estimators.scorer import GivenScorer, labelled_or
from riata._estimators.single_rows import BySummedLeverage
from riata._estimators.splitting import Splits, is_loo, listed_splits, splits_of
from riata._executors import collection_of
from riata._path import Fits, Settings, alpha_grid, warn_unconverged
from riata._path.descent import whole_seed
from riata._response.metrics import DEVIANCE
from riata._runtime.arrays import Floats
from riata._runtime.errors import warn
from riata._selection.folds import Folds, folds_of
from riata._selection.leave_one_out.single_rows import SingleRows
from riata._selection.losses.folds import LossFolds, loss_folds
from riata._selection.losses.leave_one_out import ByNewtonStep
from riata._selection.losses.problem import problem_of
from riata._selection.partition import RowSplit, Runs
from riata._selection.path_source import LossSource, PathSource, SeparateSources, SquaredSource
from riata._selection.search import Choice, Scorer, best_of, search
from riata._selection.trial import Candidate, Trial

AnyFolds = Folds | SingleRows | LossFolds | ByNewtonStep


@dataclass(frozen=True, eq=False)
class Found:
    """What the search found for one problem."""

    sample: Sample  # Its loss has all its settings.
    trials: list[Trial]  # One for each l1_ratio.
    scores: Floats  # (l1_ratios, alphas, folds), where more is better.
    best: Choice
    path: Fits  # Of all the rows, at the best l1_ratio.
    source: PathSource

    def alpha(self, rule: str) -> float:
        return float(self.path.alphas[self.best.curve.index(rule)])


class _ForScorer(NamedTuple):
    """What a scorer of scikit-learn's or of the caller's is shown."""

    X: Any  # As the caller gave it.
    y: Any
    beside: dict[str, Any]
    routed: dict[str, Any]


class LossCV(CrossValidated, LossEstimator):
    _shows_fold_fits = False

    scoring: Any
    eps = 1e-3
    l1_ratio_: Any
    path_: Path

    @abstractmethod
    def _fold_model(self) -> LossEstimator:
        """Return the unfitted estimator that each fold fits, but for its alpha and l1_ratio."""

    def _fold_seed(self) -> int | None:
        """Return the seed that shuffles the rows for a count of folds, if they are shuffled."""
        return None

    @property
    def _scoring(self) -> Any:
        return "deviance" if self.scoring is None else self.scoring

    @property
    def _routed_scoring(self) -> Any:
        return None if is_own(self._scoring) else self._scoring

    def _search(
        self,
        alphas: ArrayLike,
        l1_ratios: list[float],
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        params: dict[str, Any],
        **beside: Any,
    ) -> list[Found]:
        """Choose for each problem, become the chosen fit, and return all that was found."""
        values, targets = self._checked(X, y)
        settings = [exact_only(each, type(self).__name__) for each in self._settings(l1_ratios)]
        to_split, to_score = self._routed(sample_weight, groups, params)
        sample = self._sample(values, targets, sample_weight, **beside)
        problems = self._problems(sample)
        check_scoring(self._scoring, problems[0])

        splits, pairs = self._splits(sample, targets, to_split, len(problems))
        beside = {name: each for name, each in beside.items() if each is not None}
        shown = _ForScorer(X, labelled_or(y, targets), beside, to_score)
        if len(problems) > 1:
            shown = shown._replace(y=None)
        found = [self._found(each, splits, pairs, settings, alphas, shown) for each in problems]
        self._keep_choices(found, sample._replace(loss=found[0].sample.loss))
        return found

    def _splits(
        self, sample: Sample, y: Any, to_split: dict[str, Any], n_uses: int
    ) -> tuple[Splits | None, list[RowSplit]]:
        """Return the splits, or None for "loo", and the rows of each if the scoring needs those."""
        if is_loo(self.cv):
            return None, []
        rows, kinds = sample.data.rows, None
        if rows is not None:
            kinds = sample.loss._kinds(rows.y)
        elif sample.classes is not None:
            kinds = class_numbers(collection_of(y).fetched(), sample.classes)
        splits = splits_of(self.cv, sample.data, y, to_split, kinds, self._fold_seed())
        if self._scoring not in BY_SUMS:
            return listed_splits(splits, sample.data.shape[0])
        return splits if n_uses == 1 or isinstance(splits, Runs) else list(splits), []

    def _found(
        self,
        sample: Sample,
        splits: Splits | None,
        pairs: list[RowSplit],
        settings: list[Settings],
        alphas: ArrayLike,
        shown: _ForScorer,
    ) -> Found:
        folds: AnyFolds
        if sample.loss == SQUARED:
            folds = self._squared_folds(sample, splits)
            grid = partial(alpha_grid, folds.whole)
        else:
            folds = self._loss_folds(sample, splits, settings[0], alphas)
            grid, sample = partial(folds.whole.alpha_grid), sample._replace(loss=folds.whole.loss)
        candidates = [Candidate(each, grid(each.penalty, alphas, self.eps)) for each in settings]
        choices, losses = self._tried(sample, folds, candidates, pairs, shown)
        # Scores such as accuracy often tie, and then the strongest penalty wins.
        best = best_of(sorted(choices, key=lambda choice: -choice.curve.alpha_min))
        scores = scale_of(self._scoring).origin - stacked_losses(losses, len(candidates[0].alphas))
        path = best.path(folds.whole) if isinstance(folds, Folds) else best.trial.path
        assert path is not None
        chosen = best.trial.candidate.settings
        source: PathSource
        if isinstance(folds.whole, Design):
            source = SquaredSource(folds.whole, chosen)
        else:
            source = LossSource(sample, folds.whole, chosen)
        return Found(sample, [choice.trial for choice in choices], scores, best, path, source)

    def _tried(
        self,
        sample: Sample,
        folds: AnyFolds,
        candidates: list[Candidate],
        pairs: list[RowSplit],
        shown: _ForScorer,
    ) -> tuple[list[Choice], list[Floats]]:
        """Return each candidate's choice, and its losses on each fold."""
        if self._scoring == "deviance":  # The trials' own errors, for which no fit need be kept.
            keep = self._shows_fold_fits and not is_loo(self.cv)
            choices = list(search(folds, candidates, DEVIANCE, keep_fits=keep))
            return choices, [choice.trial.errors for choice in choices]
        scorer, losses = self._scorer(sample, folds, pairs, shown), []

        def recorded(trials: Sequence[Trial]) -> Floats:
            losses.append(scorer(trials))
            return losses[-1]

        return list(search(folds, candidates, recorded)), losses

    def _squared_folds(self, sample: Sample, splits: Splits | None) -> Folds | SingleRows:
        if splits is not None:
            return folds_of(sample.data, splits, self.fit_intercept)
        rows = sample.data.require_rows("cv='loo' needs rows in memory. Give cv a number of folds.")
        return BySummedLeverage(design_of(rows, self.fit_intercept))

    def _loss_folds(
        self, sample: Sample, splits: Splits | None, settings: Settings, alphas: ArrayLike
    ) -> LossFolds | ByNewtonStep:
        if splits is None:
            return ByNewtonStep(problem_of(sample, self.fit_intercept, settings, alphas), sample)
        return loss_folds(sample, splits, self.fit_intercept, settings, alphas)

    def _scorer(
        self, sample: Sample, folds: AnyFolds, pairs: list[RowSplit], shown: _ForScorer
    ) -> Scorer:
        scoring, rows = self._scoring, sample.for_scoring.rows
        if is_own(scoring):
            return OwnScorer(scoring, sample, folds, pairs)
        assert rows is not None
        scorer = GivenScorer.of(scoring, rows, shown.routed, sample.classes)
        template = self._fold_model()
        template.n_features_in_ = self.n_features_in_
        # A scorer that is given by name sees only predictions, and arrays are quicker.
        X = rows.X if isinstance(scoring, str) else labelled_or(shown.X, rows.X)
        if X is shown.X and self._names is not None:
            template.feature_names_in_ = self.feature_names_in_
        y = rows.y[:, 0].astype(np.intp) if shown.y is None else collection_of(shown.y).fetched()
        return FoldModels(scorer, template, sample, pairs, X, y, shown.beside)

    def _keep_choices(self, found: list[Found], sample: Sample) -> None:
        self._keep(
            Fits.stacked([each.path.row(each.best.curve.index(self.rule)) for each in found]),
            sample,
        )
        paths = [each.path for each in found]
        response = Response.of(sample, sample.loss)
        if sample.loss == SQUARED:
            response = response._replace(loss=None)
        self.path_ = Path(
            paths, self._names, response, SeparateSources([each.source for each in found])
        )
        self._curves = [each.best.curve for each in found]
        # Single rows give a spread only to the deviance, so their curve is of that.
        self._curve_label = scale_of("deviance" if is_loo(self.cv) else self._scoring).label
        for message in dict.fromkeys(each.best.trial.warning for each in found):
            if message:
                warn(message)
        trials = [trial for each in found for trial in each.trials]
        every = [*paths, *(fits for trial in trials for fits in trial.unconverged)]
        self.converged_ = all(fits.converged.all() for fits in every)
        warn_unconverged(*every)


class GridCV(LossCV):
    """A search whose arguments and attributes are named as `ElasticNetCV`'s are."""

    alphas: ArrayLike
    scores_: Floats
    deviance_path_: Floats
    best_score_: float

    def _fold_seed(self) -> int:
        """Tables are often sorted, and runs of their rows then choose far too large an alpha."""
        return whole_seed(self.random_state)

    def _search_grid(self, *data: Any, **beside: Any) -> None:
        """The arguments are those of `_search`, from X on."""
        ratios = listed_ratios(self.l1_ratio)
        (found,) = self._search(self.alphas, ratios, *data, **beside)
        self.alpha_min_, self.alpha_1se_, self.alpha_ = map(found.alpha, ("min", "1se", self.rule))
        self.l1_ratio_ = ratios[found.best.place]
        loss = found.best.losses[found.best.curve.index(self.rule)]
        self.best_score_ = scale_of(self._scoring).origin - float(loss)

        grids = np.array([trial.candidate.alphas for trial in found.trials])
        deviances = stacked_losses([trial.errors for trial in found.trials], grids.shape[1])
        self.alphas_ = grids if len(ratios) > 1 and isinstance(self.alphas, Integral) else grids[0]
        self.scores_, self.deviance_path_ = (
            each if len(ratios) > 1 else each[0] for each in (found.scores, deviances)
        )
