"""Matching text in SQL as `predict` matches it: trimmed, composed, and in any case.

No database lowers letters as Unicode says: SQLite knows only ASCII, and PostgreSQL follows its
locale. But only the letters in the model's own levels matter, so the query spells those out.
"""

import unicodedata
from collections.abc import Collection, Mapping
from typing import Any

from sqlglot import exp

from riata._export.dialects import Dialect, Sql
from riata._export.syntax import case, double, literal, text
from riata._tables.parse.cells import PADDING

# The one capital whose lower case is two characters, and the one with two lower cases.
DOTTED_I = "\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}"
SIGMAS = "Σσς"
SHARP_S = "ẞß"
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
# Past this, a database with arrays searches one much sooner than it runs through a CASE.
LONGEST_CASE = 12


def trimmed(cell: Sql, dialect: Dialect) -> Sql:
    """Return a cell of any type as text without its padding, and NULL as the empty text."""
    return dialect.fill(
        "COALESCE(TRIM(REPLACE(CAST(x AS TEXT), space, ' '), padding), '')",
        x=cell,
        space=text(NO_BREAK_SPACE),
        padding=text(PADDING.replace("\0", "").replace(NO_BREAK_SPACE, "")),
    )


def lowered(cell: Sql, dialect: Dialect) -> Sql:
    """Return the trimmed cell with its ASCII letters in lower case."""
    return dialect.fill(dialect.lower, x=trimmed(cell, dialect))


def by_key(
    cell: Sql, amounts: Mapping[str, float], trained: Mapping[str, float], dialect: Dialect
) -> list[Sql]:
    """Return expressions of which the first that is not NULL is the amount for the cell's key.

    `trained` has the amount of every level as spelled in training. Where other spellings need a
    slow search through patterns, these spare most rows from it.
    """
    key = lowered(cell, dialect)
    foreign = [known for known in amounts if not known.isascii()]
    if not foreign:
        return [lookup(key, amounts, dialect)]
    if dialect.composed is None:
        if all(_patterns(known) == [known] for known in foreign):
            return [lookup(key, amounts, dialect)]
        patterns = [
            (exp.Glob(this=key.copy(), expression=text(pattern)), double(amounts[known]))
            for known in foreign
            for pattern in _patterns(known)
        ]
        quick = {level.encode().lower().decode(): amount for level, amount in trained.items()}
        plain = {known: amount for known, amount in amounts.items() if known.isascii()}
        return [lookup(key, quick | plain, dialect), case(patterns)]
    spelling = dialect.fill(dialect.composed, x=trimmed(cell, dialect))
    if any(DOTTED_I.lower() in known for known in foreign):
        dotted = {"capital": text(DOTTED_I), "small": text(DOTTED_I.lower())}
        spelling = dialect.fill("REPLACE(x, capital, small)", x=spelling, **dotted)
    if smalls := _small_letters(foreign):
        letters = {"capitals": text("".join(smalls)), "smalls": text("".join(smalls.values()))}
        spelling = dialect.fill("TRANSLATE(x, capitals, smalls)", x=spelling, **letters)
    translation = str.maketrans(smalls)
    folded = {known.translate(translation): amount for known, amount in amounts.items()}
    return [lookup(dialect.fill(dialect.lower, x=spelling), folded, dialect)]


def by_exact_key(cell: Sql, amounts: Mapping[str, float], dialect: Dialect) -> Sql:
    """Return the amount for the cell's key, where the case of its letters counts."""
    key = trimmed(cell, dialect)
    if dialect.composed is None:
        apart = {unicodedata.normalize("NFD", known): amount for known, amount in amounts.items()}
        return lookup(key, apart | dict(amounts), dialect)
    if not all(map(str.isascii, amounts)):
        key = dialect.fill(dialect.composed, x=key)
    return lookup(key, amounts, dialect)


def lookup(key: Sql, amounts: Mapping[Any, float], dialect: Dialect) -> Sql:
    """Return the amount that belongs to `key`, or NULL if none does."""
    keys = [literal(known) for known in amounts]
    values = [double(amount) for amount in amounts.values()]
    if dialect.lookup is None or len(keys) <= LONGEST_CASE:
        return case(list(zip(keys, values, strict=True)), of=key)
    arrays = {"keys": exp.Array(expressions=keys), "amounts": exp.Array(expressions=values)}
    return dialect.fill(dialect.lookup, key=key, **arrays)


def _cases(letter: str) -> str:
    """Return every single character that stands for this letter, the plain lower case last."""
    for family in (SIGMAS, SHARP_S):
        if letter in family:
            return family
    capitals = {c for c in (letter.upper(), letter.title()) if c != letter and c.lower() == letter}
    return letter if letter.isascii() else "".join(sorted(capitals)) + letter


def _small_letters(keys: Collection[str]) -> dict[str, str]:
    """Return the one form to which each other case of the keys' letters is turned."""
    families = sorted({_cases(letter) for key in keys for letter in key})
    return {other: family[-1] for family in families for other in family[:-1]}


def _patterns(key: str) -> list[str]:
    """Return GLOB patterns for a key in any case, with its accents composed or apart."""
    whole = key.replace(DOTTED_I.lower(), DOTTED_I)
    spellings = dict.fromkeys([whole, unicodedata.normalize("NFD", key)])
    return [
        "".join(f"[{_cases(c)}]" if len(_cases(c)) > 1 or c in "*?[" else c for c in spelling)
        for spelling in spellings
    ]
