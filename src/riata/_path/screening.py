"""Which columns belong in the working set, and whether one left out should have entered."""

from typing import NamedTuple

import numpy as np

from riata._design import Design
from riata._objective import AnyTerms, Terms
from riata._objective.penalties.separable import ENTRY_MARGIN
from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.compiled import kernel


class Room(NamedTuple):
    """A working set holds the active columns and the likeliest others: this share and this many."""

    spare_share: float
    spare_columns: int
    longest_block: int  # It seldom serves more alphas than this.

    def around(self, active: Mask) -> int:
        return int(active.sum() * (1 + self.spare_share)) + self.spare_columns


LEAST_SQUARES_ROOM = Room(0.5, 100, 16)
# Newton's method reads the whole working set at every step, so it keeps that tighter.
NEWTON_ROOM = Room(0.12, 20, 10)
# Where a surge of entries is foreseen, as when the path reaches the noise, it holds this many times
# the columns expected, up to a multiple of the usual room.
EXPECTED_MARGIN = 1.1
SURGE = 3
# Fetching more than this share of the columns one by one costs more than an exact pass.
MOST_DOUBTFUL = 0.05


def likeliest(terms: AnyTerms, excess: Floats, count: int) -> Mask:
    """Return the `count` columns of largest excess, with their groups. Ties go to the lowest."""
    with np.errstate(over="ignore"):
        scores = excess.astype(np.float32)  # Copies of a column then tie, despite rounding.
    rank = max(len(scores) - count, 0)
    threshold = np.partition(scores, rank)[rank]
    chosen = scores > threshold
    if threshold > -np.inf:
        chosen[np.flatnonzero(scores == threshold)[: count - chosen.sum()]] = True
    return terms.with_whole_groups(chosen)


def exchange(
    terms: AnyTerms, index: Indices, staying: Mask, excess: Floats, usual: Room
) -> tuple[Indices, Indices]:
    """Return the likeliest columns to bring into a working set, and the places they may take."""
    excess[index[staying]] = np.inf
    least = usual.around(staying)
    room = int(np.clip(EXPECTED_MARGIN * np.count_nonzero(excess > 0), least, SURGE * least))
    wanted = likeliest(terms, excess, room)
    free_places = np.flatnonzero(~wanted[index])
    wanted[index] = False
    worst_first = np.argsort(excess[index[free_places]], kind="stable")
    kept = np.zeros(len(excess), dtype=bool)
    kept[index[free_places[worst_first[wanted.sum() :]]]] = True
    leaving = free_places[~terms.with_whole_groups(kept)[index[free_places]]]
    return np.flatnonzero(wanted), leaving


class Screen:
    """Gradients that are exact wherever they could decide whether a column should have entered."""

    def __init__(self, design: Design, terms: Terms) -> None:
        self._design, self._is_rough = design, True
        self._thresholds = np.where(terms.movable, terms.l1 * (1 + ENTRY_MARGIN), np.inf)

    def gradients(self, states: Floats, alphas: Floats, index: Indices) -> Floats:
        """Return those of every column at each state. The columns in `index` need no check."""
        design = self._design
        if not (self._is_rough and alphas.all()):
            return design.gradients(states)
        gradients, errors = design.rough_gradients(states)
        if not errors.any():
            return gradients
        in_doubt = np.zeros(design.n_columns, dtype=bool)
        _mark_doubts(gradients, errors, np.ascontiguousarray(alphas), self._thresholds, in_doubt)
        in_doubt[index] = False
        doubtful = np.flatnonzero(in_doubt)
        if len(doubtful) > MOST_DOUBTFUL * design.n_columns:
            self._is_rough = False
            return design.gradients(states)
        if len(doubtful):
            gradients[:, doubtful] = design.take(doubtful).gradients(states)
        return gradients


@kernel
def _mark_doubts(
    gradients: Floats, errors: Floats, alphas: Floats, thresholds: Floats, in_doubt: Mask
) -> None:
    """Mark the columns with a gradient that is within its error of the threshold."""
    for k in range(len(alphas)):
        gradient, error, alpha = gradients[k], errors[k], alphas[k]
        for j in range(len(gradient)):
            in_doubt[j] |= abs(abs(gradient[j]) - alpha * thresholds[j]) <= error
