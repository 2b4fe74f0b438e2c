import numpy as np
import polars as pl
import pytest

from riata._tables.encode.new_rows import open_for_prediction
from riata._tables.messages import DataError
from tests.tables.making import Read, as_csv, houses, with_column

FRAME = houses()


@pytest.fixture(scope="module")
def fitted():
    return Read(FRAME)


def test_columns_match_in_any_order_and_case_without_the_target(fitted, save):
    frame = FRAME.select("rate", "rooms", "area", "town", "sold", extra=1).rename(str.upper)
    X, notes = fitted.predict(save(as_csv(frame)))
    np.testing.assert_array_equal(X, fitted.X)
    assert not notes


def test_every_missing_column_is_named(fitted):
    with pytest.raises(DataError, match=r'no column "town".*also needs "rate"'):
        fitted.predict(FRAME.drop("town", "rate"))


def test_one_row_is_read_by_the_stored_meaning(save):
    read = with_column(["007", "A12", "NA", "1.5"] * 3)
    level = read.coding.terms.index("x=007")
    for data in (save("z,x\n0,007\n"), pl.DataFrame({"x": [7], "z": [0]})):
        X, notes = read.predict(data)
        assert (np.flatnonzero(X).tolist(), notes) == ([level], {})


@pytest.mark.parametrize(("cell", "warns"), [("$120", False), ("120", False), ("€120", True)])
def test_another_currency_than_in_training_is_reported(cell, warns):
    read = with_column([f"${price}" for price in range(100, 140, 3)])
    X, notes = read.predict(pl.DataFrame({"x": [cell], "z": [0]}))
    assert X[0, 0] == 120
    assert set(notes) == ({("units", "x")} if warns else set())


def test_surprises_are_reported_and_every_row_is_kept(fitted, save):
    text = (
        "sold,town,area,rooms,rate\n2021-01-01,Paris,90000,,1\nsoon,,big,2,?\n,,,,\n"
        "2060-01-01, zürich,900,2,1\n"
    )
    X, notes = fitted.predict(save(text))
    assert set(notes) == {
        *(("unseen", "town"), ("range", "area"), ("range", "sold")),
        *(("unreadable", "sold"), ("unreadable", "area")),
        *(("missing", name) for name in ("sold", "town", "area", "rate")),
    }
    assert '"Paris"' in notes["unseen", "town"]
    assert X[:, fitted.coding.slices["town"]].sum(axis=1).tolist() == [0, 0, 0, 1]
    assert X[1, fitted.coding.terms.index("area")] == pytest.approx(FRAME["area"].mean())


@pytest.mark.parametrize(
    ("row", "area", "rate"),
    [("1.200;1,250", 1200, 1.25), ("1,200;1.250", 1200, 1.25), ("1200;1,250", 1200, 1.25)],
)
def test_one_row_with_ambiguous_numbers_takes_the_reading_in_range(row, area, rate, fitted, save):
    X, _ = fitted.predict(save(f"sold;town;rooms;area;rate\n2021-01-01;None;2;{row}\n"))
    assert [X[0, fitted.coding.terms.index(name)] for name in ("area", "rate")] == [area, rate]


def test_the_stored_date_order_holds_unless_the_new_file_shows_another():
    read = with_column(["13/04/2020", "05/03/2020", "01/06/2020"] * 3)
    april = read.coding.terms.index("x:month=4")
    X, notes = read.predict(pl.DataFrame({"x": ["03/04/2020"], "z": [0]}))
    assert (X[0, april], notes) == (1, {})
    X, _ = read.predict(pl.DataFrame({"x": ["04/03/2020", "04/13/2020"], "z": [0, 0]}))
    assert X[:, april].tolist() == [1, 1]


def test_an_ambiguous_date_is_reported_when_training_gave_no_order(fitted):
    _, notes = fitted.predict(FRAME.head(1).with_columns(sold=pl.lit("03/04/2021")))
    assert ("date-order", "sold") in notes


def test_a_unit_other_than_the_stored_one_is_unreadable():
    read = with_column([f"{i % 30 + 40} kg" for i in range(40)])
    X, notes = read.predict(pl.DataFrame({"x": ["50", "51 KG", "52 lb"], "z": [0, 0, 0]}))
    assert X[:2, 0].tolist() == [50, 51]
    assert '"52 lb"' in notes["unreadable", "x"]


def test_a_file_with_no_header_is_read_so_again_but_never_shifted(save):
    read = Read(save("1 5 2\n3 7 1\n2 4 8\n"), "column_1", {"no_header": True})
    assert read.predict(save("0 6 3\n"))[0].tolist() == [[6, 3]]
    assert read.predict(save("column_3,column_2\n3,6\n"))[0].tolist() == [[6, 3]]
    with pytest.raises(DataError, match="2 columns and no header"):
        read.predict(save("6 3\n"))


def test_an_empty_line_of_a_single_column_is_a_row(save):
    read = Read(pl.DataFrame({"x": [1.5, 2.5], "price": [1, 2]}))
    assert read.predict(save("x\n1\n\n3\n\n"))[0].tolist() == [[1], [2], [3]]


def test_the_design_has_the_terms_of_just_the_needed_columns(fitted):
    rows = open_for_prediction(FRAME.select("town", "area"), fitted.coding, needed={"area", "town"})
    (X,) = [batch.X for batch in rows.batches([])]
    assert {term.partition("=")[0] for term in rows.coding.terms} == {"area", "town"}
    np.testing.assert_array_equal(X.T, [fitted.term(term) for term in rows.coding.terms])


def test_names_match_across_spacing_but_one_column_never_stands_for_two():
    frame = FRAME.select("price", pl.col("area").alias("Lot Area"), T="rate", t="rooms")
    read = Read(frame)
    np.testing.assert_array_equal(read.predict(frame.rename({"Lot Area": "lot_area"}))[0], read.X)
    with pytest.raises(DataError, match='no column "t"'):
        read.predict(frame.drop("t"))


def test_dates_that_became_day_counts_in_a_spreadsheet_are_still_dates(fitted, save):
    # A spreadsheet's day 43831 is 1 January 2020.
    counted = FRAME.with_columns((pl.col("sold") - pl.date(2020, 1, 1)).dt.total_days() + 43831)
    for data in (counted, save(as_csv(counted))):
        X, notes = fitted.predict(data)
        np.testing.assert_array_equal(X, fitted.X)
        assert list(notes) == [("day-count", "sold")]


def test_booleans_stand_for_levels_that_are_yes_and_no():
    rows = pl.DataFrame({"x": [True, False], "z": 0.0})
    X, notes = with_column(["Yes", "No"] * 6).predict(rows)
    assert (X[:, 0].tolist(), notes) == ([1, 0], {})


def test_empty_rows_at_the_end_never_vanish_in_silence(save):
    X, notes = with_column(["a", "b"] * 6).predict(save("x,z\nb,0\n,\n,\n\n"))
    assert X.tolist() == [[1, 0]]
    assert "Skipped 2 empty rows" in notes["layout", None]
