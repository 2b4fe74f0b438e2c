"""Matching cells to a column's levels, or to its groups, however they are spelled."""

import hashlib
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..codings import CategoricalCoding
from .cells import level_key, missing_keys, read_cells
from .columns import as_text, by_rule, stacked
from .level_aliases import MAY_HAVE_ALIASES, level_aliases
from .numbers import COMMA, LARGEST_EXACT_WHOLE, POINT

# What stands in place of a level's position.
MISSING, UNSEEN = -1, -2
# Levels that a database, or a program that loads one, may have stored as booleans.
_BOOLEAN_WORDS = (("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n"), ("1", "0"))


def read_levels(
    frame: pl.DataFrame, codings: Sequence[CategoricalCoding], missing: tuple[str, ...]
) -> list[NDArray[np.int32]]:
    """Return each cell's position among its column's levels, or MISSING or UNSEEN.

    `missing` is the table's codes for "no value". Each coding adds its own.
    """
    positions: dict[CategoricalCoding, NDArray[np.int32]] = {}
    for coding in codings:
        column = frame.get_column(coding.name)
        cells = as_text(column)
        if column.dtype == pl.Boolean and (words := boolean_levels(coding.levels)):
            cells = cells.replace(["true", "false"], words)
        exact = cells.cast(_exact_levels(coding.levels), strict=False)
        if exact.null_count() == cells.null_count():
            found = exact.to_physical()
            if found.null_count():
                found = found.cast(pl.Int32).fill_null(MISSING)
            positions[coding] = found.to_numpy().astype(np.int32)
    others = [coding for coding in codings if coding not in positions]
    for (own, keep_case), alike in by_rule(others, lambda c: (c.missing, c.keep_case)).items():
        positions |= zip(alike, _match_levels(frame, alike, missing + own, keep_case), strict=True)
    return [positions[coding] for coding in codings]


def boolean_levels(levels: Collection[str]) -> tuple[str, str] | None:
    """Return the levels for true and for false, if there are just two, such as Yes and No."""
    by_word = {level.lower(): level for level in levels}
    for yes, no in _BOOLEAN_WORDS:
        if len(levels) == 2 and by_word.keys() == {yes, no}:
            return by_word[yes], by_word[no]
    return None


def truth_values(levels: Collection[str]) -> list[float]:
    """Return 1 or 0 for each level if they are just true and false, as SQLite stores those."""
    words = [level.lower() for level in levels]
    return [float(word == "true") for word in words] if sorted(words) == ["false", "true"] else []


def truth_of(level: str) -> bool | None:
    """Return what a word such as Yes, f or 1 says, or None if it says neither true nor false."""
    word = level.strip().lower()
    return next((word == yes for yes, no in _BOOLEAN_WORDS if word in (yes, no)), None)


@lru_cache(maxsize=1024)
def _exact_levels(levels: tuple[str, ...]) -> pl.Enum:
    return pl.Enum(levels)


def _match_levels(
    frame: pl.DataFrame,
    codings: Sequence[CategoricalCoding],
    missing: tuple[str, ...],
    keep_case: bool,
) -> NDArray[np.int32]:
    """Match cells that are not all spelled as their levels are. Returns columns x rows."""
    by_key, by_value = _known_levels(tuple(codings), keep_case)
    cells = stacked(frame, [coding.name for coding in codings])
    spellings = with_keys(cells.unique(), missing, keep_case)
    spellings = spellings.join(by_key, on=["column", "key"], how="left")
    if spellings["level"].null_count() > spellings["key"].null_count():
        spellings = spellings.with_columns(value=level_values(spellings["key"])).join(
            by_value, on=["column", "value"], how="left", maintain_order="left"
        )
        spellings = spellings.with_columns(level=pl.coalesce("level", "level_right"))
    level = pl.when(pl.col("key").is_not_null()).then(pl.col("level").fill_null(UNSEEN))
    found = cells.join(
        spellings.select("column", "cell", level=level),
        on=["column", "cell"],
        how="left",
        maintain_order="left",
    )
    return found["level"].fill_null(MISSING).to_numpy().reshape(len(codings), frame.height)


def with_keys(
    cells: pl.DataFrame, missing: tuple[str, ...], keep_case: bool = False
) -> pl.DataFrame:
    """Add each `cell`'s level `key`, which is null if it is empty or a code for "no value"."""
    key = level_key(pl.col("cell"), keep_case)
    if not missing:
        return cells.with_columns(key=key)
    absent = pl.lit(read_cells(cells["cell"], missing, POINT, dates=False)["absent"])
    if keep_case:
        is_word = level_key(pl.col("cell")).is_in(missing_keys(missing))
        absent &= ~is_word | key.is_in(missing_keys(missing, keep_case))
    return cells.with_columns(key=pl.when(~absent).then(key))


@lru_cache(maxsize=4)
def _known_levels(
    codings: tuple[CategoricalCoding, ...], keep_case: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return each `column`'s `level` by `key`, and by the `value` that no other level has."""
    rows = [(j, i, level) for j, c in enumerate(codings) for i, level in enumerate(c.levels)]
    schema = pl.Schema({"column": pl.UInt32, "level": pl.Int32, "cell": pl.String})
    levels = with_keys(pl.DataFrame(rows, schema, orient="row"), (), keep_case).drop("cell")
    values = levels.with_columns(value=level_values(levels["key"])).drop("key").drop_nulls()
    truths = [
        (j, level, value)
        for j, coding in enumerate(codings)
        for level, value in enumerate(truth_values(coding.levels))
    ]
    values = pl.concat([values, pl.DataFrame(truths, values.schema, orient="row")])
    spelled = levels.filter(pl.col("key").str.contains(MAY_HAVE_ALIASES))
    others = [
        (j, level, alias)
        for (j,), column in spelled.group_by("column")
        for level, aliases in zip(column["level"], level_aliases(column["key"]), strict=True)
        for alias in aliases
    ]
    keys = pl.concat([levels, pl.DataFrame(others, levels.schema, orient="row")])
    by_key = keys.unique(["column", "key"], keep="first")
    return by_key, values.unique(["column", "value"], keep="none")


def level_values(keys: pl.Series) -> pl.Series:
    """Return the levels that are plain numbers which a float holds exactly, as those numbers."""
    values = keys.str.replace(COMMA, POINT, literal=True).cast(pl.Float64, strict=False)
    return values.set(~(values.abs() < LARGEST_EXACT_WHOLE).fill_null(False), None)


def group_hashes(column: pl.Series, keep_case: bool) -> NDArray[np.uint64]:
    """Return a number for each row's group that is the same in every file, run and release.

    Groups are equal as levels are, 7 being 007 and 7.0. Rows with no group form one of their own.
    """
    column = column if column.dtype.is_numeric() else as_text(column)
    distinct = column.unique()
    keys = with_keys(as_text(distinct).alias("cell").to_frame(), (), keep_case)["key"].fill_null("")
    keys = keys.str.replace(r"^0*([0-9]+)(?:\.0+)?$", "${1}")
    digests = b"".join([hashlib.blake2b(key.encode(), digest_size=8).digest() for key in keys])
    lookup = pl.DataFrame({"cell": distinct, "hash": np.frombuffer(digests, dtype="<u8")})
    rows = column.alias("cell").to_frame()
    hashed = rows.join(lookup, on="cell", how="left", nulls_equal=True, maintain_order="left")
    return hashed["hash"].to_numpy()
