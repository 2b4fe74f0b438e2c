"""`riata compare`."""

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

    Shows each one's coefficients, distance from the optimum, test error, epochs and time. gd is
    accelerated, and minibatch and sgd are variance-reduced, so the plain textbook updates run
    beside them. DATA is read as `riata fit` reads it, and is held in memory.
    """
    names = ("penalty", "alpha", "l1_ratio", "standardize", "seed")
    options = FitOptions(**{name: flags.pop(name) for name in names})
    if plot is not None:
        check_output(plot, data)
    plot_format = None if plot is None else _format_of(plot)

    from riata._compare import contest
    from riata._report.wording import printable, visible
    from riata._workflow.collect import collect_rows

    learned, X, y, weights = collect_rows(data, **flags)
    for note in learned.notes[:MOST_NOTES]:
        click.echo(f"Note: {visible(note.message)}", err=True)
    if len(learned.notes) > MOST_NOTES:
        click.echo("`riata fit` gives more notes on this table.", err=True)
    comparison = contest.compare(
        X,
        y,
        penalty=options.penalty,
        alpha=options.alpha,
        l1_ratio=options.l1_ratio,
        sample_weight=weights,
        standardize=options.standardize,
        max_iter=max_epochs or contest.MOST_EPOCHS,
        random_state=options.seed,
        feature_names=learned.coding.terms,
    )
    click.echo(printable(comparison.to_json() if as_json else str(comparison)))
    if plot is not None:
        from matplotlib.figure import Figure

        figure = Figure(PLOT_INCHES, PLOT_DPI, layout="constrained")
        comparison.plot(figure.subplots())
        with replacing(plot) as file:
            figure.savefig(file, format=plot_format)
        click.echo(f"Drew the curves in {plot}", err=True)


def _format_of(path: str) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in PLOT_FORMATS:
        raise OptionError(f"--plot needs a name that ends in .png, .svg or .pdf, not {path}.")
    return kind
