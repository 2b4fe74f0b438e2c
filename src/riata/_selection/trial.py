"""What is to be tried, and what trying it on held-out rows finds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from riata._path import Fits, Settings
from riata._runtime.arrays import Floats
from riata._selection.curve import Curve


class Candidate(NamedTuple):
    """A path to try: the arguments of `solve_path`, but for the design."""

    settings: Settings
    alphas: Floats  # Falling.
    target: int = 0

    @property
    def is_multi_task(self) -> bool:
        """Under squared loss, whether it fits all the targets together, and so ignores `target`."""
        return self.settings.penalty.groups.joins_outputs

    def in_fold(self, fold: int) -> "Candidate":
        penalty = self.settings.penalty.in_fold(fold)
        return self._replace(settings=replace(self.settings, penalty=penalty))


@dataclass(frozen=True, eq=False)
class Trial:
    """A candidate's held-out deviances or squared errors, and what else holding out has made."""

    candidate: Candidate  # As it was tried, which may be with other alphas or penalty factors.
    errors: Floats  # (the leading alphas, folds), with NaN for a fold that has no weight on a side.
    unconverged: tuple[Fits, ...] = ()  # For `warn_unconverged`.
    standard_errors: Floats | None = None  # If single rows were summed into one column of `errors`.
    path: Fits | None = None  # Of all the rows.
    fold_paths: dict[int, Fits] = field(default_factory=dict)  # If asked for.
    residuals: Floats | None = None  # If asked for: (alphas, rows), and 0 on rows of weight 0.
    linear: Floats | None = None  # For other losses: (alphas, outputs, rows of positive weight).
    blends: Floats | None = None  # The lasso's share in a relaxed fit, at each alpha.
    warning: str | None = None

    @cached_property
    def curve(self) -> Curve:
        """The mean deviance."""
        alphas = self.candidate.alphas[: len(self.errors)]
        if self.standard_errors is None:
            return Curve.of_folds(alphas, self.errors)
        return Curve.of(alphas, self.errors[:, 0], self.standard_errors)


class Holdout(ABC):
    """A way of holding rows out that makes its trials by itself, and not one fold at a time."""

    @abstractmethod
    def trials(self, candidates: Sequence[Candidate], keep: bool) -> Iterator[Trial]:
        """With `keep`, each has its folds' paths, or what its single rows got."""
