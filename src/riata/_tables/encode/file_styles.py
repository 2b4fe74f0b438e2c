"""How one file of rows to predict writes its numbers and dates, which may differ from training.

The first rows settle that, unless they leave it open or a later cell could tell more. Then
the whole file is surveyed, so that a style counts however late it shows.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..codings import DateCoding, NumericCoding, UsedCoding
from ..learn.cell_counts import CellCounts, tally_text
from ..learn.styles import agreed_style, choose_decimal, choose_order, shown_style
from ..messages import Note, listed, quoted
from ..parse.cells import as_text, by_rule, is_typed, read_cells, stacked
from ..parse.dates import DAY_FIRST, MONTH_FIRST
from ..parse.numbers import COMMA, POINT
from ..read.source import Source
from .mismatches import Reader, far_outside

# Enough rows to show the style of nearly every file, and few enough to cost nothing.
_OPENING_ROWS = 5_000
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
# A number under this share of the training mean is of another order of size.
_TINY_SHARE = 0.1
_RIVAL_STYLES = {"numeric": (POINT, COMMA), "date": (DAY_FIRST, MONTH_FIRST)}


@dataclass(frozen=True)
class FileStyle:
    """A reader for one file, and what to say of it.

    By column, `shown` has the decimal mark or date order that its own cells show, and `assumed`
    the one given to cells that could be read both ways, where none shows it.
    """

    reader: Reader
    notes: tuple[Note, ...]
    shown: Mapping[str, str]
    assumed: Mapping[str, str]


def styled_batches(
    file: Source, reader: Reader, categories: frozenset[str], notes: list[Note]
) -> Iterator[tuple[pl.DataFrame, FileStyle]]:
    """Yield a file's batches, each with the way to read it. The last style is the file's.

    `categories` are the columns of levels, whose cells say nothing about numbers and dates.
    """
    style, plain = None, dict[str, str]()
    for frame in file.batches(notes=notes):
        if frame.is_empty():
            continue
        unseen = frame
        if style is None:
            opening, unseen = frame.head(_OPENING_ROWS), frame.slice(_OPENING_ROWS)
            valued = [name for name in frame.columns if name not in categories]
            tallies = _tallies(opening, valued, reader)
            style = _style(file, reader, tallies)
            plain = _plain_patterns(reader, style)
        if plain and (style.assumed or _telling_columns(unseen, plain)):
            tallies = _with_later_rows(file, reader, tallies, opening.height, plain)
            style, plain = _style(file, reader, tallies), {}
        yield frame, style


def _tallies(frame: pl.DataFrame, names: Sequence[str], reader: Reader) -> dict[str, CellCounts]:
    """Count those of the named columns that are text. A code such as 12/31/9999 shows no style."""
    schema, coding = frame.schema, reader.coding
    codes = {own: used.missing for own, used in zip(reader.columns, coding.used, strict=True)}
    text = (name for name in names if not is_typed(schema[name]))
    tallies: dict[str, CellCounts] = {}
    for own_codes, alike in by_rule(text, lambda name: codes.get(name, ())).items():
        cells = stacked(frame, alike).group_by("column", "cell").len("count")
        read = read_cells(cells["cell"], coding.missing + own_codes, POINT)
        found = tally_text(read.hstack(cells.drop("cell")))
        tallies |= {alike[j]: tally for j, tally in found.items()}
    return tallies


def _plain_patterns(reader: Reader, style: FileStyle) -> dict[str, str]:
    return {
        own: _PLAIN_CELLS[used.kind, style.shown.get(used.name)]
        for own, used in zip(reader.columns, reader.coding.used, strict=True)
        if used.kind in _RIVAL_STYLES
    }


def _telling_columns(frame: pl.DataFrame, plain: Mapping[str, str]) -> list[str]:
    """Return the columns with a cell that does not fit their `plain` pattern."""
    if frame.is_empty():
        return []
    names = [name for name in plain if not is_typed(frame.get_column(name).dtype)]
    # One query shares the columns among threads. Their names could be taken for patterns.
    text = pl.DataFrame({str(j): as_text(frame.get_column(name)) for j, name in enumerate(names)})
    fits = text.select(pl.nth(j).str.contains(plain[name]).all() for j, name in enumerate(names))
    return [name for name, fit in zip(names, fits, strict=True) if not fit.item()]


def _with_later_rows(
    file: Source,
    reader: Reader,
    opening: Mapping[str, CellCounts],
    skipped: int,
    plain: Mapping[str, str],
) -> dict[str, CellCounts]:
    """Add to the tallies of the first rows what the rest of the file can tell."""
    tallies = dict(opening)
    for frame in file.batches(list(plain)):
        later, skipped = frame.slice(skipped), max(skipped - frame.height, 0)
        for name, tally in _tallies(later, _telling_columns(later, plain), reader).items():
            tallies[name] = tallies.get(name, CellCounts()) + tally
    return tallies


def _style(file: Source, reader: Reader, tallies: Mapping[str, CellCounts]) -> FileStyle:
    """Adapt the codings of training to what a file's cells show."""
    coding = reader.coding
    decimal = agreed_style(tallies.values(), POINT, COMMA)
    order = agreed_style(tallies.values(), DAY_FIRST, MONTH_FIRST)
    adapted: dict[str, UsedCoding] = {}
    notes, shown, assumed = list[Note](), dict[str, str](), dict[str, str]()
    for own, used in zip(reader.columns, coding.used, strict=True):
        tally = tallies.get(own, CellCounts())
        taken: str | None
        if isinstance(used, NumericCoding):
            taken, said = _decimal_for(used, tally, decimal, file, coding.separator)
            adapted[used.name] = replace(used, decimal=taken, unit=used.unit or tally.unit)
            notes += said + _unit_notes(own, used, tally)
        elif isinstance(used, DateCoding):
            taken, said = choose_order(own, tally, used.order or order, file.decimal == COMMA)
            is_settled = used.order is not None and taken == used.order
            notes += [] if is_settled and not tally.count(_opposite(taken), "only") else said
            adapted[used.name] = replace(used, order=taken or used.order)
        else:
            continue
        rivals = _RIVAL_STYLES[used.kind]
        if own_style := shown_style(tally, *rivals):
            shown[used.name] = own_style
        elif taken and any(tally.count(rival, "value") for rival in rivals):
            assumed[used.name] = taken
    if file.is_workbook:
        notes += _hidden_percent_notes(file, reader)
    codings = tuple(adapted.get(column.name, column) for column in coding.columns)
    reader = replace(reader, coding=replace(coding, columns=codings))
    return FileStyle(reader, tuple(notes), shown, assumed)


