"""Paths around the named workloads, in search of a place where a peer beats Riata."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import peers, workloads
from benchmarks.race import Race, Rules
from benchmarks.real_data import DataSet
from benchmarks.results import Row
from benchmarks.session import Session
from benchmarks.workloads import CORRELATED, SMALL, SPARSE, TALL, WIDE, Workload

# The only question is who wins, so a peer is stopped soon after Riata would have finished.
RULES = Rules(riata_multiple=1.25, repeat_seconds=1.0)

# Name: a named workload, and what is changed in it. Each point also has a seed of its own.
POINTS = {
    "small-columns": (SMALL, {"columns": 100}),
    "tall-few-columns": (TALL, {"columns": 10, "k": 5}),
    "tall-more-columns": (TALL, {"rows": 20_000, "columns": 1_000}),
    "tall-rho": (TALL, {"rows": 50_000, "rho": 0.99}),
    "tall-float32": (TALL, {"dtype": "float32"}),
    "tall-fortran": (TALL, {"order": "F"}),
    "tall-weights": (TALL, {"weighted": True}),
    "correlated-seed": (CORRELATED, {}),
    "correlated-rho-0": (CORRELATED, {"rho": 0.0}),
    "correlated-rho-0.999": (CORRELATED, {"rho": 0.999}),
    "correlated-short": (CORRELATED, {"eps": 0.1}),
    "correlated-square": (CORRELATED, {"rows": 1_000, "eps": 1e-3}),
    "wide-seed": (WIDE, {}),
    "wide-few-rows": (WIDE, {"rows": 100, "columns": 50_000}),
    "wide-more-rows": (WIDE, {"rows": 1_500, "columns": 10_000}),
    "wide-rho": (WIDE, {"rho": 0.95}),
    "wide-short": (WIDE, {"eps": 0.2}),
    "wide-long": (WIDE, {"eps": 1e-4}),
    "wide-l1-0.9": (WIDE, {"l1_ratio": 0.9}),
    "wide-l1-0.01": (WIDE, {"l1_ratio": 0.01, "columns": 10_000}),
    "wide-float32": (WIDE, {"dtype": "float32"}),
    "wide-fortran": (WIDE, {"order": "F"}),
    "wide-weights": (WIDE, {"weighted": True}),
    "sparse-thinner": (SPARSE, {"density": 0.0002}),
    "sparse-denser": (SPARSE, {"rows": 5_000, "columns": 10_000, "density": 0.05}),
    "sparse-tall": (SPARSE, {"rows": 200_000, "columns": 1_000, "density": 0.01, "eps": 1e-3}),
    "sparse-l1-0.1": (SPARSE, {"l1_ratio": 0.1}),
    "sparse-many-active": (SPARSE, {"eps": 2e-2}),
    "square-short": (WIDE, {"rows": 5_000, "columns": 5_000, "eps": 5e-2}),
    "square-many-active": (WIDE, {"rows": 5_000, "columns": 5_000, "k": 500}),
    "wide-l1-0.2": (WIDE, {"l1_ratio": 0.2, "rows": 250}),
    "wide-l1-0.05-more-rows": (WIDE, {"l1_ratio": 0.05, "rows": 1_500, "columns": 10_000}),
    "tall-fortran-few-columns": (TALL, {"order": "F", "columns": 20, "k": 5}),
    "logistic-small": (SMALL, {"loss": "logistic", "columns": 30}),
    "logistic-tall-fortran": (TALL, {"loss": "logistic", "rows": 50_000, "order": "F"}),
    "logistic-tall-few-columns": (TALL, {"loss": "logistic", "columns": 10, "k": 5}),
    "logistic-wide-l1-0.1": (WIDE, {"loss": "logistic", "l1_ratio": 0.1, "columns": 10_000}),
    "logistic-wide-few-rows": (WIDE, {"loss": "logistic", "rows": 100}),
    "logistic-sparse-tall": (SPARSE, {"loss": "logistic", "columns": 1_000, "density": 0.01}),
    "poisson-small": (SMALL, {"loss": "poisson", "columns": 30}),
    "poisson-wide": (WIDE, {"loss": "poisson", "columns": 10_000}),
    "poisson-sparse": (SPARSE, {"loss": "poisson", "rows": 10_000, "columns": 20_000}),
    "cox-small": (SMALL, {"loss": "cox", "columns": 30}),
    "cox-tall": (TALL, {"loss": "cox", "rows": 20_000, "columns": 50, "k": 10}),
    "groups-tall": (TALL, {"group_size": 5, "rows": 50_000}),
    "groups-small": (SMALL, {"group_size": 5, "columns": 30, "k": 10}),
}
# Name: what makes the data, its sizes, and those of a tiny run.
SPARSE_POINTS = {
    "text": (
        lambda *size: workloads.tf_idf(workloads.word_counts(*size)),
        (5_000, 50_000),
        (99, 300),
    ),
    "dummies": (workloads.dummies, (50_000, (50, 500, 3_000)), (200, (5, 20))),
}
SPARSE_EPS = 1e-2


def describe(workload: Workload) -> str:
    parts = [f"{workload.rows:,} x {workload.columns:,}"]
    parts += [f"density {workload.density:g}" if workload.density < 1 else f"rho {workload.rho:g}"]
    parts += [f"eps {workload.eps:g}"]
    options = {
        f"l1_ratio {workload.l1_ratio:g}": workload.l1_ratio < 1,
        workload.dtype: workload.dtype != "float64",
        "Fortran order": workload.order == "F",
        "weights": workload.weighted,
        workload.loss: workload.loss != "squared",
        f"groups of {workload.group_size}": workload.group_size > 1,
    }
    return ", ".join(parts + [text for text, applies in options.items() if applies])


def point(workload: Workload, session: Session) -> Iterator[Row]:
    workload = session.sized(workload)
    problem = workloads.path_problem(workload)
    entries = Race(session, problem, RULES).run("path", peers.path_peers(problem))
    yield Row(describe(workload), *entries, target=1)


def sparse_point(name: str, loss: str, session: Session) -> Iterator[Row]:
    """Race a path on words or dummies. With the logistic loss, y is whether it is high."""
    make, sizes, tiny_sizes = SPARSE_POINTS[name]
    data = make(*(tiny_sizes if session.tiny else sizes))
    y = data.y if loss == "squared" else (data.y > np.median(data.y)).astype(float)
    problem = workloads.real_problem(DataSet(data.X.tocsc(), y), SPARSE_EPS, loss)
    entries = Race(session, problem, RULES).run("path", peers.path_peers(problem))
    label = f"{name}, {data.X.shape[0]:,} x {data.X.shape[1]:,}, eps {SPARSE_EPS:g}, {loss}"
    yield Row(label, *entries, target=1)


JOBS = {
    f"sweep-{name}": partial(point, replace(workload, seed=seed, **changes))
    for seed, (name, (workload, changes)) in enumerate(POINTS.items(), start=1)
} | {
    f"sweep-{name}-{loss}": partial(sparse_point, name, loss)
    for name in SPARSE_POINTS
    for loss in ("squared", "logistic")
}
