"""Telling when unpenalised entries have no finite optimum.

The loss then falls for ever along some direction, like e^-t. That shows in one of three ways: the
loss all but reaches a 0 that no finite fit can; Newton's steps keep their length while their gains
dwindle; or the curvature has gone in some directions, and twice as far along them is no worse.
"""

import math
from collections.abc import Generator
from typing import Any

import numpy as np
from scipy import linalg

from riata._runtime.arrays import Floats
from riata._runtime.decompositions import eigh
from riata._solvers.newton.goal import Goal, Point
from riata._solvers.newton.steering import Refresh, Request, Steering

# Shares of the null objective: of a step's gain from which steps are watched, and of a loss that
# has all but reached 0.
WATCHED, ALL_BUT_ZERO = 1e-7, 1e-8
# Each Newton step on e^-t adds 1 to t, and promises 1 / e of what the last did. Towards a finite
# optimum that ratio goes to 0. A few such steps count, once they gain a negligible share.
ENDLESS_RATIOS, ENDLESS_STEPS, NEGLIGIBLE = (0.1, 0.8), 3, 1e-11
# Shares of the mean curvature: of a pivot that is worth a closer look, of a direction that has lost
# its curvature, and of one that is as good as flat.
SUSPECT, LOST, FLAT = 1e-4, 1e-5, 1e-10
# Counts may differ by many powers of ten. A probability as small as this is as good as 0.
FLAT_FOR_CLASSES = 1e-7
# An escape moves the linear values by at least this, as a root mean square.
SHORTEST_ESCAPE = 1e-8
# Directions in which the columns have less spread than this are copies, and are not looked at.
COPIES = 1e-9
# Nor are columns whose curvature is below this share of the mean, and so may be only rounding.
NO_EFFECT = 1e-6
STEPS_BETWEEN_PROBES = 12


class Watch:
    """Follows the steps of one fit that has no penalty."""

    def __init__(self, goal: Goal) -> None:
        self._goal = goal
        self._promises: list[float] = []

    @property
    def is_on(self) -> bool:
        """Whether each step must now be Newton's own, on a new curvature."""
        return bool(self._promises)

    def sees_separation(
        self, point: Point, steering: Steering, promised: float, is_last: bool, is_stuck: bool
    ) -> Generator[Request, Any, bool]:
        """A fit that `is_stuck` needs no proof. Lost curvature is then the likeliest cause."""
        goal, null = self._goal, self._goal.null.value
        if self.is_on or promised <= WATCHED * null:
            self._promises.append(promised)
        is_zero = point.sums.value < ALL_BUT_ZERO * null and point.beta.any()
        if is_zero and not goal.loss._can_reach_zero:
            return True
        dwindles = self._dwindles(math.inf if is_zero else point.sums.value)
        # Gains also dwindle for a while among near-copies, or as a mean falls to a small count.
        if is_last or dwindles or (len(self._promises) + 1) % STEPS_BETWEEN_PROBES == 0:
            enough = LOST if is_stuck else FLAT_FOR_CLASSES if goal.loss._has_classes else FLAT
            has_escaped = yield from self._has_escaped(point, steering, enough)
            return dwindles if has_escaped is None else has_escaped
        return False

    def _dwindles(self, loss: float) -> bool:
        latest = np.array(self._promises[-ENDLESS_STEPS - 1 :])
        if len(latest) <= ENDLESS_STEPS or not 0 < latest[-1] <= NEGLIGIBLE * loss:
            return False
        low, high = ENDLESS_RATIOS
        return bool(((latest[1:] > low * latest[:-1]) & (latest[1:] < high * latest[:-1])).all())

    def _has_escaped(
        self, point: Point, steering: Steering, enough: float
    ) -> Generator[Request, Any, bool | None]:
        """Return None if there are too many entries for a Hessian."""
        goal, terms = self._goal, self._goal.terms
        free = np.flatnonzero((point.beta > terms.lower) & (point.beta < terms.upper))
        if (hessian := steering.matrix(free)) is None:
            hessian = (yield Refresh(point, own=True, explicit=True)).matrix(free)
        if hessian is None:
            return None
        if not len(free) or not _is_suspect(hessian):
            return False
        origin = Point(np.zeros(len(point.beta)), point.gradient, goal.null)
        at_null = (yield Refresh(origin, own=True, explicit=True)).matrix(free)
        step, least = _lost_part(hessian, at_null, point.beta[free])
        if step is None or least < enough:
            return step is not None
        farther = point.beta.copy()
        farther[free] += step
        probe: Point = yield np.clip(farther, terms.lower, terms.upper)
        return probe.sums.value <= point.sums.value + goal.value_rounding(point)


def _is_suspect(hessian: Floats) -> bool:
    return bool(linalg.lapack.dpstrf(hessian, SUSPECT)[2] < len(hessian) or hessian.max() < SUSPECT)


def _lost_part(hessian: Floats, at_null: Floats, beta: Floats) -> tuple[Floats | None, float]:
    """Return any part of `beta` that lies where curvature is lost, and the least share left."""
    # A column that only a few light rows bear on has little curvature even there.
    units = np.sqrt(np.maximum(at_null.diagonal(), NO_EFFECT))
    hessian, beta = hessian / units / units[:, None], beta * units
    sizes, axes = eigh(at_null / units / units[:, None])
    roots, axes = np.sqrt(sizes[sizes > COPIES]), axes[:, sizes > COPIES]
    shares, turns = eigh((axes / roots).T @ hessian @ (axes / roots))
    lost = turns[:, shares < LOST]
    whitened = lost @ (lost.T @ (roots * (beta @ axes)))
    part = axes @ (whitened / roots) / units if np.linalg.norm(whitened) > SHORTEST_ESCAPE else None
    return part, float(shares.min(initial=1.0))
