"""A note that names a better loss, for a target of numbers that was given none."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riata._runtime.arrays import Floats

from ...codings import NumericCoding
from ...messages import Note, percent, quoted, typed_flag
from ...parse.columns import as_text
from ...parse.events import event_word, says_censored, says_happened
from ...parse.values import read_values
from ..column_kinds import Meanings
from ..name_hints import (
    names_a_count,
    names_a_follow_up,
    names_a_rating,
    names_a_start,
    names_an_event,
    names_an_exposure,
)

# Codes are few, and each recurs in this many rows on average.
_MOST_CODES, _ROWS_PER_CODE = 10, 5
# Counts lean to the right by this much, and those above 0 are typically no more than this.
_COUNT_SKEW, _SMALL_COUNT = 0.5, 20
# Outliers are wild if one is this many interquartile ranges from the median, and if this share of
# the rows holds this share of the squared distances from it.
_WILD_RANGES, _WILD_ROWS, _WILD_SQUARES = 20, 0.01, 0.6
_FEWEST_ROWS = 10


def loss_hints(meanings: Meanings, target: NumericCoding, checks: list[Note]) -> list[Note]:
    """Return at most one hint, given the notes of the data `checks`."""
    if meanings.profile.rows_used < _FEWEST_ROWS:
        return []
    (y,) = read_values(meanings.sample.rows, [target], meanings.roles.missing)
    values, positions = np.unique(y, return_inverse=True)
    rows = np.bincount(positions, meanings.sample.copies.to_numpy()).astype(float)
    look = _Look(meanings, target, values, rows)
    hint = look.two_classes() or look.duration() or look.counts() or look.codes() or look.zeros()
    is_explained = any(n.column == target.name and n.kind in ("sentinel", "totals") for n in checks)
    if not hint and not is_explained:
        hint = look.outliers()
    return [Note("loss", target.name, f"{quoted(target.name)} {hint}")] if hint else []


@dataclass(frozen=True, eq=False)
class _Look:
    """The target's sampled `values`, in order, with the `rows` of each. Each method is a hint."""

    meanings: Meanings
    target: NumericCoding
    values: Floats
    rows: Floats

    @cached_property
    def is_whole(self) -> bool:
        """Whether the values are whole, and bare of the units and signs that amounts have."""
        return not (np.any(self.values % 1) or self.target.unit or self.target.symbols)

    def two_classes(self) -> str | None:
        low, high = self.target.low, self.target.high
        if self.values.tolist() != [low, high]:
            return None
        return (
            f"is only ever {low:.10g} or {high:.10g}, and was fitted as a number. If those are two"
            " classes, pass --loss logistic for probabilities and odds ratios."
        )

    def duration(self) -> str | None:
        if self.target.low < 0 or not names_a_follow_up(self.target.name):
            return None
        event = self._column(lambda name: names_an_event(name) and self._may_hold_events(name))
        if event is None:
            return None
        flags = typed_flag("--event", event)
        if start := self._column(lambda name: names_a_start(name) and self._may_hold_numbers(name)):
            flags += f" {typed_flag('--start', start)}"
        return (
            f"may be a time until the event in {quoted(event)}. If so, it is cut short where that"
            f" has not happened yet, which squared loss ignores: pass {flags} for Cox's model."
        )

    def counts(self) -> str | None:
        if not self.is_whole or self.target.low < 0:
            return None
        centred = self.values - np.average(self.values, weights=self.rows)
        second, third = (np.average(centred**power, weights=self.rows) for power in (2, 3))
        typical = self._quantile((1 + self._zero_share) / 2)
        is_shaped_so = third > _COUNT_SKEW * second**1.5 and typical <= _SMALL_COUNT
        is_shaped_so &= self.target.low == 0 and not names_a_rating(self.target.name)
        if not (is_shaped_so or names_a_count(self.target.name)):
            return None
        hint = (
            "looks like counts, and was fitted with squared loss. For rates that are never negative"
        )
        if exposure := self._exposure():
            return f"{hint}, pass {typed_flag('--exposure', exposure)}, or just --loss poisson."
        could_be_codes = len(self.values) <= _MOST_CODES and not names_a_count(self.target.name)
        other = " If they are codes for classes, pass --loss multinomial." if could_be_codes else ""
        return f"{hint}, pass --loss poisson.{other}"

    def codes(self) -> str | None:
        count = len(self.values)
        # A code may end in a letter, as 4G does, which is read as a unit.
        are_codes = not (np.any(self.values % 1) or self.target.symbols)
        if not are_codes or not 2 < count <= min(_MOST_CODES, self.rows.sum() / _ROWS_PER_CODE):
            return None
        return (
            f"has only {count} whole values, from {self.target.low:.0f} to {self.target.high:.0f},"
            " and was fitted as a number. That suits a rating or an amount. If they are codes for"
            " classes, this model means nothing: pass --loss multinomial."
        )

    def zeros(self) -> str | None:
        if self.target.low != 0 or self._zero_share <= 0.5:
            return None
        exposure = self._exposure()
        return (
            f"is 0 in {percent(self._zero_share, 1)} of rows and positive in the rest, and was"
            " fitted with squared loss. For predictions that are never negative, pass --loss"
            f" tweedie{' ' + typed_flag('--exposure', exposure) if exposure else ''}."
        )

    def outliers(self) -> str | None:
        lower, median, upper = map(self._quantile, (0.25, 0.5, 0.75))
        furthest = max(self.target.low, self.target.high, key=lambda end: abs(end - median))
        if not 0 < _WILD_RANGES * (upper - lower) < abs(furthest - median):
            return None
        squares = (self.values - median) ** 2
        order = np.argsort(-squares)
        is_wild = np.cumsum(self.rows[order]) <= max(_WILD_ROWS * self.rows.sum(), 1)
        if (self.rows * squares)[order][is_wild].sum() < _WILD_SQUARES * (self.rows @ squares):
            return None
        for_mean = ", or --loss gamma to predict its mean" if self.target.low > 0 else ""
        return (
            f"has wild values, such as {furthest:,.10g} beside a median of {median:,.10g}, which"
            f" dominate squared errors. Pass --loss huber to limit their pull{for_mean}."
        )

    @property
    def _zero_share(self) -> float:
        return float(self.rows[self.values == 0].sum() / self.rows.sum())

    def _quantile(self, share: float) -> float:
        return float(self.values[np.searchsorted(np.cumsum(self.rows), share * self.rows.sum())])

    def _column(self, suits: Callable[[str], bool]) -> str | None:
        others = (name for name in self.meanings.source.columns if name != self.target.name)
        return next(filter(suits, others), None)

    def _exposure(self) -> str | None:
        return self._column(lambda name: names_an_exposure(name) and self._may_hold_numbers(name))

    def _may_hold_numbers(self, name: str) -> bool:
        """A column that the user left out was not read, so only its name is known."""
        return self.meanings.kinds.get(name, "numbers") == "numbers"

    def _may_hold_events(self, name: str) -> bool:
        if name not in self.meanings.kinds:
            return True
        cells = as_text(self.meanings.sample.rows[name].unique()).drop_nulls()
        words = {event_word(cell) for cell in cells.head(_MOST_CODES)}
        return len(words) > 1 and all(
            w == "2" or says_happened(w) or says_censored(w) for w in words
        )
