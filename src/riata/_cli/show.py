"""`riata show`."""

import json
from typing import TYPE_CHECKING

import click

from riata._cli.messages import error_text
from riata._cli.options import json_option, model_argument, output_option
from riata._runtime.outputs import check_output

if TYPE_CHECKING:
    from riata._api.model import Model


def deliver(
    model: "Model", report: str | None, output: str | None = None, as_json: bool = False
) -> None:
    """Write a model's files and print its summary. A write that fails stops none of the others."""
    failures = []
    for path, write, what, done in (
        (output, model.save, "model", "Saved"),
        (report, model.report, "report", "Wrote"),
    ):
        if path is None:
            continue
        try:
            write(path)
        except (OSError, ValueError) as error:
            failures.append(f"The {what} was not written. {error_text(error)}")
        else:
            click.echo(f"{done} the {what} to {path}", err=True)
    try:
        if as_json:
            click.echo(json.dumps(model.to_dict(), indent=2, allow_nan=False))
        else:
            from riata._report.summary import print_summary

            print_summary(model._fitted)
    finally:
        if failures:
            raise click.ClickException(" ".join(failures))


@click.command()
@model_argument
@output_option("--report", help="Also write the HTML report.")
@json_option
def show(model: str, report: str | None, as_json: bool) -> None:
    """Print the summary of a saved model."""
    from riata._api.model import load

    loaded = load(model)
    if report is not None:
        check_output(report, [model])
    deliver(loaded, report, as_json=as_json)
