"""A fit with the curves and pairs that were named, and any that `--flexible` finds."""

from dataclasses import replace

from riata._model.fitted import TableModel
from riata._workflow.attempt import Attempting, only_model
from riata._workflow.findings.spreads import with_spreads
from riata._workflow.flexible.additions import Additions
from riata._workflow.flexible.asked import with_asked_terms
from riata._workflow.flexible.sample import sample_rows
from riata._workflow.flexible.search import best_flexible_model
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table


def fit_flexibly(
    table: Table, plan: FoldPlan, attempting: Attempting, options: FitOptions
) -> TableModel:
    sample = sample_rows(table, plan)
    maker = Additions(table.learned, sample, options)
    table = replace(table, learned=with_asked_terms(table.learned, maker, options))
    if options.flexible:
        model = best_flexible_model(table, plan, sample, maker, attempting, options)
    else:
        model = only_model(attempting, table)
    return with_spreads(model, sample) if model.coding.is_flexible else model
