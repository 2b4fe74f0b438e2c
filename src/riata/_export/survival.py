"""Survival at given times in SQL: exp(-H(t) * relative hazard), with the H of the row's stratum."""

import sys

import numpy as np
from sqlglot import exp

from riata._export import syntax
from riata._export.categories import level_amount
from riata._export.dialects import Dialect, Sql
from riata._export.keys import lookup
from riata._model.assessment import Numbers
from riata._model.fitted import TableModel
from riata._model.survival import cumulative_hazards, survival_name
from riata._response.links import DECAY_SQL, LARGEST_EXPONENT


def stratum_number(model: TableModel, dialect: Dialect) -> Sql | None:
    """Return the place of the row's stratum, counted from 1, or 0 if it is missing or unseen."""
    coding = model.strata
    if coding is None:
        return None
    places = {level: float(place) for place, level in enumerate(coding.levels, 1)}
    missing = model.coding.missing + coding.missing
    return exp.cast(level_amount(coding, places, 0.0, missing, dialect), "INT")


def survival_columns(
    model: TableModel, times: Numbers, linear: Sql, stratum: Sql | None, dialect: Dialect
) -> dict[str, Sql]:
    """Return a column for each time. Logs are added, since a product might over- or underflow."""
    if not times:
        return {}
    logs = np.log(cumulative_hazards(model, times).clip(min=sys.float_info.min))
    columns = {}
    for time, by_stratum in zip(times, logs.T.tolist(), strict=True):
        if stratum is None:
            baseline = syntax.double(by_stratum[0])
        else:
            baseline = lookup(stratum.copy(), dict(enumerate(by_stratum, 1)), dialect)
        summed = exp.Add(this=linear.copy(), expression=baseline)
        log_hazard = syntax.held(summed, -LARGEST_EXPONENT, LARGEST_EXPONENT, dialect)
        exponent = dialect.fill("-EXP(x)", x=log_hazard)
        columns[survival_name(time)] = dialect.fill(DECAY_SQL, x=exponent)
    return columns
