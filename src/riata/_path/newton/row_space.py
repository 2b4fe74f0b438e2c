"""Ridge on a wide, dense X, as a problem with only as many columns as rows.

With the L2 weights D, the optimum is beta = D^-1 Z'u for some u. If Z D^-1 Z' = L L', the linear
values are L theta and the penalty is |theta|^2 / 2, where theta = L'u. So the columns of L can
stand in for those of X. That squares the condition number, so the answer is only a start, which is
then checked on X itself.
"""

import numpy as np
from scipy import linalg

from riata._design import RowDesign, Rows
from riata._design.dense import DenseDesign
from riata._objective import Terms
from riata._runtime.arrays import Floats

# It is used with this many columns for each row, and no more rows than this.
COLUMNS_PER_ROW, MOST_ROWS = 2, 4_000


def suits_row_space(design: RowDesign, terms: Terms, alpha: float) -> bool:
    n, p = design.n_rows, design.n_columns
    if not (isinstance(design, DenseDesign) and COLUMNS_PER_ROW * n <= p and n <= MOST_ROWS):
        return False
    is_shrunk = (terms.l2 > 0) | ~terms.movable
    return bool(alpha and terms.is_quadratic(alpha) and is_shrunk.reshape(-1, p + 1)[:, :p].all())


class RowSpace:
    def __init__(self, design: RowDesign, terms: Terms) -> None:
        self._design, self._terms, rows = design, terms, design.rows
        l2 = terms.l2.reshape(-1, design.n_columns + 1)[:, :-1].max(axis=0)
        self._inverse = np.divide(1, l2, out=np.zeros(len(l2)), where=l2 > 0)
        factor, order, rank, _ = linalg.lapack.dpstrf(
            design.row_products(self._inverse), lower=True
        )
        self._pivots, self._triangle = order[:rank] - 1, np.tril(factor[:rank, :rank])
        columns = np.zeros((design.n_rows, max(rank, 1)))
        columns[order - 1, :rank] = np.tril(factor)[:, :rank]
        kept = rows.index()
        offsets = None if rows.offsets is None else rows.offsets[kept]
        self.rows = Rows(columns / design.roots[:, None], rows.y[kept], rows.kept_weights, offsets)

    def terms(self, inverse_scales: Floats) -> Terms:
        """Return the penalty on the entries of `rows`, whose columns have these scales."""
        own = np.reshape(self._terms, (4, -1, self._design.n_columns + 1))
        is_fitted = (own[2] < own[3])[:, :-1].any(axis=1)[:, None] & (inverse_scales > 0)
        reach = np.where(is_fitted, np.inf, 0.0)
        slopes = np.array([np.zeros(reach.shape), is_fitted * inverse_scales**2, -reach, reach])
        return Terms(*np.concatenate([slopes, own[..., -1:]], axis=2).reshape(4, -1))

    def widened(self, tables: Floats) -> Floats:
        """Return every entry of X, from theta and then the intercept (fits x outputs x those)."""
        design, thetas = self._design, tables[..., : len(self._pivots)]
        thetas = thetas.reshape(len(tables) * tables.shape[1], -1)
        states = np.zeros((len(thetas), design.n_rows))
        states[:, self._pivots] = linalg.solve_triangular(
            self._triangle, thetas.T, "T", lower=True
        ).T
        slopes = design.gradients(states) * self._inverse
        return np.column_stack([slopes, tables[..., -1].ravel()]).reshape(len(tables), -1)
