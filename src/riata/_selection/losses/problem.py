"""A loss's problem on all the rows of a sample."""

from numpy.typing import ArrayLike

from riata._arrays.sample import Sample
from riata._path import Settings
from riata._path.newton import LossProblem, Parts
from riata._selection.losses.huber_delta import settle_delta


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
