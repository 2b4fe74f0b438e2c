"""The speed targets for logistic, Poisson, multinomial and Cox models."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks import peers, real_data, workloads
from benchmarks.jobs.targets import EQUAL_PATIENCE, lasso_cv, path
from benchmarks.race import Race
from benchmarks.real_data import DataSet
from benchmarks.results import Row
from benchmarks.session import Session
from benchmarks.workloads import COX_WIDE, LOGISTIC, POISSON_TALL

# Where glmnet ends its own paths.
TALL_EPS, WIDE_EPS = 1e-4, 1e-2
TINY_ROWS, TINY_EPS = 500, 0.5


def real_path(
    label: str, read: Callable[[], DataSet], loss: str, eps: float, target: float, session: Session
) -> Iterator[Row]:
    data = read()
    if session.tiny:
        data, eps = data.thinned(TINY_ROWS), TINY_EPS
    problem = workloads.real_problem(data, eps, loss)
    entries = Race(session, problem, EQUAL_PATIENCE).run("path", peers.path_peers(problem))
    yield Row(f"{label}, eps {eps:g}", *entries, target=target, headline=True)


def logistic_fit(shape: str, session: Session) -> Iterator[Row]:
    problem = workloads.ridge_problem(session.sized(LOGISTIC[shape]))
    entries = Race(session, problem).run("logistic", peers.logistic_fit_peers(problem))
    yield Row(f"one LogisticRegression, {shape}", *entries, target=1)


def logistic_path(shape: str, target: float) -> Callable:
    return partial(path, f"logistic path, {shape}", LOGISTIC[shape], target)


# Jobs on the same arrays stand together, so that the arrays are generated once.
LOGISTIC_JOBS = {
    "logistic-small-fit": partial(logistic_fit, "small"),
    "logistic-tall": logistic_path("tall", 5),
    "logistic-tall-cv": partial(
        lasso_cv, "logistic cross-validation, tall, 10 folds", LOGISTIC["tall"], 10
    ),
    "logistic-tall-fit": partial(logistic_fit, "tall"),
    "logistic-correlated": logistic_path("correlated", 20),
    "logistic-correlated-fit": partial(logistic_fit, "correlated"),
    "logistic-wide": logistic_path("wide", 3),
    "logistic-wide-fit": partial(logistic_fit, "wide"),
    "logistic-sparse": logistic_path("sparse", 2),
    "logistic-leukemia": partial(
        real_path, "logistic path, leukemia", real_data.leukemia, "logistic", WIDE_EPS, 2
    ),
    "logistic-reuters": partial(
        real_path, "logistic path, Reuters", real_data.reuters, "logistic", WIDE_EPS, 2
    ),
}
POISSON_JOBS = {
    "poisson-tall": partial(path, "Poisson path, tall", POISSON_TALL, 5),
    "poisson-claims": partial(
        real_path, "Poisson path, French claims", real_data.french_claims, "poisson", TALL_EPS, 5
    ),
}
MULTINOMIAL_JOBS = {
    "multinomial-beans": partial(
        real_path, "multinomial path, dry beans", real_data.dry_beans, "multinomial", TALL_EPS, 5
    ),
    "multinomial-newsgroups": partial(
        real_path, "multinomial path, 20 newsgroups", real_data.newsgroups, "multinomial", 0.05, 2
    ),
}
COX_JOBS = {
    "cox-flchain": partial(real_path, "Cox path, flchain", real_data.flchain, "cox", TALL_EPS, 3),
    "cox-wide": partial(path, "Cox path, wide", COX_WIDE, 3),
}
