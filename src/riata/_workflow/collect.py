"""A table as plain arrays in memory, for work that is not a fit."""

from typing import Any

from riata._executors import collection_of
from riata._runtime.arrays import Floats, Matrix
from riata._runtime.progress import Progress
from riata._tables.learn.learned_table import LearnedTable
from riata._workflow.candidates import targets_to_try
from riata._workflow.fold_data import gather_rows
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.memory import refuse_rows_past_the_limit
from riata._workflow.opening import opened, reading_from, roles_of
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table


def collect_rows(data: Any, **flags: Any) -> tuple[LearnedTable, Matrix, Floats, Floats | None]:
    """Return the columns, X, y and weights of a table, given its reading and column flags."""
    source = opened(data, reading_from(flags))
    roles = roles_of(source, loss="squared", **flags)
    table = Table.learn(source, roles, collection_of(data).executor, Progress())
    refuse_rows_past_the_limit(table, "This command", "Give it a part of the table")
    targets = targets_to_try(table.learned, FitOptions(transform="none"))
    rows = gather_rows(table, FoldPlan("shuffled", 1, 0), targets)
    return table.learned, rows.X, rows.Y[:, 0], rows.weights
