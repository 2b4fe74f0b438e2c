"""Choosing alpha with no held-out rows, by an information criterion.

With n rows, noise variance v and df degrees of freedom, each criterion is

    n log(2 pi v) + RSS / v + price * df,

where the price is 2 for AIC and log n for BIC. The extended BIC (Chen and Chen, 2008) adds
2 log C(p, df), for the number of ways to pick that many of the p columns. Weights count as repeats.
"""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from scipy.special import gammaln

from riata._design import Design, as_moments, suits_moments
from riata._inference.stages import stages_of_path
from riata._objective import Penalty
from riata._path import Fits, solve_path
from riata._path.active_systems import DEPENDENT, ActiveSets
from riata._runtime.arrays import Floats
from riata._runtime.decompositions import eigh
from riata._runtime.threads import serial_blas
from riata._selection.curve import least_index
from riata._selection.trial import Candidate

CRITERIA = ("aic", "bic", "ebic")
# Least squares on every column gives the noise if it leaves this share of the rows over.
SPARE_ROWS = 0.25
# Past this many columns least squares is too slow, and so is a lasso that has stopped improving.
MANY_COLUMNS = 2_000
# Otherwise a lasso does, from among the fits that use up at most this share of the rows.
MOST_SPENT = 0.6
# The least of many noisy scores belongs to a fit that is lucky, and so understates the noise.
# Counting each degree of freedom as this many in the score takes that bias out.
INFLATION = 1.1
# Squared errors from Z'Z are known to about this share of y's variance, so no noise is less.
LEAST_NOISE = 1e-12


@dataclass(frozen=True, eq=False)
class CriterionChoice:
    path: Fits
    values: Floats
    index: int
    noise_variance: float
    degrees_of_freedom: Floats  # Not counting the intercept.


def choose_by_criterion(
    design: Design,
    candidate: Candidate,
    criterion: str = "bic",
    noise_variance: float | None = None,
) -> CriterionChoice:
    """Return the path, the criterion at each of its alphas, and the place of the least."""
    if criterion not in CRITERIA:
        raise ValueError(f"criterion must be 'aic', 'bic' or 'ebic', not {criterion!r}.")
    if not (
        noise_variance is None or (isinstance(noise_variance, Real) and 0 < noise_variance < np.inf)
    ):
        raise ValueError(
            f"noise_variance must be None or a number above 0, not {noise_variance!r}."
        )
    n, (settings, _, target) = design.total_weight, candidate
    if n < 2:
        raise ValueError(
            f"An information criterion needs at least 2 rows, but has n_samples = {n:g}. Weights "
            "count as repeats, so rescale them if they are shares of a whole."
        )
    noise = float(noise_variance or noise_of(design, settings.penalty, target))
    path = solve_path(design, *candidate)
    errors, freedom = _errors_and_freedom(design, settings.penalty, path, target)
    values = n * np.log(2 * np.pi * noise) + errors / noise
    values += (2 if criterion == "aic" else np.log(n)) * freedom
    if criterion == "ebic":
        terms = settings.penalty.terms(design, target)
        p = np.count_nonzero(terms.movable & (terms.l1 > 0))
        # Past half of the columns the count of ways falls, which must not be a reward.
        k = np.clip(freedom - (np.count_nonzero(terms.movable) - p), 0, p / 2)
        values += 2 * (gammaln(p + 1) - gammaln(k + 1) - gammaln(p - k + 1))
    return CriterionChoice(path, values, least_index(values), noise, freedom)


def noise_of(design: Design, penalty: Penalty, target: int) -> float:
    """Estimate the variance of the noise as RSS / (n - df).

    The fit is least squares where there are rows to spare. Where there are not, it is the lasso at
    the alpha that predicts best (Reid, Tibshirani and Friedman, 2016), judged by generalised
    cross-validation, RSS / (n - df)^2.
    """
    n = design.total_weight - design.fit_intercept
    movable = np.flatnonzero(penalty.terms(design, target).movable)
    variance = float(design.y_scales[target] ** 2)
    if 0 < len(movable) <= min((1 - SPARE_ROWS) * n, MANY_COLUMNS):
        taken = (as_moments(design) if suits_moments(design.rows) else design).take(movable)
        values, vectors = eigh(taken.gram(taken))
        real = values > DEPENDENT
        explained = np.square(design.correlations[target, movable] @ vectors[:, real]) @ (
            1 / values[real]
        )
        noise = variance * (1 - explained) * design.total_weight / (n - real.sum())
        return float(max(0.0 if design.y_constant[target] else noise, LEAST_NOISE * variance))
    lasso, best = replace(penalty, l1_ratio=1.0, standardize=True), (np.inf, variance)
    for fits in stages_of_path(design, lasso, target):
        errors, freedom = _errors_and_freedom(design, lasso, fits, target)
        allowed = freedom <= MOST_SPENT * n
        errors, freedom = errors[allowed], freedom[allowed]
        scores = errors / (n - INFLATION * freedom) ** 2
        earlier, best = best, min([best, *zip(scores, errors / (n - freedom), strict=True)])
        if not allowed.all() or (best == earlier and freedom[-1] > MANY_COLUMNS):
            break
    return float(max(best[1], LEAST_NOISE * variance))


def _errors_and_freedom(
    design: Design, penalty: Penalty, path: Fits, target: int
) -> tuple[Floats, Floats]:
    sets = ActiveSets(design, penalty, path, target, slice(None))
    with serial_blas():
        null = design.total_weight * design.y_scales[target] ** 2
        return sets.squared_errors() * null, sets.degrees_of_freedom()
