"""`stability_selection` and `debias`: which columns are real, and how large their effects are."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riata._arrays.sample import sample_of
from riata._arrays.training import arrays_of
from riata._design import Rows
from riata._inference.debiasing import debiased
from riata._inference.stability import stable_choices
from riata._objective import Penalty
from riata._objective.losses import loss_named
from riata._path import Settings, warn_unconverged
from riata._runtime.arrays import Floats, Mask
from riata._selection.losses.path import problem_of

IN_MEMORY_ONLY = "X must be in memory for this. Call .compute() on it, or on a sample of it."


@dataclass(frozen=True, eq=False)
class StabilitySelection:
    """The result of `stability_selection`.

    Attributes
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
    """

    probabilities: Floats
    selected: Mask
    threshold: float
    picks: int


@dataclass(frozen=True, eq=False)
class Debiased:
    """The result of `debias`. Each array has one entry for each column of X.

    Attributes
    ----------
    coef : array
        The estimates, in the units of X and y. They are not sparse, and not meant for prediction.
    lower, upper : array
        The ends of each interval. They are infinite where the data cannot fix a coefficient, as
        for a constant column or an exact copy of another.
    p_values : array
        Two-sided, for a coefficient of zero, and not adjusted for the number of columns.
    standard_errors : array
    """

    coef: Floats
    lower: Floats
    upper: Floats
    p_values: Floats
    standard_errors: Floats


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
    X : array, sparse matrix or data frame of shape (rows, features)
    y : array of shape (rows,)
    false_positives : float
        The expected number of false selections to allow. It is a count, not a rate.
    random_state : int, Generator, RandomState or None
        The seed of the splits.
    loss : str or an object from `riata.losses`
        As for `fit_path`. Each class, or the events, is shared evenly between the halves.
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
        probabilities, probabilities >= plan.threshold, plan.threshold, plan.picks
    )


def debias(X: Any, y: ArrayLike, level: float = 0.95) -> Debiased:
    """Give every coefficient an interval and a p-value, even with more columns than rows.

    This is the debiased lasso, with an intercept. It assumes that y is linear in a few columns,
    with independent noise of one variance. If the columns leave a tenth of the rows over, it is
    least squares on all of them, whose intervals need no sparsity. It never gives least-squares
    p-values for the columns that a lasso picked, which ignore the picking and mislead.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (rows, features)
    y : array of shape (rows,)
    level : float
        The share of the time that each interval should hold its true coefficient.
    """
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"level must be above 0 and below 1, such as 0.95; not {level!r}.")
    coefs, errors, spare_rows, unconverged = debiased(_rows(X, y))
    warn_unconverged(*unconverged)
    reach = -special.stdtrit(spare_rows, (1 - level) / 2) * errors
    p_values = 2 * special.stdtr(spare_rows, -np.abs(coefs) / errors)
    return Debiased(coefs, coefs - reach, coefs + reach, p_values, errors)


def _rows(X: Any, y: ArrayLike) -> Rows:
    rows = arrays_of(X, y).require_rows(IN_MEMORY_ONLY)
    if rows.y.shape[1] > 1:
        raise ValueError(
            f"y must have one column, not {rows.y.shape[1]}. Take one target at a time."
        )
    return rows
