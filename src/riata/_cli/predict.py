"""`riata predict`."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import click

from riata._cli.options import list_option, model_argument, output_option, reading_options
from riata._runtime.errors import OptionError
from riata._runtime.outputs import check_output, replacing
from riata._runtime.progress import Progress

OTHER_FORMATS = (".xls", ".gz", ".json")


@click.command()
@model_argument
@click.argument("data", nargs=-1, required=True, type=click.Path(readable=False))
@list_option("--keep", "Copy these input columns to the output.")
@click.option(
    "--interval", type=float, metavar="LEVEL", help="Add an interval or a set of labels, as in 0.9."
)
@list_option("--at", "For a Cox model, add the survival at these times.", "365,730")
@click.option("--explain", is_flag=True, help="Add each column's part in each prediction.")
@reading_options
@output_option("-o", "--output", help="Write a .csv, .parquet or .xlsx file, not standard output.")
def predict(
    model: str,
    data: tuple[str, ...],
    keep: tuple[str, ...] | None,
    interval: float | None,
    at: tuple[str, ...] | None,
    explain: bool,
    output: str | None,
    **flags: Any,
) -> None:
    """Predict each row of a table with a saved model, as CSV, Parquet or Excel."""
    from riata._model.file import load_model
    from riata._model.prediction.columns import Request
    from riata._model.prediction.output import Output
    from riata._workflow.opening import column_names, reading_from

    output = None if output == "-" else output
    write = _writer_for(output)
    request = Request.checked(load_model(model), interval, at, explain)
    predictions = request.opened(data, reading_from(flags))
    source = predictions.predictor.rows.source
    kept = list(dict.fromkeys(map(source.find, column_names(source, keep))))
    if output is not None:
        check_output(output, [model, *source.paths])
    # A progress line would tangle with rows that are printed to the same terminal.
    progress = Progress(None if output is None and sys.stdout.isatty() else sys.stderr)
    with nullcontext(sys.stdout.buffer) if output is None else replacing(output) as file:
        write(Output(predictions, kept, progress), file)
        file.flush()


def _writer_for(output: str | None) -> Callable[[Any, BinaryIO], None]:
    """Return the writer for a file's ending, and import no other."""
    ending = Path(output or "").suffix.lower()
    if ending in OTHER_FORMATS:
        raise OptionError(
            f"Predictions are written as CSV, Parquet or Excel, not as {output}. Use a name that "
            "ends in .csv, .parquet or .xlsx."
        )
    if ending == ".parquet":
        from riata._model.prediction.to_parquet import write_parquet

        return write_parquet
    if ending == ".xlsx":
        from riata._model.prediction.to_excel import write_excel

        return write_excel
    from riata._model.prediction.to_csv import write_csv

    return write_csv
