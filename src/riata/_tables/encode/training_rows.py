"""The later passes over the training rows: a design, a target, and what folds are made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._runtime.arrays import Factored, Floats, Indices, Matrix

from ..codings import DateCoding, NumericCoding, Outcome, TableCoding
from ..parse.levels import group_hashes
from ..parse.targets import read_target
from ..parse.values import read_values
from ..read.pieces import Piece
from .design_matrix import build_design, design_rows, factored, read_columns, sparse_design
from .outcome_values import read_offsets, read_spells


@dataclass(frozen=True, eq=False)
class TrainingBatch:
    """Rows that have a target. `rows` numbers them across the table, from 0 with no gaps.

    For classes, `y` is the place of each row's among the target's levels.
    """

    coding: TableCoding
    columns: list[NDArray[Any]]  # From `read_columns`.
    y: Floats
    weights: Floats | None
    groups: NDArray[np.uint64] | None
    times: Floats | None
    rows: NDArray[np.int64]
    offsets: Floats | None = None  # The log of the exposure, plus the offset. Always finite.
    # For Cox's loss, the columns start, stop, event and stratum. With no start, that is -1.
    spells: Floats | None = None

    def design(self, order: Indices | None = None) -> Matrix:
        """Return rows x terms, with the rows in `order` if that is given."""
        coding = self.coding
        return build_design(coding, self.columns, len(self.y), order, coding.sparse_in_training)

    def blends(self, order: Indices) -> tuple[Matrix, Matrix]:
        """Return the two factors of a flexible design, with its rows in `order`."""
        blends, mixing, _ = factored(self.coding, [c[order] for c in self.columns], len(order))
        return blends, mixing

    def packed(self) -> Factored:
        """Return the design in the form on which sums over the rows are quickest."""
        if self.coding.is_flexible:
            return factored(self.coding, self.columns, len(self.y), is_centred=True)
        return Factored(sparse_design(self.coding, self.columns, len(self.y)))


def training_batches(
    piece: Piece, first_row: int, coding: TableCoding, outcome: Outcome
) -> Iterator[TrainingBatch]:
    """Code one piece, whose first row with a target has the number `first_row`."""
    beside = (outcome.target, outcome.weight, outcome.time, outcome.exposure, outcome.offset)
    spell, group = (outcome.event, outcome.start, outcome.strata), outcome.group
    names = [column.name for column in (*coding.used, *beside, *spell) if column]
    names += [group] if group else []

    def values(frame: pl.DataFrame, column: NumericCoding | DateCoding | None) -> Floats | None:
        return None if column is None else read_values(frame, [column], ())[0].copy()

    for batch in piece.batches(list(dict.fromkeys(names))):
        for frame in batch.iter_slices(design_rows(coding, coding.sparse_in_training)):
            y = read_target(frame, outcome, coding.missing)
            present = np.isfinite(y)
            if not present.all():
                frame = frame.filter(present)
            if frame.is_empty():
                continue
            y, weights = y[present], values(frame, outcome.weight)
            offsets, unexposed = read_offsets(frame, outcome, coding.missing, y, first_row)
            if outcome.exposure and outcome.exposure.low == 0:  # So in every batch, or in none.
                weights = np.where(unexposed, 0.0, 1.0 if weights is None else weights)
            yield TrainingBatch(
                coding,
                read_columns(frame, coding),
                y,
                weights,
                group_hashes(frame[group], outcome.group_keeps_case) if group else None,
                values(frame, outcome.time),
                np.arange(first_row, first_row + frame.height),
                offsets,
                read_spells(frame, outcome, coding.missing, y, first_row),
            )
            first_row += frame.height
