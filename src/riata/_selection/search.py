"""The one search: candidates, folds and a metric in; a curve and a choice out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from riata._design import Design
from riata._path import Fits, solve_path
from riata._response.metrics import DEVIANCE, MSE, Metric, squared_error
from riata._runtime.arrays import Floats
from riata._selection.cross_validation import OnPath, cross_validate, usable_folds
from riata._selection.curve import Curve, least_index
from riata._selection.folds import Folds
from riata._selection.race import race
from riata._selection.refinement import Refinement, refine
from riata._selection.trial import Candidate, Holdout, Trial

# A metric that squared errors cannot give. It takes trials with their folds' paths or their rows'
# residuals, one for each target, and gives losses in the shape of their `errors`.
Scorer = Callable[[Sequence[Trial]], Floats]
# The metrics that a trial's errors are already.
OWN_ERRORS = (MSE, DEVIANCE)


@dataclass(frozen=True, eq=False)
class Choice:
    """How a candidate did, and where on its path each rule would stop: `curve.index(rule)`."""

    place: int  # Among the candidates.
    trial: Trial  # Its errors are the mean of the `members`'.
    members: Sequence[Trial]  # One for each target that shares the alpha.
    losses: Floats  # The metric at each alpha, negated if more of it is better.
    curve: Curve

    def path(self, design: Design) -> Fits:
        """Return the candidate's path on all the rows, whose design this is."""
        return self.trial.path or solve_path(design, *self.trial.candidate)


def search(
    folds: Folds | Holdout,
    candidates: Sequence[Candidate],
    metric: Metric | Scorer = MSE,
    *,
    shared_alpha: bool = False,
    refinement: Refinement | None = None,
    racing: bool = False,
    keep_fits: bool = False,
    wants_path: bool = False,
    on_path: OnPath | None = None,
) -> Iterator[Choice]:
    """Yield a choice for each candidate in turn, so that a caller need not hold them all.

    With `shared_alpha` the candidates are one path for different targets, and make one choice.
    `refinement`, `racing` and `on_path` need `Folds`, and a race yields nothing for what it drops.
    With `keep_fits` each trial has its folds' paths or its rows' residuals. `wants_path` says that
    the best choice will be asked for its `path`.
    """
    # A multi-task trial's errors are a mean over the targets, which other metrics must take apart.
    is_joint = metric not in OWN_ERRORS and any(each.is_multi_task for each in candidates)
    keep = keep_fits or is_joint or not isinstance(metric, Metric)
    trials: Iterable[tuple[int, Trial]]
    if isinstance(folds, Holdout):
        trials = enumerate(folds.trials(candidates, keep))
    elif refinement:
        trials = enumerate(refine(folds, each, refinement, keep, on_path) for each in candidates)
    elif racing:
        trials = race(folds, candidates, keep, on_path).items()
    else:
        trials = enumerate(cross_validate(folds, candidates, keep, on_path, wants_whole=wants_path))
    if shared_alpha:
        yield _judged(0, [trial for _, trial in trials], folds, metric)
    else:
        yield from (_judged(place, [trial], folds, metric) for place, trial in trials)


def best_of(choices: Sequence[Choice]) -> Choice:
    """Return the first choice whose best alpha is as good as any."""
    return choices[least_index(np.array([choice.losses.min() for choice in choices]))]


def _judged(
    place: int, members: Sequence[Trial], folds: Folds | Holdout, metric: Metric | Scorer
) -> Choice:
    trial = _pooled(members)
    if metric in OWN_ERRORS:
        return Choice(place, trial, members, np.array(trial.curve.mean), trial.curve)
    losses = _losses(metric, members, folds) if isinstance(metric, Metric) else metric(members)
    alphas = trial.candidate.alphas[: len(losses)]
    if trial.standard_errors is not None:
        # One score of all the rows has no spread, so the second rule goes by the deviance.
        mean = losses[:, 0]
        curve = Curve.of(alphas, trial.errors[:, 0], trial.standard_errors, least_index(mean))
    elif np.isnan(losses).all():
        raise ValueError("scoring gave NaN on every fold, so no alpha can be chosen.")
    else:
        curve = Curve.of_folds(alphas, losses)
        mean = np.array(curve.mean)
    if np.isnan(mean).all():
        raise ValueError("scoring gave NaN for every alpha, so none can be chosen.")
    return Choice(place, trial, members, mean, curve)


def _pooled(members: Sequence[Trial]) -> Trial:
    if len(members) == 1:
        return members[0]
    spreads = [each.standard_errors for each in members if each.standard_errors is not None]
    return replace(
        members[0],
        errors=np.mean([each.errors for each in members], axis=0),
        standard_errors=np.mean(spreads, axis=0) if spreads else None,
        unconverged=tuple(fits for each in members for fits in each.unconverged),
    )


def _losses(metric: Metric, members: Sequence[Trial], folds: Folds | Holdout) -> Floats:
    """Return the metric on each fold (alphas x folds), averaged over the targets."""
    if not isinstance(folds, Folds) or metric.row_loss is not squared_error:
        raise TypeError(f"{metric.label} does not follow from these errors, and needs a Scorer.")
    first, targets = members[0], [each.candidate.target for each in members]
    mean = np.full_like(first.errors, np.nan)
    for fold in usable_folds(folds):
        errors = np.array([each.errors[:, fold] for each in members])
        if first.candidate.is_multi_task:
            errors = folds.errors_by_target(fold, first.fold_paths[fold], 0)[: len(mean)].T
            targets = list(range(len(errors)))
        null = folds.null_errors(fold)[targets, None] if metric.is_relative else None
        mean[:, fold] = metric.value(errors, null).mean(axis=0)
    return -mean if metric.greater_is_better else mean
