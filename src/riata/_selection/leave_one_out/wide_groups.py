"""Approximate leave-one-out residuals for groups with more active columns than rows.

`Ridges` turns the penalty's curvature into L2 terms. Most columns then go into the rows x rows
matrix W = (I + Z diag(1 / ridge) Z')^-1. The rest, F, stay apart: those with no L2 term, and the
columns and groups that one row holds up, which may have to be followed to zero. With P for the
penalty's curvature in those,

    I - H = W - W F (F'W F + P)^-1 F'W.

Everything here is in standard units.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from riata._design import as_rows
from riata._design.columns import Columns
from riata._objective import GroupTerms
from riata._path.active_systems import ActiveSets, FactoredRun
from riata._runtime.arrays import Floats, Indices, Mask, slices
from riata._runtime.threads import parallel_map, stop_if_cancelled, thread_count
from riata._selection.leave_one_out.group_ridges import Ridges, row_products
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


class _Parts(NamedTuple):
    """F has the columns at `places`, and then the one more column of some groups."""

    products: Floats  # Z diag(1 / ridge) Z'
    F: Floats
    P: Floats
    places: Indices
    whole: Mask  # The entries of the groups that are in F as they are, with their own curvature.


def _held_out(sets: ActiveSets, taken: Columns, owned: Indices, fit: int) -> HeldOut:
    stop_if_cancelled()
    rows = as_rows(sets.design)
    products, F, P, places, whole = _parted(sets, taken, owned, fit)
    products[np.diag_indices(rows.n_rows)] += 1.0
    factor = linalg.cholesky(products, lower=True, overwrite_a=True, check_finite=False)
    root = linalg.lapack.dtrtri(factor, lower=True)[0]
    if rows.fit_intercept:  # The columns are centred, so W leaves its direction alone.
        root -= np.outer(root @ rows.roots, rows.roots)
    # At a small alpha all of W is small. So W, P, 1 - h and the residuals are in units of its size.
    unit = np.square(root).sum() / rows.n_rows
    root /= np.sqrt(unit)

    rooted = root @ F
    run = FactoredRun.of_one(fit, np.arange(len(P)), rooted.T @ rooted + P / unit)
    Q = run.whitened(root.T @ rooted[:, run.places])
    slack = np.square(root).sum(axis=0) - np.square(Q).sum(axis=1)
    plain = rows.targets[sets.target] - taken.combine(sets.betas[fit])
    unfitted = root @ plain @ root - Q @ (plain @ Q)
    residuals = (1 - rows.shares) * plain / unit + rows.shares * unfitted
    ratios = residuals / np.maximum(slack, FITTED_EXACTLY)
    lone = lone_rows(slack, slack.mean(), owners_of(F)[0])
    if len(lone):
        distances, normals = Exits.of(sets, fit, places, whole)
        closed = (0, len(P) - len(places))
        own = np.pad(distances[: len(places)], closed)[run.places]
        exits = Exits(
            np.append(own, distances[len(places) :]),
            np.pad(normals, ((0, 0), closed))[:, run.places],
        )
        ratios[lone] = followed(exits, run, 0, Q[lone], residuals[lone], slack[lone])
    return ratios, float(rows.n_rows - unit * slack.sum())


def _parted(sets: ActiveSets, taken: Columns, owned: Indices, fit: int) -> _Parts:
    terms, alpha, beta, free = sets.terms, sets.alphas[fit], sets.betas[fit], sets.free[fit]
    assert isinstance(terms, GroupTerms)
    ridges = Ridges.of(terms, alpha, beta)
    vectors = ridges.group_vectors(taken).T
    lengths = np.linalg.norm(vectors, axis=0)
    vectors, along = vectors / lengths, ridges.along_groups / lengths**2
    is_held_up = np.isin(np.arange(len(along)), owners_of(vectors)[1])
    whole = np.isin(np.arange(len(beta)), ridges.directions[is_held_up].indices)

    is_apart = whole | (ridges.on_entries <= WEAKEST_L2)
    is_apart[owned] |= terms.l1[owned] > 0
    places, inside = np.flatnonzero(free & is_apart), np.flatnonzero(free & ~is_apart)
    is_weak, is_shrunk = ~is_held_up & (along <= WEAKEST_L2), ~is_held_up & (along > WEAKEST_L2)
    shrunk = vectors[:, is_shrunk] / np.sqrt(along[is_shrunk])
    products = row_products(taken, inside, ridges.on_entries[inside]) + shrunk @ shrunk.T
    F = np.hstack([taken.select(places).block(), vectors[:, is_weak]])
    P, own = (
        np.diag(np.append(ridges.on_entries[places], along[is_weak])),
        whole[places].nonzero()[0],
    )
    P[np.ix_(own, own)] = terms.hessian(alpha, beta, places[own])
    return _Parts(products, F, P, places, whole)
