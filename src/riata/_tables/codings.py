"""What each column means, frozen at fit time: the rules that turn its cells into terms.

A cell is *missing* when it is null, empty, one of the table's `missing` codes or one of its own
column's. In numeric and date columns so is a cell that cannot be read, NaN and infinity among them.

Each field that model files of format 1 lack has a default that reads cells as format 1 does.
"""

from collections.abc import Collection
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

from .flexible_terms import Pair, Ramp

SECONDS_PER_YEAR = 365.25 * 86_400
CYCLES = ("month", "weekday", "hour")

# With more dummies than this a dense design is nearly all zeros.
MOST_DENSE_LEVELS = 1_000


def _with_dummies(count: int) -> range:
    """Return which of `count` levels get a dummy: all of them, but one of two and none of one."""
    return range(0 if count > 2 else 1, count)


@dataclass(frozen=True)
class NumericCoding:
    """The term `name` is the value, or `fill` where it is missing.

    The term `name:missing`, present when training had missing cells, is 1 there and else 0.
    `decimal` settles text such as 1,234, and `unit` is a word that may follow the number.
    `symbols` are the currency or percent signs seen in training. `missing` holds the codes that
    mean "no value" in this column alone.

    `duration` is None unless the column holds lengths of time, such as 2:55:00, 2h 55m or a typed
    duration. The value is then in minutes, as is a bare number or a numeric code, and `unit` is
    "min". `duration` says how to read a cell with one colon: "h:mm" or "m:ss". Without it, a typed
    duration is a number of seconds.

    A curve has its `ramps` as terms too. If it `is_held`, a value beyond `low` or `high` counts as
    that end in every term.
    """

    kind: ClassVar[str] = "numeric"
    name: str
    fill: float
    low: float
    high: float
    missing_rows: int = 0
    decimal: str = "."
    unit: str | None = None
    symbols: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    duration: str | None = None
    ramps: tuple[Ramp, ...] = ()
    is_held: bool = False

    @property
    def needs_format_2(self) -> bool:
        return bool(self.missing or self.duration) or self.is_flexible

    @property
    def is_flexible(self) -> bool:
        return bool(self.ramps) or self.is_held

    @property
    def is_curved(self) -> bool:
        """A flag in a pair has one ramp, across its whole range, and is still straight."""
        return any(
            self.low < at < self.high for ramp in self.ramps for at in (ramp.start, ramp.end)
        )

    @property
    def straight(self) -> "NumericCoding":
        return replace(self, ramps=(), is_held=False)

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.name, *(ramp.name(self.name) for ramp in self.ramps), *_indicator(self))


@dataclass(frozen=True)
class CategoricalCoding:
    """The term `name=level` is 1 where the cell is that level, and else 0.

    A cell is a level when the two are equal once trimmed and in lower case or, failing that,
    when both are the same number (7 is 007, or 7.0) or time (see `aliases`). Booleans are the
    text true and false, or the two levels if those are words such as yes and no. Where the
    levels are just true and false, the numbers 1 and 0 are those.
    With `keep_case`, letters are not lowered: neither in levels, nor in codes for "no value".
    `missing` and `name:missing` are as for numbers. An unseen level is 0 in every term.
    """

    kind: ClassVar[str] = "categorical"
    ramps: ClassVar[tuple[Ramp, ...]] = ()
    is_flexible: ClassVar[bool] = False
    is_curved: ClassVar[bool] = False
    name: str
    levels: tuple[str, ...]
    counts: tuple[int, ...]
    missing_rows: int = 0
    missing: tuple[str, ...] = ()
    keep_case: bool = False

    @property
    def needs_format_2(self) -> bool:
        return bool(self.missing) or self.keep_case

    @property
    def straight(self) -> "CategoricalCoding":
        return self

    @property
    def coded_levels(self) -> tuple[str, ...]:
        """The levels that have a dummy, in the order of the terms."""
        return tuple(self.levels[i] for i in _with_dummies(len(self.levels)))

    @property
    def terms(self) -> tuple[str, ...]:
        return (*(f"{self.name}={level}" for level in self.coded_levels), *_indicator(self))


