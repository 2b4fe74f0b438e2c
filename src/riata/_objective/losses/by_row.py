"""Losses of one linear value for each row. Each supplies a formula, and gets the loop from here."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from riata._objective.losses.base import N_SUMS, Curvature, Loss, Observed
from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import kernel

# From eta, two numbers that describe the row's y, and the loss's own constant: the row's loss, its
# residual (minus the derivative in eta) and its curvature.
Formula = Callable[[float, float, float, float], tuple[float, float, float]]
Loop = Callable[[Floats, Floats, float, Floats, Indices, Floats, Floats], None]

# A loss below this share of its curvature is mostly rounding, and gives no guide to damping.
CLEAR_LOSS = 1e-6
TINY = 1e-300


def loop_over(formula: Formula, name: str) -> Loop:
    """Return a kernel that applies the formula to every row, for several models."""

    def loop(
        linear: Floats,
        described: Floats,
        constant: float,
        shares: Floats,
        sets: Indices,
        last: Floats,
        sums: Floats,
    ) -> None:
        """`last` gets each row's unweighted loss and curvature, at the last of the models."""
        first, second, values, curvatures = described[0], described[1], last[0], last[1]
        for model in range(len(linear)):
            etas, weights = linear[model, 0], shares[sets[model]]
            total = bend = size = pearson = 0.0
            for i in range(len(etas)):
                value, residual, curvature = formula(etas[i], first[i], second[i], constant)
                values[i], curvatures[i], share = value, curvature, weights[i]
                # A row that is held out may overflow.
                if share == 0:
                    value = residual = curvature = 0.0
                etas[i] = share * residual
                total += share * value
                bend += share * curvature
                size += share * abs(residual)
                pearson += share * residual * residual / (curvature + TINY)
            out = sums[model]
            out[0], out[1], out[2], out[3] = total, bend, size, pearson

    loop.__name__ = loop.__qualname__ = name  # The cache tells kernels apart by name.
    return kernel(loop)


class RowLoss(Loss):
    @property
    @abstractmethod
    def _loop(self) -> Loop: ...

    @property
    def _constant(self) -> float:
        return 0.0

    @property
    def _has_pearson_bound(self) -> bool:
        """Whether a row's Bregman gap at s times its residual is at most (1 - s)^2 r^2 / h."""
        return False

    def _described(self, y: Floats) -> Floats:
        """Return the two numbers that the formula takes for each y, as 2 x rows."""
        return np.array([y, y])

    def _on(self, y: Floats, weights: Floats, totals: Floats) -> "ObservedRows":
        return ObservedRows(self, y[:, 0], weights / totals[:, None])


class ObservedRows(Observed):
    def __init__(self, loss: RowLoss, y: Floats, shares: Floats) -> None:
        self._loop, self._constant, self._shares = loss._loop, loss._constant, shares
        self._described, self._has_pearson_bound = loss._described(y), loss._has_pearson_bound
        self._scratch = np.empty((2, len(y)))

    def evaluate(self, linear: Floats, sets: Indices) -> Floats:
        sums = np.empty((len(linear), N_SUMS))
        self._loop(linear, self._described, self._constant, self._shares, sets, self._scratch, sums)
        if not self._has_pearson_bound:
            sums[:, -1] = np.inf
        return sums

    def curvature(self, linear: Floats, weights: int = 0, damping: float = 0.0) -> Curvature:
        """Where a loss is nearly straight, as for an outlier, Newton's step is far too long.

        The parabola that has the row's slope and comes down to 0 has the curvature r^2 / 2 loss.
        Each row gets at least `damping` times that.
        """
        residuals, shares = linear[None].copy(), self._shares[weights]
        self.evaluate(residuals, np.array([weights]))
        values, curvatures = self._scratch
        diagonal = np.multiply(shares, curvatures, out=np.zeros(len(shares)), where=shares > 0)
        if damping:
            clear = (shares > 0) & (values > CLEAR_LOSS * curvatures)
            pull = residuals[0, 0, clear]
            parabola = pull / shares[clear] * (pull / (2 * values[clear]))
            diagonal[clear] = np.maximum(diagonal[clear], damping * parabola)
        return Curvature(diagonal[None])

    def row_losses(self, linear: Floats) -> Floats:
        self.evaluate(linear[None].copy(), np.zeros(1, dtype=np.intp))
        return np.array(self._scratch[0])
