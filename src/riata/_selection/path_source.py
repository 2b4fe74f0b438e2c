"""What a path was fitted to, kept so that it can be solved at other alphas and scored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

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
# Two passes over the same rows agree within these shares of a statistic's size, and of itself.
ROUNDING, LAST_BITS = 1e-9, 1e-14

Statistics = tuple[Floats, Floats]  # Their values, and the size against which each is judged.


class PathSource(ABC):
    """A path's data and penalty. It has a problem for each target that is fitted by itself."""

    @abstractmethod
    def solve(self, alphas: Floats) -> list[Fits]:
        """Return each problem's optimum at each of the falling alphas."""

    @abstractmethod
    def deviance_explained(self, problems: Sequence[Fits]) -> list[Floats]:
        """Return each fit's share of the null deviance, or NaN if there is none to explain."""


class _Fingerprint:
    """Tells whether the caller's rows, which are not copied, have changed since the fit.

    A checksum of them all would cost each fit another pass. So it has one of some rows, and the
    statistics of all the rows that the fit worked out anyway.
    """

    def __init__(self, rows: Rows | None, statistics: Statistics) -> None:
        self._rows, self._statistics = rows, statistics
        self._checksum = None if rows is None else rows.checksum()

    def refuse_if_changed(self, statistics: Statistics) -> None:
        (before, sizes), (now, _) = self._statistics, statistics
        is_same = self._rows is None or self._rows.checksum() == self._checksum
        if not (is_same and np.isclose(now, before, LAST_BITS, ROUNDING * sizes).all()):
            raise ValueError(
                "X or y has been changed in place since this path was fitted. Fit again, and give "
                "the fit a copy if you mean to change them."
            )


def _of_design(design: Design) -> Statistics:
    scales = np.concatenate([design.scales, design.y_scales])
    return np.concatenate([design.means, design.y_means, scales]), np.tile(scales, 2)


def _of_problem(problem: LossProblem) -> Statistics:
    scales = problem.walker.sets[0].scales
    return scales, scales


class SquaredSource(PathSource):
    def __init__(self, design: Design, settings: Settings, is_relaxed: bool = False) -> None:
        rows = design.rows
        self._data: Rows | CentredMoments
        if isinstance(design, MomentDesign) and (rows is None or rows.X.size > MOST_HELD_CELLS):
            self._data, rows = design.moments, None
        else:
            assert rows is not None
            self._data = rows
        self._fingerprint = _Fingerprint(rows, _of_design(design))
        self._fit_intercept, self._is_relaxed = design.fit_intercept, is_relaxed
        self._settings = _exact(settings)

    def _design(self) -> Design:
        design = design_of(self._data, self._fit_intercept)
        self._fingerprint.refuse_if_changed(_of_design(design))
        return design

    def solve(self, alphas: Floats) -> list[Fits]:
        if self._is_relaxed:
            raise ValueError(
                "A relaxed path has a blend for each of its own alphas, and for no other. Give one "
                "of path_.alphas, or search again with this one among the alphas."
            )
        design, settings = self._design(), self._settings
        count = 1 if settings.penalty.groups.joins_outputs else design.n_targets
        return [solve_path(design, settings, alphas, target) for target in range(count)]

    def deviance_explained(self, problems: Sequence[Fits]) -> list[Floats]:
        design = self._design()
        nulls = np.where(design.y_constant, 0.0, design.y_scales**2)
        return [
            _share_removed(self._errors(fits, target), nulls[targets_of(fits, target)].sum())
            for target, fits in enumerate(problems)
        ]

    def _errors(self, fits: Fits, target: int) -> Floats:
        if isinstance(data := self._data, Rows):
            errors = errors_on(data, np.arange(len(data.y))[data.index()], fits, target)
        else:
            errors, _ = errors_from(data, fits, target)
        return np.asarray(errors.sum(axis=1))


class LossSource(PathSource):
    def __init__(self, sample: Sample, problem: LossProblem, settings: Settings) -> None:
        self._sample, self._settings = sample._replace(loss=problem.loss), _exact(settings)
        self._fit_intercept = problem.fit_intercept
        self._fingerprint = _Fingerprint(sample.data.rows, _of_problem(problem))

    def _problem(self) -> LossProblem:
        problem = LossProblem(self._sample.data, self._sample.loss, self._fit_intercept)
        self._fingerprint.refuse_if_changed(_of_problem(problem))
        return problem

    def solve(self, alphas: Floats) -> list[Fits]:
        return self._problem().solve(self._settings, alphas)

    def deviance_explained(self, problems: Sequence[Fits]) -> list[Floats]:
        (fits,), null = problems, 2 * self._problem().null_objective
        totals = self._sample.data.merge(partial(measured, deviance, self._sample.loss, fits))
        return [_share_removed(totals[:-1] / totals[-1], null)]


class SeparateSources(PathSource):
    """Sources of one problem each, such as a class against the rest."""

    def __init__(self, sources: Sequence[PathSource]) -> None:
        self._sources = sources

    def solve(self, alphas: Floats) -> list[Fits]:
        return [fits for source in self._sources for fits in source.solve(alphas)]

    def deviance_explained(self, problems: Sequence[Fits]) -> list[Floats]:
        pairs = zip(self._sources, problems, strict=True)
        return [shares for source, fits in pairs for shares in source.deviance_explained([fits])]


def _exact(settings: Settings) -> Settings:
    """Return settings that reach the optimum, and share no array that the caller may reuse."""
    penalty = settings.penalty
    if penalty.groups or penalty.factors is not None or penalty.bounds is not None:
        penalty = deepcopy(penalty)
    defaults = Settings(penalty)
    return replace(defaults, tol=settings.tol) if settings.tol < defaults.tol else defaults


def _share_removed(deviances: Floats, null: float) -> Floats:
    return 1 - deviances / (null or np.nan)
