"""Passes over a table. A pass is a function of a batch whose results merge with `+`.

In memory, streamed from files and on Dask differ only in where that function runs.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from riata._executors.dask.frames import merge_pieces
from riata._runtime.progress import Advance, Progress
from riata._tables.codings import Outcome, TableCoding
from riata._tables.encode.training_rows import TrainingBatch, training_batches
from riata._tables.learn.learned_table import LearnedTable, conclude, learn_table
from riata._tables.learn.profile import profile_piece
from riata._tables.learn.roles import Roles
from riata._tables.read.source import Source

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Running(Generic[Result]):
    """The merged result of some rows. It is None until a row has been seen."""

    result: Any = None
    rows_used: int = 0

    def __add__(self, other: "_Running[Result]") -> "_Running[Result]":
        if self.result is None or other.result is None:
            return other if self.result is None else self
        return _Running(self.result + other.result, self.rows_used + other.rows_used)


@dataclass(frozen=True)
class Table:
    """A source whose columns have been learned, ready for further passes."""

    source: Source
    learned: LearnedTable
    on_dask: bool
    progress: Progress

    @classmethod
    def surveyed(cls, source: Source, roles: Roles, on_dask: bool, progress: Progress) -> "Table":
        """Make the first pass, which learns what each column means."""
        with progress.stage("Learning the columns", source.estimated_rows) as advance:
            if on_dask:
                roles = roles.resolved(source)
                profile = partial(profile_piece, roles=roles, decimal=source.decimal)
                merged = merge_pieces(profile, source.pieces, on_done=advance)
                learned = conclude(merged, source, roles)
            else:
                learned = learn_table(source, roles, advance)
        return cls(source, learned, on_dask, progress)

    def merge(self, label: str, function: Callable[[TrainingBatch], Result]) -> Result:
        """Return the sum of `function` over every batch of rows that have a target."""
        learned, pieces = self.learned, self.source.pieces
        of_piece = partial(_merge_piece, function, learned.coding, learned.outcome)
        total: _Running[Result] = _Running()
        with self.progress.stage(label, learned.rows_used) as advance:
            if self.on_dask:
                total = merge_pieces(of_piece, pieces, learned.first_rows, on_done=advance)
            else:
                for piece, first_row in zip(pieces, learned.first_rows, strict=True):
                    total += of_piece(piece, first_row, advance)
        result: Result = total.result
        return result

    def batches(self, label: str) -> Iterator[TrainingBatch]:
        """Yield every batch in this process, for the work that needs the rows themselves."""
        with self.progress.stage(label, self.learned.rows_used) as advance:
            for piece, first_row in zip(self.source.pieces, self.learned.first_rows, strict=True):
                for batch in training_batches(
                    piece, first_row, self.learned.coding, self.learned.outcome
                ):
                    yield batch
                    advance(len(batch.y))


def _merge_piece(
    function: Callable[[TrainingBatch], Result],
    coding: TableCoding,
    outcome: Outcome,
    piece: Any,
    first_row: int,
    advance: Advance | None = None,
) -> _Running[Result]:
    total: _Running[Result] = _Running()
    for batch in training_batches(piece, first_row, coding, outcome):
        total += _Running(function(batch), len(batch.y))
        if advance:
            advance(len(batch.y))
    return total
