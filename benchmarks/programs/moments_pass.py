"""Print the seconds of one pass of `riata fit`: the one that takes each fold's moments.

No public call makes that pass alone, so this follows the table workflow's own first steps.
"""

import sys
import time

from riata._executors.local import LocalExecutor
from riata._runtime.progress import Progress
from riata._tables.read.pieces import ReadOptions
from riata._tables.read.source import open_source
from riata._workflow.candidates import targets_to_try
from riata._workflow.fold_data import gather_moments
from riata._workflow.fold_plan import plan_folds
from riata._workflow.opening import roles_of
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table

if __name__ == "__main__":
    source, options = open_source(sys.argv[1], ReadOptions()), FitOptions(folds=10)
    table = Table.learn(source, roles_of(source, "y"), LocalExecutor(), Progress())
    plan = plan_folds(table.learned, options)
    targets = targets_to_try(table.learned, options)
    start = time.perf_counter()
    gather_moments(table, plan, targets)
    print(time.perf_counter() - start)
