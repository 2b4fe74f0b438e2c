"""The face of the group penalty that a point lies on, where the objective is smooth.

A face keeps each active group away from zero, and each entry that has an L1 term to its sign. On it
a group's norm has the second derivative diag(b) - q q' / q.beta, where b is its `bends` and
q = b * beta. With the diagonal of G added, that block is L L', where L = diag(roots) (I - v v').
"""

import math
from typing import NamedTuple

import numpy as np

from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Mask
from riata._runtime.compiled import kernel

# A step that ends within this share of a wall has reached it.
AT_THE_WALL = 1 - 1e-12
# A group is unsettled if the square of its slope is more than this times that of its size.
UNSETTLED = 0.25


class Face(NamedTuple):
    bends: Floats
    roots: Floats  # They are 0 off the face.
    leans: Floats  # v
    lefts: Floats  # 1 - v.v, for each group.

    @classmethod
    def at(cls, terms: GroupTerms, beta: Floats, bends: Floats, diagonal: Floats) -> "Face":
        """`diagonal` is that of G, with the L2 term."""
        face = cls(bends, np.empty(len(beta)), np.empty(len(beta)), np.empty(len(terms.starts)))
        _describe(terms, beta, diagonal, face)
        return face

    def whitened(self, terms: GroupTerms, slopes: Floats, older: "Face | None") -> Floats:
        """Return L^-1 slopes, and that times the L of an `older` face if one is given."""
        out = np.empty(len(slopes))
        _whiten(terms, self, older or self, older is not None, slopes, out)
        return out

    def unwhitened(self, terms: GroupTerms, vector: Floats, older: "Face | None") -> Floats:
        """Apply the transpose of `whitened`, in place."""
        _unwhiten(terms, self, older or self, older is not None, vector)
        return vector


@kernel
def _describe(terms: GroupTerms, beta: Floats, diagonal: Floats, face: Face) -> None:
    bends, roots, leans, lefts = face
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        length = left = 0.0
        for j in members:
            is_smooth = terms.l1[j] == 0 and (bends[j] > 0 or len(members) == 1)
            is_free = (beta[j] != 0 or is_smooth) and terms.lower[j] < beta[j] < terms.upper[j]
            roots[j] = math.sqrt(diagonal[j] + bends[j]) if is_free else 0.0
            own = bends[j] * beta[j] * beta[j]
            length += own
            left += own * diagonal[j] / (diagonal[j] + bends[j]) if own > 0 else 0.0
        lefts[group] = math.sqrt(left / length) if left > 0 else 1.0
        scale = 1 / math.sqrt(length * (1 + lefts[group])) if left > 0 else 0.0
        for j in members:
            leans[j] = scale * bends[j] * beta[j] / roots[j] if roots[j] > 0 else 0.0


@kernel
def _whiten(
    terms: GroupTerms, face: Face, older: Face, has_older: bool, slopes: Floats, out: Floats
) -> None:
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        along = along_older = 0.0
        for j in members:
            out[j] = slopes[j] / face.roots[j] if face.roots[j] > 0 else 0.0
            along += face.leans[j] * out[j]
        along /= face.lefts[group]
        for j in members:
            out[j] += along * face.leans[j]
            along_older += older.leans[j] * out[j]
        if has_older:
            for j in members:
                out[j] = older.roots[j] * (out[j] - along_older * older.leans[j])


@kernel
def _unwhiten(terms: GroupTerms, face: Face, older: Face, has_older: bool, vector: Floats) -> None:
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        along = along_older = 0.0
        if has_older:
            for j in members:
                vector[j] *= older.roots[j]
                along_older += older.leans[j] * vector[j]
        for j in members:
            vector[j] -= along_older * older.leans[j]
            along += face.leans[j] * vector[j]
        along /= face.lefts[group]
        for j in members:
            root = face.roots[j]
            vector[j] = (vector[j] + along * face.leans[j]) / root if root > 0 else 0.0


@kernel
def survey(
    terms: GroupTerms,
    beta: Floats,
    slopes: Floats,
    diagonal: Floats,
    face: Face,
    tolerances: Floats,
    entry_gains: Floats,
    unsettled: Mask,
) -> tuple[float, float, float, bool]:
    """Set what each group could gain by entries off the face, and if it is too small for its slope.

    Return the largest slope over its tolerance, the most that one entry could gain on the face and
    off it, and whether any group is unsettled.
    """
    excess = inside = outside = 0.0
    any_unsettled = False
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        pushed = size = entry_gain = 0.0
        for j in members:
            over, gain = abs(slopes[j]) / tolerances[j], slopes[j] * slopes[j] / diagonal[j]
            excess = over if over > excess else excess
            if face.roots[j] > 0:
                inside = gain if gain > inside else inside
                pushed += gain
                size += diagonal[j] * beta[j] * beta[j]
            elif over > 1:
                outside = gain if gain > outside else outside
                entry_gain += gain
        is_unsettled = len(members) > 1 and pushed > UNSETTLED * size
        any_unsettled = any_unsettled or is_unsettled
        entry_gains[group], unsettled[group] = entry_gain, is_unsettled
    return excess, inside, outside, any_unsettled


@kernel
def look_along(
    terms: GroupTerms, alpha: float, beta: Floats, bends: Floats, direction: Floats, walls: Floats
) -> tuple[float, float]:
    """Return the penalty's second derivative along a direction, and the distance to the first wall.

    `walls` gets that at which each entry meets zero or a bound. A group meets zero when it has no
    part left along its present self.
    """
    bend, nearest = 0.0, np.inf
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        length = growth = 0.0
        for j in members:
            length += bends[j] * beta[j] * beta[j]
            growth += bends[j] * beta[j] * direction[j]
        growth = growth / length if length > 0 else 0.0
        shared = -1 / growth if growth < 0 else np.inf
        for j in members:
            step, wall = direction[j], shared
            if step != 0:
                across = step - growth * beta[j]
                bend += bends[j] * across * across + alpha * terms.l2[j] * step * step
                end = terms.upper[j] if step > 0 else terms.lower[j]
                own = ((0.0 if terms.l1[j] > 0 and step * beta[j] < 0 else end) - beta[j]) / step
                wall = own if own < wall else wall
            walls[j] = wall
            nearest = wall if wall < nearest else nearest
    return bend, nearest


@kernel
def move(
    terms: GroupTerms,
    beta: Floats,
    direction: Floats,
    walls: Floats,
    distance: float,
    out: Floats,
    held_back: Floats,
) -> None:
    """Go a distance, but leave each entry at its wall. `held_back` gets the change that makes."""
    for j in range(len(beta)):
        free = value = beta[j] + distance * direction[j]
        if distance >= walls[j] * AT_THE_WALL:
            is_zeroed = terms.norms[j] > 0 or (terms.l1[j] > 0 and direction[j] * beta[j] < 0)
            value = 0.0 if is_zeroed else terms.upper[j] if direction[j] > 0 else terms.lower[j]
        out[j], held_back[j] = value, value - free
