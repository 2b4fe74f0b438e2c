"""How much of the data each fit of a path uses up: its degrees of freedom, and its groups."""

import numpy as np

from riata._design import Design, as_rows
from riata._objective import AnyTerms, GroupTerms, Penalty
from riata._path import Fits
from riata._path.active_systems import ActiveSets, free_columns
from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.threads import serial_blas
from riata._selection.leave_one_out.wide_groups import groups_through_rows


def errors_and_freedom(
    design: Design, penalty: Penalty, path: Fits, target: int
) -> tuple[Floats, Floats]:
    """Return each fit's squared error in standard units, and its hat matrix's trace.

    The trace leaves out the intercept. Groups can have many more active columns than there are
    rows, and such fits go through the rows.
    """
    is_wide = np.zeros(len(path.alphas), dtype=bool)
    if design.rows is not None and not penalty.is_separable:
        is_wide = free_columns(design, penalty, path).sum(axis=1) > design.n_rows
    errors, freedom = np.empty((2, len(is_wide)))
    with serial_blas():
        sets = ActiveSets(design, penalty, path, target, np.flatnonzero(~is_wide))
        errors[~is_wide], freedom[~is_wide] = sets.squared_errors(), sets.degrees_of_freedom()
        if is_wide.any():
            rows = as_rows(design)
            sets = ActiveSets(design, penalty, path, target, np.flatnonzero(is_wide))
            residuals = rows.targets[target] - rows.take(sets.columns).combine(sets.betas)
            errors[is_wide] = np.square(residuals).sum(axis=1)
            freedom[is_wide] = [
                trace - rows.fit_intercept for _, trace in groups_through_rows(sets)
            ]
    return errors, freedom


def count_groups(terms: AnyTerms, entries: Mask) -> Indices:
    """Return how many groups each row of `entries` meets. An entry that shares no norm is one."""
    if not isinstance(terms, GroupTerms):
        return np.asarray(entries.sum(axis=1))
    met = np.logical_or.reduceat(entries[:, terms.members], terms.starts[:-1], axis=1)
    return np.asarray(met.sum(axis=1))
