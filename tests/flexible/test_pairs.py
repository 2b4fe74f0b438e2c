import json
import re

import numpy as np
import polars as pl
import pytest

import riata
from riata._workflow.flexible import additions
from tests.flexible.samples import people, rides, rmse
from tests.workflow.synthetic import note_kinds

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(50, size=3000), RANDOM.normal(size=3000)
C, D = RANDOM.choice(["p", "q", "r"], 3000), RANDOM.choice(["no", "yes"], 3000)
TABLE = pl.DataFrame({"a": A, "b": B + (A - 50) / 2, "c": C, "d": D})
TRUTHS = {
    "a:b": (A - 50) * TABLE["b"].to_numpy(),
    "a:c": np.abs(A - 50) * (C == "q") * 3,
    "d:b": TABLE["b"].to_numpy() * (D == "no"),
    "c:d": 2.0 * ((C == "p") ^ (D == "yes")),
}


def fitted(pair, **options):
    table = TABLE.with_columns(truth=TRUTHS[pair], y=TRUTHS[pair] + RANDOM.normal(0, 0.3, 3000))
    return riata.fit(table, "y", exclude="truth", interact=pair, **options), table


@pytest.mark.parametrize("pair", TRUTHS)
def test_a_pair_recovers_its_truth_and_holds_only_what_its_columns_cannot(pair):
    model, table = fitted(pair)
    assert model.to_dict()["pairs"] == [pair]
    assert rmse(model, table) < 0.07

    effects = model.explain(table).select("base", "^effect:.*$")
    np.testing.assert_allclose(effects.sum_horizontal(), model.predict(table), atol=1e-9)
    np.testing.assert_allclose(effects.drop("base").mean().row(0), 0, atol=1e-9)
    own = effects[f"effect:{pair}"].to_numpy()
    for name in pair.split(":"):
        cells = table[name] if name in "cd" else table[name].rank() * 8 // 3001
        assert max(abs(own[(cells == value).to_numpy()].mean()) for value in set(cells)) < 0.03
    spreads = effects.drop("base").std(ddof=0).row(0, named=True)
    importance = model.to_dict()["importance"]
    for name, spread in spreads.items():
        share = spread / sum(spreads.values())
        assert importance[name.removeprefix("effect:")] == pytest.approx(share, abs=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_a_corner_that_hardly_a_row_enters_gets_no_wild_effect(seed):
    random = np.random.default_rng(seed)
    a = random.normal(size=800)
    b = a + random.normal(0, 0.4, 800)
    table = pl.DataFrame({"a": a, "b": b, "y": np.sin(2 * a) * b + random.normal(0, 0.2, 800)})
    model, grid = riata.fit(table, "y", interact="a:b"), np.linspace(-2.5, 2.5, 30)
    everywhere = model.predict({"a": grid.repeat(30), "b": np.tile(grid, 30)})
    assert np.abs(everywhere).max() < 2 * table["y"].abs().max()


def test_a_dates_hour_and_weekday_can_be_a_pair():
    table = rides()
    model = riata.fit(table, "rides", exclude="truth", interact="when:hour:when:weekday")
    assert rmse(model, table) < 0.07


@pytest.mark.parametrize(
    "given", ["hours:sector", ["HOURS:sector", "sector:hours"], [("hours", "sector")]], ids=str
)
def test_a_pair_may_be_given_in_several_ways(given):
    assert riata.fit(people(300), "pay", exclude="truth", interact=given).to_dict()["pairs"] == [
        "hours:sector"
    ]


def test_a_flag_in_a_pair_is_no_curve_and_keeps_its_slope():
    flag = (D == "yes") * 1
    table = TABLE.select("b", flag=flag, y=flag * (5 + TABLE["b"] - TABLE["b"].mean()))
    model = riata.fit(table, "y", interact="b:flag")
    assert model.to_dict()["curves"] == ["b"]
    assert re.search(r"flag .* \+(5|4\.9\d|5\.0\d) +per 1", model.summary())


def test_names_may_hold_colons_and_commas():
    table = people(300).rename({"hours": "h:mm, paid"})
    model = riata.fit(table, "pay", exclude="truth", interact="h:mm, paid:sector")
    assert "effect:h:mm, paid:sector" in model.explain(table).columns


def test_a_pair_that_has_a_columns_name_is_refused_or_not_sought():
    table = people(500).rename({"noise": "hours:sector"}).drop("truth")
    with pytest.raises(ValueError, match="names a pair, and a column"):
        riata.fit(table, "pay", interact=[("hours", "sector")])
    assert "hours:sector" not in riata.fit(table, "pay", flexible=True).to_dict()["pairs"]


def test_a_pair_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(additions, "MOST_ASKED_PRODUCTS", 2)
    assert ("pair", "c:d") in note_kinds(fitted("c:d")[0])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    model = riata.fit(people(600), "pay", exclude="truth", flexible=True)
    model.save(path)
    return model, path


def test_a_model_file_is_format_2_and_gives_the_same_model(saved):
    model, path = saved
    assert json.loads(path.read_text())["version"] == 2
    loaded, new = riata.load(path), people(50, seed=1)
    assert loaded.to_dict() == model.to_dict()
    assert loaded.explain(new).equals(model.explain(new))
    assert loaded.summary() == model.summary()


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file["coding"]["pairs"][0]["products"].append([99, 0]),
        lambda file: file["coding"]["pairs"][0]["first"].update(column="gone"),
        lambda file: file["coding"]["pairs"][0]["second"]["terms"].append("sector=sea"),
        lambda file: file["coding"].pop("pairs"),
        lambda file: file["coding"]["columns"][0].pop("ramps"),
        lambda file: file["means"].pop(),
        lambda file: file.pop("spreads"),
    ],
)
def test_a_damaged_file_is_refused(saved, tmp_path, damage):
    file = json.loads(saved[1].read_text())
    damage(file)
    (tmp_path / "damaged.json").write_text(json.dumps(file))
    with pytest.raises(ValueError, match="damaged model file"):
        riata.load(tmp_path / "damaged.json")


def test_drift_is_measured_through_the_curve(saved):
    model, new = saved[0], people(3000, seed=2).filter(pl.col("age") < 30)
    drift = next(each for each in model.evaluate(new)["drift"] if each["column"] == "age")
    assert drift["effect"] == pytest.approx(model.explain(new)["effect:age"].mean())
    assert drift["effect"] < -1
