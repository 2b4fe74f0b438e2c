from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet, MultiTaskLasso, Ridge

from benchmarks import workloads
from benchmarks.accuracy import Judge
from benchmarks.problem import Answer
from benchmarks.workloads import Workload
from tests.benchmarks.problems import GROUPED

TALL = Workload(400, 8, rho=0.5, k=3, eps=1e-2)
WIDE = Workload(30, 60, rho=0.5, k=3, eps=1e-2)
WORKLOADS = [
    TALL,
    WIDE,
    replace(TALL, weighted=True, l1_ratio=0.5),
    replace(WIDE, density=0.3, weighted=True),
]


def objective(problem, intercept, coefs):
    loss = np.average((problem.y - intercept - problem.X @ coefs) ** 2, weights=problem.weights) / 2
    mix = problem.l1_ratio
    return loss + problem.alphas[0] * (mix * np.abs(coefs).sum() + (1 - mix) / 2 * coefs @ coefs)


@pytest.mark.parametrize("workload", WORKLOADS)
def test_excess_is_the_objective_above_the_optimum_and_the_gap_bounds_it(workload):
    problem = workloads.lasso_problem(workload)
    exact = ElasticNet(problem.alphas[0], l1_ratio=problem.l1_ratio, tol=1e-13, max_iter=10**6)
    exact.fit(problem.X, problem.y, sample_weight=problem.weights)
    fits = [(exact.intercept_ + 0.1, 0.9 * exact.coef_), (exact.intercept_, exact.coef_)]
    judge = Judge(problem)

    rough, best = (judge.score(Answer(problem.alphas, b, w[None])) for b, w in fits)

    null = objective(problem, np.average(problem.y, weights=problem.weights), 0 * exact.coef_)
    expected = (objective(problem, *fits[0]) - objective(problem, *fits[1])) / null
    assert judge.excess(rough) == pytest.approx(expected, rel=1e-9)
    assert rough.gap >= expected
    assert judge.excess(best) == 0
    assert best.gap < 1e-10


@pytest.mark.parametrize("workload", [TALL, WIDE])
def test_each_ridge_target_is_judged_at_the_alpha_it_chose(workload):
    problem = workloads.ridge_problem(replace(workload, targets=2), 5)
    chosen = problem.alphas[[1, 3]]
    exact = Ridge(chosen).fit(problem.X, problem.y)
    judge = Judge(problem)

    assert judge.excess(judge.score(Answer(chosen, exact.intercept_, exact.coef_))) < 1e-12
    assert judge.excess(judge.score(Answer(chosen[::-1], exact.intercept_, exact.coef_))) > 1e-3


@pytest.mark.parametrize("workload", WORKLOADS)
def test_the_grid_starts_where_the_first_column_enters(workload):
    problem = workloads.path_problem(workload)
    counts = [
        ElasticNet(alpha, l1_ratio=problem.l1_ratio, tol=1e-12)
        .fit(problem.X, problem.y, sample_weight=problem.weights)
        .coef_.astype(bool)
        .sum()
        for alpha in problem.alphas[0] * np.array([1.001, 0.999])
    ]
    assert counts == [0, 1]


@pytest.mark.parametrize("rows", [60, 400])
def test_a_multi_task_fit_is_judged_by_its_columns_norms_across_the_targets(rows):
    problem = workloads.lasso_problem(replace(GROUPED["multi-task"], rows=rows))
    exact = MultiTaskLasso(problem.alphas[0], tol=1e-13).fit(problem.X, problem.y)
    b, w = exact.intercept_ + 0.1, 0.9 * exact.coef_
    judge = Judge(problem)

    rough = judge.score(Answer(problem.alphas, b[None], w[None]))
    best = judge.score(Answer(problem.alphas, exact.intercept_[None], exact.coef_[None]))

    loss = ((problem.y - b - problem.X @ w.T) ** 2).sum() / (2 * rows)
    penalty = problem.alphas[0] * np.sqrt((w**2).sum(axis=0)).sum()
    assert rough.objectives == pytest.approx((loss + penalty) / (problem.y.var(axis=0).sum() / 2))
    assert best.gap < 1e-10
    assert 1e-4 < judge.excess(rough) <= rough.gap


def test_a_group_costs_its_norm_times_the_root_of_its_size():
    problem = workloads.lasso_problem(GROUPED["squared"])
    w = np.array([3.0, 0, 4, 0, 0, 0, 1, 2, 2, 0, 0, 0])
    score = Judge(problem).score(Answer(problem.alphas, np.zeros(1), w[None]))
    expected = np.mean((problem.y - problem.X @ w) ** 2) / 2 + problem.alphas[0] * 3**0.5 * (5 + 3)
    assert score.objectives == pytest.approx(expected / (problem.y.var() / 2))


@pytest.mark.parametrize("name", GROUPED)
def test_a_grouped_grid_starts_where_the_null_fit_stops_being_optimal(name):
    problem = workloads.path_problem(GROUPED[name])
    mean = problem.y.mean(axis=0, keepdims=True)
    intercepts = np.log(mean / (1 - mean)) if name == "logistic" else mean
    null_fit = intercepts, np.zeros((*mean.shape, problem.X.shape[1]))
    first, second = (Judge(problem).score(Answer(problem.alphas[[k]], *null_fit)) for k in (0, 1))
    assert first.gap < 1e-12 < second.gap


@pytest.mark.parametrize("name", GROUPED)
def test_the_signal_comes_in_whole_groups_that_the_tasks_share(name):
    workload = GROUPED[name]
    truth = workloads.true_coefficients(np.random.default_rng(0), workload)
    by_group = (truth != 0).reshape(-1, workload.group_size * workload.targets)
    assert (by_group.any(axis=1) == by_group.all(axis=1)).all()
    assert truth.any(axis=1).sum() == workload.k


def test_columns_have_the_stated_correlation():
    X = workloads.correlated_columns(np.random.default_rng(0), 100_000, 4, 0.8)
    distances = np.abs(np.subtract.outer(range(4), range(4)))
    np.testing.assert_allclose(np.cov(X.T), 0.8**distances, atol=0.02)
