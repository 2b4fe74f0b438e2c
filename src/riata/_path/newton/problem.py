"""A loss on one or more training sets: its null fit, the top of its path, and the path itself."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from riata._design import CentredMoments, MomentDesign, Rows, row_design
from riata._objective import CLEAR_PULL, DEFAULT_TOL, AnyTerms, Penalty, closeness
from riata._objective.losses import Loss, Sums
from riata._path.descent import solve_by_descent
from riata._path.fits import Fits
from riata._path.grid import grid_between, ridge_range
from riata._path.newton.course import Course, Walked, Walker
from riata._path.newton.entry_penalty import EntryPenalty
from riata._path.newton.in_turn import InTurn
from riata._path.newton.results import fits_of
from riata._path.newton.together import WHOLE, Parts, Together
from riata._path.redundant import may_be_redundant, redundant_among
from riata._path.settings import Settings
from riata._runtime.arrays import Floats, Indices
from riata._runtime.threads import serial_blas
from riata._solvers.descent.run import Warm
from riata._solvers.newton.goal import GRADIENT_ROUNDING, Point
from riata._solvers.newton.method import Ending
from riata._solvers.newton.passes import Pieces

MOST_STEPS = 500
# As the effect of a standard deviation, or of a dummy. Few true effects on a log scale pass 3.
ROOM_WHEN_SEPARATED = 10.0
# Passes suit a dense X that has so many rows for each column, too many values for the cache, and
# few enough entries for a Hessian of them all. A memory map may be larger than memory.
ROWS_PER_COLUMN, FEWEST_VALUES = 8, 1 << 21
MOST_ENTRIES, MOST_MAPPED_ENTRIES = 600, 3_000


def suits_passes(pieces: Pieces, loss: Loss, n_sets: int = 1) -> bool:
    rows, (n, p) = pieces.rows, pieces.shape
    if rows is None:
        return True
    if not loss._sums_over_rows or sparse.issparse(rows.X):
        return False
    is_mapped = isinstance(rows.X.base, np.memmap)
    is_narrow = loss._n_outputs * p <= (MOST_MAPPED_ENTRIES if is_mapped else MOST_ENTRIES)
    return is_narrow and n >= ROWS_PER_COLUMN * p and n * p * n_sets >= FEWEST_VALUES


class Top(NamedTuple):
    """The fit of the unpenalised entries alone, which is the optimum from `alpha` up."""

    alpha: float
    point: Point
    terms: AnyTerms
    is_separated: bool


class LossProblem:
    """The first training set has all the rows. There are others only if `parts` are given.

    If a penalty differs `by_fold`, those others are its folds, in order.
    """

    def __init__(
        self, pieces: Pieces, loss: Loss, fit_intercept: bool = True, parts: Parts | None = None
    ) -> None:
        self.pieces, self.fit_intercept = pieces, fit_intercept and loss._has_intercept
        self.walker: Walker
        if parts is not None or suits_passes(pieces, loss):
            self.walker = Together(pieces, loss, fit_intercept, parts or WHOLE)
        else:
            assert pieces.rows is not None
            self.walker = InTurn(pieces.rows, loss, fit_intercept)
        self.refusal = loss._refusal(self.walker.sets[0].start)
        if not self.fit_intercept:
            for each in self.walker.sets:
                present = each.start.present | loss._has_intercept
                each.start = each.start._replace(intercepts=np.zeros(len(present)), present=present)
        self._tops: dict[int, tuple[Penalty, list[Top]]] = {}
        self._redundant: dict[bytes, Indices] = {}

    @property
    def loss(self) -> Loss:
        return self.walker.loss

    @property
    def null_objective(self) -> float:
        """The loss on all the rows, with the intercepts alone."""
        return self._nulls[0].sums.value

    def use(self, loss: Loss) -> None:
        """Change to the same loss with another setting."""
        self.walker.use(loss)
        self._tops = {}
        vars(self).pop("_nulls", None)

    def alpha_grid(self, penalty: Penalty, alphas: ArrayLike = 100, eps: float = 1e-3) -> Floats:
        """Return the given alphas in falling order, or that many over the useful range."""

        def ends() -> tuple[float, float]:
            with serial_blas():
                top = self._tops_of(penalty)[0]
            if penalty.l1_ratio > 0:
                return top.alpha or 1.0, (top.alpha or 1.0) * eps
            null = self._nulls[0].sums
            curvature = null.curvature
            if not self.loss._eta_scale:  # Huber's null fit may have no residual within delta.
                curvature = max(curvature, null.residual**2 / (2 * null.value or 1.0))
            high, low = ridge_range(top.terms.separable, eps)
            return (curvature or 1.0) * high, (curvature or 1.0) * low

        return grid_between(alphas, eps, ends)

    def solve(self, settings: Settings, alphas: Floats, warm: Warm | None = None) -> list[Fits]:
        """Return each training set's fits at the falling `alphas`."""
        if settings.descends:
            rows = self.pieces.rows
            if rows is None:
                raise ValueError(
                    "A descent solver steps through the rows, so it needs them in memory. For Dask "
                    "use solver='auto'."
                )
            design = row_design(rows, self.fit_intercept)
            return [solve_by_descent(design, settings, alphas, 0, warm, self.loss)]
        if settings.solver not in ("auto", "active-set", "cd"):
            raise ValueError(
                f"solver={settings.solver!r} is for squared loss only. Use solver='auto'."
            )
        if alphas[0] > 0 and alphas[-1] == 0:
            parts = (
                self.solve(settings, part, warm) for part in np.split(alphas, [alphas.argmin()])
            )
            return [Fits.stacked(pair) for pair in zip(*parts, strict=True)]
        with serial_blas(), np.errstate(over="ignore", invalid="ignore"):
            return self._solved(settings, alphas, warm)

    def solve_on(self, settings: Settings, alphas: Floats, earlier: Sequence[Fits]) -> list[Fits]:
        """Return the same for alphas above 0 that carry on from each set's `earlier` path."""
        with serial_blas(), np.errstate(over="ignore", invalid="ignore"):
            tops, alpha = self._tops_of(settings.penalty), float(earlier[0].alphas[-1])
            lasts = (Warm(each.coefs[-1], each.intercepts[-1]) for each in earlier)
            betas = list(map(self._entries_of, range(len(tops)), tops, lasts))
            tops = [
                top._replace(alpha=alpha, point=point) if alpha < top.alpha else top
                for top, point in zip(
                    tops, self.walker.points(range(len(tops)), betas), strict=True
                )
            ]
            return self._walked(self._on_entries(settings.penalty), settings, alphas, tops)

    def _solved(self, settings: Settings, alphas: Floats, warm: Warm | None) -> list[Fits]:
        """From a `warm` start, only the first training set is fitted."""
        sets, penalty = (
            range(len(self.walker.sets)),
            self._on_entries(settings.penalty, alphas[0] == 0),
        )
        if alphas[0] == 0:
            all_terms = map(penalty.terms, sets)
            # Columns that separate at other alphas still do so.
            separated = [top.is_separated for top in self._tops_of(settings.penalty)]
            tops = [Top(0.0, *each) for each in zip(self._nulls, all_terms, separated, strict=True)]
        else:
            tops = self._tops_of(settings.penalty)
        if warm is not None:
            is_known = 0 < tops[0].alpha <= alphas[0] or tops[0].is_separated
            tops = [tops[0] if is_known else self._warmed(tops[0], warm)]
        return self._walked(penalty, settings, alphas, tops)

    def _walked(
        self, penalty: EntryPenalty, settings: Settings, alphas: Floats, tops: Sequence[Top]
    ) -> list[Fits]:
        courses = [
            self._course(each, top.terms, alphas, top.point, settings, top.alpha)
            for each, top in enumerate(tops)
        ]
        results = []
        for course, top, walked in zip(courses, tops, self.walker.walk(courses), strict=True):
            if top.is_separated:
                walked.solutions.gaps[:] = np.inf
                walked = walked._replace(endings=[Ending.SEPARATED] * len(alphas))
            results.append(fits_of(penalty, settings, course, walked))
        return results

    def _warmed(self, top: Top, warm: Warm) -> Top:
        """Return the top with an earlier fit for its point, if that is better than nothing."""
        (point,) = self.walker.points([0], [self._entries_of(0, top, warm)])
        is_better = point.sums.value < top.point.sums.value
        return top._replace(alpha=0.0, point=point) if is_better else top

    def _entries_of(self, place: int, top: Top, warm: Warm) -> Floats:
        """Return a fit in the caller's units as one training set's entries."""
        walker, start = self.walker, self.walker.sets[place].start
        coefs = np.reshape(warm.coefs, (-1, len(walker.centres)))
        table = top.point.beta.reshape(len(coefs), -1).copy()
        table[:, :-1] = coefs / np.where(walker.inverse_scales > 0, walker.inverse_scales, np.inf)
        if warm.intercept is not None:
            table[:, -1] = warm.intercept + coefs @ walker.centres - start.intercepts
        if len(table) > 1:  # Each class moves by as much as it takes to keep the pinned one at 0.
            pinned = int(start.intercepts.argmax())
            table -= table[pinned] * ~top.terms.movable.reshape(table.shape)[pinned]
        return np.asarray(np.clip(table.ravel(), top.terms.lower, top.terms.upper))

    def _on_entries(self, penalty: Penalty, is_off: bool = False) -> EntryPenalty:
        return EntryPenalty(self.walker, self.fit_intercept, penalty, self._redundant_among, is_off)

    def _redundant_among(self, free: Indices) -> Indices:
        """It takes a pass. What depends on other columns in all the rows does so in every set."""
        if not may_be_redundant(free):
            return free[:0]
        if (key := free.tobytes()) not in self._redundant:
            moments = self.pieces.merge(partial(_moments_of, free))
            design = MomentDesign(moments, self.fit_intercept or not self.loss._has_intercept, None)
            self._redundant[key] = free[redundant_among(design, np.arange(len(free)))]
        return self._redundant[key]

    @cached_property
    def _nulls(self) -> list[Point]:
        """Each training set's fit of the intercepts alone, from which they are then measured."""
        walker, sets = self.walker, range(len(self.walker.sets))
        p = len(walker.centres)
        origin = np.zeros(self.loss._n_outputs * (p + 1))
        points = walker.points(sets, [origin] * len(sets))
        if not math.isfinite(points[0].sums.value):
            raise ValueError(
                "The loss is not finite with all the coefficients at 0. With the identity link the "
                "mean must stay above 0, which needs an intercept or an offset."
            )
        is_settled = all(
            np.abs(point.gradient[p :: p + 1]).max() <= self._rounding(each, point.sums)
            for each, point in zip(sets, points, strict=True)
        )
        if is_settled or not self.fit_intercept:
            return points
        nothing = self._on_entries(Penalty(factors=np.inf))
        found = self._minimised([nothing.terms(each) for each in sets], points, points)
        for own, (beta, _) in zip(walker.sets, found, strict=True):
            own.start = own.start._replace(intercepts=own.start.intercepts + beta[p :: p + 1])
        return walker.points(sets, [origin] * len(sets))

    def _minimised(
        self, all_terms: Sequence[AnyTerms], starts: Sequence[Point], nulls: Sequence[Point]
    ) -> list[tuple[Floats, Ending]]:
        """Fit each training set's movable entries, which have no penalty."""
        courses = [
            self._course(each, terms, np.zeros(1), start, Settings(), null=null.sums)
            for each, (terms, start, null) in enumerate(zip(all_terms, starts, nulls, strict=True))
        ]
        return [_widened(each, len(starts[0].beta)) for each in self.walker.walk(courses)]

    def _tops_of(self, penalty: Penalty) -> list[Top]:
        if id(penalty) in self._tops:
            return self._tops[id(penalty)][1]
        sets, points = range(len(self.walker.sets)), self._nulls
        on_entries = self._on_entries(penalty)
        all_terms, separated = [on_entries.terms(each) for each in sets], [False] * len(sets)
        if any(map(on_entries.has_free_columns, all_terms)):
            held = [terms.separable.without(~terms.unpenalised) for terms in all_terms]
            with np.errstate(over="ignore", invalid="ignore"):
                found = self._minimised(held, points, points)
            points = self.walker.points(sets, [beta for beta, _ in found])
            separated = [ending is Ending.SEPARATED for _, ending in found]
        tops = []
        for each, terms, point, is_separated in zip(
            sets, all_terms, points, separated, strict=True
        ):
            if is_separated:
                # The rest of the path is fitted with the free entries in a box. It has room for
                # those that do not diverge to move as the other columns come in.
                free, reach = terms.unpenalised, np.abs(point.beta) + self._room()
                lower = np.where(free, np.maximum(-reach, terms.lower), terms.lower)
                upper = np.where(free, np.minimum(reach, terms.upper), terms.upper)
                terms = terms._replace(lower=lower, upper=upper)
            rounding = self._rounding(each, point.sums, float(np.abs(point.beta).sum()))
            tops.append(
                Top(
                    terms.largest_alpha(point.gradient, CLEAR_PULL * rounding),
                    point,
                    terms,
                    is_separated,
                )
            )
        self._tops[id(penalty)] = penalty, tops  # Holding the penalty keeps its id its own.
        return tops

    def _room(self) -> Floats:
        """Return how far each entry may move, in standard units. A rare dummy's are very short."""
        centres, scales = self.walker.centres, self.walker.sets[0].scales
        is_dummy = np.isclose(scales**2, centres * (1 - centres), atol=0)
        units = np.append(np.where(is_dummy, scales, 1.0), 1.0)
        return np.tile(ROOM_WHEN_SEPARATED * units, self.loss._n_outputs)

    def _size(self, place: int) -> float:
        own = self.walker.sets[place]
        largest = float(np.abs(own.start.intercepts * own.start.present).max())
        return self.loss._eta_scale + own.offset_size + largest

    def _rounding(self, place: int, sums: Sums, length: float = 0.0) -> float:
        return GRADIENT_ROUNDING * (sums.residual + sums.curvature * (self._size(place) + length))

    def _course(
        self,
        place: int,
        terms: AnyTerms,
        alphas: Floats,
        start: Point,
        settings: Settings,
        top: float = 0.0,
        null: Sums | None = None,
    ) -> Course:
        null, tol = null or self._nulls[place].sums, min(settings.tol, DEFAULT_TOL)
        penalty = self._on_entries(settings.penalty)
        has_free_columns = penalty.has_free_columns(terms)
        largest = float(np.abs(start.gradient).max(where=terms.movable, initial=0.0))
        return Course(
            loss=self.loss,
            training_set=place,
            terms=terms,
            alphas=alphas,
            start=start,
            top=top,
            tolerances=closeness(tol) * penalty.strengths(terms),
            largest_tolerance=closeness(tol) * largest,
            wanted_gap=max(tol * null.value, 1e-300) if self.loss._is_convex else math.inf,
            null=null,
            size=self._size(place),
            most_steps=settings.max_iter or MOST_STEPS,
            has_free_columns=has_free_columns,
            may_diverge=has_free_columns and alphas[0] == 0 and bool(self.loss._separation),
        )


def _moments_of(columns: Indices, rows: Rows) -> CentredMoments:
    return CentredMoments.of_rows(Rows(rows.X[:, columns], rows.y, rows.weights))


def _widened(walked: Walked, size: int) -> tuple[Floats, Ending]:
    beta = np.zeros(size)
    beta[walked.entries] = walked.solutions.betas[0]
    return beta, walked.endings[0]
