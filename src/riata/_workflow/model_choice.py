"""Choosing under squared loss: the search picks each entry's alpha, and their errors the entry.

Entries of different links are compared in the target's own units.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from riata._design import Design, design_of
from riata._model.limits import Limiter
from riata._path import Fits, solve_path
from riata._runtime.arrays import Floats
from riata._selection.leave_one_out.single_rows import ByLeverage
from riata._selection.race import SCOUTS
from riata._selection.refinement import Refinement
from riata._selection.search import search
from riata._tables.messages import Note, counted
from riata._workflow.candidates import Entry, Finalist
from riata._workflow.contest import Contest
from riata._workflow.extents import Watched
from riata._workflow.fold_data import FoldData, RowData
from riata._workflow.fold_plan import FoldPlan, no_folds_error
from riata._workflow.held_out_errors import (
    Judge,
    PartFits,
    score_parts,
    score_single_rows,
)
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table

# With fewer terms or folds than these, the whole search is quick, and nothing is dropped from it.
FEWEST_RACED_TERMS = 500
FEWEST_RACED_FOLDS = 5
# A limit matters to the score only in the worst rows, and each costs leave-one-out a refit.
MOST_LIMITED_ROWS = 20


def hold_contest(
    table: Table,
    plan: FoldPlan,
    data: FoldData,
    design: Design,
    entries: list[Entry],
    options: FitOptions,
) -> Contest | None:
    """Score the entries on held-out rows. With too few for that, a given alpha still has a fit."""
    if options.folds == "loo" and design.n_rows > 1:
        assert isinstance(data, RowData)
        return _by_single_rows(table, data, design, entries, options)
    if plan.splits(data.part_weights):
        return _by_folds(table, plan, data, entries, options)
    if options.alpha is None:
        raise no_folds_error(table.learned)
    return None


def _by_folds(
    table: Table, plan: FoldPlan, data: FoldData, entries: list[Entry], options: FitOptions
) -> Contest:
    folds, learned = data.folds(plan.splits(data.part_weights)), table.learned
    # Two groups or two periods say too little of the others, and so may a few heavy rows.
    racing = (
        plan.scheme == "shuffled"
        and learned.outcome.weight is None
        and len(learned.coding.terms) >= FEWEST_RACED_TERMS
        and len(folds) >= FEWEST_RACED_FOLDS
    )
    refines = options.relax or options.adaptive
    finalists: list[Finalist] = []
    fits: list[list[Fits]] = []
    with table.progress.stage("Cross-validating", len(entries) * len(folds), "paths") as advance:
        for choice in search(
            folds,
            [entry.candidate for entry in entries],
            refinement=Refinement(options.relax, options.adaptive) if refines else None,
            racing=racing,
            keep_fits=True,
            on_path=partial(advance, 1),
        ):
            finalist = Finalist.of(entries[choice.place], choice, options.rule)
            finalists.append(finalist)
            paths = choice.trial.fold_paths
            fits.append([paths[fold].row(finalist.index) for fold in sorted(paths)])
    judge = Judge.of(learned, finalists, options)
    errors = score_parts(table, plan, judge, _fits_by_part(table, plan, data, judge, fits))
    remarks = _race_notes(entries, finalists) if racing else ()
    return Contest(finalists, errors, plan.scheme, len(folds), remarks=remarks)


def _fits_by_part(
    table: Table, plan: FoldPlan, data: FoldData, judge: Judge, fits: Sequence[Sequence[Fits]]
) -> dict[int, PartFits]:
    """Take each finalist's fit to each training set. Its mean and limits come from there too."""
    weights, sums = data.part_weights, data.part_sums
    limited = np.flatnonzero([link.needs_limits for link in judge.links])
    watched, terms = Watched.of(table.learned), table.learned.coding.terms
    by_part = {}
    for fold, (train, (part,)) in enumerate(plan.splits(weights)):
        mean = sums[train].sum() / weights[train].sum()
        by_part[part] = own = PartFits.of([finalist[fold] for finalist in fits], np.array([mean]))
        if len(limited):
            coefs, intercepts = own.coefs[limited, 0], own.intercepts[limited, 0]
            limits = watched.limits(data.extent(train), coefs)
            limiter = Limiter(limits, terms, coefs, intercepts)
            by_part[part] = replace(own, limited=limited, limiter=limiter)
    return by_part


