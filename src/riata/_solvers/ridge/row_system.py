"""Ridge through the rows, for when there are fewer of them than columns.

With K = Z D^-1 Z', solve (K + alpha I) a = y. Then beta = D^-1 Z'a, and the residual is alpha a.
The intercept and the unpenalised columns are projected out of K and y first.
"""

from functools import cached_property

import numpy as np

from riata._design import RowDesign
from riata._design.products import inner_products
from riata._objective import Terms
from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.decompositions import eigh, least_squares, truncated_svd
from riata._solvers.reduction import RANK_TOLERANCE
from riata._solvers.ridge.low_rank import combinations

# Beyond this many alphas, it pays to take only a few combinations of them through X.
MANY_ALPHAS = 30
# A column in large units, such as a price among dummies, may outweigh the rest by this much in K.
DOMINANT = 1e3


class RowSystem:
    def __init__(self, design: RowDesign, terms: Terms) -> None:
        self._design = design
        self._free = np.flatnonzero(terms.movable & (terms.l2 == 0))
        self._weights = np.divide(1, terms.l2, out=np.zeros_like(terms.l2), where=terms.l2 > 0)
        self._free_columns = design.take(self._free).block()
        spanning = np.column_stack([self._free_columns, design.roots * design.fit_intercept])
        self.fixed: Floats = truncated_svd(spanning, RANK_TOLERANCE)[0]  # (rows, directions)
        products, fixed = design.row_products(self._weights), self.fixed
        # The fixed directions would be null. They get a typical eigenvalue; y has no part there.
        self.typical = float(products.trace()) / len(products) or 1.0
        crossed = products @ fixed
        crossed -= fixed @ (fixed.T @ crossed + self.typical * np.eye(fixed.shape[1])) / 2
        products -= np.hstack([crossed, fixed]) @ np.hstack([fixed, crossed]).T
        self.products = products
        self.targets: Floats = self.projected(design.targets)

    @cached_property
    def eigen(self) -> tuple[Floats, Floats]:
        return eigh(self.products)

    def duals(self, alphas: Floats, targets: Indices) -> Floats:
        """Return a for each (alpha, target), from the one eigendecomposition."""
        values, vectors = self.eigen
        return ((self.targets @ vectors)[targets] / (values + alphas[:, None])) @ vectors.T

    def projected(self, vectors: Floats) -> Floats:
        """Return each row of `vectors` without its part along the fixed directions."""
        return vectors - vectors @ self.fixed @ self.fixed.T

    def betas(
        self, duals: Floats, alphas: Floats, targets: Indices, explained: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        """Return beta and its gap for each a, as fits of y less what is already `explained`.

        The dual point is the residual that a claims.
        """
        design, y = self._design, self._design.targets[targets] - explained
        if len(duals) > MANY_ALPHAS and (targets == targets[0]).all():
            mixing, few = combinations(duals)
            betas = inner_products(mixing, (design.gradients(few) * self._weights).T)
        else:
            betas = design.gradients(duals)
            betas *= self._weights
        if len(self._free):
            left = y - design.fitted(betas)
            betas[:, self._free] = least_squares(self._free_columns, left.T, RANK_TOLERANCE).T
        mismatch = self.projected(y) - duals @ self.products - alphas[:, None] * duals
        return betas, (mismatch**2).sum(axis=1) / 2


def dominant_columns(terms: Terms, n_rows: int) -> Mask:
    """Return the few columns, if any, whose share of K would drown all the others' together."""
    weights = np.divide(1, terms.l2, out=np.zeros_like(terms.l2), where=terms.l2 > 0)
    rising = np.sort(weights)
    last = max(len(rising) - n_rows // 2, 1)
    bulk = rising[:last].sum()
    return np.asarray((weights > DOMINANT * bulk) & (bulk > 0))


def row_system_of(design: RowDesign, terms: Terms) -> RowSystem:
    key = "row system", terms.l2.tobytes(), terms.movable.tobytes()
    return design.remembered(key, lambda: RowSystem(design, terms))
