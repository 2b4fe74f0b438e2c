"""How one file of rows to predict writes its numbers and dates, which may differ from training.

The first rows settle that, unless they leave it open or a later cell could tell more. Then
the whole file is counted, so that a style counts however late it shows.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import polars as pl

from ..codings import DateCoding, NumericCoding, TableCoding, UsedCoding
from ..learn.cell_counts import CellCounts, count_text, summed_by_key
from ..learn.styles import agreed_style, choose_decimal, choose_order, shown_style
from ..messages import Note
from ..parse.cells import read_cells
from ..parse.columns import as_text, by_rule, is_typed, stacked
from ..parse.dates import DAY_FIRST, MONTH_FIRST
from ..parse.numbers import COMMA, POINT
from ..read.source import Source
from .mismatches import far_outside, hidden_percent_notes, unit_notes

# Enough rows to show the style of nearly every file, and few enough to cost nothing.
_FIRST_ROWS = 5_000
# The cells that can tell nothing new, by the kind of their column and the style that it has shown:
# those with no digit, whole numbers, ISO dates, and those that fit that style.
_PLAIN_CELLS = {
    ("numeric", None): "^(?:[^0-9]*|[-+0-9]+)$",
    ("numeric", POINT): "^(?:[^0-9]*|[-+0-9.eE]+)$",
    ("numeric", COMMA): "^(?:[^0-9]*|[-+0-9,eE]+)$",
    ("date", None): "^(?:[^0-9]*$|[0-9]{4}-)",
    ("date", DAY_FIRST): "^(?:[^0-9]*$|[0-9]+[-/.](?:0?[1-9]|1[0-2])[-/.])",
    ("date", MONTH_FIRST): "^(?:[^0-9]*$|(?:0?[1-9]|1[0-2])[-/.])",
}
_RIVAL_STYLES = {"numeric": (POINT, COMMA), "date": (DAY_FIRST, MONTH_FIRST)}

# Codings of training, each after the name that its column has in the rows to predict.
FoundColumns = Sequence[tuple[str, UsedCoding]]


@dataclass(frozen=True)
class FileStyle:
    """The codings for one file, in the order of its found columns, and what to say of them.

    By column, `shown` has the decimal mark or date order that its own cells show, and `assumed`
    the one given to cells that could be read both ways, where none shows it.
    """

    codings: tuple[UsedCoding, ...]
    notes: tuple[Note, ...]
    shown: Mapping[str, str]
    assumed: Mapping[str, str]


@dataclass(frozen=True)
class NewFile:
    """A file to predict, and the `columns` to read in it. One may be there for two purposes."""

    source: Source
    trained: TableCoding
    columns: FoundColumns

    def styled_batches(
        self, categories: frozenset[str], notes: list[Note]
    ) -> Iterator[tuple[pl.DataFrame, FileStyle]]:
        """Yield the batches, each with the way to read it. The last style is the file's.

        `categories` are the columns of levels, whose cells say nothing about numbers and dates.
        """
        style, plain = None, dict[str, str]()
        for frame in self.source.batches(notes=notes):
            if frame.is_empty():
                continue
            unseen = frame
            if style is None:
                first, unseen = frame.head(_FIRST_ROWS), frame.slice(_FIRST_ROWS)
                valued = [name for name in frame.columns if name not in categories]
                by_column = dict(self._count(first, valued))
                style = self.style(by_column)
                plain = {
                    own: _PLAIN_CELLS[used.kind, style.shown.get(used.name)]
                    for own, used in self.columns
                    if used.kind in _RIVAL_STYLES
                }
            if plain and (style.assumed or _telling_columns(unseen, plain)):
                by_column = summed_by_key(by_column.items(), self._count_rest(first.height, plain))
                style, plain = self.style(by_column), {}
            yield frame, style

    def _count(self, frame: pl.DataFrame, names: list[str]) -> Iterable[tuple[str, CellCounts]]:
        return self.count_each(frame, names, [frame.height])[0].items()

    def count_each(
        self, frame: pl.DataFrame, names: list[str], heights: list[int]
    ) -> list[dict[str, CellCounts]]:
        """Count the named columns that are text, in each of some runs of rows.

        A code such as 12/31/9999 shows no style.
        """
        schema, codes = frame.schema, {own: used.missing for own, used in self.columns}
        text = (name for name in names if not is_typed(schema[name]))
        found: list[dict[str, CellCounts]] = [{} for _ in heights]
        runs = np.repeat(np.arange(len(heights), dtype=np.uint32), heights)
        for own_codes, alike in by_rule(text, lambda name: codes.get(name, ())).items():
            key = pl.col("column") * len(heights) + pl.Series(np.tile(runs, len(alike)))
            cells = stacked(frame, alike).with_columns(key).group_by("column", "cell").len("count")
            read = read_cells(cells["cell"], self.trained.missing + own_codes, POINT)
            for place, counts in sorted(count_text(read.hstack(cells.drop("cell"))).items()):
                j, run = divmod(place, len(heights))
                found[run][alike[j]] = counts
        return found

    def _count_rest(self, skipped: int, plain: dict[str, str]) -> Iterator[tuple[str, CellCounts]]:
        """Count what the file can tell after its first rows, a batch at a time."""
        for frame in self.source.batches(list(plain)):
            later, skipped = frame.slice(skipped), max(skipped - frame.height, 0)
            yield from self._count(later, _telling_columns(later, plain))

    def style(self, by_column: Mapping[str, CellCounts]) -> FileStyle:
        """Adapt the codings of training to what the file's cells show."""
        file = self.source
        decimal = agreed_style(by_column.values(), POINT, COMMA)
        order = agreed_style(by_column.values(), DAY_FIRST, MONTH_FIRST)
        adapted = [used for _, used in self.columns]
        notes, shown, assumed = list[Note](), dict[str, str](), dict[str, str]()
        for j, (own, used) in enumerate(self.columns):
            counts = by_column.get(own, CellCounts())
            taken: str | None
            if isinstance(used, NumericCoding):
                taken, said = _decimal_for(used, counts, decimal, file, self.trained.separator)
                adapted[j] = replace(used, decimal=taken, unit=used.unit or counts.unit)
                notes += said + unit_notes(own, used, counts)
            elif isinstance(used, DateCoding):
                taken, said = choose_order(own, counts, used.order or order, file.decimal == COMMA)
                adapted[j] = replace(used, order=taken or used.order)
                opposite = MONTH_FIRST if taken == DAY_FIRST else DAY_FIRST
                if used.order is None or taken != used.order or counts.showing(opposite):
                    notes += said
            else:
                continue
            rivals = _RIVAL_STYLES[used.kind]
            if own_style := shown_style(counts, *rivals):
                shown[used.name] = own_style
            elif taken and any(map(counts.allowing, rivals)):
                assumed[used.name] = taken
        if file.is_workbook:
            notes += hidden_percent_notes(file, dict(self.columns))
        return FileStyle(tuple(adapted), tuple(dict.fromkeys(notes)), shown, assumed)


