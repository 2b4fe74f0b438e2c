"""`riata demo`."""

import os
from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import click

from riata._cli.options import output_option
from riata._cli.show import deliver
from riata._runtime.outputs import check_output, write_text

SOURCES = {
    "houses": "houses.csv (synthetic: every row is made up)",
    "churn": "churn.csv (synthetic: every row is made up)",
    "diabetes": "the diabetes data (Efron, Hastie, Johnstone and Tibshirani, 2004)",
}
TARGETS = {"houses": "price", "churn": "churned"}
TABLES = files("riata._cli")
NEW_ROWS = 10


def _files_to_try(table: str) -> dict[str, str]:
    """Return the text of the table, and of other rows: houses with no price, or later customers."""
    import polars

    def text_of(name: str) -> str:
        return (TABLES / name).read_text(encoding="utf-8")

    if table == "churn":
        return {name: text_of(name) for name in ("churn.csv", "churn_later.csv")}
    text = text_of("houses.csv")
    new = polars.read_csv(text.encode(), infer_schema=False).drop("price").tail(NEW_ROWS)
    return {"houses.csv": text, "new.csv": new.write_csv()}


def _write_files(table: str, folder: Path) -> None:
    """Write the files for trying the other commands. Never replace a user's file."""
    for name, content in _files_to_try(table).items():
        path = folder / name
        if not os.path.lexists(path):
            write_text(path, content)
            click.echo(f"Wrote {path}, to try the other commands on", err=True)
        elif not path.is_file() or path.read_bytes() != content.encode():
            click.echo(f"Left {path} as it is: it is not the demo's", err=True)


def _diabetes() -> Any:
    import polars
    from sklearn.datasets import load_diabetes

    data = load_diabetes(scaled=False)
    table = polars.DataFrame(data.data, schema=data.feature_names, orient="row")
    return table.with_columns(progression=data.target)


@click.command()
@click.argument("table", type=click.Choice(list(SOURCES)), default="houses")
@output_option("--report", help="Where to write the report. [default: riata-demo.html]")
def demo(table: str, report: str | None) -> None:
    """Fit a table that comes with Riata, and write its report.

    houses has a price to predict, and churn a Yes or No. Beside the report go houses.csv and
    new.csv, or churn.csv and churn_later.csv, for trying the other commands, unless files of those
    names are there.
    """
    from riata._api.fit import fit
    from riata._api.model import Model

    report = report or "riata-demo.html"
    check_output(report)
    if table == "diabetes":
        model = fit(_diabetes(), "progression", progress=True)
    else:
        with as_file(TABLES / f"{table}.csv") as path:
            model = fit(path, TARGETS[table], progress=True)
    deliver(Model(replace(model._fitted, source=SOURCES[table])), report)
    if table in TARGETS and Path(report).expanduser().is_file():
        _write_files(table, Path(report).expanduser().parent)
