"""The judge's other losses, against their definitions and against scikit-learn's fits."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mean_poisson_deviance

from benchmarks import objectives
from benchmarks.accuracy import Judge
from benchmarks.losses import LOSSES
from benchmarks.problem import Answer, Problem
from tests.benchmarks.problems import CLASSES, COLUMNS, ROWS, small_problem


def by_definition(problem, eta):
    """Return half the mean deviance of one fit, whose `eta` is outputs x rows."""
    y, scores = problem.y, np.exp(eta)
    if problem.loss == "logistic":
        return log_loss(y, scores[0] / (1 + scores[0]))
    if problem.loss == "poisson":
        return mean_poisson_deviance(y, scores[0]) / 2
    if problem.loss == "multinomial":
        return log_loss(y, (scores / scores.sum(axis=0)).T)
    times, died = y[:, 0], y[:, 1] == 1
    shares = [
        score / scores[0, times >= time].sum() * np.sum(times[died] == time)
        for time, score in zip(times[died], scores[0, died], strict=True)
    ]
    return -np.log(shares).sum() / len(y)


def random_answer(problem):
    rng, fits = np.random.default_rng(1), len(problem.alphas)
    shape = (fits, CLASSES) if problem.loss == "multinomial" else (fits,)
    return Answer(problem.alphas, rng.normal(size=shape), rng.normal(size=(*shape, COLUMNS)) / 3)


@pytest.mark.parametrize("loss", LOSSES)
def test_each_objective_is_half_the_mean_deviance_plus_the_penalty(loss, monkeypatch):
    monkeypatch.setattr(objectives, "BLOCK_SIZE", 7 * ROWS)
    problem = small_problem(loss)
    answer = random_answer(problem)
    offset = 0 if problem.offset is None else problem.offset
    expected = [
        by_definition(problem, np.atleast_2d((problem.X @ w.T + b).T) + offset)
        + alpha * np.abs(w).sum()
        for alpha, b, w in zip(answer.alphas, answer.intercepts, answer.coefs, strict=True)
    ]
    null = objectives.LikelihoodObjective(problem).null

    np.testing.assert_allclose(Judge(problem).score(answer).objectives * null, expected)


@pytest.mark.parametrize("loss", LOSSES)
def test_residuals_are_minus_the_slope_of_the_loss(loss):
    problem, step = small_problem(loss), 1e-5
    eta, direction = np.random.default_rng(1).normal(size=(2, 1, problem.outputs, ROWS))
    function = LOSSES[loss](problem.y)

    rise = function.values(eta + step * direction) - function.values(eta - step * direction)

    slope = -(function.residuals(eta) * direction).sum() / ROWS
    assert rise[0] / (2 * step) == pytest.approx(slope, rel=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_null_fit_is_optimal_at_the_first_alpha_and_not_at_the_second(loss):
    problem = small_problem(loss)
    function = LOSSES[loss](problem.y)
    offset = np.zeros(ROWS) if problem.offset is None else problem.offset
    null_fit = function.null_intercepts(offset)[None], np.zeros((1, problem.outputs, COLUMNS))

    first, second = (Judge(problem).score(Answer(problem.alphas[[k]], *null_fit)) for k in (0, 1))

    np.testing.assert_allclose(function.residuals(function.null_eta(offset)).sum(-1), 0, atol=1e-9)
    assert first.objectives == pytest.approx(1)
    assert first.gap < 1e-12 < second.gap


@pytest.mark.parametrize("loss", ["logistic", "multinomial"])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.5, 0.0])
def test_the_gap_vanishes_at_the_optimum_and_bounds_the_excess_elsewhere(loss, l1_ratio):
    pytest.importorskip("sklearn", minversion="1.8", reason="l1_ratio alone sets the penalty")
    problem = replace(small_problem(loss), alphas=np.array([0.03]), l1_ratio=l1_ratio)
    C = 1 / (0.03 * ROWS) if l1_ratio else 1 / 0.03
    options = {"solver": "saga", "tol": 1e-12, "max_iter": 10**5, "random_state": 0}
    exact = LogisticRegression(C=C, l1_ratio=l1_ratio, **options).fit(problem.X, problem.y)
    judge = Judge(problem)

    rough, best = (
        judge.score(Answer(problem.alphas, exact.intercept_[None], factor * exact.coef_[None]))
        for factor in (0.8, 1.0)
    )

    assert best.gap < 1e-8
    assert judge.excess(best) == 0
    assert 1e-4 < judge.excess(rough) <= rough.gap


@pytest.mark.parametrize("loss", LOSSES)
def test_a_problem_and_its_answer_come_back_from_their_files(loss, tmp_path):
    problem = small_problem(loss)
    answer = random_answer(problem)

    problem.save(tmp_path)
    answer.save(tmp_path)

    np.testing.assert_equal(vars(Problem.load(tmp_path)), vars(problem))
    np.testing.assert_equal(vars(Answer.load(tmp_path, problem)), vars(answer))


def test_a_path_that_ends_early_is_judged_by_its_last_fit():
    answer = Answer.of_path(np.array([4.0, 2.0, 1.0]), np.array([5.0, 6.0]), np.eye(2))
    assert answer.intercepts.tolist() == [5, 6, 6]
    assert answer.coefs.tolist() == [[1, 0], [0, 1], [0, 1]]
