"""`fit_path`, its result, and the conversion from glmnet."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from riata._api.moments import Moments
from riata._arrays.classes import Classes
from riata._arrays.frames import Names, column_names, name_differences
from riata._arrays.prediction import LinearPredictor, refuse_missing_offset
from riata._arrays.sample import Reader, Sample, refuse_strata, sample_of
from riata._arrays.training import arrays_of
from riata._design import design_of
from riata._objective import DEFAULT_TOL, Groups, Penalty
from riata._objective.losses import Loss, loss_named, public_loss
from riata._objective.numbers import as_floats
from riata._path import Fits, Settings, alpha_grid, solve_path, warn_unconverged
from riata._runtime.arrays import Floats, Mask
from riata._runtime.errors import warn
from riata._selection.losses.path import loss_path

Bounds = tuple[ArrayLike | None, ArrayLike | None] | None


class Response(NamedTuple):
    """What a path must know to turn its linear values into predictions."""

    loss: Loss | None = None
    classes: Classes | None = None
    has_offset: bool = False

    @classmethod
    def of(cls, sample: Sample, loss: Loss) -> "Response":
        return cls(loss, sample.classes, sample.has_offset)


class Path:
    """The optimum at each of a falling sequence of alphas. `fit_path` makes one.

    With several targets, each array but `alphas` has a second axis for them. With the multinomial
    loss, `coefs` and `intercepts` have one for the classes, and with `multi_task` for the targets.
    """

    _response = Response()  # Of a path that was pickled when there was only squared loss.

    def __init__(
        self, _fits: Sequence[Fits], _names: Names = None, _response: Response = _response
    ) -> None:
        self._fits, self._names, self._response = tuple(_fits), _names, _response

    @property
    def loss(self) -> Any:
        """The loss, as `fit_path` takes it. Huber's has the `delta` that was used."""
        return public_loss(self._response.loss)

    @property
    def classes(self) -> Classes | None:
        """The sorted labels, for a loss that has classes. The logistic loss models the last."""
        return self._response.classes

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

    def predict(self, X: Any, offset: ArrayLike | None = None) -> Any:
        """Return the means, as rows x alphas (x targets or classes), lazily if X is on Dask.

        For classes they are probabilities, and for Cox's loss relative hazards.
        """
        if differences := name_differences(self._names, column_names(X)):
            raise ValueError(f"X must have the columns of the fit, in order. {differences}")
        loss, coefs = self._response.loss, np.moveaxis(self.coefs, -1, 0)
        refuse_missing_offset(self._response.has_offset, offset)
        mean, width = None if loss is None else loss._mean, coefs.shape[2] if coefs.ndim > 2 else 1
        return LinearPredictor(coefs, self.intercepts, mean, width)(X, offset)

    def plot(self, ax: Any = None, *, target: int = 0) -> Any:
        """Draw a target's or class's coefficients against alpha, and return the Matplotlib axes."""
        from riata._report.plots import plot_path

        coefs = self.coefs if self.coefs.ndim > 2 else self.coefs[:, None]
        chosen = coefs[:, checked_target(target, coefs.shape[1])]
        return plot_path(self.alphas, chosen, self._names, ax)

    def __repr__(self) -> str:
        alphas, n_features = self.alphas, self._fits[0].n_columns
        n_targets = self.intercepts[0].size
        kind = f"n_targets={n_targets}" if self._response.loss is None else f"loss={self.loss!r}"
        return (
            f"Path({len(alphas)} alphas from {alphas[0]:.4g} to {alphas[-1]:.4g}, "
            f"n_features={n_features}, {kind})"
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
    loss: Any = "squared",
    offset: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    feature_groups: ArrayLike | None = None,
    group_weights: ArrayLike | None = None,
    within_ratio: float = 0.0,
    multi_task: bool = False,
) -> Path:
    """Fit the elastic net exactly at each alpha.

    X is an array, sparse matrix, data frame or Dask array, or `Moments` in place of X, y and the
    weights. `alphas` is a sequence, or a count of log-spaced values from the smallest that zeroes
    every penalised coefficient down to `eps` times it. Several targets are fitted separately, on
    the grid of the one that starts highest. The other arguments are those of `ElasticNet`.

    `loss` is "squared", "logistic", "multinomial", "poisson", "gamma", "huber", "cox", or an object
    from `riata.losses`. `offset` is added to each row's linear value, as the log of an exposure is.
    `strata` gives each row a label, and Cox's loss then compares only rows with the same one.

    `feature_groups` gives each column a label, and columns with the same one enter together: the
    group lasso. `group_weights` follows the sorted labels. Its default is the root of each group's
    size, and 0 leaves a group free. `within_ratio` moves that share of the penalty to single
    columns, weighted by `penalty_factor`. With `multi_task`, all the targets use the same columns.
    """
    check_flags(fit_intercept=fit_intercept, standardize=standardize, multi_task=multi_task)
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
        path, chosen = loss_path(sample, fit_intercept, settings, alphas, eps)
        warn_unconverged(path)
        return Path([path], names, Response.of(sample, chosen))
    if not isinstance(X, Moments):
        data = arrays_of(X, y, sample_weight, offset, Reader(None))
        source = data.source()
    elif y is None and sample_weight is None:
        source = X._moments
    else:
        raise ValueError("Moments already hold y and the weights. Give those to Moments.of.")
    design = design_of(source, fit_intercept)
    targets = range(1 if multi_task else design.n_targets)
    varying = [target for target in targets if not design.y_constant[target]] or [0]
    grids = (alpha_grid(design, penalty, alphas, eps, target) for target in varying)
    grid = max(grids, key=lambda grid: grid[0])
    fits = [solve_path(design, settings, grid, target) for target in targets]
    warn_unconverged(*fits)
    return Path(fits, names, Response(has_offset=offset is not None))


def warn_of_idle_weights(penalty: Penalty) -> None:
    """Say so if the caller's penalty factors or group weights can have no effect."""
    groups = penalty.groups
    if groups.weights is not None and groups.within_ratio == penalty.l1_ratio == 1:
        warn(
            "At a within_ratio of 1 the whole penalty is on single columns, so finite "
            "group_weights have no effect. Use penalty_factor."
        )
    if groups.labels is None or groups.within_ratio or penalty.factors is None:
        return
    if not np.isin(as_floats("penalty_factor", penalty.factors), [1.0, np.inf]).all():
        warn(
            "With feature_groups, penalty_factor acts only through within_ratio, which is 0. To "
            "weight or free a group, use group_weights."
        )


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