def are_short(files: Sequence[Source]) -> bool:
    """Say whether these are several files, in each of which all the rows are first rows."""
    return len(files) > 1 and all((file.estimated_rows or 0) <= _FIRST_ROWS for file in files)


def styled_together(
    files: Sequence[NewFile], categories: frozenset[str], notes: list[Note]
) -> Iterator[tuple[pl.DataFrame, dict[str, FileStyle]]]:
    """Do as `styled_batches` for short files, in few queries. Those read alike share a batch."""
    read = ((file, frame) for file in files for frame in _whole(file.source, notes))
    for _, run in groupby(read, lambda each: (each[1].columns, each[1].dtypes)):
        filled, frames = zip(*run, strict=True)
        valued = [name for name in frames[0].columns if name not in categories]
        joined, heights = pl.concat(frames, rechunk=True), list(map(len, frames))
        styles = map(NewFile.style, filled, filled[0].count_each(joined, valued, heights))
        for _, alike in groupby(
            zip(filled, frames, styles, strict=True), lambda each: each[2].codings
        ):
            same = list(alike)
            rows = pl.concat([frame for _, frame, _ in same], rechunk=True)
            yield rows, {file.source.name: style for file, _, style in same}


def _whole(file: Source, notes: list[Note]) -> list[pl.DataFrame]:
    """Return a file's rows as one frame, if it has any."""
    frames = [frame for frame in file.batches(notes=notes) if frame.height]
    return [pl.concat(frames)] if len(frames) > 1 else frames


def _telling_columns(frame: pl.DataFrame, plain: Mapping[str, str]) -> list[str]:
    """Return the columns with a cell that does not fit their `plain` pattern."""
    if frame.is_empty():
        return []
    names = [name for name in plain if not is_typed(frame.get_column(name).dtype)]
    # One query shares the columns among threads. Their names could be taken for patterns.
    text = pl.DataFrame({str(j): as_text(frame.get_column(name)) for j, name in enumerate(names)})
    fits = text.select(pl.nth(j).str.contains(plain[name]).all() for j, name in enumerate(names))
    return [name for name, fit in zip(names, fits, strict=True) if not fit.item()]


def _decimal_for(
    coding: NumericCoding,
    counts: CellCounts,
    in_table: str | None,
    source: Source,
    trained_on: str | None,
) -> tuple[str, list[Note]]:
    """Return the decimal mark of a column to predict, which need not be that of training.

    Where the column does not show it, the one reading that lands in the training range does.
    """
    if source.options.decimal or shown_style(counts, POINT, COMMA):
        return choose_decimal(coding.name, counts, in_table, source)
    readings = {mark: counts.summary((POINT, COMMA), mark, units=True) for mark in (POINT, COMMA)}
    if not readings[POINT].count:
        return in_table or coding.decimal, []
    extremes = {mark: [summary.low, summary.high] for mark, summary in readings.items()}
    # A single wild cell puts both readings out of range, but seldom both means.
    means = {mark: [summary.mean] for mark, summary in readings.items()}
    plausible = _in_range(coding, extremes) or _in_range(coding, means)
    if len(plausible) == 1 and in_table is None:
        return plausible[0], []
    if in_table is None and source.separator == trained_on:
        return coding.decimal, []
    mark, notes = choose_decimal(coding.name, counts, in_table, source)
    return mark, [] if plausible == [mark] else notes


def _in_range(coding: NumericCoding, readings: dict[str, list[float]]) -> list[str]:
    return [
        mark for mark, read in readings.items() if not far_outside(coding, np.array(read)).any()
    ]
