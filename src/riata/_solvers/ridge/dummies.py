"""Ridge on a sparse X, with its largest set of dummies eliminated.

No row has two dummies of one set, so their block of X'X is a diagonal, d. Write C for their
products with the other columns, the intercept among those, and G for the others' own. With the
penalty added to d and G, what is left to factorise is only

    S = G - C' diag(1 / d) C.

Take a row whose dummy l has the value v, and whose other values are x. Its leverage is

    v^2 / d_l + u' S^-1 u,   where u = x - (v / d_l) C_l.

Any run of columns that never share a row will do, and at worst that is a single column.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from riata._design import RowDesign
from riata._design.products import inner_products
from riata._objective import Terms
from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, Indices, Matrix, slices
from riata._runtime.memory import FLOAT_BYTES, memory_limit
from riata._runtime.threads import parallel_map, stop_if_cancelled
from riata._solvers.ridge.scaled_cholesky import ScaledCholesky

# G, S, the factor, its inverse, and a copy on the way.
SQUARES_HELD = 5
# Past this condition number, with the cancellation in S counted in, a solve has under three digits.
TRUSTED_CONDITION = 1e13
FEWEST_ROWS_PER_BLOCK = 64


class Dummies:
    """The movable columns, not centred, in two parts. A slope is in the order of `columns`."""

    def __init__(self, design: RowDesign, terms: Terms) -> None:
        self._n_rows, self.columns = design.n_rows, np.flatnonzero(terms.movable)
        values, self._l2 = design.take(self.columns).values, terms.l2[self.columns]
        self.run = longest_disjoint_run(values)
        self.rest = np.delete(np.arange(len(self.columns)), self.run)
        self.dummies: Matrix = values[self.run]
        intercept = [sparse.csr_array(design.roots[None])] if design.fit_intercept else []
        self.others: Matrix = sparse.vstack([values[self.rest], *intercept], format="csr")

    @property
    def side(self) -> int:
        """That of S."""
        return int(self.others.shape[0])

    @property
    def can_be_eliminated(self) -> bool:
        return 0 < SQUARES_HELD * FLOAT_BYTES * self.side**2 <= memory_limit()

    @cached_property
    def squares(self) -> Floats:
        return np.asarray(self.dummies.power(2).sum(axis=1))

    @cached_property
    def crossed(self) -> Matrix:
        """C, with a row for each dummy."""
        return sparse.csr_array(self.dummies @ self.others.T)

    @cached_property
    def gram(self) -> Floats:
        return inner_products(self.others, self.others)

    @cached_property
    def by_rows(self) -> tuple[Indices, Floats, Matrix]:
        """Each row's dummy, its value there (0 if it has none), and the other columns."""
        n, entries = self._n_rows, self.dummies.tocoo()
        levels, values = np.zeros(n, dtype=np.intp), np.zeros(n)
        levels[entries.col], values[entries.col] = entries.row, entries.data
        return levels, values, self.others.T.tocsr()

    def eliminated(self, alpha: float) -> "Elimination | None":
        """Factorise at one alpha, unless the columns are too nearly dependent for that."""
        stop_if_cancelled()
        penalties, added = alpha * self._l2, np.zeros(self.side)
        added[: len(self.rest)] = penalties[self.rest]
        diagonal = self.squares + penalties[self.run]
        scaled = sparse.csr_array(self.crossed.T * diagonal**-0.5)
        system = inner_products(scaled, scaled)
        np.subtract(self.gram, system, out=system)
        factor = ScaledCholesky(system, added, self.gram.diagonal())
        if factor.condition > TRUSTED_CONDITION:
            return None
        return Elimination(self, penalties[self.run], added, factor)


class Elimination:
    """The factorised system at one alpha. Its methods take a row for each right-hand side."""

    def __init__(
        self, parts: Dummies, on_dummies: Floats, on_others: Floats, factor: ScaledCholesky
    ) -> None:
        self._parts, self._factor = parts, factor
        self._on_dummies, self._on_others = on_dummies, on_others
        self._diagonal = parts.squares + on_dummies

    def _solve(self, of_dummies: Floats, of_others: Floats) -> tuple[Floats, Floats]:
        crossed = self._parts.crossed
        others = self._factor.solve(of_others - (of_dummies / self._diagonal) @ crossed)
        return (of_dummies - others @ crossed.T) / self._diagonal, others

    def newton_step(self, slope: Floats) -> Floats:
        """Return H^-1 slope for the centred columns. Centring is eliminating the intercept."""
        parts = self._parts
        of_others, step = np.zeros(parts.side), np.empty(len(slope))
        of_others[: len(parts.rest)] = slope[parts.rest]
        step[parts.run], others = self._solve(slope[parts.run], of_others)
        step[parts.rest] = others[: len(parts.rest)]
        return step

    def residuals(self, targets: Floats, steps: int) -> Floats:
        """Fit each target by so many steps of refinement, and return what is left of it."""
        parts, left = self._parts, targets
        dummies = np.zeros((len(targets), len(self._diagonal)))
        others = np.zeros((len(targets), parts.side))
        for _ in range(steps):
            first, second = self._solve(
                left @ parts.dummies.T - self._on_dummies * dummies,
                left @ parts.others.T - self._on_others * others,
            )
            dummies, others = dummies + first, others + second
            left = left - first @ parts.dummies - second @ parts.others
        return left

    def leverages(self) -> Floats:
        """Take u' S^-1 u as a sum of squares, whose terms cannot cancel."""
        levels, values, others = self._parts.by_rows
        whitener, rates = self._factor.whitener(), values / self._diagonal[levels]
        order, result = np.argsort(levels, kind="stable"), values * rates

        def add(part: slice) -> None:
            rows = order[part]
            present, places = np.unique(levels[rows], return_inverse=True)
            whitened = others[rows] @ whitener
            whitened -= rates[rows, None] * (self._parts.crossed[present] @ whitener)[places]
            result[rows] += np.einsum("ij,ij->i", whitened, whitened)

        step = max(4 * CACHE_BLOCK_VALUES // len(whitener), FEWEST_ROWS_PER_BLOCK)
        parallel_map(add, slices(len(order), step))
        return np.asarray(result)


def longest_disjoint_run(vectors: Matrix) -> slice:
    """Return the most neighbouring rows of a CSR matrix that have no place in common."""
    by_place = vectors.T.tocsr()
    owners = by_place.indices  # Rising within each place.
    after_previous = np.zeros(len(owners) + 1, dtype=owners.dtype)
    after_previous[1:] = owners + 1
    after_previous[by_place.indptr] = 0
    earliest = np.zeros(vectors.shape[0], dtype=owners.dtype)
    np.maximum.at(earliest, owners, after_previous[:-1])
    starts = np.maximum.accumulate(earliest)
    last = int((np.arange(len(starts)) - starts).argmax())
    return slice(int(starts[last]), last + 1)


def dummies_of(design: RowDesign, terms: Terms) -> Dummies:
    key = "dummies", terms.l2.tobytes(), terms.movable.tobytes()
    return design.remembered(key, lambda: Dummies(design, terms))
