"""A linear value in SQL: the intercept, plus one part for each column that the penalty kept."""

from collections.abc import Sequence

from sqlglot import exp

from riata._export import syntax
from riata._export.categories import category_part
from riata._export.dates import date_part
from riata._export.dialects import Dialect, Sql
from riata._export.keys import lookup
from riata._export.numbers import numeric_part, product
from riata._export.stages import Stages
from riata._model.assessment import Numbers
from riata._model.fitted import Limits, Linear, TableModel
from riata._model.limits import detrended_range
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding, UsedCoding


def linear_value(model: TableModel, dialect: Dialect) -> Sql:
    """Return the model's one linear value, before any offset."""
    coefs, slices, kept = model.solution.coefficients, model.coding.slices, _kept(model)
    intercept = _constant(model.solution.intercept)
    if model.limits:
        return _limited(model, model.limits, kept, intercept, dialect)
    parts = (_part(model, coding, coefs[slices[coding.name]], dialect) for coding in kept)
    return _sum([intercept, *parts], dialect)


def linear_values(model: TableModel, stages: Stages) -> list[Sql]:
    """Return the linear value of each class, from cells that a stage reads once for all of them.

    A column's terms are at most one value, and dummies of which at most one is 1. So two numbers
    say all about a cell: that value, and the place of that dummy among the terms, or else 0.
    """
    dialect, kept, readings = stages.dialect, _kept(model), {}
    for j, coding in enumerate(kept):
        places = range(1, len(coding.terms) + 1)
        if has_value := not isinstance(coding, CategoricalCoding):
            only_value = tuple(float(place == 1) for place in places)
            readings[f"value {j}"] = _part(model, coding, only_value, dialect)
        if len(places) > has_value:
            numbered = tuple(float(place) if place > has_value else 0.0 for place in places)
            readings[f"dummy {j}"] = exp.cast(_part(model, coding, numbered, dialect), "INT")
    read = stages.add(readings)

    def of_class(output: Linear) -> Sql:
        parts = [_constant(output.intercept)]
        for j, coding in enumerate(kept):
            coefs = output.coefficients[model.coding.slices[coding.name]]
            amounts = {place: coef for place, coef in enumerate(coefs, 1) if coef}
            # Even with a slope of 0, a value that cannot be read must make the sum NULL.
            if f"value {j}" in read:
                parts.append(product(amounts.pop(1, 0.0), read[f"value {j}"], dialect))
            if amounts:
                amount = lookup(read[f"dummy {j}"].copy(), amounts, dialect)
                parts.append(dialect.fill("COALESCE(x, 0)", x=amount))
        return _sum(parts, dialect)

    return [of_class(output) for output in model.outputs]


def _kept(model: TableModel) -> list[UsedCoding]:
    names = set(model.kept_columns)
    return [coding for coding in model.coding.used if coding.name in names]


def _constant(value: float) -> Sql:
    return exp.cast(syntax.double(value), "DOUBLE")


def _limited(
    model: TableModel, limits: Limits, kept: Sequence[UsedCoding], intercept: Sql, dialect: Dialect
) -> Sql:
    """Return a log model's linear value, by the rule that `Limits` states."""
    trends, full, tame = [], [intercept], [intercept]
    for coding in kept:
        coefs, term = model.solution.coefficients[model.coding.slices[coding.name]], coding.terms[0]
        if term in limits.trends:
            only_slope = (coefs[0], *(0.0 for _ in coefs[1:]))
            trends.append(_part(model, coding, only_slope, dialect))
            coefs = (0.0, *coefs[1:])
        if term in limits.usual:
            full.append(_part(model, coding, coefs, dialect, limits.utmost[term]))
            tame.append(_part(model, coding, coefs, dialect, limits.usual[term]))
        elif any(coefs):
            full.append(part := _part(model, coding, coefs, dialect))
            tame.append(part)
    rest, by_term, leeway = _sum(full, dialect), model.coefficients, limits.linear_leeway
    low, high = detrended_range(limits, [by_term[term] for term in limits.trends])
    if limits.usual != limits.utmost:
        anchor = _sum(tame, dialect)
        rest = dialect.fill(
            dialect.clamp,
            x=rest,
            low=dialect.fill(dialect.least, x=anchor, y=syntax.double(low)),
            high=dialect.fill(dialect.greatest, x=anchor, y=syntax.double(high)),
        )
    rest = syntax.held(rest, low - leeway, high + leeway, dialect)
    return exp.Add(this=_sum(trends, dialect), expression=rest) if trends else rest


def _sum(parts: Sequence[Sql], dialect: Dialect) -> Sql:
    # A line for each column reads far better than sqlglot's layout, with one for each bracket.
    return syntax.chained(exp.Add, [exp.Var(this=dialect.written(p) + "\n ") for p in parts])


def _part(
    model: TableModel,
    coding: UsedCoding,
    coefs: Numbers,
    dialect: Dialect,
    bounds: Numbers | None = None,
) -> Sql:
    """Return what a column adds, given its terms' coefficients. A number is held to `bounds`."""
    coefs, absent = (coefs[:-1], coefs[-1]) if coding.missing_rows else (coefs, 0.0)
    missing = model.coding.missing + coding.missing
    match coding:
        case NumericCoding():
            return numeric_part(coding, coefs, absent, missing, dialect, bounds)
        case DateCoding():
            return date_part(coding, coefs, absent, missing, dialect)
        case CategoricalCoding():
            return category_part(coding, coefs, absent, missing, dialect)
