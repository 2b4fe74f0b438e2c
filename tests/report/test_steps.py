"""The step for which an effect is quoted, in a fresh model and in one read from its file."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import riata
from riata._report.effects import column_effects

N = 400
rng = np.random.default_rng(0)
SHARE = np.r_[0.0, 1.0, rng.random(N - 2)]
FLAG = (rng.random(N) < 0.3).astype(float)
WEIGHTS = rng.uniform(0.2, 3, N)


def with_gaps(values):
    return np.where(np.arange(N) % 3 == 2, np.nan, values)


COLUMNS = {
    "share": (SHARE, 0.1),
    "share to one place": (SHARE.round(1), 0.1),
    "even grid": (np.linspace(0, 1, N), 0.1),
    "halves": (np.resize([0, 0.5, 0.5, 1], N), 0.1),
    "share with gaps": (with_gaps(SHARE), 0.1),
    "rating": (np.r_[1.0, 5.0, rng.normal(3, 0.5, N - 2)], 0.1),
    "density": (rng.normal(0.997, 0.002, N), 0.001),
    "share and a wild value": (np.r_[SHARE[:-1], 9999], 0.1),
    "share and a huge value": (np.r_[SHARE[:-1], -1e9], 0.1),
    "age and a wild value": (np.r_[rng.integers(18, 90, N - 1), 99_999], 10),
    "flag": (FLAG, 1),
    "flag with gaps": (with_gaps(FLAG), 1),
    "flag set once": (np.eye(N)[0], 1),
    "flag and a wild value": (np.r_[FLAG[:-1], 999], 1),
    "small count": (rng.poisson(0.4, N), 1),
    "two years": (2020 + FLAG, 1),
    "skewed amount": (rng.lognormal(8, 1, N), 1000),
}


def effect_of(model):
    (effect,) = column_effects(model._fitted)
    return effect


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("name", COLUMNS)
def test_a_number_is_quoted_for_a_rise_that_its_rows_show(name, weight, tmp_path):
    values, step = COLUMNS[name]
    frame = pl.DataFrame({"x": values, "y": 3.0 * np.nan_to_num(values), "w": WEIGHTS})
    options = {"alpha": 0, "transform": "none", "features": "x"}
    model = riata.fit(frame, "y", weight=weight, **options)
    model.save(tmp_path / "model.json")
    for each in (model, riata.load(tmp_path / "model.json")):
        assert effect_of(each).step == f"{step:,}"
        assert effect_of(each).slope == pytest.approx(3 * step)


@pytest.mark.parametrize(
    ("span", "period", "days"),
    [(900, "year", 365.25), (364, "year", 365.25), (90, "month", 365.25 / 12), (12, "day", 1)],
)
def test_a_trend_is_quoted_for_a_period_that_the_dates_span(span, period, days):
    elapsed = np.resize(np.arange(span + 1), 1000)
    dates = [datetime(2020, 1, 1) + timedelta(int(day)) for day in elapsed]
    frame = pl.DataFrame({"when": dates, "y": 2.0 * elapsed})
    effect = effect_of(riata.fit(frame, "y", alpha=0, transform="none"))
    assert (effect.step, effect.slope) == (period, pytest.approx(2 * days))
