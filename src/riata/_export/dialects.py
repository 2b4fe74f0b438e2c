"""What differs between the databases, as small templates in each one's own SQL."""

from dataclasses import dataclass
from functools import cache

import sqlglot
from sqlglot import ErrorLevel, exp

Sql = exp.Expression


@cache
def _parsed(template: str, dialect: str) -> Sql:
    # On its own, REPLACE(...) would be read as SQLite's statement of that name.
    parsed: Sql = sqlglot.parse_one(f"SELECT {template}", dialect=dialect).expressions[0]
    return parsed


@dataclass(frozen=True)
class Dialect:
    """Each template has the holes that its comment names, written as `x` or `key`.

    Templates hold no user's text: that only ever fills a hole, as a node of the syntax tree.
    """

    name: str
    # True if x is a finite number, or plain text for one. Only then is `number` x as a double.
    is_number: str
    number: str
    # The boolean x as 1 or 0. None if a boolean passes `is_number`.
    boolean_number: str | None
    # The text `key` as a double if it is a plain number, and else NULL.
    key_number: str
    # The text x in composed form. None if the database can neither do that nor `TRANSLATE`.
    composed: str | None
    # The text x with at least its ASCII letters in lower case, whatever the locale.
    lower: str
    # True if the text x has a character of the class `letters`, such as 0-9.
    has_one_of: str
    # True if the lower-case text x looks like 2020-03-04, alone or with a clock that is valid.
    is_iso_date: str
    # Of text x that looks like 2020-03-04: whether the calendar has that day and, only if it does,
    # its seconds since 1970 and the month of the day that is `later` days on.
    is_day: str
    midnight: str
    month: str
    # True if the text x is a length of time such as 2:55 or 102:55:00.5.
    is_clock: str
    # True if x is stored as text, as a boolean, and if it is a floating-point NaN.
    is_text: str
    is_boolean: str
    is_nan: str | None
    # The entry of the array `amounts` at the place of `key` in `keys`. None without arrays.
    lookup: str | None
    # x held between `low` and `high`, or NULL if x is.
    clamp: str
    # The lesser and the greater of x and y, neither of which is NULL.
    least: str
    greatest: str
    # The database cuts a name to this many bytes, or ignores the case of its ASCII letters.
    longest_name: int | None
    ignores_case: bool
    # The most columns in one SELECT or view, if there is a limit.
    most_columns: int | None
    # Whether a subquery for each row is cheap. It leaves the table's indexes of use to a WHERE.
    joins_laterally: bool
    # What ends a subquery so that its values are worked out once, and not again at each use.
    fence: str

    def written(self, tree: Sql) -> str:
        return tree.sql(self.name, copy=False, unsupported_level=ErrorLevel.RAISE)

    def fill(self, template: str, **holes: Sql) -> Sql:
        """Return the template's tree with each named hole filled."""

        def filled(node: Sql) -> Sql:
            is_hole = isinstance(node, exp.Column) and node.name in holes
            return holes[node.name].copy() if is_hole else node

        return _parsed(template, self.name).transform(filled)


# LEAST and GREATEST skip NULL, which would turn an unreadable row into a bound. So NULL travels
# as NaN, which ranks above every number, and is restored between two changes of sign.
_NAN = "CAST('NaN' AS DOUBLE PRECISION)"
_CLAMP_THROUGH_NAN = f"NULLIF(-GREATEST(-GREATEST(COALESCE(x, {_NAN}), low), -(high)), {_NAN})"

