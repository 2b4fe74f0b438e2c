"""A loss's path on all the rows of a sample."""

from numpy.typing import ArrayLike

from riata._arrays.sample import Sample
from riata._objective.losses import Loss
from riata._path import Fits, Settings
from riata._path.newton import LossProblem, Parts
from riata._selection.losses.huber_delta import settle_delta
from riata._solvers.descent.run import Warm


def problem_of(
    sample: Sample,
    fit_intercept: bool,
    settings: Settings,
    alphas: ArrayLike,
    parts: Parts | None = None,
) -> LossProblem:
    """Return the problem, ready to be solved at these alphas or at so many, or else refuse it."""
    problem = LossProblem(sample.data, sample.loss, fit_intercept, parts)
    if problem.refusal:
        raise ValueError(problem.refusal)
    settle_delta(problem, settings, alphas)
    return problem


def loss_path(
    sample: Sample,
    fit_intercept: bool,
    settings: Settings,
    alphas: ArrayLike,
    eps: float = 1e-3,
    warm: Warm | None = None,
) -> tuple[Fits, Loss]:
    """Return the fits at these alphas, or at so many, and the loss with all its settings known."""
    problem = problem_of(sample, fit_intercept, settings, alphas)
    (fits,) = problem.solve(settings, problem.alpha_grid(settings.penalty, alphas, eps), warm)
    return fits, problem.loss
