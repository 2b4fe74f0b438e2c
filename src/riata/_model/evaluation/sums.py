"""One pass over labelled rows: all that an evaluation needs of them, as sums that merge."""

import operator
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from riata._executors import collection_of
from riata._executors.base import TABLE_PACKAGES, Partitioned
from riata._model.evaluation.coverage import CoverageSums, prediction_order
from riata._model.evaluation.labelled_rows import LabelledBatch, LabelledRows, OddRows
from riata._model.evaluation.latest import TimedRows
from riata._model.evaluation.scores import LossSums
from riata._model.fitted import TableModel
from riata._model.folders import named_paths
from riata._model.scoring.errors import Errors, RowErrors
from riata._model.scoring.ranking import Ranking
from riata._response.families import Kind
from riata._runtime.arrays import Floats
from riata._runtime.progress import Advance, Progress
from riata._tables.encode.column_sums import ColumnSums
from riata._tables.messages import DataError, Note
from riata._tables.read.pieces import ReadOptions, to_polars

STAGE = "Evaluating"


@dataclass(frozen=True)
class ScoredSums:
    """Sums over rows that have some weight. `cases` counts the events, or the second class."""

    rows: int
    cases: int
    low: float
    high: float
    errors: Errors
    losses: LossSums
    by_prediction: Ranking | None  # For a number, whose `errors` have none.
    coverage: CoverageSums | None
    timed: tuple[TimedRows, ...]

    @classmethod
    def of(cls, model: TableModel, level: float | None, rows: LabelledBatch) -> "ScoredSums":
        target, y, means, weights = model.target, rows.y, rows.means, rows.weights
        by_prediction = coverage = None
        if target.family.kind is Kind.NUMBER:
            sums = np.array([weights, weights * y, weights * means])
            by_prediction = Ranking.of(prediction_order(target, means), sums)
        if level is not None:
            coverage = CoverageSums.of(model, level, y, means, rows.offsets)
        return cls(
            len(y),
            int(np.sum(y == 1 if rows.spells is None else rows.spells[:, 2])),
            float(y.min()),
            float(y.max()),
            _errors(model, rows),
            LossSums.of(target, y, means, weights),
            by_prediction,
            coverage,
            _timed(model, rows),
        )

    def __add__(self, other: "ScoredSums") -> "ScoredSums":
        rankings = [each.by_prediction for each in (self, other) if each.by_prediction]
        return ScoredSums(
            self.rows + other.rows,
            self.cases + other.cases,
            min(self.low, other.low),
            max(self.high, other.high),
            self.errors + other.errors,
            self.losses + other.losses,
            Ranking.joined(rankings) if rankings else None,
            _sum(self.coverage, other.coverage),
            self.timed + other.timed,
        )


def _errors(model: TableModel, rows: LabelledBatch) -> Errors:
    """Score the model, and then its baseline."""
    offsets = np.zeros(len(rows.y)) if rows.offsets is None else rows.offsets
    if rows.spells is not None:
        # This brings in the compiler, which no other loss needs here.
        from riata._model.scoring.survival import SurvivalErrors

        return SurvivalErrors.of(rows.spells, np.array([rows.linear, offsets]), rows.weights)
    predicted = np.array([rows.means, _baseline(model, offsets)])
    return RowErrors.of(model.target, rows.y, predicted, rows.weights, rows.offsets)


def _baseline(model: TableModel, offsets: Floats) -> Floats:
    target = model.target
    if len(model.outputs) > 1:
        return np.tile(target.link.inverse(np.array(target.baseline)), (len(offsets), 1))
    return target.family.link.inverse(target.baseline[0] + offsets)


def _timed(model: TableModel, rows: LabelledBatch) -> tuple[TimedRows, ...]:
    if rows.times is None or rows.spells is not None:
        return ()
    predicted = rows.means.argmax(axis=1) if model.target.classes else rows.means
    exposures = np.ones(len(rows.y)) if rows.exposures is None else rows.exposures
    columns = (rows.times, rows.y, predicted, rows.weights, exposures)
    return (TimedRows(*(each[np.isfinite(rows.times)] for each in columns)),)


