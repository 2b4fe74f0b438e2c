"""The rows from which knots are placed, and curves and pairs are proposed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata._runtime.arrays import Floats, Indices, slices
from riata._tables.codings import TableCoding
from riata._tables.encode.design_matrix import build_design, design_rows
from riata._tables.encode.grids import side_values
from riata._tables.encode.training_rows import TrainingBatch
from riata._tables.flexible_terms import Side
from riata._workflow.answers import Answers
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.passes import Table
from riata._workflow.row_draw import RowDraw

# An effect that this many rows do not show would add under a thousandth to R2.
MOST_ROWS = 200_000
MOST_CELLS, FEWEST_ROWS = 20_000_000, 2_000


@dataclass(frozen=True, eq=False)
class SampledRows:
    """Rows of positive weight, drawn by their numbers, and so alike however the table is cut."""

    coding: TableCoding
    cells: dict[str, NDArray[Any]]  # As from `read_columns`.
    answers: Answers
    parts: Indices

    def values(self, side: Side) -> Floats:
        return side_values(self.coding.by_name[side.column], side.cycle, self.cells[side.column])

    def linear(self, coding: TableCoding, coefs: Floats, intercepts: Floats) -> Floats:
        """Return outputs x rows of a fit's linear values, with the offsets."""

        def blocks() -> Iterator[Floats]:
            for part in slices(len(self.parts), design_rows(coding, coding.sparse_in_training)):
                columns = [cells[part] for cells in self.cells.values()]
                count, is_sparse = part.stop - part.start, coding.sparse_in_training
                yield build_design(coding, columns, count, None, is_sparse) @ coefs.T

        offsets = 0.0 if self.answers.offsets is None else self.answers.offsets
        return np.asarray((np.vstack(list(blocks())) + intercepts).T + offsets)


def sample_rows(table: Table, plan: FoldPlan) -> SampledRows:
    """Make the pass. A table that is small enough is taken whole."""
    coding = table.learned.coding
    size = min(MOST_ROWS, max(MOST_CELLS // len(coding.used), FEWEST_ROWS))
    draw = RowDraw.of(size, table.learned.rows_used, plan.seed)
    pieces = table.merge("Sampling the rows", partial(_drawn, plan, draw))
    columns, answers, parts = zip(*pieces, strict=True)
    cells = map(np.concatenate, zip(*columns, strict=True))
    by_name = dict(zip(coding.by_name, cells, strict=True))
    return SampledRows(coding, by_name, Answers.joined(answers), np.concatenate(parts))


def _drawn(
    plan: FoldPlan, draw: RowDraw, batch: TrainingBatch
) -> list[tuple[list[NDArray[Any]], Answers, Indices]]:
    kept = draw.among(batch.rows, batch.weights)
    columns = [cells[kept] for cells in batch.columns]
    return [(columns, Answers.of(batch).take(kept), plan.parts(batch)[kept])]
