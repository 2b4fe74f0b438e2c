"""Mergeable counts of what a column's cells are, before it is known what the column means."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from operator import add
from typing import Any, NamedTuple, TypeVar

import polars as pl

from ..parse.cells import MARKERS, missing_dates, missing_minutes, missing_numbers
from ..parse.columns import is_typed_date, typed_values
from ..parse.dates import DATE_STYLES, FIXED, month_of
from ..parse.durations import (
    CLOCK,
    HOURS_FIRST,
    LENGTH,
    MINUTES_FIRST,
    read_durations,
    typed_minutes,
)
from ..parse.numbers import NUMBER_STYLES, POINT, WHOLE

MOST_EXAMPLES = 4
# Addresses and the like have no end of words after a number. Past this many they count as one.
_MOST_UNITS = 12
_FURTHER_UNITS = "..."
# A unit is the column's when this share of the cells with a unit have it. The rest are exceptions.
_USUAL_UNIT = 0.9
_NO_MONTHS = (0,) * 12
_READING = pl.Enum(["only", "value", "other"])

Key = TypeVar("Key")
Addend = TypeVar("Addend", "Summary", "CellCounts")


@dataclass(frozen=True)
class Summary:
    """The count, sum and range of some values and, for dates, the count in each month."""

    count: int = 0
    total: float = 0.0
    low: float = math.inf
    high: float = -math.inf
    months: tuple[int, ...] = _NO_MONTHS

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.count + other.count,
            self.total + other.total,
            min(self.low, other.low),
            max(self.high, other.high),
            self.months
            if other.months is _NO_MONTHS
            else tuple(map(add, self.months, other.months)),
        )

    @property
    def mean(self) -> float:
        return min(max(self.total / self.count, self.low), self.high)


_NOTHING = Summary()


def summed_by_key(*groups: Iterable[tuple[Key, Addend]]) -> dict[Key, Addend]:
    totals: dict[Key, Addend] = {}
    for key, addend in chain(*groups):
        totals[key] = totals[key] + addend if key in totals else addend
    return totals


class Form(NamedTuple):
    """A way of writing a value. Ambiguous cells are counted twice, once in each `reading`.

    That is "value" or "other", as in `read_cells`, or "only" for a cell that is not ambiguous.
    """

    style: str
    reading: str = "only"
    unit: str = ""


@dataclass(frozen=True)
class CellCounts:
    """One column's cells: those with a value by their form, and the rest by what they are.

    `strays` are cells of other text. Only the first few distinct `stray_texts`, `units` and
    `symbols` in sorted order are kept, which is the same few however the rows are cut up.

    Lengths of time are strays, or numbers with a unit, that are counted again in `durations`, by
    their form. `non_durations` counts the other such cells, and `non_duration_texts` are a few.
    """

    forms: Mapping[Form, Summary] = field(default_factory=dict)
    markers: int = 0
    strays: int = 0
    stray_texts: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    percents: int = 0
    durations: Mapping[str, Summary] = field(default_factory=dict)
    non_durations: int = 0
    non_duration_texts: tuple[str, ...] = ()

    def __add__(self, other: "CellCounts") -> "CellCounts":
        if not (other.markers or other.units or other.symbols or other.has_words):
            forms = summed_by_key(self.forms.items(), other.forms.items())
            fields: dict[str, Any] = vars(self) | {"forms": forms}
            return CellCounts(**fields)
        units = _first_few(self.units, other.units, most=_MOST_UNITS)
        kept = ("", *units)
        forms = summed_by_key(
            (form if form.unit in kept else form._replace(unit=_FURTHER_UNITS), summary)
            for form, summary in (*self.forms.items(), *other.forms.items())
        )
        return CellCounts(
            forms,
            self.markers + other.markers,
            self.strays + other.strays,
            _first_few(self.stray_texts, other.stray_texts),
            units,
            _first_few(self.symbols, other.symbols),
            self.percents + other.percents,
            summed_by_key(self.durations.items(), other.durations.items()),
            self.non_durations + other.non_durations,
            _first_few(self.non_duration_texts, other.non_duration_texts),
        )

    @property
    def has_words(self) -> bool:
        return bool(self.strays or self.stray_texts or self.durations or self.non_durations)

    def summary(self, styles: Sequence[str], style: str | None, units: bool = False) -> Summary:
        """Sum up the cells written in `styles`, reading the ambiguous ones as `style` says."""
        parts = []
        for form in sorted(self.forms):
            reading = "value" if form.style == style else "other"
            is_read = form.style in styles and form.reading in ("only", reading)
            if is_read and (units or not form.unit):
                parts.append(self.forms[form])
        return reduce(add, parts) if parts else _NOTHING

    def numbers(self, units: bool) -> int:
        """Count the cells that are numbers, with or without those that have a unit."""
        return self.summary(NUMBER_STYLES, POINT, units).count

    def in_unit(self, unit: str | None) -> "CellCounts":
        """Return these counts without the numbers that carry some other unit."""
        if not self.units:
            return self
        forms = {form: summary for form, summary in self.forms.items() if form.unit in ("", unit)}
        return replace(self, forms=forms)

    def lengths(self, style: str) -> Summary:
        """Sum up the lengths of time in minutes, reading those with one colon as `style` says."""
        forms = (LENGTH, CLOCK, style)
        return sum((self.durations.get(form, Summary()) for form in forms), Summary())

    def in_minutes(self, style: str) -> "CellCounts":
        """Return the counts that the column would have if its lengths of time were bare numbers."""
        bare = self.in_unit(None).forms
        rest = CellCounts(bare, self.markers, self.non_durations, self.non_duration_texts)
        return rest + CellCounts({Form(WHOLE): self.lengths(style)})

    @property
    def unit_counts(self) -> Counter[str]:
        """How many numbers carry each of `units`."""
        counts = Counter[str]()
        for form, summary in self.forms.items():
            if form.unit in self.units and form.reading != "other":
                counts[form.unit] += summary.count
        return counts

    @property
    def unit(self) -> str | None:
        """The unit that most of the numbers carry, if few have any other."""
        if not self.units:
            return None
        ((unit, count),) = self.unit_counts.most_common(1)
        bare = self.numbers(units=False)
        is_usual = count > bare and count >= _USUAL_UNIT * (self.numbers(units=True) - bare)
        return unit if is_usual else None

    def showing(self, style: str) -> int:
        """Count the cells that can only be read in this style."""
        return sum(s.count for form, s in self.forms.items() if form[:2] == (style, "only"))

    def allowing(self, style: str) -> int:
        """Count the cells that can be read in this style or in another."""
        return sum(s.count for form, s in self.forms.items() if form[:2] == (style, "value"))


def _first_few(*groups: Sequence[str], most: int = MOST_EXAMPLES) -> tuple[str, ...]:
    return tuple(sorted(set().union(*groups))[:most])


def _first_few_of(texts: pl.Expr, most: int = MOST_EXAMPLES) -> pl.Expr:
    return texts.drop_nulls().unique().bottom_k(most).sort()


def _summary_of(value: pl.Expr) -> list[pl.Expr]:
    """Return a group's count, total, low and high.

    Polars groups cells in a new order on each run. Sorting makes the total the same each time.
    """
    count = pl.col("count")
    total = (value * count).sort().cum_sum().last()
    return [count.sum(), total.alias("total"), value.min().alias("low"), value.max().alias("high")]


def count_text(read: pl.DataFrame, missing: tuple[str, ...] = ()) -> dict[int, CellCounts]:
    """Count cells from `read_cells` that also have a `column` number and a `count` of copies."""
    count, has_value = pl.col("count"), pl.col("value").is_not_null()
    is_marker = ~has_value & pl.col("key").is_in(MARKERS)
    is_stray = ~has_value & ~is_marker
    remarks = (
        read.lazy()
        .filter(~pl.col("absent"), ~has_value | pl.coalesce("unit", "symbol").is_not_null())
        .group_by("column")
        .agg(
            markers=count.filter(is_marker).sum(),
            strays=count.filter(is_stray).sum(),
            stray_texts=_first_few_of(pl.col("cell").filter(is_stray)),
            units=_first_few_of(pl.col("unit"), _MOST_UNITS),
            symbols=_first_few_of(pl.col("symbol")),
            percents=count.filter(pl.col("symbol") == "%").sum(),
        )
    )
    by_column = {
        column: CellCounts({}, markers, strays, tuple(texts), tuple(units), tuple(signs), percents)
        for column, markers, strays, texts, units, signs, percents in remarks.collect().iter_rows()
    }
    for column, forms in _forms(read).items():
        by_column[column] = replace(by_column.get(column, CellCounts()), forms=forms)
    if not any(counts.strays or counts.units for counts in by_column.values()):
        return by_column
    worded = read.filter(~pl.col("absent"), is_stray | pl.col("unit").is_not_null())
    durations = _count_durations(worded.select("column", "cell", "count"), missing)
    return summed_by_key(by_column.items(), durations)


def _forms(read: pl.DataFrame) -> dict[int, dict[Form, Summary]]:
    """Sum up each column's cells that have a value, by the form in which they are written."""
    value, style = pl.col("value"), pl.col("style")
    values = read.lazy().filter(value.is_not_null())
    if read["unit"].count():
        is_further = pl.col("unit").rank("dense").over("column") > _MOST_UNITS
        values = values.with_columns(
            unit=pl.when(is_further).then(pl.lit(_FURTHER_UNITS)).otherwise("unit")
        )
    keys, ambiguous = ["column", "style", "unit", "count"], pl.col("other").is_not_null()
    only, first, second = (pl.lit(name, _READING) for name in ("only", "value", "other"))
    readings = pl.concat(
        [
            values.select(*keys, "value", reading=pl.when(ambiguous).then(first).otherwise(only)),
            values.filter(ambiguous).select(*keys, value="other", reading=second),
        ]
    )
    has_dates = read["style"].is_in(DATE_STYLES).any()
    month = pl.when(style.is_in(DATE_STYLES)).then(month_of(value)) if has_dates else pl.lit(0)
    groups = readings.group_by("column", "style", "reading", "unit", month=month)
    summaries = groups.agg(_summary_of(value)).sort("month").collect()
    parts = defaultdict[int, list[tuple[Form, Summary]]](list)
    for column, written, reading, unit, in_month, count, total, low, high in summaries.iter_rows():
        months = tuple(count if m == in_month else 0 for m in range(1, 13))
        summary = Summary(count, total, low, high, months)
        parts[column].append((Form(written, reading, unit or ""), summary))
    return {column: summed_by_key(pairs) for column, pairs in parts.items()}


