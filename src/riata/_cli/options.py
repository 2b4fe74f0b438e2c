"""Flags that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    """Return one decorator that adds the flags in the order given."""

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def list_option(flag: str, help: str, metavar: str = "A,B") -> Decorator:
    """Return a flag that takes a list and may be repeated. It is None when absent."""
    return click.option(
        flag, metavar=metavar, multiple=True, callback=lambda _, __, given: given or None, help=help
    )


def output_option(*names: str, help: str) -> Decorator:
    """Return a flag that names a file to write."""
    return click.option(*names, type=click.Path(readable=False), metavar="FILE", help=help)


model_argument = click.argument("model", type=click.Path(readable=False))

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object in place of the text."
)

column_options = together(
    click.argument("data", nargs=-1, required=True, type=click.Path(readable=False)),
    click.option("--target", required=True, metavar="COL", help="The column to predict."),
    list_option("--features", "Use only these columns."),
    list_option("--exclude", "Leave these columns out."),
    list_option("--categorical", "Treat these columns as categories."),
    list_option("--keep-case", "In these columns, AA, Aa and aa are different levels."),
    list_option(
        "--missing", "Values that mean no value: -200 in any column, or COL=-200 in one.", "CODES"
    ),
    click.option("--weight", metavar="COL", help="A column of row weights."),
)

reading_options = together(
    click.option("--sep", metavar="CHAR", help="The separator between cells."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as gbk or cp1252."),
    click.option("--sheet", metavar="NAME", help="The sheet of an Excel file."),
    click.option("--no-header", is_flag=True, help="Name the columns column_1, column_2, ..."),
    click.option("--header-row", type=int, metavar="N", help="The row of names, counted from 1."),
)
