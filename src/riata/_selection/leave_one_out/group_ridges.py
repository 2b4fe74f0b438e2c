"""The curvature of a penalty with groups, restated as L2 terms, for fits wider than their rows.

In a group that is not at zero, that curvature is P = D - q q' / L. Here q is the norm's pull,
L = q.beta, and the diagonal D is the norm's bends times 1 + rho, where rho comes from the L2 term.
Then

    P^-1 = D^-1 + beta beta' / (L rho (1 + rho)).

So the group acts as its columns would under the L2 terms D, with one more column, Z beta, under the
L2 term L rho (1 + rho). For the group lasso that one is free. Everything here is in standard units.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from riata._design.columns import Columns
from riata._objective import GroupTerms
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, Matrix, slices


class Ridges(NamedTuple):
    """An L2 term on each entry, and one along each group that is not at zero."""

    on_entries: Floats
    along_groups: Floats
    directions: Matrix  # (groups, entries) Each group's beta, as a CSR row of length 1.

    @classmethod
    def of(cls, terms: GroupTerms, alpha: float, beta: Floats) -> "Ridges":
        bends, l2 = terms.bends(alpha, beta), alpha * terms.l2
        places = np.flatnonzero(bends * beta)
        _, firsts, groups = np.unique(terms.numbers[places], return_index=True, return_inverse=True)
        lengths = np.sqrt(np.bincount(groups, beta[places] ** 2))
        shares = beta[places] / lengths[groups]
        rho = l2[places[firsts]] / bends[places[firsts]]
        return cls(
            on_entries=bends + l2,
            along_groups=np.bincount(groups, bends[places] * shares**2) * rho * (1 + rho),
            directions=sparse.csr_array((shares, (groups, places)), (len(firsts), len(beta))),
        )

    def group_vectors(self, columns: Columns) -> Floats:
        """Return the one more column of each group (groups x rows), given those of the entries."""
        values = self.directions @ columns.values
        centring = np.outer(self.directions @ columns.offsets, columns.base)
        return np.asarray((values.toarray() if columns.is_sparse else values) - centring)


def row_products(columns: Columns, places: Indices, ridge: Floats) -> Floats:
    """Return Z diag(1 / ridge) Z' over the columns at some places, which is rows x rows."""
    n = len(columns.base)
    products = np.zeros((n, n))
    for part in slices(len(places), max(MEMORY_BLOCK_VALUES // n, n)):
        block = columns.select(places[part]).block() / np.sqrt(ridge[part])
        products += block @ block.T
    return products
