"""Models of format 1 hold cells as release 0.1.0 spelled them, which these tests write out."""

from datetime import date, datetime, time, timedelta

import openpyxl
import polars as pl
import pytest

from riata._tables.codings import CategoricalCoding, DateCoding
from riata._tables.parse.levels import read_levels
from riata._tables.parse.values import read_values
from tests.tables.making import Read, cells_of

AS_DATES = {
    "1899-12-31 08:00:00": time(8),
    "1899-12-31 00:00:01.700": timedelta(seconds=1.7),
    "1899-12-30 23:00:00": timedelta(hours=-1),
    "1900-01-01 17:00:00": timedelta(hours=41),
    "1900-03-01 02:00:00": timedelta(days=61, hours=2),
    "1901-02-03 00:00:00": timedelta(days=400),
}
FROM_1904 = {"1904-01-01 08:00:00": time(8), "1904-03-02 02:00:00": timedelta(days=61, hours=2)}
AMONG_DATES = {"1899-12-31 00:00:00": time(0), "2020-01-01 00:00:00": date(2020, 1, 1)}
AS_ISO = {
    "2020-01-01": date(2020, 1, 1),
    "2020-01-01T08:00:00": datetime(2020, 1, 1, 8),
    "PT08H30M00S": time(8, 30),
}
NUMBERS = {"100000000000000000": 1e17, "300000000000000000000": 3e20, "0.0000001": 1e-7}
AMONG_TEXT = {"1.1250": "1.125", "1,125": "1,125", "2.3750": 2.375}


def sheet(folder, cells, prepare=None):
    workbook = openpyxl.Workbook()
    for row in [["v", "price"], *([cell, i] for i, cell in enumerate(cells))]:
        workbook.active.append(row)
    if prepare:
        prepare(workbook)
    workbook.save(path := folder / "book.xlsx")
    return path


def positions(path, levels):
    coding = CategoricalCoding("v", tuple(levels), (1,) * len(levels))
    return read_levels(cells_of(path), [coding], ())[0].tolist()


@pytest.mark.parametrize("old", [AS_DATES, FROM_1904, AS_ISO, NUMBERS, AMONG_TEXT])
def test_a_workbooks_cells_find_their_old_levels(old, tmp_path):
    assert positions(sheet(tmp_path, old.values()), old) == list(range(len(old)))


@pytest.mark.parametrize("old", [AS_DATES, FROM_1904, AMONG_DATES])
def test_a_workbooks_times_are_the_dates_that_they_were(old, tmp_path):
    epoch = datetime(1970, 1, 1)
    seconds = [(datetime.fromisoformat(text) - epoch) // timedelta(seconds=1) for text in old]
    coding = DateCoding("v", seconds[0], min(seconds), max(seconds), (12,), (1,))
    assert read_values(cells_of(sheet(tmp_path, old.values())), [coding], ())[0].tolist() == seconds


@pytest.mark.parametrize(("zone", "offset"), [(None, ""), ("UTC", "+00:00")])
def test_nanoseconds_find_their_old_levels(zone, offset, tmp_path):
    times = pl.Series([0, 1_123_456_789] * 5).cast(pl.Datetime("ns", zone))
    pl.DataFrame({"v": times, "price": range(10)}).write_parquet(path := tmp_path / "a.parquet")
    old = [f"1970-01-01 00:00:{second}{offset}" for second in ("00.000000000", "01.123456789")]
    assert positions(path, old) == [0, 1] * 5
    assert Read(path, categorical=("v",)).coding.needs_format_2
    assert not Read(path).coding.needs_format_2


def hide_a_first_sheet(workbook):
    workbook.create_sheet("old", 0).sheet_state = "hidden"
    workbook.active = 1


@pytest.mark.parametrize(
    ("cells", "prepare", "needs_it"),
    [
        ([time(8), time(14)], None, True),
        (["1.250", "2.500"], None, True),
        (["a", "b"], lambda workbook: workbook.active.merge_cells("A2:A4"), True),
        ([1, 2], hide_a_first_sheet, True),
        (["08:00:00", "14:00:00"], None, False),
        ([1.125, 2.5], None, False),
        ([date(2020, 1, 1), date(2020, 5, 1)], None, False),
    ],
)
def test_format_2_is_needed_where_a_sheet_was_read_otherwise(cells, prepare, needs_it, tmp_path):
    assert Read(sheet(tmp_path, cells * 9, prepare)).coding.needs_format_2 == needs_it


def test_format_2_is_needed_for_an_encoding_that_was_not_found(save):
    rows = [f"{city},{i}" for i, city in enumerate(["Москва", "Казань", "Самара"] * 9)]
    path = save("\n".join(["city,price", *rows]).encode("cp1251"))
    assert Read(path).coding.needs_format_2
    assert not Read(path, options={"encoding": "cp1251"}).coding.needs_format_2
