"""How the columns of new rows differ from training, by more than chance and enough to matter.

Every change is measured in standard deviations. That of a share p is the change in 2 asin(sqrt p),
whose standard error is the same whatever p is (Cohen's h).
"""

import calendar
import math
from collections.abc import Iterator, Mapping
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from riata._model.assessment import Drift
from riata._model.fitted import TableModel
from riata._model.formula import term_means
from riata._runtime.arrays import Floats
from riata._runtime.numerals import number
from riata._tables.codings import (
    SECONDS_PER_YEAR,
    CategoricalCoding,
    DateCoding,
    NumericCoding,
    UsedCoding,
)
from riata._tables.encode.column_sums import ColumnSums
from riata._tables.messages import percent, quoted
from riata._tables.parse.dates import day_text

# The chance that any column is named, if the new rows are drawn as the training rows were.
FALSE_ALARMS = 0.01
# With many rows, smaller changes than this are real but of no interest.
SMALLEST_DISTANCE = 0.1
# A mean of fewer values is too far from normal to be tested.
FEWEST_VALUES = 10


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
    found, means = [], term_means(model)
    for coding in codings:
        old, new = ColumnSums.in_training(coding, model.rows_used), columns[coding.name]
        terms = model.coding.slices[coding.name]
        changes = [
            change
            for change in _changes(coding, old, new, model.scales[terms.start])
            if change.evidence >= least_evidence and change.distance >= SMALLEST_DISTANCE
        ]
        if changes:
            effects = coefs[:, terms] @ (new.term_means(coding) - means[terms])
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
