"""Literals, names and sums as nodes of a syntax tree, safe whatever they hold."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import groupby

from sqlglot import exp

from riata._export.dialects import Dialect, Sql
from riata._tables.messages import DataError, quoted

# Unqualified, a quoted name that SQLite cannot find is silently taken as a string.
TABLE_ALIAS = "t"
# SQLite and DuckDB refuse a tree more than 1,000 deep, and a plain sum is as deep as it is long.
LONGEST_CHAIN = 30
_NAME_PART = r'"(?:[^"]|"")+"|[^."]+'


def double(value: float) -> Sql:
    """Return a number with an exponent, without which DuckDB takes it as a short decimal."""
    digits = repr(abs(float(value)))
    literal = exp.Literal(this=digits if "e" in digits else digits + "e0", is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def text(value: str) -> Sql:
    """Return a string. What a terminal or a server might read specially is spelled by number."""
    pieces: list[Sql] = []
    for plain, run in groupby(value, lambda c: c.isprintable() and c != "\\"):
        if plain:
            pieces.append(exp.Literal.string("".join(run)))
        else:
            pieces += (exp.Chr(expressions=[exp.Literal.number(ord(c))]) for c in run)
    if len(pieces) <= 1:
        return pieces[0] if pieces else exp.Literal.string("")
    return exp.Paren(this=chained(exp.DPipe, pieces))


def literal(value: str | int | float) -> Sql:
    if isinstance(value, str):
        return text(value)
    return exp.Literal.number(value) if isinstance(value, int) else double(value)


def is_in(value: Sql, among: Sequence[str] | Sequence[float]) -> Sql:
    return exp.In(this=value.copy(), expressions=[literal(each) for each in among])


def chained(operator: type[exp.Add | exp.DPipe], parts: Sequence[Sql]) -> Sql:
    """Return the parts joined by an operator, bracketed in groups to keep the tree shallow."""
    if len(parts) > LONGEST_CHAIN:
        groups = (parts[at : at + LONGEST_CHAIN] for at in range(0, len(parts), LONGEST_CHAIN))
        return chained(operator, [exp.Paren(this=chained(operator, group)) for group in groups])
    return reduce(lambda left, right: operator(this=left, expression=right), parts)


def greatest(values: Sequence[Sql], dialect: Dialect) -> Sql:
    """Return the greatest of values that are not NULL, by halves: SQLite limits its arguments."""
    if len(values) == 1:
        return values[0].copy()
    half = len(values) // 2
    x, y = greatest(values[:half], dialect), greatest(values[half:], dialect)
    return dialect.fill(dialect.greatest, x=x, y=y)


def case(
    branches: Sequence[tuple[Sql, Sql]], default: Sql | None = None, of: Sql | None = None
) -> Sql:
    """Return CASE [of] WHEN ... THEN ... [ELSE default] END."""
    return exp.Case(
        this=of, ifs=[exp.If(this=when, true=then) for when, then in branches], default=default
    )


def held(value: Sql, low: float, high: float, dialect: Dialect) -> Sql:
    """Return the value held between two numbers, or NULL if it is NULL."""
    return dialect.fill(dialect.clamp, x=value, low=double(low), high=double(high))


def cell(name: str, source: str = TABLE_ALIAS) -> Sql:
    """Return the table's column of exactly this name."""
    return exp.Column(this=_identifier(name), table=exp.to_identifier(source))


def aliased(value: Sql, name: str) -> Sql:
    alias = exp.to_identifier(name) if name == "prediction" else _identifier(name)
    return exp.Alias(this=value, alias=alias)


def table(name: str) -> Sql:
    """Return `houses` or `sales.houses`. A part in double quotes may itself hold a dot."""
    if not name.strip():
        raise DataError("The table's name is empty. Give the name of the table of raw columns.")
    parts = [name]
    if re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", name):
        parts = [
            part[1:-1].replace('""', '"') if part.startswith('"') else part
            for part in re.findall(_NAME_PART, name)
        ]
    places = dict(zip(("this", "db", "catalog"), map(_identifier, parts[::-1]), strict=False))
    return exp.Table(**places, alias=exp.TableAlias(this=exp.to_identifier(TABLE_ALIAS)))


def _identifier(name: str) -> Sql:
    if any(c < " " and c not in "\t\n\r" for c in name):
        raise DataError(f"The name {quoted(name)} holds a control character. Rename it for SQL.")
    return exp.Identifier(this=name, quoted=True)


def check_distinct(names: Sequence[str], dialect: Dialect) -> None:
    """Refuse two columns that the database would silently take for the same one."""
    seen: dict[bytes, str] = {}
    for name in names:
        stored = name.encode()[: dialect.longest_name].decode(errors="ignore").encode()
        other = seen.setdefault(stored.lower() if dialect.ignores_case else stored, name)
        if other != name:
            raise DataError(
                f"In {dialect.name}, {quoted(other)} and {quoted(name)} would name the same "
                "column. Rename one of them, and fit again."
            )


def check_output_names(names: Sequence[str], dialect: Dialect) -> None:
    """Refuse a column of the result that the database would not call as `predict` does."""
    for name in names:
        if dialect.longest_name is not None and len(name.encode()) > dialect.longest_name:
            raise DataError(
                f"{dialect.name} would cut the name {quoted(name)} to {dialect.longest_name} "
                "bytes. Shorten that class in the table, and fit again."
            )
    check_distinct(names, dialect)
