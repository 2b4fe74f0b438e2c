"""How the columns of new rows differ from training, by more than chance and enough to matter.

Every change is measured in standard deviations. That of a share p is the change in 2 asin(sqrt p),
whose standard error is the same whatever p is (Cohen's h).
"""

import calendar
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riata._model.assessment import Drift
from riata._model.fitted import TableModel
from riata._runtime.arrays import Floats
from riata._runtime.numerals import number
from riata._tables.codings import (
    SECONDS_PER_YEAR,
    CategoricalCoding,
    DateCoding,
    NumericCoding,
    UsedCoding,
)
from riata._tables.messages import percent, quoted
from riata._tables.parse.dates import day_text
from riata._tables.parse.levels import MISSING, UNSEEN

# The chance that any column is named, if the new rows are drawn as the training rows were.
FALSE_ALARMS = 0.01
# With many rows, smaller changes than this are real but of no interest.
SMALLEST_DISTANCE = 0.1
# A mean of fewer values is too far from normal to be tested.
FEWEST_VALUES = 10
# Beyond this a square overflows.
LARGEST_DEVIATION = 1e140
MONTHS = 12


@dataclass(frozen=True)
class ColumnSums:
    """What drift needs of one column. `counts` are of its levels, or of the twelve months.

    The two sums are over the cells that have a value, less the training mean.
    """

    rows: int
    missing: int
    counts: NDArray[np.int64]
    novel: int = 0  # Rows with an unseen level, or a value outside the training range.
    deviations: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, coding: UsedCoding, cells: NDArray[Any]) -> "ColumnSums":
        """Sum a column as `read_columns` gives it."""
        if isinstance(coding, CategoricalCoding):
            counts = np.bincount(cells[cells >= 0], minlength=len(coding.levels))
            absent, unseen = (int(np.sum(cells == mark)) for mark in (MISSING, UNSEEN))
            return cls(len(cells), absent, counts, unseen)
        values, counts = cells[np.isfinite(cells)], np.zeros(0, dtype=np.int64)
        if isinstance(coding, DateCoding):
            months = values.astype(np.int64).astype("datetime64[s]").astype("datetime64[M]")
            counts = np.bincount(months.astype(np.int64) % MONTHS, minlength=MONTHS)
        outside = int(np.sum((values < coding.low) | (values > coding.high)))
        centred = (values - coding.fill).clip(-LARGEST_DEVIATION, LARGEST_DEVIATION)
        sums = float(centred.sum()), float(centred @ centred)
        return cls(len(cells), len(cells) - len(values), counts, outside, *sums)

    @classmethod
    def in_training(cls, coding: UsedCoding, rows: int) -> "ColumnSums":
        """Return what the coding kept. `novel` counts the rows that were so to all the others."""
        if isinstance(coding, CategoricalCoding):
            return cls(rows, coding.missing_rows, np.array(coding.counts), coding.counts.count(1))
        counts = np.zeros(0, dtype=np.int64)
        if isinstance(coding, DateCoding):
            counts = np.zeros(MONTHS, dtype=np.int64)
            counts[np.array(coding.months, dtype=np.intp) - 1] = coding.counts
        return cls(rows, coding.missing_rows, counts, min(2, rows - coding.missing_rows))

    def __add__(self, other: "ColumnSums") -> "ColumnSums":
        return ColumnSums(**{key: own + vars(other)[key] for key, own in vars(self).items()})

    @property
    def present(self) -> int:
        return self.rows - self.missing

    def term_means(self, coding: UsedCoding) -> Floats:
        """Return the mean of each of the column's terms."""
        shares = self.counts / self.rows
        if isinstance(coding, CategoricalCoding):
            means = list(shares[len(coding.levels) - len(coding.coded_levels) :])
        else:
            means = [coding.fill + self.deviations / self.rows]
        if isinstance(coding, DateCoding):
            means = [(means[0] - coding.low) / SECONDS_PER_YEAR]
            means += [shares[month - 1] for month in coding.coded_months]
        return np.array([*means, self.missing / self.rows] if coding.missing_rows else means)


class _Change(NamedTuple):
    words: str
    distance: float
    evidence: float  # A standard normal variable's size, if nothing has changed.


