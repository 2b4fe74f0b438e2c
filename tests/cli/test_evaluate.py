import json
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import riata
from riata._cli import main
from tests.model.evaluation.tables import FEATURES, OUTCOMES, model_of, table


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table().with_columns(pl.col("x") + 1).write_csv("new.csv")


@pytest.mark.parametrize("target", OUTCOMES)
def test_the_command_prints_what_the_method_returns(target):
    model_of(target).save("model.json")
    printed = run("evaluate", "model.json", "-", "--json", input=Path("new.csv").read_text()).stdout
    assert json.loads(printed) == model_of(target).evaluate("new.csv")
    text = run("evaluate", "model.json", "new.csv").stdout
    assert all(part in text for part in ("These rows", "Cross-validation", '"x": mean from'))
    assert max(map(len, text.splitlines())) <= 80


def test_the_report_is_written_but_never_over_an_input():
    model_of("amount").save("model.json")
    result = run("evaluate", "model.json", "new.csv", "--time", "week", "--report", "page.html")
    assert "Repeating the latest value" in result.stdout
    assert "new.csv" in Path("page.html").read_text("utf-8")
    before = Path("new.csv").read_bytes()
    assert run("evaluate", "model.json", "new.csv", "--report", "new.csv").exit_code
    assert Path("new.csv").read_bytes() == before


def test_a_label_cannot_steer_the_terminal():
    model_of("bought").save("model.json")
    rows = table()
    rows.with_columns(rows["bought"].scatter(0, "\x1b[2J")).write_csv("new.csv")
    text = run("evaluate", "model.json", "new.csv").stdout
    assert "\\x1b[2J" in text


def test_the_test_of_a_fit_is_its_evaluation_and_is_saved():
    options = {"features": FEATURES, "penalty": "lasso", "folds": 3}
    model = riata.fit(table(600, seed=0), "bought", test="new.csv", **options)
    model.save("model.json")
    assert riata.load("model.json").to_dict()["test"] == model.evaluate("new.csv")
    assert 'Drifted: "x"' in " ".join(model.summary().split())


def test_a_test_table_with_no_target_is_refused():
    with pytest.raises(ValueError, match='no column "bought"'):
        riata.fit(table(), "bought", test=table().drop("bought"))
