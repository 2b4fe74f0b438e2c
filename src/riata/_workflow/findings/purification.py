"""A flexible fit, rewritten so that it reads truly. No prediction changes.

The lasso is free to let a pair's products carry what one column could say alone. So each pair is
regressed on the terms of its two sides, over the training rows. That part is given to the columns,
and taken back within the pair by terms of one factor (Hooker, 2007). What is left of a pair then
has a mean of 0 along each of its sides. Ramps and products that have no effect are dropped.
"""

from dataclasses import replace

import numpy as np

from riata._design import Design
from riata._model.fitted import Limits, Linear, TableModel
from riata._runtime.arrays import Floats, Indices
from riata._runtime.decompositions import eigh
from riata._tables.codings import (
    CategoricalCoding,
    DateCoding,
    TableCoding,
    UsedCoding,
    named_ramps,
)
from riata._tables.flexible_terms import ALONE, Pair
from riata._tables.learn.learned_table import LearnedTable
from riata._workflow.extents import Watched, with_trend_span
from riata._workflow.findings.collinearity import collinearity_notes
from riata._workflow.findings.explanation import main_contrast, shares_of, spread_of_terms
from riata._workflow.fold_data import FoldData
from riata._workflow.options import FitOptions

# A blend of a pair's sides with a smaller share of their variance than this is a repeat of others.
SMALLEST_VARIANCE = 1e-7

# A term's place in the fitted design, and its coefficient for each output.
Written = dict[str, tuple[int, Floats]]


def purified(
    model: TableModel, learned: LearnedTable, data: FoldData, design: Design, options: FitOptions
) -> TableModel:
    """Return the model with pure pairs, no idle flexible term, and all that follows from those."""
    fitted, scales = model.coding, np.array(model.scales)
    if not fitted.is_flexible:
        return model
    own = np.array([output.coefficients for output in model.outputs])
    pairs, written = [], Written()
    for pair in fitted.pairs:
        if own[:, fitted.slices[pair.name]].any():
            pure, terms = _pure_pair(fitted, pair, own, design)
            pairs.append(pure)
            written |= terms
    written |= {term: (at, own[:, at]) for term, at in fitted.places.items() if term not in written}
    needed = {term for pair in pairs for side in pair.sides for term in side.terms}
    needed |= {term for term, (_, coefs) in written.items() if coefs.any()}
    columns = (_trimmed(each, needed, each.name in options.curve) for each in fitted.used)
    coding = replace(fitted.with_columns(*columns), pairs=tuple(pairs))

    places = np.array([written[term][0] for term in coding.terms])
    coefs = np.transpose([written[term][1] for term in coding.terms])
    importance = shares_of(
        {
            name: spread_of_terms(places[terms], coefs[:, terms], scales, data)
            for name, terms in coding.slices.items()
        }
    )
    opposed = collinearity_notes(fitted, design, main_contrast(own, scales), importance)
    model = _with_coefficients(replace(model, coding=coding), coefs)
    if model.limits:
        every = Watched.of(learned).limits(data.extent(), np.ones_like(own))
        limits = _renamed(every, model, [fitted.terms[at] for at in places])
        model = replace(model, limits=with_trend_span(limits, coding, coefs))
    if stability := model.stability:
        frequency = {name: stability.frequency[name] for name in coding.slices}
        model = replace(model, stability=replace(stability, frequency=frequency))
    return replace(
        model,
        scales=tuple(scales[places].tolist()),
        means=tuple(design.means[places].tolist()) if coding.is_flexible else (),
        importance=importance,
        notes=(*model.notes, *opposed),
    )


def _pure_pair(
    coding: TableCoding, pair: Pair, coefs: Floats, design: Design
) -> tuple[Pair, Written]:
    """Return the pair and its terms, having added its sides' parts to their own `coefs`."""
    start = coding.slices[pair.name].start
    kept = np.flatnonzero(coefs[:, coding.slices[pair.name]].any(axis=0))
    alone = [(i, ALONE) for i in range(len(pair.first.terms))]
    alone += [(ALONE, j) for j in range(len(pair.second.terms))]
    sides = np.array([coding.places[term] for side in pair.sides for term in side.terms])
    parts = _regressed(design, sides, start + kept, coefs[:, start + kept])
    coefs[:, sides] += parts
    moved = np.flatnonzero(parts.any(axis=0))
    products = (*(pair.products[k] for k in kept), *(alone[k] for k in moved))
    pure = replace(pair, products=products)
    places = [*(start + kept).tolist(), *sides[moved].tolist()]
    amounts = np.hstack([coefs[:, start + kept], -parts[:, moved]]).T
    return pure, dict(zip(pure.terms, zip(places, amounts, strict=True), strict=True))


def _regressed(design: Design, sides: Indices, products: Indices, coefs: Floats) -> Floats:
    """Return the least coefficients on `sides` that best give what the `products` add."""
    Z, inverse_scales = design.take(sides), design.inverse_scales[sides]
    pulls = Z.gram(design.take(products)) @ (coefs * design.scales[products]).T
    variances, blends = eigh(Z.gram(Z))
    clear = variances > SMALLEST_VARIANCE * variances.max()
    blends = blends[:, clear]
    return np.asarray((blends / variances[clear] @ (blends.T @ pulls)).T * inverse_scales)


def _trimmed(column: UsedCoding, needed: set[str], is_asked: bool) -> UsedCoding:
    """A number that has no ramp left is straight again, unless it was asked to be a curve."""
    if isinstance(column, CategoricalCoding):
        return column
    ramps = tuple(ramp for term, ramp in named_ramps(column).items() if term in needed)
    if not isinstance(column, DateCoding):
        return replace(column, ramps=ramps, is_held=column.is_held and (is_asked or bool(ramps)))
    weekdays, hours = (
        () if needed.isdisjoint(column.cycle_terms(cycle)) else column.cycles[cycle]
        for cycle in ("weekday", "hour")
    )
    return replace(column, ramps=ramps, weekdays=weekdays, hours=hours)


def _with_coefficients(model: TableModel, coefs: Floats) -> TableModel:
    outputs = tuple(
        Linear(output.intercept, tuple(own))
        for output, own in zip(model.outputs, coefs.tolist(), strict=True)
    )
    if len(outputs) == 1:
        return model.with_output(outputs[0])
    return replace(model, solution=replace(model.solution, by_class=outputs))


def _renamed(limits: Limits, model: TableModel, origins: list[str]) -> Limits:
    """Return the limits of the model's terms, given those of the fitted terms that they repeat."""
    used = [
        (term, origin)
        for (term, coef), origin in zip(model.coefficients.items(), origins, strict=True)
        if coef
    ]
    usual, utmost, trends = (
        {term: ranges[origin] for term, origin in used if origin in ranges}
        for ranges in (limits.usual, limits.utmost, limits.trends)
    )
    return replace(limits, usual=usual, utmost=utmost, trends=trends, trend_span=())
