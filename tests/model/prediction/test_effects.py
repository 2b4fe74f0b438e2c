from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import riata
from riata._api.model import Model
from riata._tables import codings
from tests.model.prediction.by_hand import SHIFT, YEARS, X, in_oslo, model_of, of_classes
from tests.workflow.synthetic import growth, sales

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def effects(frame):
    return frame.select("^effect:.*$").to_numpy()


def total(frame):
    return frame["base"].to_numpy() + effects(frame).sum(axis=1)


def test_effects_are_measured_from_the_average_row_and_offsets_from_zero():
    model = model_of("poisson", exposure=YEARS, offset=SHIFT)
    found = model.explain({"x": 3.0, "town": "Rome", "years": 0.5, "shift": 0.25}).row(
        0, named=True
    )
    expected = {"prediction": 0.5 * np.exp(1.75), "base": 0.5 + 1 - 2 / 4, "effect:x": 2}
    expected |= {"effect:town": -1.5, "effect:years": np.log(0.5), "effect:shift": 0.25}
    assert list(found) == list(expected)
    assert found == pytest.approx(expected)


def test_an_exposure_that_is_a_feature_too_has_one_effect():
    found = model_of("poisson", exposure=X).explain(in_oslo(2.0, 0.0, None))
    assert found["effect:x"].to_list() == [pytest.approx(1 + np.log(2)), -np.inf, None]
    assert found["base"].to_list() == [1, 1, None]


@pytest.mark.parametrize("dense_levels", [0, 1000])
def test_many_classes_are_explained_by_each_rows_own(dense_levels, monkeypatch):
    monkeypatch.setattr(codings, "MOST_DENSE_LEVELS", dense_levels)
    found = of_classes("a", "b", "c").explain({"x": [0, 1, 3], "town": ["Oslo", "Rome", "Oslo"]})
    assert found["prediction"].to_list() == ["a", "b", "c"]
    assert_allclose(found["base"], [0, -0.5 + 1 + 0.1 / 4, -2 + 2 + 0.2 / 4])
    assert_allclose(effects(found), [[0, 0], [0, 0.075], [4, -0.05]])


@pytest.mark.parametrize("dense_levels", [0, 1000])
def test_every_kind_of_column_has_effects_that_average_zero_in_training(dense_levels, monkeypatch):
    monkeypatch.setattr(codings, "MOST_DENSE_LEVELS", dense_levels)
    days = np.datetime64("2020-01-01") + np.random.default_rng(0).integers(0, 1000, 400)
    rows = sales().with_columns(sold=days).with_row_index()
    gaps = (pl.when(pl.col("index") % 9 > 0).then(pl.col("sold", "area")).name.keep(),)
    rows = rows.with_columns(*gaps).drop("index")
    found = riata.fit(rows, "price", penalty="ridge", alpha=1.0, folds=3).explain(rows)
    assert found.columns[2:] == [f"effect:{n}" for n in ("size", "age", "area", "garden", "sold")]
    assert_allclose(total(found), found["prediction"], atol=1e-10)
    assert_allclose(effects(found).mean(axis=0), 0, atol=1e-6)
    assert_allclose(found["base"], rows["price"].mean(), atol=1e-6)


def test_a_model_of_no_columns_has_only_a_base():
    fitted = model_of("huber")._fitted
    bare = Model(replace(fitted, solution=replace(fitted.solution, coefficients=(0.0, 0.0))))
    assert bare.explain([{}, {}]).rows() == [(0.5, 0.5)] * 2


@pytest.mark.parametrize("has_limits", [True, False])
def test_a_limit_or_cap_comes_out_of_the_columns_that_pushed_against_it(has_limits):
    model = riata.fit(growth(), "y", penalty="lasso", folds=3)
    if not has_limits:
        model = Model(replace(model._fitted, limits=None))
    found = model.explain({"a": [0.5, 50, 1e308, -50, 50], "b": [1, 1, 1, -1, -50]})
    assert_allclose(total(found), np.log(found["prediction"]), rtol=1e-12)
    assert found["base"].n_unique() == 1
    a, b = effects(found).T
    assert_allclose(b[1:3], b[0])
    assert np.sign(a).tolist() == [1, 1, 1, -1, 1]
    assert 0 < b[4] < a[4] < a[1] < 10
