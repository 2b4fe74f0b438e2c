"""Where the training rows of a number or a date lie."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riata._model.fitted import TableModel
from riata._report.shapes.labels import round_label
from riata._runtime.arrays import Floats
from riata._tables.codings import DateCoding, NumericCoding
from riata._tables.encode.grids import first_term

# With fewer quantiles than this, the outermost stand for too many rows to be left out,
# unless they lie so many times the width of the others beyond them.
FEWEST_TRIMMED, WILD_REACH = 20, 5
# A column has nothing between its values if they are few and each recurs, or are few whole numbers.
MOST_DISCRETE = 24
# A value may be rounded by as much as passes this share of the rows.
ROUNDING_SHARE = 0.02
# But never by more than this share of the bulk's width, nor, for a number, of its own size.
MOST_OF_WIDTH, MOST_OF_VALUE = 0.04, 0.1


@dataclass(frozen=True, eq=False)
class ColumnSpread:
    """The `quantiles` of the column's first term, evenly spaced from the least to the greatest."""

    column: NumericCoding | DateCoding
    quantiles: Floats

    @classmethod
    def of(cls, model: TableModel, column: NumericCoding | DateCoding) -> "ColumnSpread":
        known = model.spreads.quantiles.get(column.name) if model.spreads else None
        if known and known[0] < known[-1]:
            return cls(column, np.array(known))
        # The sampled rows missed the few that differ.
        low, high = first_term(column, np.array([column.low, column.high]))
        return cls(column, np.array([low, *(known or ()), high]))

    @cached_property
    def bulk(self) -> Floats:
        """The quantiles but for the two ends, which may be wild: as a rule, from 1% to 99%."""
        inner = self.quantiles[1:-1]
        if len(inner) < 2 or inner[0] == inner[-1]:
            return self.quantiles
        if len(inner) >= FEWEST_TRIMMED:
            return inner
        reach = WILD_REACH * np.ptp(inner)
        is_near = (inner[0] - reach <= self.quantiles) & (self.quantiles <= inner[-1] + reach)
        return np.compress(is_near, self.quantiles)

    @cached_property
    def values(self) -> Floats:
        return np.unique(self.quantiles)

    @cached_property
    def is_count(self) -> bool:
        is_whole = isinstance(self.column, NumericCoding) and not (self.values % 1).any()
        return bool(is_whole and np.ptp(self.bulk) < MOST_DISCRETE)

    @cached_property
    def is_discrete(self) -> bool:
        counts = np.unique(self.quantiles, return_counts=True)[1]
        is_few = len(counts) <= min(MOST_DISCRETE, len(self.quantiles) / 2)
        return self.is_count or bool(is_few and np.sum(counts > 1) >= max(len(counts) - 2, 2))

    @property
    def is_coarse(self) -> bool:
        """Whether ties take so many of the quantiles that the rest say little of the other rows."""
        return not self.is_discrete and len(self.values) < len(self.quantiles) / 4

    def share_at(self, values: Floats) -> Floats:
        """Return about what share of the rows have each very value."""
        return np.asarray((self.quantiles == values[:, None]).mean(axis=1))

    def ranks(self, values: Floats) -> Floats:
        """Return the share of the rows below each value, counting half of those that tie."""
        shares = self.share_at(self.values)
        return np.asarray(np.interp(values, self.values, shares.cumsum() - shares / 2))

    def label(self, value: float) -> str:
        """Return a value, rounded as far as few rows would notice."""
        slack = MOST_OF_WIDTH * float(np.ptp(self.bulk))
        if isinstance(self.column, DateCoding):
            return round_label(self.column, value, slack)
        rank = self.ranks(np.array([value]))[0]
        evenly = np.linspace(0, 1, len(self.quantiles))
        near = np.interp([rank - ROUNDING_SHARE, rank + ROUNDING_SHARE], evenly, self.quantiles)
        slack = min(slack, np.ptp(near) / 2)
        if self.column.low >= 0:
            slack = min(slack, MOST_OF_VALUE * value)
        return round_label(self.column, value, slack)
