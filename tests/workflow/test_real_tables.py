"""Every fifth row with a target is held out. The baselines are scikit-learn's LassoCV pipeline."""

import gzip
import os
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


def every_fifth_apart(path, folder):
    """Write a raw file's lines as a training and a test file."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    header, *lines = content.splitlines(keepends=True)
    (folder / "test.csv").write_bytes(b"".join([header, *lines[::5]]))
    del lines[::5]
    (folder / "train.csv").write_bytes(b"".join([header, *lines]))
    return folder / "train.csv", folder / "test.csv"


# At its defaults the search on the larger tables takes a minute in all.
QUICKLY = {} if os.environ.get("RIATA_FULL_SEARCH") else {"penalty": "lasso", "folds": 2}


@pytest.mark.parametrize(
    ("name", "options", "score", "straight"),
    [
        ("Telco-Customer-Churn.csv", {"target": "Churn"}, "auc", 0.836),
        ("Dry_Bean_Dataset.csv.gz", {"target": "Class", **QUICKLY}, "accuracy", 0.918),
        (
            "freMTPL2freq.csv.gz",
            {"target": "ClaimNb", "exposure": "Exposure", **QUICKLY},
            "d2",
            0.033,
        ),
        (
            "flchain.csv",
            {"target": "futime", "event": "death", "exclude": "chapter"},
            "concordance",
            0.808,
        ),
    ],
)
def test_other_outcomes_match_a_straight_model(data_dir, tmp_path, name, options, score, straight):
    train, test = every_fifth_apart(data_dir / "tables" / name, tmp_path)
    found = riata.fit(train, test=test, **options).to_dict()
    assert found["converged"]
    assert found["test"][score] >= straight - 0.005


def test_adult_is_scored_on_its_own_test_file(data_dir):
    train, test = (data_dir / "tables" / f"adult.{part}.gz" for part in ("data", "test"))
    found = riata.fit(train, "column_15", no_header=True, test=test, **QUICKLY).to_dict()
    assert (found["classes"], found["test"]["rows_used"]) == (["<=50K", ">50K"], 16_281)
    assert found["test"]["auc"] >= 0.904 - 0.005
