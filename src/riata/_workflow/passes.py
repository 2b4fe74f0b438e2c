"""Passes over a table. A pass is a function of a batch whose results merge with `+`.

In memory, streamed from files and on a cluster differ only in where the executor runs it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from riata._executors.base import TABLE_PACKAGES, Executor, Result
from riata._runtime.progress import Advance, Progress
from riata._tables.codings import Outcome, TableCoding
from riata._tables.encode.training_rows import TrainingBatch, training_batches
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.learn.roles import Roles
from riata._tables.read.pieces import Piece
from riata._tables.read.source import Source
from riata._workflow.learning import learn_table


@dataclass(frozen=True)
class Table:
    """A source whose columns have been learned, ready for further passes."""

    source: Source
    learned: LearnedTable
    executor: Executor
    progress: Progress

    @classmethod
    def learn(cls, source: Source, roles: Roles, executor: Executor, progress: Progress) -> "Table":
        """Make the first pass, which learns what each column means."""
        return cls(source, learn_table(source, roles, executor, progress), executor, progress)

    def merge(self, label: str, function: Callable[[TrainingBatch], Result]) -> Result:
        """Return the sum of `function` over every batch of rows that have a target."""
        learned = self.learned
        step = partial(_add_piece, function, learned.coding, learned.outcome)
        pieces = self.source.pieces, learned.first_rows
        with self.progress.stage(label, learned.rows_used) as advance:
            total = self.executor.merge(step, *pieces, on_rows=advance, packages=TABLE_PACKAGES)
        result: Result = total.result
        return result


@dataclass(frozen=True)
class _Running:
    """The merged result of some rows. It is None until a row has been seen."""

    result: Any = None
    rows_used: int = 0

    def __add__(self, other: "_Running") -> "_Running":
        if self.result is None or other.result is None:
            return other if self.result is None else self
        return _Running(self.result + other.result, self.rows_used + other.rows_used)


def _add_piece(
    function: Callable[[TrainingBatch], Any],
    coding: TableCoding,
    outcome: Outcome,
    piece: Piece,
    first_row: int,
    on_rows: Advance | None = None,
    earlier: _Running | None = None,
) -> _Running:
    total = _Running()
    for batch in training_batches(piece, first_row, coding, outcome):
        total += _Running(function(batch), len(batch.y))
        if on_rows:
            on_rows(len(batch.y))
    return total if earlier is None else earlier + total
