from datetime import date

import numpy as np
import polars as pl
import pytest

import riata
from tests.model.evaluation.tables import model_of, table

TRAINING, NEW = table(600, seed=0), table()


def drift_of(rows, target="amount"):
    return {each["column"]: each for each in model_of(target).evaluate(rows)["drift"]}


def test_rows_like_those_of_training_show_no_drift():
    assert not any(drift_of(table(rows, seed)) for seed in range(4) for rows in (1, 15, 2_000))


def test_one_wild_value_is_no_drift():
    assert not drift_of(NEW.with_columns(NEW["x"].scatter(0, 1e6)))


def test_a_small_move_that_matters_comes_before_a_large_one_that_does_not():
    rows = NEW.with_columns(pl.col("x") + 0.8, pl.col("z") - 2)
    drift = drift_of(rows)
    assert list(drift) == ["x", "z"]
    moved = (rows["x"].mean() - TRAINING["x"].mean()) / TRAINING["x"].std(ddof=0)
    assert drift["x"]["distance"] == pytest.approx(moved)
    assert f"({moved:+.2f} standard deviations)" in drift["x"]["changes"][0]


def test_levels_that_change_are_new_or_go_missing_are_named():
    (change,) = drift_of(NEW.with_columns(NEW["shop"].scatter(range(200), "west")))["shop"][
        "changes"
    ]
    assert change.startswith(f'"west" from {(TRAINING["shop"] == "west").mean():.0%} to ')
    shop = NEW["shop"].scatter(range(80), None).scatter(range(80, 160), "south")
    changes = drift_of(NEW.with_columns(shop))["shop"]["changes"]
    assert "a level unseen in training in 25% of rows" in changes
    assert "missing from 0% to 20% of rows" in changes


def test_the_effects_add_up_to_the_change_in_the_mean_prediction():
    def dated(rows, first):
        day = pl.lit(first) + pl.duration(days=5 * pl.col("week"))
        gap = pl.when(pl.col("w") > 1).then("z")
        return rows.with_columns(pl.col("amount") + pl.col("week") / 20, day=day, z=gap)

    training = dated(TRAINING, date(2020, 1, 1))
    model = riata.fit(training, "amount", features=["z", "shop", "day"], penalty="ridge", folds=3)
    rows = dated(NEW, date(2020, 4, 1)).filter(pl.col("shop") != "east", pl.col("w") < 3)
    drift = model.evaluate(rows)["drift"]
    assert {each["column"] for each in drift} == {"z", "shop", "day"}
    moved = model.predict(rows).mean() - model.predict(training).mean()
    assert sum(each["effect"] for each in drift) == pytest.approx(moved)


def test_of_many_classes_the_one_that_moves_most_is_named():
    rows = NEW.with_columns(pl.col("x") + 1)
    coefficients = model_of("grade").to_dict()["coefficients"]
    slopes = np.array([own["x"] for own in coefficients.values()])
    slopes -= slopes.mean()
    most, drift = np.abs(slopes).argmax(), drift_of(rows, "grade")["x"]
    assert drift["label"] == list(coefficients)[most]
    assert drift["effect"] == pytest.approx(
        slopes[most] * (rows["x"].mean() - TRAINING["x"].mean())
    )
