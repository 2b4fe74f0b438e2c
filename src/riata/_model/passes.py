"""Passes over a table. A pass is a function of a batch whose results merge with `+`.

In memory, streamed from files and on Dask differ only in where that function runs.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from riata._distributed.frames import merge_pieces
from riata._runtime.progress import Advance, Progress
from riata._tables import (
    Outcome,
    Roles,
    Source,
    Survey,
    TableCoding,
    TrainingBatch,
    conclude,
    profile_piece,
    survey_source,
    training_batches,
)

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
    survey: Survey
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
                survey = conclude(merged, source, roles)
            else:
                survey = survey_source(source, roles, advance)
        return cls(source, survey, on_dask, progress)

    def merge(self, label: str, function: Callable[[TrainingBatch], Result]) -> Result:
        """Return the sum of `function` over every batch of rows that have a target."""
        survey, pieces = self.survey, self.source.pieces
        of_piece = partial(_merge_piece, function, survey.coding, survey.outcome)
        total: _Running[Result] = _Running()
        with self.progress.stage(label, survey.rows_used) as advance:
            if self.on_dask:
                total = merge_pieces(of_piece, pieces, survey.first_rows, on_done=advance)
            else:
                for piece, first_row in zip(pieces, survey.first_rows, strict=True):
                    total += of_piece(piece, first_row, advance)
        result: Result = total.result
        return result

    def batches(self, label: str) -> Iterator[TrainingBatch]:
        """Yield every batch in this process, for the work that needs the rows themselves."""
        with self.progress.stage(label, self.survey.rows_used) as advance:
            for batch in self.survey.batches(self.source):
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
