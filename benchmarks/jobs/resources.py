"""Peak memory, the gain from threads, and how the cost varies with the data."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks import workloads
from benchmarks.problem import Problem
from benchmarks.race import LONGEST_RUN, time_in_turns, time_riata
from benchmarks.results import MEGABYTE, Entry, Failed, Row, Skipped
from benchmarks.session import Session, staged
from benchmarks.workloads import (
    CORRELATED,
    DENSE,
    FLOAT_BYTES,
    FOLDS,
    LOGISTIC,
    SPARSE,
    TALL,
    WIDE,
    Workload,
)

# Ten times as many rows make the tall shape. More rows would change the wide one's active set.
COX_TALL_TENTH = replace(TALL, rows=TALL.rows // 10, loss="cox")


def added_memory(session: Session, problem: Problem, function: str) -> Entry:
    """Measure a second call, since the first loads code that any size of problem needs."""
    if sys.platform != "linux":
        raise Skipped("peak memory is read from Linux's /proc")
    with staged(problem) as folder:
        for mode in ("time", "memory"):
            added = session.worker("riata").measure(function, folder, 0, mode, LONGEST_RUN)
            if added is None:
                raise Failed(f"{function} took more than {LONGEST_RUN:g} s")
    return Entry("riata", amount=added / MEGABYTE, runs=1)


def allowance(problem: Problem, fits: int, folds: int) -> Entry:
    """Return a quarter of X, the result, and (folds + 4) squares of side min(rows, columns)."""
    X = problem.X
    parts = (X.data, X.indices, X.indptr) if problem.is_sparse else (X,)
    size = sum(part.nbytes for part in parts)
    numbers = fits * X.shape[1] + (folds + 4) * min(X.shape) ** 2
    return Entry("allowance", amount=(size / 4 + FLOAT_BYTES * numbers) / MEGABYTE)


def made_dense(problem: Problem) -> Entry:
    rows, columns = problem.X.shape
    return Entry("X made dense", amount=FLOAT_BYTES * rows * columns / MEGABYTE)


def dense_memory(shape: str, session: Session) -> Iterator[Row]:
    for order in "CF":
        workload = session.sized(replace(DENSE[shape], order=order))
        length = workloads.PATH_LENGTH
        # Each result holds a whole path: the cross-validated estimators return theirs as `path_`.
        calls = (
            ("path", "path", workloads.path_problem(workload), length, 0),
            ("LassoCV", "lasso_cv", workloads.folded_problem(workload), length, FOLDS),
            ("RidgeCV", "ridge_cv", workloads.ridge_problem(workload, length), length, 0),
        )
        for name, function, problem, fits, folds in calls:
            added = added_memory(session, problem, function)
            label = f"memory added by {shape} {name}, {order} order"
            yield Row(label, added, (allowance(problem, fits, folds),), "cost", 1, "MB")


def sparse_memory(session: Session) -> Iterator[Row]:
    problem = workloads.path_problem(session.sized(SPARSE))
    added = added_memory(session, problem, "path")
    yield Row("memory added by sparse path", added, (made_dense(problem),), "cost", unit="MB")


def logistic_memory(shape: str, function: str, session: Session) -> Iterator[Row]:
    """Hold a sparse fit to the less of its allowance and the size of X made dense."""
    problem = workloads.folded_problem(session.sized(LOGISTIC[shape]))
    name, folds = ("path", 0) if function == "path" else ("cross-validation", FOLDS)
    bounds = [allowance(problem, workloads.PATH_LENGTH, folds)]
    if problem.is_sparse:
        bounds.append(made_dense(problem))
    added = added_memory(session, problem, function)
    yield Row(f"memory added by logistic {name}, {shape}", added, tuple(bounds), "cost", 1, "MB")


def threads(session: Session) -> Iterator[Row]:
    """BLAS's own product shows what this machine's threads can give."""
    calls = (
        ("X.T @ X", TALL, "gram"),
        ("tall path", TALL, "path"),
        ("correlated path", CORRELATED, "path"),
        ("wide path", WIDE, "path"),
        ("tall LassoCV", TALL, "lasso_cv"),
        ("wide LassoCV", WIDE, "lasso_cv"),
        ("sparse path", SPARSE, "path"),
    )
    for name, workload, function in calls:
        problem = workloads.folded_problem(session.sized(workload))
        every, one = time_in_turns(session, problem, function, ["time", "one thread"])
        one = replace(one, name="one thread")
        target = 1.7 if function == "lasso_cv" else None
        yield Row(f"{name} on {os.cpu_count()} threads", every, (one,), target=target)


def tenfold(
    label: str, workload: Workload, side: str, target: float | None, session: Session
) -> Iterator[Row]:
    workload = session.sized(workload)
    larger = replace(workload, **{side: 10 * getattr(workload, side)})
    base, riata = (
        time_riata(session, workloads.path_problem(w), "path") for w in (workload, larger)
    )
    base = replace(base, name=f"{getattr(workload, side):,} {side}")
    yield Row(f"{label}, ten times the {side}", riata, (base,), "cost", target)


def one_hot_seeds(session: Session) -> Iterator[Row]:
    """Look for a cliff: with dependent columns, rounding decides which fits are in doubt."""
    rows, seeds = (2_000, 3) if session.tiny else (2_000_000, 21)
    problems = (workloads.one_hot_problem(rows, seed) for seed in range(seeds))
    times = sorted(
        (time_riata(session, each, "lasso") for each in problems), key=lambda e: e.amount
    )
    median = replace(times[seeds // 2], name="the median seed")
    yield Row(f"one-hot lasso, the slowest of {seeds} seeds", times[-1], (median,), "cost", 3)


JOBS = {
    "tall-memory": partial(dense_memory, "tall"),
    "wide-memory": partial(dense_memory, "wide"),
    "sparse-memory": sparse_memory,
    "threads": threads,
    "one-hot-seeds": one_hot_seeds,
    "tenfold-rows": partial(tenfold, "tall path", TALL, "rows", 12),
    "tenfold-columns": partial(tenfold, "wide path", WIDE, "columns", None),
}
LOSS_JOBS = {
    "logistic-tall-memory": partial(logistic_memory, "tall", "path"),
    "logistic-tall-cv-memory": partial(logistic_memory, "tall", "lasso_cv"),
    "logistic-correlated-memory": partial(logistic_memory, "correlated", "path"),
    "logistic-wide-memory": partial(logistic_memory, "wide", "path"),
    "logistic-sparse-memory": partial(logistic_memory, "sparse", "path"),
    "logistic-tenfold-rows": partial(tenfold, "logistic path, tall", LOGISTIC["tall"], "rows", 12),
    "cox-tenfold-rows": partial(tenfold, "Cox path", COX_TALL_TENTH, "rows", 12),
}
