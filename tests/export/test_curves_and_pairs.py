"""The query of a model with curves and pairs gives the columns of `riata predict`."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest

import riata
from riata._export.dialects import DIALECTS
from riata._model.fitted import Linear
from riata._tables.flexible_terms import ALONE, Pair, Ramp, Side
from tests.export.engines import ENGINES, predict_in
from tests.export.models import assert_agrees, assert_agrees_or_null, fitted
from tests.export.outcomes import assert_same_columns, selected
from tests.export.test_sql import HOSTILE

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = 300
FEATURES = ["size", "age", "year", "when", "shop", "kind", "plain"]
# Every kind of side, on either hand.
PAIRS = "size:age,size:shop,kind:age,shop:kind,year:shop,when:size,when:hour:kind,age:when:weekday"
FITS = {
    "squared": {"target": "amount", "transform": "none"},
    "log": {"target": "amount", "transform": "log"},
    "huber": {"target": "amount", "loss": "huber"},
    "gamma": {"target": "amount", "loss": "gamma"},
    "logistic": {"target": "sold"},
    "multinomial": {"target": "grade"},
    "poisson": {"target": "claims", "exposure": "years"},
    "cox": {"target": "amount", "event": "sold", "strata": "ward"},
}
USUAL = {
    "size": "0.5",
    "age": "30",
    "year": "2010",
    "when": "2020-03-04 06:00",
    "shop": "b",
    "kind": "new",
    "plain": "1",
}


@cache
def table():
    random = np.random.default_rng(0)
    size, age = random.standard_t(3, ROWS), random.integers(0, 80, ROWS)
    year, hours = random.integers(2000, 2021, ROWS), random.integers(0, 20_000, ROWS)
    plain = random.standard_t(3, ROWS)
    z = np.sin(size) + abs(year - 2012) / 9 + np.tanh(plain) + random.normal(0, 0.3, ROWS)
    frame = pl.DataFrame(
        {
            "size": size,
            "age": age.astype(float),
            "year": year.astype(float),
            "when": [datetime(2019, 1, 1) + timedelta(hours=int(k)) for k in hours],
            "shop": random.choice([*"abcdefghijklm", "Köln"], ROWS),
            "kind": random.choice(["new", "old"], ROWS),
            "plain": plain,
            "amount": np.exp(z),
            "sold": np.where(z > np.median(z), "yes", "no"),
            "grade": np.array([*"ABC"])[np.digitize(z, [0.2, 1.0])],
            "claims": random.poisson(np.exp(z / 2)),
            "years": random.uniform(0.5, 2, ROWS),
            "ward": random.choice(["East", "West"], ROWS),
        }
    )
    return frame.with_columns(
        frame[name].clone().scatter(range(k, ROWS, 29), None)
        for k, name in enumerate(["size", "when", "shop"])
    )


@cache
def flexible(loss, penalty="ridge"):
    return riata.fit(
        table(),
        **FITS[loss],
        features=FEATURES,
        curve="size,year,when",
        interact=f"{PAIRS},when:month:kind" if loss in ("squared", "log") else "size:age,year:shop",
        penalty=penalty,
        alpha=0.1 if penalty == "ridge" else 0.01,
    )


def awkward_rows(model):
    """Return random blends of cells that are missing, unseen, far out, or on and beside knots."""
    random, columns = np.random.default_rng(1), model._fitted.coding.by_name
    moments = [datetime(1969, 12, 31, 23), datetime(1900, 5, 5, 5), datetime(2026, 2, 1), None]
    cells = {
        "shop": ["a", " B ", "KÖLN", "m", "unseen", None],
        "kind": ["new", "old", "unseen", None],
        "when": [*moments, *table()["when"].drop_nulls()[:20]],
        "plain": [0.3, -1.0, 9.0, -9.0, 500.0, None],
        "years": [0.5, 2.0],
        "ward": ["East", "West"],
    }
    beyond = {"size": [-1e300, 1e300], "age": [-5.0, 200.0], "year": [1950.0, 2025.0, 2050.0]}
    for name, far in beyond.items():
        knots = np.unique([(ramp.start, ramp.end) for ramp in columns[name].ramps])
        cells[name] = [None, *far, *knots.tolist(), *(knots + 0.01).tolist()]
    return pl.DataFrame(
        {name: pl.Series(own)[random.integers(0, len(own), 400)] for name, own in cells.items()}
    )


def with_terms(model, columns, coefs, pairs=()):
    """Return a squared-loss model with these codings, and coefficients that are otherwise 0."""
    base = model._fitted
    coding = replace(base.coding.with_columns(*columns), pairs=pairs)
    output = Linear(1.0, tuple(coefs.get(term, 0.0) for term in coding.terms))
    zeros = (0.0,) * len(coding.terms)
    return riata.Model(replace(base.with_output(output), coding=coding, means=zeros, scales=zeros))


@pytest.mark.parametrize("loss", FITS)
def test_every_loss_agrees_on_awkward_rows(dialect, loss):
    model = flexible(loss)
    at = "1,3" if loss == "cox" else None
    found = assert_same_columns(dialect, model, awkward_rows(model), at)
    assert not any(column.has_nulls() for column in found)


@pytest.mark.parametrize("loss", ["squared", "log"])
def test_a_lasso_that_drops_most_terms_agrees(dialect, loss):
    model = flexible(loss, "lasso")
    assert model.to_dict()["pairs"]
    assert_agrees(dialect, model, awkward_rows(model))


def test_the_log_model_puts_every_kind_of_limit_to_the_test():
    model = flexible("log")
    limits = model._fitted.limits
    assert any(" * " in term for term in limits.trends)
    assert limits.usual["size"] != limits.utmost["size"]
    with pytest.warns(UserWarning, match="was limited"):
        model.predict(awkward_rows(model))


def test_hours_and_weekdays_are_read_from_text_on_the_wall_clock(dialect):
    days = ["2020-03-01", "2020-02-29", "1969-12-31", "1969-12-28", "1000-01-01", "9999-12-30"]
    clocks = ["", " 24:00", " 12:30 AM", " 12:00 pm", " 6:05 PM", "T23:59:59.9", "T01:00:00+05:00"]
    moments = [day + clock for day in days for clock in clocks] + ["2020-02-30", "n/a", "", None]
    assert_agrees(dialect, flexible("squared"), [USUAL | {"when": each} for each in moments])


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("us")])
def test_hours_and_weekdays_are_read_from_typed_cells(dialect, dtype):
    moments = [datetime(1969, 12, 27, 0, 59, 59) + timedelta(hours=7 * k) for k in range(40)]
    rows = pl.DataFrame([USUAL] * 40).with_columns(when=pl.Series(moments).cast(dtype))
    assert_agrees(dialect, flexible("squared"), rows)


@pytest.mark.parametrize("loss", ["squared", "log", "multinomial"])
def test_a_cell_that_cannot_be_read_gives_null(dialect, loss):
    unreadable = ({name: "4/3/2020"} for name in ("size", "age", "year", "when", "plain"))
    found = selected(dialect, flexible(loss), [USUAL, *(USUAL | cell for cell in unreadable)])
    assert all(column.is_null().to_list() == [False] + [True] * 5 for column in found)


def test_a_trend_carries_on_and_a_curve_stays_level(dialect):
    years = [USUAL | {"year": year} for year in ("2030", "2040", "2050")]
    first, second = np.diff(predict_in(dialect, flexible("squared"), pl.DataFrame(years)))
    assert first == pytest.approx(second)
    assert abs(first) > 1e-3
    sizes = pl.DataFrame([USUAL | {"size": size} for size in ("100", "1000")])
    assert np.ptp(predict_in(dialect, flexible("squared"), sizes)) == 0


def test_columns_that_act_only_through_a_product_never_stop_the_query(dialect):
    base = fitted({"x": np.arange(20) / 7, "z": np.arange(20) % 7 / 3}, transform="none")
    ramps = (Ramp(0.0, 2.0, is_open=True), Ramp(0.0, -1.0, is_open=True))
    x, z = (replace(column, ramps=ramps) for column in base._fitted.coding.used)
    sides = Side("x", terms=x.terms[1:]), Side("z", terms=z.terms[1:])
    pair = Pair(*sides, ((0, 0), (1, 1), (ALONE, 1), (ALONE, 0)))
    model = with_terms(base, (x, z), dict(zip(pair.terms, (3, -2, 1e-30, 5), strict=True)), (pair,))
    cells = ["0", "1", "-3", "1e-299", "-1e-299", "1e-90", "1e90", "-1e90", "1e120", "$5"]
    for rows in ({"x": cells, "z": cells}, {"x": cells, "z": "-1"}):
        assert assert_agrees_or_null(dialect, model, rows).tolist() == [False] * 8 + [True] * 2
    assert np.isnan(predict_in(dialect, model, pl.DataFrame({"x": [1e300], "z": [1e300]})))


def test_a_curve_with_no_ramp_left_is_still_held(dialect):
    base = fitted({"x": np.arange(20) / 7}, transform="none")
    model = with_terms(base, [replace(base._fitted.coding.used[0], is_held=True)], {"x": 2.0})
    found = assert_agrees(dialect, model, {"x": [-4.0, 1.0, 50.0]})
    assert found == pytest.approx([1, 3, 1 + 2 * 19 / 7])


def test_hostile_names_and_levels_stay_text(dialect):
    name, levels = 'it\'s "x"; --', [*HOSTILE] * 12
    columns = {name: np.random.default_rng(3).normal(size=len(levels)), "origin": levels}
    model = fitted(columns, categorical="origin", curve=[name], interact=[f"{name}:origin"])
    assert model.to_dict()["pairs"]
    assert_agrees(dialect, model, columns)


def test_a_key_can_be_added(dialect):
    query = flexible("log").to_sql("rows_in", dialect).replace("SELECT", "SELECT t.id,", 1)
    _, found = ENGINES[dialect](pl.DataFrame([USUAL | {"id": "p"}]), "rows_in", query)
    assert [row[0] for row in found] == ["p"]


def test_a_log_model_states_its_products_no_more_often_than_another(dialect):
    plain, log = (len(flexible(loss).to_sql("rows_in", dialect)) for loss in ("squared", "log"))
    assert log < 1.2 * plain


def test_more_ramps_than_the_database_has_columns_are_refused(monkeypatch):
    monkeypatch.setitem(DIALECTS, "sqlite", replace(DIALECTS["sqlite"], most_columns=30))
    with pytest.raises(ValueError, match="sqlite allows 30"):
        flexible("squared").to_sql("rows_in", "sqlite")
