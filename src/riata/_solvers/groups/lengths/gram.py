"""The state as the gradient itself, for squared loss on a Z'Z, with any number of targets.

With D for the spreads and U for the groups' axes, a step is dg = N misfit - Q U dt. There
N = (I + G D)^-1 and Q = N G, and the matrix of the lengths is U'QU. Both come from the inverse of
I + D^1/2 G D^1/2. Off its diagonal N is -Q D, so one matrix serves, and it serves every target.
"""

import numpy as np
from scipy import linalg

from riata._design.products import mirror
from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Matrix
from riata._runtime.compiled import kernel
from riata._solvers.groups.lengths.gram_system import ColumnParts, GramSystem
from riata._solvers.groups.lengths.space import Grouping, Iterate, Space, System, turn_to_direction
from riata._solvers.groups.quadratic import OnWorkingSet

# It is used on up to this many columns. Several targets gain from it with so many active entries.
MOST_COLUMNS, FEWEST_ACTIVE = 4_000, 150
# A column with less spread than this barely bears on the others, and is left out of the inverse.
LEAST_SPREAD = 1e-2


def suits_gram(terms: GroupTerms, beta: Floats, n_targets: int, is_hard: bool) -> bool:
    """One target has an exact factor of its own, so it needs this only if that has struggled."""
    if len(beta) > MOST_COLUMNS * n_targets or (n_targets > 1 and terms.l1.any()):
        return False  # Targets that have their own zeros within a group cannot share a system.
    return is_hard or (n_targets > 1 and bool(np.count_nonzero(beta) >= FEWEST_ACTIVE))


@kernel
def _turn_all(
    grouping: Grouping,
    alpha: float,
    lengths: Floats,
    anchor: Floats,
    values: Floats,
    pressures: Floats,
    step: Matrix,
) -> None:
    """Turn the gradients to directions, and set `step` to beta less `anchor`."""
    for group in range(len(lengths)):
        pressures[group] = turn_to_direction(grouping, group, alpha, values)
    for j in range(len(step)):
        step[j] = lengths[grouping.numbers[j]] * values[j] - anchor[j]


class GramSpace(Space):
    price = 6

    def __init__(self, quadratic: OnWorkingSet, terms: GroupTerms, correlations: Floats) -> None:
        super().__init__(quadratic.gram(), terms)
        self._quadratic, self._correlations = quadratic, correlations
        self._parts = ColumnParts.of(self.grouping, len(self._values))

    def anchor_at(self, beta: Floats, gradient: Floats | None = None) -> tuple[Floats, Floats]:
        if gradient is None:
            gradient = self._correlations - self._quadratic.times(beta)
        self._beta, self._gradient = beta, gradient
        return gradient, gradient

    def iterate(self, alpha: float, state: Floats, lengths: Floats) -> Iterate:
        directions, pressures = state.copy(), np.empty(len(lengths))
        step = np.empty(len(state), self._values.dtype)
        _turn_all(self.grouping, alpha, lengths, self._beta, directions, pressures, step)
        misfit = self._gradient - state
        misfit -= (step.reshape(-1, len(self._values)) @ self._values).ravel()
        return Iterate(state, lengths, directions, pressures, misfit)

    def gradient_errors(self, point: Iterate) -> Floats:
        return point.misfit

    def system_at(self, alpha: float, point: Iterate) -> System | None:
        gram, grouping, kind = self._values, self.grouping, self._values.dtype
        spreads = point.spreads(grouping, alpha).reshape(-1, len(gram)).max(axis=0)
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
        return GramSystem(grouping, self._parts, response, kept, spreads)
