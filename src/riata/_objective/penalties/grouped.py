"""The sparse group lasso, with an L2 term.

In standard units a group's penalty, at alpha = 1, is

    |n * beta| + sum_j (l1_j |beta_j| + l2_j/2 beta_j^2),

where n_j is entry j's weight in the norm. Those differ within a group unless X is standardised, and
l2_j is the same multiple of n_j^2 throughout it. Write S for the soft threshold. A group stays at
zero while its *pressure*, |S(gradient, alpha l1) / (alpha n)|, is at most 1.

An entry that shares no norm is a group of its own with n = 0. Only such an entry has bounds.
"""

import math
from typing import NamedTuple

import numpy as np

from riata._objective.penalties.separable import ENTRY_MARGIN, Terms, conjugate, slope_along
from riata._runtime.arrays import FEW_ROUNDINGS, Floats, Indices, Mask
from riata._runtime.compiled import elementwise, kernel, subkernel

# Both searches for a root close in from one side, and take a handful of steps.
MOST_ROOT_STEPS = 100


class GroupTerms(NamedTuple):
    """Each entry's penalty at alpha = 1. Group g has `members[starts[g] : starts[g + 1]]`.

    Its methods mean what those of `Terms` do.
    """

    l1: Floats
    l2: Floats
    lower: Floats
    upper: Floats
    norms: Floats
    members: Indices
    starts: Indices

    @classmethod
    def of(cls, terms: Terms, norms: Floats, numbers: Indices) -> "GroupTerms":
        """Put the entries that have the same number in one group. A norm of one is an L1 term."""
        has_norm = (norms > 0) & terms.movable
        is_shared = has_norm & (np.bincount(numbers, has_norm)[numbers] > 1)
        keys = np.where(is_shared, numbers, numbers.max(initial=0) + 1 + np.arange(len(norms)))
        members = np.argsort(keys, kind="stable")
        starts = np.append(np.flatnonzero(np.diff(keys[members], prepend=-1)), len(keys))
        l1 = terms.l1 + np.where(has_norm & ~is_shared, norms, 0.0)
        return cls(l1, *terms[1:], np.where(is_shared, norms, 0.0), members, starts)

    @property
    def separable(self) -> Terms:
        """All but the norms."""
        return Terms(self.l1, self.l2, self.lower, self.upper)

    @property
    def numbers(self) -> Indices:
        """Each entry's group."""
        numbers = np.empty_like(self.members)
        numbers[self.members] = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        return numbers

    def take(self, entries: Indices) -> "GroupTerms":
        """Return the penalty on some entries, where the others are zero."""
        return self.of(self.separable.take(entries), self.norms[entries], self.numbers[entries])

    def without(self, entries: Mask) -> "GroupTerms":
        return self.of(self.separable.without(entries), self.norms, self.numbers)

    @property
    def movable(self) -> Mask:
        return self.lower < self.upper

    @property
    def unpenalised(self) -> Mask:
        return np.asarray(self.l1 + self.l2 + self.norms == 0)

    @property
    def thresholds(self) -> Floats:
        return self.l1 + self.norms

    def strengths(self, n_joined: int) -> Floats:
        """Return what each slope is measured against, if a group has so many outputs' entries.

        A group's slopes add in squares, and its default weight is the root of its columns.
        """
        sizes = np.diff(self.starts)[self.numbers]
        return np.asarray(self.l1 + self.norms * math.sqrt(n_joined) / np.maximum(sizes, n_joined))

    def with_whole_groups(self, entries: Mask) -> Mask:
        """Return these entries, and all that share a group with one of them."""
        numbers = self.numbers
        return np.asarray(np.bincount(numbers, entries)[numbers] > 0)

    def is_quadratic(self, alpha: float) -> bool:
        return self.separable.is_quadratic(alpha) and not (alpha and self.norms.any())

    def best_response(self, alpha: float, pull: Floats, curvature: Floats | float) -> Floats:
        """Return the beta that minimises sum_j (curvature_j/2 beta_j^2 - pull_j beta_j) + this."""
        out, curvatures = np.empty(len(pull)), np.full(len(pull), curvature)
        _fill_best_response(self, alpha, pull, curvatures, out)
        return out

    def value(self, alpha: float, beta: Floats) -> float:
        return self.rise(alpha, np.zeros(len(beta)), beta)

    def rise(self, alpha: float, old: Floats, new: Floats) -> float:
        return _rise(self, alpha, old, new)

    def pull(self, alpha: float, beta: Floats) -> Floats:
        return self.separable.pull(alpha, beta) + self.bends(alpha, beta) * beta

    def bends(self, alpha: float, beta: Floats) -> Floats:
        """Return the norm's pull over beta, which is alpha n_j^2 / |n * beta|, or 0 at zero."""
        out = np.empty(len(beta))
        _fill_bends(self, alpha, beta, out)
        return out

    def hessian(self, alpha: float, beta: Floats, places: Indices) -> Floats:
        """Return the penalty's second derivative in some entries, whose groups are not at zero.

        A norm is straight along beta. With q for its pull, it bends by diag(bends) - q q' / q.beta.
        """
        bends, numbers = self.bends(alpha, beta), self.numbers
        lengths = np.bincount(numbers, bends * beta**2)[numbers[places]]
        pulls = (bends * beta)[places] / np.sqrt(np.where(lengths > 0, lengths, 1.0))
        hessian = np.where(numbers[places, None] == numbers[places], -np.outer(pulls, pulls), 0.0)
        hessian[np.diag_indices(len(places))] += (bends + alpha * self.l2)[places]
        return hessian

    def slopes(self, alpha: float, beta: Floats, gradient: Floats, slack: float) -> Floats:
        """In a group at zero, a gradient within `slack` of its threshold presses on nothing."""
        out = np.empty(len(beta))
        _fill_slopes(self, alpha, beta, gradient, slack, out)
        return out

    def gap(
        self,
        alpha: float,
        beta: Floats,
        gradient: Floats,
        squared_error: float,
        slack: float,
        loss: float,
    ) -> float:
        """See `duality_gap`, whose bound holds with a term for each group in place of each column.

        The conjugate of a group's penalty is 0 up to a pressure of 1. Beyond that it is
        (pressure - 1)^2 alpha n_j^2 / (2 l2_j), which is infinite if there is no L2 term.
        """
        dual = np.empty(len(beta))
        _fill_dual(self, alpha, beta, gradient, slack, dual)
        return _gap(self, alpha, beta, dual, squared_error, loss)

    def largest_alpha(self, gradient: Floats, noise: float) -> float:
        clear = np.where(np.abs(gradient) > noise, gradient, 0.0)
        alone = self.separable.without(self.norms > 0).largest_alpha(gradient, noise)
        return max(alone, _largest_entry_alpha(self, clear))

    def raise_to_excess(
        self, alpha: float, gradient: Floats, allowed: Floats, excess: Floats
    ) -> float:
        """The entries of a group share one excess: that of the least of their thresholds."""
        return _raise_to_excess(self, alpha, gradient, allowed, excess)


