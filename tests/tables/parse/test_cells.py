from datetime import UTC, datetime

import polars as pl
import pytest

from riata._tables.learn.bare_numbers import BareNumbers
from riata._tables.learn.cell_counts import CellCounts, count_text
from riata._tables.parse.cells import read_cells
from riata._tables.parse.dates import read_dates
from riata._tables.parse.numbers import read_numbers

NUMBERS = {
    **{"3.7": 3.7, " 12 ": 12, "+4": 4, "1e-3": 0.001, ".5": 0.5, "3504.": 3504, "2,6": 2.6},
    **{"1,234.5": 1234.5, "1.234,5": 1234.5, "1 234,5": 1234.5, "1\u202f234": 1234},
    **{"1'234.50": 1234.5, "1,234,567": 1234567, "1.234.567": 1234567, "12,34,567": 1234567},
    **{"$12.50": 12.5, "-$5": -5, "$-5": -5, "12,50 €": 12.5, "R$ 7": 7, "USD 9": 9, "¥300": 300},
    **{"12%": 0.12, "-7,5 %": -0.075, "(300)": -300, "($1,200.00)": -1200, "$ (4.5)": -4.5},
    **{"300-": -300, "−2.5": -2.5, "１２．５": 12.5, "1,5E+03": 1500, "0,125": 0.125},
    **{"40 kg": 40, "85m²": 85, "21.5 °C": 21.5, "3 years": 3, "1200元": 1200},
    **{" $ -   ": 0, "- €": 0, "$    12.50 ": 12.5, "5 m": 5, "12\r": 12},
}
NOT_NUMBERS = [
    *("", "?", "NaN", "inf", "#DIV/0!", "1-2", "1/2", "12k", "1.2M", "3万", "1,2,3", "1.2.3"),
    *("(5", "about 5", "<5", "5+", "18:00", "2020-01-02", "10²", "1 2", "A1"),
    *("£1.2m", "USD 3 mm", "-", "$", "--"),
]
DATES = {
    "2020-03-04": (2020, 3, 4),
    "2020-03-04T05:06:07.890Z": (2020, 3, 4, 5, 6, 7),
    "2020-03-04 05:06:07+02:00": (2020, 3, 4, 5, 6, 7),
    "2020-03-04 05:06": (2020, 3, 4, 5, 6),
    "0001-01-01T00:00:00+00:00": (1, 1, 1),
    "2020/3/4": (2020, 3, 4),
    "2020年3月4日": (2020, 3, 4),
    "20141013T000000": (2014, 10, 13),
    "2020-03": (2020, 3, 1),
    "03/2020": (2020, 3, 1),
    "31/01/2024": (2024, 1, 31),
    "1/31/2024 1:05 PM": (2024, 1, 31, 13, 5),
    "1/31/24 12:05 AM": (2024, 1, 31, 0, 5),
    "31.01.1999": (1999, 1, 31),
    "31.01.99": (1999, 1, 31),
    "4 Mar 2020": (2020, 3, 4),
    "04-MAR-20": (2020, 3, 4),
    "Wednesday, March 4th, 2020": (2020, 3, 4),
    "Sept 2020": (2020, 9, 1),
    "Jan-20": (2020, 1, 1),
    "Sept '98": (1998, 9, 1),
    "MAR20": (2020, 3, 1),
    "2020 Mar": (2020, 3, 1),
    "2020M11": (2020, 11, 1),
    "2020Q2": (2020, 4, 1),
    "Q4 2020": (2020, 10, 1),
    "14Jan2020:05:06:07": (2020, 1, 14, 5, 6, 7),
    "14JAN20:05:06:07.250": (2020, 1, 14, 5, 6, 7),
    "10/Oct/2000:13:55:36 -0700": (2000, 10, 10, 13, 55, 36),
    " 1901-12-31 ": (1901, 12, 31),
}


@pytest.mark.parametrize("mark", [",", "."])
@pytest.mark.parametrize("gap", [" ", "\u00a0", "\u202f", "'"])
def test_three_decimals_after_spaced_thousands_are_decimals(gap, mark):
    read = read_numbers(pl.Series([f"1{gap}925{mark}571", f"-2{gap}041{gap}925{mark}571 €"]))
    assert read["value"].to_list() == [1925.571, -2041925.571]
    assert read["style"].to_list() == [mark, mark]
    assert read["other"].is_null().all()


def test_numbers_are_read_as_people_write_them():
    read = read_numbers(pl.Series(list(NUMBERS)))
    assert dict(zip(NUMBERS, read["value"], strict=True)) == pytest.approx(NUMBERS, rel=1e-15)
    assert read["other"].count() == 0


def test_other_text_is_no_number():
    read = read_numbers(pl.Series(NOT_NUMBERS))
    assert pl.Series(NOT_NUMBERS).filter(read["value"].is_not_null()).to_list() == []


def test_one_mark_before_three_digits_has_two_readings():
    read = read_numbers(pl.Series(["1,234", "-12.500", "$1,200", "(1.001)"]))
    assert read.select("value", "other").rows() == [
        (1.234, 1234),
        (-12.5, -12500),
        (1.2, 1200),
        (-1.001, -1001),
    ]


def test_dates_are_read_as_people_write_them():
    read = read_dates(pl.Series(list(DATES)))
    expected = {text: datetime(*parts, tzinfo=UTC).timestamp() for text, parts in DATES.items()}
    assert dict(zip(DATES, read["value"], strict=True)) == expected


def test_impossible_dates_and_look_alikes_are_no_dates():
    cells = ["2021-02-29", "13/13/2020", "1.2.3", "May", "Marble 20", "2020-01-01 25:00", "1-2"]
    cells += ["2020Q5", "2020M13", "2020m2", "Q1", "Jan-5", "30Feb2020:00:00:00"]
    assert read_dates(pl.Series(cells))["value"].count() == 0


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize("missing", [(), ("-200", "1500", "about 5")])
def test_the_quick_count_of_bare_numbers_equals_the_general_one(decimal, missing):
    def general(cells):
        read = read_cells(cells, missing, decimal).with_columns(column=0, count=1)
        return count_text(read).get(0, CellCounts())

    marked = ["1.500", "1,500", "-12.250", "0.125", "1234.500", "1.5", "-200", "-200,0", "7", None]
    cells = pl.Series([*marked, *NUMBERS, *NOT_NUMBERS, *DATES])
    bare = BareNumbers.of([cells.reverse().shift(9), cells], decimal, missing)
    quick, rest = bare.counts[1], cells.filter(bare.are_other[1])
    assert quick.forms
    found, expected = quick + general(rest), general(cells)
    assert found.forms.keys() == expected.forms.keys()
    for form, summary in expected.forms.items():
        assert vars(found.forms[form]) == vars(summary) | {"total": pytest.approx(summary.total)}
    assert vars(found) | {"forms": None} == vars(expected) | {"forms": None}
