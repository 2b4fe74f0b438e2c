"""A Cox model's baseline hazards, as the plain data from which it predicts survival."""

from dataclasses import replace

import numpy as np

from riata._arrays.baseline_hazard import BaselineHazard
from riata._design import Rows
from riata._model.fitted import Hazard, TableModel
from riata._objective.losses import Cox
from riata._response.links import LARGEST_EXPONENT
from riata._runtime.arrays import Indices
from riata._tables.messages import Note

# In all the strata. Daily events for over fifty years are kept whole, in half a megabyte.
MOST_STEPS = 20_000
FEWEST_STEPS_IN_A_STRATUM = 100


def with_hazards(model: TableModel, loss: Cox, rows: Rows) -> TableModel:
    """Return the model with the cumulative hazard of its average row, in each stratum."""
    solution, strata = model.solution, model.strata
    n_strata = len(strata.levels) if strata else 1
    baseline = BaselineHazard.of(loss, rows, np.array(solution.coefficients), n_strata)
    n_steps, lasts, y = sum(map(len, baseline.times)), np.zeros(n_strata), rows.y[rows.index()]
    np.maximum.at(lasts, y[:, 3].astype(np.intp), y[:, 1])
    hazards = []
    for times, logs, last in zip(baseline.times, baseline.logs, lasts.tolist(), strict=True):
        most = max(MOST_STEPS * len(times) // max(n_steps, 1), FEWEST_STEPS_IN_A_STRATUM)
        kept = _evenly(len(times), most)
        cumulative = np.exp(np.minimum(logs[1:] - solution.intercept, LARGEST_EXPONENT))
        hazards.append(Hazard(tuple(times[kept].tolist()), tuple(cumulative[kept].tolist()), last))
    n_kept, notes = sum(len(each.times) for each in hazards), model.notes
    if n_kept < n_steps:
        message = (
            f"The model keeps the baseline hazard at {n_kept:,} of the {n_steps:,} times of an "
            "event. Between those, a predicted survival is that of the one before."
        )
        notes += (Note("hazard", model.target.name, message),)
    return replace(model, hazards=tuple(hazards), notes=notes)


def _evenly(count: int, most: int) -> Indices:
    """Return every place, or so many from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
