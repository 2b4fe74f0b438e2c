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
    "diabetes": "the diabetes data (Efron, Hastie, Johnstone and Tibshirani, 2004)",
}
HOUSES = files("riata._cli") / "houses.csv"
NEW_ROWS = 10


def _write_houses(folder: Path) -> None:
    """Write the table, and its last rows without their prices. Never replace a user's file."""
    import polars

    text = HOUSES.read_text(encoding="utf-8")
    new = polars.read_csv(text.encode(), infer_schema=False).drop("price").tail(NEW_ROWS)
    for path, content in ((folder / "houses.csv", text), (folder / "new.csv", new.write_csv())):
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

    Beside the report go houses.csv and new.csv, for trying the other commands, unless files of
    those names are there.
    """
    from riata._api.model import Model, fit

    report = report or "riata-demo.html"
    check_output(report)
    if table == "diabetes":
        model = fit(_diabetes(), "progression", progress=True)
    else:
        with as_file(HOUSES) as path:
            model = fit(path, "price", progress=True)
    deliver(Model(replace(model._fitted, source=SOURCES[table])), report)
    if table == "houses" and Path(report).expanduser().is_file():
        _write_houses(Path(report).expanduser().parent)
