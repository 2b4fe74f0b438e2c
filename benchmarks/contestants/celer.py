"""celer: working sets with dual extrapolation."""

import numpy as np
from celer import celer_path

from benchmarks.contestants.centring import Centred


def _penalty(problem):
    if problem.group_size == 1:
        return {"pb": "lasso"}
    weights = np.full(problem.X.shape[1] // problem.group_size, problem.group_weight)
    return {"pb": "grouplasso", "groups": problem.group_size, "weights": weights}


def path(problem, tol):
    centred = Centred.of(problem, "F")
    _, coefs, _ = celer_path(
        centred.X,
        centred.y,
        alphas=problem.alphas,
        l1_ratio=problem.l1_ratio,
        tol=tol,
        max_iter=100,
        prune=True,
        **_penalty(problem),
        **centred.offsets,
    )
    return centred.answer(coefs.T)
