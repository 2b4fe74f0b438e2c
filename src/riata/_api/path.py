"""`fit_path`, its result, and the conversion from glmnet."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riata._api.moments import Moments
from riata._arrays.frames import Names, column_names, name_differences
from riata._arrays.prediction import LinearPredictor
from riata._arrays.training import arrays_of
from riata._design import design_of
from riata._objective import DEFAULT_TOL, Penalty
from riata._path import Fits, Settings, alpha_grid, solve_path, warn_unconverged
from riata._runtime.arrays import Floats, Mask

Bounds = tuple[ArrayLike | None, ArrayLike | None] | None


class Path:
    """The optimum at each of a falling sequence of alphas. `fit_path` makes one.

    With several targets, each array but `alphas` has a second axis for them.
    """

    def __init__(self, _fits: Sequence[Fits], _names: Names = None) -> None:
        self._fits, self._names = tuple(_fits), _names

    def _gathered(self, name: str) -> Any:
        arrays = [getattr(fits, name) for fits in self._fits]
        return arrays[0] if len(arrays) == 1 else np.stack(arrays, axis=1)

    @property
    def alphas(self) -> Floats:
        return self._fits[0].alphas

    @cached_property
    def coefs(self) -> Floats:
        """Alphas x features, in the units of X and y."""
        return np.asarray(self._gathered("coefs"))

    @property
    def intercepts(self) -> Floats:
        return np.asarray(self._gathered("intercepts"))

    @property
    def gaps(self) -> Floats:
        """The duality gaps: no coefficients can lower the objective by more."""
        return np.asarray(self._gathered("gaps"))

    @property
    def converged(self) -> Mask:
        return np.asarray(self._gathered("converged"))

    @property
    def feature_names(self) -> Names:
        """The column names, if the rows came in a frame."""
        return self._names

    def predict(self, X: Any) -> Any:
        """Return rows x alphas predictions (x targets, if several), lazily if X is on Dask."""
        if differences := name_differences(self._names, column_names(X)):
            raise ValueError(f"X must have the columns of the fit, in order. {differences}")
        return LinearPredictor(np.moveaxis(self.coefs, -1, 0), self.intercepts)(X)

    def plot(self, ax: Any = None, *, target: int = 0) -> Any:
        """Draw one target's coefficients against alpha, and return the Matplotlib axes."""
        from riata._report.plots import plot_path

        fits = self._fits[checked_target(target, len(self._fits))]
        return plot_path(fits.alphas, fits.coefs, self._names, ax)

    def __repr__(self) -> str:
        alphas, (n_targets, n_features) = self.alphas, (len(self._fits), self._fits[0].n_columns)
        return (
            f"Path({len(alphas)} alphas from {alphas[0]:.4g} to {alphas[-1]:.4g}, "
            f"n_features={n_features}, n_targets={n_targets})"
        )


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
) -> Path:
    """Fit the elastic net exactly at each alpha.

    X is an array, sparse matrix, data frame or Dask array, or `Moments` in place of X, y and the
    weights. `alphas` is a sequence, or a count of log-spaced values from the smallest that zeroes
    every penalised coefficient down to `eps` times it. Several targets are fitted separately, on
    the grid of the one that starts highest. The other arguments are those of `ElasticNet`.
    """
    check_flags(fit_intercept=fit_intercept, standardize=standardize)
    penalty = Penalty(l1_ratio, standardize=standardize, factors=penalty_factor, bounds=bounds)
    settings = Settings(penalty, solver, tol)
    if not isinstance(X, Moments):
        source, names = arrays_of(X, y, sample_weight).source(), column_names(X)
    elif y is None and sample_weight is None:
        source, names = X._moments, X.feature_names
    else:
        raise ValueError("Moments already hold y and the weights. Give those to Moments.of.")
    design = design_of(source, fit_intercept)
    targets = range(design.n_targets)
    varying = [target for target in targets if not design.y_constant[target]] or [0]
    grids = (alpha_grid(design, penalty, alphas, eps, target) for target in varying)
    grid = max(grids, key=lambda grid: grid[0])
    fits = [solve_path(design, settings, grid, target) for target in targets]
    warn_unconverged(*fits)
    return Path(fits, names)


def checked_target(target: int, count: int) -> int:
    if target not in range(count):
        raise ValueError(f"target must be a whole number from 0 to {count - 1}, not {target!r}.")
    return int(target)


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        if not isinstance(value, bool | np.bool_):
            raise ValueError(f"{name} must be True or False, not {value!r}.")


def from_glmnet(
    lambda_: float, mix: float, y: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> dict[str, float]:
    """Return the `alpha` and `l1_ratio` of glmnet's fit at `lambda` and `alpha = mix`.

    glmnet divides y by its standard deviation (ddof 0), which leaves the L1 strength at
    lambda * mix but makes the L2 strength lambda * (1 - mix) / sd(y). It also standardises X by
    default, so use the result as `ElasticNet(standardize=True, **from_glmnet(...))`.

    This holds for a fit with an intercept. Without one glmnet scales both X and y in other ways,
    for which docs/objective.md has the conversion.
    """
    if not (isinstance(lambda_, Real) and 0 <= lambda_ < np.inf):
        raise ValueError(f"lambda_ must be a finite number, 0 or more, not {lambda_!r}.")
    if not (isinstance(mix, Real) and 0 <= mix <= 1):
        raise ValueError(f"mix must be a number from 0 to 1, not {mix!r}.")
    y = np.atleast_1d(y)
    design = design_of(arrays_of(np.zeros((len(y), 1)), y, sample_weight).source())
    if design.n_targets > 1 or (design.y_constant[0] and mix < 1):
        raise ValueError("y must be one target whose values vary, as glmnet requires.")
    strength = mix + (1 - mix) / design.y_scales[0]
    return {"alpha": float(lambda_ * strength), "l1_ratio": float(mix / strength)}
