from datetime import date

import numpy as np
import polars as pl
import pytest

import riata
from tests.flexible.samples import people, rmse, tent
from tests.workflow.synthetic import note_kinds


def curve_of(x, truth, noise=0.3, name="x", **options):
    y = truth + np.random.default_rng(1).normal(0, noise, len(x))
    table = pl.DataFrame({name: x, "y": y, "truth": truth})
    return riata.fit(table, "y", features=name, curve=name, **options), table


RANDOM = np.random.default_rng(0)
AGES, SKEWED = RANDOM.uniform(18, 80, 2000), RANDOM.lognormal(0, 2.5, 2000)
GAINS = np.where(RANDOM.random(2000) < 0.9, 0, RANDOM.uniform(100, 10_000, 2000))
FEW = RANDOM.integers(0, 5, 2000)
SHAPES = {
    "a tent": (AGES, tent(AGES)),
    "skewed": (SKEWED, np.log(SKEWED) / 2),
    "a spike": (GAINS, np.where(GAINS > 0, GAINS / 3000 - 2, 0)),
    "few values": (FEW, np.array([0, 2, -1, 0.5, 3])[FEW]),
    "one wild value": (np.append(AGES, 1e9), np.append(tent(AGES), 3)),
    "wilder and wilder": (np.append(AGES, [1e3, 1e6, 1e9]), np.append(tent(AGES), [3, 2, 3])),
    "wild values": (np.append(AGES, [1e9, -1e12]), np.append(tent(AGES), [3, 3])),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_curve_recovers_its_truth(name):
    model, table = curve_of(*SHAPES[name], transform="none")
    assert model.to_dict()["converged"]
    assert rmse(model, table) < 0.07


def test_a_curve_is_flat_beyond_the_training_range_and_says_so():
    model, _ = curve_of(AGES, tent(AGES))
    ends = model.predict({"x": [AGES.min(), AGES.max()]})
    with pytest.warns(UserWarning, match="Its curve is flat there"):
        np.testing.assert_array_equal(model.predict({"x": [-1e300, 500.0]}), ends)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(6))
def test_rows_of_no_weight_leave_no_steep_ramp_behind(seed):
    random = np.random.default_rng(seed)
    x = np.append(random.uniform(0, 10, 500), 60)
    weights, truth = np.append(random.integers(0, 2, 500), 0), np.abs(x.clip(0, 10) - 5) / 2
    table = pl.DataFrame({"x": x, "w": weights, "y": truth + random.normal(0, 0.3, 501)})
    model = riata.fit(table, "y", curve="x", weight="w", transform="none")
    grid = np.linspace(-5, 70, 751)
    assert np.abs(model.predict({"x": grid}) - np.abs(grid.clip(0, 10) - 5) / 2).max() < 0.8


@pytest.mark.parametrize("stray", [1801, 2190])
def test_a_stray_year_spoils_no_curve_and_a_note_says_that_it_stops(stray):
    years = np.append(RANDOM.integers(1980, 2020, 2000), stray)
    model, table = curve_of(years, np.abs(years.clip(1980, 2019) - 2000) / 5, name="year")
    assert rmse(model, table) < 0.07
    assert "does not carry on" in str(model.to_dict()["notes"])


def test_zero_padded_hours_are_numbers_if_they_are_to_bend():
    hours = RANDOM.integers(0, 24, 1000)
    model, _ = curve_of([f"{hour:02}" for hour in hours], np.sin(hours / 4))
    assert model.to_dict()["curves"] == ["x"]


def test_a_missing_value_counts_as_the_mean():
    model, _ = curve_of(AGES, tent(AGES))
    with pytest.warns(UserWarning, match="the training mean was used"):
        absent, mean = model.predict({"x": [None, AGES.mean()]})
    assert absent == pytest.approx(mean)