@elementwise
def _beyond(gradient: float, threshold: float) -> float:
    """Return the size of the soft threshold."""
    size = abs(gradient) - threshold
    return size if size > 0 else 0.0


@subkernel
def _length(terms: GroupTerms, members: Indices, alpha: float, beta: Floats) -> float:
    """Return alpha |n * beta|. Alpha goes in first, since n^2 may be out of range."""
    total = 0.0
    for j in members:
        weighted = alpha * terms.norms[j] * beta[j]
        total += weighted * weighted
    return math.sqrt(total)


@subkernel
def _pressure(
    terms: GroupTerms, members: Indices, alpha: float, gradient: Floats, scale: float, slack: float
) -> float:
    total = 0.0
    for j in members:
        size = _beyond(scale * gradient[j], alpha * terms.l1[j] + slack) / (alpha * terms.norms[j])
        total += size * size
    return math.sqrt(total)


@subkernel
def _entry_alpha(terms: GroupTerms, members: Indices, gradient: Floats) -> float:
    """Return the alpha at which a group's pressure is 1.

    |S(gradient, alpha l1) / n| - alpha is convex and falling, so Newton's steps rise to its root.
    """
    largest = 0.0
    for j in members:
        alone = abs(gradient[j]) / (terms.l1[j] + terms.norms[j])
        largest = alone if alone > largest else largest
    ratio = 1.0  # To the largest alpha that would let an entry in alone.
    for _ in range(MOST_ROOT_STEPS if largest > 0 else 0):
        squares = falling = 0.0
        for j in members:
            size = _beyond(gradient[j] / largest, ratio * terms.l1[j]) / terms.norms[j]
            squares += size * size
            falling += size * terms.l1[j] / terms.norms[j]
        length = math.sqrt(squares)
        step = (length - ratio) / (1 + falling / length)
        if not step > FEW_ROUNDINGS * ratio:
            break
        ratio += step
    return ratio * largest


