"""Approximate leave-one-out residuals (Rahnama Rad and Maleki, arXiv 1801.10243).

Suppose that leaving row i out keeps the active set and its signs. With H that set's hat matrix,
r the residual and s_i the row's share of the weight, the row's held-out residual is then

    (r_i - s_i (H r)_i) / (1 - H_ii).

The small second term is there because alpha weighs against a mean, which now has one row fewer.
With groups, H has the curvature of their norms, and the formula is one Newton step from the fit.
Scales, where the penalty is standardised, are those of all the rows. Everything here is in
standard units.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from riata._design import MomentDesign, RowDesign, as_rows
from riata._design.columns import Columns
from riata._objective import GroupTerms
from riata._path.active_systems import ActiveSets, FactoredRun
from riata._runtime.arrays import Floats, Indices, Mask, slices
from riata._runtime.decompositions import truncated_svd
from riata._runtime.threads import parallel_map, stop_if_cancelled, thread_count

# Rows are whitened in blocks of about this many values, but no fewer than this many at a time.
WHITENED_VALUES, FEWEST_WHITENED_ROWS = 1 << 18, 256
# A row holds up some columns by itself, as the row of a rare level does, if it has this share of
# a column's sum of squares, or if its 1 - h is below this share of the usual value. Without it
# they leave, so the formula does not apply.
LONE_SHARE = 0.3
# In the rows x rows form, the columns are searched for such rows this many values at a time.
SEARCHED_VALUES = 1 << 22
# Such a row is followed through this many departures. It seldom takes more than two.
MOST_DEPARTURES = 12
# With 1 - h below this, the row is fitted exactly whatever its y is.
FITTED_EXACTLY = 1e-9
# A weaker L2 term than this counts as none in the rows x rows form, which divides by it.
WEAKEST_L2 = 1e-8

# A fit's held-out residuals, and the trace of its hat matrix.
HeldOut = tuple[Floats, float]


class Exits(NamedTuple):
    """How far a fit is from zero in each way that it can lose a direction.

    The first ways are its run's places, and the rest are its groups' norms. A distance of 0 stands
    for a way that is closed, as it is to a column with no L1 term.
    """

    distances: Floats
    normals: Floats  # (groups, places) Each of length 1.

    @classmethod
    def of(cls, sets: ActiveSets, fit: int, places: Indices, whole: Mask) -> "Exits":
        """Only the groups whose entries are marked as `whole` can leave."""
        terms, beta = sets.terms, sets.betas[fit]
        distances = (beta * (sets.free[fit] & (terms.l1 > 0)))[places]
        if not isinstance(terms, GroupTerms):
            return cls(distances, np.empty((0, len(places))))
        pulls, numbers = terms.bends(sets.alphas[fit], beta) * beta * whole, terms.numbers
        normals = (np.unique(numbers[pulls != 0])[:, None] == numbers) * pulls
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        return cls(np.append(distances, normals @ beta), normals[:, places])


def through_columns(sets: ActiveSets) -> Iterator[HeldOut]:
    """Yield each fit's result, from the system of its active columns."""
    rows = as_rows(sets.design)
    read, n = _reader(sets, rows), rows.n_rows
    step = min(WHITENED_VALUES // max(len(sets.columns), 1), -(-n // thread_count()))
    parts = slices(n, max(step, FEWEST_WHITENED_ROWS))
    for run in sets.runs():
        # On the active columns Z'r is the gradient, so these turn whitened rows into H r.
        pulls = run.projected(sets.gradients[run.fits][:, run.places])
        blocks = parallel_map(partial(_of_block, sets, rows, read, run, pulls), parts)
        residuals, traces = zip(*blocks, strict=True)
        yield from zip(np.hstack(residuals), np.sum(traces, axis=0), strict=True)


def _reader(sets: ActiveSets, rows: RowDesign) -> Callable[[slice], Floats]:
    """Return a reader of the used columns, which copies them only if they are few among many."""
    if isinstance(sets.design, MomentDesign):
        return lambda part: rows.block(part)[:, sets.columns]
    return rows.take(sets.columns).block


def _of_block(
    sets: ActiveSets,
    rows: RowDesign,
    read: Callable[[slice], Floats],
    run: FactoredRun,
    pulls: Floats,
    part: slice,
) -> tuple[Floats, Floats]:
    """Return these rows' held-out residuals (fits x rows), and their part of each trace."""
    block, shares = read(part), rows.shares[part]
    Z = block[:, run.places]
    Q, (owners, owned) = run.whitened(Z), owners_of(Z)
    residuals = rows.targets[sets.target, part] - sets.betas[run.fits] @ block.T
    residuals -= shares * (pulls @ Q.T)
    leverages = (np.arange(len(run.places)) < run.sizes[:, None]) @ (Q * Q).T
    if rows.fit_intercept:
        leverages += shares
    usual = 1 - (run.ranks + rows.fit_intercept) / rows.n_rows
    for member, (residual, leverage) in enumerate(zip(residuals, leverages, strict=True)):
        stop_if_cancelled()
        if run.absent[member].size:
            leverage -= np.square(run.absent[member].T @ Q.T).sum(axis=0)
        slack, fit = 1 - leverage, run.fits[member]
        lone = lone_rows(slack, usual[member], owners[sets.free[fit, run.places[owned]]])
        unexplained = residual[lone]
        residual /= np.maximum(slack, FITTED_EXACTLY)
        if len(lone):
            exits = Exits.of(sets, fit, run.places, sets.free[fit])
            residual[lone] = followed(exits, run, member, Q[lone], unexplained, slack[lone])
    return residuals, leverages.sum(axis=1)


def owners_of(Z: Floats) -> tuple[Indices, ...]:
    """Return the rows and columns of the entries that make up much of their column."""
    return np.nonzero(np.abs(Z) > np.sqrt(LONE_SHARE))


def searched_owners(columns: Columns) -> tuple[Indices, Indices]:
    """Do the same for columns that may be too many to make dense at once."""
    owners, owned = np.empty((2, 0), dtype=np.intp)
    for part in slices(len(columns.base), SEARCHED_VALUES // len(columns.index)):
        at, places = owners_of(columns.block(part))
        owners, owned = np.append(owners, part.start + at), np.append(owned, places)
    return owners, owned


def lone_rows(slack: Floats, usual: float, owners: Indices) -> Indices:
    """Return the rows that hold something up: the `owners`, and those of small 1 - h."""
    is_lone = slack < max(LONE_SHARE * usual, FITTED_EXACTLY)
    is_lone[owners] = True
    return np.flatnonzero(is_lone)


def followed(
    exits: Exits, run: FactoredRun, member: int, Q: Floats, residuals: Floats, slack: Floats
) -> Floats:
    """Return held-out residuals for rows without which some coefficients fall to zero.

    Leaving a row out is the same as moving its y until the fit passes through it, and the distance
    moved is its held-out residual. Each unit moved takes 1 - h off the residual. If a coefficient
    or a group's norm reaches zero on the way it stays there, and h falls.
    """
    signs, left, every = np.sign(residuals), np.abs(residuals), np.arange(len(Q))
    Q = run.within(member, Q) * signs[:, None]
    betas = np.tile(exits.distances, (len(Q), 1))
    moved, going = np.zeros(len(Q)), np.ones(len(Q), dtype=bool)
    gone: list[Floats] = []
    for _ in range(MOST_DEPARTURES if betas.any() else 0):
        rates = run.unwhitened(Q)
        rates = np.hstack([rates, rates @ exits.normals.T])
        falling = rates * np.sign(betas) > FITTED_EXACTLY
        reach = np.divide(betas, rates, out=np.full_like(betas, np.inf), where=falling)
        first, step = reach.argmin(axis=1), reach.min(axis=1)
        going &= step * np.maximum(slack, FITTED_EXACTLY**2) < left
        if not going.any():
            break
        step = np.where(going, step, 0.0)
        moved, left = moved + step, left - step * slack
        betas -= step[:, None] * rates * (betas != 0)
        betas[every, first] = 0.0
        axes = np.vstack([np.eye(len(run.places)), exits.normals])[first]
        normals = run.within(member, run.whitened(axes))
        for earlier in gone:
            normals -= earlier * (normals * earlier).sum(axis=1, keepdims=True)
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        gone.append(np.divide(normals, lengths, out=np.zeros_like(Q), where=going[:, None]))
        along = (Q * gone[-1]).sum(axis=1)
        Q, slack = Q - along[:, None] * gone[-1], slack + along**2
    rest = np.divide(left, slack, out=np.zeros_like(left), where=slack > FITTED_EXACTLY)
    return np.asarray(signs * (moved + rest))


def through_rows(sets: ActiveSets) -> Iterator[HeldOut]:
    """Yield each fit's result, for an elastic net with more active columns than rows.

    With K = Z diag(1 / l2) Z' over the penalised active columns, I - H is (I + K / alpha)^-1 off
    the intercept and the unpenalised columns. K changes only by the columns that come and go.
    A column that one row holds up is taken out of that row's prediction if it would change sign.
    """
    rows, l2 = as_rows(sets.design), sets.terms.l2
    taken, n = rows.take(sets.columns), rows.n_rows
    plain = rows.targets[sets.target] - taken.combine(sets.betas)
    penalised = sets.free & (sets.alphas[:, None] * l2 > WEAKEST_L2)
    owners, owned = searched_owners(taken)

    def held_out(fit: int, products: Floats) -> HeldOut:
        alpha = sets.alphas[fit]
        factor = linalg.cholesky(products / alpha + np.eye(n), lower=True, check_finite=False)
        root = linalg.lapack.dtrtri(factor, lower=True)[0]
        fixed = taken.select(np.flatnonzero(sets.free[fit] & ~penalised[fit])).block()
        fixed = truncated_svd(root @ np.column_stack([fixed, rows.roots * rows.fit_intercept]))[0]
        root -= fixed @ (fixed.T @ root)
        slack = np.square(root).sum(axis=0)
        residual = plain[fit] - rows.shares * (plain[fit] - root @ plain[fit] @ root)
        ratios = np.divide(residual, slack, out=np.zeros(n), where=slack > FITTED_EXACTLY**2)
        at, columns = (each[penalised[fit, owned]] for each in (owners, owned))
        Z, betas = taken.select(columns).block(), sets.betas[fit, columns]
        rates = (root @ Z * root[:, at]).sum(axis=0) / (alpha * l2[columns])
        without = betas - rates * ratios[at]
        np.add.at(ratios, at, Z[at, np.arange(len(at))] * without * (without * betas < 0))
        return ratios, float(n - slack.sum())

    products, counted = np.zeros((n, n)), np.zeros(len(l2), dtype=bool)
    for batch in slices(len(sets.alphas), thread_count()):
        systems = []
        for fit in range(batch.start, batch.stop):
            now = penalised[fit]
            changed = np.flatnonzero(now != counted)
            block = taken.select(changed).block()
            products = products + block * (np.where(now, 1, -1)[changed] / l2[changed]) @ block.T
            systems.append((fit, products))
            counted = now
        yield from parallel_map(lambda system: held_out(*system), systems)
