"""`riata predict`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from riata._cli.options import list_option, model_argument, output_option, reading_options
from riata._runtime.errors import OptionError
from riata._runtime.outputs import check_output, replacing
from riata._runtime.progress import Progress

OTHER_FORMATS = (".parquet", ".xlsx", ".xls", ".gz", ".json")


@click.command()
@model_argument
@click.argument("data", nargs=-1, required=True, type=click.Path(readable=False))
@list_option("--keep", "Copy these input columns to the output.")
@click.option("--interval", type=float, metavar="LEVEL", help="Add lower and upper, as in 0.9.")
@reading_options
@output_option("-o", "--output", help="Write the CSV here, not to standard output.")
def predict(
    model: str,
    data: tuple[str, ...],
    keep: tuple[str, ...] | None,
    interval: float | None,
    output: str | None,
    **flags: Any,
) -> None:
    """Predict each row of a table with a saved model, as CSV."""
    from riata._model.file import load_model
    from riata._model.prediction import Predictor
    from riata._model.prediction_csv import write_predictions
    from riata._workflow.opening import column_names, reading_from

    output = None if output == "-" else output
    if output is not None and Path(output).suffix.lower() in OTHER_FORMATS:
        raise OptionError(f"Predictions are written as CSV, not as {output}. Use a .csv name.")
    predictor = Predictor.opened(load_model(model), data, interval, reading_from(flags))
    source = predictor.rows.source
    kept = [source.find(name) for name in column_names(source, keep)]
    if output is not None:
        check_output(output, [model, *source.paths])
    # A progress line would tangle with rows that are printed to the same terminal.
    progress = Progress(None if output is None and sys.stdout.isatty() else sys.stderr)
    with nullcontext(sys.stdout.buffer) if output is None else replacing(output) as file:
        write_predictions(predictor, kept, file, progress)
        file.flush()
