"""What a comparison found."""

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from riata._compare.table import coefficient_tables
from riata._report.wording import aligned
from riata._runtime.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEADINGS = ("solver", "gap", "converged", "distance", "zeros", "test MSE", "epochs", "seconds")
KEY = """\
gap: a proven bound on how far the objective is above its minimum.
converged: whether the gap is under tol (by default 1e-8) times the null objective, {null:.3g}.
distance: the largest difference from an exact coefficient.
test MSE: from a second fit, which leaves out a quarter of the rows to test on."""


@dataclass(frozen=True, eq=False)
class Result:
    """One solver's fit on all the rows."""

    name: str
    intercept: float
    coefficients: Floats
    gap: float  # A proven bound on how far its objective is above the minimum.
    converged: bool  # Whether that gap meets the comparison's `tol`.
    distance: float  # The largest difference between a coefficient and the exact one.
    test_mse: float  # Of a second fit, which leaves out a quarter of the rows to test on.
    epochs: int | None  # None for a method that has none.
    seconds: float
    loss_history: Floats | None = field(repr=False)  # A descent's objective after each epoch.


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every solver's result, with the exact one first. Printing it gives a table."""

    penalty: str
    alpha: float
    l1_ratio: float
    standardize: bool
    feature_names: tuple[str, ...]
    objective: float  # At the optimum.
    null_objective: float
    solvers: tuple[Result, ...]

    def __getitem__(self, name: str) -> Result:
        found = {result.name: result for result in self.solvers}
        if name not in found:
            raise KeyError(f"No solver is named {name!r}. There are: {', '.join(found)}.")
        return found[name]

    def __repr__(self) -> str:
        mix = f", l1_ratio {self.l1_ratio:g}" if self.penalty == "elastic-net" else ""
        scaling = ", standardised" if self.standardize else ""
        title = (
            f"{self.penalty.capitalize()}, alpha {self.alpha:.6g}{mix}{scaling}. "
            f"The least objective is {self.objective:.9g}."
        )
        figures = "\n".join(aligned([HEADINGS, *map(_figures, self.solvers)]))
        fits = {result.name: (result.intercept, result.coefficients) for result in self.solvers}
        coefficients = coefficient_tables(self.feature_names, fits)
        return "\n\n".join([title, figures, *coefficients, KEY.format(null=self.null_objective)])

    def to_json(self) -> str:
        """Return what `riata compare --json` prints."""
        names = ("penalty", "alpha", "l1_ratio", "standardize", "objective", "null_objective")
        figures = ("gap", "converged", "distance", "test_mse", "epochs", "seconds")
        solvers = [
            {
                "name": result.name,
                "intercept": result.intercept,
                "coefficients": dict(
                    zip(self.feature_names, result.coefficients.tolist(), strict=True)
                ),
                **{name: getattr(result, name) for name in figures},
            }
            for result in self.solvers
        ]
        whole = {name: getattr(self, name) for name in names} | {"solvers": solvers}
        return json.dumps(whole, indent=2, allow_nan=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each descent's distance above the least objective, epoch by epoch."""
        from riata._report.plots import plot_convergence

        excesses = {
            result.name: (result.loss_history - self.objective) / (self.null_objective or 1)
            for result in self.solvers
            if result.loss_history is not None
        }
        title = f"{self.penalty.capitalize()}, alpha {self.alpha:.4g}"
        return plot_convergence(excesses, title, ax)


def _figures(result: Result) -> tuple[str, ...]:
    """Return a solver's cell under each of the `HEADINGS`."""
    return (
        result.name,
        f"{result.gap:.1e}",
        "yes" if result.converged else "no",
        f"{result.distance:.1e}",
        f"{np.count_nonzero(result.coefficients == 0):,}",
        f"{result.test_mse:.7g}",
        "-" if result.epochs is None else f"{result.epochs:,}",
        f"{result.seconds:.4f}",
    )
