"""The sample as classes and columns of places, and how surprising a pattern in it is."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from riata._runtime.arrays import Floats, Indices

from ...parse.cells import MARKERS

# The share of tables of pure noise in which a pattern may be reported.
_FALSE_ALARMS = 0.01


@dataclass(frozen=True, eq=False)
class Cells:
    """A sampled column: each row's place among its `levels` or sorted `values`, -1 if missing."""

    places: Indices
    levels: tuple[str, ...] = ()
    values: Floats | None = None
    is_date: bool = False

    @classmethod
    def of_values(cls, values: Floats, is_date: bool = False) -> "Cells":
        present, places = np.isfinite(values), np.full(len(values), -1)
        distinct, places[present] = np.unique(values[present], return_inverse=True)
        return cls(places, values=distinct, is_date=is_date)

    @property
    def blank(self) -> NDArray[np.bool_]:
        """Which rows are missing, or have a level such as NA."""
        markers = [i for i, level in enumerate(self.levels) if level.lower() in MARKERS]
        return np.isin(self.places, [-1, *markers]) if markers else self.places < 0


@dataclass(frozen=True, eq=False)
class Classes:
    """The class of each sampled row, which stands for `copies` rows.

    `phrases` say that a row is of each class, as in `"churn" is "yes"`. If there are `exposures`,
    the classes are that nothing happened and that something did, in that long.
    """

    places: Indices
    copies: NDArray[np.int64]
    phrases: tuple[str, ...]
    exposures: Floats | None = None
    is_whole_table: bool = True

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.places, self.copies, len(self.phrases)).astype(float)

    def rows(self, chosen: NDArray[np.bool_]) -> int:
        return int(self.copies[chosen].sum())


@dataclass(frozen=True, eq=False)
class Tally:
    """For each place that some row has, in order: its rows, and the class that most of them are."""

    places: Indices
    rows: Floats
    distinct_rows: Indices
    majority: Indices
    in_majority: Floats

    @classmethod
    def of(cls, classes: Classes, cells: Cells) -> "Tally":
        count = len(classes.phrases)
        pairs, pair_of_row = np.unique(cells.places * count + classes.places, return_inverse=True)
        in_pair = np.bincount(pair_of_row, classes.copies).astype(float)
        places, starts = np.unique(pairs // count, return_index=True)
        largest = np.lexsort((-in_pair, pairs // count))[starts]
        rows, distinct = (np.add.reduceat(n, starts) for n in (in_pair, np.bincount(pair_of_row)))
        return cls(places, rows, distinct, pairs[largest] % count, in_pair[largest])


def surprise_of(drawn: float, size: float, total: float) -> float:
    """Return minus the log of the chance that rows drawn from `total` all fall among `size`."""

    def log_orders(rows: float) -> float:
        return math.lgamma(rows + 1) - math.lgamma(rows - drawn + 1)

    return log_orders(total) - log_orders(size)


def least_surprise(tests: int) -> float:
    """Return the surprise that chance seldom gives in any of this many tests."""
    return math.log(max(tests, 1) / _FALSE_ALARMS)