@kernel
def _largest_entry_alpha(terms: GroupTerms, gradient: Floats) -> float:
    largest = 0.0
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        own = _entry_alpha(terms, members, gradient) if len(members) > 1 else 0.0
        largest = own if own > largest else largest
    return largest


@kernel
def _fill_best_response(
    terms: GroupTerms, alpha: float, pull: Floats, curvatures: Floats, out: Floats
) -> None:
    """With a = alpha n, c for the whole curvature and r = |a * beta|, beta is S / (c + a^2 / r).

    So r solves |a S / (c r + a^2)| = 1. One over that length is concave in r, and nearly straight,
    so Newton's steps from 0 rise to the root.
    """
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        radius = 1.0
        if len(members) > 1:
            radius = 0.0
            for _ in range(MOST_ROOT_STEPS):
                squares = falling = 0.0
                for j in members:
                    a, c = alpha * terms.norms[j], curvatures[j] + alpha * terms.l2[j]
                    inverse = 1 / (c * radius / a + a)
                    size = _beyond(pull[j], alpha * terms.l1[j]) * inverse
                    squares += size * size
                    falling += size * size * c * inverse / a
                step = (math.sqrt(squares) - 1) * squares / falling
                if not step > FEW_ROUNDINGS * radius:
                    break
                radius += step
        for j in members:
            a, c = alpha * terms.norms[j], curvatures[j] + alpha * terms.l2[j]
            size = _beyond(pull[j], alpha * terms.l1[j]) / (c + a * a / radius) if radius else 0.0
            value = size if pull[j] >= 0 else -size
            value = terms.upper[j] if value > terms.upper[j] else value
            out[j] = terms.lower[j] if value < terms.lower[j] else value


@kernel
def _rise(terms: GroupTerms, alpha: float, old: Floats, new: Floats) -> float:
    total = 0.0
    for group in range(len(terms.starts) - 1):
        before = after = difference = 0.0
        for j in terms.members[terms.starts[group] : terms.starts[group + 1]]:
            if old[j] != 0 or new[j] != 0:
                a, step, both = alpha * terms.norms[j], new[j] - old[j], new[j] + old[j]
                before += (a * old[j]) * (a * old[j])
                after += (a * new[j]) * (a * new[j])
                difference += (a * step) * (a * both)
                own = terms.l1[j] * (abs(new[j]) - abs(old[j])) + terms.l2[j] * step * both / 2
                total += alpha * own
        if difference != 0:
            total += difference / (math.sqrt(before) + math.sqrt(after))
    return total


@kernel
def _fill_bends(terms: GroupTerms, alpha: float, beta: Floats, out: Floats) -> None:
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        length = _length(terms, members, alpha, beta)
        for j in members:
            a = alpha * terms.norms[j]
            out[j] = a / length * a if length > 0 else 0.0


@kernel
def _fill_slopes(
    terms: GroupTerms, alpha: float, beta: Floats, gradient: Floats, slack: float, out: Floats
) -> None:
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        length = _length(terms, members, alpha, beta)
        inverse, share = 1 / length if length > 0 else 0.0, 1.0
        if length == 0 and len(members) > 1 and alpha > 0:
            share = _beyond(1.0, 1 / _pressure(terms, members, alpha, gradient, 1.0, slack))
        for j in members:
            a = alpha * terms.norms[j]
            pull = gradient[j] - alpha * terms.l2[j] * beta[j] - a * (a * beta[j] * inverse)
            left = slope_along(beta[j], pull, alpha * terms.l1[j], terms.lower[j], terms.upper[j])
            out[j] = share * left


