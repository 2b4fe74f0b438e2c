"""Cross-validated error along a path, and the rules that choose a point on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riata._path import Fits, Settings, solve_path
from riata._runtime.arrays import Floats
from riata._runtime.threads import parallel_map
from riata._selection.folds import Folds

RULES = ("min", "1se")
# Errors this close are tied and the larger alpha wins, so that rounding never makes the choice.
TIE = 1e-10


class Candidate(NamedTuple):
    settings: Settings
    alphas: Floats  # Falling.
    target: int = 0


@dataclass(frozen=True, eq=False)
class Curve:
    alphas: Floats
    errors: Floats  # (alphas, folds), with NaN for a fold that has no weight on one side.
    unconverged: tuple[Fits, ...] = ()  # For `warn_unconverged`.

    @property
    def _scored(self) -> Floats:
        return self.errors[:, ~np.isnan(self.errors).all(axis=0)]

    @property
    def mean(self) -> Floats:
        return np.asarray(self._scored.mean(axis=1))

    @property
    def standard_error(self) -> Floats:
        count = self._scored.shape[1]
        if count < 2:
            return np.zeros(len(self.alphas))
        return np.asarray(self._scored.std(axis=1, ddof=1) / np.sqrt(count))

    def index(self, rule: str = "min") -> int:
        return chosen_index(self.mean, self.standard_error, rule)


def chosen_index(errors: Floats, standard_errors: Floats, rule: str) -> int:
    """Return the place, among falling alphas, of the least error or the first within one SE."""
    if rule not in RULES:
        raise ValueError(f"rule must be 'min' or '1se', not {rule!r}.")
    errors = np.where(np.isnan(errors), np.inf, errors)
    best = int((errors <= errors.min() + TIE * abs(errors.min())).argmax())
    return best if rule == "min" else int((errors <= errors[best] + standard_errors[best]).argmax())


def cross_validate(
    folds: Folds,
    candidates: Sequence[Candidate],
    on_path: Callable[[int, int, Fits], None] | None = None,
    only: Sequence[int] | None = None,
) -> list[Curve]:
    """Score each candidate's path on each fold, or `only` on some. Folds run on threads.

    `on_path(candidate, fold, fits)` sees every path, from the thread that made it.
    """
    errors = [np.full((len(candidate.alphas), len(folds)), np.nan) for candidate in candidates]
    unconverged: list[list[Fits]] = [[] for _ in candidates]

    def score(fold: int) -> bool:
        if not folds.is_usable(fold):
            return False
        design = folds.training(fold)
        for place, (settings, alphas, target) in enumerate(candidates):
            fits = solve_path(design, settings, alphas, target)
            errors[place][:, fold] = folds.errors(fold, fits, target)
            if not fits.converged.all():
                unconverged[place].append(fits)
            if on_path:
                on_path(place, fold, fits)
        return True

    if not any(parallel_map(score, range(len(folds)) if only is None else only)):
        raise ValueError("No fold has rows of positive weight both to train on and to test on.")
    return [
        Curve(candidate.alphas, errors[place], tuple(unconverged[place]))
        for place, candidate in enumerate(candidates)
    ]
