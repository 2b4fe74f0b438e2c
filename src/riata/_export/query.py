"""The whole SELECT: the intercept, plus one part for each column that the penalty kept."""

import math
from collections.abc import Sequence

import numpy as np
from sqlglot import ErrorLevel, exp

from riata._export import syntax
from riata._export.categories import category_part
from riata._export.dates import date_part
from riata._export.dialects import DIALECTS, Dialect, Sql
from riata._export.numbers import numeric_part
from riata._model.assessment import Numbers
from riata._model.fitted import Limits, TableModel
from riata._model.limits import detrended_range
from riata._runtime.errors import OptionError
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding, UsedCoding
from riata._tables.messages import listed, quoted


def to_sql(model: TableModel, table: str, dialect: str) -> str:
    """Return one SELECT with a column `prediction`, and a row for each row of `table`."""
    if dialect not in DIALECTS:
        raise OptionError(f"The SQL dialect is one of {listed(DIALECTS)}, not {quoted(dialect)}.")
    query = exp.Select(
        expressions=[exp.alias_(_prediction(model, DIALECTS[dialect]), "prediction", copy=False)]
    )
    query = query.from_(syntax.table(table), copy=False)
    return _written(query, DIALECTS[dialect])


def _written(tree: Sql, dialect: Dialect) -> str:
    return tree.sql(dialect.name, copy=False, unsupported_level=ErrorLevel.RAISE)


def _prediction(model: TableModel, dialect: Dialect) -> Sql:
    coefs, slices, target = model.solution.coefficients, model.coding.slices, model.target
    kept = [coding for coding in model.coding.used if any(coefs[slices[coding.name]])]
    syntax.check_distinct([coding.name for coding in kept], dialect)
    intercept = exp.cast(syntax.double(model.solution.intercept), "DOUBLE")
    link, (low, high) = target.link, target.link.linear_range
    if model.limits:
        linear = _limited(model, model.limits, kept, intercept, dialect)
    else:
        parts = (_part(model, coding, coefs[slices[coding.name]], dialect) for coding in kept)
        linear = _sum([intercept, *parts], dialect)
    if model.is_capped:
        low, high = link.apply(np.array([target.low, target.high])).tolist()
    if math.isfinite(high):
        # Held before the inverse: in PostgreSQL, EXP is an error when it overflows or underflows.
        linear = dialect.fill(
            dialect.clamp, x=linear, low=syntax.double(low), high=syntax.double(high)
        )
    return dialect.fill(link.inverse_sql, x=linear)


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
    lowest, highest = syntax.double(low - leeway), syntax.double(high + leeway)
    rest = dialect.fill(dialect.clamp, x=rest, low=lowest, high=highest)
    return exp.Add(this=_sum(trends, dialect), expression=rest) if trends else rest


def _sum(parts: Sequence[Sql], dialect: Dialect) -> Sql:
    # A line for each column reads far better than sqlglot's layout, with one for each bracket.
    return syntax.chained(exp.Add, [exp.Var(this=_written(p, dialect) + "\n ") for p in parts])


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
