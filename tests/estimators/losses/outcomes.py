"""One X, with an outcome for each kind of loss."""

import numpy as np

N_ROWS = 120
_random = np.random.default_rng(0)

X = _random.normal(size=(N_ROWS, 4)) + np.array([0.0, 1.0, 0.0, -0.5])
_linear = X @ [1.0, -0.8, 0.3, 0.0] + 0.5
WEIGHTS = _random.integers(1, 4, N_ROWS).astype(float)
OFFSET = np.log(_random.uniform(0.3, 3, N_ROWS))
GROUPS = np.arange(N_ROWS) // 4
STRATA = np.array(["north", "south", "west"])[np.arange(N_ROWS) % 3]

BINARY = (_linear + _random.logistic(size=N_ROWS) > 0).astype(int)
TWO_LABELS = np.array(["no", "yes"])[BINARY]
THREE_LABELS = np.array(["mid", "low", "top"])[
    np.digitize(_linear + _random.logistic(size=N_ROWS), [-1, 1])
]
COUNTS = _random.poisson(np.exp(_linear / 2 + OFFSET)).astype(float)
AMOUNTS = _random.gamma(5, (4 + _linear / 2) / 5)
NUMBERS = _linear + _random.standard_t(2, N_ROWS)
SURVIVAL = np.column_stack(
    [np.ceil(5 * _random.exponential(np.exp(-_linear))), _random.random(N_ROWS) < 0.7]
)
FOLDS = [
    (np.flatnonzero(np.arange(N_ROWS) % 4 != fold), np.arange(fold, N_ROWS, 4)) for fold in range(4)
]