def _race_notes(entries: list[Entry], finalists: Sequence[Finalist]) -> tuple[Note, ...]:
    """Say what the race left out of the later folds."""
    ran = {(each.entry.penalty, each.entry.target): each.entry for each in finalists}
    dropped, skipped = [], 0
    for entry in entries:
        if finished := ran.get((entry.penalty, entry.target)):
            skipped += len(entry.candidate.alphas) - len(finished.candidate.alphas)
        else:
            dropped.append(entry.penalty + entry.target.link.mention(" on the {}"))
    if skipped:
        dropped.append(counted(skipped, "small alpha"))
    if not dropped:
        return ()
    message = f"These had clearly lost after {SCOUTS} folds, and were tried no further: "
    return (Note("search", None, message + ", ".join(dropped) + "."),)


def _by_single_rows(
    table: Table, rows: RowData, design: Design, entries: list[Entry], options: FitOptions
) -> Contest:
    """Score the entries by leave-one-out, which needs one path each and no further pass."""
    finalists, linear, notes = [], [], []
    candidates = [entry.candidate for entry in entries]
    with table.progress.stage("Leaving one out", len(entries), "paths") as advance:
        for choice in search(ByLeverage(design), candidates, keep_fits=True):
            advance(1)
            entry, trial = entries[choice.place], choice.trial
            assert trial.residuals is not None
            finalist = Finalist.of(entry, choice, options.rule)
            finalists.append(finalist)
            linear.append(rows.Y[:, entry.candidate.target] - trial.residuals[finalist.index])
            if entry.target.link.needs_limits:
                _limit_worst_rows(linear[-1], rows, finalist, table.learned.coding.terms)
            if trial.warning:
                notes.append(Note("leave-one-out", None, trial.warning))
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    offsets = 0.0 if rows.offsets is None else rows.offsets
    mean = np.average(rows.y - offsets, weights=weights)
    means_of_others = mean - weights * (rows.y - offsets - mean) / (weights.sum() - weights)
    values = np.array([*linear, means_of_others])[:, None] + offsets
    errors = score_single_rows(rows, Judge.of(table.learned, finalists, options), values)
    return Contest(finalists, errors, "leave-one-out", design.n_rows, tuple(notes[:1]))


def _limit_worst_rows(
    linear: Floats, rows: RowData, finalist: Finalist, terms: Sequence[str]
) -> None:
    """Refit without each badly predicted row that a limit may act on, and apply that fit's limits.

    Leave-one-out gives a row's prediction, but not the coefficients that limits need.
    """
    assert finalist.path is not None
    settings, alphas, target = finalist.entry.candidate
    coefs, alpha = finalist.path.coefs[finalist.index], alphas[[finalist.index]]
    errors = np.abs(finalist.entry.target.link.inverse(linear) - rows.y)
    errors *= 1.0 if rows.weights is None else np.sqrt(rows.weights)
    for row in np.argsort(-errors, kind="stable")[:MOST_LIMITED_ROWS]:
        others = np.arange(len(linear)) != row
        X, extent = rows.X[[row]], rows.extent_of(others)
        limits = rows.watched.limits(extent, coefs[None])
        is_far_off = abs(linear[row] - rows.Y[row, target]) > limits.linear_leeway
        if is_far_off or Limiter(limits, terms, coefs[None], np.zeros(1)).apply(X).wild.any():
            fit = solve_path(design_of(rows.whole.where(others)), settings, alpha, target, coefs)
            limits = rows.watched.limits(extent, fit.coefs)
            linear[row] = Limiter(limits, terms, fit.coefs, fit.intercepts).apply(X).linear.item()
