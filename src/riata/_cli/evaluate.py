"""`riata evaluate`."""

import json
import sys
from dataclasses import replace
from typing import Any

import click

from riata._cli.options import json_option, model_argument, output_option, reading_options
from riata._runtime.outputs import check_output, write_text
from riata._runtime.progress import Progress


@click.command()
@model_argument
@click.argument("data", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--time", metavar="COL", help="Compare with the latest value. [default: as fitted]")
@click.option("--interval", type=float, metavar="LEVEL", help="The level to check. [default: 0.9]")
@reading_options
@output_option("--report", help="Write the model's HTML report, with these rows in it.")
@json_option
def evaluate(
    model: str,
    data: tuple[str, ...],
    time: str | None,
    interval: float | None,
    report: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score a saved model on new rows that have its target."""
    from riata._model import evaluation
    from riata._model.file import load_model
    from riata._tables.read.source import open_source
    from riata._workflow.opening import reading_from

    fitted, reading = load_model(model), reading_from(flags)
    rows: Any = data
    if report is not None:
        source = open_source(data, reading, needed=())
        check_output(report, [model, *source.paths])
        # A stream can be opened only once. Several files have yet to be checked for the columns.
        rows = data if source.files else source
    result = evaluation.evaluate(
        fitted, rows, reading, time=time, interval=interval, progress=Progress(sys.stderr)
    )
    if as_json:
        click.echo(json.dumps(result.overview(), indent=2, allow_nan=False))
    else:
        from riata._report.evaluation import print_evaluation

        print_evaluation(fitted, result)
    if report is not None:
        from riata._report.page import report_html

        write_text(report, report_html(replace(fitted, test=result)))
        click.echo(f"Wrote the report to {report}", err=True)
