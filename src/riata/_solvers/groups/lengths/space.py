"""What the method on lengths asks of the data."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Indices, Matrix
from riata._runtime.compiled import subkernel


class Grouping(NamedTuple):
    """The penalty as this method sees it. An L1 term on an entry by itself is that entry's norm."""

    members: Indices
    starts: Indices
    numbers: Indices  # Each entry's group.
    l1: Floats
    inverse_norms: Floats  # 0 for an entry that is unpenalised or kept out.
    pulls: Floats  # The square of its norm, or 1 for such an entry.
    is_free: Floats  # For each group: 1 if it is an unpenalised entry, whose length is its beta.
    ridges: Floats  # For each group: l2 / n^2.

    @classmethod
    def of(cls, terms: GroupTerms) -> "Grouping":
        is_alone, firsts = terms.norms == 0, terms.members[terms.starts[:-1]]
        norms = np.where(is_alone, terms.l1, terms.norms) * terms.movable
        inverse = 1 / np.where(norms > 0, norms, np.inf)
        is_free = (terms.unpenalised & terms.movable)[firsts].astype(np.float64)
        groups = terms.members, terms.starts, terms.numbers
        pulls, ridges = np.where(norms > 0, norms**2, 1.0), (terms.l2 * inverse**2)[firsts]
        return cls(*groups, terms.l1 * ~is_alone, inverse, pulls, is_free, ridges)

    def sums(self, values: Floats) -> Floats:
        """Add up the entries' values within each group."""
        return np.asarray(np.bincount(self.numbers, values), dtype=np.float64)


@subkernel
def turn_to_direction(grouping: Grouping, group: int, alpha: float, values: Floats) -> float:
    """Replace a group's gradients by beta / t. Return its pressure, or if free its gradient."""
    members, squares = grouping.members[grouping.starts[group] : grouping.starts[group + 1]], 0.0
    if grouping.is_free[group]:
        gradient, values[members[0]] = values[members[0]], 1.0
        return float(gradient)
    scale = 1 / alpha
    for j in members:
        size = (abs(values[j]) * scale - grouping.l1[j]) * grouping.inverse_norms[j]
        size = size if size > 0 else 0.0
        squares += size * size
        values[j] = math.copysign(size * grouping.inverse_norms[j], values[j])
    return math.sqrt(squares)


class Iterate(NamedTuple):
    state: Floats
    lengths: Floats
    directions: Floats  # beta / t, for each entry.
    pressures: Floats
    misfit: Floats  # The state that this beta gives, less `state`.
    curvature: float = 1.0  # The rows' mean.

    def beta(self, grouping: Grouping) -> Floats:
        return np.asarray(self.lengths[grouping.numbers] * self.directions)

    def axes(self, grouping: Grouping) -> Floats:
        """Return the directions, with each group's norm at 1."""
        is_scaled = (grouping.is_free == 0) & (self.pressures > 0)
        return np.asarray(
            self.directions / np.where(is_scaled, self.pressures, 1.0)[grouping.numbers]
        )

    def spreads(self, grouping: Grouping, alpha: float) -> Floats:
        """Return how fast each entry's beta moves with its gradient."""
        lengths = self.lengths[grouping.numbers] * (self.directions != 0)
        return np.asarray(lengths * grouping.inverse_norms**2 / alpha)


class System(ABC):
    """The derivatives at one point, factorised. They only steer, and may be in single precision."""

    has_distinct_axes = False  # Whether the groups' axes are likely to be nearly orthogonal.

    @abstractmethod
    def between_lengths(self, point: Iterate) -> tuple[Matrix, Floats]:
        """Take the point's axes. Return how alpha times each pressure falls with each length.

        That is a new matrix, and comes with the noise in its diagonal.
        """

    @abstractmethod
    def bring_to(self, alpha: float, point: Iterate) -> Floats | float:
        """Allow roughly for what has changed since. Return by how much each group has stiffened."""

    @abstractmethod
    def answer(self, point: Iterate) -> tuple[Matrix, Floats]:
        """Return the state's answer to the misfit alone, and that of alpha times each pressure."""

    @abstractmethod
    def change(self, point: Iterate, answer: Matrix, growth: Floats) -> tuple[Floats, Floats]:
        """Return the step in the state when the lengths grow too, and a fair measure of it all."""


class Space(ABC):
    """Its products are of the change since an *anchor*, so single precision is usually enough."""

    price: int  # Of a system, in steps.

    def __init__(self, exact: Floats, terms: GroupTerms) -> None:
        self.grouping, self._exact = Grouping.of(terms), exact
        self._values: Matrix = exact.astype(np.float32)

    def use_double_precision(self) -> bool:
        """Tell whether that is a change."""
        was_single, self._values = self._values.dtype == np.float32, self._exact
        return bool(was_single)

    @abstractmethod
    def anchor_at(self, beta: Floats, gradient: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the state there and the true gradient, which may be known already."""

    @abstractmethod
    def iterate(self, alpha: float, state: Floats, lengths: Floats) -> Iterate: ...

    @abstractmethod
    def gradient_errors(self, point: Iterate) -> Floats:
        """Return about how far the misfit moves each gradient, in either direction."""

    @abstractmethod
    def system_at(self, alpha: float, point: Iterate) -> System | None:
        """Return None if it cannot be factorised."""