_ISO_DATE = (
    "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    "([ t]([01]?[0-9]|2[0-4]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?"
    "( ?([ap]m|z|utc|gmt|[-+][0-9]{2}(:?[0-9]{2})?))?)?$"
)
# SQLite has no regular expressions, so there the clock and what follows it are checked apart.
_DAY_GLOB = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
_AFTER_CLOCK = "LTRIM(SUBSTRING(x, 12), '0123456789:.')"
_TIME = f"REPLACE(SUBSTRING(x, 12), {_AFTER_CLOCK}, '')"
_ZONE = f"LTRIM({_AFTER_CLOCK})"
_IS_ISO_DATE_BY_GLOBS = (
    f"x GLOB '{_DAY_GLOB}' OR (x GLOB '{_DAY_GLOB}[ t]*' AND x NOT LIKE '%  %' AND LENGTH(x) <= 40"
    f" AND TIME(CASE INSTR(x, ':') WHEN 13 THEN '0' WHEN 14 THEN '' END || {_TIME}) IS NOT NULL"
    f" AND ({_ZONE} IN ('', 'am', 'pm', 'z', 'utc', 'gmt') OR {_ZONE} GLOB '[-+][0-9][0-9]'"
    f" OR {_ZONE} GLOB '[-+][0-9][0-9][0-9][0-9]' OR {_ZONE} GLOB '[-+][0-9][0-9]:[0-9][0-9]'))"
)
_CLOCK = "^[0-9]+:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?$"
_AFTER_HOURS = "LTRIM(x, '0123456789')"
_IS_CLOCK_BY_GLOBS = (
    f"x GLOB '[0-9]*[0-9]' AND ({_AFTER_HOURS} GLOB ':[0-5][0-9]'"
    f" OR {_AFTER_HOURS} GLOB ':[0-5][0-9]:[0-5][0-9]'"
    f" OR RTRIM({_AFTER_HOURS}, '0123456789') GLOB ':[0-5][0-9]:[0-5][0-9].')"
)
# PostgreSQL has no cast that may fail, so a pattern must first show that one will succeed.
_CALENDAR_DAY = (
    "^....-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    "|^(..(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29"
)
_DOUBLE = (
    "^ *[-+]?(([0-9]+[.]?|[0-9]*[.][0-9]+)([eE][-+]?[0-9][0-9]?)?"
    "|[1-9]([.][0-9]+)?[eE][-+]?([0-2][0-9][0-9]|300)) *$"
)

SQLITE = Dialect(
    "sqlite",
    # Any column may hold text, which CAST would take as 0. Comparing it with its own cast turns
    # text into a number only if all of it is one. The cast of a huge integer is inexact.
    is_number=(
        "(TYPEOF(x) = 'integer' OR x = CAST(x AS REAL)) AND ABS(CAST(x AS REAL)) < 9e999"
        " AND NOT (TYPEOF(x) = 'text' AND x GLOB '*[^ -~]*')"
    ),
    number="CAST(x AS REAL)",
    boolean_number=None,
    key_number="CASE WHEN key = CAST(key AS REAL) THEN CAST(key AS REAL) END",
    composed=None,
    lower="LOWER(x)",
    has_one_of="x GLOB ('*[' || letters || ']*')",
    is_iso_date=_IS_ISO_DATE_BY_GLOBS,
    # Any arithmetic turns 2020-02-30 into 2020-03-01.
    is_day="COALESCE(DATE(x, '+0 days'), '') = x",
    midnight="CAST(STRFTIME('%s', x) AS REAL)",
    # Its calendar ends with the year 9999.
    month="COALESCE(CAST(STRFTIME('%m', x, later || ' days') AS INTEGER), 1)",
    is_clock=_IS_CLOCK_BY_GLOBS,
    is_text="TYPEOF(x) = 'text'",
    is_boolean="TYPEOF(x) = 'integer'",
    is_nan=None,
    lookup=None,
    clamp="MIN(MAX(x, low), high)",
    least="MIN(x, y)",
    greatest="MAX(x, y)",
    longest_name=None,
    ignores_case=True,
    most_columns=2000,
    joins_laterally=False,
    fence=" LIMIT -1 OFFSET 0",
)

_DUCKDB_TEXT = "(TYPEOF(x) = 'VARCHAR' OR TYPEOF(x) LIKE 'ENUM%')"
DUCKDB = Dialect(
    "duckdb",
    # Its cast takes more text than `predict` does: 1_2 as 12, and +-2 as -2.
    is_number=(
        f"CASE WHEN {_DUCKDB_TEXT} THEN REGEXP_MATCHES(CAST(x AS TEXT), '{_DOUBLE}')"
        " ELSE TRUE END AND ISFINITE(TRY_CAST(x AS DOUBLE))"
    ),
    number="TRY_CAST(x AS DOUBLE)",
    boolean_number=None,
    key_number="TRY_CAST(REPLACE(key, '_', '?') AS DOUBLE)",
    composed="NFC_NORMALIZE(x)",
    lower="LOWER(x)",
    has_one_of="REGEXP_MATCHES(x, '[' || letters || ']')",
    is_iso_date=f"REGEXP_MATCHES(x, '{_ISO_DATE}')",
    is_day="TRY_CAST(x AS DATE) IS NOT NULL",
    midnight="CAST(EXTRACT(EPOCH FROM TRY_CAST(x AS DATE)) AS DOUBLE)",
    month="EXTRACT(MONTH FROM TRY_CAST(x AS DATE) + later)",
    is_clock=f"REGEXP_MATCHES(x, '{_CLOCK}')",
    is_text=_DUCKDB_TEXT,
    is_boolean="TYPEOF(x) = 'BOOLEAN'",
    is_nan="TYPEOF(x) IN ('DOUBLE', 'FLOAT') AND CAST(x AS TEXT) IN ('nan', '-nan')",
    lookup="LIST_EXTRACT(amounts, LIST_POSITION(keys, key))",
    clamp=_CLAMP_THROUGH_NAN,
    least="LEAST(x, y)",
    greatest="GREATEST(x, y)",
    longest_name=None,
    ignores_case=True,
    most_columns=None,
    joins_laterally=False,
    fence="",
)

POSTGRES = Dialect(
    "postgres",
    # A direct cast is refused for most types, whatever the cell, so every type goes through text.
    is_number=f"CAST(x AS TEXT) ~ '{_DOUBLE}' AND LENGTH(CAST(x AS TEXT)) < 200",
    number=(
        "CASE WHEN PG_TYPEOF(x) = CAST('real' AS REGTYPE) THEN CAST(CAST(x AS TEXT) AS REAL)"
        " ELSE CAST(CAST(x AS TEXT) AS DOUBLE PRECISION) END"
    ),
    boolean_number="CASE CAST(x AS TEXT) WHEN 'true' THEN 1 ELSE 0 END",
    # The pattern is bounded because a cast that overflows, as of the code 12E345, is an error.
    key_number=(
        "CASE WHEN key ~ '^[-+]?([0-9]{1,99}[.]?|[0-9]{0,99}[.][0-9]{1,99})(e[-+]?[0-9]{1,2})?$' "
        "THEN CAST(key AS DOUBLE PRECISION) END"
    ),
    composed="NORMALIZE(x)",
    lower='LOWER(x COLLATE "C")',
    has_one_of="x ~ ('[' || letters || ']')",
    is_iso_date=f"x ~ '{_ISO_DATE}'",
    is_day=f"x ~ '{_CALENDAR_DAY}'",
    midnight="CAST(EXTRACT(EPOCH FROM CAST(x AS DATE)) AS DOUBLE PRECISION)",
    month="EXTRACT(MONTH FROM CAST(x AS DATE) + later)",
    is_clock=f"x ~ '{_CLOCK}'",
    # Unlike PG_TYPEOF, this sees through a domain to its type.
    is_text="JSONB_TYPEOF(TO_JSONB(x)) = 'string'",
    is_boolean="JSONB_TYPEOF(TO_JSONB(x)) = 'boolean'",
    is_nan=(
        "CAST(PG_TYPEOF(x) AS TEXT) IN ('double precision', 'real', 'numeric') "
        "AND CAST(x AS TEXT) = 'NaN'"
    ),
    lookup="(amounts)[ARRAY_POSITION(keys, key)]",
    clamp=_CLAMP_THROUGH_NAN,
    least="LEAST(x, y)",
    greatest="GREATEST(x, y)",
    longest_name=63,
    ignores_case=False,
    most_columns=1600,
    joins_laterally=True,
    fence=" OFFSET 0",
)

DIALECTS = {dialect.name: dialect for dialect in (SQLITE, POSTGRES, DUCKDB)}
