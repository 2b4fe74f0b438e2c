import numpy as np
import polars as pl
import pytest

import riata
from tests.workflow.synthetic import growth, sales


@pytest.fixture(scope="module")
def model():
    return riata.fit(sales(4000), "price")


def test_every_kind_of_input_gives_the_same_predictions(model, tmp_path):
    rows = sales(20, seed=1)
    expected = model.predict(rows)
    rows.write_csv(tmp_path / "rows.csv", separator=";", decimal_comma=True)
    reordered = rows.select(reversed(rows.columns)).drop("price")
    for data in (reordered, rows.to_pandas(), tmp_path / "rows.csv", rows.to_dict()):
        np.testing.assert_allclose(model.predict(data), expected, rtol=1e-12)
    assert model.predict(rows.row(3, named=True)) == pytest.approx([expected[3]])
    assert model.predict(rows.head(0)).shape == (0,)


def test_an_unseen_level_warns_and_a_missing_column_is_named(model):
    with pytest.warns(UserWarning, match="moon"):
        model.predict(sales(3).with_columns(area=pl.lit("moon")))
    with pytest.raises(ValueError, match='"age"'):
        model.predict(sales(3).drop("age"))


@pytest.mark.parametrize("level", [0.5, 0.83, 0.9, 0.99])
def test_intervals_cover_new_rows_at_their_level(model, level):
    rows = sales(10_000, seed=2)
    ends = model.predict(rows, interval=level)
    covered = rows["price"].is_between(ends["lower"], ends["upper"]).mean()
    error = np.sqrt(level * (1 - level) * (1 / 4000 + 1 / 10_000))
    assert covered == pytest.approx(level, abs=3 * error)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_log_intervals_cover_both_small_and_large_values():
    rows = growth(10_000, seed=1)
    ends = riata.fit(growth(4000), "y").predict(rows, interval=0.9)
    covered = rows["y"].is_between(ends["lower"], ends["upper"])
    large = ends["prediction"] > ends["prediction"].median()
    assert ends["lower"].min() > 0
    for half in (large, ~large):
        assert covered.filter(half).mean() == pytest.approx(0.9, abs=0.025)


def test_intervals_for_a_pandas_frame_keep_its_index(model):
    rows = sales(3).to_pandas().set_axis(["a", "b", "c"])
    ends = model.predict(rows, interval=0.9)
    assert list(ends.index) == ["a", "b", "c"]
    assert list(ends.columns) == ["prediction", "lower", "upper"]


@pytest.mark.parametrize("interval", [None, 0.9])
def test_a_decimal_mark_that_is_given_applies_to_the_text_in_a_frame(model, interval):
    rows = sales(3).to_pandas().assign(age=[1.125, 2.250, 3.375])
    written = rows.assign(age=["1,125", "2,250", "3,375"])
    expected = model.predict(rows, interval)
    np.testing.assert_allclose(model.predict(written, interval, decimal=","), expected)


def test_a_level_that_the_rows_cannot_support_is_refused():
    model = riata.fit(sales(30), "price")
    with pytest.raises(ValueError, match=r"up to 0\.925"):
        model.predict(sales(3), interval=0.99)
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict(sales(3), interval=90)


def test_a_list_of_rows_is_a_table(model):
    rows = sales(20, seed=1)
    np.testing.assert_array_equal(model.predict(rows.to_dicts()), model.predict(rows))
    with pytest.raises(ValueError, match="same length"):
        model.predict({"size": [1, 2], "age": [1, 2, 3]})
