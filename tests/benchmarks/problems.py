"""A small problem for each loss, and for each kind of group."""

import numpy as np

from benchmarks import workloads
from benchmarks.real_data import DataSet

ROWS, COLUMNS, CLASSES = 60, 4, 3
GROUPED = {
    "squared": workloads.Workload(ROWS, 12, rho=0.5, k=6, eps=0.05, group_size=3),
    "logistic": workloads.Workload(ROWS, 12, rho=0.5, k=6, eps=0.05, group_size=3, loss="logistic"),
    "multi-task": workloads.Workload(ROWS, 12, rho=0.5, k=4, eps=0.05, targets=3, multi_task=True),
}


def small_problem(loss):
    """Return a path whose Poisson rows have an offset, and whose survival times are tied."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((ROWS, COLUMNS))
    offset = rng.normal(size=ROWS) if loss == "poisson" else None
    if loss == "multinomial":
        y = (X[:, :CLASSES] + rng.gumbel(size=(ROWS, CLASSES))).argmax(axis=1).astype(float)
    else:
        y = workloads.outcomes(rng, X[:, :1], loss)
    if loss == "cox":
        y[:, 0] = np.floor(4 * y[:, 0])
    return workloads.real_problem(DataSet(X, y, offset), 0.05, loss)
