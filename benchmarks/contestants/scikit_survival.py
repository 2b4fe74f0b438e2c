"""scikit-survival's coordinate descent for the Cox model, which has Breslow's ties."""

import numpy as np
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from benchmarks.problem import Answer


def path(problem, tol):
    """It ends a path once the deviance barely falls, and has no setting to stop that."""
    times, events = problem.y.T
    estimator = CoxnetSurvivalAnalysis(
        alphas=problem.alphas, l1_ratio=problem.l1_ratio, tol=tol, max_iter=10**8
    )
    coefs = estimator.fit(problem.X, Surv.from_arrays(events == 1, times)).coef_.T
    return Answer.of_path(problem.alphas, np.zeros(len(coefs)), coefs)
