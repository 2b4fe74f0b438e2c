"""A fit with the curves and pairs that were named, and any that `--flexible` finds."""

from dataclasses import replace

from riata._model.fitted import TableModel
from riata._tables.messages import Note, quoted, typed_flag
from riata._workflow.attempt import Attempting, only_model
from riata._workflow.findings.spreads import with_spreads
from riata._workflow.flexible.additions import Additions
from riata._workflow.flexible.asked import asked_for
from riata._workflow.flexible.sample import sample_rows
from riata._workflow.flexible.search import best_flexible_model
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table


def fit_flexibly(
    table: Table, plan: FoldPlan, attempting: Attempting, options: FitOptions
) -> TableModel:
    sample, sets = sample_rows(table, plan), plan.training_sets()
    maker = Additions(table.learned, sample, options)
    choices = asked_for(table.learned, maker, options, len(sets))
    if options.flexible:
        model, choices = best_flexible_model(
            table, choices, sample, sets, maker, attempting, options
        )
    else:
        model = only_model(attempting, choices.applied(table, sample, sets, 0.0))
    notes = [*choices.notes, *(note for each in choices.of_all_rows for note in each.notes)]
    if plan.scheme != "forward":
        notes += _forecast_notes(model)
    model = replace(model, notes=(*model.notes, *dict.fromkeys(notes)))
    return with_spreads(model, sample) if model.coding.is_flexible else model


def _forecast_notes(model: TableModel) -> list[Note]:
    return [
        Note(
            "curve",
            column.name,
            f"The trend in {quoted(column.name)} bends, and carries on at its last slope. These "
            f"folds test no forecast: for that, fit with {typed_flag('--time', column.name)}.",
        )
        for column in model.coding.used
        if any(ramp.is_open for ramp in column.ramps)
    ]
