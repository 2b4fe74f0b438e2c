"""Several classes: log sum_k e^eta_k - eta_y."""

from dataclasses import dataclass, field

import numpy as np

from riata._objective.losses.base import ABSENT_MEAN, N_SUMS, Curvature, Loss, Observed, Start
from riata._objective.losses.logistic import ONE_CLASS, SEPARATED_CLASSES
from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import kernel
from riata._runtime.docstrings import documented
from riata._runtime.elementary import exp, log1p

# Rows are taken this many at a time, so that all their classes stay in the first-level cache.
RUN = 256


@kernel
def _evaluate(
    linear: Floats, y: Floats, shares: Floats, sets: Indices, scratch: Floats, sums: Floats
) -> None:
    """Each loop runs along the rows, and so vectorises.

    The weights of the wrong classes are summed apart from the right one's, so that a small loss and
    its residual keep their digits.
    """
    largest, right, wrong, squares = scratch[0], scratch[1], scratch[2], scratch[3]
    n_classes, n = linear.shape[1], linear.shape[2]
    for model in range(len(linear)):
        total = bend = size = pearson = 0.0
        for first in range(0, n, RUN):
            last = first + RUN if first + RUN < n else n
            labels, weights = y[first:last], shares[sets[model], first:last]
            for i in range(len(labels)):
                largest[i], right[i], wrong[i], squares[i] = -np.inf, 0.0, 0.0, 0.0
            for k in range(n_classes):
                etas = linear[model, k, first:last]
                for i in range(len(etas)):
                    largest[i] = etas[i] if etas[i] > largest[i] else largest[i]
            for k in range(n_classes):
                etas = linear[model, k, first:last]
                for i in range(len(etas)):
                    below = etas[i] - largest[i]
                    etas[i] = weight = exp(below)
                    right[i] += below if labels[i] == k else 0.0
                    wrong[i] += 0.0 if labels[i] == k else weight
                    squares[i] += 0.0 if labels[i] == k else weight * weight
            for i in range(len(labels)):
                own, others = exp(right[i]), wrong[i]
                inverse = 1 / (own + others)
                excess = others if right[i] == 0 else own + others - 1
                total += weights[i] * (log1p(excess) - right[i])
                bend += weights[i] * (others * (2 * own + others) - squares[i]) * inverse * inverse
                size += weights[i] * others * inverse
                pearson += weights[i] * others / own
                largest[i] = weights[i] * inverse
            for k in range(n_classes):
                etas = linear[model, k, first:last]
                for i in range(len(etas)):
                    etas[i] = largest[i] * (wrong[i] if labels[i] == k else -etas[i])
        out = sums[model]
        out[0], out[1], out[2], out[3] = total, bend / n_classes, size, pearson


@kernel
def _softmax_times(
    probabilities: Floats, diagonal: Floats, shares: Floats, change: Floats, out: Floats
) -> None:
    mean = out[len(out) - 1]  # The last class overwrites it only as it is read for the last time.
    for i in range(len(mean)):
        mean[i] = 0.0
    for k in range(len(out)):
        for i in range(len(mean)):
            mean[i] += probabilities[k, i] * change[k, i]
    for k in range(len(out) - 1):
        for i in range(len(mean)):
            out[k, i] = diagonal[k, i] * change[k, i] - shares[i] * probabilities[k, i] * mean[i]
    k = len(out) - 1
    for i in range(len(mean)):
        mean[i] = diagonal[k, i] * change[k, i] - shares[i] * probabilities[k, i] * mean[i]


def _softmax(linear: Floats, axis: int) -> Floats:
    weights: Floats = linear - linear.max(axis=axis, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=axis, keepdims=True)
    return weights


@dataclass(frozen=True, eq=False)
class SoftmaxCurvature(Curvature):
    """Within a row it is share (diag(p) - p p'), and between rows 0."""

    probabilities: Floats
    shares: Floats

    def times(self, change: Floats) -> Floats:
        out = np.empty_like(change)
        _softmax_times(self.probabilities, self.diagonal, self.shares, change, out)
        return out

    def of_rows(self, part: slice) -> Curvature:
        diagonal, probabilities = self.diagonal[:, part].copy(), self.probabilities[:, part].copy()
        return SoftmaxCurvature(diagonal, probabilities, self.shares[part])

    @property
    def within_rows(self) -> Floats:
        return np.asarray(self.probabilities * np.sqrt(self.shares))


class ObservedClasses(Observed):
    def __init__(self, y: Floats, shares: Floats) -> None:
        self._y, self._shares, self._scratch = np.array(y), shares, np.empty((4, RUN))

    def evaluate(self, linear: Floats, sets: Indices) -> Floats:
        sums = np.empty((len(linear), N_SUMS))
        _evaluate(linear, self._y, self._shares, sets, self._scratch, sums)
        return sums

    def curvature(self, linear: Floats, weights: int = 0, damping: float = 0.0) -> Curvature:
        """Damping adds to each output's curvature that share of the size of its residual."""
        probabilities, shares = _softmax(linear, axis=0), self._shares[weights]
        diagonal = probabilities
        if damping:
            is_own = np.arange(len(linear))[:, None] == self._y
            diagonal = probabilities + damping * np.abs(is_own - probabilities)
        return SoftmaxCurvature(diagonal * shares, probabilities, shares)

    def row_losses(self, linear: Floats) -> Floats:
        own = linear[self._y.astype(np.intp), np.arange(len(self._y))]
        return np.asarray(np.logaddexp.reduce(linear - own, axis=0))


@documented()
@dataclass(frozen=True)
class Multinomial(Loss):
    """The loss for several classes, each with a vector of coefficients.

    Parameters
    ----------
    grouped : bool
        Make a column's coefficients for all the classes one group of the group lasso, so that every
        class uses the same columns.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> riata.fit_path(X, y, loss=riata.losses.Multinomial(grouped=True), alphas=5).coefs.shape
    (5, 3, 4)
    """

    grouped: bool = False
    _n_classes: int = field(default=0, repr=False, compare=False, kw_only=True)  # Known from y.

    _name = "multinomial"
    _has_classes = True
    _can_reach_zero = False

    def __post_init__(self) -> None:
        if not isinstance(self.grouped, bool | np.bool_):
            raise ValueError(f"grouped must be True or False, not {self.grouped!r}.")

    @property
    def _joins_outputs(self) -> bool:
        return self.grouped

    @property
    def _separation(self) -> str:
        return SEPARATED_CLASSES

    @property
    def _n_outputs(self) -> int:
        return self._n_classes

    def _totals(self, y: Floats, weights: Floats, offsets: Floats | None) -> Floats:
        counts = np.bincount(y[:, 0].astype(np.intp), weights, self._n_classes)
        return np.array([counts, np.zeros_like(counts) if offsets is None else weights @ offsets])

    def _start(self, totals: Floats) -> Start:
        shares, shifts = totals / totals[0].sum()
        return Start(np.log(np.where(shares > 0, shares, ABSENT_MEAN)) - shifts, shares > 0)

    def _refusal(self, start: Start) -> str | None:
        return None if start.present.sum() > 1 else ONE_CLASS

    def _on(self, y: Floats, weights: Floats, totals: Floats) -> ObservedClasses:
        return ObservedClasses(y[:, 0], weights / totals[:, None])

    def _mean(self, linear: Floats) -> Floats:
        return _softmax(linear, axis=-1)
