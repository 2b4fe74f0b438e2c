"""Unpenalised columns that add nothing to the others, as one of a full set of dummies does.

The objective is flat along such a dependence, and has no corner there. An iterative method would
drift along it by rounding, and a path's extrapolation would feed that. So one column is held at 0,
as the active set does by itself.
"""

import numpy as np
from scipy import linalg

from riata._design import Design
from riata._objective import CLEAR_PULL, rounding_error
from riata._runtime.arrays import Indices
from riata._solvers.least_squares.cholesky import NEARLY_DEPENDENT

# More free columns than this are not looked into.
MOST_FREE = 4_000
# Earlier columns are given this much more length, so that rounding does not decide which stay.
PRECEDENCE = 1e-4


def may_be_redundant(free: Indices) -> bool:
    return 1 < len(free) <= MOST_FREE


def redundant_among(design: Design, free: Indices) -> Indices:
    """Return those of some columns that are sums of the rest, to rounding."""
    if not may_be_redundant(free) or design.y_constant.all():
        return free[:0]
    columns = design.take(free)
    gram, lengths = columns.gram(columns), np.linspace(1 + PRECEDENCE, 1, len(free))
    _, order, rank, _ = linalg.lapack.dpstrf(gram * np.outer(lengths, lengths), NEARLY_DEPENDENT)
    kept, others = order[:rank] - 1, order[rank:] - 1
    if not (len(kept) and len(others)):
        return free[:0]
    # Z'Z cannot tell a copy from a near-copy, but what is left of one still correlates with y.
    sums = linalg.lu_solve(linalg.lu_factor(gram[np.ix_(kept, kept)]), gram[np.ix_(kept, others)])
    correlations = design.correlations[:, free]
    left = np.abs(correlations[:, others] - correlations[:, kept] @ sums).max(axis=0)
    is_exact = left <= CLEAR_PULL * np.array([*map(rounding_error, sums.T)])
    return np.asarray(free[others[is_exact]])
