"""What a loss gives the solver.

A loss is a function of the linear values, eta = b + Xw + offset. There is one for each row, or one
for each row and class, so they are held as outputs x rows. Each loss is half its unit deviance: it
is 0 at a perfect fit, and never less.
"""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from riata._runtime.arrays import Floats, Indices, Mask, Matrix

# The mean that a class, count or event gets when a training set has none of it.
ABSENT_MEAN = 1e-15


class Sums(NamedTuple):
    """Weighted means over the rows, at one model. Kernels write them in this order."""

    value: float
    curvature: float  # The second derivative in eta.
    residual: float  # The size of the first.
    # residual^2 / curvature, if the loss's conjugate is no steeper than that, or else infinity.
    pearson: float


N_SUMS = len(Sums._fields)


class Start(NamedTuple):
    """The best intercepts without any column, or a guess at them."""

    intercepts: Floats
    present: Mask  # An output is not present if its best intercept is infinite. It is not fitted.


@dataclass(frozen=True, eq=False)
class Curvature:
    """The second derivative in eta, as diag(`diagonal`) - B'B. Here B is empty."""

    diagonal: Floats  # (outputs, rows)
    sums_over_rows: ClassVar[bool] = True

    def times(self, change: Floats) -> Floats:
        """Return how much the residuals fall for this change in eta."""
        return self.diagonal * change

    def of_rows(self, part: slice) -> "Curvature":
        """Return the curvature of a run of the rows, for a loss that sums over them."""
        return Curvature(self.diagonal[:, part])

    @property
    def within_rows(self) -> Floats | None:
        """If B has a row for each row of X, which joins that row's outputs: its values."""
        return None

    def between_rows(self, vectors: Matrix) -> Floats | None:
        """If B joins different rows of X: B v, for each row v of `vectors`."""
        return None


class Observed(ABC):
    """A loss on given rows, which have one or more sets of weights."""

    _scratch: Floats

    def twin(self) -> Self:
        """Return the same with its own scratch space, for another thread."""
        twin = copy(self)
        twin._scratch = np.empty_like(self._scratch)
        return twin

    @abstractmethod
    def evaluate(self, linear: Floats, sets: Indices) -> Floats:
        """Return the `Sums` of each model (models x outputs x rows) under its set of weights.

        `linear` is overwritten by the weighted residuals, which are minus the derivative in eta.
        """

    @abstractmethod
    def curvature(self, linear: Floats, weights: int = 0, damping: float = 0.0) -> Curvature:
        """Return the weighted curvature at one model. `damping`, up to 1, asks for caution."""

    def row_losses(self, linear: Floats) -> Floats:
        """Return each row's unweighted loss at one model, if the loss sums over rows."""
        raise NotImplementedError


class Loss(ABC):
    _name: ClassVar[str]
    _has_classes: ClassVar[bool] = False
    _has_intercept: ClassVar[bool] = True
    _sums_over_rows: ClassVar[bool] = True
    _can_reach_zero: ClassVar[bool] = True  # With finite linear values.

    @property
    def _separation(self) -> str:
        """What columns do if the loss falls for ever along them. Empty if it cannot."""
        return ""

    @property
    def _trouble(self) -> str:
        """Why a fit may not converge, if the loss has a likelier cause than near-copies."""
        return ""

    @property
    def _eta_scale(self) -> float:
        """The change in eta over which the loss bends, or 0 if eta is in the units of y."""
        return 1.0

    @property
    def _n_outputs(self) -> int:
        return 1

    @property
    def _joins_outputs(self) -> bool:
        """Whether the penalty is to take each column's outputs as one group."""
        return False

    @property
    def _is_convex(self) -> bool:
        return True

    def _numbers(self, y: Any) -> Any:
        """Return a caller's y in a form that NumPy reads as numbers."""
        return y

    def _checked(self, y: Floats) -> Floats:
        """Return y (rows x columns) as the loss reads it, or name the first row that it cannot."""
        if y.shape[1] != 1:
            raise ValueError(
                f"The {self._name} loss takes one target, but y has {y.shape[1]} columns."
            )
        return y

    def _for_weights(self, weights: Floats) -> "Loss":
        """Return the loss for a whole sample in memory, if it depends on the kind of weights."""
        return self

    def _kinds(self, y: Floats) -> Floats | None:
        """Return what a split of the rows should share out evenly, if anything."""
        return y[:, 0] if self._has_classes else None

    @abstractmethod
    def _totals(self, y: Floats, weights: Floats, offsets: Floats | None) -> Floats:
        """Return sums over some rows, from whose total over all the rows `_start` works."""

    @abstractmethod
    def _start(self, totals: Floats) -> Start: ...

    def _refusal(self, start: Start) -> str | None:
        """Return why there is nothing to fit, if that is so."""
        return None

    @abstractmethod
    def _on(self, y: Floats, weights: Floats, totals: Floats) -> Observed:
        """Return the loss on these rows, for each set of `weights` (sets x rows).

        The rows may be a piece of the whole, so each set's total weight is given.
        """

    @abstractmethod
    def _mean(self, linear: Floats) -> Floats:
        """Return the predictions. If there are several outputs, they are on the last axis."""


def refuse_rows(bad: Mask, y: Floats, rule: str) -> None:
    """Raise an error that states a rule for y, and names the first row that breaks it."""
    if bad.any():
        row = int(bad.argmax())
        raise ValueError(f"{rule}, but row {row} has {np.squeeze(y[row]).tolist()}.")
