"""Leave-one-out error along a path, from that one path, with a guard on its far end."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from riata._design import Design, as_rows
from riata._path import Fits, solve_path
from riata._path.active_systems import ActiveSets, free_columns
from riata._runtime.arrays import Floats
from riata._runtime.threads import serial_blas
from riata._selection.freedom import count_groups, errors_and_freedom
from riata._selection.leave_one_out.leverage import (
    FITTED_EXACTLY,
    HeldOut,
    through_columns,
    through_rows,
)
from riata._selection.leave_one_out.refits import refitted_residuals, rows_to_leave_out
from riata._selection.leave_one_out.ridge import MOST_WIDE_ROWS, ridge_leave_one_out
from riata._selection.leave_one_out.wide_groups import groups_through_rows
from riata._selection.trial import Candidate, Trial

# The formula divides by 1 - h, which jumps whenever a column comes or goes. It is trusted while
# the room left (see `_trusted`) is at least this share of the rows, or this many times their root.
ROOM_PER_ROW, ROOM_PER_ROOT = 0.4, 6.0
# If the least error is this near the guard, as a share of the alphas kept, a better alpha may lie
# beyond it. So it may if a rough estimate beyond it is below this share of the least error.
NEAR_THE_GUARD, STEEP_FALL = 0.1, 0.5
# The rest is then refitted for each row, unless rows^2 columns is more than this.
MOST_REFITTED_CELLS = 2e8
# With a mean 1 - h below this, the curvature of groups is lost in the rounding of their system.
LEAST_GROUP_SLACK = 1e-6


def leave_one_out(design: Design, candidate: Candidate, keep_residuals: bool = False) -> Trial:
    """Return the path and its leave-one-out errors: exact for ridge, and otherwise approximate.

    The errors are at the leading alphas, where they can be trusted. There is a fold for each row of
    positive weight, scaled so that their plain mean is the weighted one.
    """
    if candidate.is_multi_task:
        raise ValueError(
            "cv='loo' approximates the error of one target, so it cannot score a multi-task fit. "
            "Give cv a number of folds, or LeaveOneOut() to refit without each row."
        )
    rows, (settings, alphas, target) = rows_to_leave_out(design), candidate
    path, warning = solve_path(design, settings, alphas, target), None
    unconverged: tuple[Fits, ...] = ()
    roots = np.sqrt(rows.kept_weights / rows.kept_weights.mean())
    if settings.penalty.any_terms(design, target).is_quadratic(alphas[0]):
        ridge = settings.penalty
        if not (alphas[0] and ridge.is_separable):  # The path is least squares.
            ridge = replace(ridge, l1_ratio=0.0)
        kept = ridge_leave_one_out(design, ridge, alphas, keep_residuals=True).residuals
        assert kept is not None
        residuals = kept[:, target, rows.index()]
    else:
        with serial_blas():
            residuals = np.reshape(list(_trusted(design, candidate, path)), (-1, design.n_rows))
        count, errors = len(residuals), np.square(residuals).sum(axis=1)
        residuals *= design.y_scales[target] / as_rows(design).roots
        if count < len(alphas) and _may_be_better_beyond(design, candidate, path, errors):
            if design.n_rows**2 * design.n_columns <= MOST_REFITTED_CELLS or not count:
                rest = candidate._replace(alphas=alphas[count:])
                refitted, unconverged = refitted_residuals(design, rest)
                residuals = np.vstack([residuals, refitted[:, 0]])
            else:
                warning = beyond_the_guard(alphas[count - 1])
    every = None
    if keep_residuals:
        every = np.zeros((len(residuals), len(rows.y)))
        every[:, rows.index()] = residuals
    errors = np.square(residuals * roots)
    return Trial(candidate, errors, unconverged, path=path, residuals=every, warning=warning)


def least_room(n_rows: int) -> float:
    return float(min(ROOM_PER_ROW * n_rows, ROOM_PER_ROOT * np.sqrt(n_rows)))


def beyond_the_guard(alpha: float) -> str:
    return (
        f"Below alpha={alpha:.4g} too many columns are active for the leave-one-out error to be "
        "trusted, yet a smaller alpha may be better. To find out, give a number of folds instead."
    )


def _may_be_better_beyond(design: Design, candidate: Candidate, path: Fits, errors: Floats) -> bool:
    """Tell whether an alpha past the guard may beat the `errors` of those before it.

    Either the error is still falling, or it falls steeply later, as it does when the last columns
    of a precise, dense truth come in. Generalised cross-validation is enough to show the second.
    """
    count, n, rows = len(errors), design.n_rows, as_rows(design)
    if not count or errors.argmin() >= int((1 - NEAR_THE_GUARD) * count):
        return True
    penalty, target = candidate.settings.penalty, candidate.target
    if penalty.is_separable:
        sets = ActiveSets(design, penalty, path, target, slice(count, None))
        residuals = rows.targets[target] - rows.take(sets.columns).combine(sets.betas)
        squares, freedom = np.square(residuals).sum(axis=1), sets.free.sum(axis=1)
    else:  # Groups have far fewer degrees of freedom than columns.
        rest = path.select(slice(count, None))
        squares, freedom = errors_and_freedom(design, penalty, rest, target)
    room = n - design.fit_intercept - freedom
    has_room_for_all = n - design.fit_intercept > np.count_nonzero(~design.constant)
    judged = room >= (1 if has_room_for_all else np.sqrt(n))
    rough = squares[judged] * (n / room[judged]) ** 2
    return bool((rough < STEEP_FALL * errors.min()).any())


def _trusted(design: Design, candidate: Candidate, path: Fits) -> Iterator[Floats]:
    """Yield approximate held-out residuals, in standard units, until the guard stops them.

    One more active column changes the mean of 1 - h by about one part in (n - df) + (k - df): the
    rows that the fit leaves over, plus the freedom that an L2 term denies its k columns. That sum
    is the room left. For the lasso it is n - k. A norm's curvature makes no such room, so with no
    L2 term it is n - df. Each active group has at least one degree of freedom.
    """
    n, penalty = design.n_rows, candidate.settings.penalty
    least = least_room(n)
    terms, free = penalty.any_terms(design, candidate.target), free_columns(design, penalty, path)
    sizes = free.sum(axis=1) + design.fit_intercept
    unbent = count_groups(terms.take(path.columns), free) + design.fit_intercept
    unbent = np.where(candidate.alphas > 0, unbent, sizes)
    has_l2 = (candidate.alphas > 0) & terms.l2.any()
    by_rows = sizes > n
    hopeless = ~has_l2 & (n - unbent < least) | by_rows & (n > MOST_WIDE_ROWS)
    if_wide, least_left = through_rows, FITTED_EXACTLY
    if not penalty.is_separable:
        if_wide = groups_through_rows
        least_left = n * LEAST_GROUP_SLACK if terms.l2.any() else least - 0.5
    count = int(np.append(hopeless, True).argmax())

    def results() -> Iterator[HeldOut]:
        for wide, fits in groupby(range(count), key=by_rows.__getitem__):
            sets = ActiveSets(design, penalty, path, candidate.target, np.array(list(fits)))
            yield from (if_wide if wide else through_columns)(sets)

    for size, (residuals, freedom) in zip(sizes, results(), strict=False):
        if n + size - 2 * freedom < least - 0.5 or n - freedom < least_left:
            return
        yield residuals
