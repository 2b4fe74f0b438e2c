"""Which cells of a numeric or date column SQL may take as missing.

A cell without a digit, such as NULL or "n/a", is missing. Text with a digit that the database
cannot read, such as "$1,200" or "03/04/2020", makes the prediction NULL: `predict` might read it,
so taking it as missing could give another answer in silence.
"""

from sqlglot import exp

from riata._export.dialects import Dialect, Sql
from riata._export.keys import lowered
from riata._export.syntax import is_in
from riata._tables.parse.cells import missing_keys

# `predict` also reads full-width digits, which are spelled by number to keep the query ASCII.
DIGITS = f"'0-9' || CHR({ord('０')}) || '-' || CHR({ord('９')})"
# It reads a dash beside a currency sign as zero. Every such sign is $ or lies beyond ASCII.
MAY_BE_CURRENCY = "'^ -#%-~'"


def says_missing(column: Sql, missing: tuple[str, ...], dialect: Dialect) -> Sql:
    """Return whether the cell holds nothing to read, or is one of the codes for "no value"."""
    spelled = dialect.fill("COALESCE(CAST(x AS TEXT), '')", x=column)
    digit, sign = (
        dialect.fill(dialect.has_one_of, x=spelled, letters=dialect.fill(letters))
        for letters in (DIGITS, MAY_BE_CURRENCY)
    )
    blank = dialect.fill(
        "NOT (digit OR (x LIKE '%-%' AND sign))", x=spelled, digit=digit, sign=sign
    )
    if keys := missing_keys(missing):
        return exp.Or(this=blank, expression=is_in(lowered(column, dialect), keys))
    return blank
