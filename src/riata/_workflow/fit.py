"""The table workflow: learn the columns, take the moments, choose, score, and fit every row."""

from dataclasses import replace

from riata._design import Design, design_of
from riata._model.fitted import TableModel
from riata._path import Fits, solve_once, solve_path
from riata._workflow.candidates import Entry, Finalist, entries_for, targets_to_try
from riata._workflow.findings.assembly import is_the_scored_model, model_of, validated
from riata._workflow.findings.stability import stability_of
from riata._workflow.fold_data import gather
from riata._workflow.fold_plan import plan_folds
from riata._workflow.model_choice import hold_contest
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table


def fit_table(table: Table, options: FitOptions) -> TableModel:
    """Return the model that the options ask for or, where they leave it open, the best."""
    learned = table.learned
    options.check_for(learned.loss, learned.outcome.offset is not None)
    targets = targets_to_try(learned, options)
    if learned.loss != "squared":
        from riata._workflow.losses.fit import fit_by_newton  # Squared loss need not import it.

        return fit_by_newton(table, targets[0], options)
    plan = plan_folds(learned, options)
    data = gather(table, plan, targets, options)
    design, mean = design_of(data.whole), float(data.part_sums.sum() / data.part_weights.sum())
    targets = tuple(replace(target, baseline=(mean,)) for target in targets)
    entries = entries_for(design, learned, targets, options)
    contest = hold_contest(table, plan, data, design, entries, options)
    chosen = contest.finalists[contest.winner] if contest else Finalist(entries[0])
    path = chosen.path or solve_path(design, *chosen.entry.candidate)
    fit = _final_fit(design, chosen.entry, path, chosen.index, options)
    model = model_of(table, data, design, replace(chosen, path=path), fit, options)
    if contest is None or not is_the_scored_model(fit, options):
        return model
    stability = stability_of(
        model, data, design, contest, options, data.kept_by_halves, _least_error
    )
    return validated(replace(model, stability=stability), learned, contest, options)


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
