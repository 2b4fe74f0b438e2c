"""The first pass over a table, which learns what each column means."""

from dataclasses import replace
from functools import partial

from riata._executors.base import TABLE_PACKAGES, Executor
from riata._runtime.progress import Progress
from riata._tables.learn.learned_table import LearnedTable, conclude
from riata._tables.learn.outcome.numbers import is_mostly_text
from riata._tables.learn.profile import Profile, opens_with_words, profile_piece
from riata._tables.learn.roles import Roles
from riata._tables.read.source import Source


def learn_table(
    source: Source, roles: Roles, executor: Executor, progress: Progress
) -> LearnedTable:
    """Make the pass, and make it again if the target turns out to be of the other kind.

    Which rows have a target depends on whether it is numbers or labels. Unless the roles say, that
    is guessed from the first rows, and settled by all of them.
    """

    def profile_with(roles: Roles) -> Profile:
        step = partial(profile_piece, roles=roles, decimal=source.decimal)
        with progress.stage("Learning the columns", source.estimated_rows) as advance:
            merge = partial(executor.merge, on_rows=advance, packages=TABLE_PACKAGES)
            profile = merge(step, source.pieces) if source.pieces else Profile()
        again = profile.to_count_again
        if again:
            return profile_with(replace(roles, counted=roles.counted | again))
        # Otherwise the sample would be held twice, which of a wide table is every cell.
        return replace(profile, sample=profile.sample and profile.sample.settled())

    roles = roles.resolved(source)
    if roles.loss is not None or roles.has_classes:
        return conclude(profile_with(roles), source, roles)
    as_labels, labelled = replace(roles, target_is_text=True), None
    if executor.shares_memory and opens_with_words(source, roles):
        labelled = profile_with(as_labels)
        counts = labelled.cell_counts.get(roles.target)
        if counts and counts.strays and not counts.forms:
            return conclude(labelled, source, as_labels)
    numbered = profile_with(roles)
    if is_mostly_text(numbered):
        return conclude(labelled or profile_with(as_labels), source, as_labels)
    return conclude(numbered, source, roles)
