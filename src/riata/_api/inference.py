"""`stability_selection` and `debias`: which columns are real, and how large their effects are."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riata._api.glossary import ARRAYS, IN_MEMORY
from riata._arrays.frames import Names, column_names
from riata._arrays.sample import sample_of
from riata._arrays.training import arrays_of
from riata._design import Rows
from riata._inference.debiasing import debiased
from riata._inference.stability import stable_choices
from riata._objective import Penalty
from riata._objective.losses import loss_named
from riata._path import Settings, warn_unconverged
from riata._runtime.arrays import Floats, Mask
from riata._runtime.docstrings import documented
from riata._selection.losses.problem import problem_of

IN_MEMORY_ONLY = "X must be in memory for this. Call .compute() on it, or on a sample of it."
USUAL_LEVEL = 0.95


@documented(ARRAYS)
@dataclass(frozen=True, eq=False, repr=False)
class StabilitySelection:
    """The result of `stability_selection`. It prints as a table, with the steadiest columns first.

    Parameters
    ----------
    probabilities : array of shape (features,)
        The share of the half-samples that picked each column.
    selected : boolean array of shape (features,)
        Where that share reaches `threshold`.
    threshold : float
        The lowest share that keeps the bound on false positives.
    picks : int
        How many columns each half-sample picked. If about as many are selected, some may have been
        crowded out. Allowing more false positives raises it, as far as 58% of the columns or a
        quarter of the rows.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> result = riata.stability_selection(X, y, random_state=0)
    >>> result.picks, result.selected.nonzero()[0].tolist()
    (4, [2, 3, 8])
    """

    probabilities: Floats
    selected: Mask
    threshold: float
    picks: int
    feature_names: Names = None

    def __repr__(self) -> str:
        from riata._report.array_tables import column_table

        count = int(self.selected.sum())
        title = (
            f"Stability selection: {count:,} of {len(self.selected):,} columns selected. Each half "
            f"picked {self.picks:,}, and the threshold is {self.threshold:.2f}."
        )
        figures = {
            "probability": [f"{share:.2f}" for share in self.probabilities],
            "selected": np.where(self.selected, "yes", "no"),
        }
        ranked = np.argsort(-self.probabilities, kind="stable")
        return f"{title}\n{column_table(self.feature_names, ranked, figures, count)}"


@documented(ARRAYS)
@dataclass(frozen=True, eq=False, repr=False)
class Debiased:
    """The result of `debias`. It prints as a table, with the clearest effects first.

    Parameters
    ----------
    coef : array of shape (features,)
        The estimates, in the units of X and y. They are not sparse, and not meant for prediction.
    lower : array of shape (features,)
        The lower end of each interval. It is infinite where the data cannot fix a coefficient, as
        for a constant column or an exact copy of another.
    upper : array of shape (features,)
        The upper end.
    p_values : array of shape (features,)
        Two-sided, for a coefficient of zero. Each holds for a column that was chosen in advance.
    standard_errors : array of shape (features,)
        Those of the estimates.
    level : float or None
        The level of the intervals.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> (riata.debias(X, y).adjusted_p_values < 0.05).nonzero()[0].tolist()
    [1, 2, 3, 8]
    """

    coef: Floats
    lower: Floats
    upper: Floats
    p_values: Floats
    standard_errors: Floats
    feature_names: Names = None
    level: float | None = None

    @property
    def adjusted_p_values(self) -> Floats:
        """The p-values for a search of all the columns, by Holm's method.

        The chance that any column with no effect gets one below 0.05 is at most 0.05, however the
        columns are correlated.
        """
        order = np.argsort(self.p_values, kind="stable")
        remaining = np.arange(len(order), 0, -1)
        adjusted = np.empty(len(order))
        adjusted[order] = np.maximum.accumulate(remaining * self.p_values[order])
        return np.minimum(adjusted, 1.0)

    def __repr__(self) -> str:
        from riata._report.array_tables import column_table

        level = "" if self.level is None else f"{100 * self.level:g}% "
        title = (
            f"Debiased estimates, with {level}intervals. "
            f"The adjusted p-values allow for searching all {len(self.coef):,}."
        )
        adjusted = self.adjusted_p_values
        figures = {
            "coef": self.coef,
            "std error": self.standard_errors,
            "lower": self.lower,
            "upper": self.upper,
            "p-value": [f"{p:.2g}" for p in self.p_values],
            "adjusted": [f"{p:.2g}" for p in adjusted],
        }
        ranked = np.argsort(self.p_values, kind="stable")
        count = int((adjusted < 1 - (self.level or USUAL_LEVEL)).sum())
        return f"{title}\n{column_table(self.feature_names, ranked, figures, count)}"


@documented(ARRAYS, IN_MEMORY)
def stability_selection(
    X: Any,
    y: ArrayLike,
    false_positives: float = 1.0,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
    *,
    loss: Any = "squared",
) -> StabilitySelection:
    """Find the columns that the lasso keeps picking when it sees only half of the rows.

    The rows are split in two 50 times. Each half picks the first few columns to enter its path,
    with an intercept and standardised columns. How many it picks, and how often a column must be
    picked, are set so that on average at most `false_positives` of the selected columns are noise.
    The bound assumes independent rows, and that no noise column is likelier to be picked than
    the average column is.

    Parameters
    ----------
    false_positives : float
        The expected number of false selections to allow. It is a count, not a rate.
    random_state : int, Generator, RandomState or None
        The seed of the splits.
    loss : str or an object from riata.losses
        As for `fit_path`. Each class, or the events, is shared evenly between the halves.

    Returns
    -------
    StabilitySelection

    Examples
    --------
    >>> import numpy as np
    >>> import riata
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(100, 300))
    >>> y = 2 * X[:, 0] - X[:, 1] + random.normal(size=100)
    >>> riata.stability_selection(X, y, random_state=0).selected.nonzero()[0].tolist()
    [0, 1]
    """
    if not (isinstance(false_positives, Real) and 0 < false_positives < np.inf):
        raise ValueError(f"false_positives must be a number above 0, not {false_positives!r}.")
    try:
        rng = np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise ValueError(
            "random_state must be None, a whole number from 0, or a NumPy generator; "
            f"not {random_state!r}."
        ) from None
    if (chosen := loss_named(loss)) is None:
        rows = _rows(X, y)
    else:
        sample = sample_of(X, y, chosen)
        rows = sample.data.require_rows(IN_MEMORY_ONLY)
        chosen = problem_of(sample, True, Settings(Penalty(standardize=True)), 100).loss
    choices, plan, unconverged = stable_choices(rows, float(false_positives), rng, chosen)
    warn_unconverged(*unconverged)
    probabilities = choices.mean(axis=0)
    return StabilitySelection(
        probabilities, probabilities >= plan.threshold, plan.threshold, plan.picks, column_names(X)
    )


@documented(ARRAYS, IN_MEMORY)
def debias(X: Any, y: ArrayLike, level: float = USUAL_LEVEL) -> Debiased:
    """Give every coefficient an interval and a p-value, even with more columns than rows.

    This is the debiased lasso, with an intercept. It assumes that y is linear in a few columns,
    with independent noise of one variance. If the columns leave a tenth of the rows over, it is
    least squares on all of them, whose intervals need no sparsity. It never gives least-squares
    p-values for the columns that a lasso picked, which ignore the picking and mislead.

    Parameters
    ----------
    level : float
        The share of the time that each interval should hold its true coefficient.

    Returns
    -------
    Debiased

    Examples
    --------
    >>> import numpy as np
    >>> import riata
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(100, 300))
    >>> y = 2 * X[:, 0] - X[:, 1] + random.normal(size=100)
    >>> result = riata.debias(X, y)
    >>> print(result.lower[:3].round(1), result.upper[:3].round(1))
    [ 2.  -1.2 -0.2] [ 2.6 -0.7  0.2]
    """
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"level must be above 0 and below 1, such as 0.95; not {level!r}.")
    coefs, errors, spare_rows, unconverged = debiased(_rows(X, y))
    warn_unconverged(*unconverged)
    reach = -special.stdtrit(spare_rows, (1 - level) / 2) * errors
    p_values = 2 * special.stdtr(spare_rows, -np.abs(coefs) / errors)
    return Debiased(coefs, coefs - reach, coefs + reach, p_values, errors, column_names(X), level)


def _rows(X: Any, y: ArrayLike) -> Rows:
    rows = arrays_of(X, y).require_rows(IN_MEMORY_ONLY)
    if rows.y.shape[1] > 1:
        raise ValueError(
            f"y must have one column, not {rows.y.shape[1]}. Take one target at a time."
        )
    return rows
