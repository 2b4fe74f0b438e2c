"""The cumulative hazard of a row whose linear value is 0, and the survival curves that follow."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riata._arrays.prediction import LinearPredictor
from riata._design import Rows
from riata._objective.losses import Cox
from riata._runtime.arrays import Floats, Indices
from riata._runtime.elementary import EXP_LIMIT


@dataclass(frozen=True, eq=False)
class BaselineHazard:
    """A step function for each stratum. It is kept in logs, since X may lie far from 0."""

    times: list[Floats]  # Of the events, rising.
    logs: list[Floats]  # Before the first of those times, and then from each one on.

    @classmethod
    def of(cls, loss: Cox, rows: Rows, coefs: Floats, n_strata: int) -> Self:
        weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        observed = loss._on(rows.y, weights[None], np.array([weights.sum()]))
        events, steps = observed.times, np.empty(0)
        if len(events.times):
            offsets = 0.0 if rows.offsets is None else rows.offsets[:, 0]
            steps = observed.log_hazards(LinearPredictor(coefs, 0.0)(rows.X) + offsets)
        edges = np.searchsorted(events.strata, np.arange(1, n_strata))
        logs = [
            np.logaddexp.accumulate(np.append(-np.inf, each)) for each in np.split(steps, edges)
        ]
        return cls(np.split(events.times, edges), logs)

    def survival(self, linear: Floats, strata: Indices, times: Floats) -> Floats:
        """Return exp(-H(t) e^eta), as rows x times."""
        present, which = np.unique(strata, return_inverse=True)
        logs = [self.logs[s][np.searchsorted(self.times[s], times, "right")] for s in present]
        total = np.reshape(logs, (len(present), len(times)))[which] + linear[:, None]
        return np.asarray(np.exp(-np.exp(np.minimum(total, EXP_LIMIT))))
