"""The size and the words of each curve, cycle and pair, for the tables of effects."""

from dataclasses import dataclass

import numpy as np

from riata._model.fitted import TableModel
from riata._model.shapes import cycle_table, polyline_of
from riata._report.shapes.contrasts import Classes, widest_contrast
from riata._report.shapes.curve_words import curve_words, cycle_words
from riata._report.shapes.pairs import PairTable, pair_words
from riata._report.shapes.spread import ColumnSpread
from riata._report.wording import shortened
from riata._response.links import Link
from riata._tables.codings import DateCoding, NumericCoding
from riata._tables.flexible_terms import Pair

CLASS_WIDTH = 14


@dataclass(frozen=True)
class Description:
    """`span` is the highest effect less the lowest, on the fitted scale, over most of the rows."""

    span: float
    words: str
    classes: Classes | None = None

    def size(self, link: Link) -> str:
        """Return the span in the user's terms. It has no direction, and so no sign."""
        return link.effect(self.span).removeprefix("+")

    @property
    def text(self) -> str:
        if self.classes is None or not self.span:
            return self.words
        odds = " over ".join(shortened(name, CLASS_WIDTH) for name in self.classes)
        return f"{odds}: {self.words}"


def describe_curve(model: TableModel, column: NumericCoding | DateCoding) -> Description:
    spread = ColumnSpread.of(model, column)
    polyline, read_at = polyline_of(model, column), spread.bulk
    if spread.is_coarse:
        read_at = np.append(read_at, polyline.knots.clip(read_at[0], read_at[-1]))
    points, counts = np.unique(read_at, return_counts=True)
    values, classes = widest_contrast(model, polyline.at(points), counts / counts.sum())
    return Description(float(np.ptp(values)), curve_words(spread, points, values), classes)


def describe_cycle(model: TableModel, column: DateCoding, cycle: str) -> Description:
    table = cycle_table(model, column, cycle)
    values, classes = widest_contrast(model, table.values, table.shares)
    return Description(float(np.ptp(values)), cycle_words(cycle, table.levels, values), classes)


def describe_column(model: TableModel, column: NumericCoding | DateCoding) -> list[Description]:
    """Return its curve, and those of a date's weekdays and hours that have an effect."""
    found = [describe_curve(model, column)] if column.is_curved else []
    if isinstance(column, DateCoding):
        cycles = (cycle for cycle in ("weekday", "hour") if column.cycles[cycle])
        described = (describe_cycle(model, column, cycle) for cycle in cycles)
        found += [each for each in described if each.span]
    return found


def describe_pair(model: TableModel, pair: Pair) -> Description:
    table = PairTable.of(model, pair)
    low, high = table.bulk_range
    return Description(float(high - low), pair_words(table), table.classes)
