"""What Newton's method steers by: a curvature, taken at some point and used until it wears out.

Curvature only shapes the steps. The gradient alone says where the optimum is, so an old or rough
curvature costs steps and never accuracy.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from riata._runtime.arrays import Floats, Indices
from riata._solvers.newton.goal import Goal, Point, Verdict


class Refresh(NamedTuple):
    """A request for new steering. Unless it must be the point's `own`, a neighbour's will do."""

    point: Point
    damping: float = 0.0
    own: bool = False
    explicit: bool = False  # Whether to take the Hessian itself, even if products look cheaper.


# Coefficients are a request for the `Point` there.
Request: TypeAlias = Floats | Refresh


@dataclass(eq=False)
class Age:
    """A curvature is renewed once the steps that it has wasted cost as much as a new one."""

    origin: Point
    price: float  # In steps.
    wasted: float = 0.0

    @property
    def is_worn(self) -> bool:
        return self.wasted >= self.price


class Steering(ABC):
    age: Age

    @abstractmethod
    def step(self, goal: Goal, point: Point, verdict: Verdict, history: Sequence[Point]) -> Floats:
        """Return the minimum of a quadratic model of the loss, plus the penalty.

        `history` has other points nearby, the latest first, whose gradients can correct the model.
        """

    @abstractmethod
    def guess(self, goal: Goal, point: Point, beta: Floats, gradient: Floats) -> Floats:
        """Return a start, given where the path through `point` is heading, and the gradient."""

    @property
    def understatement(self) -> float:
        """The factor by which the last step's promise may fall short of Newton's own."""
        return 1.0

    def matrix(self, places: Indices) -> Floats | None:
        """Return the Hessian of some entries over the rows' mean curvature, if it is explicit."""
        return None
