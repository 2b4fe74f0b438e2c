"""The area under the ROC curve: how often a case has a higher value than a control, ties half."""

import numpy as np

from riata._runtime.arrays import Floats, Mask


def auc(is_case: Mask, weights: Floats, values: Floats) -> Floats:
    """Return it for each row of `values`, or NaN if there are no cases or no controls."""
    cases, controls = np.flatnonzero(is_case), np.flatnonzero(~is_case)
    if not (len(cases) and len(controls)):
        return np.full(len(values), np.nan)
    case_weights, control_weights = weights[cases], weights[controls]
    areas = np.empty(len(values))
    for place, each in enumerate(values):
        # The cases are sorted too, since a search is several times quicker for rising keys.
        keys, key_weights = _sorted(each[cases], case_weights)
        ranked, ranked_weights = _sorted(each[controls], control_weights)
        below = np.append(0.0, np.cumsum(ranked_weights))
        beaten = sum(below[np.searchsorted(ranked, keys, side)] for side in ("left", "right"))
        areas[place] = np.sum(key_weights * beaten) / (2 * key_weights.sum() * below[-1])
    return areas


def _sorted(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Sorting values alone is far quicker than finding their order."""
    if weights.min() == weights.max():
        return np.sort(values), weights
    order = np.argsort(values)
    return values[order], weights[order]
