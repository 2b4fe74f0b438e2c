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


class RecentSteps:
    """The latest steps of an iteration, in arrays that it writes over."""

    def __init__(self, memory: int) -> None:
        self._memory, self._count = memory, 0
        self._ends = self._steps = np.empty((0, 0))

    def forget(self) -> None:
        self._count = 0

    def mix_with(self, end: Floats, step: Floats) -> Floats:
        """Add a step, and return the `shortest_mix`."""
        if not len(self._ends):
            self._ends, self._steps = (np.empty((self._memory, len(each))) for each in (end, step))
        last = min(self._count, self._memory - 1)
        for table, row in ((self._ends, end), (self._steps, step)):
            if self._count > last:
                table[(self._count - 1) % last] = table[last]  # In the place of the oldest.
            table[last] = row
        self._count += 1
        return shortest_mix(self._ends[: last + 1], self._steps[: last + 1])