def _sum(first: Any, second: Any) -> Any:
    """Add two sums, either of which may be None for no rows."""
    return first + second if first and second else first or second


@dataclass(frozen=True)
class TableSums:
    """The sums over a table, or over one partition of it. `weight` and `time` name its columns."""

    source: str
    weight: str | None
    time: str | None
    paths: frozenset[str]  # Those that `source` and the notes may name.
    rows_used: int = 0
    scored: ScoredSums | None = None
    columns: Mapping[str, ColumnSums] = field(default_factory=dict)
    odd: OddRows = field(default_factory=OddRows)
    notes: tuple[Note, ...] = ()

    def __add__(self, other: "TableSums") -> "TableSums":
        names = {**self.columns, **other.columns}
        return replace(
            self,
            rows_used=self.rows_used + other.rows_used,
            scored=_sum(self.scored, other.scored),
            columns={name: _sum(self.columns.get(name), other.columns.get(name)) for name in names},
            odd=self.odd + other.odd,
            notes=self.notes + other.notes,
        )


def sum_table(
    model: TableModel,
    data: Any,
    reading: ReadOptions,
    time: str | None,
    level: float | None,
    progress: Progress,
) -> TableSums:
    """Make the pass where the rows are: here, or on Dask."""
    collection = collection_of(data)
    if not isinstance(collection, Partitioned):
        rows = LabelledRows.opened(model, data, reading, time)
        with progress.stage(STAGE, rows.source.estimated_rows) as advance:
            return _sum_rows(rows, level, advance)
    # Columns that are lacking are refused before any partition is computed.
    LabelledRows.opened(model, collection.header, reading, time)
    executor, frames = collection.executor, collection.partitions(to_polars)
    step = partial(_sum_partition, model, reading, time, level)
    with progress.stage(STAGE, None) as advance:
        sums = executor.merge(step, frames, on_rows=advance, packages=TABLE_PACKAGES)
    notes = _of_partitions(sums.notes, len(frames))
    return replace(sums, source=f"the {executor.name} frame", notes=notes)


def _sum_rows(rows: LabelledRows, level: float | None, advance: Advance) -> TableSums:
    model, odd, notes = rows.predictor.model, OddRows(), list[Note]()
    weight, time = rows.column("weight"), rows.column("time")
    total = empty = TableSums(rows.source.name, weight, time, named_paths(rows.source))
    features = rows.predictor.rows.coding.used
    for batch in rows.batches(odd, notes):
        weighty = batch.only(batch.weights > 0)
        # A score that overflows is reported as undefined.
        with np.errstate(over="ignore", invalid="ignore"):
            total += replace(
                empty,
                rows_used=len(batch.y),
                scored=ScoredSums.of(model, level, weighty) if len(weighty.y) else None,
                columns={
                    each.name: ColumnSums.of(each, batch.cells[each.name]) for each in features
                },
            )
        advance(len(batch.y))
    return replace(total, odd=odd, notes=tuple(notes))


def _sum_partition(
    model: TableModel, reading: ReadOptions, time: str | None, level: float | None, frame: Any
) -> TableSums:
    try:
        return _sum_rows(LabelledRows.opened(model, frame, reading, time), level, lambda _: None)
    except DataError as error:
        raise DataError(f"In one partition: {error}") from error


def _of_partitions(notes: tuple[Note, ...], partitions: int) -> tuple[Note, ...]:
    """Return one note of each kind on each column, and say that it counts one partition's rows."""
    if partitions == 1:
        return notes
    subject = operator.attrgetter("kind", "column")
    counts = Counter(map(subject, notes))
    firsts = {subject(note): note for note in reversed(notes)}
    return tuple(
        replace(
            firsts[key],
            message=f"In {count:,} of {partitions:,} partitions, first: {firsts[key].message}",
        )
        for key, count in counts.items()
    )
