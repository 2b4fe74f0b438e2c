"""A column's decimal mark, order of day and month, and meaning of 2:55, which no one cell shows."""

from collections.abc import Iterable

from ..messages import DataError, Note, quoted
from ..parse.dates import DAY_FIRST, MONTH_FIRST
from ..parse.durations import CLOCK, HOURS_FIRST, LENGTH, MINUTES_FIRST
from ..parse.numbers import COMMA, NUMBER_STYLES, POINT, WHOLE
from ..read.source import Source
from .cell_counts import CellCounts

# Fewer cells than this may all have three decimals by chance.
_FEWEST_CELLS = 10
# In minutes. Times of day seldom start before dawn and yet end before noon, as lengths do.
_DAWN, _NOON, _MIDNIGHT = 5 * 60, 12 * 60, 24 * 60
_CALENDAR_UNITS = ("m", "w", "wk", "week", "d", "day")


def shown_style(counts: CellCounts, first: str, second: str) -> str | None:
    """Return the style that more cells show beyond doubt, or None if neither leads."""
    lead = counts.showing(first) - counts.showing(second)
    if lead == 0:
        return None
    return first if lead > 0 else second


def agreed_style(columns: Iterable[CellCounts], first: str, second: str) -> str | None:
    """Return the style of the columns that show one, or None if they disagree."""
    styles = {shown_style(counts, first, second) for counts in columns} - {None}
    return styles.pop() if len(styles) == 1 else None


def choose_decimal(
    name: str, counts: CellCounts, in_table: str | None, source: Source
) -> tuple[str, list[Note]]:
    """Return a column's decimal mark: the flag's, its own, or that of the table's other columns."""
    own = source.options.decimal or shown_style(counts, POINT, COMMA)
    points, commas = counts.allowing(POINT), counts.allowing(COMMA)
    if source.options.decimal or not (points or commas):
        return own or in_table or POINT, []
    is_mixed = counts.showing(POINT) and counts.showing(COMMA)
    if points and commas and not is_mixed and _files_differ_in_mark(source):
        raise DataError(
            f"In {source.name}, {quoted(name)} has numbers like 1,234 and like 1.234, in files with"
            " different separators. Either may be just over one or just over a thousand. Save the"
            ' files alike, or pass --decimal "." or --decimal "," if one mark holds for them all.'
        )
    if own and not is_mixed and in_table in (None, own):
        return own, []
    example = "1,234" if commas else "1.234"
    # The countries of these currencies write a decimal point.
    if not own and not {"$", "£", "¥"}.isdisjoint(counts.symbols):
        if in_table != COMMA:
            return POINT, []
        own = None if points else POINT
    own = own or _shown_by_size(counts)
    # Only a file that separates cells with commas is unlikely to use them for decimals.
    is_open = source.separator == ";" or (commas and source.separator not in (",", None))
    if is_open and not (own or in_table):
        raise DataError(
            f"In {source.name}, the numbers in {quoted(name)} look like {example}, which may be"
            ' just over one or just over a thousand. Pass --decimal "." or --decimal ",".'
        )
    decimal = own or in_table or POINT
    as_thousands = commas if decimal == POINT else points
    is_money = bool(set(counts.symbols) - {"%"})  # It seldom has three decimals.
    if in_table and not (own or as_thousands or is_money or counts.showing(WHOLE)):
        return decimal, []
    other = COMMA if decimal == POINT else POINT
    if is_mixed and as_thousands:
        raise DataError(
            f"In {source.name}, {quoted(name)} has both decimal points and decimal commas, so"
            f" 1{other}234 may be just over one or just over a thousand. Write every row and file"
            f' alike, or pass --decimal "{decimal}" if it means 1234.'
        )
    taken = "1234" if as_thousands else "decimals"
    if points and commas:
        example, taken = f"1{other}234", f"1234, but those like 1{decimal}234 as decimals"
    message = (
        f"Read numbers like {example} in {quoted(name)} as {taken}. If that is wrong, pass"
        f' --decimal "{other}".'
    )
    return decimal, [Note("decimal", name, message)]


def _files_differ_in_mark(source: Source) -> bool:
    return len({file.decimal for file in source.by_file()}) > 1


def _shown_by_size(counts: CellCounts) -> str | None:
    """See thousands in 840, 1.575, 3.449: whole numbers that stop where the marked ones start."""
    whole = counts.summary((WHOLE,), None)
    # A code such as 999 among readings with three decimals is no evidence.
    if whole.count < _FEWEST_CELLS or whole.low == whole.high:
        return None
    for mark, other in ((POINT, COMMA), (COMMA, POINT)):
        marked = counts.summary((mark,), mark)
        if marked.count >= _FEWEST_CELLS and 2 * marked.high < whole.high < 1000:
            return other
    return None


def duration_style(counts: CellCounts) -> str | None:
    """Return how to read 2:55, if more cells are lengths of time than are numbers in one unit."""
    if not counts.durations:
        return None
    bare, units = counts.summary(NUMBER_STYLES, POINT), counts.unit_counts
    lengths = counts.lengths(HOURS_FIRST).count
    # Zero is the same in every unit, so it is no sign of another kind of number.
    rivals = [0 if bare.low == bare.high == 0 else bare.count, *units.values()]
    if lengths <= max(rivals):
        return None
    # With nothing shorter than days beside it, 3m is as likely to be months.
    calendar = sum(rows for unit, rows in units.items() if unit in _CALENDAR_UNITS)
    if "m" in units and lengths <= calendar:
        return None
    # Beside 1:02:10, a stopwatch shows less than an hour as 59:30.
    pairs = counts.durations.get(MINUTES_FIRST)
    return MINUTES_FIRST if pairs and pairs.high < 60 and CLOCK in counts.durations else HOURS_FIRST


def may_be_times_of_day(counts: CellCounts) -> bool:
    """Say whether what could be lengths of time all fit on a clock, at hours that people keep."""
    times = counts.lengths(HOURS_FIRST)
    fit_a_clock = LENGTH not in counts.durations and times.low >= 0 and times.high <= _MIDNIGHT
    return fit_a_clock and (times.low >= _DAWN or times.high >= _NOON)


def choose_order(
    name: str, counts: CellCounts, in_table: str | None, day_first: bool
) -> tuple[str | None, list[Note]]:
    """Return a column's order of day and month; `day_first` is the guess when nothing shows it."""
    own = shown_style(counts, DAY_FIRST, MONTH_FIRST)
    is_mixed = counts.showing(DAY_FIRST) and counts.showing(MONTH_FIRST)
    if not is_mixed and (own or not counts.allowing(DAY_FIRST)):
        return own, []
    order = own or in_table or (DAY_FIRST if day_first else MONTH_FIRST)
    cause = "mixes day-first and month-first dates" if is_mixed else "has no day above 12"
    taken = "day first, as 3 April" if order == DAY_FIRST else "month first, as March 4"
    message = (
        f"{quoted(name)} {cause}, so 03/04/2020 was read {taken}. Write dates as 2020-04-03 to"
        " leave no doubt."
    )
    return order, [Note("date-order", name, message)]
