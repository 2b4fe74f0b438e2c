"""What --flexible finds, what it leaves, and that its scores are honest."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import riata
from riata._workflow.flexible import proposals, search
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.losses import rows
from tests.flexible.samples import LOSSES, fit_outcome, outcomes, people, rides, rmse
from tests.workflow.synthetic import note_kinds, numbers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def found_in(model):
    return model.to_dict()["curves"], model.to_dict()["pairs"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"whole_columns": True},
        {"relax": True},
        {"adaptive": True},
        {"penalty": "elastic-net"},
        {"alpha": 0.003},
        {"rule": "1se"},
    ],
    ids=str,
)
def test_it_finds_the_curve_and_the_pair_and_nothing_else(options):
    model = riata.fit(people(), "pay", exclude="truth", flexible=True, folds=5, **options)
    assert found_in(model) == (["age", "hours"], ["hours:sector"])
    assert model.to_dict()["converged"]
    assert rmse(model, people(seed=1)) < 0.12


def test_a_timestamp_gets_its_hour_and_weekday():
    model = riata.fit(rides(), "rides", exclude="truth", flexible=True)
    assert "when:weekday:when:hour" in model.to_dict()["pairs"]
    assert rmse(model, rides()) < 0.1


@pytest.mark.parametrize("whole_columns", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_gets_its_curve_and_pair(loss, whole_columns):
    table = outcomes()
    model = fit_outcome(table, loss, flexible=True, weight="w", whole_columns=whole_columns)
    curves, pairs = found_in(model)
    assert "x" in curves
    assert pairs == ["z:area"]
    assert model.to_dict()["converged"]
    assert "effect:z:area" in model.explain(table[:5]).columns


@pytest.mark.parametrize("loss", LOSSES)
def test_a_straight_fit_names_the_column_that_bends(loss):
    model = fit_outcome(outcomes(), loss)
    (note,) = (note for note in model.to_dict()["notes"] if note["kind"] == "bends")
    assert 'bend with "x", which' in note["message"]
    assert "--flexible" in note["message"]


def test_the_hint_names_an_hour_and_is_silent_once_the_curve_is_there():
    assert 'the hour of "when"' in riata.fit(rides(), "rides", exclude="truth").summary()
    assert ("bends", None) in note_kinds(riata.fit(people(), "pay", exclude="truth", folds="loo"))
    assert ("bends", None) not in note_kinds(
        riata.fit(people(), "pay", exclude="truth", curve="age")
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_spread_or_an_outlier_is_no_bend(seed):
    random = np.random.default_rng(seed)
    x = random.lognormal(size=3000)
    table = pl.DataFrame({"x": x, "y": x + np.sqrt(x) * random.standard_t(2.5, 3000)})
    assert ("bends", None) not in note_kinds(riata.fit(table, "y"))


@pytest.mark.parametrize("signal", [0.0, 1.0])
@pytest.mark.parametrize("seed", range(4))
def test_noise_and_a_straight_truth_get_straight_terms_and_an_honest_score(seed, signal):
    table = numbers(22_000, 15, seed, signal)
    model = riata.fit(table[:2000], "y", flexible=True, test=table[2000:])
    found = model.to_dict()
    assert found_in(model) == ([], [])
    assert found["coefficients"] == riata.fit(table[:2000], "y").to_dict()["coefficients"]
    assert ("flexible", None) in note_kinds(model)
    assert abs(found["cv"]["r2"] - found["test"]["r2"]) < 0.02


def pair_scores(table, **options):
    fitted = riata.fit(table, "y", flexible=True, penalty="lasso", alpha=0.08, **options)._fitted
    return next(each.scores for each in fitted.validation.contenders if each.terms == "pairs")


@pytest.mark.parametrize(
    ("loss", "route"), [("squared", ""), ("huber", "in turn"), ("huber", "in passes")]
)
def test_pairs_that_all_the_rows_choose_do_not_flatter_the_folds(monkeypatch, loss, route):
    """With the guard against chance off, the best ten of 780 pairs of noise are taken."""
    monkeypatch.setattr(proposals, "least_z", lambda _: -np.inf)
    monkeypatch.setattr(proposals, "MOST_CURVES", 1)
    if route == "in passes":
        monkeypatch.setattr(rows, "_holds_rows", lambda *_: False)
    table = numbers(300, 40, signal=0.0)
    honest = pair_scores(table, loss=loss, folds=3)["r2"]

    sets = FoldPlan.training_sets
    monkeypatch.setattr(FoldPlan, "training_sets", lambda plan: np.ones_like(sets(plan)))
    assert honest < 0
    assert pair_scores(table, loss=loss, folds=3)["r2"] > honest + 0.05


def test_a_directed_column_may_bend_but_joins_no_pair():
    model = riata.fit(people(), "pay", exclude="truth", flexible=True, increasing="age,hours")
    assert found_in(model) == (["age"], [])
    ages = {"age": np.linspace(18, 80, 200), "hours": [40] * 200, "sector": ["farm"] * 200}
    assert np.diff(model.predict(pl.DataFrame(ages).with_columns(noise=0))).min() >= -1e-12


def test_every_set_takes_fewer_when_the_terms_are_too_many(monkeypatch):
    monkeypatch.setattr(proposals, "MOST_NEW_COEFFICIENTS", 50)
    monkeypatch.setattr(search, "SMALLEST_GAIN", 0)
    table = numbers(1000, 5).with_columns(
        y=pl.col("x0").abs() * 3 + pl.col("x1").abs() + pl.col("y")
    )
    model = riata.fit(table, "y", flexible=True)
    assert found_in(model)[0][0] == "x0"
    assert any("the strongest 1 could" in note["message"] for note in model.to_dict()["notes"])


@pytest.mark.parametrize("n_rows", [2, 3, 5, 12, 30])
def test_a_tiny_table_still_fits(n_rows):
    table = people(n_rows).select("age", "hours", "pay")
    for options in ({"flexible": True}, {"curve": "age"}, {"interact": "age:hours"}):
        assert np.isfinite(riata.fit(table, "pay", alpha=0.1, **options).predict(table)).all()


def test_a_curve_that_was_asked_for_is_not_searched_again():
    table = (
        people(500).select("age", y="pay").with_columns(y=pl.col("y") + (pl.col("age") > 50) * 9)
    )
    fitted = riata.fit(table, "y", curve="age", flexible=True, alpha=0.5)._fitted
    assert {each.terms for each in fitted.validation.contenders} == {""}


@pytest.mark.parametrize("options", [{"curve": "z"}, {"flexible": True}], ids=str)
def test_a_path_is_followed_through_a_plateau_to_the_gain_beyond(options):
    """In their own units, the noise enters five decades before the columns that matter."""
    random = np.random.default_rng(0)
    x, z, noise = random.normal(size=(3, 1500))
    y = np.where(2 * x + 2 * np.abs(z) - 1.6 > random.logistic(size=1500), "yes", "no")
    table = pl.DataFrame({"x": x, "z": z, "noise": 1e5 * noise, "y": y})
    found = riata.fit(table, "y", standardize=False, penalty="lasso", folds=3, **options).to_dict()
    assert found["cv"]["auc"] > 0.85


@pytest.mark.parametrize("loss", ["logistic", "multinomial", "cox"])
def test_a_path_that_is_walked_in_stretches_is_the_same_path(monkeypatch, loss):
    stopped = fit_outcome(outcomes(), loss, flexible=True)
    monkeypatch.setattr(search, "_known_alpha", lambda _: 0.0)
    whole = fit_outcome(outcomes(), loss, flexible=True)
    short, long = stopped._fitted.curve.mean, whole._fitted.curve.mean
    assert len(short) < len(long)
    np.testing.assert_allclose(short, long[: len(short)], rtol=1e-6)
    assert "small alphas" in str(stopped.to_dict()["notes"])


def test_a_trend_is_not_paired_with_its_own_month_and_a_note_names_the_way_to_forecast():
    days = pl.date_range(date(2020, 1, 1), date(2022, 12, 31), eager=True)
    walk = np.random.default_rng(0).normal(size=len(days)).cumsum()
    model = riata.fit({"day": days, "y": walk}, "y", flexible=True)
    assert found_in(model) == (["day"], [])
    assert "fit with --time day" in str(model.to_dict()["notes"])


def test_a_column_that_only_tells_groups_apart_gets_no_hint():
    random = np.random.default_rng(0)
    shop, (size, own) = np.arange(2000) % 25, random.normal(size=(2, 25))
    table = {"shop": shop, "size": size[shop], "y": own[shop] + random.normal(size=2000)}
    assert ("bends", None) not in note_kinds(riata.fit(table, "y", group="shop"))
