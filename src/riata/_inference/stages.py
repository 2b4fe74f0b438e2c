"""A lasso path in stages, for callers that stop when enough columns have entered."""

from collections.abc import Iterator

import numpy as np

from riata._design import Design
from riata._objective import Penalty
from riata._path import Fits, Settings, alpha_grid, solve_path
from riata._path.newton import LossProblem
from riata._solvers.descent.run import Warm

# Neighbouring alphas are 6% apart, and each stage halves alpha.
ALPHAS_PER_STAGE = 12
# The last alpha is a millionth of the first. What has not entered by then is rounding.
STAGES = 20


def stages_of_path(design: Design, penalty: Penalty, target: int = 0) -> Iterator[Fits]:
    """Yield the path from its top, a stage at a time, each warm from the one before."""
    alphas = alpha_grid(design, penalty, STAGES * ALPHAS_PER_STAGE, 0.5**STAGES, target)
    warm = None
    for stage in np.split(alphas, STAGES):
        fits = solve_path(design, Settings(penalty), stage, target, warm)
        yield fits
        warm = fits.row(-1).coefs[0]


def stages_of_loss(problem: LossProblem, penalty: Penalty) -> Iterator[Fits]:
    """Do the same for another loss."""
    alphas = problem.alpha_grid(penalty, STAGES * ALPHAS_PER_STAGE, 0.5**STAGES)
    warm = None
    for stage in np.split(alphas, STAGES):
        (fits,) = problem.solve(Settings(penalty), stage, warm)
        yield fits
        warm = Warm(fits.row(-1).coefs[0], fits.intercepts[-1])