MONTHS = np.arange(144)
TIMES = {
    "when": [date(2010 + month // 12, month % 12 + 1, 1) for month in MONTHS],
    "year": 2010 + MONTHS / 12,
    "t": MONTHS * 1.0,
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("transform", ["none", "log"])
@pytest.mark.parametrize("increasing", [False, True])
@pytest.mark.parametrize("name", TIMES)
def test_a_trend_in_time_carries_on_at_its_last_slope(name, increasing, transform):
    linear = 2 + 0.05 * np.minimum(MONTHS, 50) + 0.02 * np.maximum(MONTHS - 50, 0)
    noisy = linear + np.random.default_rng(0).normal(0, 0.01, len(MONTHS))
    table = pl.DataFrame({name: TIMES[name], "y": np.exp(noisy) if transform == "log" else noisy})
    options = {"time": "t"} if name == "t" else {}
    options |= {"increasing": name} if increasing else {}
    model = riata.fit(table[:108], "y", curve=name, transform=transform, **options)
    later = model.predict(table[108:])
    np.testing.assert_allclose(
        np.log(later) if transform == "log" else later, linear[108:], atol=0.1
    )


def test_a_curved_trend_leaves_a_log_models_limits_in_force():
    random = np.random.default_rng(0)
    year, gross = random.uniform(2000, 2020, 1500), random.normal(size=1500)
    tare = gross + random.normal(0, 0.03, 1500)
    log = np.sin(year - 2000) / 2 + 4 * (gross - tare) + random.normal(0, 0.05, 1500)
    table = pl.DataFrame({"year": year, "gross": gross, "tare": tare, "y": np.exp(log)})
    model = riata.fit(table, "y", curve="year", transform="log")
    with pytest.warns(UserWarning, match="limited in 1 row"):
        (wild,) = model.predict({"year": 2010, "gross": 1.5, "tare": -1.5})
    assert wild < 4 * np.exp(1.1) * table["y"].max()


@pytest.mark.parametrize("loss", ["squared", "huber"])
@pytest.mark.parametrize(("flag", "sign"), [("increasing", 1), ("decreasing", -1)])
def test_a_direction_holds_along_the_whole_curve(flag, sign, loss):
    model, _ = curve_of(AGES, sign * tent(AGES), loss=loss, **{flag: "x"})
    steps = sign * np.diff(model.predict({"x": np.linspace(10, 90, 801)}))
    assert steps.min() >= -1e-12
    assert steps[:350].sum() > 1.8
    assert steps[400:].sum() < 0.05


@pytest.mark.parametrize("whole_columns", [False, True])
def test_a_forced_curve_has_a_free_slope_and_penalised_bends(whole_columns):
    model, table = curve_of(AGES, tent(AGES), force="x", alpha=10, whole_columns=whole_columns)
    slope = np.polyfit(AGES, table["y"], 1)[0]
    assert model.to_dict()["coefficients"] == pytest.approx({"x": slope})


def test_a_flag_stays_straight_with_a_note():
    model, _ = curve_of(FEW % 2, FEW % 2 * 1.0)
    assert ("curve", "x") in note_kinds(model)
    assert list(model.to_dict()["coefficients"]) == ["x"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"curve": "sector"}, "read as categories"),
        ({"curve": "agee"}, 'Did you mean "age"'),
        ({"curve": "pay"}, "cannot also be in --curve"),
        ({"curve": "age", "exclude": "age"}, "both --exclude and --curve"),
        ({"interact": "age"}, "must name two columns"),
        ({"interact": "age:hourz"}, 'Did you mean "hours"'),
        ({"interact": "age:age"}, "with itself"),
        ({"interact": "age:pay"}, "cannot also be in --interact"),
        ({"interact": "age:hour:sector"}, "not read as dates"),
        ({"interact": [("age", "hours", "sector")]}, "takes pairs"),
        ({"interact": "age:hours", "increasing": "age"}, "both --increasing and --interact"),
        ({"flexible": True, "folds": "loo"}, "needs a number of --folds"),
    ],
    ids=str,
)
def test_a_wrong_request_names_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        riata.fit(people(60), "pay", **options)
