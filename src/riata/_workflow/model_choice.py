"""Choosing among the finalists by their held-out error in the target's own units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riata._design import Design, design_of
from riata._model.fitted import Contender, Validation
from riata._model.limits import Limiter
from riata._path import solve_path
from riata._runtime.arrays import Floats
from riata._selection.race import SCOUTS
from riata._tables.messages import Note, counted
from riata._workflow.candidates import Entry, Finalist, error_curve, finalists_of
from riata._workflow.fold_data import Evidence, RowEvidence
from riata._workflow.fold_plan import FoldPlan, no_folds_error
from riata._workflow.held_out_errors import Judge, Tally, score_finalists
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table

# Errors this close differ by rounding, which must not let the batch size pick the model.
TIED = 1e-9
# With fewer terms or folds than these, the whole search is quick, and nothing is dropped from it.
FEWEST_RACED_TERMS = 500
FEWEST_RACED_FOLDS = 5
# A limit matters to the score only in the worst rows, and each costs leave-one-out a refit.
MOST_LIMITED_ROWS = 20


@dataclass(frozen=True)
class Contest:
    """The finalists, and their errors on held-out rows."""

    finalists: Sequence[Finalist]
    tally: Tally
    scheme: str
    folds: int
    notes: tuple[Note, ...] = ()  # Warnings about the scores.
    remarks: tuple[Note, ...] = ()  # Lesser notes, on how the search went.

    @property
    def winner(self) -> int:
        """The first finalist with the least error, to within rounding."""
        *errors, baseline = self.tally.squared.sum(axis=1)
        return int(np.argmax(np.array(errors) <= min(errors) + TIED * baseline))

    def validation(self, column: str | None, options: FitOptions) -> Validation:
        contenders = tuple(
            Contender(
                finalist.entry.penalty,
                finalist.entry.candidate.settings.penalty.l1_ratio,
                finalist.entry.target.transform,
                finalist.alpha,
                self.tally.scores(number),
            )
            for number, finalist in enumerate(self.finalists)
        )
        scores, baseline = self.tally.scores(self.winner), self.tally.scores(-1)
        seed, rule = int(options.seed), options.rule
        return Validation(self.scheme, column, self.folds, seed, rule, scores, baseline, contenders)


def contest_by_folds(
    table: Table, plan: FoldPlan, evidence: Evidence, entries: list[Entry], options: FitOptions
) -> Contest | None:
    """Cross-validate the entries. With too few rows for that, a given alpha still has a fit."""
    splits = plan.splits(evidence.part_weights)
    if not splits:
        if options.alpha is None:
            raise no_folds_error(table.learned)
        return None
    # Two groups or two periods say too little of the others, and so may a few heavy rows.
    raced = (
        plan.scheme == "shuffled"
        and table.learned.outcome.weight is None
        and len(table.learned.coding.terms) >= FEWEST_RACED_TERMS
        and len(splits) >= FEWEST_RACED_FOLDS
    )
    race_rows = table.learned.rows_used / len(splits) if raced else None
    chosen = finalists_of(entries, evidence.folds(splits), options, table.progress, race_rows)
    finalists, fits = zip(*chosen, strict=True)
    judge = Judge.of(table.learned, finalists, plan.seed)
    tally = score_finalists(table, plan, evidence, judge, fits)
    notes = _race_notes(entries, finalists) if raced else ()
    return Contest(finalists, tally, plan.scheme, len(splits), remarks=notes)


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


def contest_by_single_rows(
    table: Table, rows: RowEvidence, design: Design, entries: list[Entry], options: FitOptions
) -> Contest:
    """Score the entries by leave-one-out, which needs one path each and no further pass."""
    from riata._selection.leave_one_out.approximate import leave_one_out

    finalists, linear, notes = [], [], []
    with table.progress.stage("Leaving one out", len(entries), "paths") as advance:
        for entry in entries:
            left_out = leave_one_out(design, entry.candidate, keep_residuals=True)
            assert left_out.residuals is not None
            index = left_out.curve.index(options.rule)
            finalists.append(Finalist(entry, index, error_curve(left_out.curve), left_out.path))
            linear.append(rows.Y[:, entry.candidate.target] - left_out.residuals[index])
            if entry.target.link.needs_limits:
                _limit_worst_rows(linear[-1], rows, finalists[-1], table.learned.coding.terms)
            notes += [Note("leave-one-out", None, left_out.warning)] if left_out.warning else []
            advance(1)
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    mean = np.average(rows.y, weights=weights)
    means_of_others = mean - weights * (rows.y - mean) / (weights.sum() - weights)
    values = np.array([*linear, means_of_others])
    judge = Judge.of(table.learned, finalists, options.seed)
    # The parts serve only to tell how much the gain over the baseline varies.
    parts = (np.flatnonzero(rows.parts == part) for part in np.unique(rows.parts))
    tally = Tally.side_by_side([judge.tally(values[:, i], rows.y[i], weights[i], i) for i in parts])
    return Contest(finalists, tally, "leave-one-out", design.n_rows, tuple(notes[:1]))


def _limit_worst_rows(
    linear: Floats, rows: RowEvidence, finalist: Finalist, terms: Sequence[str]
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
        limits = rows.watched.limits(extent, coefs != 0)
        is_far_off = abs(linear[row] - rows.Y[row, target]) > math.log(limits.leeway)
        if is_far_off or Limiter(limits, terms, coefs[None], np.zeros(1)).apply(X).wild.any():
            fit = solve_path(design_of(rows.whole.where(others)), settings, alpha, target, coefs)
            limits = rows.watched.limits(extent, fit.coefs[0] != 0)
            linear[row] = Limiter(limits, terms, fit.coefs, fit.intercepts).apply(X).linear.item()
