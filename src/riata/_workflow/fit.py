"""The table workflow: settle the terms and the folds, and return the best model with them."""

from dataclasses import replace
from functools import partial

from riata._model.fitted import TableModel
from riata._workflow.attempt import Attempting, only_model
from riata._workflow.candidates import targets_to_try
from riata._workflow.fold_plan import keeping_small_strata_whole, plan_folds
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table
from riata._workflow.squared_fit import attempt_by_moments


def fit_table(table: Table, options: FitOptions) -> TableModel:
    """Return the model that the options ask for or, where they leave it open, the best."""
    learned = keeping_small_strata_whole(table.learned)
    options.check_for(learned.loss, learned.outcome.offset is not None)
    table, targets = replace(table, learned=learned), targets_to_try(learned, options)
    plan = plan_folds(learned, options)
    attempting: Attempting = partial(attempt_by_moments, plan, targets, options)
    if learned.loss != "squared":
        from riata._workflow.losses.fit import attempt_by_newton  # Squared loss need not import it.

        attempting = partial(attempt_by_newton, plan, targets[0], options)
    if not (options.flexible or options.curve or options.interact):
        return only_model(attempting, table)
    from riata._workflow.flexible.fit import fit_flexibly

    return fit_flexibly(table, plan, attempting, options)
