"""Every fifth row with a target is held out. The baselines are scikit-learn's LassoCV pipeline."""

import warnings

import numpy as np
import pandas as pd
import pytest

import riata
from tests.workflow.synthetic import note_kinds

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def held_out(data_dir, tmp_path_factory):
    """Return a function that fits a table's training rows and predicts its test rows."""
    done = {}

    def run(name, target):
        if name not in done:
            sep = "\t" if name.endswith(".txt") else ","
            cells = pd.read_csv(data_dir / "tables" / name, sep=sep, dtype=str, na_filter=False)
            cells = cells[cells[target] != "NA"]
            test = np.arange(len(cells)) % 5 == 0
            folder = tmp_path_factory.mktemp("split")
            cells[~test].to_csv(folder / "train.csv", index=False)
            cells[test].to_csv(folder / "test.csv", index=False)
            predicted = riata.fit(folder / "train.csv", target).predict(folder / "test.csv", 0.9)
            done[name] = cells[target][test].astype(float).to_numpy(), predicted
        return done[name]

    return run


@pytest.mark.parametrize(
    ("name", "target", "least"),
    [
        ("AmesHousing.txt", "SalePrice", 0.857 - 0.01),
        ("california_housing.csv", "median_house_value", 0.654 - 0.01),
        ("Hitters.csv", "Salary", 0.371 - 0.05),
    ],
)
def test_held_out_r2_matches_the_baseline(held_out, name, target, least):
    actual, predicted = held_out(name, target)
    assert 1 - np.mean((actual - predicted["prediction"].to_numpy()) ** 2) / actual.var() >= least


@pytest.mark.parametrize(
    ("name", "target"),
    [("AmesHousing.txt", "SalePrice"), ("california_housing.csv", "median_house_value")],
)
def test_ninety_percent_intervals_cover_held_out_rows(held_out, name, target):
    actual, predicted = held_out(name, target)
    _, lower, upper = predicted.to_numpy().T
    assert 0.87 <= np.mean((lower <= actual) & (actual <= upper)) <= 0.93


@pytest.mark.parametrize(
    ("name", "target", "rows", "notes"),
    [
        ("AmesHousing.txt", "SalePrice", 2930, {("identifier", "Order"), ("identifier", "PID")}),
        ("california_housing.csv", "median_house_value", 20640, {("missing", "total_bedrooms")}),
        ("Hitters.csv", "Salary", 263, set()),
        ("AirQualityUCI.csv", "C6H6(GT)", 9357, {("sentinel", "C6H6(GT)")}),
        ("winequality-red.csv", "quality", 1599, {("duplicates", None)}),
        ("ENB2012_data.xlsx", "Y1", 768, set()),
        ("auto-mpg.data", "column_1", 398, set()),
        (
            "world-happiness-2017.csv",
            "Happiness.Score",
            155,
            {("leakage", name) for name in ("Happiness.Rank", "Whisker.high", "Whisker.low")},
        ),
    ],
)
def test_every_table_fits_with_only_its_target(data_dir, tmp_path, name, target, rows, notes):
    path = data_dir / "tables" / name
    with warnings.catch_warnings(action="error"):
        model = riata.fit(path, target, no_header=name == "auto-mpg.data")
    assert model.to_dict()["rows_used"] == rows
    assert model.to_dict()["converged"]
    assert notes <= note_kinds(model)
    model.save(tmp_path / "model.json")
    np.testing.assert_array_equal(
        riata.load(tmp_path / "model.json").predict(path), model.predict(path)
    )


def test_naming_the_sentinel_gives_the_honest_score(data_dir):
    found = riata.fit(data_dir / "tables/AirQualityUCI.csv", "C6H6(GT)", missing=-200).to_dict()
    assert found["rows_dropped"] == 366
    assert 0.969 < found["cv"]["r2"] < 0.998


def test_thousands_of_nested_levels_end_certified_and_no_worse_than_ridge(data_dir):
    cars = data_dir / "tables" / "cars.csv"
    found = riata.fit(cars, "selling_price").to_dict()
    assert found["converged"]
    assert found["columns"]["Mileage"] == "numeric"
    ridge = riata.fit(cars, "selling_price", penalty="ridge").to_dict()
    assert found["cv"]["rmse"] <= ridge["cv"]["rmse"]
