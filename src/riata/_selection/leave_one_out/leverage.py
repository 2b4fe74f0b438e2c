"""Approximate leave-one-out residuals (Rahnama Rad and Maleki, arXiv 1801.10243).

Suppose that leaving row i out keeps the active set and its signs. With H that set's hat matrix,
r the residual and s_i the row's share of the weight, the row's held-out residual is then

    (r_i - s_i (H r)_i) / (1 - H_ii).

The small second term is there because alpha weighs against a mean, which now has one row fewer.
Scales, where the penalty is standardised, are those of all the rows. Everything here is in
standard units.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import linalg

from riata._design import MomentDesign, RowDesign, as_rows
from riata._path.active_systems import ActiveSets, FactoredRun
from riata._runtime.arrays import Floats, Indices, slices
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
    Q, (owners, owned) = run.whitened(Z), _owners(Z)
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
        slack = 1 - leverage
        is_lone = slack < max(LONE_SHARE * usual[member], FITTED_EXACTLY)
        is_lone[owners[sets.free[run.fits[member], run.places[owned]]]] = True
        lone = np.flatnonzero(is_lone)
        unexplained = residual[lone]
        residual /= np.maximum(slack, FITTED_EXACTLY)
        if len(lone):
            residual[lone] = _followed(sets, run, member, Q[lone], unexplained, slack[lone])
    return residuals, leverages.sum(axis=1)


def _owners(Z: Floats) -> tuple[Indices, ...]:
    """Return the rows and columns of the entries that make up much of their column."""
    return np.nonzero(np.abs(Z) > np.sqrt(LONE_SHARE))


def _followed(
    sets: ActiveSets, run: FactoredRun, member: int, Q: Floats, residuals: Floats, slack: Floats
) -> Floats:
    """Return held-out residuals for rows without which some coefficients fall to zero.

    Leaving a row out is the same as moving its y until the fit passes through it, and the distance
    moved is its held-out residual. Each unit moved takes 1 - h off the residual. If a coefficient
    reaches zero on the way its column leaves, and h falls.
    """
    fit, every = run.fits[member], np.arange(len(Q))
    signs, left = np.sign(residuals), np.abs(residuals)
    Q = run.within(member, Q) * signs[:, None]
    can_leave = (sets.free[fit] & (sets.terms.l1 > 0))[run.places]
    betas = np.tile(sets.betas[fit, run.places] * can_leave, (len(Q), 1))
    moved, going = np.zeros(len(Q)), np.ones(len(Q), dtype=bool)
    gone: list[Floats] = []
    for _ in range(MOST_DEPARTURES if can_leave.any() else 0):
        rates = run.unwhitened(Q)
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
        normals = run.within(member, run.whitened(np.eye(len(run.places))[first]))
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
    owners, owned = np.empty((2, 0), dtype=np.intp)
    for part in slices(n, SEARCHED_VALUES // len(l2)):
        at, columns = _owners(taken.block(part))
        owners, owned = np.append(owners, part.start + at), np.append(owned, columns)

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
