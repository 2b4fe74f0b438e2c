"""Exact held-out residuals with no refit, for rows whose active set and signs can be guessed.

Given the signs, the optimum without row i solves a linear system that differs from the whole
data's by rank one. That answer is kept only if it meets every optimality condition of the problem
without the row. If it does not, the conditions it breaks give the next guess. Most rows that fail
do so at the one column that is about to enter or leave, so they share that guess.

Everything here is in standard units.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from riata._design import Design, as_moments, as_rows, suits_moments
from riata._objective import Penalty, rounding_error
from riata._path import Fits
from riata._path.active_systems import sound_factor
from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, Indices, slices
from riata._runtime.threads import parallel_map, stop_if_cancelled
from riata._selection.trial import Candidate

# The guesses, at every alpha, grow as columns^2, and refits as rows. One refit of a path costs
# about this many times as much.
REFIT_COST = 100
MOST_GUESSES = 4
# Dividing by a 1 - h below this loses too many digits.
LEAST_SLACK = 1e-3
# An optimality condition may be missed by this many times the rounding of one gradient.
ALLOWED_ROUNDINGS = 100


class _RowsLeftOut(NamedTuple):
    """Some rows, and what leaving out each of them multiplies each column's L1 term by."""

    Z: Floats
    y: Floats
    shares: Floats
    factors: Floats

    def take(self, rows: Indices) -> "_RowsLeftOut":
        return _RowsLeftOut(*(each[rows] for each in self))


def suits_rank_one(design: Design, candidate: Candidate) -> bool:
    """Tell whether the formula applies and is likely to pay.

    It needs a fit that is linear in y once its signs are known, which one with groups is not. The
    L2 term, relative to the loss, must be the same whichever row is left out.
    """
    assert design.rows is not None
    settings, alphas, target = candidate
    penalty = settings.penalty
    uneven = penalty.standardize or np.ptp(design.rows.kept_weights) > 0
    return bool(
        penalty.is_separable
        and not candidate.is_multi_task
        and penalty.bounds is None
        and settings.max_iter is None
        and not (uneven and penalty.terms(design, target).l2.any())
        and suits_moments(design.rows)
        and len(alphas) * design.n_columns**2 <= REFIT_COST * design.n_rows
    )


def verified_residuals(design: Design, penalty: Penalty, path: Fits, target: int) -> Floats:
    """Return held-out residuals (rows x alphas) in y's units, with NaN where none was verified."""
    rows, terms = as_rows(design), penalty.terms(design, target)
    gram, correlations = as_moments(design).gram, design.correlations[target]
    l2 = terms.l2 * (1 - (0.0 if penalty.against_sum else rows.shares[0]))
    residuals = np.full((rows.n_rows, len(path.alphas)), np.nan)

    def attempt(block: _RowsLeftOut, alpha: float, signs: Floats) -> tuple[Floats, Floats]:
        """Return each row's residual if the signs are right for it, and its next guess."""
        active = np.flatnonzero(signs)
        factor = sound_factor(gram[np.ix_(active, active)] + np.diag(alpha * l2[active]))
        if factor is None:
            return np.full(len(block.y), np.nan), np.tile(signs, (len(block.y), 1))
        inverse = linalg.cho_solve((factor, True), np.eye(len(active)), check_finite=False)
        Z, limits = block.Z[:, active], alpha * terms.l1 * block.factors
        pulls = Z @ inverse
        slack = 1 - block.shares * design.fit_intercept - (pulls * Z).sum(axis=1)
        betas = (correlations[active] - limits[:, active] * signs[active]) @ inverse
        held_out = (block.y - (betas * Z).sum(axis=1)) / np.maximum(slack, LEAST_SLACK)
        betas -= pulls * held_out[:, None]

        gradients = correlations - betas @ gram[active] - block.Z * held_out[:, None]
        gradients[:, active] -= alpha * l2[active] * betas + limits[:, active] * signs[active]
        limits[:, active] = 0.0
        allowed = ALLOWED_ROUNDINGS * rounding_error(np.abs(betas).max(axis=0))
        broken = (np.abs(gradients) > limits + allowed) & terms.movable
        guesses = np.where(broken, np.sign(gradients), 0.0)
        crossed = (betas * signs[active] < 0) & (alpha * terms.l1[active] > 0)
        guesses[:, active] = np.where(crossed, 0.0, signs[active])
        failed = broken.any(axis=1) | crossed.any(axis=1) | (slack < LEAST_SLACK)
        return np.where(failed, np.nan, held_out), guesses

    def settled(block: _RowsLeftOut, alpha: float, signs: Floats, guesses_left: int) -> Floats:
        stop_if_cancelled()
        found, guesses = attempt(block, alpha, signs)
        groups: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(np.isnan(found) & (guesses_left > 1)):
            groups.setdefault(guesses[row].tobytes(), []).append(int(row))
        for group in map(np.array, groups.values()):
            guess = guesses[group[0]]
            if (guess != signs).any():
                found[group] = settled(block.take(group), alpha, guess, guesses_left - 1)
        return found

    def fill(part: slice) -> None:
        Z, shares = rows.block(part), rows.shares[part]
        block = _RowsLeftOut(
            Z, rows.targets[target, part], shares, _factors(design, penalty, Z, shares)
        )
        for place, alpha in enumerate(path.alphas):
            residuals[part, place] = settled(block, alpha, np.sign(path.coefs[place]), MOST_GUESSES)

    parallel_map(fill, slices(rows.n_rows, CACHE_BLOCK_VALUES // design.n_columns))
    return np.asarray(residuals * (design.y_scales[target] / rows.roots[:, None]))


def _factors(design: Design, penalty: Penalty, Z: Floats, shares: Floats) -> Floats:
    """Alpha weighs against a mean over less weight, and in the scales of the remaining rows."""
    rest = 1 - shares[:, None]
    if not penalty.standardize:
        return np.broadcast_to(rest, Z.shape)
    squares = rest - Z**2 if design.fit_intercept else rest * (1 - Z**2)
    return np.asarray(np.sqrt(np.maximum(squares, 0.0)))
