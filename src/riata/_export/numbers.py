"""What a numeric column adds to the prediction, in SQL."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from riata._export.dialects import Dialect, Sql
from riata._export.durations import duration_seconds
from riata._export.missing import says_missing
from riata._export.syntax import case, cell, double, is_in
from riata._tables.codings import NumericCoding
from riata._tables.encode.mismatches import plausible_range
from riata._tables.parse.cells import missing_minutes, missing_numbers
from riata._tables.parse.numbers import COMMA

# PostgreSQL stops at an overflow. It takes no cell larger than this, and can add millions of them.
LARGEST_PART = 1e301
# The smallest number that text such as 1.234 means if its point separates thousands.
THOUSAND = 1_000


def numeric_part(
    coding: NumericCoding,
    coefs: Sequence[float],
    absent: float,
    missing: tuple[str, ...],
    dialect: Dialect,
    bounds: Sequence[float] | None = None,
) -> Sql:
    """Return the coefficient times the value or, with `absent` added, times its fill.

    Either is first held between the `bounds`, if there are any.
    """
    (slope,) = coefs
    fill = min(max(coding.fill, bounds[0]), bounds[1]) if bounds else coding.fill
    filled = double(slope * fill + absent)
    return _read(coding, lambda x: product(slope, x, dialect, bounds), filled, missing, dialect)


def numeric_value(coding: NumericCoding, missing: tuple[str, ...], dialect: Dialect) -> Sql:
    """Return the cell's number, or NULL if it has none."""
    return _read(coding, Sql.copy, exp.Null(), missing, dialect)


def _read(
    coding: NumericCoding,
    amount_of: Callable[[Sql], Sql],
    filled: Sql,
    missing: tuple[str, ...],
    dialect: Dialect,
) -> Sql:
    """Return the amount for the cell's number, `filled` if it is missing, and else NULL."""
    column, numbers = cell(coding.name), missing_numbers(missing)

    def part(value: Sql, codes: Sequence[float]) -> Sql:
        amount = amount_of(value)
        return case([(is_in(value, codes), filled.copy())], amount) if codes else amount

    value = dialect.fill(dialect.number, x=column)
    read = part(value, numbers)
    if (in_doubt := _may_be_thousands(coding, column, value, dialect)) is not None:
        read = case([(in_doubt, exp.Null())], read)
    branches = [(dialect.fill(dialect.is_number, x=column), read)]
    if dialect.boolean_number:
        is_boolean = dialect.fill(dialect.is_boolean, x=column)
        branches.append((is_boolean, part(dialect.fill(dialect.boolean_number, x=column), numbers)))
    if coding.duration:
        is_duration, seconds = duration_seconds(column, coding.duration, dialect)
        # Codes are held in minutes that were rounded, and must equal the query's own quotient.
        lengths = [round(60 * code, 6) / 60 for code in missing_minutes(missing, coding.duration)]
        branches.append((is_duration, part(dialect.fill("(x / 60)", x=seconds), lengths)))
    return case([*branches, (says_missing(column, missing, dialect), filled)])


def product(
    slope: float, value: Sql, dialect: Dialect, bounds: Sequence[float] | None = None
) -> Sql:
    """Return the slope times the value, or NULL if that might overflow."""
    if bounds:
        value = dialect.fill(dialect.greatest, x=value, y=double(bounds[0]))
        value = dialect.fill(dialect.least, x=value, y=double(bounds[1]))
    plain = exp.Mul(this=double(slope), expression=value.copy())
    if bounds or abs(slope) <= 1:
        return plain
    largest = double(LARGEST_PART / abs(slope))
    return case([(dialect.fill("ABS(x) < largest", x=value, largest=largest), plain)])


def _may_be_thousands(
    coding: NumericCoding, column: Sql, value: Sql, dialect: Dialect
) -> Sql | None:
    """Return whether the cell is text such as 1.234 that `predict` may read as 1234, if any is.

    It takes the one reading that is in the training range, and otherwise the mark of training.
    """
    low, high = plausible_range(coding)
    if coding.decimal == COMMA:
        doubt = "NOT x BETWEEN low AND high OR 1000 * x BETWEEN low AND high"
    elif (high >= THOUSAND and low > 1) or (low <= -THOUSAND and high < -1):
        doubt = "NOT x BETWEEN low AND high AND 1000 * x BETWEEN low AND high"
    else:
        return None
    is_ambiguous = dialect.fill(
        "text AND TRIM(CAST(x AS TEXT)) LIKE '%.___' AND LOWER(CAST(x AS TEXT)) NOT LIKE '%e%'"
        " AND ABS(value) >= 1 AND ABS(value) < 1000",
        text=dialect.fill(dialect.is_text, x=column),
        x=column,
        value=value,
    )
    in_doubt = dialect.fill(doubt, x=value, low=double(low), high=double(high))
    return case([(is_ambiguous, in_doubt)])
