"""Huber's delta, where the caller gives none: 1.345 robust standard deviations of the residuals.

The residuals depend on delta, so the two are found in turn. One delta serves a whole path and all
its folds, or their objectives could not be compared. It comes from the fit at the smallest alpha.
On wide data that fit would leave no residuals, so a path takes them from a lasso whose alpha just
keeps noise out. That alpha is known for single columns, so this lasso has no groups.
"""

import math
from dataclasses import replace
from functools import partial
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from riata._arrays.prediction import LinearPredictor
from riata._design import Rows
from riata._objective import Penalty, checked_alphas
from riata._objective.losses import Huber
from riata._objective.penalty import Units
from riata._path import Settings
from riata._path.newton import LossProblem
from riata._runtime.arrays import Floats
from riata._solvers.descent.run import Warm

DEVIATIONS = 1.345
# The median size of Gaussian noise, in standard deviations.
MEDIAN_SIZE = 0.6744897501960817
# A median comes from a histogram of log sizes, since those merge. The first covers every size that
# is allowed. The later ones are fine, around the last median.
BINS, WHOLE_RANGE, CLOSE_RANGE = 4_000, 250.0, 2.0
MOST_ROUNDS, SETTLED = 80, 1e-3
# If most rows fit exactly, delta stops at these shares of the spread and the size of the fit.
LEAST_OF_SPREAD, LEAST_OF_SIZE = 1e-8, 1e-11
# The alphas of a path scale with delta, and must stay well above rounding.
LEAST_ON_A_PATH = 1e-5
# If most of y is one value the fit has no spread, and delta falls without end. Past this share of
# where it began, it is taken from the spread of y instead.
COLLAPSED = 1e-45
ROWS_PER_COLUMN = 4


def settle_delta(problem: LossProblem, settings: Settings, alphas: ArrayLike) -> None:
    """Give the problem's loss its delta, if it is a Huber loss that has none."""
    if problem.loss != Huber() or settings.descends:
        return
    (n, p), own = problem.pieces.shape, problem.walker.sets[0]
    given = np.zeros(2) if isinstance(alphas, Integral) else checked_alphas(alphas)
    is_wide = len(given) > 1 and n < ROWS_PER_COLUMN * (p + 1)
    pilot = Settings(settings.penalty)
    if is_wide:
        pilot = Settings(_plain_lasso(settings.penalty, own))
    fit = Warm(np.zeros(p), float(own.start.intercepts[0]))
    least_share = LEAST_OF_SPREAD if len(given) == 1 else LEAST_ON_A_PATH
    median, last = _median_residual(problem, fit, 1.0, WHOLE_RANGE), None
    first = median
    for _ in range(MOST_ROUNDS):
        deviation = median / MEDIAN_SIZE
        problem.use(Huber(float(DEVIATIONS * deviation)))
        alpha = deviation * math.sqrt(2 * math.log(p + 1) / n) if is_wide else given.min()
        (fits,) = problem.solve(pilot, np.array([alpha]), fit)
        fit = Warm(fits.coefs[0], float(fits.intercepts[0]))
        spread = math.hypot(*(fit.coefs * own.scales))
        size = abs(fits.intercepts[0] + fit.coefs @ problem.walker.centres) + own.offset_size
        least = max(least_share * spread, LEAST_OF_SIZE * size)
        found = max(_median_residual(problem, fit, median, CLOSE_RANGE), least)
        now = math.log(median), math.log(found / median)
        if abs(now[1]) <= SETTLED:
            return
        median, last = max(median * math.exp(_next_change(now, last)), least), now
        if median < COLLAPSED * first:
            median = least_share * first
            break
    problem.use(Huber(float(DEVIATIONS * median / MEDIAN_SIZE)))


def _plain_lasso(penalty: Penalty, units: Units) -> Penalty:
    """Return the standardised lasso that frees, and leaves out, the columns that this does."""
    lasso = replace(penalty, l1_ratio=1.0, standardize=True)
    if lasso.is_separable:
        return lasso
    terms = lasso.any_terms(units)
    return Penalty(standardize=True, factors=np.where(terms.movable, ~terms.unpenalised, np.inf))


def _next_change(now: tuple[float, float], last: tuple[float, float] | None) -> float:
    """Return the step in log delta, given that and the change it asks for in the last two rounds.

    Where most rows fit exactly, the median falls by a steady ratio. The secant hurries that on.
    """
    place, change = now
    if last is None or change * last[1] <= 0 or place == last[0]:
        return change
    slope = (last[1] - change) / (place - last[0])
    return math.copysign(min(abs(change) / min(max(slope, SETTLED), 1.0), CLOSE_RANGE), change)


def _median_residual(problem: LossProblem, fit: Warm, centre: float, reach: float) -> float:
    """Return the weighted median size of the residuals, held to within e^reach of `centre`."""
    predictor = LinearPredictor(fit.coefs, fit.intercept or 0.0)
    counts = problem.pieces.merge(partial(_histogram, predictor, centre, reach))
    cumulative = np.cumsum(counts) / counts.sum()
    # With half the weight on each side of a gap, the median is in the middle of the gap.
    low, high = np.interp([0.5 - 1e-9, 0.5 + 1e-9], cumulative, np.arange(BINS + 1) + 0.5)
    sizes = centre * np.exp(reach * (2 * np.array([low, high]) / BINS - 1))
    return float(sizes.mean())


def _histogram(predictor: LinearPredictor, centre: float, reach: float, rows: Rows) -> Floats:
    if not len(rows.y):
        return np.zeros(BINS + 1)
    residuals = (
        rows.y[:, 0] - predictor(rows.X) - (0 if rows.offsets is None else rows.offsets[:, 0])
    )
    with np.errstate(divide="ignore"):
        logs = (np.log(np.abs(residuals)) - math.log(centre)).clip(-reach, reach)
    places = np.rint((logs / reach + 1) * (BINS / 2)).astype(np.intp)
    return np.bincount(places, rows.weights, BINS + 1).astype(np.float64)
