"""K-fold cross-validation: each candidate's path, refitted without each fold and scored on it."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from riata._path import Fits, solve_path
from riata._runtime.threads import parallel_map
from riata._selection.folds import Folds
from riata._selection.trial import Candidate, Trial

OnPath = Callable[[], None]

NO_USABLE_FOLD = "No fold has rows of positive weight both to train on and to test on."


def usable_folds(folds: Folds, among: Iterable[int] | None = None) -> list[int]:
    """Return the folds that can be scored, or refuse if there are none."""
    usable = list(filter(folds.is_usable, range(len(folds)) if among is None else among))
    if not usable:
        raise ValueError(NO_USABLE_FOLD)
    return usable


def cross_validate(
    folds: Folds,
    candidates: Sequence[Candidate],
    keep_paths: bool = False,
    on_path: OnPath | None = None,
    only: Iterable[int] | None = None,
) -> list[Trial]:
    """Try each candidate on each fold, or `only` on some. Folds run on threads."""
    errors = [np.full((len(candidate.alphas), len(folds)), np.nan) for candidate in candidates]
    paths: list[dict[int, Fits]] = [{} for _ in candidates]
    unconverged: list[list[Fits]] = [[] for _ in candidates]

    def score(fold: int) -> None:
        design = folds.training(fold)
        for place, candidate in enumerate(candidates):
            fits = solve_path(design, *candidate)
            errors[place][:, fold] = folds.errors(fold, fits, candidate.target)
            if not fits.converged.all():
                unconverged[place].append(fits)
            if keep_paths:
                paths[place][fold] = fits
            if on_path:
                on_path()

    parallel_map(score, usable_folds(folds, only))
    return [
        Trial(candidate, errors[place], tuple(unconverged[place]), fold_paths=paths[place])
        for place, candidate in enumerate(candidates)
    ]
