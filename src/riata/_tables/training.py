"""The later passes over the training rows: a design, a target, and what folds are made from."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .cells import as_text
from .codings import DateCoding, NumericCoding, TableCoding
from .design import Matrix, build_design, design_slices
from .pieces import Piece
from .values import Floats, read_columns, read_values, with_keys


@dataclass(frozen=True)
class Outcome:
    """How to read the columns that a fit needs beside the features."""

    target: NumericCoding
    weight: NumericCoding | None = None
    group: str | None = None
    time: NumericCoding | DateCoding | None = None
    group_keeps_case: bool = False


@dataclass(frozen=True, eq=False)
class TrainingBatch:
    """Rows that have a target. `rows` numbers them across the table, from 0 with no gaps."""

    coding: TableCoding
    columns: list[NDArray[Any]]  # From `read_columns`.
    y: Floats
    weights: Floats | None
    groups: NDArray[np.uint64] | None
    times: Floats | None
    rows: NDArray[np.int64]

    def design(self, order: NDArray[np.intp] | None = None) -> Matrix:
        """Return rows x terms, with the rows in `order` if that is given."""
        return build_design(self.coding, self.columns, len(self.y), order)


def training_batches(
    piece: Piece, first_row: int, coding: TableCoding, outcome: Outcome
) -> Iterator[TrainingBatch]:
    """Code one piece, whose first row with a target has the number `first_row`."""
    beside = (outcome.target, outcome.weight, outcome.time)
    names = [column.name for column in (*coding.used, *beside) if column]
    names += [outcome.group] if outcome.group else []

    def values(frame: pl.DataFrame, column: NumericCoding | DateCoding | None) -> Floats | None:
        return None if column is None else read_values(frame, [column], ())[0].copy()

    def groups(frame: pl.DataFrame) -> NDArray[np.uint64] | None:
        name = outcome.group
        return group_hashes(frame[name], outcome.group_keeps_case) if name else None

    for batch in piece.batches(list(dict.fromkeys(names))):
        for frame in design_slices(batch, coding):
            (y,) = read_values(frame, [outcome.target], coding.missing)
            present = np.isfinite(y)
            if not present.all():
                frame = frame.filter(present)
            if frame.is_empty():
                continue
            yield TrainingBatch(
                coding,
                read_columns(frame, coding.used, coding.missing),
                y[present],
                values(frame, outcome.weight),
                groups(frame),
                values(frame, outcome.time),
                np.arange(first_row, first_row + frame.height),
            )
            first_row += frame.height


def group_hashes(column: pl.Series, keep_case: bool) -> NDArray[np.uint64]:
    """Return a number for each row's group that is the same in every file, run and release.

    Groups are equal as levels are, 7 being 007 and 7.0. Rows with no group form one of their own.
    """
    column = column if column.dtype.is_numeric() else as_text(column)
    distinct = column.unique()
    keys = with_keys(as_text(distinct).alias("cell").to_frame(), (), keep_case)["key"].fill_null("")
    keys = keys.str.replace(r"^0*([0-9]+)(?:\.0+)?$", "${1}")
    lookup = pl.DataFrame({"cell": distinct, "hash": _digests(keys)})
    rows = column.alias("cell").to_frame()
    return rows.join(lookup, on="cell", how="left", nulls_equal=True, maintain_order="left")[
        "hash"
    ].to_numpy()


def _digests(keys: Iterable[str]) -> NDArray[np.uint64]:
    digests = b"".join([hashlib.blake2b(key.encode(), digest_size=8).digest() for key in keys])
    return np.frombuffer(digests, dtype="<u8")
