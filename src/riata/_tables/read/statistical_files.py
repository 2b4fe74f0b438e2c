"""Stata, SPSS and SAS files, which the optional package pyreadstat reads."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ..messages import DataError, Note, first_line, listed, quoted
from .pieces import Batches, Opened, ReadOptions, Wanted, batch_rows, selected

# Each suffix's program, and pyreadstat's function for it.
_FORMATS = {
    ".dta": ("a Stata", "read_dta"),
    ".sav": ("an SPSS", "read_sav"),
    ".zsav": ("an SPSS", "read_sav"),
    ".por": ("an SPSS", "read_por"),
    ".sas7bdat": ("a SAS", "read_sas7bdat"),
    ".xpt": ("a SAS", "read_xport"),
}


@dataclass(frozen=True)
class StatisticalPiece:
    """One whole file."""

    path: Path
    name: str
    encoding: str | None

    def batches(self, columns: Wanted = None, notes: list[Note] | None = None) -> Batches:
        _, metadata = self.read(metadataonly=True)
        rows = batch_rows(metadata.number_columns)
        for start in itertools.count(0, rows):
            frame, _ = self.read(row_offset=start, row_limit=rows)
            if frame.height:
                yield selected(frame, columns)
            if frame.height < rows or start + rows == metadata.number_rows:
                return

    def read(self, **arguments: Any) -> tuple[pl.DataFrame, Any]:
        """Return rows and the file's metadata. Values declared to be missing are null."""
        program, function = _FORMATS[self.path.suffix.lower()]
        try:
            import pyreadstat
        except ImportError:
            raise DataError(
                f"{self.name} is {program} file. In Riata's checkout, run "
                'pip install ".[readstat]" to read it, or save the table as CSV.'
            ) from None
        if self.encoding and function != "read_por":
            arguments["encoding"] = self.encoding
        faults = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, pl.exceptions.PolarsError)
        try:
            frame, metadata = getattr(pyreadstat, function)(
                self.path, output_format="polars", **arguments
            )
        except (*faults, UnicodeError, OverflowError) as error:
            raise DataError(
                f"{self.name} cannot be read as {program} file ({first_line(error)}). Save it"
                " again or, if its text is at fault, pass --encoding."
            ) from None
        return frame, metadata


def open_statistical(path: Path, name: str, options: ReadOptions) -> Opened:
    piece = StatisticalPiece(path, name, options.encoding)
    _, metadata = piece.read(metadataonly=True)
    notes = _label_notes(metadata.variable_value_labels, name)
    return Opened(name, tuple(metadata.column_names), (piece,), metadata.number_rows, notes)


def _label_notes(labels: dict[str, dict[Any, str]], name: str) -> tuple[Note, ...]:
    """Say which numbers have labels, which may mark categories, a scale's ends or no answer."""
    coded = {
        column: numbered
        for column, values in labels.items()
        if (numbered := [pair for pair in values.items() if not isinstance(pair[0], str)])
    }
    if not coded:
        return ()
    code, label = next(iter(coded.values()))[0]
    message = (
        f"Read the numbers of {listed(coded)} in {name}, not their labels, such as {quoted(label)}"
        f" for {code:g}. When fitting, name those that are categories in --categorical."
    )
    return (Note("layout", None, message),)
