"""Predictions as CSV, in which the user's text stays text when a spreadsheet opens it."""

from typing import BinaryIO

import polars as pl

from riata._model.prediction import Predictor
from riata._runtime.errors import OptionError
from riata._runtime.progress import Progress

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
SIGNED_NUMBER = r"^ *[+-][\d.,]*\d([eE][+-]?\d+)?%? *$"


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric():
        return cells
    if cells.dtype.is_nested() or cells.dtype in (pl.Duration, pl.Binary, pl.Object):
        cells = pl.Series(cells.name, [None if c is None else str(c) for c in cells], pl.String)
    text = cells.cast(pl.String)
    risky = text.str.contains(FORMULA) & ~text.str.contains(SIGNED_NUMBER)
    return ("'" + text).zip_with(risky.fill_null(False), text).alias(cells.name)


def write_predictions(
    predictor: Predictor, kept: list[str], file: BinaryIO, progress: Progress
) -> None:
    """Write a header, then the kept columns and the predictions of each row."""
    if name := next((name for name in kept if name in predictor.names), None):
        raise OptionError(f'--keep cannot copy a column named "{name}": the output has its own.')
    names = _as_text(pl.Series([*kept, *predictor.names]))
    pending = names.to_frame().transpose().write_csv(include_header=False)
    with progress.stage("Predicting", predictor.rows.source.estimated_rows) as advance:
        for frame, columns in predictor.batches():
            rows = pl.DataFrame({name: _as_text(frame[name]) for name in kept} | columns)
            # The header waits for the first rows, so that an unreadable file prints nothing.
            file.write((pending + rows.write_csv(include_header=False)).encode())
            pending = ""
            advance(len(rows))
    file.write(pending.encode())
