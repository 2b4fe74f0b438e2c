"""Checks for columns that tell the classes apart too well: leaks, and separation.

Events and counts are checked as two classes: the rows in which something happened, and the rest.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._runtime.arrays import Floats

from ...codings import CategoricalCoding, DateCoding, NumericCoding, Outcome, TableCoding
from ...messages import Note, quoted
from ...parse.levels import read_levels
from ...parse.targets import read_events
from ...parse.values import read_values
from ..column_kinds import Meanings
from ..leakage import leak_note
from .leaks import leaks
from .sample import Cells, Classes
from .separation import separation_notes


def class_notes(
    meanings: Meanings,
    coding: TableCoding,
    outcome: Outcome,
    loss: str,
    y: Floats,
    measured: Sequence[NumericCoding | DateCoding],
) -> list[Note]:
    """Check the categories and the `measured` columns, given the sample's target."""
    rows, copies = meanings.sample.rows, meanings.sample.copies.to_numpy()
    is_whole_table = bool(copies.sum() == meanings.profile.rows_used)
    has_weight = np.isfinite(y)
    for amounts in read_values(rows, list(filter(None, (outcome.weight, outcome.exposure))), ()):
        has_weight &= amounts > 0
    if not has_weight.all():
        rows, copies, y = rows.filter(has_weight), copies[has_weight], y[has_weight]
    if not (found := _as_classes(rows, outcome, loss, y)):
        return []
    places, phrases, exposures = found
    classes = Classes(places.astype(np.intp), copies, phrases, exposures, is_whole_table)
    columns = {
        column.name: Cells.of_values(values, isinstance(column, DateCoding))
        for column, values in zip(
            measured, read_values(rows, measured, coding.missing), strict=True
        )
    }
    categorical = [column for column in coding.used if isinstance(column, CategoricalCoding)]
    for column, cells in zip(
        categorical, read_levels(rows, categorical, coding.missing), strict=True
    ):
        columns[column.name] = Cells(np.maximum(cells, -1).astype(np.intp), column.levels)
    used = [column.name for column in coding.used]
    notes = [leak_note(name, how, set(used)) for name, how in leaks(classes, columns).items()]
    if loss not in ("squared", "huber", "gamma"):
        notes += separation_notes(classes, {name: columns[name] for name in used})
    return notes


def _as_classes(
    rows: pl.DataFrame, outcome: Outcome, loss: str, y: Floats
) -> tuple[NDArray[Any], tuple[str, ...], Floats | None] | None:
    """Return the places, phrases and exposures of `Classes`, unless the outcome is an amount."""
    target, event = outcome.target, outcome.event
    name = quoted(target.name)
    if isinstance(target, CategoricalCoding):
        return y, tuple(f"{name} is {quoted(level)}" for level in target.levels), None
    if event:
        starts = read_values(rows, [outcome.start], ())[0] if outcome.start else 0.0
        phrases = ("there is no event", f"{quoted(event.name)} is {quoted(event.levels[-1])}")
        return read_events(rows, event, ()) == 1, phrases, np.maximum(y - starts, 0.0)
    if loss in ("poisson", "tweedie"):
        exposure = outcome.exposure
        exposures = read_values(rows, [exposure], ())[0] if exposure else np.ones(len(y))
        return y > 0, (f"{name} is 0", f"{name} is above 0"), exposures
    if np.isin(y, ends := (target.low, target.high)).all():
        return y == target.high, tuple(f"{name} is {end:.10g}" for end in ends), None
    return None
