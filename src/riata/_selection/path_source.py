"""What a path was fitted to, kept so that it can be solved at other alphas and scored."""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from riata._arrays.sample import Sample
from riata._design import CentredMoments, Design, MomentDesign, Rows, design_of
from riata._path import Fits, Settings, solve_path
from riata._path.newton import LossProblem
from riata._runtime.arrays import Floats
from riata._selection.folds import errors_from, errors_on, targets_of
from riata._selection.losses.held_out import deviance, measured

# Beyond this many cells, a path that has the moments does not keep the caller's X alive.
MOST_HELD_CELLS = 1 << 20


class PathSource(ABC):
    """One problem: a target or a loss, with its data and its penalty."""

    @abstractmethod
    def solve(self, alphas: Floats) -> Fits:
        """Return the optimum at each of the falling alphas."""

    @abstractmethod
    def deviance_explained(self, fits: Fits) -> Floats:
        """Return each fit's share of the null deviance, or NaN if there is none to explain."""


class _HeldRows:
    """The caller's rows, if they are in this process. They are not copied, and so may change."""

    def __init__(self, rows: Rows | None) -> None:
        self._rows, self._checksum = rows, None if rows is None else rows.checksum()

    def refuse_if_changed(self) -> None:
        if self._rows is not None and self._rows.checksum() != self._checksum:
            raise ValueError(
                "X or y has been changed in place since this path was fitted. Fit again, and give "
                "the fit a copy if you mean to change them."
            )


class _SquaredData:
    """What the targets of one fit share."""

    def __init__(self, design: Design) -> None:
        rows = design.rows
        self.source: Rows | CentredMoments
        if isinstance(design, MomentDesign) and (rows is None or rows.X.size > MOST_HELD_CELLS):
            self.source, rows = design.moments, None
        else:
            assert rows is not None
            self.source = rows
        self.held, self._fit_intercept = _HeldRows(rows), design.fit_intercept
        self.null_errors = np.where(design.y_constant, 0.0, design.y_scales**2)

    @cached_property
    def design(self) -> Design:
        return design_of(self.source, self._fit_intercept)


@dataclass(frozen=True, eq=False)
class SquaredSource(PathSource):
    data: _SquaredData
    settings: Settings
    target: int
    is_relaxed: bool

    @classmethod
    def of(cls, design: Design, settings: Settings, is_relaxed: bool = False) -> list[PathSource]:
        """Return one for each target, or one for them all if the penalty joins them."""
        data, settings = _SquaredData(design), _exact(settings)
        count = 1 if settings.penalty.groups.joins_outputs else design.n_targets
        return [cls(data, settings, target, is_relaxed) for target in range(count)]

    def solve(self, alphas: Floats) -> Fits:
        if self.is_relaxed:
            raise ValueError(
                "A relaxed path has a blend for each of its own alphas, and for no other. Give one "
                "of path_.alphas, or search again with this one among the alphas."
            )
        self.data.held.refuse_if_changed()
        return solve_path(self.data.design, self.settings, alphas, self.target)

    def deviance_explained(self, fits: Fits) -> Floats:
        self.data.held.refuse_if_changed()
        if isinstance(source := self.data.source, Rows):
            errors = errors_on(source, np.arange(len(source.y))[source.index()], fits, self.target)
        else:
            errors, _ = errors_from(source, fits, self.target)
        null = self.data.null_errors[targets_of(fits, self.target)].sum()
        return _share_removed(errors.sum(axis=1), null)


class LossSource(PathSource):
    def __init__(self, sample: Sample, fit_intercept: bool, settings: Settings) -> None:
        """The sample's loss must have all its settings."""
        self._sample, self._fit_intercept, self._settings = sample, fit_intercept, _exact(settings)
        self._held = _HeldRows(sample.data.rows)

    def _problem(self) -> LossProblem:
        self._held.refuse_if_changed()
        return LossProblem(self._sample.data, self._sample.loss, self._fit_intercept)

    def solve(self, alphas: Floats) -> Fits:
        return self._problem().solve(self._settings, alphas)[0]

    def deviance_explained(self, fits: Fits) -> Floats:
        null = 2 * self._problem().null_objective
        totals = self._sample.data.merge(partial(measured, deviance, self._sample.loss, fits))
        return _share_removed(totals[:-1] / totals[-1], null)


def _exact(settings: Settings) -> Settings:
    """Return settings that reach the optimum, and share no array that the caller may reuse."""
    penalty = settings.penalty
    if penalty.groups or penalty.factors is not None or penalty.bounds is not None:
        penalty = deepcopy(penalty)
    defaults = Settings(penalty)
    return replace(defaults, tol=settings.tol) if settings.tol < defaults.tol else defaults


def _share_removed(deviances: Floats, null: float) -> Floats:
    return 1 - deviances / (null or np.nan)
