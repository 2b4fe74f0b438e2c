"""`fit_path`."""

from __future__ import annotations

from functools import partial
from numbers import Integral
from typing import Any

from numpy.typing import ArrayLike

from riata._api.arguments import Bounds, check_flags, warn_of_idle_weights
from riata._api.glossary import ARRAYS
from riata._api.moments import Moments
from riata._api.path import Path, Response
from riata._arrays.frames import column_names
from riata._arrays.sample import Reader, refuse_strata, sample_of
from riata._arrays.training import arrays_of
from riata._design import Design, design_of
from riata._objective import DEFAULT_TOL, Groups, Penalty
from riata._objective.losses import loss_named
from riata._path import Settings, alpha_grid, warn_unconverged
from riata._path.early_end import loss_on, squared_on, walk_until
from riata._runtime.arrays import Floats
from riata._runtime.docstrings import documented
from riata._selection.losses.problem import problem_of
from riata._selection.path_source import LossSource, SquaredSource


@documented(ARRAYS)
def fit_path(
    X: Any,
    y: ArrayLike | None = None,
    *,
    l1_ratio: float = 1.0,
    alphas: ArrayLike = 100,
    eps: float = 1e-3,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    standardize: bool = False,
    penalty_factor: ArrayLike | None = None,
    bounds: Bounds = None,
    solver: Any = "auto",
    tol: float = DEFAULT_TOL,
    loss: Any = "squared",
    offset: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    feature_groups: ArrayLike | None = None,
    group_weights: ArrayLike | None = None,
    within_ratio: float = 0.0,
    multi_task: bool = False,
    max_features: int | None = None,
) -> Path:
    """Fit the lasso, or any elastic net, exactly at each alpha. This is glmnet's main call.

    Parameters
    ----------
    X : array, sparse matrix, data frame, Dask array or Moments
        The rows x features. `Moments` stand for X, y and the weights together.
    y : array of shape (rows,) or (rows, targets)
        What the loss takes: numbers, labels, or rows of (time, event) or (start, stop, event).
        Several targets are fitted separately, on the grid of the one that starts highest.
    loss : str or an object from riata.losses
        "squared", "logistic", "multinomial", "poisson", "gamma", "huber" or "cox".
    multi_task : bool
        Make all the targets use the same columns.
    max_features : int or None
        End the path at the last alpha before a fit first uses more columns than this. Unpenalised
        columns count too. The rest of the path is not solved, which saves its dearest part.

    Returns
    -------
    Path

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> path = riata.fit_path(X, y)
    >>> path.coefs.shape
    (100, 10)
    >>> riata.fit_path(X, y, max_features=3).n_nonzero[-1].item()
    3
    """
    check_flags(fit_intercept=fit_intercept, standardize=standardize, multi_task=multi_task)
    if not (max_features is None or (isinstance(max_features, Integral) and max_features >= 0)):
        raise ValueError(f"max_features must be None or a count from 0, not {max_features!r}.")
    chosen = loss_named(loss)
    if multi_task and chosen is not None:
        raise ValueError(
            "multi_task is for squared loss. For classes that share their columns, use "
            "loss=riata.losses.Multinomial(grouped=True)."
        )
    names = X.feature_names if isinstance(X, Moments) else column_names(X)
    groups = Groups(feature_groups, group_weights, within_ratio, multi_task, names)
    penalty = Penalty(l1_ratio, False, standardize, penalty_factor, bounds, groups)
    warn_of_idle_weights(penalty)
    settings = Settings(penalty, solver, tol)
    refuse_strata(strata, chosen)
    if isinstance(X, Moments) and not (chosen is None and offset is None):
        raise ValueError("Moments serve only squared loss, with no offset. Give the rows instead.")
    if chosen is not None:
        sample = sample_of(X, y, chosen, sample_weight, offset, strata)
        problem = problem_of(sample, fit_intercept, settings, alphas)
        grid = problem.alpha_grid(penalty, alphas, eps)
        fits = walk_until(partial(loss_on, problem, settings), grid, max_features)
        warn_unconverged(*fits)
        source = LossSource(sample, problem, settings)
        return Path(fits, names, Response.of(sample, problem.loss), source)
    design = _design_of(X, y, sample_weight, offset, fit_intercept)
    targets = range(1 if multi_task else design.n_targets)
    grid = _highest_grid(design, targets, penalty, alphas, eps)
    fits = walk_until(partial(squared_on, design, targets, settings), grid, max_features)
    warn_unconverged(*fits)
    response = Response(has_offset=offset is not None)
    return Path(fits, names, response, SquaredSource(design, settings))


def _design_of(X: Any, y: Any, weights: Any, offset: Any, fit_intercept: bool) -> Design:
    if not isinstance(X, Moments):
        return design_of(arrays_of(X, y, weights, offset, Reader(None)).source(), fit_intercept)
    if y is not None or weights is not None:
        raise ValueError("Moments already hold y and the weights. Give those to Moments.of.")
    return design_of(X._moments, fit_intercept)


def _highest_grid(
    design: Design, targets: range, penalty: Penalty, alphas: ArrayLike, eps: float
) -> Floats:
    varying = [target for target in targets if not design.y_constant[target]] or [0]
    grids = (alpha_grid(design, penalty, alphas, eps, target) for target in varying)
    return max(grids, key=lambda grid: grid[0])
