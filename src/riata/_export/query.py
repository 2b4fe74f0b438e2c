"""The whole SELECT: the intercept, plus one part for each column that the penalty kept."""

import math

from sqlglot import ErrorLevel, exp

from riata._export import syntax
from riata._export.categories import category_part
from riata._export.dates import date_part
from riata._export.dialects import DIALECTS, Dialect, Sql
from riata._export.numbers import numeric_part
from riata._model.options import OptionError
from riata._model.results import TableModel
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
    parts = [intercept, *(_part(model, coding, dialect) for coding in kept)]
    # A line for each column reads far better than sqlglot's layout, with one for each bracket.
    linear = syntax.chained(exp.Add, [exp.Var(this=_written(p, dialect) + "\n ") for p in parts])
    if target.transform != "log":
        return linear
    # Held before EXP, which is an error in PostgreSQL when it overflows or underflows.
    low, high = (syntax.double(math.log(bound)) for bound in (target.low, target.high))
    return exp.Exp(this=dialect.fill(dialect.clamp, x=linear, low=low, high=high))


def _part(model: TableModel, coding: UsedCoding, dialect: Dialect) -> Sql:
    coefs = list(model.solution.coefficients[model.coding.slices[coding.name]])
    absent = coefs.pop() if coding.missing_rows else 0.0
    missing = model.coding.missing_in(coding.name)
    match coding:
        case NumericCoding():
            return numeric_part(coding, coefs, absent, missing, dialect)
        case DateCoding():
            return date_part(coding, coefs, absent, missing, dialect)
        case CategoricalCoding():
            return category_part(coding, coefs, absent, missing, dialect)
