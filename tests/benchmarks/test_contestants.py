"""Each installed peer is asked for the objective that the judge measures."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import peers, workloads
from benchmarks.accuracy import Judge
from benchmarks.environments import PEERS
from benchmarks.losses import LOSSES
from benchmarks.problem import Answer
from benchmarks.results import Skipped
from benchmarks.session import Session, staged
from tests.benchmarks.problems import GROUPED, small_problem

# The gap shrinks only as fast as the gradient, so it stays far above the excess.
GAP = 1e-3
# Tolerances mean different things, so each peer's is tightened from its own first one.
TIGHTENING = 1e-7
# skglm compiles for most of a minute before it serves.
LEFT_OUT = ("skglm",)

pytest.importorskip("sklearn", minversion="1.8", reason="l1_ratio alone sets the penalty")


@pytest.fixture(scope="module")
def session():
    with closing(Session(PEERS, True, 0, None)) as session:
        yield session


def gap(session, peer, problem):
    try:
        worker = session.worker(peer.library)
    except Skipped as reason:
        pytest.skip(f"{peer.library}: {reason}")
    with staged(problem) as folder:
        assert worker.measure(
            peer.function, folder, TIGHTENING * peer.first_tolerance, "answer", 60
        )
        return Judge(problem).score(Answer.load(folder, problem)).gap


@pytest.mark.parametrize(
    ("loss", "peer"),
    [
        pytest.param(loss, peer, id=f"{loss}-{peer.name}")
        for loss in LOSSES
        for peer in peers.path_peers(small_problem(loss))
        if peer.library not in LEFT_OUT
    ],
)
def test_a_peers_path_is_optimal_at_a_tight_tolerance(session, loss, peer):
    problem = small_problem(loss)
    assert gap(session, peer, replace(problem, alphas=problem.alphas[10::20])) < GAP


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        pytest.param(name, peer, id=f"{name}-{peer.name}")
        for name, workload in GROUPED.items()
        for peer in peers.path_peers(workloads.path_problem(workload))
    ],
)
def test_a_peers_grouped_path_is_optimal_at_a_tight_tolerance(session, name, peer):
    problem = workloads.path_problem(GROUPED[name])
    assert gap(session, peer, replace(problem, alphas=problem.alphas[10::20])) < GAP


def test_scikit_learns_multi_task_search_ends_on_an_optimal_fit(session):
    problem = workloads.folded_problem(GROUPED["multi-task"])
    problem = replace(problem, alphas=problem.alphas[::11])
    assert gap(session, replace(peers.DESCENT, function="lasso_cv"), problem) < GAP


@pytest.mark.parametrize(
    "peer", [peers.ADELIE, peers.GLMNET, peers.GLUM, peers.SAGA], ids=lambda peer: peer.name
)
def test_a_peers_cross_validation_ends_on_an_optimal_fit(session, peer):
    problem = small_problem("logistic")
    folds = np.arange(len(problem.y), dtype=np.int32) % 3
    problem = replace(problem, alphas=problem.alphas[::11], folds=folds)
    assert gap(session, replace(peer, function="lasso_cv"), problem) < GAP


@pytest.mark.parametrize(("rows", "columns"), [(60, 4), (20, 30)])
def test_each_of_scikit_learns_solvers_fits_the_default_logistic_regression(session, rows, columns):
    workload = workloads.Workload(rows, columns, rho=0.5, k=3, eps=1e-2, loss="logistic")
    problem = workloads.ridge_problem(workload)
    for peer in peers.logistic_fit_peers(problem):
        assert gap(session, peer, problem) < GAP, peer.name
