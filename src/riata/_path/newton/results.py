"""What a walk found, as fits in the caller's units."""

import numpy as np

from riata._objective import DEFAULT_TOL
from riata._objective.losses import Loss
from riata._path.fits import NEAR_COPIES, Fits, out_of_iterations, within_bounds
from riata._path.newton.course import Course, Walked
from riata._path.newton.entry_penalty import EntryPenalty
from riata._path.settings import Settings
from riata._solvers.newton.goal import VALUE_ROUNDING
from riata._solvers.newton.method import Ending

# The gap of a loss in the units of y is known to this share of the square of their spread.
SQUARED_ROUNDING = 1e-13


def fits_of(penalty: EntryPenalty, settings: Settings, course: Course, walked: Walked) -> Fits:
    walker, loss = penalty.walker, course.loss
    (index, solutions, endings), p = walked, len(walker.centres)
    outputs, places = np.divmod(index, p + 1)
    columns, is_slope = np.unique(places[places < p]), places < p
    values = np.zeros((len(endings), loss._n_outputs, len(columns)))
    slopes = solutions.betas[:, is_slope] * walker.inverse_scales[places[is_slope]]
    values[:, outputs[is_slope], np.searchsorted(columns, places[is_slope])] = slopes
    values = within_bounds(values, columns, settings.penalty, p)
    intercepts = np.zeros(values.shape[:2])
    if penalty.fit_intercept:
        intercepts[:, outputs[~is_slope]] = solutions.betas[:, ~is_slope]
        intercepts += walker.sets[course.training_set].start.intercepts
        intercepts -= values @ walker.centres[columns]
    if loss._n_outputs > 1:
        values -= values.mean(axis=1, keepdims=True) * penalty.shared_columns[columns]
        intercepts -= intercepts.mean(axis=1, keepdims=True)
    else:
        values, intercepts = values[:, 0], intercepts[:, 0]

    null = course.null
    # If the intercepts alone fit perfectly, the null objective is itself rounding.
    rounding = VALUE_ROUNDING * (null.residual + VALUE_ROUNDING * null.curvature * course.size)
    rounding *= course.size
    if not loss._eta_scale and null.residual:  # On an exact fit it is as small as Huber's delta.
        spread = null.value / null.residual
        rounding += SQUARED_ROUNDING * spread * (spread + course.size)
    gaps, scale = solutions.gaps, max(null.value, 1e-300)
    converged = gaps <= max(settings.tol, DEFAULT_TOL) * null.value + rounding
    is_solved = np.array([ending is Ending.SOLVED for ending in endings])
    if not loss._is_convex:
        gaps, converged = np.full(len(gaps), np.nan), is_solved
    elif settings.max_iter is None:  # A caller who limits the steps asks only for the gap.
        converged &= is_solved
    failures = {ending for ending, done in zip(endings, converged, strict=True) if not done}
    return Fits(
        alphas=course.alphas,
        n_columns=p,
        columns=columns,
        values=values,
        intercepts=intercepts,
        gaps=gaps,
        relative_gaps=gaps / scale,
        converged=converged,
        n_iter=solutions.n_iter,
        solver=solutions.solver,
        likely_cause=_likely_cause(loss, settings, failures),
    )


def _likely_cause(loss: Loss, settings: Settings, failures: set[Ending]) -> str:
    if Ending.SEPARATED in failures:
        return (
            f"No finite optimum can be found, because of separation: the unpenalised columns "
            f"{loss._separation}, or all but do, so their coefficients keep growing. Penalise "
            "them, or drop the columns that do it."
        )
    if Ending.OUT_OF_STEPS in failures and settings.max_iter is not None:
        return out_of_iterations(settings.max_iter)
    return loss._trouble or NEAR_COPIES
