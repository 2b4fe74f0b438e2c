"""The interface between data and solvers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from riata._design.centring import centred_dense
from riata._design.columns import Columns
from riata._design.rows import Rows, checked_total
from riata._runtime.arrays import FEW_ROUNDINGS, Floats, Indices, Mask

Derived = TypeVar("Derived")

# A column that varies by only a few units in its last place holds rounding, not information.
CONSTANT_SPREAD = FEW_ROUNDINGS
# Weighted squares of values below this can underflow, so such a column also counts as constant.
SMALLEST_SCALE = 1e-100


def spread_of(means: Floats, variances: Floats, centred: bool) -> tuple[Floats, Floats, Mask]:
    """Return what to subtract from each column, what to divide it by, and whether it is empty."""
    if not centred:
        means, variances = np.zeros_like(means), variances + means**2
    scales = np.sqrt(np.maximum(variances, 0.0))
    constant = scales <= np.maximum(CONSTANT_SPREAD * np.abs(means), SMALLEST_SCALE)
    return means, np.where(constant, 1.0, scales), constant


class Design(ABC):
    """X and y in standard units: z_j = sqrt(s / W) (x_j - mean_j) / scale_j, and y likewise.

    Every column then has length 1, or is 0 if it is constant. With no intercept the means are 0
    and the scales are root mean squares.
    """

    n_rows: int
    total_weight: float
    fit_intercept: bool
    means: Floats  # (columns,)
    scales: Floats
    constant: Mask
    y_means: Floats  # (targets,)
    y_scales: Floats
    y_constant: Mask
    correlations: Floats  # (targets, columns) Z'y, the gradient at 0.
    rows: Rows | None  # None if only the moments are known.

    @property
    def n_columns(self) -> int:
        return len(self.scales)

    @property
    def n_targets(self) -> int:
        return len(self.y_scales)

    @cached_property
    def inverse_scales(self) -> Floats:
        return np.where(self.constant, 0.0, 1 / self.scales)

    @cached_property
    def _derived(self) -> dict[Hashable, Any]:
        return {}

    def remembered(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Compute something costly once, for all the fits to this design."""
        if key not in self._derived:
            self._derived[key] = compute()
        return cast(Derived, self._derived[key])

    def remembers(self, key: Hashable) -> bool:
        return key in self._derived

    def standard(self, coefs: Floats, target: int) -> Floats:
        """Return coefficients in the caller's units as beta."""
        return np.asarray(coefs * self.scales / self.y_scales[target])

    @abstractmethod
    def take(self, columns: Indices) -> Columns:
        """Return the chosen columns."""

    @abstractmethod
    def origin(self, target: int) -> Floats:
        """Return the state at beta = 0; see `Columns`."""

    @abstractmethod
    def gradients(self, states: Floats) -> Floats:
        """Return every column's gradient (states x columns), in at most one pass over X."""

    def rough_gradients(self, states: Floats) -> tuple[Floats, Floats]:
        """Return the same more cheaply, and a bound on the error of each state's."""
        return self.gradients(states), np.zeros(len(states))


class RowDesign(Design):
    """A design that keeps the rows. Its states are residuals, over the rows of positive weight."""

    rows: Rows

    def __init__(self, rows: Rows, fit_intercept: bool) -> None:
        rows.refuse_if_empty()
        self.rows, self.n_rows, self.fit_intercept = rows, rows.n_rows, fit_intercept
        self.total_weight = checked_total(float(rows.kept_weights.sum()))
        self.shares = rows.kept_weights / self.total_weight
        self.roots = np.sqrt(self.shares)
        y = rows.y[rows.index()]
        centred, anchor, offset, _ = centred_dense(y, self.shares)
        self.y_means, self.y_scales, self.y_constant = spread_of(
            anchor + offset, self.shares @ centred**2, fit_intercept
        )
        factors = np.where(self.y_constant, 0.0, 1 / self.y_scales)
        y = (centred if fit_intercept else y) * factors * self.roots[:, None]
        self.targets: Floats = np.ascontiguousarray(y.T)  # (targets, rows)

    @cached_property
    def correlations(self) -> Floats:  # type: ignore[override]
        return self.gradients(self.targets)

    def origin(self, target: int) -> Floats:
        return np.asarray(self.targets[target])

    @abstractmethod
    def block(self, part: slice) -> Floats:
        """Return a run of rows of Z as a dense array."""

    @abstractmethod
    def fitted(self, beta: Floats) -> Floats:
        """Return Z beta (fits x rows) for each row of `beta`, in one pass over X."""

    @abstractmethod
    def row_products(self, weights: Floats) -> Floats:
        """Return Z diag(weights) Z', which is rows x rows."""
