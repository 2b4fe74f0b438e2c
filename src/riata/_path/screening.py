"""Which columns belong in the working set, and whether one left out should have entered."""

from typing import NamedTuple

import numpy as np

from riata._objective import AnyTerms
from riata._runtime.arrays import Floats, Indices, Mask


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
