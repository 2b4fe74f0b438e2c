import datetime
import zipfile

import numpy as np
import openpyxl
import pytest

from riata._tables.messages import DataError
from riata._tables.read import excel_formulas
from riata._tables.read.source import open_source
from tests.tables.making import Read, cells_of, with_column


@pytest.fixture
def book(tmp_path):
    """Save rows with openpyxl, then make replacements in the XML that it wrote."""

    def write(rows, merged=(), replace=(), prepare=None):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        for cells in merged:
            workbook.active.merge_cells(cells)
        if prepare:
            prepare(workbook)
        workbook.save(draft := tmp_path / "draft.xlsx")
        path = tmp_path / "book.xlsx"
        with zipfile.ZipFile(draft) as old, zipfile.ZipFile(path, "w") as new:
            for part in old.namelist():
                xml = old.read(part).decode().replace(" />", "/>").replace("<v></v>", "<v/>")
                for before, after in replace:
                    xml = xml.replace(before, after)
                new.writestr(part, xml)
        return path

    return write


def said(path):
    return " ".join(note.message for note in open_source(path).notes)


AREAS = range(1250, 4000, 100)


def test_text_with_thousands_is_read_as_in_a_csv_and_numbers_are_untouched(book):
    rows = [[f"{area / 1000:.3f}", area / 1000 + 0.001, 2 * area] for area in AREAS]
    path = book([["area", "rate", "price"], *rows])
    read = Read(path, options={"decimal": ","})
    assert read.term("area").tolist() == list(AREAS)
    assert read.term("rate").tolist() == pytest.approx([row[1] for row in rows])
    assert "--decimal" in Read(path).notes("decimal")["area"]


def test_a_number_among_text_cells_keeps_its_decimals(book):
    path = book([["area", "price"], ["1.250", 1], [1.125, 5], ["2,5", 2], ["3,25", 4], [7, 3]])
    assert Read(path, options={"decimal": ","}).term("area").tolist() == [1250, 1.125, 2.5, 3.25, 7]


def test_a_merged_cell_fills_its_range_and_titles_and_totals_stay_apart(book):
    path = book(
        [
            [None, "Sales"],
            [None, "region", "size", None, "price"],
            [None, None, "x", "z"],
            *([None, "East", 1, 2, 10], [None, None, 3, None, 20], [None, None, 5, 6, 30]),
            *([None, "West", 7, 8, 40], [None, None, 9, 1, None]),
            [None, "Total", None, None, 140],
        ],
        merged=["B1:E1", "B2:B3", "C2:D2", "E2:E3", "B4:B6", "C5:D5", "B7:B8", "E7:E8", "B9:D9"],
    )
    assert cells_of(path).to_dict(as_series=False) == {
        "region": ["East"] * 3 + ["West"] * 2,
        "x": [1, 3, 5, 7, 9],
        "z": [2, 3, 6, 8, 1],
        "price": [10, 20, 30, 40, 40],
    }
    assert "merged" in said(path)


def test_a_merged_heading_among_the_rows_does_not_spread(book):
    path = book([["town", "x", "y"], ["a", 1, 2], ["South"], ["b", 3, 4]], merged=["A3:C3"])
    assert cells_of(path)["y"].to_list() == [2, None, 4]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state, book):
    def add_visible_sheet(workbook):
        workbook.active.sheet_state = state
        workbook.active = shown = workbook.create_sheet("shown")
        for row in [["x", "y"], [1, 3], [2, 6]]:
            shown.append(row)

    path = book([["x", "y"], [1, 1], [2, 2]], prepare=add_visible_sheet)
    assert cells_of(path)["y"].to_list() == [3, 6]
    assert cells_of(path, sheet="Sheet")["y"].to_list() == [1, 2]


@pytest.mark.parametrize(
    "error", ["#SPILL!", "#CALC!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#GETTING_DATA"]
)
def test_an_error_is_a_missing_cell(error, book):
    path = book([["x", "y"], [1, 2], ["#N/A", 3], [4, 5]], replace=[("#N/A", error)])
    assert cells_of(path)["x"].to_list() == [1, None, 4]


FORMULAS = [["x", "double", "price"], *([i % 7, f"=A{i}*2", i * i] for i in range(2, 30))]


