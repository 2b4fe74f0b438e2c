"""What a comparison found."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from riata._api.glossary import ARRAYS
from riata._compare.table import coefficient_tables
from riata._report.wording import aligned
from riata._runtime.arrays import Floats
from riata._runtime.docstrings import documented

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEADINGS = ("solver", "gap", "converged", "distance", "zeros", "test MSE", "epochs", "seconds")
KEY = """\
gap: a proven bound on how far the objective is above its minimum.
converged: whether the gap is under tol (by default 1e-8) times the null objective, {null:.3g}.
distance: the largest difference from an exact coefficient.
test MSE: from a second fit, which leaves out a quarter of the rows to test on."""
# How these differ from the textbook methods of the same names.
METHODS = {"gd": "accelerated", "minibatch": "variance-reduced", "sgd": "variance-reduced"}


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
    learning_rate: float | None = None  # The constant rate of a textbook run.


@documented(ARRAYS)
@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`. It prints as a table, and ``comparison[name]`` is one solver's.

    A result has the `name`, `intercept` and `coefficients`; the duality `gap`, and whether it
    `converged`; the largest `distance` from an exact coefficient; the `test_mse`, `epochs` and
    `seconds`; a descent's `loss_history`; and a textbook run's `learning_rate`.

    Parameters
    ----------
    penalty : str
        "lasso", "ridge" or "elastic-net".
    alpha : float
        The penalty's strength.
    feature_names : tuple of str
        The name of each coefficient.
    objective : float
        The objective at the optimum.
    null_objective : float
        The objective with no coefficients.
    solvers : tuple of results
        The exact solver's first, and scikit-learn's last.
    textbook : tuple of results
        The plain updates, at a constant rate.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> found = riata.compare(X, y, alpha=0.1, solvers=["gd"])
    >>> [result.name for result in found.solvers]
    ['active-set', 'gd', 'scikit-learn']
    """

    penalty: str
    alpha: float
    l1_ratio: float
    standardize: bool
    feature_names: tuple[str, ...]
    objective: float  # At the optimum.
    null_objective: float
    solvers: tuple[Result, ...]
    textbook: tuple[Result, ...] = ()

    @property
    def _results(self) -> tuple[Result, ...]:
        return *self.solvers, *self.textbook

    def __getitem__(self, name: str) -> Result:
        found = {result.name: result for result in self._results}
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
        figures = "\n".join(aligned([HEADINGS, *map(_figures, self._results)]))
        fits = {result.name: (result.intercept, result.coefficients) for result in self._results}
        coefficients = coefficient_tables(self.feature_names, fits)
        key = [KEY.format(null=self.null_objective)]
        key += [
            f"{name}: {METHODS[name]}, with automatic steps." for name in fits if name in METHODS
        ]
        key += [
            f"{each.name}: the plain update, at a constant rate of {each.learning_rate:g}."
            for each in self.textbook
        ]
        return "\n\n".join([title, figures, *coefficients, "\n".join(key)])

    def to_json(self) -> str:
        """Return what `riata compare --json` prints."""
        names = ("penalty", "alpha", "l1_ratio", "standardize", "objective", "null_objective")
        whole = {name: getattr(self, name) for name in names}
        whole["solvers"] = [self._plain(each) for each in self.solvers]
        whole["textbook"] = [
            self._plain(each) | {"learning_rate": each.learning_rate} for each in self.textbook
        ]
        return json.dumps(whole, indent=2, allow_nan=False)

    def _plain(self, result: Result) -> dict[str, Any]:
        figures = ("gap", "converged", "distance", "test_mse", "epochs", "seconds")
        coefficients = zip(self.feature_names, result.coefficients.tolist(), strict=True)
        return {
            "name": result.name,
            "intercept": result.intercept,
            "coefficients": dict(coefficients),
            **{name: getattr(result, name) for name in figures},
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each descent's distance above the least objective, epoch by epoch."""
        from riata._report.plots import plot_convergence

        excesses = {
            _label(each): (each.loss_history - self.objective) / (self.null_objective or 1)
            for each in self._results
            if each.loss_history is not None
        }
        title = f"{self.penalty.capitalize()}, alpha {self.alpha:.4g}"
        return plot_convergence(excesses, title, ax, [_label(each) for each in self.textbook])


def _label(result: Result) -> str:
    if result.learning_rate is not None:
        return f"{result.name}, rate {result.learning_rate:g}"
    return f"{result.name}, {METHODS[result.name]}" if result.name in METHODS else result.name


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
