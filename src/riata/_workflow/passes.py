"""Passes over a table. A pass is a function of a batch whose results merge with `+`.

In memory, streamed from files and on a cluster differ only in where the executor runs it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from riata._executors.base import TABLE_PACKAGES, Executor, Result
from riata._runtime.arrays import Mask
from riata._runtime.progress import Advance, Progress
from riata._tables.codings import TableCoding
from riata._tables.encode.training_rows import TrainingBatch, training_batches
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.learn.roles import Roles
from riata._tables.read.source import Source
from riata._workflow.learning import learn_table

Read = Callable[..., Iterator[TrainingBatch]]


@dataclass(frozen=True, eq=False)
class Stage:
    """What a search among flexible terms must know beside the rows."""

    barred: Mask  # The terms that each of `FoldPlan.training_sets` may not use.
    known_alpha: float  # An earlier search was still gaining clearly down to here. Or else 0.


@dataclass(frozen=True)
class Table:
    """A source whose columns have been learned, ready for further passes.

    Once its batches are `stored`, a pass goes over those, and parses nothing. It has a `stage` if
    it has curves or pairs.
    """

    source: Source
    learned: LearnedTable
    executor: Executor
    progress: Progress
    stored: Sequence[Iterable[TrainingBatch]] | None = None
    stage: Stage | None = None

    @classmethod
    def learn(cls, source: Source, roles: Roles, executor: Executor, progress: Progress) -> "Table":
        """Make the first pass, which learns what each column means."""
        source = source if executor.shares_memory else source.shared_out()
        return cls(source, learn_table(source, roles, executor, progress), executor, progress)

    def recoded(self, coding: TableCoding, stage: Stage) -> "Table":
        """Return the same rows with other terms."""
        return replace(self, learned=replace(self.learned, coding=coding), stage=stage)

    def barred_in(self, splits: Sequence[tuple[list[int], list[int]]]) -> Mask | None:
        """Return the terms that are barred from the fit to all the rows, and then to each split."""
        sets = [0, *(1 + part for _, (part,) in splits)]
        return self.stage.barred[sets] if self.stage else None

    def merge(self, label: str, function: Callable[[TrainingBatch], Result]) -> Result:
        """Return the sum of `function` over every batch of rows that have a target."""
        with self.progress.stage(label, self.learned.rows_used) as advance:
            return self.total(function, advance)

    def total(
        self, function: Callable[[TrainingBatch], Result], on_rows: Advance | None = None
    ) -> Result:
        """Return the same, without a stage of its own in the progress."""
        read, pieces = self.reading
        step = partial(_add_piece, function, read)
        total = self.executor.merge(step, *pieces, on_rows=on_rows, packages=TABLE_PACKAGES)
        result: Result = total.result
        return result

    @property
    def reading(self) -> tuple[Read, tuple[Sequence[Any], ...]]:
        """A function that gives a piece's batches, and its arguments for all the pieces."""
        if self.stored is not None:
            return iter, (self.stored,)
        learned = self.learned
        read = partial(training_batches, coding=learned.coding, outcome=learned.outcome)
        return read, (self.source.pieces, learned.first_rows)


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
    read: Read,
    *piece: Any,
    on_rows: Advance | None = None,
    earlier: _Running | None = None,
) -> _Running:
    total = _Running()
    for batch in read(*piece):
        total += _Running(function(batch), len(batch.y))
        if on_rows:
            on_rows(len(batch.y))
    return total if earlier is None else earlier + total
