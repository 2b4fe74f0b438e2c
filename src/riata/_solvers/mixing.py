"""Anderson's extrapolation of an iteration from its latest steps.

This knows nothing of the objective. `newton/anderson.py` has the form that uses gradients.
"""

import numpy as np

from riata._runtime.arrays import Floats

# Keeps the extrapolation solvable when the steps are parallel.
MIXING_RIDGE = 1e-12


def shortest_mix(ends: Floats, steps: Floats) -> Floats:
    """Mix the steps' ends, by the weights that sum to 1 and give the shortest mixed step."""
    last, weights = ends[-1], _weights(steps @ steps.T)
    return np.array(last if weights is None else last + weights @ (ends - last))


def _weights(products: Floats) -> Floats | None:
    """Return None if there is nothing to mix."""
    if len(products) == 1 or not products[-1, -1]:
        return None
    ridged = products + np.diag(products.diagonal() * MIXING_RIDGE)
    try:
        weights = np.linalg.solve(ridged, np.ones(len(products)))
    except np.linalg.LinAlgError:
        return None
    return np.asarray(weights / weights.sum())


class RecentSteps:
    """The same for a mix after every step, where each new step takes the place of the oldest."""

    def __init__(self, memory: int) -> None:
        self._products, self._count = np.empty((memory, memory)), 0
        self._ends = self._steps = np.empty((0, 0))

    def forget(self) -> None:
        self._count = 0

    def mix_with(self, end: Floats, step: Floats) -> Floats:
        memory, products = len(self._products), self._products
        if not len(self._ends):
            self._ends, self._steps = (np.empty((memory, len(each))) for each in (end, step))
        place, size = self._count % memory, min(self._count + 1, memory)
        self._ends[place], self._steps[place], self._count = end, step, self._count + 1
        products[place, :size] = products[:size, place] = self._steps[:size] @ step
        weights = _weights(products[:size, :size])
        return end if weights is None else weights @ self._ends[:size]
