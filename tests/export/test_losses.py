"""For every loss the query gives the columns of `riata predict`."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy.special import expit, softmax

import riata
from riata._cli import main
from riata._export.dialects import DIALECTS
from tests.export.engines import ENGINES
from tests.export.outcomes import (
    EXPOSURE,
    HAZARDS,
    MIXED,
    OFFSET,
    STRATA,
    assert_same_columns,
    model_of,
    selected,
)
from tests.export.test_sql import HOSTILE

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SETTINGS = {
    "squared": {"offset": OFFSET},
    "huber": {},
    "logistic": {"classes": ("no", "yes"), "offset": OFFSET},
    "multinomial": {"classes": ("1", "2", "10")},
    "poisson": {"exposure": EXPOSURE, "offset": OFFSET},
    "gamma": {},
    "tweedie": {"exposure": EXPOSURE},
    "cox": {"hazards": HAZARDS, "strata": STRATA, "offset": OFFSET},
}
AT = {"cox": "0,10,22.5"}
BESIDE = {"years": 0.5, "shift": 0.25, "ward": "west"}
X_ITSELF = [[0.0, 1.0]]


def with_beside(columns):
    return pl.DataFrame(columns).with_columns(**{k: pl.lit(v) for k, v in BESIDE.items()})


@pytest.mark.parametrize("loss", SETTINGS)
def test_every_loss_agrees_on_every_kind_of_column(dialect, loss):
    rows = with_beside(MIXED).with_columns(pl.col("shop").replace("Köln 3", "unseen"))
    model = model_of(loss, "mixed", **SETTINGS[loss])
    found = assert_same_columns(dialect, model, rows, AT.get(loss))
    assert not any(column.has_nulls() for column in found)


@pytest.mark.parametrize("loss", ["logistic", "multinomial", "poisson", "gamma", "cox"])
def test_extreme_linear_values_never_stop_the_query(dialect, loss):
    outputs = [[0, 1], [0, 0], [0, -1]] if loss == "multinomial" else X_ITSELF
    sizes = np.array([36.0, 372.0, 699.0, 709.9, 745.0, 800.0, 1e300])
    model = model_of(loss, outputs=outputs, **SETTINGS[loss])
    rows = with_beside({"x": [*sizes, *-sizes]})
    found = assert_same_columns(dialect, model, rows, AT.get(loss))
    assert not any(column.has_nulls() for column in found)


@pytest.mark.parametrize("loss", SETTINGS)
def test_a_cell_that_cannot_be_read_makes_every_column_null(dialect, loss):
    outputs = [[0, 0], [0, 0], [1, 2]] if loss == "multinomial" else X_ITSELF
    model = model_of(loss, outputs=outputs, **SETTINGS[loss])
    found = selected(dialect, model, with_beside({"x": ["$1,200", "1"]}), AT.get(loss))
    assert all(column.is_null().to_list() == [True, False] for column in found)


def test_probabilities_are_the_sigmoid_and_a_tie_goes_to_the_first_class(dialect):
    x = np.array([-2.0, 0.0, 1e-20, 3.0])
    model = model_of("logistic", outputs=X_ITSELF, classes=("stays", "leaves"))
    found = assert_same_columns(dialect, model, {"x": x})
    assert found["prediction"].to_list() == ["stays", "stays", "stays", "leaves"]
    np.testing.assert_allclose(found["probability:leaves"], expit(x), rtol=1e-12)


def test_a_tie_of_several_classes_goes_to_the_first_of_them(dialect):
    model = model_of("multinomial", outputs=[[0, -1], [0, 1], [0, 1]], classes="cba")
    found = assert_same_columns(dialect, model, {"x": [-1.0, 0.0, 1.0]})
    assert found["prediction"].to_list() == ["c", "c", "b"]


def test_a_model_of_classes_with_no_columns_left_gives_the_shares(dialect):
    shares = np.array([0.2, 0.5, 0.3])
    model = model_of("multinomial", outputs=np.c_[np.log(shares), 0 * shares], classes="abc")
    found = assert_same_columns(dialect, model, {"other": [1, 2]})
    assert found.row(1) == pytest.approx(("b", *shares))


def test_more_classes_than_a_function_takes_arguments(dialect):
    outputs, x = np.random.default_rng(2).normal(0, 2, (130, 2)), np.linspace(-3, 3, 5)
    model = model_of("multinomial", outputs=outputs, classes=[f"c{k}" for k in range(130)])
    found = assert_same_columns(dialect, model, {"x": x})
    expected = softmax(outputs[:, 0] + np.outer(x, outputs[:, 1]), axis=1)
    np.testing.assert_allclose(found.drop("prediction"), expected, rtol=1e-9)


@pytest.mark.parametrize(("dialect", "needed"), [("sqlite", 23), ("postgres", 11)])
def test_more_columns_than_the_database_allows_are_refused(dialect, needed, monkeypatch):
    monkeypatch.setitem(DIALECTS, dialect, replace(DIALECTS[dialect], most_columns=10))
    model = model_of("multinomial", classes="abcdefghij")
    with pytest.raises(ValueError, match=f"needs {needed} columns, and {dialect} allows 10"):
        model.to_sql("rows_in", dialect)


def test_sqlite_reads_each_cell_and_takes_each_exponential_once():
    calls = []
    model = model_of("multinomial", classes="abcde")
    with closing(sqlite3.connect(":memory:")) as database:
        database.create_function("EXP", 1, lambda x: calls.append("exp") or np.exp(x))
        database.create_function("TYPEOF", 1, lambda _: calls.append("type") or "integer")
        database.execute("CREATE TABLE rows_in AS SELECT 1 AS x")
        database.execute(model_of("huber", outputs=X_ITSELF).to_sql("rows_in")).fetchall()
        one_reading = len(calls)
        database.execute(model.to_sql("rows_in")).fetchall()
    assert calls.count("exp") == 5
    assert calls.count("type") == 2 * one_reading > 0


def plan_of(dialect, explain):
    model = model_of("multinomial", outputs=[[0, 0.4321], [0, 0.1], [0, 0.2]], classes="abc")
    query = f"{explain} {model.to_sql('rows_in', dialect)}"
    return str(ENGINES[dialect](pl.DataFrame({"x": [1.0, 2.0]}), "rows_in", query)), query


def test_duckdb_takes_each_linear_value_from_an_earlier_step():
    plan, _ = plan_of("duckdb", "EXPLAIN (FORMAT JSON)")
    assert "riata:linear 0" in plan
    assert plan.count("riata:value 0") == 1


def test_postgres_keeps_each_subquery_as_a_step_of_its_own():
    plan, query = plan_of("postgres", "EXPLAIN")
    assert plan.count("Result") == query.count("LATERAL") > 0


def test_a_key_can_be_added_whatever_the_tables_other_columns_are_called(dialect):
    model = model_of("logistic", outputs=X_ITSELF, classes="ab")
    rows = pl.DataFrame({"id": ["p", "q"], "x": [1.0, -1.0], "riata:linear": [-5.0, 5.0]})
    query = model.to_sql("rows_in", dialect).replace("SELECT", "SELECT t.id,", 1)
    _, found = ENGINES[dialect](rows, "rows_in", query)
    assert [tuple(row[:2]) for row in found] == [("p", "b"), ("q", "a")]


def test_hostile_class_names_stay_text(dialect):
    classes = [*HOSTILE, "tab\tbed", "%s %(x)s", "NULL", "a\rb", "e" * 51]
    slopes = np.arange(len(classes), dtype=float)
    model = model_of("multinomial", outputs=np.c_[-(slopes**2) / 2, slopes], classes=classes)
    found = assert_same_columns(dialect, model, {"x": slopes})
    assert found["prediction"].to_list() == classes
    assert found.columns[1:] == [f"probability:{name}" for name in classes]


@pytest.mark.parametrize(
    ("dialect", "classes", "message"),
    [
        ("sqlite", ["AA", "Aa"], "would name the same column"),
        ("duckdb", ["AA", "Aa"], "would name the same column"),
        ("postgres", ["a", "é" * 26], "to 63 bytes"),
        ("sqlite", ["a", "b\0c"], "control character"),
        ("postgres", ["a", "\x1b[31m"], "control character"),
    ],
)
def test_a_class_that_cannot_name_a_column_is_refused(dialect, classes, message):
    with pytest.raises(ValueError, match=message):
        model_of("logistic", classes=classes).to_sql("rows_in", dialect)


def test_postgres_tells_classes_apart_by_case():
    model = model_of("logistic", outputs=X_ITSELF, classes=["AA", "Aa"])
    assert_same_columns("postgres", model, {"x": [-1.0, 1.0]})


@pytest.mark.parametrize("dtype", [pl.Float64, pl.String])
def test_the_mean_is_in_proportion_to_a_usable_exposure(dialect, dtype):
    years = pl.Series([2.0, 0.0, 0.0, 1.0, -1.0, None, np.nan, np.inf, 99.0, 1e-300, 1e300])
    shift = [0.5, 0.5, None, None, *[0.5] * 5, -200.0, 200.0]
    model = model_of("poisson", outputs=X_ITSELF, **SETTINGS["poisson"])
    rows = pl.DataFrame({"years": years.cast(dtype), "shift": shift}).with_columns(x=1.0)
    found = assert_same_columns(dialect, model, rows)["prediction"].to_list()
    assert found[:9] == [pytest.approx(2 * np.exp(1.5)), 0.0, *[None] * 7]


def test_survival_follows_the_hazard_of_the_rows_stratum(dialect):
    model = model_of("cox", outputs=X_ITSELF, hazards=HAZARDS, strata=STRATA)
    rows = {"x": [0.5] * 4, "ward": [" east", "West", "North", None]}
    found, risk = assert_same_columns(dialect, model, rows, "7,20"), np.exp(0.5)
    assert found.columns == ["prediction", "survival:7", "survival:20"]
    expected = np.exp(-risk * np.array([[0.0, 0.4], [0.3, 0.3], [np.nan] * 2, [np.nan] * 2]))
    np.testing.assert_allclose(found.drop("prediction"), expected, rtol=1e-12)
    np.testing.assert_allclose(found["prediction"], risk, rtol=1e-12)
    assert selected(dialect, model, {"x": [0.0]}).rows() == [(1.0,)]


def test_the_command_takes_times_only_for_a_cox_model_and_warns_of_a_late_one(tmp_path):
    def export(model):
        model.save(path := str(tmp_path / "model.json"))
        flags = ["--sql", "sqlite", "--table", "t", "--at", "10,365"]
        return CliRunner().invoke(main, ["export", path, *flags], catch_exceptions=False)

    result = export(model_of("cox", outputs=X_ITSELF, hazards=HAZARDS[:1]))
    assert '"survival:365"' in result.stdout
    assert "survival:365 is probably too high" in " ".join(result.stderr.split())
    assert "this is a Gamma model" in " ".join(export(model_of("gamma")).stderr.split())


REAL = {
    "Telco-Customer-Churn.csv": {"target": "Churn"},
    "Dry_Bean_Dataset.csv.gz": {"target": "Class"},
    "freMTPL2freq.csv.gz": {"target": "ClaimNb", "exposure": "Exposure"},
    "flchain.csv": {"target": "futime", "event": "death", "strata": "sex", "exclude": "chapter"},
}


@cache
def real_model(path):
    separator = ";" if "Bean" in path.name else ","
    rows = pl.read_csv(path, separator=separator, infer_schema=False).sample(1_000, seed=0)
    return riata.fit(rows, **REAL[path.name], penalty="ridge", alpha=0.01), rows


@pytest.mark.parametrize("name", REAL)
def test_real_tables_agree(dialect, data_dir, name):
    model, rows = real_model(data_dir / "tables" / name)
    assert_same_columns(dialect, model, rows, "365,3650" if "event" in REAL[name] else None)
