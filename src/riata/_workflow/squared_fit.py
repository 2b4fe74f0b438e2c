"""Squared loss on one coding of a table: take the moments, choose, score, and fit every row."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from riata._design import Design, design_of
from riata._model.fitted import TableModel, Target
from riata._path import Fits, solve_once, solve_path
from riata._workflow.attempt import Attempt
from riata._workflow.candidates import Entry, Finalist, entries_for
from riata._workflow.findings.assembly import is_the_scored_model, model_of, validated
from riata._workflow.findings.purification import purified
from riata._workflow.findings.stability import stability_of
from riata._workflow.fold_data import gather
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.model_choice import hold_contest
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table
from riata._workflow.stored_batches import in_memory, is_worth_storing


@contextmanager
def attempt_by_moments(
    plan: FoldPlan, targets: tuple[Target, ...], options: FitOptions, table: Table
) -> Iterator[Attempt]:
    if is_worth_storing(table):
        table = in_memory(table)
    learned, data = table.learned, gather(table, plan, targets, options)
    design, mean = design_of(data.whole), float(data.part_sums.sum() / data.part_weights.sum())
    targets = tuple(replace(target, baseline=(mean,)) for target in targets)
    barred = table.barred_in(plan.splits(data.part_weights))
    entries = entries_for(design, learned, targets, options, barred)
    contest = hold_contest(table, plan, data, design, entries, options)
    chosen = contest.finalists[contest.winner] if contest else Finalist(entries[0])
    path = chosen.path or solve_path(design, *chosen.entry.candidate)
    chosen = replace(chosen, path=path)

    def finished() -> TableModel:
        fit = _final_fit(design, chosen.entry, path, chosen.index, options)
        model = model_of(table, data, design, chosen, fit, options)
        if contest is not None and is_the_scored_model(fit, options):
            halves = data.kept_by_halves
            stability = stability_of(model, data, design, contest, options, halves, _least_error)
            model = validated(replace(model, stability=stability), learned, contest, options)
        return purified(model, learned, data, design, options)

    yield Attempt(table, design, contest, chosen, finished)


def _least_error(finalist: Finalist) -> float:
    assert finalist.curve is not None
    return min(finalist.curve.mean)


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
