"""The few numbers that say all about a row's cells, read once for every class, curve and pair.

A column's straight terms are at most one value, and dummies of which at most one is 1. So two
numbers tell them: that value, and the place of that dummy among them, or else 0. Such a number is
a *key*. A date's weekday and hour are two more keys, and ramps follow from the value.
"""

from collections.abc import Mapping
from typing import NamedTuple

from sqlglot import exp

from riata._export.columns import column_part, kept_codings
from riata._export.curves import safe_to_multiply
from riata._export.dates import CYCLES_OF_WEEK, week_seconds
from riata._export.dialects import Dialect, Sql
from riata._export.stages import Stages
from riata._model.fitted import TableModel
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding, UsedCoding

# For each column, its numbers by what they are: "value", "dummy", "hour" and so on.
ByColumn = list[dict[str, Sql]]


class Readings(NamedTuple):
    """What stands for the terms of the kept columns, by their names."""

    first_terms: dict[str, Sql]  # Of numbers and dates. Each is NULL if the cell cannot be read.
    dummies: dict[str, tuple[Sql, int]]  # A key, and the value of it at which the dummy is 1.


def read_cells(model: TableModel, stages: Stages) -> Readings:
    """Add a stage that reads the cells and, if the model is flexible, one that works on those."""
    kept, dialect = kept_codings(model), stages.dialect
    read = _staged([_from_cell(model, coding, dialect) for coding in kept], stages)
    derived = _staged([_derived(*each, dialect) for each in zip(kept, read, strict=True)], stages)

    first_terms, dummies = {}, {}
    for coding, first, second in zip(kept, read, derived, strict=True):
        numbers = first | second
        for place, term in enumerate(coding.straight.terms, 1):
            if place == 1 and "value" in numbers:
                first_terms[term] = numbers.get("safe value", numbers["value"])
            else:
                dummies[term] = numbers["dummy"], place
        if isinstance(coding, DateCoding):
            for cycle in CYCLES_OF_WEEK:
                named = zip(coding.cycle_terms(cycle), coding.cycles[cycle], strict=True)
                dummies |= {term: (numbers[cycle], value) for term, value in named}
    return Readings(first_terms, dummies)


def _from_cell(model: TableModel, coding: UsedCoding, dialect: Dialect) -> dict[str, Sql]:
    numbers, places = {}, range(1, len(coding.straight.terms) + 1)
    if has_value := not isinstance(coding, CategoricalCoding):
        only_value, bounds = tuple(float(place == 1) for place in places), None
        if isinstance(coding, NumericCoding) and coding.is_held:
            bounds = coding.low, coding.high
        numbers["value"] = column_part(model, coding, only_value, dialect, bounds)
    if len(places) > has_value:
        numbered = tuple(float(place) if place > has_value else 0.0 for place in places)
        numbers["dummy"] = exp.cast(column_part(model, coding, numbered, dialect), "INT")
    if isinstance(coding, DateCoding) and (coding.weekdays or coding.hours):
        numbers["week"] = week_seconds(coding, model.coding.missing + coding.missing, dialect)
    return numbers


def _derived(coding: UsedCoding, read: Mapping[str, Sql], dialect: Dialect) -> dict[str, Sql]:
    if isinstance(coding, NumericCoding) and coding.ramps:
        return {"safe value": safe_to_multiply(coding, read["value"], dialect)}
    if isinstance(coding, DateCoding):
        return {
            cycle: dialect.fill(template, x=read["week"])
            for cycle, template in CYCLES_OF_WEEK.items()
            if coding.cycles[cycle]
        }
    return {}


def _staged(columns: ByColumn, stages: Stages) -> ByColumn:
    """Add one stage with all these numbers, and return what stands for each."""
    staged = stages.add(
        {f"{kind} {j}": number for j, own in enumerate(columns) for kind, number in own.items()}
    )
    return [{kind: staged[f"{kind} {j}"] for kind in own} for j, own in enumerate(columns)]