@dataclass(frozen=True)
class DateCoding:
    """A date is whole seconds since 1970 on the wall clock, and so are `fill`, `low`, `high`.

    `name:trend` is (seconds - low) / SECONDS_PER_YEAR, with `fill` for a missing date.
    `name:month=3` is 1 in March and else 0, also for a missing date. `missing` and `name:missing`
    are as for numbers. `order` settles text such as 03/04/2020: "dmy", "mdy", or None if none was
    seen. `terse` says that training had dates such as Jan-20, 2020Q1 or 14Jan2020:00:00:00. They
    are read in any date column, but not by a reader of format 1.

    `ramps` bend the trend. `weekdays` (1 is Monday) and `hours` are those that have a dummy, such
    as `name:hour=17`.
    """

    kind: ClassVar[str] = "date"
    name: str
    fill: float
    low: float
    high: float
    months: tuple[int, ...]
    counts: tuple[int, ...]
    missing_rows: int = 0
    order: str | None = None
    missing: tuple[str, ...] = ()
    terse: bool = False
    ramps: tuple[Ramp, ...] = ()
    weekdays: tuple[int, ...] = ()
    hours: tuple[int, ...] = ()

    @property
    def needs_format_2(self) -> bool:
        return bool(self.missing) or self.terse or self.is_flexible

    @property
    def is_flexible(self) -> bool:
        return bool(self.ramps or self.weekdays or self.hours)

    @property
    def is_curved(self) -> bool:
        return bool(self.ramps)

    @property
    def straight(self) -> "DateCoding":
        return replace(self, ramps=(), weekdays=(), hours=())

    @property
    def coded_months(self) -> tuple[int, ...]:
        """The months that have a dummy, in the order of the terms."""
        return tuple(self.months[i] for i in _with_dummies(len(self.months)))

    @property
    def cycles(self) -> dict[str, tuple[int, ...]]:
        """The values of each cycle that have a dummy, in the order of the terms."""
        return {"month": self.coded_months, "weekday": self.weekdays, "hour": self.hours}

    def cycle_terms(self, cycle: str) -> tuple[str, ...]:
        return tuple(f"{self.name}:{cycle}={value}" for value in self.cycles[cycle])

    @property
    def terms(self) -> tuple[str, ...]:
        trend = f"{self.name}:trend"
        dummies = (term for cycle in CYCLES for term in self.cycle_terms(cycle))
        return (trend, *(ramp.name(trend) for ramp in self.ramps), *dummies, *_indicator(self))


@dataclass(frozen=True)
class IgnoredCoding:
    """A column that gives no terms, and is not needed to predict."""

    kind: ClassVar[str] = "ignored"
    name: str
    reason: str

    @property
    def terms(self) -> tuple[str, ...]:
        return ()


UsedCoding = NumericCoding | CategoricalCoding | DateCoding
Coding = UsedCoding | IgnoredCoding


def named_ramps(coding: UsedCoding) -> dict[str, Ramp]:
    """Return a column's ramps by the names of their terms, which follow its first."""
    return dict(zip(coding.terms[1:], coding.ramps, strict=False))


def _indicator(coding: UsedCoding) -> tuple[str, ...]:
    return (f"{coding.name}:missing",) if coding.missing_rows else ()


