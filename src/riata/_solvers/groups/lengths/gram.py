"""The state as the gradient itself, for squared loss on a Z'Z, with any number of targets.

With D for the spreads and U for the groups' axes, a step is dg = N misfit - Q U dt. There
N = (I + G D)^-1 and Q = N G, and the matrix of the lengths is U'QU. Both come from the inverse of
I + D^1/2 G D^1/2. Off its diagonal N is -Q D, so one matrix serves, and it serves every target.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from riata._design.products import mirror
from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Indices, Matrix
from riata._runtime.compiled import kernel
from riata._solvers.groups.lengths.space import Iterate, Layout, Space, System, turn_to_direction
from riata._solvers.groups.quadratic import OnWorkingSet

# It is used on up to this many columns. Several targets gain from it with so many active entries.
MOST_COLUMNS, FEWEST_ACTIVE = 4_000, 150
# A column with less spread than this barely bears on the others, and is left out of the inverse.
LEAST_SPREAD = 1e-2
# A column whose spread has fallen is given at most a step this much longer.
LEAST_STIFFNESS = 0.3


def suits_gram(terms: GroupTerms, beta: Floats, n_targets: int, is_hard: bool) -> bool:
    """One target has an exact factor of its own, so it needs this only if that has struggled."""
    if len(beta) > MOST_COLUMNS * n_targets or (n_targets > 1 and terms.l1.any()):
        return False  # Targets that have their own zeros within a group cannot share a system.
    return is_hard or (n_targets > 1 and bool(np.count_nonzero(beta) >= FEWEST_ACTIVE))


@kernel
def _turn_all(
    layout: Layout,
    alpha: float,
    lengths: Floats,
    anchor: Floats,
    values: Floats,
    pressures: Floats,
    step: Matrix,
) -> None:
    """Turn the gradients to directions, and set `step` to beta less `anchor`."""
    for group in range(len(lengths)):
        pressures[group] = turn_to_direction(layout, group, alpha, values)
    for j in range(len(step)):
        step[j] = lengths[layout.numbers[j]] * values[j] - anchor[j]


class GramSpace(Space):
    price = 6

    def __init__(self, quadratic: OnWorkingSet, terms: GroupTerms, correlations: Floats) -> None:
        self._quadratic, self.layout, self._correlations = quadratic, Layout.of(terms), correlations
        self._single = quadratic.gram().astype(np.float32)
        self._parts = _Parts.of(self.layout, len(self._single))

    def anchor_at(self, beta: Floats, gradient: Floats | None = None) -> tuple[Floats, Floats]:
        if gradient is None:
            gradient = self._correlations - self._quadratic.times(beta)
        self._beta, self._gradient = beta, gradient
        return gradient, gradient

    def iterate(self, alpha: float, state: Floats, lengths: Floats) -> Iterate:
        directions, pressures = state.copy(), np.empty(len(lengths))
        step = np.empty(len(state), np.float32)
        _turn_all(self.layout, alpha, lengths, self._beta, directions, pressures, step)
        misfit = self._gradient - state
        misfit -= (step.reshape(-1, len(self._single)) @ self._single).ravel()
        return Iterate(state, lengths, directions, pressures, misfit)

    def gradient_errors(self, point: Iterate) -> Floats:
        return np.abs(point.misfit)

    def system_at(self, alpha: float, point: Iterate, kind: Any) -> System | None:
        gram, layout = self._single if kind is np.float32 else self._quadratic.gram(), self.layout
        spreads = point.spreads(layout, alpha).reshape(-1, len(gram)).max(axis=0)
        spreads[spreads < LEAST_SPREAD] = 0.0
        roots = np.sqrt(spreads).astype(kind)
        inner, outer = np.flatnonzero(spreads), np.flatnonzero(spreads == 0)
        scaled = gram[inner] * roots[inner, None]
        across, inverse = scaled[:, outer], scaled.take(inner, axis=1) * roots[inner]
        inverse[np.diag_indices(len(inner))] += 1
        if len(inner):
            factorise, invert = linalg.get_lapack_funcs(("potrf", "potri"), [inverse])
            factor, failed = factorise(inverse.T, overwrite_a=True, clean=False)
            if failed:
                return None
            inverse = invert(factor, overwrite_c=True)[0].T
            mirror(inverse)
        kept = np.ones(len(gram))  # The diagonal of N.
        kept[inner] = inverse.diagonal()

        # Q, in the order inner and then outer.
        count, solved = len(inner), inverse @ across
        response = np.empty(gram.shape, kind)
        response[count:, count:] = gram[outer][:, outer] - across.T @ solved
        inverse[np.diag_indices(count)] -= 1
        inverse /= -roots[inner]
        np.divide(inverse, roots[inner, None], out=response[:count, :count])
        response[:count, count:] = solved / roots[inner, None]
        response[count:, :count] = response[:count, count:].T
        if len(outer):
            places = np.argsort(np.append(inner, outer))
            response = response.take(places, axis=0).take(places, axis=1)
        return _GramSystem(layout, self._parts, response, kept, spreads)


class _Parts(NamedTuple):
    """The *parts* of the groups: the entries of one group in one column."""

    numbers: Indices  # Each entry's part.
    groups: Indices
    columns: Indices

    @classmethod
    def of(cls, layout: Layout, size: int) -> "_Parts":
        columns = np.arange(len(layout.numbers)) % size
        keys, numbers = np.unique(layout.numbers * size + columns, return_inverse=True)
        return cls(numbers, *np.divmod(keys, size))


class _GramSystem(System):
    def __init__(
        self, layout: Layout, parts: _Parts, response: Matrix, kept: Floats, spreads: Floats
    ) -> None:
        """`response` is Q, and is used up."""
        self._layout, self._parts, self._kept, self._spreads = layout, parts, kept, spreads
        self.has_distinct_axes = len(layout.numbers) > len(kept)  # Targets give them room.
        self._shrinkage = np.ones(len(kept))
        self._diagonal, self._off_diagonal = response.diagonal().astype(np.float64), response
        np.fill_diagonal(response, 0.0)

    def between_lengths(self, point: Iterate) -> tuple[Matrix, Floats]:
        """It is U'QU, which is summed from that of the parts."""
        layout, response, (numbers, groups, columns) = self._layout, self._off_diagonal, self._parts
        self._axes, size = point.axes(layout), len(response)
        table = np.zeros((len(numbers) // size, len(columns)), response.dtype)
        np.put_along_axis(table, numbers.reshape(-1, size), self._axes.reshape(-1, size), axis=1)
        if not np.array_equal(columns, np.arange(size)):
            response = response.take(columns, axis=0).take(columns, axis=1)
        products = table.T @ table.copy()  # As a symmetric product it would be mirrored, slowly.
        products *= response
        if len(columns) > len(point.lengths):
            ones = np.ones(len(columns), response.dtype)
            sums = sparse.csr_array((ones, (groups, np.arange(len(columns)))))
            products = np.ascontiguousarray(sums @ (sums @ products).T)
        squares = self._axes.reshape(-1, size) ** 2
        np.fill_diagonal(
            products, products.diagonal() + layout.sums((squares * self._diagonal).ravel())
        )
        return products, layout.sums(squares.ravel()) * float(np.finfo(response.dtype).eps)

    def bring_to(self, alpha: float, point: Iterate) -> Floats:
        """Each column is treated as if its own spread alone had changed."""
        layout, size = self._layout, len(self._kept)
        spreads = point.lengths[layout.numbers[:size]] * layout.inverse_norms[:size] ** 2 / alpha
        stiffness = np.maximum(self._kept + self._diagonal * spreads, LEAST_STIFFNESS)
        self._shrinkage = 1 / stiffness
        return np.asarray(stiffness[layout.members[layout.starts[:-1]] % size])

    def _response(self, table: Floats, own: Floats, others: Floats | float) -> Floats:
        """Return each target's row times a matrix with this diagonal, and -Q `others` off it."""
        result: Floats = table * own
        result -= (table * others).astype(self._off_diagonal.dtype) @ self._off_diagonal
        result *= self._shrinkage
        return result.ravel()

    def answer(self, point: Iterate) -> tuple[Floats, Floats]:
        misfit = point.misfit.reshape(-1, len(self._kept))
        answer = self._response(misfit, self._kept, self._spreads)
        return answer, self._layout.sums(answer * self._axes)

    def change(self, point: Iterate, answer: Floats, growth: Floats) -> tuple[Floats, Floats]:
        step = (growth[self._layout.numbers] * self._axes).reshape(-1, len(self._kept))
        along = self._response(step, -self._diagonal, 1.0)
        change = answer + along
        return change, np.concatenate([change, along])
