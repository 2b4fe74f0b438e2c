from datetime import date

import numpy as np
import polars as pl
import pytest

from tests.model.evaluation.tables import model_of, notes, table

NEW = table()


def with_latest(value):
    by_week = NEW.group_by("week").agg(latest=value).sort("week")
    shifted = by_week.with_columns(pl.col("latest").shift())
    return NEW.join(shifted, on="week").drop_nulls("latest")


def test_each_row_is_predicted_by_the_mean_at_the_latest_earlier_time():
    model, rows = model_of("amount", time="week"), with_latest(pl.col("amount").mean())
    result = model.evaluate(NEW)
    assert (result["latest"]["column"], result["latest"]["rows"]) == ("week", len(rows))
    errors = (rows["amount"] - rows["latest"]).abs()
    assert result["latest"]["scores"]["mae"] == pytest.approx(errors.mean())
    errors = np.abs(rows["amount"].to_numpy() - model.predict(rows))
    assert result["latest"]["model"]["mae"] == pytest.approx(errors.mean())
    assert "latest-wins" not in notes(result)
    assert '"week" was not found' in notes(model.evaluate(NEW.drop("week")))["latest"]


def test_of_classes_the_commonest_label_is_repeated():
    rows = with_latest(pl.col("grade").mode().sort().first())
    latest = model_of("grade").evaluate(NEW, time="week")["latest"]
    assert latest["scores"] == {"accuracy": pytest.approx((rows["grade"] == rows["latest"]).mean())}


def test_with_an_exposure_the_rate_is_repeated():
    rows = with_latest(pl.col("claims").sum() / pl.col("years").sum())
    errors = (rows["claims"] - rows["latest"] * rows["years"]).abs()
    latest = model_of("claims").evaluate(NEW, time="week")["latest"]
    assert latest["scores"]["mae"] == pytest.approx(errors.mean())


def test_dates_that_training_never_saw_are_put_in_order():
    model = model_of("amount")
    day = (pl.lit(date(2020, 1, 1)) + pl.duration(weeks="week")).dt.strftime("%m/%d/%Y")
    by_day = model.evaluate(NEW.with_columns(day=day), time="day")["latest"]
    assert by_day["scores"] == model.evaluate(NEW, time="week")["latest"]["scores"]


def test_a_model_that_loses_to_the_latest_value_is_told_so():
    rows = NEW.with_columns(amount=np.sin(np.arange(400) / 30)).with_row_index("hour")
    rows = rows.with_columns(rows["hour"].scatter(5, None)).sample(fraction=1, shuffle=True, seed=0)
    said = notes(model_of("amount").evaluate(rows, time="hour"))
    assert "loses to repeating the latest value" in said["latest-wins"]
    assert "leaves out 1 row" in said["latest"]


def test_one_time_gives_no_comparison():
    result = model_of("amount").evaluate(NEW.with_columns(week=1), time="week")
    assert result["latest"] is None
    assert "fewer than two different times" in notes(result)["latest"]


@pytest.mark.parametrize(
    ("target", "time", "message"),
    [
        ("amount", "shop", "is text"),
        ("amount", "weak", 'Did you mean "week"'),
        ("amount", "amount", "cannot also be in --time"),
        ("days", "week", "no latest value"),
    ],
)
def test_a_time_that_cannot_be_used_is_refused(target, time, message):
    with pytest.raises(ValueError, match=message):
        model_of(target).evaluate(NEW, time=time)