@dataclass(frozen=True)
class TableCoding:
    """The codings of every column but the target, in the order of the design's terms.

    `missing` holds the codes that mean "no value" in any column: one that is a number matches
    by value, and any other as a level does. `separator` is that of the training file, and
    `headerless_width` its number of columns if it had no header. `newly_read` says that a reader
    of format 1 would find other cells in that file, as it does in a workbook's merged ranges.
    The terms of the `pairs` follow those of the columns.
    """

    columns: tuple[Coding, ...]
    missing: tuple[str, ...] = ()
    separator: str | None = None
    headerless_width: int | None = None
    newly_read: bool = False
    pairs: tuple[Pair, ...] = ()

    @cached_property
    def used(self) -> tuple[UsedCoding, ...]:
        return tuple(coding for coding in self.columns if not isinstance(coding, IgnoredCoding))

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(term for each in (*self.used, *self.pairs) for term in each.terms)

    @cached_property
    def places(self) -> dict[str, int]:
        """Where each term lies in the design."""
        return {term: place for place, term in enumerate(self.terms)}

    @cached_property
    def by_name(self) -> dict[str, UsedCoding]:
        return {coding.name: coding for coding in self.used}

    @cached_property
    def slices(self) -> dict[str, slice]:
        """Where the terms of each used column, and then of each pair, lie in the design."""
        slices, start = {}, 0
        for each in (*self.used, *self.pairs):
            stop = start + len(each.terms)
            slices[each.name], start = slice(start, stop), stop
        return slices

    def curve_terms(self, name: str) -> slice:
        """Return where a column's first term and its ramps lie."""
        start = self.slices[name].start
        return slice(start, start + 1 + len(self.by_name[name].ramps))

    @cached_property
    def is_flexible(self) -> bool:
        """Whether it has more than straight terms."""
        return bool(self.pairs) or any(coding.is_flexible for coding in self.used)

    @property
    def needs_format_2(self) -> bool:
        """Whether a reader of format 1, which skips the newer fields, would misread the cells."""
        is_newer = any(coding.needs_format_2 for coding in self.used)
        return self.newly_read or is_newer or bool(self.pairs)

    @property
    def kinds(self) -> dict[str, str]:
        return {coding.name: coding.kind for coding in self.columns}

    @cached_property
    def sparse(self) -> bool:
        levels = sum(len(c.levels) for c in self.used if isinstance(c, CategoricalCoding))
        return levels > MOST_DENSE_LEVELS

    @property
    def sparse_in_training(self) -> bool:
        """Prediction builds ramps and products densely, a few rows at a time, without SciPy."""
        return self.sparse or self.is_flexible

    @property
    def stored_flexible_terms(self) -> int:
        """Return about how many ramps and products are not 0 in a row."""
        ramps = sum(len(coding.ramps) for coding in self.used)
        return ramps // 3 + sum(len(pair.products) for pair in self.pairs) // 8

    def only(self, names: Collection[str]) -> "TableCoding":
        """Return the coding of these columns, and of the pairs among them."""
        wanted = set(names)
        columns = tuple(used for used in self.used if used.name in wanted)
        pairs = tuple(pair for pair in self.pairs if wanted.issuperset(pair.columns))
        return replace(self, columns=columns, pairs=pairs)

    def with_columns(self, *changed: UsedCoding) -> "TableCoding":
        """Return the coding with these in the places of their namesakes."""
        new = {coding.name: coding for coding in changed}
        return replace(self, columns=tuple(new.get(each.name, each) for each in self.columns))

    def to_json(self) -> dict[str, Any]:
        """Return plain data that `json.dump` can write."""
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        plain["columns"] = [{"name": c.name, "kind": c.kind} | asdict(c) for c in self.columns]
        plain["pairs"] = [asdict(pair) for pair in self.pairs]
        return plain


@dataclass(frozen=True)
class Outcome:
    """How to read the columns that a fit needs beside the features.

    A target of classes is categorical, and its `levels` are the classes. Of two, the second is the
    one that is modelled. The log of `exposure`, and `offset` as it is, are added to the linear
    value. With an `event`, whose last level is that it happened, the target is the time at which a
    row ends, and `start` the time at which it begins. Each of the `strata` has its own baseline.
    """

    target: NumericCoding | CategoricalCoding
    weight: NumericCoding | None = None
    group: str | None = None
    time: NumericCoding | DateCoding | None = None
    group_keeps_case: bool = False
    exposure: NumericCoding | None = None
    offset: NumericCoding | None = None
    event: CategoricalCoding | None = None
    start: NumericCoding | None = None
    strata: CategoricalCoding | None = None
