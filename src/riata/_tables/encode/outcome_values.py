"""The outcome of labelled rows, in training or new: their offsets and spells.

`missing` is the table's codes for "no value". `first_row` is the number of the frame's first row
among the rows that have a target, from 0, and only serves to name a row in an error.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._runtime.arrays import Floats

from ..codings import NumericCoding, Outcome
from ..messages import DataError, listed, quoted
from ..parse.columns import as_text
from ..parse.levels import read_levels
from ..parse.targets import read_events
from ..parse.values import read_values

# Where a spell begins if there is no --start: before every time, 0 included.
NO_START = -1.0


def read_offsets(
    frame: pl.DataFrame, outcome: Outcome, missing: tuple[str, ...], y: Floats, first_row: int
) -> tuple[Floats | None, NDArray[np.bool_]]:
    """Return log exposure + offset, or None if there is neither, and the rows of no exposure.

    Those rows carry nothing. Their offset is 0, and the caller is to give them no weight.
    """
    offsets, unexposed = None, np.zeros(len(y), bool)
    if outcome.offset:
        offsets = _complete(frame, outcome, outcome.offset, missing, first_row)
    if outcome.exposure:
        exposures = _complete(frame, outcome, outcome.exposure, missing, first_row)
        unexposed, name = exposures == 0, quoted(outcome.exposure.name)
        if (row := _first(exposures < 0)) is not None:
            place = _place(outcome, first_row + row)
            raise DataError(f"{name} is {exposures[row]:.10g} {place}. Exposures are 0 or more.")
        if (row := _first(unexposed & (y != 0))) is not None:
            raise DataError(
                f"{name} is 0 but {quoted(outcome.target.name)} is {y[row]:.10g}"
                f" {_place(outcome, first_row + row)}. Nothing can happen with no exposure: mend"
                " such rows, or delete them."
            )
        logs = np.log(np.where(unexposed, 1.0, exposures))
        offsets = logs if offsets is None else np.where(unexposed, 0.0, offsets + logs)
    return offsets, unexposed


def read_spells(
    frame: pl.DataFrame, outcome: Outcome, missing: tuple[str, ...], y: Floats, first_row: int
) -> Floats | None:
    """Return the columns start, stop, event and stratum, or None if the outcome has no event.

    A stratum is its level's place, which in new rows may be MISSING or UNSEEN.
    """
    if outcome.event is None:
        return None
    target, starts = quoted(outcome.target.name), np.full(len(y), NO_START)
    if (row := _first(y < 0)) is not None:
        place = _place(outcome, first_row + row)
        raise DataError(f"{target} is {y[row]:.10g} {place}. A length of time is 0 or more.")
    if outcome.start:
        starts = _complete(frame, outcome, outcome.start, missing, first_row)
        if (row := _first(starts >= y)) is not None:
            raise DataError(
                f"{quoted(outcome.start.name)} is {starts[row]:.10g} but {target} is {y[row]:.10g}"
                f" {_place(outcome, first_row + row)}. A row must start before it ends: mend such"
                " rows, or delete them."
            )
    events = read_events(frame, outcome.event, missing)
    if (row := _first(np.isnan(events))) is not None:
        cell = as_text(frame[outcome.event.name])[row] or ""
        raise DataError(
            f"{quoted(outcome.event.name)} is {quoted(cell)} {_place(outcome, first_row + row)}."
            f" Write it as in training: {listed(outcome.event.levels)}."
        )
    strata = read_levels(frame, [outcome.strata], missing)[0] if outcome.strata else 0 * events
    return np.column_stack([starts, y, events, strata])


def _complete(
    frame: pl.DataFrame,
    outcome: Outcome,
    column: NumericCoding,
    missing: tuple[str, ...],
    first_row: int,
) -> Floats:
    (values,) = read_values(frame, [column], missing)
    if (row := _first(~np.isfinite(values))) is not None:
        raise DataError(
            f"{quoted(column.name)} is missing or unreadable {_place(outcome, first_row + row)}."
            " Fill it in, or delete such rows."
        )
    return values.copy()


def _first(faulty: NDArray[np.bool_]) -> int | None:
    return int(faulty.argmax()) if faulty.any() else None


def _place(outcome: Outcome, row: int) -> str:
    return f"in row {row + 1:,} of those that have a {quoted(outcome.target.name)}"
