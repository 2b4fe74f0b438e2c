"""A chosen fit, and all that is known of it, as a `TableModel`."""

from dataclasses import replace

import numpy as np

from riata._design import Design
from riata._model.fitted import Linear, Solution, TableModel
from riata._model.folders import file_name, named_paths, notes_without_folders
from riata._model.intervals import calibrate
from riata._path import Fits, warn_unconverged
from riata._response.families import Kind
from riata._tables.codings import TableCoding
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.messages import Note, counted
from riata._workflow.candidates import Finalist, targets_to_try
from riata._workflow.constraints import direction_notes, separation_note
from riata._workflow.contest import Contest
from riata._workflow.extents import Watched
from riata._workflow.findings.collinearity import collinearity_notes
from riata._workflow.findings.explanation import (
    importance_of,
    leading_paths,
    main_contrast,
    plotted_rows,
    score_notes,
)
from riata._workflow.findings.shared_terms import shared_term_notes
from riata._workflow.flexible.hint import BendCheck
from riata._workflow.fold_data import FoldData
from riata._workflow.fold_plan import fold_column
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table

# Cross-validation scores the optimum. A descent that stops further from it than this share of
# the null objective is another model, which those scores would flatter.
NEAR_OPTIMUM = 1e-3


def is_the_scored_model(fit: Fits, options: FitOptions) -> bool:
    return not (options.descends and fit.relative_gaps[0] > NEAR_OPTIMUM)


def model_of(
    table: Table, data: FoldData, design: Design, chosen: Finalist, fit: Fits, options: FitOptions
) -> TableModel:
    """Return the model of `fit`, the one fit to every row at the alpha of a finalist."""
    warn_unconverged(fit)
    learned, target, weight = table.learned, chosen.entry.target, table.learned.outcome.weight
    coding, scales = learned.coding, np.where(design.constant, 0.0, design.scales)
    coefs = fit.coefs.reshape(-1, len(scales))
    solution, importance = (
        _solution(chosen, fit, options),
        importance_of(coding, coefs, scales, data),
    )
    notes = [
        *learned.notes,
        *_convergence_notes(coding, fit, options),
        *direction_notes(coding, coefs, options),
        *_whole_column_notes(learned, chosen, options),
    ]
    if not coding.is_flexible:  # Those effects are compared once they have been purified.
        contrast = main_contrast(coefs, scales)
        notes += collinearity_notes(coding, design, contrast, importance)
        if options.whole_columns:
            notes += shared_term_notes(coding, design, contrast)
    limits = None
    if target.link.needs_limits:
        limits = Watched.of(learned).limits(data.extent(), coefs)
    model = TableModel(
        source=file_name(table.source.name),
        target=target,
        weight=weight.name if weight else None,
        rows_used=learned.rows_used,
        rows_dropped=learned.rows_dropped,
        coding=coding,
        solution=solution,
        scales=tuple(scales.tolist()),
        importance=importance,
        notes=notes_without_folders(notes, named_paths(table.source)),
        limits=limits,
        outcome=learned.outcome,
    )
    assert chosen.path is not None
    return replace(model, path=leading_paths(model, data, chosen.path, chosen.index))


def _solution(chosen: Finalist, fit: Fits, options: FitOptions) -> Solution:
    intercepts, coefs = np.ravel(fit.intercepts).tolist(), fit.coefs.reshape(-1, fit.n_columns)
    outputs = tuple(map(Linear, intercepts, map(tuple, coefs.tolist())))
    own, by_class = (outputs[0], ()) if len(outputs) == 1 else (Linear(0.0, ()), outputs)
    return Solution(
        penalty=chosen.entry.penalty,
        alpha=chosen.alpha,
        l1_ratio=chosen.entry.candidate.settings.penalty.l1_ratio,
        standardize=bool(options.standardize),
        solver=fit.solver,
        converged=bool(fit.converged[0]),
        gap=float(fit.gaps[0]),
        intercept=own.intercept,
        coefficients=own.coefficients,
        adaptive=bool(options.adaptive),
        relaxation=chosen.relaxation,
        by_class=by_class,
        forced=options.force,
        increasing=options.increasing,
        decreasing=options.decreasing,
        whole_columns=bool(options.whole_columns),
    )


def _convergence_notes(coding: TableCoding, fit: Fits, options: FitOptions) -> list[Note]:
    if fit.converged[0]:
        return []
    if np.isinf(fit.relative_gaps[0]) and (options.force or options.alpha == 0):
        return [separation_note(coding, fit.coefs.reshape(-1, fit.n_columns), options)]
    message = (
        f"The {fit.solver} solver stopped short of the optimum, with a duality gap of "
        f"{fit.gaps[0]:.3g}. The coefficients are approximate."
    )
    return [Note("convergence", None, message)]


def _whole_column_notes(learned: LearnedTable, chosen: Finalist, options: FitOptions) -> list[Note]:
    """Say that the other penalties were not tried, and how to get a shorter list of columns."""
    if not options.whole_columns or chosen.curve is None:
        return []

    def count_at(index: int) -> int:
        assert chosen.path is not None
        coefs = chosen.path.row(index).coefs
        return sum(bool(coefs[..., terms].any()) for terms in learned.coding.slices.values())

    sentences = []
    if options.penalty is None and options.l1_ratio is None:
        sentences.append(
            "Only the group lasso was tried. To keep correlated columns together, try --penalty "
            "elastic-net."
        )
    if 0 < (fewest := count_at(chosen.curve.index("1se"))) < count_at(chosen.index):
        flags = "--rule 1se"
        if len(targets_to_try(learned, options)) > 1:  # That rule may choose another scale.
            flags += f" --transform {chosen.entry.target.transform}"
        sentences.append(
            f"A fit of {counted(fewest, 'column')} is within one standard error of this one: for "
            f"a shorter list, use {flags}."
        )
    return [Note("penalty", None, " ".join(sentences))] if sentences else []


def validated(
    model: TableModel, learned: LearnedTable, contest: Contest, options: FitOptions
) -> TableModel:
    """Return the model with all that its held-out rows say of it."""
    winner, sample = contest.winner, contest.held_out.sample
    offsets = sample.offsets if learned.outcome.exposure or learned.outcome.offset else None
    check, probes = BendCheck.of(learned, options), contest.held_out.probes
    bends = check.notes(probes, learned.coding, model.target, winner)
    return replace(
        model,
        notes=(
            *(note for note in model.notes if note.kind == "loss"),
            *score_notes(contest.errors, winner, model),
            *contest.notes,
            *bends,
            *(note for note in model.notes if note.kind != "loss"),
            *contest.remarks,
        ),
        validation=contest.validation(fold_column(learned), options),
        calibration=calibrate(model.target, sample.actual, sample.predicted[winner], offsets),
        curve=contest.finalists[winner].curve,
        held_out=plotted_rows(sample, winner) if model.target.family.kind is Kind.NUMBER else None,
    )
