"""`riata compare`."""

import sys
from pathlib import Path
from typing import Any

import click

from riata._cli.options import column_options, json_option, output_option, reading_options
from riata._runtime.errors import OptionError
from riata._runtime.outputs import check_output, replacing
from riata._workflow.options import PENALTIES, FitOptions

PLOT_FORMATS = ("png", "svg", "pdf")
PLOT_INCHES, PLOT_DPI = (7.5, 5.0), 130
MOST_NOTES = 3  # The most serious come first.


@click.command()
@column_options
@click.option("--penalty", type=click.Choice(PENALTIES), help="[default: lasso]")
@click.option("--alpha", type=float, help="The penalty's strength. [default: the best]")
@click.option("--l1-ratio", type=float, help="The elastic net's share of L1. [default: 0.5]")
@click.option("--standardize/--no-standardize", default=True, help="Scale the terms first.")
@click.option("--seed", type=int, default=0, help="Shuffles the rows. [default: 0]")
@click.option("--max-epochs", type=click.IntRange(min=1), help="For each solver. [default: 10,000]")
@reading_options
@output_option("--plot", help="Draw the convergence curves, as .png, .svg or .pdf.")
@json_option
def compare(
    data: tuple[str, ...], max_epochs: int | None, plot: str | None, as_json: bool, **flags: Any
) -> None:
    """Run every solver, and scikit-learn, on one problem.

    Shows each one's coefficients, distance from the optimum, test error, epochs and time. DATA is
    read as `riata fit` reads it, and is held in memory.
    """
    choices = {name: flags.pop(name) for name in ("penalty", "alpha", "l1_ratio", "standardize")}
    seed = flags.pop("seed")
    FitOptions(**choices, seed=seed)  # Refuses flags that are out of range or contradict.
    if plot is not None:
        check_output(plot, data)
        _format_of(plot)

    from riata import _compare
    from riata._report.wording import visible
    from riata._workflow.collect import collect_rows

    learned, X, y, weights = collect_rows(data, **flags)
    for note in learned.notes[:MOST_NOTES]:
        click.echo(f"Note: {visible(note.message)}", err=True)
    if len(learned.notes) > MOST_NOTES:
        click.echo("`riata fit` gives more notes on this table.", err=True)
    if max_epochs is not None:
        choices["max_iter"] = max_epochs
    comparison = _compare.compare(
        X,
        y,
        sample_weight=weights,
        random_state=seed,
        feature_names=learned.coding.terms,
        **choices,
    )
    text, encoding = comparison.to_json() if as_json else str(comparison), sys.stdout.encoding
    click.echo(text.encode(encoding or "utf-8", "backslashreplace").decode(encoding or "utf-8"))
    if plot is not None:
        from matplotlib.figure import Figure

        figure = Figure(PLOT_INCHES, PLOT_DPI, layout="constrained")
        comparison.plot(figure.subplots())
        with replacing(plot) as file:
            figure.savefig(file, format=_format_of(plot))
        click.echo(f"Drew the curves in {plot}", err=True)


def _format_of(path: str) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in PLOT_FORMATS:
        raise OptionError(f"--plot needs a name that ends in .png, .svg or .pdf, not {path}.")
    return kind
