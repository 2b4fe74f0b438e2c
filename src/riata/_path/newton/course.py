"""What is to be walked on one training set, and what the walk finds."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from riata._objective import AnyTerms
from riata._objective.losses import Loss, Start, Sums
from riata._path.walk import WAYPOINT_SLACK
from riata._runtime.arrays import Floats, Indices, Mask
from riata._solvers.newton.goal import Goal, Point
from riata._solvers.newton.method import Ending, Outcome
from riata._solvers.solutions import Solutions


@dataclass(eq=False)
class TrainingSet:
    """What a first pass learns of the rows that one path is fitted to."""

    scales: Floats
    constant: Mask
    total_weight: float
    start: Start  # The intercept entries are added to its intercepts.
    offset_size: float
    y_scales = np.ones(1)  # For `Penalty.terms`: y is not rescaled.


@dataclass(frozen=True, eq=False)
class Course:
    """Falling alphas on one training set. Each array has a value for every entry."""

    loss: Loss
    training_set: int
    terms: AnyTerms
    alphas: Floats
    start: Point  # The optimum at `top`, or a warm start if that is 0.
    top: float
    tolerances: Floats  # On the optimality conditions, at an alpha of 1.
    largest_tolerance: float
    wanted_gap: float
    null: Sums
    size: float
    most_steps: int
    has_free_columns: bool
    may_diverge: bool

    def on(self, index: Indices) -> "Course":
        """Return the same for some entries. Its start is not cut down."""
        return replace(self, terms=self.terms.take(index), tolerances=self.tolerances[index])

    def goal(self, alpha: float, is_asked: bool = True) -> Goal:
        slack = 1.0 if is_asked else WAYPOINT_SLACK
        return Goal(
            self.loss,
            self.terms,
            alpha,
            np.minimum(self.tolerances * (alpha * slack), self.largest_tolerance * slack),
            self.wanted_gap if is_asked else math.inf,
            self.null,
            self.size,
            self.most_steps,
            self.has_free_columns,
            self.may_diverge,
        )


class Walked(NamedTuple):
    entries: Indices  # Those that `solutions` has, rising.
    solutions: Solutions
    endings: list[Ending]


class Walker(ABC):
    """One or more training sets, and a way to walk them. They share their standard units."""

    loss: Loss
    centres: Floats
    inverse_scales: Floats
    sets: list[TrainingSet]

    def use(self, loss: Loss) -> None:
        """Change to the same loss with another setting."""
        self.loss = loss

    @abstractmethod
    def points(self, sets: Sequence[int], betas: Sequence[Floats]) -> list[Point]:
        """Return the loss, and the gradient of every entry, for a model on each of `sets`."""

    @abstractmethod
    def walk(self, courses: Sequence[Course]) -> list[Walked]: ...


def solutions_of(outcomes: Sequence[Outcome]) -> Solutions:
    return Solutions(
        np.array([each.point.beta for each in outcomes]),
        np.array([each.gap for each in outcomes]),
        np.array([each.n_steps for each in outcomes], dtype=np.intp),
        "newton",
    )
