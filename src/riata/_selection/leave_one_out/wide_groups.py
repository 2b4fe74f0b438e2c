"""Approximate leave-one-out residuals for groups with more active columns than rows.

`Ridges` turns the penalty's curvature into L2 terms. Most columns then go into the rows x rows
matrix W = (I + Z diag(1 / ridge) Z')^-1. The rest, F, stay apart: those with no L2 term, and those
that one row holds up, which may have to be followed to zero. Then

    I - H = W - W F (F'W F + diag(ridge))^-1 F'W.

Everything here is in standard units.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import linalg

from riata._design import as_rows
from riata._design.columns import Columns
from riata._objective import GroupTerms
from riata._path.active_systems import ActiveSets, FactoredRun
from riata._runtime.arrays import Floats, Indices, slices
from riata._runtime.threads import parallel_map, stop_if_cancelled, thread_count
from riata._selection.group_ridges import Ridges, row_products
from riata._selection.leave_one_out.leverage import (
    FITTED_EXACTLY,
    WEAKEST_L2,
    Exits,
    HeldOut,
    followed,
    lone_rows,
    owners_of,
    searched_owners,
)


def groups_through_rows(sets: ActiveSets) -> Iterator[HeldOut]:
    """Yield each fit's held-out residuals, and the trace of its hat matrix."""
    taken = as_rows(sets.design).take(sets.columns)
    of_fit = partial(_held_out, sets, taken, searched_owners(taken)[1])
    for batch in slices(len(sets.alphas), thread_count()):
        yield from parallel_map(of_fit, range(batch.start, batch.stop))


def _held_out(sets: ActiveSets, taken: Columns, owned: Indices, fit: int) -> HeldOut:
    stop_if_cancelled()
    rows = as_rows(sets.design)
    products, F, ridge, distances = _parted(sets, taken, owned, fit)
    products[np.diag_indices(rows.n_rows)] += 1.0
    factor = linalg.cholesky(products, lower=True, overwrite_a=True, check_finite=False)
    root = linalg.lapack.dtrtri(factor, lower=True)[0]  # W = root' root.
    if rows.fit_intercept:  # The columns are centred, so W leaves its direction alone.
        root -= np.outer(root @ rows.roots, rows.roots)

    rooted = root @ F
    sizes = np.sqrt(np.square(rooted).sum(axis=0) + ridge)
    rooted /= sizes
    system = rooted.T @ rooted + np.diag(ridge / sizes**2)
    run = FactoredRun.of_one(fit, np.arange(len(sizes)), system)
    Q = run.whitened(root.T @ rooted[:, run.places])
    slack = np.square(root).sum(axis=0) - np.square(Q).sum(axis=1)

    plain = rows.targets[sets.target] - taken.combine(sets.betas[fit])
    residuals = plain - rows.shares * (plain - root @ plain @ root + Q @ (plain @ Q))
    ratios = residuals / np.maximum(slack, FITTED_EXACTLY)
    lone = lone_rows(slack, slack.mean(), owners_of(F)[0])
    if len(lone):
        exits = Exits((distances * sizes)[run.places], np.empty((0, len(run.places))))
        ratios[lone] = followed(exits, run, 0, Q[lone], residuals[lone], slack[lone])
    return ratios, float(rows.n_rows - slack.sum())


def _parted(
    sets: ActiveSets, taken: Columns, owned: Indices, fit: int
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return Z diag(1 / ridge) Z', then F, its L2 terms, and its coefficients that can leave."""
    terms, beta, free = sets.terms, sets.betas[fit], sets.free[fit]
    assert isinstance(terms, GroupTerms)
    ridges = Ridges.of(terms, sets.alphas[fit], beta)
    is_apart = ridges.on_entries <= WEAKEST_L2
    is_apart[owned] |= terms.l1[owned] > 0
    apart, inside = np.flatnonzero(free & is_apart), np.flatnonzero(free & ~is_apart)
    products = row_products(taken, inside, ridges.on_entries[inside])

    vectors = ridges.group_vectors(taken).T
    lengths = np.linalg.norm(vectors, axis=0)
    vectors, along = vectors / lengths, ridges.along_groups / lengths**2
    groups_apart = along <= WEAKEST_L2
    groups_apart[owners_of(vectors)[1]] = True
    shrunk = vectors[:, ~groups_apart] / np.sqrt(along[~groups_apart])
    return (
        products + shrunk @ shrunk.T,
        np.hstack([taken.select(apart).block(), vectors[:, groups_apart]]),
        np.append(ridges.on_entries[apart], along[groups_apart]),
        np.append((beta * (terms.l1 > 0))[apart], (ridges.reaches * lengths)[groups_apart]),
    )
