"""What descent needs from X: a pass over every row, and steps on shuffled rows."""

from abc import ABC, abstractmethod

from riata._runtime.arrays import Floats
from riata._solvers.descent.rule import Rule, Visits

# A kernel reads about this many values in a call, so that Ctrl-C is soon heard.
CALL_VALUES = 1 << 22


class DescentRows(ABC):
    """The rows of positive weight as x_i - centre, each with a 1 appended for the intercept."""

    centre: Floats  # (columns,)
    shares: Floats  # (rows,) The weights, summing to 1.
    n_values: int  # How many one pass reads.

    @abstractmethod
    def sums(self, w: Floats, y: Floats) -> tuple[Floats, float]:
        """Return the weighted means of r_i x_i and of r_i^2, where r_i = x_i.w - y_i."""

    @abstractmethod
    def squared_lengths(self, metric: Floats) -> Floats:
        """Return sum_j metric_j x_ij^2 for each row."""

    @abstractmethod
    def step_through(self, visits: Visits, rule: Rule, w: Floats) -> None:
        """Take one step for each batch, changing `w` in place."""
