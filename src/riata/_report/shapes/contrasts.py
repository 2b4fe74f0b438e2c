"""One shape for many classes, of which only the differences mean anything."""

import numpy as np

from riata._model.fitted import TableModel
from riata._report.outcome_words import class_rows
from riata._runtime.arrays import Floats

# The odds are those of the first class over the second, which is the commoner.
Classes = tuple[str, str]


def widest_contrast(
    model: TableModel, values: Floats, shares: Floats
) -> tuple[Floats, Classes | None]:
    """Return the one output's `values`, or the difference of two classes' that varies most.

    `values` is outputs x points, and `shares` has the rows at each point.
    """
    if len(values) == 1:
        return values[0], None
    flat = values.reshape(len(values), -1)
    covariance = np.cov(flat, aweights=shares.ravel(), bias=True)
    variances = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
    first, second = np.unravel_index(variances.argmax(), variances.shape)
    if (rows := class_rows(model)) and rows[first] > rows[second]:
        first, second = second, first
    classes = model.target.classes
    return values[first] - values[second], (classes[first], classes[second])
