"""The whole SELECT, with the columns that `riata predict` writes."""

import math

import numpy as np
from sqlglot import exp

from riata._export import syntax
from riata._export.classes import class_columns
from riata._export.dialects import DIALECTS, Dialect, Sql
from riata._export.linear import linear_value, linear_values
from riata._export.numbers import numeric_value
from riata._export.stages import Stages
from riata._export.survival import stratum_number, survival_columns
from riata._model.assessment import Numbers
from riata._model.fitted import TableModel
from riata._model.prediction.columns import PREDICTION
from riata._model.predictor import offset_columns
from riata._model.survival import Times, follow_up_notes, survival_times
from riata._runtime.errors import OptionError, warn
from riata._tables.messages import listed, quoted


def to_sql(model: TableModel, table: str, dialect: str, at: Times = None) -> str:
    """Return one SELECT with the columns of `riata predict`, and a row for each row of `table`."""
    if dialect not in DIALECTS:
        raise OptionError(f"The SQL dialect is one of {listed(DIALECTS)}, not {quoted(dialect)}.")
    times, stages = survival_times(model, at), Stages(table, DIALECTS[dialect])
    syntax.check_distinct(_columns_read(model, times), stages.dialect)
    query = stages.select(_columns(model, times, stages))
    for note in follow_up_notes(model, times):
        warn(note.message)
    return query


def _columns_read(model: TableModel, times: Numbers) -> list[str]:
    strata = model.strata if times else None
    others = filter(None, [*offset_columns(model).values(), strata])
    return [*model.kept_columns, *(coding.name for coding in others)]


def _columns(model: TableModel, times: Numbers, stages: Stages) -> dict[str, Sql]:
    dialect, target = stages.dialect, model.target
    if model.solution.by_class:
        return class_columns(model, linear_values(model, stages), stages)
    read = {"linear": linear_value(model, stages)}
    for role, coding in offset_columns(model).items():
        read[role] = numeric_value(coding, model.coding.missing + coding.missing, dialect)
    if times and (stratum := stratum_number(model, dialect)) is not None:
        read["stratum"] = stratum
    # Where each value is used once, the query needs no stage for them.
    if target.classes or times or "exposure" in read:
        read = stages.add(read)

    linear = read["linear"]
    if "offset" in read:
        linear = exp.Add(this=linear, expression=read["offset"])
    if target.classes:
        return class_columns(model, [syntax.double(0), linear], stages)
    if "exposure" in read:
        return {PREDICTION: _exposed(model, linear, read["exposure"], read.get("offset"), dialect)}
    linear = _in_range(model, linear, dialect)
    survival = survival_columns(model, times, linear, read.get("stratum"), dialect)
    return {PREDICTION: dialect.fill(target.link.inverse_sql, x=linear), **survival}


def _exposed(
    model: TableModel, linear: Sql, exposure: Sql, offset: Sql | None, dialect: Dialect
) -> Sql:
    """Return the mean times the exposure. Their logs are added, as the product might overflow."""
    linear = _in_range(model, dialect.fill("x + LN(e)", x=linear, e=exposure), dialect)
    mean = dialect.fill(model.target.link.inverse_sql, x=linear)
    is_unexposed = dialect.fill("e = 0", e=exposure)
    if offset is not None:
        is_unexposed = dialect.fill("none AND x IS NOT NULL", none=is_unexposed, x=offset)
    return syntax.case(
        [(dialect.fill("e > 0", e=exposure), mean), (is_unexposed, syntax.double(0))]
    )


def _in_range(model: TableModel, linear: Sql, dialect: Dialect) -> Sql:
    """Hold a value before the inverse. In PostgreSQL, EXP is an error if it over- or underflows."""
    target = model.target
    low, high = target.link.linear_range
    if model.is_capped:
        low, high = target.link.apply(np.array([target.low, target.high])).tolist()
    return syntax.held(linear, low, high, dialect) if math.isfinite(high) else linear
