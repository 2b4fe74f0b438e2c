"""Centring that survives a column such as 1e9 plus noise.

Raw sums of such a column lose its variation. So an anchor row is subtracted first, which is exact
for values near it, and a mean is kept in two parts: the anchor and a small offset.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from riata._design.rows import Rows
from riata._runtime.arrays import Floats, Matrix

# If a share f of the weight is on a sparse column's stored values, centring its products
# afterwards loses a factor 1 / (1 - f) of precision at most. Fuller columns are centred outright.
NEARLY_FULL = 0.9


class Centred(NamedTuple):
    """Rows whose mean is anchor + offset, with a part of that mean taken out of `values`."""

    values: Matrix
    anchor: Floats
    offset: Floats
    remaining: Floats  # The mean that `values` still has.


def centred_dense(values: Floats, shares: Floats) -> Centred:
    """Centre a dense array whose rows have these shares of the weight."""
    anchor = values[shares.argmax()].copy()
    values = values - anchor
    offset = shares @ values
    values -= offset
    return Centred(values, anchor, offset, np.zeros_like(offset))


def centred_sparse(rows: Rows, shares: Floats) -> Centred:
    """Return the kept rows of a sparse X, with only its nearly full columns centred."""
    X = rows.kept_X()
    remaining = shares @ X
    anchor, offset = np.zeros_like(remaining), remaining.copy()
    crowded = np.flatnonzero(np.diff(X.indptr) * shares.max() > NEARLY_FULL)
    full = crowded[shares @ (X[:, crowded] != 0) > NEARLY_FULL]
    if len(full):
        block, anchor[full], offset[full], _ = centred_dense(X[:, full].toarray(), shares)
        remaining[full] = 0.0
        order = np.arange(X.shape[1])
        order[full] = X.shape[1] + np.arange(len(full))
        X = sparse.hstack([X, sparse.csc_array(block)], format="csc")[:, order]
    return Centred(X, anchor, offset, remaining)


def weighted(X: Matrix, weights: Floats) -> Matrix:
    """Return diag(weights) X for a CSC matrix."""
    return sparse.csc_array((X.data * weights[X.indices], X.indices, X.indptr), X.shape)
