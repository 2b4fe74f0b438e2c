"""The levels that a calibration stores, and the quantiles that end an interval at each.

A new residual falls below the k-th smallest of n held-out ones with probability k / (n + 1).
"""

import numpy as np

from riata._model.assessment import Numbers
from riata._runtime.arrays import Floats

LEVELS: Numbers = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9)
LEVELS += (0.925, 0.95, 0.975, 0.99, 0.995, 0.999)
ROUNDING = 1e-9


def supported_levels(rows: int) -> Numbers:
    """Return the levels at which so many rows leave one beyond each end."""
    return tuple(level for level in LEVELS if (rows + 1) * (1 - level) / 2 >= 1 - ROUNDING)


def equal_tails(residuals: Floats, levels: Numbers) -> tuple[Floats, Floats]:
    """Return the quantiles that leave half of each level's misses on each side."""
    tails = (1 - np.array(levels)) / 2
    below, above = np.quantile(residuals, [tails, 1 - tails], method="weibull")
    return below, above


def extent(values: Floats) -> Numbers:
    return float(values.min()), float(values.max())
