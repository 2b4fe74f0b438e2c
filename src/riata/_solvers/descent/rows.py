"""What descent needs from X: a pass over every row, and steps on shuffled rows."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import subkernel
from riata._runtime.elementary import exp

# A kernel reads about this many values in a call, so that Ctrl-C is soon heard.
CALL_VALUES = 1 << 22


class Rule(NamedTuple):
    """How each entry of w answers a batch's gradient g.

        w <- (1 - shrink) w - rate g - drift

    It is then pulled towards `zero` by at most `threshold`, and held within its bounds. In the
    textbook update `drift` and `zero` are 0. Variance reduction uses them; see `stochastic`.
    """

    rate: Floats
    shrink: Floats  # rate * l2
    threshold: Floats  # rate * l1
    drift: Floats
    zero: Floats
    lower: Floats
    upper: Floats


class Response(NamedTuple):
    """What turns a row's x.w into its residual, the derivative of its loss.

    For squared loss that is x.w + shift, where the shift is -y. For logistic loss it is
    sigmoid(x.w + shift) - label, where the shift is the offset.
    """

    shifts: Floats
    labels: Floats | None = None  # None for squared loss.

    def take(self, rows: Indices | slice) -> "Response":
        return Response(self.shifts[rows], None if self.labels is None else self.labels[rows])


class Visits(NamedTuple):
    """The rows in the order that an epoch takes them."""

    rows: Indices  # Counted among those of positive weight.
    response: Response
    shares: Floats  # Each row's weight in the mean over its batch.
    batches: Indices  # Each row's batch number, rising from 0.

    def part(self, run: slice) -> "Visits":
        if run.stop - run.start == len(self.rows):  # Slicing would show in a small problem's time.
            return self
        return Visits(self.rows[run], self.response.take(run), self.shares[run], self.batches[run])


class DescentRows(ABC):
    """The rows of positive weight as x_i - centre, each with a 1 appended for the intercept."""

    centre: Floats  # (columns,)
    shares: Floats  # (rows,) The weights, summing to 1.
    n_values: int  # How many one pass reads.

    @abstractmethod
    def sums(self, w: Floats, y: Floats) -> tuple[Floats, float]:
        """Return the weighted means of r_i x_i and of r_i^2, where r_i = x_i.w - y_i."""

    @abstractmethod
    def fitted(self, w: Floats) -> Floats:
        """Return x_i.w for each row."""

    @abstractmethod
    def combined(self, multiples: Floats) -> Floats:
        """Return the sum of multiple_i x_i."""

    @abstractmethod
    def products(self, columns: Indices, weights: Floats) -> Floats:
        """Return the sum of weight_i x_i x_i', for some columns and then the intercept."""

    @abstractmethod
    def squared_lengths(self, metric: Floats) -> Floats:
        """Return sum_j metric_j x_ij^2 for each row."""

    @abstractmethod
    def step_through(self, visits: Visits, rule: Rule, w: Floats) -> None:
        """Take one step for each batch, changing `w` in place."""


@subkernel
def residual_of(shifted: float, labels: Floats | None, i: int) -> float:
    """Apply a `Response`. Kernels are compiled apart for each loss, so the test costs nothing."""
    if labels is None:
        return shifted
    return 1 / (1 + exp(-shifted)) - float(labels[i])


@subkernel
def settled(value: float, threshold: float, zero: float, lower: float, upper: float) -> float:
    """Soft-threshold `value` towards `zero`, then clip it. NaN stays NaN, to be noticed."""
    falling, rising = value - threshold, value + threshold
    value = zero if rising >= zero else rising
    value = falling if falling > zero else value
    value = lower if value < lower else value
    return upper if value > upper else value
