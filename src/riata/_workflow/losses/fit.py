"""Code the rows once, choose by passes of Newton's method, score, and keep the fit of every row."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from riata._design import design_of
from riata._model.fitted import TableModel, Target
from riata._objective.losses import Cox
from riata._path import Fits
from riata._path.newton import LossProblem
from riata._workflow.attempt import Attempt
from riata._workflow.candidates import Finalist
from riata._workflow.findings.assembly import is_the_scored_model, model_of, validated
from riata._workflow.findings.purification import purified
from riata._workflow.findings.stability import stability_of
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.losses.halves import kept_by_halves, residual_variance
from riata._workflow.losses.hazards import with_hazards
from riata._workflow.losses.model_choice import LossSearch
from riata._workflow.losses.rows import table_rows
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table


@contextmanager
def attempt_by_newton(
    plan: FoldPlan, target: Target, options: FitOptions, table: Table
) -> Iterator[Attempt]:
    with table_rows(table, plan, target, options) as rows:
        data, design = rows.data, design_of(rows.data.whole)
        search = LossSearch(rows, design, target, options)
        entries, loss = search.entries(), search.whole.loss
        contest = search.contest(entries)
        chosen = contest.finalists[contest.winner] if contest else Finalist(entries[0])
        if chosen.path is None:
            chosen = replace(chosen, path=search.whole.solve(*chosen.entry.candidate[:2])[0])

        def finished() -> TableModel:
            fit = search.centred(_final_fit(search.whole, chosen, options))
            model = model_of(table, data, design, chosen, fit, options)
            if isinstance(loss, Cox):
                assert rows.rows is not None
                model = with_hazards(model, loss, rows.rows)
            if contest is not None and is_the_scored_model(fit, options):
                halves = partial(kept_by_halves, rows, loss)
                noise = partial(residual_variance, rows, loss)
                with search.stage("Refitting on halves"):
                    stability = stability_of(model, data, design, contest, options, halves, noise)
                model = validated(
                    replace(model, stability=stability), table.learned, contest, options
                )
            return purified(model, table.learned, data, design, options)

        yield Attempt(table, design, contest, chosen, finished)


def _final_fit(problem: LossProblem, chosen: Finalist, options: FitOptions) -> Fits:
    """Return the fit at the chosen alpha, by the solver that was asked for."""
    assert chosen.path is not None
    fit = chosen.path.row(chosen.index)
    if options.descends:
        settings = replace(
            chosen.entry.candidate.settings,
            solver=options.configured_solver(),
            random_state=options.seed,
        )
        (fit,) = problem.solve(settings, fit.alphas)
    if options.descends or np.isfinite(fit.gaps[0]):
        return fit
    # Under separation there is no optimum. But no loss is below 0, and the fit beats the null one.
    return replace(fit, gaps=np.array([problem.null_objective]))
