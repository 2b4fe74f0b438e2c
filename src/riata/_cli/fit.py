"""`riata fit`."""

from typing import Any

import click

from riata._cli.options import (
    column_options,
    json_option,
    list_option,
    output_option,
    reading_options,
)
from riata._cli.show import deliver
from riata._runtime.errors import OptionError
from riata._runtime.outputs import PathLike, check_output
from riata._workflow.options import LOSSES, PENALTIES, RULES, SOLVERS, TRANSFORMS


def _count_or_loo(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _rate_or_auto(text: str) -> float | str:
    return text if text == "auto" else float(text)


@click.command()
@column_options
@click.option("--loss", type=click.Choice(LOSSES), help="[default: squared, or classes for text]")
@click.option("--positive-class", metavar="LEVEL", help="The class to model. [default: the last]")
@click.option("--exposure", metavar="COL", help="Time at risk, for a count. Implies Poisson.")
@click.option("--offset", metavar="COL", help="Added to the linear value as it is.")
@click.option("--power", type=float, metavar="P", help="Of --loss tweedie. [default: 1.5]")
@click.option("--event", metavar="COL", help="Whether the row ended in an event. Implies Cox.")
@click.option("--start", metavar="COL", help="With --event: the time at which each row begins.")
@click.option("--strata", metavar="COL", help="With --event: a baseline hazard for each level.")
@click.option("--flexible", is_flag=True, help="Find curves, and pairs of columns that interact.")
@list_option("--curve", "Let the effects of these numbers bend.")
@list_option("--interact", "Let each of two columns change the other's effect.", "A:B")
@click.option("--whole-columns", is_flag=True, help="Keep or drop all a column's terms together.")
@list_option("--force", "Keep these columns in, with no penalty.")
@list_option("--increasing", "These columns may only raise the prediction.")
@list_option("--decreasing", "These columns may only lower the prediction.")
@click.option("--test", metavar="DATA", help="Also score the model on this table.")
@click.option("--group", metavar="COL", help="Keep rows that share this value in one fold.")
@click.option("--time", metavar="COL", help="Train on earlier rows and test on later ones.")
@click.option("--penalty", type=click.Choice(PENALTIES), help="[default: the best of the three]")
@click.option("--alpha", type=float, help="The penalty's strength. [default: the best]")
@click.option("--l1-ratio", type=float, help="The elastic net's share of L1. [default: 0.5]")
@click.option("--standardize/--no-standardize", default=True, help="Scale the terms first.")
@click.option("--transform", type=click.Choice(TRANSFORMS), default="auto", help="Of the target.")
@click.option(
    "--rule",
    type=click.Choice(RULES),
    default="min",
    help="The least error, or the simplest model within one standard error of it.",
)
@click.option("--folds", type=_count_or_loo, metavar="K|loo", help="[default: 10]")
@click.option("--seed", type=int, default=0, help="Shuffles the folds. [default: 0]")
@click.option("--relax", is_flag=True, help="Blend the lasso with its least-squares refit.")
@click.option("--adaptive", is_flag=True, help="Penalise strong terms less (adaptive lasso).")
@click.option("--solver", type=click.Choice(SOLVERS), default="auto", help="For the final fit.")
@click.option("--learning-rate", type=_rate_or_auto, metavar="RATE", help="Of a descent solver.")
@click.option("--epochs", type=int, help="Passes of a descent solver. [default: until exact]")
@click.option("--batch-size", type=int, help="Rows in each step of the minibatch solver.")
@reading_options
@click.option("--workers", type=int, metavar="N", help="Use a Dask cluster of N local processes.")
@click.option("--scheduler", metavar="ADDRESS", help="Use the Dask cluster at this address.")
@output_option("-o", "--output", help="Save the model as JSON.")
@output_option("--report", help="Write an HTML report.")
@json_option
def fit(
    data: tuple[str, ...], output: str | None, report: str | None, as_json: bool, **flags: Any
) -> None:
    """Fit a model to a table, and explain it.

    DATA is a CSV, text, Excel or Parquet file; a glob, a folder or several files; or - for
    standard input. Large data is read in batches.
    """
    from riata._api import fit as api
    from riata._workflow.opening import opened, reading_from

    reading = reading_from(flags)
    source = opened(data, reading)
    in_use: list[PathLike] = list(source.paths)
    if flags["test"] is not None:
        if flags["test"] == "-" and "-" in data:
            raise OptionError("Standard input cannot be both DATA and --test.")
        flags["test"] = opened(flags["test"], reading)
        in_use += flags["test"].paths
    for path in (output, report):
        if path is not None:
            check_output(path, in_use)
            in_use.append(path)
    model = api.fit(source, progress=True, **flags)
    deliver(model, report, output, as_json)
