"""`riata export`."""

import click

from riata._cli.options import list_option, model_argument


@click.command()
@model_argument
@click.option(
    "--sql",
    "dialect",
    required=True,
    type=click.Choice(["sqlite", "postgres", "duckdb"]),
    help="The database that will run the query.",
)
@click.option("--table", required=True, metavar="NAME", help="The table of raw columns.")
@list_option("--at", "Add a Cox model's survival at these times.", "365,730")
def export(model: str, dialect: str, table: str, at: tuple[str, ...] | None) -> None:
    """Print a saved model as one SQL SELECT, with the columns of `riata predict`."""
    from riata._api.model import load

    click.echo(load(model).to_sql(table, dialect, at).encode())
