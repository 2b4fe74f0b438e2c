"""Efron's rule: D tied events leave the risk set in D steps, with k / D of them left at step k.

Where weights count as repeats, D may be in the millions. The terms are smooth in k but near 0, so
Gauss's rule for sums then stands in for each octave of k, and is good to rounding.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from riata._runtime.arrays import Floats, Indices
from riata._runtime.decompositions import eigh

# The steps that are taken one by one before the octaves begin, and the nodes in each octave.
FIRST_STEPS, NODES = 16, 10
# Octaves are used past this many events, if that is also this many for each of their rows.
MANY_EVENTS, MANY_REPEATS = 64, 4


class Steps(NamedTuple):
    times: Indices  # The event time that each belongs to. They are in order.
    remaining: Floats  # The share of that time's events that is still at risk.
    shares: Floats  # The share of them that it stands for.


def steps_of(sizes: Floats, n_rows: Indices) -> Steps:
    """Return the steps for whole numbers of events at each time, which come from so many rows."""
    is_many = (sizes > MANY_EVENTS) & (sizes > MANY_REPEATS * n_rows)
    counts = np.where(is_many, FIRST_STEPS, sizes).astype(np.intp)
    times = np.repeat(np.arange(len(sizes)), counts)
    ks = np.arange(1.0, len(times) + 1) - (np.cumsum(counts) - counts)[times]
    parts = [(times, ks, np.ones(len(ks)))]
    for time in np.flatnonzero(is_many):
        nodes, weights = _octaves(sizes[time])
        parts.append((np.full(len(nodes), time), nodes, weights))
    times, ks, weights = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(times, kind="stable")
    return Steps(times[order], (ks / sizes[times])[order], (weights / sizes[times])[order])


def _octaves(size: float) -> tuple[Floats, Floats]:
    """Return nodes and weights for a sum over k from FIRST_STEPS + 1 to `size`."""
    rules, done = [], float(FIRST_STEPS)
    while done < size:
        nodes, weights = _gauss_rule(min(done, size - done))
        rules.append((done + nodes, weights))
        done *= 2
    nodes, weights = map(np.concatenate, zip(*rules, strict=True))
    return nodes, weights


@lru_cache(maxsize=1024)
def _gauss_rule(count: float) -> tuple[Floats, Floats]:
    """Return it for a sum over 1 to `count`, from the recurrence of Gram's polynomials."""
    k = np.arange(1.0, min(NODES, count))
    couplings = k * np.sqrt((count**2 - k**2) / (4 * k**2 - 1)) / 2
    nodes, vectors = eigh(np.diag(couplings, 1) + np.diag(couplings, -1))
    return nodes + (count + 1) / 2, count * vectors[0] ** 2
