"""Numbers as people write them: 1,234.5 and 1.234,5, $1,200, 12%, (300), 40 kg."""

import polars as pl

from .dates import DATE_STYLES

POINT, COMMA, WHOLE = ".", ",", "whole"
NUMBER_STYLES = (POINT, COMMA, WHOLE)
# How a cell is written, be it a number or a date.
STYLE = pl.Enum(NUMBER_STYLES + DATE_STYLES)

# Beyond this, floats merge whole numbers that differ only in their last digits.
LARGEST_EXACT_WHOLE = 2.0**53
# One mark before exactly three digits may separate decimals or thousands.
AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_CURRENCY = r"(?:[A-Z]{1,2}\$|\p{Sc})"
_PARTS = (
    r"^(?<before>[+-]?\(?) ?(?<code>USD|EUR|GBP|CHF|CNY|RMB|JPY|CAD|AUD|INR)? ?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?<exponent>[eE][+-]?[0-9]+)? ?"
    r"(?<unit>%|[\p{L}°][\p{L}°/. ]*[23]?)?(?<after>[)-]?)$"
)
# A number has one kind of mark between its groups, so the comma of 1 925,571 is a decimal mark.
_GROUPED_WITH_POINT = "|".join(
    rf"^[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{2,3}})*{mark}[0-9]{{3}}(?:\.[0-9]*)?$" for mark in ",' "
)
_GROUPED_WITH_COMMA = "|".join(
    rf"^[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+(?:,[0-9]*)?$" for mark in ".' "
)
# These words multiply the number, so dropping one as a mere unit would change its value.
_MAGNITUDE = (
    r"^(?:[kKMB]|(?i:bn|mn|mio|mln|thousand|million|billion|lakh|crore)s?)\b|^[千万萬亿億]$"
)
# So do these beside a currency sign, though alone they may be metres or bytes.
_MAGNITUDE_OF_MONEY = r"^(?i:m|mm|mil|mill|b|t|tn|cr)\.?$"
# Rules out most text at a glance: only a currency may come before the digits, and a unit after.
_WORTH_TRYING = (
    "^[^a-zA-Z0-9]*(?:[A-Z]{1,3}[^a-zA-Z0-9]*)?"
    r"[0-9０-９][^-a-zA-Z:/]*(?:[eE][+-]?[0-9]+)?[^0-9]*[23]?[)\s-]*$"
    r"|^\s*(?:\p{Sc}\s*-|-\s*\p{Sc})\s*$"
)
_LONGEST_NUMBER = 60


def read_numbers(cells: pl.Series) -> pl.DataFrame:
    """Read each text cell on its own, without knowing its column's decimal mark.

    `value` is the number, or null, and `style` the decimal mark that this reading implies.
    `other` is the second reading of an ambiguous cell, with its mark between thousands.
    `unit` is a word after the number, and `symbol` a currency or percent sign.
    """
    frame = cells.alias("cell").to_frame()
    nothing = pl.Series(dtype=pl.String).clear(len(cells))
    read = _bare_numbers(cells).with_columns(unit=nothing, symbol=nothing)
    unread = read["value"].is_null() & cells.is_not_null()
    if not unread.any():
        return read
    cell = pl.col("cell")
    rest = frame.filter(unread & cells.str.contains(_WORTH_TRYING))
    rest = rest.filter(cell.str.len_bytes() <= _LONGEST_NUMBER, ~cell.str.contains("[0-9][²³]"))
    if rest.is_empty():
        return read
    dressed = frame.join(
        _dressed_numbers(rest.unique()), on="cell", how="left", maintain_order="left"
    )
    return pl.DataFrame({name: dressed[name].zip_with(unread, read[name]) for name in read.columns})


