"""The table workflow: learn the columns, take the moments, choose, score, and fit every row."""

from dataclasses import replace
from pathlib import PurePath

from riata._design import Design, Rows, design_of
from riata._model.fitted import Solution, TableModel, Target
from riata._model.intervals import calibrate
from riata._path import Fits, solve_once, solve_path, warn_unconverged
from riata._tables.messages import Note
from riata._workflow.candidates import Entry, Finalist, entries_for
from riata._workflow.collinearity import collinearity_notes
from riata._workflow.explanation import importance_of, leading_paths, plotted_rows, score_notes
from riata._workflow.extents import Watched
from riata._workflow.fold_data import (
    Evidence,
    RowEvidence,
    gather_moments,
    gather_rows,
    merged_extent,
)
from riata._workflow.fold_plan import FoldPlan, fold_column, plan_folds
from riata._workflow.memory import check_rows_fit, prefers_rows
from riata._workflow.model_choice import Contest, contest_by_folds, contest_by_single_rows
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table
from riata._workflow.stability import stability_of
from riata._workflow.targets import targets_to_try

# Cross-validation scores the optimum. A descent that stops further from it than this share of
# the null objective is another model, which those scores would flatter.
NEAR_OPTIMUM = 1e-3


def fit_table(table: Table, options: FitOptions) -> TableModel:
    """Return the model that the options ask for or, where they leave it open, the best."""
    learned = table.learned
    targets = targets_to_try(learned.outcome.target, options)
    plan = plan_folds(learned, options)
    evidence = _gather(table, plan, targets, options)
    design = design_of(evidence.whole)
    entries = entries_for(design, learned.rows_used, targets, options)
    if options.folds == "loo" and isinstance(evidence, RowEvidence) and design.n_rows > 1:
        contest: Contest | None = contest_by_single_rows(table, evidence, design, entries, options)
    else:
        contest = contest_by_folds(table, plan, evidence, entries, options)
    if contest is None:
        return _fitted(table, evidence, design, Finalist(entries[0], 0, None), options)
    chosen = contest.finalists[contest.winner]
    model = _fitted(table, evidence, design, chosen, options)
    null_objective = design.y_scales[chosen.entry.candidate.target] ** 2 / 2
    if options.descends and model.solution.gap > NEAR_OPTIMUM * null_objective:
        return model
    model = replace(
        model, stability=stability_of(learned.coding, evidence, design, contest, options)
    )
    return _validated(model, contest, fold_column(learned), options)


def _gather(
    table: Table, plan: FoldPlan, targets: tuple[Target, ...], options: FitOptions
) -> Evidence:
    if options.descends:
        check_rows_fit(table.learned, "A descent solver", "Leave out --solver", table.on_dask)
    elif options.folds == "loo":
        check_rows_fit(table.learned, "--folds loo", "Give a number of folds", table.on_dask)
    elif not prefers_rows(table.learned, plan.n_parts, table.on_dask, options.alpha == 0):
        return gather_moments(table, plan, targets)
    return gather_rows(table, plan, targets)


def _fitted(
    table: Table, evidence: Evidence, design: Design, chosen: Finalist, options: FitOptions
) -> TableModel:
    """Return the model of every row, at a finalist's alpha."""
    entry, index = chosen.entry, chosen.index
    learned, candidate, weight = table.learned, entry.candidate, table.learned.outcome.weight
    path = chosen.path or solve_path(design, *candidate)
    fit = _final_fit(evidence, design, entry, path, index, options)
    warn_unconverged(fit)
    coefs, scales = fit.coefs[0], design.scales * ~design.constant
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
    importance = importance_of(learned.coding, coefs, scales, evidence)
    opposed = collinearity_notes(learned.coding, design, coefs, importance)
    limits = None
    if entry.target.link.needs_limits:
        limits = Watched.of(learned).limits(merged_extent(evidence), coefs != 0)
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


def _final_fit(
    evidence: Evidence, design: Design, entry: Entry, path: Fits, index: int, options: FitOptions
) -> Fits:
    """Return the fit at the chosen alpha, by the solver that was asked for."""
    candidate = entry.candidate
    if options.solver == "auto":
        return path.row(index)
    settings = replace(
        candidate.settings, solver=options.configured_solver(), random_state=options.seed
    )
    if isinstance(evidence, RowEvidence):
        rows = Rows.checked(evidence.X, evidence.Y[:, candidate.target], evidence.weights)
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
    winner, sample = contest.winner, contest.tally.sample
    return replace(
        model,
        notes=(
            *score_notes(contest.tally, winner, model),
            *contest.notes,
            *model.notes,
            *contest.remarks,
        ),
        validation=contest.validation(column, options),
        calibration=calibrate(model.target.link, sample.actual, sample.predicted[winner]),
        curve=contest.finalists[winner].curve,
        held_out=plotted_rows(sample, winner),
    )
