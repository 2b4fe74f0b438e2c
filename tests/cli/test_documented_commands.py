"""After `riata demo`, each command on its table runs as the docs have it."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

from riata._cli import main
from tools import make_churn

ROOT = Path(__file__).parents[2]


def run(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_commands_and_programs_on_the_demo_table_run_as_typed():
    paths = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *sorted(ROOT.glob("docs/reference/*.md"))]
    pages = [path.read_text("utf-8") for path in paths]
    lines = re.findall(r"^ *riata (.*\b(?:houses|new)\.csv.*)", "\n".join(pages), re.MULTILINE)
    commands = dict.fromkeys(tuple(shlex.split(line, comments=True)) for line in lines)
    run("demo")
    for command in commands:
        run(*command)
    assert {command[0] for command in commands} >= {"fit", "predict", "compare"}
    assert pl.read_csv("predictions.csv")["prediction"].is_between(5e4, 1e6).sum() == 10
    for page in (pages[0], (ROOT / "docs/reference/command.md").read_text("utf-8")):
        for program in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
            exec(program, {})


def test_the_churn_demo_writes_tables_to_fit_and_to_evaluate():
    assert "Odds ratio" in run("demo", "churn").stdout
    Path("made").mkdir()
    make_churn.write(Path("made"))
    for name in ("churn.csv", "churn_later.csv"):
        assert Path(name).read_text() == Path("made", name).read_text()
    run("fit", "churn.csv", "--target", "churned", "--alpha", "0.003", "-o", "model.json")
    assert "monthly_bill" in run("evaluate", "model.json", "churn_later.csv").stdout


def test_the_demo_never_replaces_a_table_of_the_users():
    Path("houses.csv").write_text("mine")
    assert "Left houses.csv as it is" in run("demo").stderr
    assert Path("houses.csv").read_text() == "mine"
    assert "new.csv" not in run("demo").stderr
