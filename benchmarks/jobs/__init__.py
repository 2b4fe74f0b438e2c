"""Every job by group. A job takes the session and yields rows of the report."""

from benchmarks.jobs import (
    commands,
    curves,
    descent,
    groups,
    losses,
    resources,
    scale,
    sparse_ridge,
    sweep,
    tables,
    targets,
)

GROUPS = {
    "targets": targets.JOBS | commands.JOBS,
    "sparse-ridge": sparse_ridge.JOBS,
    "tables": tables.JOBS,
    "logistic": losses.LOGISTIC_JOBS,
    "poisson": losses.POISSON_JOBS,
    "multinomial": losses.MULTINOMIAL_JOBS,
    "cox": losses.COX_JOBS,
    "groups": groups.JOBS,
    "curves": curves.JOBS,
    "resources": resources.JOBS,
    "loss-resources": resources.LOSS_JOBS,
    "descent": descent.JOBS,
    "sweep": sweep.JOBS,
    "scale": scale.JOBS,
}