def _count_durations(
    cells: pl.DataFrame, missing: tuple[str, ...]
) -> Iterator[tuple[int, CellCounts]]:
    """Yield parts of each column's counts: its `durations` and its `non_durations`."""
    count, minutes, form = pl.col("count"), pl.col("minutes"), pl.col("form")
    read = cells.hstack(read_durations(cells["cell"], HOURS_FIRST))
    others = read.filter(minutes.is_null()).group_by("column")
    for column, rows, texts in others.agg(count.sum(), _first_few_of(pl.col("cell"))).iter_rows():
        yield column, CellCounts(non_durations=rows, non_duration_texts=tuple(texts))
    if not read["minutes"].count():
        return
    pairs = read.filter(form == HOURS_FIRST).select(cells.columns)
    again = pairs.hstack(read_durations(pairs["cell"], MINUTES_FIRST))
    for style, lengths in ((HOURS_FIRST, read), (MINUTES_FIRST, again)):
        summaries = (
            lengths.filter(form.is_not_null(), ~minutes.is_in(missing_minutes(missing, style)))
            .group_by("column", "form")
            .agg(_summary_of(minutes))
        )
        for column, written, *figures in summaries.iter_rows():
            yield column, CellCounts(durations={written: Summary(*figures)})


def count_typed(column: pl.Series, missing: tuple[str, ...]) -> CellCounts:
    """Count a column that already holds numbers, dates or lengths of time."""
    if column.dtype == pl.Duration:
        minutes = typed_minutes(column)
        kept = minutes.filter(~minutes.is_in(missing_minutes(missing)))
        lengths = count_typed(kept, ()).summary((WHOLE,), None)
        return CellCounts(strays=lengths.count, durations={LENGTH: lengths})
    values, is_date = typed_values(column), is_typed_date(column.dtype)
    if codes := missing_dates(missing) if is_date else missing_numbers(missing):
        values = values.filter(~values.is_in(codes))
    total = float(values.sum())
    if not math.isfinite(total):
        values = values.filter(values.is_finite())
        total = float(values.sum())
    if not (count := values.count()):
        return CellCounts()
    summary = Summary(count, total, values.min(), values.max())  # type: ignore[arg-type]
    if is_date:
        months = dict(pl.select(month_of(pl.lit(values))).to_series().value_counts().iter_rows())
        summary = replace(summary, months=tuple(months.get(m, 0) for m in range(1, 13)))
    return CellCounts({Form(FIXED if is_date else WHOLE): summary})
