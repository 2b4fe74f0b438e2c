"""Choosing alpha with no held-out rows, by an information criterion.

With n rows, noise variance v and df degrees of freedom, each criterion is

    n log(2 pi v) + RSS / v + price * df,

where the price is 2 for AIC and log n for BIC. The extended BIC (Chen and Chen, 2008) adds
2 log C(p, df), for the number of ways to pick that many of the p columns. With groups it counts
the ways to pick as many groups, and then as many columns in them. Weights count as repeats.
"""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from scipy.special import gammaln

from riata._design import Design, as_moments, suits_moments
from riata._inference.stages import stages_of_path
from riata._objective import AnyTerms, Penalty, Terms
from riata._path import Fits, solve_path
from riata._path.active_systems import DEPENDENT
from riata._runtime.arrays import Floats, Indices
from riata._runtime.decompositions import eigh
from riata._selection.curve import least_index
from riata._selection.freedom import count_groups, errors_and_freedom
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
    if candidate.is_multi_task:
        raise ValueError("An information criterion is for one target. Use cross-validation.")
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
        values += 2 * _log_models(settings.penalty.any_terms(design, target), path, freedom)
    return CriterionChoice(path, values, least_index(values), noise, freedom)


def _log_models(terms: AnyTerms, path: Fits, freedom: Floats) -> Floats:
    """Return the log of the number of models that are of the same size as each fit."""
    picked = terms.movable & (terms.thresholds > 0)
    if isinstance(terms, Terms):
        return _log_subsets(picked.sum(), freedom - np.count_nonzero(terms.movable & ~picked))
    active, one_by_one = (path.coefs != 0) & picked, (terms.norms > 0) & (terms.l1 > 0)
    offered = np.array([terms.with_whole_groups(each) for each in active]) & one_by_one
    of_groups = _log_subsets(count_groups(terms, picked[None]), count_groups(terms, active))
    return of_groups + _log_subsets(offered.sum(axis=1), (active & offered).sum(axis=1))


def _log_subsets(p: Indices, k: Floats | Indices) -> Floats:
    """Return log C(p, k). Past half of p that falls, which must not be a reward."""
    kept = np.clip(k, 0, p / 2)
    return np.asarray(gammaln(p + 1) - gammaln(kept + 1) - gammaln(p - kept + 1))


def noise_of(design: Design, penalty: Penalty, target: int) -> float:
    """Estimate the variance of the noise as RSS / (n - df).

    The fit is least squares where there are rows to spare. Where there are not, it is the lasso at
    the alpha that predicts best (Reid, Tibshirani and Friedman, 2016), judged by generalised
    cross-validation, RSS / (n - df)^2.
    """
    n = design.total_weight - design.fit_intercept
    movable = np.flatnonzero(penalty.any_terms(design, target).movable)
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
    errors, freedom = errors_and_freedom(design, penalty, path, target)
    return errors * (design.total_weight * design.y_scales[target] ** 2), freedom
