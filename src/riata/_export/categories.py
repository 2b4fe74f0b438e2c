"""What a categorical column adds to the prediction, in SQL."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import polars as pl
from sqlglot import exp

from riata._export.dialects import Dialect, Sql
from riata._export.keys import by_exact_key, by_key, lookup, lowered
from riata._export.syntax import case, cell, double
from riata._tables.codings import CategoricalCoding
from riata._tables.parse.cells import level_key, missing_keys, missing_numbers
from riata._tables.parse.level_aliases import level_aliases
from riata._tables.parse.levels import boolean_levels, level_values, truth_values


def category_part(
    coding: CategoricalCoding,
    coefs: Sequence[float],
    absent: float,
    missing: tuple[str, ...],
    dialect: Dialect,
) -> Sql:
    """Return the coefficient of the cell's level. A missing cell adds `absent`."""
    levels = dict.fromkeys(coding.levels, 0.0) | dict(zip(coding.coded_levels, coefs, strict=True))
    return level_amount(coding, levels, absent, missing, dialect)


def level_amount(
    coding: CategoricalCoding,
    levels: dict[str, float],
    absent: float,
    missing: tuple[str, ...],
    dialect: Dialect,
) -> Sql:
    """Return the amount for the cell's level, found by its text and then by its value.

    A level whose amount is 0 needs no mention, since that is what an unseen one gets.
    """
    column = cell(coding.name)
    keys, values = _amounts(levels, coding.keep_case)
    texts = _nonzero(keys | dict.fromkeys(["", *missing_keys(missing, coding.keep_case)], absent))
    numbers = _nonzero(values | dict.fromkeys(missing_numbers(missing), absent))

    tries = _as_boolean(column, keys, dialect)
    if absent and values and dialect.is_nan:
        tries.append(case([(dialect.fill(dialect.is_nan, x=column), double(absent))]))
    if texts and coding.keep_case:
        tries.append(by_exact_key(column, texts, dialect))
    elif texts:
        tries += by_key(column, texts, levels, dialect)
    if numbers:
        key = dialect.fill("REPLACE(x, ',', '.')", x=lowered(column, dialect))
        tries.append(lookup(dialect.fill(dialect.key_number, key=key), numbers, dialect))
    first, *others = [*tries, double(0)]
    return exp.Coalesce(this=first, expressions=others) if others else first


def _amounts(
    levels: dict[str, float], keep_case: bool
) -> tuple[dict[str, float], dict[float, float]]:
    """Return the levels' coefficients by key, and by value where only one level has that value."""
    spelled = pl.lit(pl.Series(list(levels), dtype=pl.String))
    keys = pl.select(level_key(spelled, keep_case)).to_series()
    values = truth_values(levels) or level_values(keys).to_list()
    amounts = list(levels.values())
    sharing = Counter(values)
    by_text, by_value = dict(zip(keys, amounts, strict=True)), {}
    for key, value, amount, aliases in zip(keys, values, amounts, level_aliases(keys), strict=True):
        if value is not None and sharing[value] == 1:
            by_value[value] = amount
        elif key.removeprefix("-").isdecimal():
            # This is how a floating-point column spells the level, beside another such as 007.
            by_text.setdefault(key + ".0", amount)
        else:
            for alias in aliases:
                by_text.setdefault(alias, amount)
    return by_text, by_value


def _nonzero(amounts: dict[Any, float]) -> dict[Any, float]:
    return {key: amount for key, amount in amounts.items() if amount != 0}


def _as_boolean(column: Sql, amounts: dict[str, float], dialect: Dialect) -> list[Sql]:
    """Return the amount for a cell stored as a boolean, if the levels are words for one."""
    yes, no = boolean_levels(amounts) or ("true", "false")
    # SQLite stores booleans as 1 and 0, which go to levels of those names if there are any.
    spellings = {"true": yes, "false": no} | {
        digit: word for digit, word in (("1", yes), ("0", no)) if digit not in amounts
    }
    if stored := {cell: amounts[word] for cell, word in spellings.items() if word in amounts}:
        amount = lookup(dialect.fill("CAST(x AS TEXT)", x=column), stored, dialect)
        return [case([(dialect.fill(dialect.is_boolean, x=column), amount)])]
    return []
