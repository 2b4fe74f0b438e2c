"""What is asked of columns, as penalty factors, bounds and groups of their terms."""

from dataclasses import replace

import numpy as np

from riata._design import Design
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
    penalty: Penalty, coding: TableCoding, design: Design, options: FitOptions, barred: Mask | None
) -> Penalty:
    """Return the penalty with all that is asked of the columns, and without the `barred` terms."""
    factors = None
    if options.force:
        factors = np.ones(len(coding.terms))
        for name in options.force:
            terms = coding.slices[name]
            factors[terms] = _free_terms(coding.by_name[name], design.means[terms])
    if barred is not None:
        factors = np.where(barred, np.inf, 1.0 if factors is None else factors)
    penalty = replace(penalty, factors=factors)
    if options.increasing or options.decreasing:
        signs = np.zeros(len(coding.terms))
        for sign, names in ((1, options.increasing), (-1, options.decreasing)):
            for name in names:
                slopes = [1, *(ramp.end - ramp.start for ramp in coding.by_name[name].ramps)]
                signs[coding.curve_terms(name)] = sign * np.sign(slopes)
        bounds = np.where(signs > 0, 0.0, -np.inf), np.where(signs < 0, 0.0, np.inf)
        penalty = replace(penalty, bounds=bounds)
    if options.whole_columns:
        idle = design.constant if barred is None else design.constant | barred
        joins_classes = penalty.groups.joins_outputs
        penalty = replace(penalty, groups=column_groups(coding, idle, options.force, joins_classes))
    return penalty


def _free_terms(column: UsedCoding, means: Floats) -> Floats:
    """Return factors of 0. A full set of dummies repeats the intercept, so its mode stays out.

    A curve's bends keep their penalty, as do a date's weekdays and hours.
    """
    factors = _added_terms(column).astype(np.float64)
    if isinstance(column, CategoricalCoding) and column.coded_levels == column.levels:
        factors[np.argmax(means[: len(column.levels)])] = np.inf
    elif isinstance(column, DateCoding) and column.coded_months == column.months:
        first = 1 + len(column.ramps)
        factors[first + np.argmax(means[first:][: len(column.months)])] = np.inf
    return factors


def _added_terms(column: UsedCoding) -> Mask:
    """Mark the terms that the column would not have in a straight model."""
    straight = set(column.straight.terms)
    return np.array([term not in straight for term in column.terms], dtype=bool)


def column_groups(
    coding: TableCoding, idle: Mask, forced: tuple[str, ...], joins_classes: bool
) -> Groups:
    """Return a group for each column and pair, whose weight is the root of its number of terms.

    The pull of noise on a group grows as that root, so a column gains nothing by having many
    levels. An `idle` term has no pull and is not counted: one that is barred, or constant in the
    whole table. Nor is a `:missing` term, or one blank cell would raise a number's penalty by two
    fifths. What is constant in a fold alone still counts, so that alpha means one thing.
    """
    sizes = [terms.stop - terms.start for terms in coding.slices.values()]
    labels, is_counted = np.repeat(np.arange(len(sizes)), sizes), ~idle
    is_free = np.zeros(len(labels), dtype=bool)
    for number, column in enumerate(coding.used):
        terms = coding.slices[column.name]
        if not isinstance(column, CategoricalCoding) and column.missing_rows:
            is_counted[terms.stop - 1] = False
        if column.name in forced:  # Its flexible terms keep a penalty, in a group of their own.
            is_free[terms] = ~_added_terms(column)
            labels[terms] = np.where(is_free[terms], number, len(sizes) + number)
    labels = np.unique(labels, return_inverse=True)[1]
    weights = np.sqrt(np.maximum(np.bincount(labels, is_counted), 1))
    weights[labels[is_free]] = 0.0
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
        if not coefs[..., coding.curve_terms(name)].any()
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