@kernel
def _fill_dual(
    terms: GroupTerms, alpha: float, beta: Floats, gradient: Floats, slack: float, out: Floats
) -> None:
    """Move each gradient, by at most `slack`, towards the value that it has at the optimum."""
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        length = _length(terms, members, alpha, beta)
        for j in members:
            a, l1, wanted = alpha * terms.norms[j], alpha * terms.l1[j], 0.0
            if beta[j] != 0:
                wanted = alpha * terms.l2[j] * beta[j] + (l1 if beta[j] > 0 else -l1)
                wanted += a * (a * beta[j] / length) if length > 0 else 0.0
            left = _beyond(gradient[j] - wanted, slack)
            out[j] = wanted + (left if gradient[j] > wanted else -left)


@kernel
def _gap(
    terms: GroupTerms, alpha: float, beta: Floats, dual: Floats, squared_error: float, loss: float
) -> float:
    """Try the three scales of `duality_gap`."""
    finite_scale = full_scale = 1.0
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        j, scale = members[0], 1.0
        reach = terms.upper[j] if dual[j] >= 0 else -terms.lower[j]
        is_past = abs(dual[j]) > alpha * terms.l1[j]
        if len(members) > 1:
            is_past = not _pressure(terms, members, alpha, dual, 1.0, 0.0) <= 1
        if reach > 0 and is_past:
            entry = abs(dual[j]) / terms.l1[j]
            scale = alpha / (_entry_alpha(terms, members, dual) if len(members) > 1 else entry)
        if scale < finite_scale and alpha * terms.l2[j] == 0 and reach == np.inf:
            finite_scale = scale
        full_scale = scale if 0 < scale < full_scale else full_scale

    best = np.inf
    for scale in (0.0, finite_scale, full_scale if full_scale < finite_scale else finite_scale):
        total = 0.0
        if scale < 1:
            curved = 0.5 * (1 - scale) * squared_error
            total = (1 - scale) * (curved if curved < loss else loss)
        for group in range(len(terms.starts) - 1):
            members = terms.members[terms.starts[group] : terms.starts[group + 1]]
            total += _length(terms, members, alpha, beta)
            for j in members:
                l1, l2 = alpha * terms.l1[j], alpha * terms.l2[j]
                total += l1 * abs(beta[j]) + (0.5 * l2 * beta[j] - scale * dual[j]) * beta[j]
            j = members[0]
            a, l2 = alpha * terms.norms[j], alpha * terms.l2[j]
            if len(members) == 1:
                reach = terms.upper[j] if dual[j] >= 0 else -terms.lower[j]
                total += conjugate(scale * abs(dual[j]) - alpha * terms.l1[j], l2, reach)
            elif l2 > 0:
                pressure = _pressure(terms, members, alpha, dual, scale, 0.0)
                total += conjugate((pressure - 1) * a, l2, np.inf)
        best = total if total < best else best
    return best if best > 0 else 0.0


@kernel
def _raise_to_excess(
    terms: GroupTerms, alpha: float, gradient: Floats, allowed: Floats, excess: Floats
) -> float:
    total, limit = 0.0, alpha * (1 + ENTRY_MARGIN)
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        first, squares, nearest, least = members[0], 0.0, -np.inf, np.inf
        slack = allowed[first] if allowed[first] < np.inf else 0.0
        for j in members:
            past, a = abs(gradient[j]) - limit * terms.l1[j] - slack, limit * terms.norms[j]
            squares += (past / a) * (past / a) if past > 0 else 0.0
            nearest = past if past > nearest else nearest
            least = a if a < least else least
        past = (math.sqrt(squares) - 1) * least if nearest > 0 and least > 0 else nearest - least
        if terms.lower[first] == terms.upper[first]:
            past = -np.inf
        total += past if past > 0 and allowed[first] < np.inf else 0.0
        for j in members:
            excess[j] = past if past > excess[j] else excess[j]
    return total
