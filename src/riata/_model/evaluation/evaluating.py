"""From a model and a labelled table to an `Evaluation`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from riata._executors import collection_of
from riata._model.assessment import Diagnostics, Evaluation, Latest
from riata._model.evaluation import scores as judging
from riata._model.evaluation.coverage import coverage_level
from riata._model.evaluation.drift import find_drift
from riata._model.evaluation.latest import compare_with_latest, latest_notes
from riata._model.evaluation.old_models import completed
from riata._model.evaluation.row_notes import dropped_rows, row_notes, weight_notes
from riata._model.evaluation.sums import ScoredSums, TableSums, sum_table
from riata._model.fitted import TableModel
from riata._model.folders import file_name, named_paths, notes_without_folders, without_folders
from riata._model.scoring.errors import BASELINE
from riata._response.families import Kind
from riata._runtime.errors import OptionError
from riata._runtime.progress import Progress
from riata._tables.messages import DataError, Note, counted, quoted
from riata._tables.read.pieces import ReadOptions, readable
from riata._tables.read.source import Source, open_source


def check_test_table(data: Any, reading: ReadOptions, needed: Iterable[str]) -> Any:
    """Refuse a table that cannot be opened or lacks a `needed` column, before a long fit.

    Return what to give `evaluate` in its place, since a stream can be opened only once.
    """
    collection = collection_of(data)
    source = open_source(readable(collection.header), reading)
    for name in needed:
        source.find(name)
    return source if collection.is_here else data


def evaluate(
    model: TableModel,
    data: Any,
    reading: ReadOptions,
    *,
    time: str | None = None,
    interval: float | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score a model on the rows of `data` that have its target, in one pass.

    `time` names the column by which to find the target's latest value, by default that of the fit.
    `interval` is the level whose coverage is counted.
    """
    if time is not None and model.target.family.kind is Kind.SURVIVAL:
        raise OptionError("A Cox model has no latest value to repeat. Leave out --time.")
    level = coverage_level(model, interval)
    model, assumed = completed(model)
    try:
        sums = sum_table(model, data, reading, time, level, progress or Progress(None))
        return _evaluation(model, sums, assumed)
    except DataError as error:
        if not isinstance(data, Source):
            raise
        # This is the table from `check_test_table`, whose error a fit keeps as a note.
        raise DataError(without_folders(str(error), named_paths(data))) from error


def _evaluation(model: TableModel, sums: TableSums, assumed: list[Note]) -> Evaluation:
    """Return the evaluation with all its notes, or refuse a table that cannot be scored."""
    about_rows = row_notes(model, sums) + weight_notes(model, sums)
    if sums.scored is None:
        on_target = [note for note in sums.notes if note.column == model.target.name]
        causes = " ".join(note.message for note in (*on_target, *about_rows))
        cause = "Every weight is 0." if sums.rows_used else causes
        raise DataError(f"{sums.source} has no row that can be scored. {cause}".strip())
    with np.errstate(over="ignore", invalid="ignore"):
        evaluation = _judged(model, sums, sums.scored)
    notes = (*evaluation.notes, *about_rows, *assumed, *sums.notes)
    return replace(evaluation, notes=notes_without_folders(notes, sums.paths))


def _judged(model: TableModel, sums: TableSums, scored: ScoredSums) -> Evaluation:
    """Return the evaluation, with the notes on its scores."""
    target, rows, varies = model.target, scored.rows, scored.low < scored.high
    scores, baseline = (
        judging.defined(target, scored.errors.scores(predictor), varies)
        for predictor in (0, BASELINE)
    )
    cases = min(scored.cases, rows - scored.cases) if target.classes else scored.cases
    coverage = scored.coverage.coverage() if scored.coverage else None
    latest, about_latest = _latest(model, sums, scored)
    notes = [
        *judging.worse_notes(model, scores, scored.losses, rows, cases),
        *judging.baseline_notes(target, scores, baseline, rows),
        *about_latest,
        *(judging.coverage_notes(model, coverage, rows) if coverage else ()),
        *judging.doubt_notes(target, scores, rows, cases, varies),
    ]
    return Evaluation(
        source=file_name(sums.source),
        rows_used=sums.rows_used,
        rows_dropped=dropped_rows(sums.odd),
        scores=scores,
        baseline=baseline,
        notes=tuple(notes),
        diagnostics=_diagnostics(scored),
        cv=model.validation.scores if model.validation else None,
        weight=sums.weight,
        classes=target.classes,
        coverage=coverage,
        drift=find_drift(model, sums.columns),
        latest=latest,
    )


def _diagnostics(scored: ScoredSums) -> Diagnostics | None:
    if scored.by_prediction is None:
        return scored.errors.diagnostics(0)
    is_finite = np.isfinite(scored.by_prediction.sums.sum())
    return Diagnostics(tenths=scored.by_prediction.tenths()) if is_finite else None


def _latest(
    model: TableModel, sums: TableSums, scored: ScoredSums
) -> tuple[Latest | None, list[Note]]:
    """Return the comparison with the latest value, or why a model of a series has none."""
    validation = model.validation
    trained = validation.column if validation and validation.scheme == "forward" else None
    column = sums.time or trained
    if column is None or model.target.family.kind is Kind.SURVIVAL:
        return None, []
    latest = compare_with_latest(model.target, column, scored.timed) if sums.time else None
    if latest is None:
        cause = "has fewer than two different times" if sums.time else "was not found (see --time)"
        message = (
            f"The model was not compared with the latest value, since {quoted(column)} {cause}."
        )
        return None, [Note("latest", column, message)]
    notes = latest_notes(model.target, latest)
    if untimed := scored.rows - sum(len(run.times) for run in scored.timed):
        message = (
            f"The comparison with the latest value leaves out {counted(untimed, 'row')} in which"
            f" {quoted(column)} is missing or unreadable."
        )
        notes.append(Note("latest", column, message))
    return latest, notes
