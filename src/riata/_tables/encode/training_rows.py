"""The later passes over the training rows: a design, a target, and what folds are made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..codings import DateCoding, NumericCoding, Outcome, TableCoding
from ..parse.values import Floats, group_hashes, read_columns, read_values
from ..read.pieces import Piece
from .design_matrix import Matrix, build_design, design_slices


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
