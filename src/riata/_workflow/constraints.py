"""`--force`, `--increasing` and `--decreasing`, as penalty factors and bounds on the terms."""

from dataclasses import replace

import numpy as np

from riata._objective import Penalty
from riata._runtime.arrays import Floats
from riata._tables.codings import CategoricalCoding, DateCoding, TableCoding, UsedCoding
from riata._tables.messages import Note, quoted
from riata._workflow.options import FitOptions


def constrained(penalty: Penalty, coding: TableCoding, options: FitOptions) -> Penalty:
    """Return the penalty without the forced columns, and with a sign on each column's slope."""
    n_terms = len(coding.terms)
    if options.force:
        factors = np.ones(n_terms)
        for column in coding.used:
            if column.name in options.force:
                factors[coding.slices[column.name]] = _free_terms(column)
        penalty = replace(penalty, factors=factors)
    if options.increasing or options.decreasing:
        lower, upper = np.full(n_terms, -np.inf), np.full(n_terms, np.inf)
        lower[[coding.slices[name].start for name in options.increasing]] = 0.0
        upper[[coding.slices[name].start for name in options.decreasing]] = 0.0
        penalty = replace(penalty, bounds=(lower, upper))
    return penalty


def _free_terms(column: UsedCoding) -> Floats:
    """Return factors of 0. A full set of dummies repeats the intercept, so one stays out."""
    factors = np.zeros(len(column.terms))
    if isinstance(column, CategoricalCoding) and column.coded_levels == column.levels:
        factors[np.argmax(column.counts)] = np.inf
    elif isinstance(column, DateCoding) and column.coded_months == column.months:
        factors[1 + np.argmax(column.counts)] = np.inf
    return factors


def direction_notes(coding: TableCoding, coefs: Floats, options: FitOptions) -> list[Note]:
    """Note each column whose given direction has left it with no effect."""
    directions = {"--increasing": options.increasing, "--decreasing": options.decreasing}
    return [
        Note(
            "direction",
            name,
            f"{quoted(name)} has no effect in this model: the rows show too little of one in the "
            f"direction of {flag}, and may show the opposite.",
        )
        for flag, names in directions.items()
        for name in names
        if not coefs[..., coding.slices[name].start].any()
    ]
