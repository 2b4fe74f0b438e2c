"""The table workflow: learn the columns, take the moments, choose, score, and fit every row."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np

from riata._design import Design, design_of
from riata._model.fitted import Solution, TableModel
from riata._model.intervals import calibrate
from riata._path import Fits, solve_once, solve_path, warn_unconverged
from riata._tables.messages import Note
from riata._workflow.candidates import Entry, Finalist, entries_for, targets_to_try
from riata._workflow.collinearity import collinearity_notes
from riata._workflow.explanation import importance_of, leading_paths, plotted_rows, score_notes
from riata._workflow.extents import Watched
from riata._workflow.fold_data import FoldData, gather
from riata._workflow.fold_plan import fold_column, plan_folds
from riata._workflow.model_choice import Contest, hold_contest
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table
from riata._workflow.stability import stability_of

# Cross-validation scores the optimum. A descent that stops further from it than this share of
# the null objective is another model, which those scores would flatter.
NEAR_OPTIMUM = 1e-3


def fit_table(table: Table, options: FitOptions) -> TableModel:
    """Return the model that the options ask for or, where they leave it open, the best."""
    learned = table.learned
    targets = targets_to_try(learned.outcome.target, options)
    plan = plan_folds(learned, options)
    data = gather(table, plan, targets, options)
    design = design_of(data.whole)
    entries = entries_for(design, learned.rows_used, targets, options)
    contest = hold_contest(table, plan, data, design, entries, options)
    if contest is None:
        return _fitted(table, data, design, Finalist(entries[0]), options)
    chosen = contest.finalists[contest.winner]
    model = _fitted(table, data, design, chosen, options)
    null_objective = design.y_scales[chosen.entry.candidate.target] ** 2 / 2
    if options.descends and model.solution.gap > NEAR_OPTIMUM * null_objective:
        return model
    model = replace(model, stability=stability_of(learned.coding, data, design, contest, options))
    return _validated(model, contest, fold_column(learned), options)


def _fitted(
    table: Table, data: FoldData, design: Design, chosen: Finalist, options: FitOptions
) -> TableModel:
    """Return the model of every row, at a finalist's alpha."""
    entry, index = chosen.entry, chosen.index
    learned, candidate, weight = table.learned, entry.candidate, table.learned.outcome.weight
    path = chosen.path or solve_path(design, *candidate)
    fit = _final_fit(design, entry, path, index, options)
    warn_unconverged(fit)
    coefs, scales = fit.coefs[0], np.where(design.constant, 0.0, design.scales)
    solution = Solution(
        penalty=entry.penalty,
        alpha=float(candidate.alphas[index]),
        l1_ratio=candidate.settings.penalty.l1_ratio,
        standardize=bool(options.standardize),
        solver=fit.solver,
        converged=bool(fit.converged[0]),
        gap=float(fit.gaps[0]),
        intercept=float(fit.intercepts[0]),
        coefficients=tuple(coefs.tolist()),
        adaptive=bool(options.adaptive),
        relaxation=chosen.relaxation,
    )
    importance = importance_of(learned.coding, coefs, scales, data)
    opposed = collinearity_notes(learned.coding, design, coefs, importance)
    limits = None
    if entry.target.link.needs_limits:
        limits = Watched.of(learned).limits(data.extent(), coefs != 0)
    return TableModel(
        source=PurePath(table.source.name).name or table.source.name,  # Folders are private.
        target=entry.target,
        weight=weight.name if weight else None,
        rows_used=learned.rows_used,
        rows_dropped=learned.rows_dropped,
        coding=learned.coding,
        solution=solution,
        scales=tuple(scales.tolist()),
        importance=importance,
        notes=(*learned.notes, *_convergence_notes(solution), *opposed),
        limits=limits,
        path=leading_paths(learned.coding, path, index, scales),
    )


def _final_fit(design: Design, entry: Entry, path: Fits, index: int, options: FitOptions) -> Fits:
    """Return the fit at the chosen alpha, by the solver that was asked for."""
    candidate = entry.candidate
    if options.solver == "auto":
        return path.row(index)
    settings = replace(
        candidate.settings, solver=options.configured_solver(), random_state=options.seed
    )
    if design.rows:
        rows = replace(design.rows, y=design.rows.y[:, [candidate.target]])
        return solve_once(design_of(rows), settings, float(candidate.alphas[index]))
    return solve_path(design, settings, candidate.alphas[[index]], candidate.target)


def _convergence_notes(solution: Solution) -> list[Note]:
    if solution.converged:
        return []
    message = (
        f"The {solution.solver} solver stopped short of the optimum, with a duality gap of "
        f"{solution.gap:.3g}. The coefficients are approximate."
    )
    return [Note("convergence", None, message)]


def _validated(
    model: TableModel, contest: Contest, column: str | None, options: FitOptions
) -> TableModel:
    """Return the model with all that its held-out rows say of it."""
    winner, sample = contest.winner, contest.errors.sample
    return replace(
        model,
        notes=(
            *score_notes(contest.errors, winner, model),
            *contest.notes,
            *model.notes,
            *contest.remarks,
        ),
        validation=contest.validation(column, options),
        calibration=calibrate(model.target, sample.actual, sample.predicted[winner]),
        curve=contest.finalists[winner].curve,
        held_out=plotted_rows(sample, winner),
    )
