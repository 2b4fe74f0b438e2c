import numpy as np
import polars as pl
import pytest

from tests.tables.making import Read, houses, with_column

FRAME = houses(300)
PRICE = pl.col("price")


def test_a_clean_table_raises_no_alarm():
    assert {note.kind for note in Read(FRAME).learned.notes} == {"missing"}


@pytest.mark.parametrize(
    "leak",
    [
        PRICE * 0.03 + pl.col("rate"),
        PRICE.rank("ordinal", descending=True),
        (PRICE / 2e4).exp(),
        pl.format("band {}", PRICE // 100_000),
    ],
    ids=["fee", "rank", "monotone", "band"],
)
def test_a_column_made_from_the_target_is_a_leak(leak):
    notes = Read(FRAME.with_columns(leak=leak)).notes("leakage")
    assert list(notes) == ["leak"]
    assert "--exclude" in notes["leak"]


def test_an_exact_formula_names_its_columns():
    read = Read(FRAME.with_columns(each=PRICE / pl.col("area")))
    assert 'product of "area", "each".' in read.notes("leakage")[None]


@pytest.mark.parametrize(("code", "rows"), [(-200, 9), (-1, 9), (9999, 1), (-999, 1)])
def test_a_sentinel_is_noted_until_its_flag_is_given(code, rows):
    cells = [*range(100, 160), *[code] * rows]
    assert f"--missing x={code}." in with_column(cells).notes("sentinel")["x"]
    assert not with_column(cells, missing=(str(code),)).notes("sentinel")


def test_round_extremes_among_their_neighbours_are_no_sentinels():
    for cells in (range(-200, 200, 10), range(-1, 40), range(50, 100), [-1, 0, 1]):
        assert not with_column(list(cells) * 3).notes("sentinel")


def test_copies_are_counted_even_under_different_row_numbers():
    frame = pl.concat([FRAME, FRAME.head(7)]).with_row_index("id")
    assert Read(frame).notes("duplicates")[None].startswith("7 rows repeat")


def test_a_capped_target_and_an_unlabelled_total_are_noted():
    assert "price" in Read(FRAME.with_columns(PRICE.clip(None, 300_000))).notes("capped")
    total = FRAME.select(PRICE.sum())
    assert "price" in Read(pl.concat([FRAME, total], how="diagonal")).notes("totals")


def test_numbers_that_may_be_dates_are_noted():
    for cells in (np.arange(43_900, 44_000), np.arange(20200301, 20200331)):
        assert "x" in with_column(cells).notes("date")


def real(data_dir, name, target, **more):
    return Read(data_dir / "tables" / name, target, **more)


def test_ames(data_dir):
    read = real(data_dir, "AmesHousing.txt", "SalePrice")
    assert set(read.notes("identifier")) == {"Order", "PID"}
    assert {"Mas Vnr Type=None", "Alley=NA", "MS SubClass=020"} <= set(read.coding.terms)
    assert read.column("Lot Frontage").missing_rows == 490
    assert {note.kind for note in read.learned.notes} == {"identifier", "code", "missing"}


def test_california(data_dir):
    read = real(data_dir, "california_housing.csv", "median_house_value")
    assert "500001" in read.notes("capped")["median_house_value"]
    assert read.term("total_bedrooms:missing").sum() == 207
    assert read.term("ocean_proximity=ISLAND").sum() == 5


def test_hitters(data_dir):
    read = real(data_dir, "Hitters.csv", "Salary")
    assert (read.X.shape, read.learned.rows_dropped) == ((263, 19), 59)
    assert read.coding.kinds["column_1"] == "ignored"


def test_happiness(data_dir):
    notes = real(data_dir, "world-happiness-2017.csv", "Happiness.Score").notes("leakage")
    assert set(notes) == {"Happiness.Rank", "Whisker.high", "Whisker.low", None}
    assert "Dystopia.Residual" in notes[None]


def test_air_quality(data_dir):
    read = real(data_dir, "AirQualityUCI.csv", "C6H6(GT)")
    assert (len(read.notes("sentinel")), len(read.coding.columns)) == (13, 14)
    assert (read.column("Date").order, read.y[0]) == ("dmy", 11.9)
    read = real(data_dir, "AirQualityUCI.csv", "C6H6(GT)", missing=("-200",))
    assert (read.learned.rows_used, read.learned.rows_dropped) == (9357 - 366, 366)


def test_mileage_is_kept_without_its_second_unit(data_dir):
    read = real(data_dir, "cars.csv", "selling_price", features=("Mileage",))
    cells = pl.read_csv(data_dir / "tables" / "cars.csv")["Mileage"]
    assert read.term("Mileage:missing").tolist() == ["kmpl" not in (cell or "") for cell in cells]
    assert '88 cells in "km/kg"' in read.notes("units")["Mileage"]


def test_wine_energy_and_cars(data_dir):
    wine = real(data_dir, "winequality-red.csv", "quality")
    assert wine.notes("duplicates")[None].startswith("240 rows")
    assert real(data_dir, "ENB2012_data.xlsx", "Y1", exclude=("Y2",)).X.shape == (768, 8)
    cars = real(data_dir, "auto-mpg.data", "column_1", options={"no_header": True})
    assert (cars.column("column_4").missing_rows, cars.column("column_9").kind) == (6, "ignored")


@pytest.mark.parametrize("slip", ["2202-05-01", "1920-05-01", "9999-12-31", None])
def test_a_date_far_from_the_rest_is_noted(slip):
    days = [f"{2019 + i // 12}-{i % 12 + 1:02}-15" for i in range(40)]
    notes = with_column([*days, slip]).notes("sentinel")
    assert f"--missing x={slip}." in notes["x"] if slip else not notes
