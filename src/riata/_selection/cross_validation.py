"""K-fold cross-validation: each candidate's path, refitted without each fold and scored on it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from riata._path import Fits, solve_path
from riata._runtime.threads import parallel_map, thread_count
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
    wants_whole: bool = False,
) -> list[Trial]:
    """Try each candidate on each fold, or `only` on some. Folds run on threads.

    With `wants_whole`, a thread that would be idle solves a lone candidate's path on all the rows.
    """
    errors = [np.full((len(candidate.alphas), len(folds)), np.nan) for candidate in candidates]
    paths: list[dict[int, Fits]] = [{} for _ in candidates]
    unconverged: list[list[Fits]] = [[] for _ in candidates]

    def score(fold: int) -> None:
        design = folds.training(fold)
        for place, candidate in enumerate(candidates):
            fits = solve_path(design, *candidate.in_fold(fold))
            errors[place][:, fold] = folds.errors(fold, fits, candidate.target)
            if not fits.converged.all():
                unconverged[place].append(fits)
            if keep_paths:
                paths[place][fold] = fits
            if on_path:
                on_path()

    tasks: list[Callable[[], Fits | None]] = [
        partial(score, fold) for fold in usable_folds(folds, only)
    ]
    if wants_whole and len(candidates) == 1 and len(tasks) % thread_count():
        tasks.append(partial(solve_path, folds.whole, *candidates[0]))
    whole = parallel_map(lambda task: task(), tasks)[-1]
    return [
        Trial(
            candidate, errors[place], tuple(unconverged[place]), path=whole, fold_paths=paths[place]
        )
        for place, candidate in enumerate(candidates)
    ]
