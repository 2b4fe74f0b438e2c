"""The first pass over a table, which learns what each column means."""

from functools import partial

from riata._executors.base import TABLE_PACKAGES, Executor
from riata._runtime.progress import Progress
from riata._tables.learn.learned_table import LearnedTable, conclude
from riata._tables.learn.profile import Profile, profile_piece
from riata._tables.learn.roles import Roles
from riata._tables.read.source import Source


def learn_table(
    source: Source, roles: Roles, executor: Executor, progress: Progress
) -> LearnedTable:
    roles = roles.resolved(source)
    step = partial(profile_piece, roles=roles, decimal=source.decimal)
    with progress.stage("Learning the columns", source.estimated_rows) as advance:
        merge = partial(executor.merge, on_rows=advance, packages=TABLE_PACKAGES)
        profile = merge(step, source.pieces) if source.pieces else Profile()
        return conclude(profile, source, roles)
