"""Each file of rows to predict is read by its own style, however late that shows."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import riata
from riata._tables.messages import DataError
from riata._tables.read import text_rows
from tests.tables.making import with_column

LATE = 6_000
DAYS = [date(2020, month, day) for month in range(1, 13) for day in (3, 4, 20)]


@pytest.fixture(scope="module")
def dated():
    return with_column(DAYS)


@pytest.fixture(scope="module")
def amounts():
    return with_column(np.linspace(0.5, 9000, 40))


@pytest.fixture(params=[None, 4_000], ids=["one batch", "many batches"])
def any_batches(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(text_rows, "BLOCK_CHARACTERS", request.param)


def text(cells, separator=","):
    return f"x{separator}z\n" + "".join(f'"{cell}"{separator}0\n' for cell in cells)


def design(read, values):
    return read.predict(pl.DataFrame({"x": values, "z": 0}))[0]


def test_files_of_a_folder_differ_in_date_order(dated, save):
    save(text(day.strftime("%d/%m/%Y") for day in DAYS), "new/a.csv")
    save(text([]), "new/b.csv")
    path = save(text(day.strftime("%m/%d/%Y") for day in DAYS), "new/c.csv")
    X, notes = dated.predict(path.parent)
    np.testing.assert_array_equal(X, design(dated, DAYS * 2))
    assert not notes


def test_files_of_a_folder_differ_in_decimal_mark(amounts, save):
    save(text(["5,868", "12.5", "big"]), "new/a.csv")
    path = save(text(["5.868", "12,5", "huge"], ";"), "new/b.csv")
    X, notes = amounts.predict(path.parent)
    assert X[[0, 1, 3, 4], 0].tolist() == [5868, 12.5, 5868, 12.5]
    assert 'in 2 rows ("big", "huge")' in notes["unreadable", "x"]


def test_a_file_that_leaves_its_order_open_is_named_if_others_show_another(save):
    read = with_column([day.strftime("%d/%m/%Y") for day in DAYS])
    save(text(["04/13/2020"]), "new/a.csv")
    X, notes = read.predict(save(text(["04/03/2020"]), "new/b.csv").parent)
    np.testing.assert_array_equal(X, design(read, [date(2020, 4, 13), date(2020, 3, 4)]))
    assert 'b.csv: "x" can be read two ways, and was read day first' in notes["date-order", "x"]


@pytest.mark.usefixtures("any_batches")
class TestLateInALongFile:
    @pytest.mark.parametrize("first", ["03/04/2020", "2020-04-03"])
    def test_date_order(self, first, dated, save):
        X, notes = dated.predict(save(text([first] * LATE + ["03/04/2020", "20/04/2020"])))
        expected = [date(2020, 4, 3)] * (LATE + 1) + [date(2020, 4, 20)]
        np.testing.assert_array_equal(X, design(dated, expected))
        assert not notes

    @pytest.mark.parametrize("first", ["5.868", "5868"])
    def test_decimal_mark(self, first, amounts, save):
        X, notes = amounts.predict(save(text([first] * LATE + ["5.868", "12,5"])))
        assert (X[:, 0].tolist(), notes) == ([5868] * (LATE + 1) + [12.5], {})

    @pytest.mark.parametrize("first", ["20/04/2020", "04/20/2020"])
    def test_change_of_date_order(self, first, dated, save):
        _, notes = dated.predict(save(text([first] * LATE + ["20/04/2020", "04/20/2020"])))
        assert "mixes day-first and month-first" in notes["date-order", "x"]

    def test_change_of_decimal_mark(self, amounts, save):
        with pytest.raises(DataError, match="both decimal points and decimal commas"):
            amounts.predict(save(text(["12.5"] * LATE + ["12,5", "5,868"])))

    @pytest.mark.parametrize(("cell", "said"), [("40%", "read as 0.4"), ("€40", '"€"')])
    def test_sign_that_training_lacked(self, cell, said, amounts, save):
        _, notes = amounts.predict(save(text(["40"] * LATE + [cell])))
        assert said in notes["units", "x"]


def test_one_wild_cell_does_not_hide_which_reading_is_in_range(save):
    read = with_column(np.linspace(2000.5, 9000, 40))
    X, _ = read.predict(save(text(["5.868"] * 200 + ["99.000"])))
    assert X[[0, -1], 0].tolist() == [5868, 99_000]


def test_a_percent_sign_that_training_lacked_is_reported():
    X, notes = with_column([0, 7, 33, 49] * 5).predict(pl.DataFrame({"x": ["40%"], "z": 0}))
    assert X[0, 0] == 0.4
    assert "ran from 0 to 49" in notes["units", "x"]


@pytest.mark.parametrize(
    ("cell", "warns"), [("40%", False), ("0.4", False), (0.4, False), ("40", True), (3, True)]
)
def test_a_percentage_that_lost_its_sign_is_reported(cell, warns):
    read = with_column([f"{rate}%" for rate in range(0, 300, 10)])
    _, notes = read.predict(pl.DataFrame({"x": [cell], "z": 0}))
    assert list(notes) == ([("units", "x")] if warns else [])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("code", ["12/31/9999", "x=12/31/9999"])
def test_a_code_for_missing_shows_no_style_and_gives_no_warning(code, save):
    cells = [day.strftime("%d/%m/%Y") for day in DAYS]
    model = riata.fit(
        {"x": [*cells, None], "y": np.arange(37.0) % 5}, "y", missing=code, alpha=1e-3
    )
    found = model.predict(save(text(["03/04/2020", "12/31/9999"])))
    np.testing.assert_array_equal(found, model.predict({"x": [date(2020, 4, 3), None]}))


def test_odd_cells_among_lengths_of_time_are_reported():
    read = with_column([f"{k}:30:00" for k in range(1, 30)], missing=("0:00:00",))
    cells = ["2h 30m", "150", "ages", "0 min", "900:00:00"]
    X, notes = read.predict(pl.DataFrame({"x": cells, "z": 0}))
    assert X[:2, 0].tolist() == [150, 150]
    assert '1 row ("150"), read as minutes' in notes["minutes", "x"]
    assert 'a length of time such as 2:55:00 in 1 row ("ages")' in notes["unreadable", "x"]
    assert "90 to 1770 minutes" in notes["range", "x"]


def test_a_cell_in_a_second_unit_is_reported_with_the_first():
    read = with_column([f"{10 + k / 10} kmpl" for k in range(200)] + ["17.3 km/kg"])
    _, notes = read.predict(pl.DataFrame({"x": ["17.3 km/kg"], "z": 0}))
    assert 'a number in "kmpl" in 1 row ("17.3 km/kg")' in notes["unreadable", "x"]