@pytest.mark.parametrize("value", ["<v/>", "", "<v>0</v>"])
def test_a_column_of_unsaved_formulas_asks_to_open_and_save(value, book, monkeypatch):
    monkeypatch.setattr(excel_formulas, "_BLOCK_BYTES", 100)
    path = book(FORMULAS, replace=[("<v/>", value)])
    for target in ("price", "double"):
        with pytest.raises(DataError, match=r'"double" have no saved values\. Open .* and save'):
            Read(path, target)
    assert "28 formulas" in said(path)
    assert Read(path, exclude=("double",)).coding.terms == ("x",)


def test_one_unsaved_formula_is_missing_with_a_note(book):
    path = book([["x", "y"], [1, 2], ["=1+1", 3], [4, 5]])
    assert cells_of(path)["x"].to_list() == [1, None, 4]
    assert "1 formula with no saved value" in said(path)


def test_saved_values_of_formulas_are_read_even_if_zero_or_empty(book):
    saved = [("1+1</f><v/>", "1+1</f><v>2</v>"), ("1-1</f><v/>", "1-1</f><v>0</v>")]
    empty = ('<c r="A4">', '<c r="A4" t="str">')
    path = book([["x", "y"], ["=1+1", 2], ["=1-1", 3], ['=""', 5]], replace=[*saved, empty])
    assert cells_of(path)["x"].to_list() == [2, 0, None]
    assert not said(path)


def test_durations_and_times_arrive_as_a_database_spells_them(book):
    took = [datetime.timedelta(seconds=s) for s in (10_500, 108_005, -7_200, 1.5)]
    path = book([["took", "y"], *([each, 1] for each in [*took, datetime.time(6, 30)])])
    expected = ["02:55:00", "30:00:05", "-02:00:00", "00:00:01.500", "06:30:00"]
    assert cells_of(path)["took"].to_list() == expected


def test_a_number_and_its_text_are_one_level_spelled_as_the_sheet_does(book):
    cells = [1.125, "1.125", "1,125", "n/k"] * 5
    read = Read(book([["v", "price"], *([cell, i] for i, cell in enumerate(cells))]))
    assert read.column("v").levels == ("1,125", "1.125", "n/k")
    assert read.term("v=1.125").tolist() == [1, 1, 0, 0] * 5


def test_recurring_times_of_day_can_order_the_folds(book):
    rows = [[datetime.time(8 + i % 5), i] for i in range(40)]
    read = Read(book([["at", "price"], *rows]), time="at")
    assert read.learned.times[0].tolist() == [480, 540, 600, 660, 720]


@pytest.mark.parametrize(
    ("cells", "warns"), [([0.4], True), ([0, 0.07], True), ([0.4, 30], False), ([0.9], False)]
)
def test_fractions_that_may_be_shown_as_percentages_get_a_warning(cells, warns, book):
    read = with_column([0, 33, 7, 50, 4, 21], "rate")
    X, warned = read.predict(book([["rate", "z"], *([cell, 0] for cell in cells)]))
    assert (X[:, 0].tolist(), ("units", "rate") in warned) == (cells, warns)


def test_dates_with_and_without_a_time_are_one_column(book):
    first = datetime.datetime(2020, 1, 1)
    rows = [[first + datetime.timedelta(hours=36 * i), i % 5] for i in range(30)]
    trend = Read(book([["sold", "price"], *rows])).term("sold:trend")
    np.testing.assert_allclose(trend * 365.25, 1.5 * np.arange(30), atol=1e-9)


def test_header_row_counts_as_the_sheet_does(book):
    path = book([[], [], ["a", "b", "c"], ["x", "z", "y"], [1, 2, 3], [4, 5, 6]])
    with pytest.raises(DataError, match="--header-row 4"):
        Read(path, "y")
    assert cells_of(path, header_row=4).to_dicts()[0] == {"x": 1, "z": 2, "y": 3}
    for row in (2, 7):
        with pytest.raises(DataError, match=f"nothing in row {row}"):
            cells_of(path, header_row=row)


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_an_ods_workbook_is_read_though_it_gives_no_merged_ranges(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in (["town", "kind"], ["Oslo", "flat"], ["Bergen", "house"])
    )
    with zipfile.ZipFile(path := tmp_path / "homes.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Homes">{rows}</table:table>')
    assert cells_of(path).rows() == [("Oslo", "flat"), ("Bergen", "house")]
