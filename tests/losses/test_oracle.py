"""The checks that the other tests rely on can tell a wrong answer from a right one."""

import numpy as np
import pytest

import riata
from tests.losses.oracle import Problem
from tests.losses.samples import EVERY_LOSS, sample
from tests.losses.separation import separation_of


@EVERY_LOSS
def test_residuals_and_hessians_are_the_derivatives_of_the_value(name):
    X, y, options = sample(name)
    problem = Problem(X, y, sample_weight=np.arange(90) % 3, **options)
    formula, h = problem.formula, 1e-6
    theta, step = np.random.default_rng(0).normal(0, 0.3, (2, formula.n_outputs, 7))
    before, at, after = (formula.at(problem.eta(theta + t * step)) for t in (-h, 0, h))
    slope = (at.residuals * problem.eta(step)).sum()
    assert (before.value - after.value) / (2 * h) == pytest.approx(slope, rel=1e-7)
    outputs, columns = np.nonzero(step)
    hessian = formula.hessian(problem.eta(theta), problem.Z[:, columns].astype(float), outputs)
    change = (before.residuals - after.residuals).T @ problem.Z / (2 * h)
    np.testing.assert_allclose(hessian @ step.ravel(), change.ravel(), atol=1e-7)


@EVERY_LOSS
def test_an_error_in_the_fifth_digit_is_seen_and_mended(name):
    X, y, options = sample(name)
    problem = Problem(X, y, **options)
    fit = problem.fit(riata.fit_path(X, y, alphas=[0.01], **options), 0)
    wrong, least = fit.theta * (1 + 1e-5), problem.objective(0.01, fit.theta)
    assert problem.violation(fit) <= 1 < problem.violation(fit._replace(theta=wrong))
    assert problem.objective(0.01, wrong) - least > 1e-12
    assert problem.improved(0.01, wrong) - least < 1e-15


@pytest.mark.parametrize(
    ("loss", "separated", "overlapping"),
    [
        ("logistic", [0, 1, 1, 1], [0, 1, 1, 0]),
        ("multinomial", [0, 1, 1, 2], [0, 1, 0, 1]),
        ("poisson", [0, 0, 1, 0], [0, 1, 1, 0]),
        ("cox", [[3, 1], [4, 0], [1, 1], [2, 1]], [[1, 1], [4, 0], [2, 1], [3, 1]]),
    ],
)
def test_the_linear_programme_tells_separation_from_overlap(loss, separated, overlapping):
    X = np.c_[[0, 0, 1, 1]]
    assert separation_of(Problem(X, separated, loss), 0).is_certain
    assert not separation_of(Problem(X, separated, loss), 0.1).is_possible
    assert not separation_of(Problem(X, separated, loss, bounds=(-1, 1)), 0).is_possible
    assert not separation_of(Problem(X, overlapping, loss), 0).is_possible
