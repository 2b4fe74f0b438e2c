"""Where a path is heading, as a guess for its next alpha."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from riata._runtime.arrays import Floats

# A path is carried on for at most this many times the distance that its slope is taken over.
FARTHEST_GUESS = 2.0
# The latest points of a path, from which the next is guessed.
POINTS_KEPT = 4
# The polynomial goes through more points than this only where no entry has come or gone.
POINTS_ACROSS_CORNERS = 3
# An alpha within this ratio of the last is near enough for a guess, and for a warm start's costs.
NEAR_ALPHA = 2.5


class Passed(Protocol):
    @property
    def beta(self) -> Floats: ...

    @property
    def gradient(self) -> Floats: ...


def heading(
    passed: Sequence[tuple[float, Passed]], alpha: float, axis: Callable[[float], float] = math.log
) -> tuple[Floats, Floats]:
    """Carry a path's coefficients and gradients on to `alpha`, by a polynomial in `axis`(alpha).

    Squared loss runs nearly straight in alpha itself, and the other losses in its log.
    """
    last = passed[-1][1]
    if not alpha or not passed[0][0]:
        return last.beta, last.gradient
    places, wanted = [axis(each) for each, _ in reversed(passed)], axis(alpha)
    count, support = 1, last.beta != 0
    while count < len(passed) and places[count] > places[count - 1] > wanted:
        if places[0] - wanted > FARTHEST_GUESS * (places[count] - places[count - 1]):
            break
        if count >= POINTS_ACROSS_CORNERS and (support != (passed[-1 - count][1].beta != 0)).any():
            break
        count += 1
    if count == 1:
        return last.beta, last.gradient
    nodes, points = places[:count], [point for _, point in passed[: -count - 1 : -1]]
    weights = np.array(
        [
            math.prod((wanted - other) / (own - other) for other in nodes if other != own)
            for own in nodes
        ]
    )
    return weights @ [each.beta for each in points], weights @ [each.gradient for each in points]
