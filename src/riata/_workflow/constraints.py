"""What is asked of columns, as penalty factors, bounds and groups of their terms."""

from dataclasses import replace

import numpy as np

from riata._objective import Groups, Penalty
from riata._runtime.arrays import Floats, Mask
from riata._tables.codings import (
    CategoricalCoding,
    DateCoding,
    NumericCoding,
    TableCoding,
    UsedCoding,
)
from riata._tables.messages import Note, listed, quoted
from riata._workflow.options import FitOptions

# An effect on a log scale that is larger than this is on its way to infinity.
RUN_OFF = 10.0


def constrained(
    penalty: Penalty, coding: TableCoding, means: Floats, options: FitOptions
) -> Penalty:
    """Return the penalty without the forced columns, and with a sign on each column's slope."""
    n_terms = len(coding.terms)
    if options.force:
        factors = np.ones(n_terms)
        for column in coding.used:
            if column.name in options.force:
                terms = coding.slices[column.name]
                factors[terms] = _free_terms(column, means[terms])
        penalty = replace(penalty, factors=factors)
    if options.increasing or options.decreasing:
        lower, upper = np.full(n_terms, -np.inf), np.full(n_terms, np.inf)
        lower[[coding.slices[name].start for name in options.increasing]] = 0.0
        upper[[coding.slices[name].start for name in options.decreasing]] = 0.0
        penalty = replace(penalty, bounds=(lower, upper))
    return penalty


def _free_terms(column: UsedCoding, means: Floats) -> Floats:
    """Return factors of 0. A full set of dummies repeats the intercept, so its mode stays out."""
    factors = np.zeros(len(column.terms))
    if isinstance(column, CategoricalCoding) and column.coded_levels == column.levels:
        factors[np.argmax(means[: len(column.levels)])] = np.inf
    elif isinstance(column, DateCoding) and column.coded_months == column.months:
        factors[1 + np.argmax(means[1:][: len(column.months)])] = np.inf
    return factors


def column_groups(
    coding: TableCoding, constant: Mask, forced: tuple[str, ...], joins_classes: bool
) -> Groups:
    """Return a group for each column, whose weight is the root of its number of terms.

    The pull of noise on a group grows as that root, so a column gains nothing by having many
    levels. A term that is `constant` in the whole table, as a level of only weightless rows is, has
    no pull and is not counted. Nor is a `:missing` term, or one blank cell would raise a number's
    penalty by two fifths. Every fold has these same weights, so that alpha means one thing.
    """
    sizes = [len(column.terms) for column in coding.used]
    labels = np.repeat(np.arange(len(sizes)), sizes)
    is_counted = ~constant
    for column in coding.used:
        if not isinstance(column, CategoricalCoding) and column.missing_rows:
            is_counted[coding.slices[column.name].stop - 1] = False
    weights = np.sqrt(np.maximum(np.bincount(labels, is_counted), 1))
    weights[[column.name in forced for column in coding.used]] = 0.0
    return Groups(labels, weights, joins_outputs=joins_classes)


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


def separation_note(coding: TableCoding, coefs: Floats, options: FitOptions) -> Note:
    """Name the unpenalised terms that have run off. `coefs` is outputs x terms."""
    reaches: dict[str, float] = {}
    for column in coding.used:
        if column.name in options.force or options.alpha == 0:
            sizes = np.abs(coefs[:, coding.slices[column.name]]).max(axis=0)
            if isinstance(column, NumericCoding):
                sizes[0] *= column.high - column.low
            reaches |= zip(column.terms, sizes.tolist(), strict=True)
    furthest = sorted(reaches, key=lambda term: -reaches[term])
    named = [term for term in furthest if reaches[term] > RUN_OFF] or furthest[:1]
    remedy = "Give an --alpha above 0" if options.alpha == 0 else "Take the column out of --force"
    message = (
        f"There is no finite optimum, because of separation: {listed(named)} all but settles the "
        "outcome of some rows, and has no penalty, so the size of its effect is arbitrary. "
        f"{remedy}, or merge rare levels."
    )
    return Note("convergence", None, message)