def find_drift(model: TableModel, columns: Mapping[str, ColumnSums]) -> tuple[Drift, ...]:
    """Return the columns that have changed, beginning with those that move the predictions most."""
    codings = [coding for coding in model.coding.used if coding.name in columns]
    # Each column is tested for its mean, its missing cells, its novel ones and each of its counts.
    tests = sum(3 + len(columns[coding.name].counts) for coding in codings)
    least_evidence = -NormalDist().inv_cdf(FALSE_ALARMS / (2 * max(tests, 1)))
    coefs = np.array([output.coefficients for output in model.outputs])
    found = []
    for coding in codings:
        old, new = ColumnSums.in_training(coding, model.rows_used), columns[coding.name]
        terms = model.coding.slices[coding.name]
        changes = [
            change
            for change in _changes(coding, old, new, model.scales[terms.start])
            if change.evidence >= least_evidence and change.distance >= SMALLEST_DISTANCE
        ]
        if changes:
            effects = coefs[:, terms] @ (new.term_means(coding) - old.term_means(coding))
            found.append(_drift(model, coding.name, changes, effects))
    return tuple(sorted(found, key=lambda drift: (-abs(drift.effect), -drift.distance)))


def _drift(model: TableModel, column: str, changes: list[_Change], effects: Floats) -> Drift:
    words = tuple(change.words for change in changes)
    distance = max(change.distance for change in changes)
    if len(effects) == 1:
        return Drift(column, words, distance, float(effects[0]))
    # What is added to every class's linear value changes no probability.
    effects = effects - effects.mean()
    most = int(np.abs(effects).argmax())
    return Drift(column, words, distance, float(effects[most]), model.target.classes[most])


def _changes(
    coding: UsedCoding, old: ColumnSums, new: ColumnSums, scale: float
) -> Iterator[_Change]:
    """Yield each change that could be told. `scale` is that of the column's first term."""
    if old.present and new.present:
        if isinstance(coding, CategoricalCoding):
            yield _most_changed([quoted(level) for level in coding.levels], old, new)
        elif scale and new.present >= FEWEST_VALUES:
            yield _mean_change(coding, old, new, scale)
        if isinstance(coding, DateCoding):
            yield _most_changed(calendar.month_name[1:], old, new)
        if new.novel / new.present > old.novel / old.present:
            is_level = isinstance(coding, CategoricalCoding)
            what = "a level unseen in training" if is_level else "outside the training range"
            change = _share_change(what, old.novel, old.present, new.novel, new.present)
            yield change._replace(words=f"{what} in {percent(new.novel, new.present)} of rows")
    yield _share_change("missing", old.missing, old.rows, new.missing, new.rows)


def _mean_change(
    coding: NumericCoding | DateCoding, old: ColumnSums, new: ColumnSums, scale: float
) -> _Change:
    # In the term's scale, the cells that were filled in with the mean count as values.
    spread = scale * math.sqrt(old.rows / old.present)
    spread *= SECONDS_PER_YEAR if isinstance(coding, DateCoding) else 1.0
    shift = new.deviations / new.present
    # One wild value moves the mean, but widens the new rows' own spread just as much.
    new_variance = max(new.squares / new.present - shift**2, spread**2)
    error = math.sqrt(spread**2 / old.present + new_variance / new.present)
    before, after = _told_apart(coding, shift)
    distance = abs(shift) / spread
    size = f"{number(shift / spread, digits=2, sign='+')} standard deviations"
    return _Change(f"mean from {before} to {after} ({size})", distance, abs(shift) / error)


def _told_apart(coding: NumericCoding | DateCoding, shift: float) -> tuple[str, str]:
    """Return the old mean and the new, with enough digits to show two of their difference."""
    old, new = coding.fill, coding.fill + shift
    if isinstance(coding, DateCoding):
        return day_text(old), day_text(new)
    digits = 3
    if old and shift:
        digits = max(digits, 2 + math.floor(math.log10(abs(old)) - math.log10(abs(shift))))
    return number(old, digits), number(new, digits)


def _most_changed(names: list[str], old: ColumnSums, new: ColumnSums) -> _Change:
    """Return the change in the share of the level, or month, that leaves the least doubt."""
    pairs = zip(names, old.counts.tolist(), new.counts.tolist(), strict=True)
    changes = (_share_change(name, was, old.present, now, new.present) for name, was, now in pairs)
    return max(changes, key=lambda change: change.evidence)


def _share_change(what: str, was: int, old_rows: int, now: int, new_rows: int) -> _Change:
    """Compare two shares by their likelihood ratio, which a single rare cell does not impress."""
    apart = _log_likelihood(was, old_rows) + _log_likelihood(now, new_rows)
    together = _log_likelihood(was + now, old_rows + new_rows)
    before, after = (2 * math.asin(math.sqrt(p)) for p in (was / old_rows, now / new_rows))
    words = f"{what} from {percent(was, old_rows)} to {percent(now, new_rows)} of rows"
    return _Change(words, abs(after - before), math.sqrt(max(2 * (apart - together), 0.0)))


def _log_likelihood(count: int, rows: int) -> float:
    return sum(part * math.log(part / rows) for part in (count, rows - count) if part)
