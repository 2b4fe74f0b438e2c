"""Anderson's extrapolation of an iteration from its latest steps."""

import numpy as np

from riata._runtime.arrays import Floats

# Keeps the extrapolation solvable when the steps are parallel.
MIXING_RIDGE = 1e-12


def shortest_mix(ends: Floats, steps: Floats) -> Floats:
    """Mix the steps' ends, by the weights that sum to 1 and give the shortest mixed step."""
    products, last = steps @ steps.T, ends[-1]
    if len(steps) == 1 or not products[-1, -1]:
        return np.array(last)
    products += np.diag(products.diagonal() * MIXING_RIDGE)
    try:
        weights = np.linalg.solve(products, np.ones(len(steps)))
    except np.linalg.LinAlgError:
        return np.array(last)
    return np.asarray(last + (weights / weights.sum()) @ (ends - last))
