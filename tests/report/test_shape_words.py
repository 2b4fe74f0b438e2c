"""The words for a curve or a cycle, given its true values."""

import numpy as np
import pytest

from riata._report.shapes.curve_words import curve_words, cycle_words
from riata._report.shapes.spread import ColumnSpread
from riata._tables.codings import DateCoding, NumericCoding

EVEN = np.linspace(20, 90, 101)


def spread_of(quantiles):
    return ColumnSpread(NumericCoding("x", 0.0, quantiles[0], quantiles[-1]), quantiles)


def words_of(curve, spread=None):
    spread = spread or spread_of(EVEN)
    points = np.unique(spread.bulk)
    return curve_words(spread, points, curve(points))


def through(*corners):
    return lambda x: np.interp(x, *zip(*corners, strict=True))


HILL = through((20, 0), (45, 10), (60, 10), (90, 2))


@pytest.mark.parametrize(
    ("curve", "words"),
    [
        (HILL, "rises to 45, flat to 60, then falls"),
        (lambda x: abs(x - 50) + np.sin(3 * x), "falls to 50, then rises"),
        (through((20, 5), (70, 5), (90, 0)), "flat to 70, then falls"),
        (through((20, 5), (50, 0), (90, 9)), "falls to 50, then rises"),
        (through((20, 0), (49, 0), (50, 1), (90, 1)), "flat to 50, rises to 50, then flat"),
        (through((20, 9), (46, 0.1), (50, 0), (54, 0.1), (90, 9)), "falls to 50, then rises"),
        (lambda x: -x, "falls"),
        (lambda x: 0 * x, "flat"),
        (lambda x: x + 15 * np.sin(x / 2), "rises overall, unevenly"),
        (lambda x: np.cos((x - 50) / 2) * (1 - abs(x - 50) / 99), "jagged, highest near 50"),
    ],
)
def test_a_curve_is_said_by_its_corners(curve, words):
    assert words_of(curve) == words


def test_what_a_curve_does_at_a_wild_value_is_not_said():
    for count in (101, 9):
        spread = spread_of(np.append(np.linspace(20, 90, count - 1), 1e6))
        assert words_of(through((20, 0), (90, 1), (1e6, -50)), spread) == "rises"


def test_a_year_has_no_comma():
    spread = spread_of(np.linspace(1990, 2020, 101))
    assert words_of(lambda x: abs(x - 2005), spread) == "falls to 2005, then rises"


def test_a_date_is_said_as_a_date():
    start = float(np.datetime64("2020-01-15", "s").astype(int))
    spread = ColumnSpread(
        DateCoding("day", start, start, start + 1e8, (), ()), np.linspace(0, 3, 101)
    )
    assert words_of(through((0, 0), (1.5, 1), (3, 1)), spread) == "rises to Jul 2021, then flat"


def test_a_run_of_hours_may_pass_midnight():
    values = np.full(24, 0.5)
    values[[7, 8, 9, 17]], values[[22, 23, 0, 1]] = 1, 0
    assert cycle_words("hour", range(24), values) == "high 7-9h and 17h, low 22-1h"


def test_a_weekend_is_said_by_its_days():
    values = np.array([0, 0, 0.1, 0, 0, 1, 0.9])
    assert cycle_words("weekday", range(1, 8), values) == "high Sat-Sun, low Mon-Fri"
