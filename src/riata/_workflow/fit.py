"""The table workflow: settle the terms and the folds, and return the best model with them."""

from dataclasses import replace
from functools import partial

from riata._model.fitted import TableModel
from riata._workflow.candidates import targets_to_try
from riata._workflow.findings.spreads import with_spreads
from riata._workflow.flexible.additions import Additions
from riata._workflow.flexible.asked import with_asked_terms
from riata._workflow.flexible.sample import sample_rows
from riata._workflow.flexible.search import Attempting, best_flexible_model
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
        return _only_model(attempting, table)

    sample = sample_rows(table, plan)
    maker = Additions(learned, sample, options)
    table = replace(table, learned=with_asked_terms(learned, maker, options))
    if options.flexible:
        model = best_flexible_model(table, plan, sample, maker, attempting, options)
    else:
        model = _only_model(attempting, table)
    return with_spreads(model, sample) if model.coding.is_flexible else model


def _only_model(attempting: Attempting, table: Table) -> TableModel:
    with attempting(table) as attempt:
        return attempt.model()