def cast_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Return the cells that are bare numbers with this decimal mark, and null for the others."""
    if decimal == POINT:
        return cells.cast(pl.Float64, strict=False)
    numbers = cells.str.replace(decimal, POINT, literal=True).cast(pl.Float64, strict=False)
    return numbers.set(cells.str.contains(POINT, literal=True).fill_null(False), None)


def _bare_numbers(cells: pl.Series) -> pl.DataFrame:
    """Read digits with at most one mark, taken as the decimal mark."""
    text, value = pl.col("text"), pl.col("value")
    numbers = cells.cast(pl.Float64, strict=False)
    style = pl.when(text.str.contains(POINT, literal=True)).then(pl.lit(POINT, STYLE))
    if numbers.null_count() > cells.null_count() and cells.str.contains(COMMA, literal=True).any():
        numbers = cells.str.replace(COMMA, POINT, literal=True).cast(pl.Float64, strict=False)
        style = style.when(text.str.contains(COMMA, literal=True)).then(pl.lit(COMMA, STYLE))  # type: ignore[assignment]
    return pl.DataFrame({"text": cells, "value": numbers}).select(
        value=pl.when(value.is_finite()).then(value),
        other=pl.when(text.str.contains(AMBIGUOUS)).then((value * 1000).round()),
        style=pl.when(value.is_finite()).then(style.otherwise(pl.lit(WHOLE, STYLE))),
    )


def _dressed_numbers(cells: pl.DataFrame) -> pl.DataFrame:
    """Read numbers that carry grouping, signs, symbols or units. Keeps the column `cell`."""
    text, digits, unit = pl.col("text"), pl.col("digits"), pl.col("unit")
    plain = pl.col("cell").str.normalize("NFKC").str.replace_many(["−", "–", "’"], ["-", "-", "'"])
    parts = (
        cells.with_columns(text=plain.str.strip_chars(" \t\r\n\0"))
        .with_columns(
            currency=text.str.extract(f"({_CURRENCY})"),
            # A spreadsheet's accounting format writes zero as a dash beside the currency sign.
            text=text.str.replace(f" *{_CURRENCY} *", "")
            .replace("-", "0")
            .str.extract_groups(_PARTS),
        )
        .unnest("text")
        .filter(
            pl.col("before").str.ends_with("(") == (pl.col("after") == ")"),
            ~unit.str.contains(_MAGNITUDE).fill_null(False),
            pl.coalesce("currency", "code").is_null()
            | ~unit.str.contains(_MAGNITUDE_OF_MONEY).fill_null(False),
        )
    )
    single = digits.str.contains("^[0-9]*[.,]?[0-9]*$")
    with_point = ~single & digits.str.contains(_GROUPED_WITH_POINT)
    with_comma = ~single & digits.str.contains(_GROUPED_WITH_COMMA)
    bare = (
        pl.when(single)
        .then(digits)
        .when(with_point)
        .then(digits.str.replace_all("[,' ]", ""))
        .when(with_comma)
        .then(digits.str.replace_all("[.' ]", ""))
    )
    # Repeated commas between thousands show that the decimal mark is the point, and so on.
    implied = (
        pl.when(with_point & digits.str.contains(COMMA, literal=True))
        .then(pl.lit(POINT))
        .when(with_comma & digits.str.contains(POINT, literal=True))
        .then(pl.lit(COMMA))
    )
    negative = pl.col("before").str.contains("[(-]") | (pl.col("after") == "-")
    percent = unit.eq_missing("%")
    sign = pl.when(negative).then(-1.0).otherwise(1.0)
    divisor = sign * pl.when(percent).then(100.0).otherwise(1.0)
    texts = parts.select(bare + pl.col("exponent").fill_null("")).to_series()
    return (
        parts.hstack(_bare_numbers(texts))
        .filter(pl.col("value").is_not_null())
        .select(
            "cell",
            pl.col("value", "other") / divisor,
            style=pl.coalesce(implied.cast(STYLE), "style"),
            unit=pl.when(~percent).then(_singular(unit)),
            symbol=pl.coalesce(pl.when(percent).then(unit), "currency", "code"),
        )
    )


def _singular(unit: pl.Expr) -> pl.Expr:
    """Make "1 Year" and "2 years" the same unit, but not "m" and "ms"."""
    return unit.str.to_lowercase().str.strip_chars(". ").str.replace("^(.{2,})s$", "${1}")
