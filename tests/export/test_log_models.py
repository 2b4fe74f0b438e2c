"""A log model's query applies the limits of `predict`, or the cap of a model of format 1."""

from datetime import date, timedelta
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import riata
from tests.export.engines import predict_in
from tests.export.models import assert_agrees, assert_agrees_or_null, of_dates

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0"


@cache
def growing(time):
    """Return a model with two trends, a season, levels, a flag, gaps and long-tailed numbers."""
    random, step = np.random.default_rng(0), np.arange(400)
    up, down = random.standard_t(2, size=(2, 400))
    minutes, flag = random.integers(1, 60, 400), random.integers(0, 2, 400)
    table = {
        "day": [date(2019, 1, 1) + timedelta(days=int(k)) for k in random.integers(0, 900, 400)],
        "step": step + 0.5,
        "up": np.where(step % 17, up, np.nan),
        "down": down,
        "took": [f"0:{k:02}:00" for k in minutes],
        "flag": flag,
        "shop": random.choice(["a", "b", "c"], 400),
        "y": np.exp(step / 200 + up.clip(-3, 3) / 3 - down.clip(-3, 3) / 4 + minutes / 99 + flag),
    }
    table["day"][5] = None
    return riata.fit(table, "y", time=time, transform="log", penalty="ridge", alpha=0.01)


@pytest.mark.parametrize("time", [None, "step"])
def test_limits_agree_on_usual_wild_and_missing_values(dialect, time):
    cells = {
        "day": [date(2020, 3, 4), date(2040, 7, 1), None],
        "step": [10.0, 3000.0],
        "up": [0.5, 14.0, -14.0, 1e300, None],
        "down": [0.5, 14.0, -1e30],
        "took": ["0:30:00", "99:00:00"],
        "flag": [True, False],
        "shop": ["b", "unseen"],
    }
    rows = pl.DataFrame(list(product(*cells.values())), schema=list(cells), orient="row")
    with pytest.warns(UserWarning, match="was limited"):
        growing(time).predict(rows)
    assert_agrees(dialect, growing(time), rows)


def test_an_unreadable_cell_gives_null_and_not_a_limit(dialect):
    row = {"day": "2020-03-04", "step": "9", "up": "1", "down": "1", "took": "9", "flag": "1"}
    rows = [row, *(row | {name: "4/3/2020"} for name in row)]
    frame = pl.DataFrame(rows).with_columns(shop=pl.lit("a"))
    assert assert_agrees_or_null(dialect, growing("step"), frame).tolist() == [False] + [True] * 6


def test_a_trend_carries_on_but_stays_a_number(dialect):
    days = [date(2020, 1, 1) + timedelta(days=k) for k in range(60)]
    table = {"day": days, "y": np.exp(np.arange(60) / 20)}
    model = riata.fit(table, "y", transform="log", penalty="lasso", alpha=1e-6)
    later = [date(2020, 1, 1) + timedelta(days=200), date(9000, 1, 1), date(1000, 1, 1)]
    assert assert_agrees(dialect, model, {"day": later})[0] == pytest.approx(np.exp(10), rel=0.01)


def test_a_model_of_only_a_date_agrees(dialect):
    assert_agrees(dialect, of_dates(2019, transform="log"), {"sold": ["2031-05-04 6:00 PM", None]})


def test_a_model_of_format_1_keeps_its_cap(dialect):
    model = riata.load(RELEASE / "log.model.json")
    columns = model.to_dict()["columns"]
    name = next(name for name in model.to_dict()["importance"] if columns[name] == "numeric")
    rows = pl.DataFrame({column: ["", ""] for column in columns} | {name: [-1e30, 1e30]})
    target = model._fitted.target
    assert sorted(predict_in(dialect, model, rows)) == pytest.approx([target.low, target.high])
    assert_agrees(dialect, model, rows)
