"""Prediction needs, and warns about, only the columns that the model uses."""

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import riata

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
RANDOM = np.random.default_rng(0)
TABLE = pl.DataFrame(
    {
        "x": RANDOM.normal(size=200),
        "X": RANDOM.normal(size=200),
        "colour": RANDOM.choice(["red", "green", "blue"], 200),
        "day": np.datetime64("2020-01-01") + RANDOM.integers(0, 300, 200),
    }
).with_columns(y=10 * pl.col("x"))


@pytest.fixture(scope="module")
def model():
    model = riata.fit(TABLE, "y", penalty="lasso", alpha=2.0)
    assert [term for term, coef in model.to_dict()["coefficients"].items() if coef] == ["x"]
    return model


@pytest.fixture(scope="module")
def constant():
    return riata.fit(TABLE, "y", penalty="lasso", alpha=1e3)


def line(model, x, term="x"):
    fitted = model.to_dict()
    return fitted["intercept"] + fitted["coefficients"][term] * np.array(x)


def test_removed_columns_may_be_absent_or_dirty(model):
    dirty = {"X": ["€9e9", "1,5", None], "colour": ["teal", None, ""], "day": ["soon", "1/2/3", ""]}
    for others in ({}, dirty):
        rows = pl.DataFrame({"x": [0.0, 1.0, -1.0]} | others)
        lazy = model.predict(dd.from_pandas(rows.to_pandas(), npartitions=2))
        for found in (model.predict(rows), lazy.compute()):
            np.testing.assert_allclose(found, line(model, [0, 1, -1]))


def test_only_needed_columns_are_asked_for(model):
    with pytest.raises(ValueError, match='no column "x"') as error:
        model.predict({"z": 1})
    assert "also needs" not in str(error.value)


def test_a_removed_column_never_stands_in_for_its_namesake(model):
    with pytest.raises(ValueError, match='no column "x", only "X"'):
        model.predict(TABLE.drop("x"))


def test_an_intercept_alone_predicts_each_row(constant, tmp_path):
    rows = pl.DataFrame({"other": ["a", "b", "c"]})
    rows.write_csv(tmp_path / "rows.csv")
    rows.write_parquet(tmp_path / "rows.parquet")
    bare = rows.to_pandas()[[]]
    for data in (rows, tmp_path / "rows.csv", tmp_path / "rows.parquet", bare, [{}, {}, {}]):
        assert constant.predict(data) == pytest.approx([TABLE["y"].mean()] * 3)
    assert constant.predict({}).shape == (1,)
    for frame in (rows.to_pandas(), bare):
        assert len(constant.predict(dd.from_pandas(frame, npartitions=2)).compute()) == 3


def test_a_row_taken_for_the_header_is_reported_though_no_column_is_needed(constant, tmp_path):
    (tmp_path / "rows.csv").write_text("1.5,2.5\n3.5,4.5\n5.5,6.5\n")
    with pytest.warns(UserWarning, match="--no-header"):
        constant.predict(tmp_path / "rows.csv")


@pytest.mark.parametrize("alpha", [2.0, 1e3])
def test_a_file_with_no_header_keeps_its_first_row(alpha, tmp_path):
    TABLE.write_csv(tmp_path / "all.csv", include_header=False)
    options = {"no_header": True, "penalty": "lasso", "alpha": alpha}
    model = riata.fit(tmp_path / "all.csv", "column_5", **options)
    (tmp_path / "new.csv").write_text("0.5,9e9,teal,2099-01-01,0\n1.5,,,,0\n")
    (tmp_path / "named.csv").write_text("column_1\n0.5\n1.5\n")
    for name in ("new.csv", "named.csv"):
        assert model.predict(tmp_path / name) == pytest.approx(line(model, [0.5, 1.5], "column_1"))


@pytest.mark.parametrize("least", [0.0, 1.0])
def test_negative_predictions_of_a_target_that_never_was_are_counted(least):
    x = np.linspace(0, 10, 50)
    model = riata.fit({"x": x, "y": least + 3 * x}, "y", penalty="ridge", alpha=1e-14)
    model.predict({"x": x})
    with pytest.warns(UserWarning, match='negative in 2 rows, though "y" never was'):
        assert (model.predict({"x": [-2.0, 5.0, -1.0]}) < 0).tolist() == [True, False, True]