def _unit_notes(name: str, coding: NumericCoding, tally: CellCounts) -> list[Note]:
    """Say where a column's unit, currency or percent sign may not be that of training."""
    messages = []
    new = [sign for sign in tally.symbols if sign not in coding.symbols]
    currencies = [sign for sign in new if sign != "%"]
    if tally.unit and not coding.unit:
        messages.append(f"is in {quoted(tally.unit)}, taken to be the unit of training.")
    if "%" in new:
        messages.append(
            f"has percent signs, so 40% was read as 0.4. Training had none, and ran from"
            f" {coding.low:.10g} to {coding.high:.10g}: if 40 is meant, remove the signs."
        )
    if currencies and coding.symbols:
        messages.append(
            f"is in {listed(currencies)}, but was in {listed(coding.symbols)} in training."
            " No currency was converted."
        )
    elif currencies:
        messages.append(f"is in {listed(currencies)}, taken to be the currency of training.")
    return [Note("units", name, f"{quoted(name)} {message}") for message in messages]


def _hidden_percent_notes(sheet: Source, reader: Reader) -> list[Note]:
    """Note the columns that may be shown as percentages: a workbook stores 40% as 0.4.

    Their numbers are all far below the training mean, and 100 times them are all in range.
    """
    notes = []
    for own, used in zip(reader.columns, reader.coding.used, strict=True):
        if not isinstance(used, NumericCoding) or "%" in used.symbols:
            continue
        cells = pl.concat(sheet.batches([own]))[own]
        if not cells.dtype.is_float():
            continue
        values = cells.drop_nulls().to_numpy()
        are_tiny = np.all(np.abs(values) < _TINY_SHARE * abs(used.fill))
        if are_tiny and np.all((used.low / 100 <= values) & (values <= used.high / 100)):
            message = (
                f"{quoted(own)} holds only small fractions, but ran from {used.low:.10g} to"
                f" {used.high:.10g} in training. A cell that shows 40% was read as 0.4: if 40 is"
                " meant, write 40."
            )
            notes.append(Note("units", own, message))
    return notes


def _opposite(order: str | None) -> str:
    return MONTH_FIRST if order == DAY_FIRST else DAY_FIRST


def _decimal_for(
    coding: NumericCoding,
    tally: CellCounts,
    in_table: str | None,
    source: Source,
    trained_on: str | None,
) -> tuple[str, list[Note]]:
    """Return the decimal mark of a column to predict, which need not be that of training.

    Where the column does not show it, the one reading that lands in the training range does.
    """
    if source.options.decimal or shown_style(tally, POINT, COMMA):
        return choose_decimal(coding.name, tally, in_table, source)
    readings = {mark: tally.summary((POINT, COMMA), mark, units=True) for mark in (POINT, COMMA)}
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
    mark, notes = choose_decimal(coding.name, tally, in_table, source)
    return mark, [] if plausible == [mark] else notes


def _in_range(coding: NumericCoding, readings: dict[str, list[float]]) -> list[str]:
    return [
        mark for mark, read in readings.items() if not far_outside(coding, np.array(read)).any()
    ]
