"""The rise in a column for which its effect is quoted: one that its rows really show.

A model holds a column's ends, mean and standard deviation, and no rows. Those are enough to tell
a count or a flag from a measurement, and to see past one wild value.
"""

import math
from dataclasses import dataclass

from riata._model.fitted import TableModel
from riata._runtime.numerals import number
from riata._tables.codings import SECONDS_PER_YEAR, DateCoding, NumericCoding

# A value that holds this share of the variance has tripled the standard deviation by itself.
WILD_SHARE = 0.9
# The relative error that summing and storing leave in a mean, and in a variance.
MEAN_ROUNDING, VARIANCE_ROUNDING = 1e-12, 1e-9
# Row weights enter the variance but not the mean, and seldom set them further apart than this.
WEIGHTED_SLACK = 0.5
PERIODS = {
    "year": SECONDS_PER_YEAR,
    "month": SECONDS_PER_YEAR / 12,
    "day": 86_400,
    "hour": 3_600,
    "minute": 60,
    "second": 1,
}
# The dates of one calendar year span a little less than a year, and its months only 11 months.
NEARLY_A_PERIOD = 0.9


@dataclass(frozen=True)
class Step:
    """`size` is in the units of the column's term, and `label` in the reader's."""

    size: float
    label: str


def date_step(coding: DateCoding) -> Step:
    """Return a year, or the longest period that the dates span."""
    span = coding.high - coding.low
    spanned = (name for name, seconds in PERIODS.items() if span >= NEARLY_A_PERIOD * seconds)
    name = next(spanned, "year")
    return Step(PERIODS[name] / SECONDS_PER_YEAR, name)


def numeric_step(model: TableModel, coding: NumericCoding) -> Step:
    """Return a power of ten near the column's spread, but 1 for a small count or a 0/1 flag."""
    deviation = model.scales[model.coding.slices[coding.name].start]
    count = model.rows_used - coding.missing_rows
    size = 1.0
    if deviation > 0 and count > 1:
        # The gaps were filled with the mean, and so added nothing to the sum of squares.
        variance = deviation**2 * model.rows_used / count
        spread = _spread_without_wild_value(coding, count, variance) or math.sqrt(variance)
        size = 10.0 ** math.floor(math.log10(spread))
        if size < 1 and _may_be_whole(coding, count, variance, model.weight is not None):
            size = 1.0
    return Step(size, f"{number(size)} {coding.unit or ''}".strip())


def _spread_without_wild_value(coding: NumericCoding, count: int, variance: float) -> float | None:
    """Return the spread of the other values, if one end holds nearly all the variance."""
    near, far = sorted((coding.low, coding.high), key=lambda end: abs(end - coding.fill))
    if (far - coding.fill) ** 2 < WILD_SHARE * variance * (count - 1):
        return None
    # Their variance is lost in the subtraction, but their mean is not. As a rule it lies some two
    # standard deviations from their end.
    mean_of_others = coding.fill - (far - coding.fill) / (count - 1)
    reach = abs(mean_of_others - near)
    return reach / 2 if reach > MEAN_ROUNDING * abs(coding.fill) else None


def _may_be_whole(coding: NumericCoding, count: int, variance: float, weighted: bool) -> bool:
    """Tell whether whole numbers could have these ends, this mean and this variance.

    Their sum and their sum of squares are whole. And if their mean has the fraction f, their
    variance is at least f (1 - f), which a column from 0 to 1 reaches only if it is a flag.
    """
    mean, fraction = coding.fill, coding.fill % 1
    least = fraction * (1 - fraction) * (WEIGHTED_SLACK if weighted else 1 - VARIANCE_ROUNDING)
    return (
        coding.low % 1 == coding.high % 1 == 0
        and _is_whole(count * mean, MEAN_ROUNDING)
        and (weighted or _is_whole(count * (variance + mean**2), VARIANCE_ROUNDING))
        and variance >= least - MEAN_ROUNDING * abs(mean)
    )


def _is_whole(value: float, rounding: float) -> bool:
    return math.isclose(value, round(value), rel_tol=rounding, abs_tol=rounding)
