import csv
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import riata
from riata._cli import main
from tests.workflow.synthetic import sales

FIT = ("fit", "sales.csv", "--target", "price")


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def process(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales().write_csv("sales.csv")


@pytest.fixture
def model():
    fitted = riata.fit("sales.csv", "price")
    fitted.save("model.json")
    return fitted


def test_fit_prints_one_json_object_with_the_promised_keys():
    found = json.loads(run(*FIT, "--json", "-o", "model.json").stdout)
    promised = """target transform rows_used rows_dropped penalty alpha l1_ratio solver converged
        gap intercept coefficients columns cv notes"""
    assert set(promised.split()) <= set(found)
    assert set(found["cv"]) == {"r2", "rmse", "mae"}
    assert found["columns"]["area"] == "categorical"
    assert found == riata.load("model.json").to_dict()


def test_flags_mean_what_the_keyword_arguments_do():
    flags = "--penalty elastic-net --l1-ratio 0.3 --no-standardize --rule 1se --folds 4 --seed 7"
    lists = ["--features", "size, age", "--features", "area", "--exclude", "age", "--missing=-200"]
    options = {"penalty": "elastic-net", "l1_ratio": 0.3, "standardize": False, "rule": "1se"}
    expected = riata.fit(
        "sales.csv", "price", features=["size", "area"], folds=4, seed=7, missing=-200, **options
    ).to_dict()
    found = json.loads(run(*FIT, *flags.split(), *lists, "--json").stdout)
    assert (found["coefficients"], found["cv"]) == (expected["coefficients"], expected["cv"])


def test_descent_flags_give_the_textbook_step():
    flags = "--features size --penalty ridge --alpha 0 --no-standardize --solver gd --json"
    result = process("-m", "riata", *FIT, *flags.split(), "--learning-rate=1e-5", "--epochs=1")
    step = 1e-5 * (sales()["size"] * sales()["price"]).mean()
    assert json.loads(result.stdout)["coefficients"]["size"] == pytest.approx(step)
    assert result.stderr.startswith("Warning: ")


def test_show_repeats_the_summary_and_the_report():
    fitted = run(*FIT, "-o", "model.json", "--report", "first.html")
    assert run("show", "model.json", "--report", "second.html").stdout == fitted.stdout
    for report in ("first.html", "second.html"):
        assert "area" in Path(report).read_text(encoding="utf-8")


def test_whole_columns_are_counted_in_the_summary_and_again_from_the_file():
    fitted = run(*FIT, "--whole-columns", "--alpha", "1", "-o", "model.json")
    assert "Group lasso, alpha 1, 3 of 4 columns kept." in fitted.stdout
    assert run("show", "model.json").stdout == fitted.stdout
    found = json.loads(run("show", "model.json", "--json").stdout)
    assert (found["method"], found["whole_columns"]) == ("group lasso", True)
    assert found["kept_columns"] == ["size", "age", "area"]


def test_predict_gives_one_exact_row_for_each_input_row(model):
    result = run("predict", "model.json", "sales.csv", "--keep", "area,price", "--interval", "0.9")
    written = pl.read_csv(io.StringIO(result.stdout))
    assert written.columns == ["area", "price", "prediction", "lower", "upper"]
    assert written[:, :2].equals(sales().select("area", "price"))
    assert written[:, 2:].equals(model.predict("sales.csv", 0.9))


def test_kept_text_is_never_a_formula_and_numbers_stay_numbers(model):
    cells = ["=1+1", "@SUM(A1)", "-2+3", "+x", "-2.5", "007", 'a,"b"']
    sales(7).with_columns(pl.Series("=note", cells)).write_csv("new.csv")
    assert run("predict", "model.json", "new.csv", "--keep", "=note", "-o", "out.csv").stdout == ""
    written = [row[0] for row in csv.reader(Path("out.csv").read_text().splitlines())]
    assert written == ["'=note", "'=1+1", "'@SUM(A1)", "'-2+3", "'+x", "-2.5", "007", 'a,"b"']


def test_predict_warns_on_standard_error(model):
    result = run("predict", "model.json", "-", input="size,age,area,garden\n90,5,moon,\n")
    assert result.stderr.startswith("Warning: ")
    assert "moon" in result.stderr
    assert len(result.stdout.splitlines()) == 2


def test_a_failed_predict_leaves_the_earlier_output(model):
    Path("out.csv").write_text("earlier")
    Path("bad.csv").write_text(Path("sales.csv").read_text() + "1,2,3,4,5,6,7,8\n")
    assert run("predict", "model.json", "sales.csv", "bad.csv", "-o", "out.csv").exit_code == 1
    assert Path("out.csv").read_text() == "earlier"
    assert not list(Path().glob(".*"))


def test_exported_sql_predicts_the_same(model):
    query = run("export", "model.json", "--sql", "sqlite", "--table", "sales").stdout
    with closing(sqlite3.connect(":memory:")) as database:
        sales().to_pandas().to_sql("sales", database)
        rows = database.execute(query).fetchall()
    np.testing.assert_allclose([row[-1] for row in rows], model.predict(sales()), atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("fit", "sales.csv", "--target", "prise"), 1, 'Did you mean "price"?'),
        (("fit", "absent.csv", "--target", "price"), 1, "absent.csv"),
        (("fit", "sales.csv", "--target", "area", "--loss", "squared"), 1, '"area"'),
        ((*FIT, "-o", "./sales.csv"), 2, "overwrite"),
        ((*FIT, "-o", "same", "--report", "same"), 2, "overwrite"),
        ((*FIT, "--report", "nowhere/report.html"), 2, "does not exist"),
        ((*FIT, "-o", "~no-such-user/model.json"), 2, "Cannot write"),
        ((*FIT, "-o", "."), 2, "is a folder"),
        ((*FIT, "--alpha", "-1"), 2, "--alpha"),
        ((*FIT, "--folds", "many"), 2, "--folds"),
        ((*FIT, "--solver", "normal", "--penalty", "lasso"), 2, "active-set"),
        ((*FIT, "--solver", "gd", "--epochs", "-3"), 2, "epochs"),
        ((*FIT, "--solver", "gd", "--alpha", "1", "--learning-rate", "50"), 1, "rate"),
        ((*FIT, "--whole-columns", "--increasing", "size"), 2, "--whole-columns"),
        ((*FIT, "--whole-columns", "--penalty", "ridge"), 2, "keeps them all"),
        ((*FIT, "--workers", "0"), 2, "--workers"),
        (("predict", "model.json", "sales.csv", "-o", "sales.csv"), 2, "overwrite"),
        (("predict", "model.json", "sales.csv", "-o", "out.xls"), 2, "CSV"),
        (("predict", "model.json", "sales.csv", "--keep", "aera"), 1, 'Did you mean "area"?'),
        (("predict", "sales.csv", "model.json"), 1, "not a Riata model"),
        (("show", "absent.json"), 1, "absent.json"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_no_file(model, arguments, status, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(("table", "target"), [("houses", "price"), ("diabetes", "progression")])
def test_the_demo_explains_its_table_and_writes_the_report(table, target):
    assert target in run("demo", table).stdout
    assert target in Path("riata-demo.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (FIT, {"sklearn", "pandas", "dask", "matplotlib", "jinja2", "sqlglot"}),
        (("predict", "model.json", "sales.csv"), {"numba", "scipy", "pandas", "dask"}),
        (("--help",), {"numba", "polars"}),
    ],
)
def test_a_command_imports_only_what_it_needs(model, arguments, unneeded):
    log = process("-X", "importtime", "-m", "riata", *arguments).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & unneeded


def test_local_workers_give_the_same_model_from_standard_input(model):
    pytest.importorskip("distributed")
    arguments = ("fit", "-", "--target", "price", "--workers", "2", "--json")
    result = process("-m", "riata", *arguments, input=Path("sales.csv").read_text())
    assert json.loads(result.stdout)["coefficients"] == pytest.approx(
        model.to_dict()["coefficients"], abs=1e-8
    )
    assert "Traceback" not in result.stderr


def test_a_dash_is_never_the_name_of_an_output_file(model):
    predict = ("predict", "model.json", "sales.csv")
    assert run(*predict, "-o", "-").stdout == run(*predict).stdout
    assert run(*FIT, "-o", "-").exit_code == 2
    assert not Path("-").exists()
