"""A log model carries a trend on, and one wild value does not blow its prediction up."""

import json
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import riata
from riata._selection import rows_or_moments
from tests.workflow.synthetic import growth

RELEASED = Path(__file__).parents[1] / "releases" / "0.1.0"
KNOWN, AHEAD = 96, 24


def series(rate=0.02, n_rows=KNOWN + AHEAD):
    """Return months of steady growth, with a price and a rare sale that move it."""
    rng, step = np.random.default_rng(0), np.arange(n_rows)
    price, sale = rng.normal(size=n_rows).clip(-3, 3), step % 29 == 14
    truth = 100 * np.exp(rate * step - 0.1 * price + 0.7 * sale)
    months = (np.datetime64("2010-01") + step).astype("datetime64[D]")
    sales = truth * np.exp(rng.normal(0, 0.02, n_rows))
    columns = {"month": months, "step": step, "price": price, "sale": sale * 1, "sales": sales}
    return pl.DataFrame(columns), truth


def predicted(model, rows, interval=None):
    """Return the predictions, and the warnings about them that tell of a cap or a limit."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        values = model.predict(rows, interval)
    return values, [str(w.message) for w in caught if "The prediction was" in str(w.message)]


def plain_exp(model, rows):
    facts = model.to_dict()
    linear = sum(rows[term].to_numpy() * coef for term, coef in facts["coefficients"].items())
    return np.exp(facts["intercept"] + linear)


@pytest.mark.parametrize("rate", [0.02, -0.02])
@pytest.mark.parametrize(
    "options",
    [
        {"exclude": "step"},
        {"exclude": "step", "time": "month"},
        {"exclude": "step", "folds": "loo"},
        {"exclude": "month", "time": "step"},
        {"features": "step,price,sale"},
    ],
    ids=str,
)
def test_a_trend_carries_on_and_its_intervals_cover(options, rate):
    table, truth = series(rate)
    model = riata.fit(table[:KNOWN], "sales", **options)
    found, said = predicted(model, table[KNOWN:], 0.9)
    assert_allclose(found["prediction"], truth[KNOWN:], rtol=0.06)
    assert table["sales"][KNOWN:].is_between(found["lower"], found["upper"]).mean() >= 2 / 3
    assert not said


@pytest.mark.parametrize("time", ["month", "step"])
def test_time_is_never_limited_however_far_it_runs(time):
    table, truth = series(n_rows=5 * KNOWN)
    other = "step" if time == "month" else "month"
    model = riata.fit(table[:KNOWN], "sales", time=time, exclude=other, transform="log", alpha=0)
    found, said = predicted(model, table[-12:])
    assert_allclose(found, truth[-12:], rtol=0.15)
    assert not said


def test_a_count_that_was_not_named_as_time_says_when_it_stops():
    table, _ = series(n_rows=5 * KNOWN)
    _, (said,) = predicted(riata.fit(table[:KNOWN], "sales", features="step,price"), table[-12:])
    assert "limited in 12 rows" in said
    assert '"step"' in said
    assert "--time" in said


@pytest.mark.parametrize("wild", [-1e3, 1e3, -1e308, 1e308])
def test_a_wild_value_beside_a_trend_counts_as_four_deviations(wild):
    table, _ = series()
    model, price = riata.fit(table[:KNOWN], "sales", exclude="step"), table["price"][:KNOWN]
    edge = price.mean() + np.sign(wild) * 3.999999 * price.std(ddof=0)
    rows = table[-3:].with_columns(price=pl.Series([wild, 0.0, wild]))
    found, (said,) = predicted(model, rows)
    expected, silent = predicted(model, rows.with_columns(price=pl.Series([edge, 0.0, edge])))
    assert_allclose(found, expected, rtol=1e-6)
    assert "limited in 2 rows, for a value more than 4 standard deviations" in said
    assert '"price"' in said
    assert not silent


def test_usual_values_may_together_pass_the_training_range():
    table = growth()
    model, rows = riata.fit(table, "y"), pl.DataFrame({"a": [3.0, -3.0], "b": [-3.0, 3.0]})
    found, said = predicted(model, rows)
    assert_allclose(found, plain_exp(model, rows), rtol=1e-12)
    assert found[0] > 2 * table["y"].max()
    assert not said


def test_a_target_that_piles_up_at_a_ceiling_is_not_predicted_above_it():
    model = riata.fit(growth().with_columns(pl.col("y").clip(0, 100)), "y", transform="log")
    found, (said,) = predicted(model, {"a": [0.0, 2.5], "b": [0.0, -1.0]})
    assert_allclose(found, [np.exp(3), 100], rtol=0.1)
    assert found[1] == pytest.approx(100)
    assert "capped in 1 row" in said


def weighings():
    """Return weights that nearly cancel, so that a small slip in either is a large one in y."""
    rng = np.random.default_rng(0)
    tare, load = rng.uniform(1_000, 9_000, 500), rng.uniform(0, 200, 500)
    y = np.exp(4 + load / 80 + rng.normal(0, 0.02, 500))
    return pl.DataFrame({"gross": tare + load, "tare": tare, "y": y})


def test_usual_values_that_are_wild_together_are_limited():
    table = weighings()
    rows = pl.DataFrame({"gross": [8100, 8100, 81_000, 1800], "tare": [1800, None, 8000, 8000]})
    found, (wild, together) = predicted(riata.fit(table, "y"), rows)
    assert_allclose(found, [4 * table["y"].max()] * 3 + [table["y"].min() / 4])
    assert "limited in 1 row" in wild
    assert "limited in 3 rows" in together


def test_a_count_beside_the_date_is_a_trend_too():
    table, truth = series(n_rows=3 * KNOWN)
    options = {"features": "month,step,price,sale", "penalty": "ridge", "time": "month"}
    found, said = predicted(riata.fit(table[:KNOWN], "sales", **options), table[-12:])
    assert_allclose(found, truth[-12:], rtol=0.1)
    assert not said


def test_a_mistyped_year_is_not_limited_but_is_pointed_out():
    model = riata.fit(series()[0], "sales", features="month")
    with pytest.warns(UserWarning, match="more than 100 times over in 1 row"):
        model.predict({"month": ["2022-05-01", "2202-05-01"]})


def test_a_long_tail_is_trusted_as_far_as_the_target_has_gone():
    rng = np.random.default_rng(0)
    a, b = np.minimum(rng.exponential(size=(2, 2_000)), 7)
    table = pl.DataFrame({"a": a, "b": b, "y": np.exp(a + b + rng.normal(0, 0.01, 2_000))})
    model, rows = riata.fit(table, "y"), pl.DataFrame({"a": [7.0, 7.0], "b": [0.5, 3.0]})
    found, (said,) = predicted(model, rows)
    assert_allclose(found, [plain_exp(model, rows)[0], table["y"].max()], rtol=1e-12)
    assert "limited in 1 row," in said


def test_a_date_that_is_millennia_ahead_still_gives_a_number_and_says_so():
    model = riata.fit(series()[0], "sales", features="month")
    found, (said,) = predicted(model, {"month": "9999-12-31"})
    assert np.isfinite(found).all()
    assert "capped in 1 row" in said


def test_a_fold_is_limited_only_by_the_rows_before_it():
    table = growth(300).with_row_index("day")
    table[[130, 250], "a"] = 9.0
    options = {"features": "a,b", "transform": "log", "penalty": "ridge", "alpha": 1.0}
    scores = riata.fit(table, "y", time="day", folds=2, **options).to_dict()["cv"]
    errors = [
        predicted(riata.fit(table[:end], "y", **options), table[end : end + 100])[0]
        - table["y"][end : end + 100].to_numpy()
        for end in (100, 200)
    ]
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-9)


def test_leave_one_out_scores_a_wild_row_as_predict_would():
    table = growth(60)
    table[7, "a"] = 12.0
    options = {"transform": "log", "penalty": "ridge", "alpha": 1e-6}
    scores = riata.fit(table, "y", folds="loo", **options).to_dict()["cv"]
    assert scores == pytest.approx(riata.fit(table, "y", folds=60, **options).to_dict()["cv"], 1e-4)


def test_rows_and_moments_give_the_same_limits_and_weights_count_as_repeats(monkeypatch):
    table = growth(200).with_columns(w=np.arange(200) % 3)
    table[0, "a"] = 50.0
    repeated = table[np.repeat(np.arange(200), table["w"])].drop("w")
    options = {"transform": "log", "alpha": 0.01}
    expected = riata.fit(repeated, "y", **options)._fitted.limits
    for most_terms in (500, 0):
        monkeypatch.setattr(rows_or_moments, "MOST_TERMS_ALWAYS_BY_MOMENTS", most_terms)
        found = riata.fit(table, "y", weight="w", folds=100, **options)._fitted.limits
        assert found.target == expected.target
        assert_allclose([*found.utmost.values()], [*expected.utmost.values()], rtol=1e-10)


def test_a_file_is_format_2_only_if_format_1_would_misread_it(tmp_path):
    # Its noise is even, since an interval that follows the prediction needs format 2 as well.
    table, file = growth().with_columns(pl.col("y").log() + 10), tmp_path / "model.json"
    rows = pl.DataFrame({"a": [0.0, 99.0], "b": [0.0, 0.0]})
    for version, options in [(1, {}), (2, {"missing": "a=0"}), (2, {"transform": "log"})]:
        model = riata.fit(table, "y", **{"transform": "none"} | options)
        model.save(file)
        assert json.loads(file.read_bytes())["version"] == version
        assert (predicted(riata.load(file), rows)[0] == predicted(model, rows)[0]).all()


@pytest.mark.parametrize(
    "damage",
    [
        lambda plain: plain.pop("limits"),
        lambda plain: plain.update(version=1),
        lambda plain: plain["limits"].update(leeway=0),
        lambda plain: plain["limits"]["usual"].pop("a"),
        lambda plain: plain["limits"]["trends"].update(c=[0, 1]),
        lambda plain: plain["limits"].update(target=[0, 1]),
        lambda plain: plain["limits"]["utmost"].update(a=[1]),
    ],
)
def test_damaged_limits_are_refused(damage, tmp_path):
    riata.fit(growth(), "y", transform="log", alpha=0.01).save(file := tmp_path / "model.json")
    damage(plain := json.loads(file.read_bytes()))
    file.write_text(json.dumps(plain))
    with pytest.raises(ValueError, match=r"damaged.*limits"):
        riata.load(file)


def test_a_released_model_says_on_how_many_rows_its_cap_acts():
    model = riata.load(RELEASED / "log.model.json")
    found, (said,) = predicted(model, RELEASED / "new-rows.csv")
    at_cap = np.isin(found, [model._fitted.target.low, model._fitted.target.high])
    assert f"capped in {at_cap.sum()} rows" in said
