"""The checks on groups can tell a wrong answer from a right one."""

import numpy as np
import pytest
from sklearn.linear_model import MultiTaskElasticNet

import riata
from tests.groups.samples import MAIN_KINDS, sample
from tests.losses.oracle import Problem


def test_the_objective_is_the_stated_formula():
    X, y, options = sample("squared", p=6)
    factors, w = np.array([1, 0, 2, 1, 1, 3]), np.array([3.0, 0, -4, 1, 2, -2])
    options |= {"l1_ratio": 0.8, "within_ratio": 0.25, "group_weights": [2, 7]}
    problem = Problem(X, y, penalty_factor=factors, fit_intercept=False, **options)
    norms = 0.75 * (2 * 5 + 7 * 3) + 0.25 * factors @ abs(w)
    expected = np.mean((y - X @ w) ** 2) / 2 + 0.1 * (0.8 * norms + 0.2 / 2 * (2 * 25 + 7 * 9))
    theta = np.append(w * problem.scales, 0)[None]
    assert problem.objective(0.1, theta) == pytest.approx(expected, rel=1e-14)


@MAIN_KINDS
def test_an_error_in_the_fifth_digit_is_seen_and_mended(name):
    X, y, options = sample(name)
    options |= {"within_ratio": 0.3, "l1_ratio": 0.9}
    problem = Problem(X, y, **options)
    fit = problem.fit(riata.fit_path(X, y, alphas=[0.03], **options), 0)
    wrong, least = fit.theta * (1 + 1e-5), problem.objective(0.03, fit.theta)
    assert problem.violation(fit) <= 1 < problem.violation(fit._replace(theta=wrong))
    assert problem.objective(0.03, wrong) - least > 1e-12
    assert problem.improved(0.03, wrong) - least < 1e-15


@MAIN_KINDS
def test_a_group_that_is_only_just_due_to_enter_is_seen(name):
    X, y, options = sample(name)
    problem = Problem(X, y, **options)
    fit = problem.fit(riata.fit_path(X, y, alphas=1, **options), 0)
    assert problem.violation(fit) <= 1 < problem.violation(fit._replace(alpha=fit.alpha * 0.99999))


def test_scikit_learns_multi_task_optimum_meets_the_conditions():
    X, Y, _ = sample("multi-task")
    exact = MultiTaskElasticNet(0.2, l1_ratio=0.7, tol=1e-14).fit(X, Y)
    exact.alphas, exact.coefs, exact.intercepts = [0.2], [exact.coef_], [exact.intercept_]
    problem = Problem(X, Y, l1_ratio=0.7, multi_task=True)
    assert 0 < exact.coef_.any(axis=0).sum() < 12
    assert problem.violation(problem.fit(exact, 0)) <= 1
