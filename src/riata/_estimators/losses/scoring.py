"""The names of `scoring` that Riata works out itself, from sums and linear values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import get_scorer_names

from riata._arrays.sample import Sample
from riata._design import Rows
from riata._estimators.losses.auc import auc
from riata._estimators.scorer import negated_label
from riata._objective.losses import Cox, Loss
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, slices
from riata._runtime.threads import parallel_map
from riata._selection.folds import Folds
from riata._selection.losses.folds import FoldsInTurn, LossFolds
from riata._selection.losses.held_out import all_linear_values, misclassified
from riata._selection.partition import RowSplit
from riata._selection.trial import Holdout, Trial


class Scale(NamedTuple):
    """The search minimises a loss, and the score is `origin` less that."""

    label: str  # Of the loss, on a plot.
    origin: float = 0.0


OWN_SCORINGS = {
    "deviance": Scale("deviance"),
    "neg_log_loss": Scale("log loss"),
    "accuracy": Scale("share misclassified", 1.0),
    "roc_auc": Scale("1 - AUC", 1.0),
    "concordance": Scale("1 - concordance", 1.0),
}
# These are sums over the rows, so they can be taken on any executor.
BY_SUMS = ("deviance", "neg_log_loss", "accuracy")


def is_own(scoring: Any) -> bool:
    return isinstance(scoring, str) and scoring in OWN_SCORINGS


def scale_of(scoring: Any) -> Scale:
    return OWN_SCORINGS[scoring] if is_own(scoring) else Scale(negated_label(scoring))


def check_scoring(scoring: Any, sample: Sample) -> None:
    """Refuse, before any fit, a scoring that does not suit the loss or where the rows are."""
    if isinstance(scoring, str):
        if not (is_own(scoring) or scoring in get_scorer_names()):
            raise ValueError(
                f"scoring must be one of {', '.join(OWN_SCORINGS)}, a name from "
                f"sklearn.metrics.get_scorer_names(), or a callable; not {scoring!r}."
            )
        _check_suits(scoring, sample)
    if scoring not in BY_SUMS:
        sample.data.require_rows(f"On {sample.data.place}, scoring must be one of {BY_SUMS}.")


def _check_suits(name: str, sample: Sample) -> None:
    if isinstance(sample.loss, Cox):
        if name not in ("deviance", "concordance"):
            raise ValueError(
                f"A Cox model's scoring is 'deviance', 'concordance' or a callable; not {name!r}."
            )
    elif name == "concordance":
        raise ValueError("scoring='concordance' is for Cox models. For two classes use 'roc_auc'.")
    elif name in ("neg_log_loss", "accuracy", "roc_auc") and sample.classes is None:
        raise ValueError(f"scoring={name!r} is for classes. For a number use 'deviance'.")
    elif name == "roc_auc" and sample.classes is not None and len(sample.classes) > 2:
        raise ValueError("scoring='roc_auc' is for two classes. For more use 'roc_auc_ovr'.")


@dataclass(frozen=True, eq=False)
class OwnScorer:
    """A `Scorer` for one of the `OWN_SCORINGS`, other than the deviance."""

    name: str
    sample: Sample
    folds: Folds | Holdout
    splits: Sequence[RowSplit]  # Needed only by those that are not `BY_SUMS`.

    def __call__(self, trials: Sequence[Trial]) -> Floats:
        (trial,) = trials
        if self.name == "neg_log_loss":
            return trial.errors / 2
        if trial.linear is not None:
            return self._of_linear(self.sample.loss, trial.linear, self._rows)[:, None]
        if self.name == "accuracy":
            assert isinstance(self.folds, LossFolds)
            return self.folds.error_rates(trials)
        if self.name == "concordance":
            assert isinstance(self.folds, FoldsInTurn)
            return self.folds.discordances(trials)
        return self._of_folds(trial)

    @property
    def _rows(self) -> Rows:
        rows = self.sample.for_scoring.rows
        assert rows is not None
        return rows

    def _of_folds(self, trial: Trial) -> Floats:
        losses = np.full(trial.errors.shape, np.nan)

        def score(fold: int) -> None:
            test, fits = self._rows.subset(self.splits[fold][1]), trial.fold_paths[fold]
            for part in slices(len(losses), 4 * MEMORY_BLOCK_VALUES // test.n_rows):
                linear = all_linear_values(test, fits.select(part))
                losses[part, fold] = self._of_linear(self.sample.loss, linear, test)

        parallel_map(score, trial.fold_paths)
        return losses

    def _of_linear(self, loss: Loss, linear: Floats, rows: Rows) -> Floats:
        """`linear` is alphas x outputs x the rows of positive weight."""
        y, weights = rows.y[rows.index()], rows.kept_weights
        if self.name == "accuracy":
            return np.asarray(misclassified(loss, linear, y, weights) / weights.sum())
        odds = linear[:, 0] if loss._n_outputs == 1 else linear[:, 1] - linear[:, 0]
        return 1 - auc(y[:, 0] == 1, weights, odds)
