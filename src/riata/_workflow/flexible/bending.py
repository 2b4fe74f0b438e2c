"""How one number or date may bend: as a trend that carries on, or as a curve that ends flat."""

from dataclasses import replace

import numpy as np

from riata._tables.codings import DateCoding, NumericCoding
from riata._tables.encode.grids import first_term
from riata._tables.flexible_terms import Ramp
from riata._tables.learn.name_hints import names_a_year
from riata._tables.messages import Note, quoted
from riata._workflow.flexible.knots import Distribution, Knots, TrendKnots

# A value is wild if it is outside the middle four fifths by this many times their width. Times are
# spread more evenly than amounts are.
WILD, WILD_TIME = 4.0, 1.0
MOST_TREND_SEGMENTS = 24
FIRST_YEAR, LAST_YEAR = 1800, 2200


class Bending:
    """`cells` are a sample of the column's first term. `time` names the column of `--time`."""

    def __init__(
        self,
        column: NumericCoding | DateCoding,
        cells: Distribution,
        segments: int,
        time: str | None,
    ) -> None:
        self.column = column
        self._is_time = (
            isinstance(column, DateCoding) or column.name == time or _holds_years(column)
        )
        low, high = fences = cells.fences(WILD_TIME if self._is_time else WILD)
        least, greatest = first_term(column, np.array([column.low, column.high]))
        self.has_wild_values = bool(least < low or greatest > high)  # Perhaps outside the sample.
        self.knots: Knots | TrendKnots
        if self._is_time and not self.has_wild_values:
            self.knots = TrendKnots(cells, min(segments, MOST_TREND_SEGMENTS))
        else:
            self.knots = Knots(cells, segments, fences)

    def with_ramps(self, ramps: tuple[Ramp, ...]) -> NumericCoding | DateCoding:
        if isinstance(self.column, DateCoding):
            return replace(self.column, ramps=ramps)
        return replace(self.column, ramps=ramps, is_held=isinstance(self.knots, Knots))

    @property
    def notes(self) -> tuple[Note, ...]:
        message = (
            f"{quoted(self.column.name)} has times far from all the rest, so its curve does not "
            "carry on beyond them. For a forecast, mend those or give them to --missing."
        )
        is_cut_short = self._is_time and self.has_wild_values
        return (Note("curve", self.column.name, message),) if is_cut_short else ()


def _holds_years(column: NumericCoding) -> bool:
    return names_a_year(column.name) and FIRST_YEAR <= column.low <= column.high <= LAST_YEAR
