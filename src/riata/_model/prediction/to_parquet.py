"""Predictions as Parquet, in which each column has one type, whichever file its cells came from."""

from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from riata._model.prediction.output import Output, cell_text, spooled
from riata._runtime.errors import warn
from riata._tables.messages import first_line, listed


def write_parquet(output: Output, file: BinaryIO) -> None:
    # The types in which each column has had a value. A file that lacks it has it as empty text.
    seen: dict[str, set[pl.DataType]] = {name: set() for name in output.kept}

    def batches() -> Iterator[pl.DataFrame]:
        for rows in output.batches():
            for name, types in seen.items():
                types.update([rows[name].dtype] if rows[name].count() else [])
            yield output.request.with_typed_labels(rows)

    with spooled(batches()) as parts:
        schema = pl.read_ipc_schema(parts[0])
        schema |= {name: next(iter(types)) for name, types in seen.items() if types}
        if mixed := [name for name, types in seen.items() if len(types) > 1]:
            schema |= dict.fromkeys(mixed, pl.String())
            warn(f"The files differ in the type of {listed(mixed)}, which is written as text.")
        for part in parts:
            if pl.read_ipc_schema(part) != schema:
                rows = pl.read_ipc(part.read_bytes())
                pl.DataFrame([_as_type(c, schema[c.name]) for c in rows]).write_ipc(part)
        try:
            pl.scan_ipc(parts, glob=False, hive_partitioning=False).sink_parquet(file)
        except pl.exceptions.ComputeError as error:  # As polars reports a full disk.
            raise OSError(f"The Parquet file could not be written ({first_line(error)}).") from None


def _as_type(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Return a column that has this type, or has no values, or is to be text."""
    if not cells.count():
        return pl.Series(cells.name, dtype=dtype).clear(len(cells))
    return cells if cells.dtype == dtype else cell_text(cells)
