"""Columns that separate the classes, wholly or in part, so that only the penalty bounds them."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...messages import Note, counted, listed, quoted
from ...parse.dates import day_text
from .sample import Cells, Classes, Tally, least_surprise, surprise_of

_FEWEST_ROWS = 5
_MOST_SEPARATION_NOTES = 5


def separation_notes(classes: Classes, columns: Mapping[str, Cells]) -> list[Note]:
    """Note columns along which the likelihood rises for ever, unless chance would explain it."""
    if np.count_nonzero(classes.sizes) < 2:
        return []
    tests = sum(len(cells.levels) or 2 * len(classes.phrases) for cells in columns.values())
    surprise, found = least_surprise(tests), {}
    for name, cells in columns.items():
        ways = [
            *_separating_cuts(classes, cells, surprise),
            *_pure_levels(classes, cells, surprise),
        ]
        if ways:
            found[name] = ways[0]
    scope = "" if classes.is_whole_table else f" (of a sample of {classes.sizes.sum():,.0f})"
    names, most = list(found), _MOST_SEPARATION_NOTES
    notes = [
        Note(
            "separation",
            name,
            f"{quoted(name)} {found[name]}{scope}. That effect is finite only through the penalty,"
            " so trust its direction and not its size.",
        )
        for name in names[:most]
    ]
    if rest := names[most:]:
        message = f"The effects of {listed(rest)} are likewise finite only through the penalty."
        notes.append(Note("separation", None, message))
    return notes


def _pure_levels(classes: Classes, cells: Cells, surprise: float) -> Iterator[str]:
    """Describe the levels, or the missing cells, in which every row is of one class."""
    if cells.values is not None and cells.places.min() >= 0:
        return
    places = cells.places if cells.values is None else np.minimum(cells.places, 0)
    tally, total = Tally.of(classes, Cells(places)), classes.sizes.sum()
    is_pure = (tally.in_majority == tally.rows) & (tally.rows >= _FEWEST_ROWS)
    at_risk = tally.rows
    if classes.exposures is not None:
        is_pure &= tally.majority == 0
        exposed = np.bincount(places + 1, classes.exposures * classes.copies)[tally.places + 1]
        at_risk = np.minimum(at_risk, total * exposed / exposed.sum())
    pure = [
        i
        for i in np.flatnonzero(is_pure)
        if surprise_of(at_risk[i], classes.sizes[tally.majority[i]], total) > surprise
    ]
    if not pure:
        return
    largest = max(pure, key=lambda i: tally.rows[i])
    if (place := tally.places[largest]) < 0:
        where = "is missing"
    else:
        where = f"is {quoted(cells.levels[place])}" if cells.values is None else "has a value"
    others = (
        f", and there is one outcome in {counted(len(pure) - 1, 'more level')}" if pure[1:] else ""
    )
    yield (
        f"separates the outcomes: where it {where}, {classes.phrases[tally.majority[largest]]} in"
        f" all {tally.rows[largest]:,.0f} rows{others}"
    )


def _separating_cuts(classes: Classes, cells: Cells, surprise: float) -> Iterator[str]:
    """Describe each value that has one class on one side of it, and the rest on the other.

    Rows at the value itself may be of any class. Events must all be at it: an effect is only
    infinite where nothing happens.
    """
    if cells.values is None:
        return
    present, count = cells.places >= 0, len(classes.phrases)
    kinds, copies = classes.places[present], classes.copies[present]
    sizes, total = np.bincount(kinds, copies, count), copies.sum()
    ranks = cells.places[present].astype(float)
    least, most = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(least, kinds, ranks)
    np.maximum.at(most, kinds, ranks)
    for sign, side, lows, highs in ((1, "above", least, most), (-1, "below", -most, -least)):
        *_, runner_up, kind = np.lexsort((lows, highs))
        cut = highs[runner_up]
        if not np.isfinite(cut) or lows[kind] < cut:
            continue
        places = sign * ranks
        if classes.exposures is not None and (kind != 0 or places.min() < cut):
            continue
        beyond, before = copies[places > cut].sum(), copies[places < lows[kind]].sum()
        evidence = surprise_of(beyond, sizes[kind], total)
        evidence += surprise_of(before, total - sizes[kind], total - beyond)
        if beyond >= _FEWEST_ROWS and evidence > surprise:
            value = cells.values[int(sign * cut)]
            limit = day_text(value) if cells.is_date else f"{value:.10g}"
            yield (
                f"separates the outcomes: where it is {side} {limit}, {classes.phrases[kind]} in"
                f" all {beyond:,} rows"
            )
