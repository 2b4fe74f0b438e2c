"""The speed targets for the group lasso and the multi-task lasso."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from benchmarks.jobs.targets import lasso_cv, path
from benchmarks.results import Row
from benchmarks.session import Session
from benchmarks.workloads import GROUPED_CORRELATED, GROUPED_LOGISTIC, GROUPED_WIDE, MULTI_TASK


def multi_task(session: Session) -> Iterator[Row]:
    yield from path("multi-task path, 20 tasks", MULTI_TASK, None, session)
    yield from lasso_cv("MultiTaskLassoCV, 20 tasks, 5 folds", MULTI_TASK, 10, session)


JOBS = {
    "group-wide": partial(path, "group lasso path, wide", GROUPED_WIDE, 3),
    "group-correlated": partial(path, "group lasso path, correlated", GROUPED_CORRELATED, 5),
    "group-logistic": partial(path, "logistic group lasso path, wide", GROUPED_LOGISTIC, 2),
    "multi-task": multi_task,
}
