"""Conformal sets of labels: the likeliest, and every other whose probability reaches a threshold.

Of all sets that cover a given share of rows, such sets are the smallest on average, if the
probabilities are right. The coverage holds whether they are or not.
"""

import numpy as np
from numpy.typing import NDArray

from riata._model.assessment import Numbers
from riata._model.calibration import Calibration, LabelSets
from riata._runtime.arrays import Floats

# No label but the likeliest has a probability above this.
HALF = 0.5
# Rows that are alike share one probability, which differs a little between the folds and the final
# fit. A threshold among them is lowered by so many standard errors of a share, to keep them all.
MARGIN = 0.5


def calibrate_labels(levels: Numbers, actual: Floats, probabilities: Floats) -> Calibration:
    """Return the threshold at each level: a low quantile of the true labels' probabilities."""
    classes, n_rows = actual.astype(np.intp), len(actual)
    own = probabilities[np.arange(n_rows), classes]
    own[probabilities.argmax(axis=1) == classes] = np.inf  # Covered at any threshold.
    misses = np.floor((n_rows + 1) * (1 - np.array(levels)) + 1e-9).astype(np.intp)
    least = np.sort(own)[misses.clip(1, n_rows) - 1]
    is_needed, least = np.isfinite(least), least.clip(max=HALF)
    least = (least - is_needed * MARGIN * np.sqrt(least * (1 - least) / n_rows)).clip(min=0)
    sizes = tuple(float(sets_at(each, probabilities).sum() / n_rows) for each in least)
    return Calibration(levels, labels=LabelSets(tuple(least.tolist()), sizes))


def sets_at(least: float, probabilities: Floats) -> NDArray[np.bool_]:
    """Return whether each row's set holds each class. A row of NaN has an empty set."""
    is_held = probabilities >= least
    is_held[np.arange(len(is_held)), probabilities.argmax(axis=1)] = True
    return np.asarray(is_held & ~np.isnan(probabilities))
