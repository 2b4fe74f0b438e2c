"""How `RidgeCV` scores its alphas: by leave-one-out or on folds, as scikit-learn's does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riata._design import CentredMoments, Rows
from riata._estimators.cross_validated import ErrorCurve
from riata._estimators.r_squared import r_squared
from riata._path import Fits, Settings
from riata._runtime.arrays import Floats, Indices
from riata._selection import Candidate, Curve, Folds, MomentFolds, RowFolds, cross_validate
from riata._selection.curve import chosen_index
from riata._selection.leave_one_out.ridge import LeaveOneOut

# These scorers are functions of a fold's moments, so they need no further pass over the rows.
MOMENT_SCORINGS = (None, "r2", "neg_mean_squared_error", "neg_root_mean_squared_error")


@dataclass(frozen=True, eq=False)
class Scores:
    """One row for each choice to be made (one in all, or one per target), over falling alphas."""

    errors: Floats  # (choices, alphas, folds) Mean squared errors.
    scores: Floats  # (choices, alphas) Higher is better.
    losses: Floats  # What the one-standard-error rule looks at, with its standard errors.
    standard_errors: Floats
    unconverged: tuple[Fits, ...] = ()

    def indices(self, rule: str) -> Indices:
        if np.isnan(self.scores).all(axis=1).any():
            raise ValueError("scoring gave NaN for every alpha, so none can be chosen.")
        best = np.array([chosen_index(-row, row, "min") for row in self.scores])
        if rule == "min":
            return best
        limits = (self.losses + self.standard_errors)[np.arange(len(best)), best]
        return np.asarray(np.minimum((self.losses <= limits[:, None]).argmax(axis=1), best))

    def error_curves(self, alphas: Floats) -> list[ErrorCurve]:
        if self.errors.shape[-1] > 1:
            return [ErrorCurve.of(Curve(alphas, errors)) for errors in self.errors]
        pairs = zip(self.errors[..., 0], self.standard_errors, strict=True)
        return [ErrorCurve(alphas, *pair) for pair in pairs]


def leave_one_out_scores(found: LeaveOneOut, per_target: bool, mean_weight: float) -> Scores:
    """Score by the mean over the rows of weight times squared error, negated."""
    errors, spreads = found.errors.T, found.standard_errors.T
    if not per_target:
        errors, spreads = errors.mean(axis=0)[None], spreads.mean(axis=0)[None]
    return Scores(errors[..., None], -errors * mean_weight, errors, spreads)


def fold_scores(folds: Folds, settings: Settings, alphas: Floats, scoring: str | None) -> Scores:
    """Score by one of `MOMENT_SCORINGS`. None is R2, or the error if a fold has one row."""
    curves = cross_validate(folds, _candidates(folds, settings, alphas))
    errors = np.array([curve.errors for curve in curves])  # (targets, alphas, folds)
    if scoring == "neg_root_mean_squared_error":
        return _gathered(curves, -np.sqrt(errors).mean(axis=0))
    held_out = [_held_out(folds, fold) for fold in range(len(folds))]
    single_rows = any(moments.n_rows == 1 for moments in held_out)
    if single_rows and scoring == "r2":
        raise ValueError("R2 is undefined on a fold of one row. Use fewer folds, or scoring=None.")
    if single_rows or scoring == "neg_mean_squared_error":
        return _gathered(curves, -errors.mean(axis=0))
    r2 = np.full_like(errors, np.nan)
    for fold, moments in enumerate(held_out):
        if folds.is_usable(fold):
            r2[..., fold] = r_squared(errors[..., fold].T, moments).T
    return _gathered(curves, r2.mean(axis=0))


def scorer_fold_scores(
    folds: Folds,
    settings: Settings,
    alphas: Floats,
    score_fold: Callable[[int, list[Fits]], Floats],
) -> Scores:
    """Score by a function of a fold and each target's path, which gives a score for each alpha."""
    paths: dict[int, list[Fits]] = {}
    curves = cross_validate(
        folds,
        _candidates(folds, settings, alphas),
        lambda _, fold, fits: paths.setdefault(fold, []).append(fits),
    )
    scores = np.full((len(alphas), len(folds)), np.nan)
    for fold in sorted(paths):
        scores[:, fold] = score_fold(fold, paths[fold])
    return _gathered(curves, scores)


def _candidates(folds: Folds, settings: Settings, alphas: Floats) -> list[Candidate]:
    return [Candidate(settings, alphas, target) for target in range(folds.whole().n_targets)]


def _held_out(folds: Folds, fold: int) -> CentredMoments:
    """Return moments that have those of the fold's held-out y."""
    if isinstance(folds, MomentFolds):
        return CentredMoments.merged(
            [folds.parts[part] for part in folds.splits[fold][1]] or folds.parts
        )
    assert isinstance(folds, RowFolds)
    rows = folds.rows.subset(folds.splits[fold][1])
    return CentredMoments.of_rows(Rows(np.zeros((len(rows.y), 1)), rows.y, rows.weights))


def _gathered(curves: list[Curve], scores: Floats) -> Scores:
    """Sum up scores that are alphas x folds."""
    if np.isnan(scores).all():
        raise ValueError("scoring gave NaN on every fold, so no alpha can be chosen.")
    losses = Curve(curves[0].alphas, -scores)
    errors = np.mean([curve.errors for curve in curves], axis=0)
    unconverged = tuple(fits for curve in curves for fits in curve.unconverged)
    mean = losses.mean[None]
    return Scores(errors[None], -mean, mean, losses.standard_error[None], unconverged)
