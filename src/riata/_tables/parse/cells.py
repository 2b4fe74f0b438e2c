"""Text cells, read before their column's meaning is known: as keys, as values, or as no value."""

from functools import lru_cache

import polars as pl

from .dates import DATE_STYLES, PERIOD, day_text, read_dates
from .durations import HOURS_FIRST, read_durations
from .numbers import read_numbers

# In a column of numbers or dates these say "no value". In a column of text each is a level.
MARKERS = (
    *("?", "??", "-", "--", "---", "–", "—", ".", "..", "...", "*", "/", "\\n", "<na>", "nat"),
    *("na", "n/a", "n.a.", "n.a", "nan", "null", "none", "nil", "missing", "unknown", "n.d."),
    *("inf", "-inf", "+inf", "infinity", "-infinity", "无", "未知", "暂无", "缺失"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#error!", "#nv"),
    *("#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#getting_data"),
)
# In a target of classes only these do, since "None" and "unknown" are often real classes. They come
# in each usual case, for the sake of --keep-case.
NO_LABEL = (
    *("NA", "N/A", "n/a", "n.a.", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?", "."),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
)
PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}\N{ZERO WIDTH SPACE}\ufeff"


def trimmed(cell: pl.Expr) -> pl.Expr:
    """Return a text cell without its padding, in composed Unicode form, or null if empty."""
    spaced = cell.str.replace_all("\N{NO-BREAK SPACE}", " ", literal=True)
    return spaced.str.strip_chars(PADDING).str.normalize("NFC").replace("", None)


def level_key(cell: pl.Expr, keep_case: bool = False) -> pl.Expr:
    """Return what two spellings of one level have in common: " Oslo" and "oslo", 2.0 and 2."""
    text = trimmed(cell) if keep_case else trimmed(cell).str.to_lowercase()
    return text.str.replace(r"^(-?[0-9]+)\.0$", "${1}")


@lru_cache
def missing_keys(missing: tuple[str, ...], keep_case: bool = False) -> list[str]:
    """Return the user's codes for "no value" as level keys."""
    if not missing:
        return []
    codes = pl.lit(pl.Series(missing, dtype=pl.String))
    keys = pl.select(level_key(codes, keep_case)).to_series().drop_nulls().to_list()
    # These are how a database or a workbook spells a date that is a code.
    days = [day_text(seconds) for seconds in missing_dates(missing) if not seconds % 86_400]
    keys += [day + clock for day in days for clock in ("", " 00:00:00")]
    return list(dict.fromkeys(keys))


@lru_cache
def missing_numbers(missing: tuple[str, ...]) -> list[float]:
    """Return the user's codes for "no value" that are numbers."""
    if not missing:
        return []
    return read_numbers(pl.Series(missing, dtype=pl.String))["value"].drop_nulls().to_list()


@lru_cache
def missing_dates(missing: tuple[str, ...]) -> list[float]:
    """Return the user's codes for "no value" that are dates, in seconds."""
    if not missing:
        return []
    read = read_dates(pl.Series(missing, dtype=pl.String))
    return read.filter(pl.col("other").is_null())["value"].drop_nulls().to_list()


@lru_cache
def missing_minutes(missing: tuple[str, ...], style: str = HOURS_FIRST) -> list[float]:
    """Return the user's codes for "no value" that are lengths of time or numbers, in minutes."""
    codes = pl.Series(missing, dtype=pl.String)
    lengths = read_durations(codes, style)["minutes"]
    return lengths.fill_null(read_numbers(codes)["value"]).drop_nulls().to_list()


def read_cells(
    cells: pl.Series, missing: tuple[str, ...], decimal: str, dates: bool = True
) -> pl.DataFrame:
    """Read text cells as numbers or, failing that, dates. See `read_numbers` for the columns.

    Adds `key`, the level key of a short cell that is neither, and `absent`, true for an empty cell
    or one of the `missing` codes, which has no reading. `decimal` only serves to find those.
    """
    read = read_numbers(cells)
    if dates:
        read = _with_dates(read, cells)
    if not missing and not read["value"].null_count():
        return read.with_columns(cell=cells, key=pl.lit(None, pl.String), absent=False)
    no_value, keys = pl.col("value").is_null(), missing_keys(missing)
    # Only a cell with no value can be a marker, but any may be a code.
    needs_key = no_value | bool(missing)
    # The key is only compared with markers and codes, so a longer cell is spared the work.
    longest = max(len(text.encode()) for text in (*MARKERS, *missing, *keys)) + len(".0")
    text = pl.col("text")
    is_short = text.str.len_bytes() <= longest
    read = (
        read.with_columns(cell=cells)
        .with_columns(text=pl.when(needs_key).then("cell").str.strip_chars(PADDING))
        .with_columns(
            key=pl.when(is_short).then(level_key(pl.when(is_short).then(text))).otherwise(text)
        )
        .drop("text")
    )
    absent = no_value & pl.col("key").is_null()
    if not missing:
        return read.with_columns(absent=absent)
    is_code = (
        pl.when(pl.col("style").is_in(DATE_STYLES))
        .then(pl.col("value").is_in(missing_dates(missing)) & pl.col("other").is_null())
        .otherwise(reading(decimal).is_in(missing_numbers(missing)))
    )
    absent |= pl.col("key").is_in(keys).fill_null(False) | is_code.fill_null(False)
    return read.with_columns(absent=absent).with_columns(
        pl.when(~pl.col("absent"))
        .then(pl.col("value", "other", "style", "unit", "symbol"))
        .name.keep()
    )


def _with_dates(numbers: pl.DataFrame, cells: pl.Series) -> pl.DataFrame:
    """Put the reading of each cell that is a date in the place of its reading as a number."""
    unread = numbers["value"].is_null() & cells.is_not_null()
    if numbers["unit"].count():
        unread |= numbers["unit"].str.contains(PERIOD).fill_null(False)
    if not unread.any():
        return numbers
    dates = read_dates(cells.zip_with(unread, cells.clear(len(cells))))
    is_date = dates["value"].is_not_null()
    read = numbers.select(pl.when(~is_date).then(pl.all()).name.keep())
    return read.with_columns(read[c.name].fill_null(c.cast(read[c.name].dtype)) for c in dates)


def reading(style: str | pl.Expr) -> pl.Expr:
    """Return the value of each cell in a column with this decimal mark or date order."""
    takes_other = pl.col("other").is_not_null() & (pl.col("style") != style)
    return pl.when(takes_other).then("other").otherwise("value")
