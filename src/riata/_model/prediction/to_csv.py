"""Predictions as CSV, in which the user's text stays text when a spreadsheet opens it."""

from typing import BinaryIO

import polars as pl

from riata._model.prediction.columns import LABELS
from riata._model.prediction.labels import joined_labels
from riata._model.prediction.output import Output, cell_text
from riata._runtime.errors import warn
from riata._tables.messages import listed

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
SIGNED_NUMBER = r"^ *[+-][\d.,]*\d([eE][+-]?\d+)?%? *$"
# A set such as -1|1 starts as a formula does. With its first label in quotes it needs no mark.
SIGNED_FIRST_LABEL = r"^([+-][^|]*)\|"


def write_csv(output: Output, file: BinaryIO) -> None:
    names = _guarded(pl.Series(output.names))
    pending = names.to_frame().transpose().write_csv(include_header=False)
    # Most readers would skip an empty line, and give later predictions to the wrong rows.
    null = '""' if len(names) == 1 else ""
    for rows in output.batches():
        if output.has_label_sets:
            sets = joined_labels(rows[LABELS]).str.replace(SIGNED_FIRST_LABEL, '"${1}"|')
            rows = rows.with_columns(sets)
        text = pl.DataFrame([*map(_guarded, rows)]).write_csv(include_header=False, null_value=null)
        # The header waits for the first rows, so that an unreadable file prints nothing.
        file.write((pending + text).encode())
        pending = ""
    classes = pl.Series(output.request.model.target.classes, dtype=pl.String)
    if len(marked := classes.filter(_guarded(classes) != classes)):
        warn(
            f"As a label, {listed(marked)} is written after an apostrophe, so that a spreadsheet "
            "does not run it as a formula. Parquet and Excel output have each label as it is."
        )


def _guarded(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric():
        return cells
    text = cell_text(cells)
    risky = text.str.contains(FORMULA) & ~text.str.contains(SIGNED_NUMBER)
    return ("'" + text).zip_with(risky.fill_null(False), text).alias(cells.name)
