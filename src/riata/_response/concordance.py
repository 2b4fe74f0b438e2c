"""Harrell's concordance: how often, of two rows, the one with the higher risk has its event first.

A pair counts if one row has an event while the other is at risk, in the same stratum, and has none
at that time. Equal risks count a half. A Fenwick tree of the weights at risk makes it n log n.
"""

import numpy as np

from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import kernel

# What happens to a row at a time, in the order that holds among equal times, going backwards.
LEAVES, JOINS_CENSORED, IS_COMPARED, JOINS_AFTER_EVENT = range(4)


@kernel
def _count_pairs(
    rows: Indices, actions: Indices, ranks: Indices, weights: Floats, tree: Floats
) -> tuple[float, float]:
    """Return the weight of the concordant pairs, and of all. Ranks start at 1, and `tree` at 0."""
    concordant = compared = at_risk = 0.0
    n_at_risk = 0
    for place in range(len(rows)):
        rank, weight = ranks[rows[place]], weights[rows[place]]
        if actions[place] != IS_COMPARED:
            sign = -1 if actions[place] == LEAVES else 1
            at_risk, n_at_risk = at_risk + sign * weight, n_at_risk + sign
            while rank < len(tree):
                tree[rank] += sign * weight
                rank += rank & -rank
        elif n_at_risk:
            compared += weight * at_risk
            for top in (rank - 1, rank):  # The mean of the weight below, and below or equal.
                while top > 0:
                    concordant += weight * tree[top] / 2
                    top -= top & -top
    return concordant, compared


def concordance(y: Floats, weights: Floats, risks: Floats) -> Floats:
    """Return it for each row of `risks`, or NaN if no pair counts.

    `y` has the columns start, stop, event and stratum.
    """
    concordant, compared = concordant_pairs(y, weights, risks)
    return np.asarray(concordant / np.where(compared > 0, compared, np.nan))


def concordant_pairs(y: Floats, weights: Floats, risks: Floats) -> Floats:
    """Return the weight of the concordant pairs, and of all, for each row of `risks`."""
    y, weights, risks = y[weights > 0], weights[weights > 0], risks[:, weights > 0]
    (start, stop, event, stratum), every = y.T, np.arange(len(y))
    events = np.flatnonzero(event)
    rows = np.concatenate([every, every, events])
    joins = np.where(event > 0, JOINS_AFTER_EVENT, JOINS_CENSORED)
    actions = np.concatenate([np.full(len(y), LEAVES), joins, np.full(len(events), IS_COMPARED)])
    order = np.lexsort((actions, -np.concatenate([start, stop, stop[events]]), stratum[rows]))
    rows, actions, result = rows[order], actions[order], np.empty((2, len(risks)))
    for place, risk in enumerate(risks):
        ranks = np.unique(risk, return_inverse=True)[1] + 1
        result[:, place] = _count_pairs(rows, actions, ranks, weights, np.zeros(len(y) + 1))
    return result
