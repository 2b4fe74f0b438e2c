"""The elastic net with bounds: a sum of one term for each coefficient."""

from typing import NamedTuple

import numpy as np

from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.compiled import elementwise, kernel

# Tied columns would enter and leave for ever without a margin above rounding. Gradients this close
# are also tied for entry, and the lowest index wins, so that rounding never picks the column.
ENTRY_MARGIN = 1e-9


class Terms(NamedTuple):
    """Each column's penalty at alpha = 1, and its bounds, in standard units.

    A column that must stay out (it is constant, or its factor is infinite) has both bounds at 0.
    """

    l1: Floats
    l2: Floats
    lower: Floats
    upper: Floats

    def take(self, columns: Indices) -> "Terms":
        return Terms(*(each[columns] for each in self))

    def without(self, columns: Mask) -> "Terms":
        """Return the same terms with these columns kept out."""
        return Terms(*(np.where(columns, 0.0, each) for each in self))

    @property
    def movable(self) -> Mask:
        return self.lower < self.upper

    @property
    def separable(self) -> "Terms":
        return self

    @property
    def unpenalised(self) -> Mask:
        return np.asarray(self.l1 + self.l2 == 0)

    @property
    def thresholds(self) -> Floats:
        """The gradient at which each entry, if no other had any, would leave zero."""
        return self.l1

    def strengths(self, n_joined: int) -> Floats:
        """Return what each slope is measured against."""
        return self.l1

    def with_whole_groups(self, entries: Mask) -> Mask:
        return entries

    def free_signs(self, beta: Floats) -> Floats:
        """Return each coefficient's sign, or 0 if it is held at a bound."""
        return np.sign(beta) * ((beta > self.lower) & (beta < self.upper))

    def is_quadratic(self, alpha: float) -> bool:
        """Tell whether there is neither an L1 term nor a bound, so that P is a quadratic."""
        unbounded = np.isinf(self.lower) & np.isinf(self.upper)
        return bool((unbounded == self.movable).all() and not (alpha and self.l1.any()))

    def best_response(self, alpha: float, pull: Floats, curvature: float) -> Floats:
        """Return the beta_j that minimises curvature/2 beta_j^2 - pull_j beta_j + its penalty."""
        size = np.maximum(np.abs(pull) - alpha * self.l1, 0.0) / (curvature + alpha * self.l2)
        return np.clip(np.copysign(size, pull), self.lower, self.upper)

    def value(self, alpha: float, beta: Floats) -> float:
        return float(alpha * (self.l1 @ np.abs(beta) + 0.5 * self.l2 @ beta**2))

    def rise(self, alpha: float, old: Floats, new: Floats) -> float:
        """Return the change in `value`, to the precision of the step."""
        return _rise(self, alpha, old, new)

    def pull(self, alpha: float, beta: Floats) -> Floats:
        """Return the penalty's derivative in each entry that is not zero."""
        return np.asarray(alpha * (self.l1 * np.sign(beta) + self.l2 * beta))

    def slopes(self, alpha: float, beta: Floats, gradient: Floats, slack: float) -> Floats:
        """Return how fast the objective falls along each entry, signed. It is 0 at the optimum."""
        out = np.empty(len(beta))
        _fill_slopes(self, alpha, beta, gradient, out)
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
        return duality_gap(self, alpha, beta, gradient, squared_error, slack, loss)

    def largest_alpha(self, gradient: Floats, noise: float) -> float:
        """Return the least alpha that holds every penalised coefficient at zero.

        A gradient within `noise` of 0 counts as none.
        """
        if not self.l1.any():
            return 0.0
        can_move = np.where(gradient > 0, self.upper, self.lower) != 0
        pulled = (self.l1 > 0) & can_move & (np.abs(gradient) > noise)
        return float((np.abs(gradient[pulled]) / self.l1[pulled]).max(initial=0))

    def raise_to_excess(
        self, alpha: float, gradient: Floats, allowed: Floats, excess: Floats
    ) -> float:
        """Raise each excess to how far the column's gradient is past its threshold, alpha l1_j.

        Return the sum of the excesses that are above what is `allowed` for their columns.
        """
        return _raise_to_excess(self, alpha, gradient, allowed, excess)


@kernel
def _rise(terms: Terms, alpha: float, old: Floats, new: Floats) -> float:
    total = 0.0
    for j in range(len(old)):
        total += terms.l1[j] * (abs(new[j]) - abs(old[j]))
        total += terms.l2[j] * (new[j] - old[j]) * (new[j] + old[j]) / 2
    return alpha * total


@elementwise
def best_value(pull: float, l1: float, curvature: float, lower: float, upper: float) -> float:
    """Return `best_response` for one coefficient. The curvature includes its L2 term."""
    size = (abs(pull) - l1) / curvature
    value = 0.0 if size <= 0 else size if pull > 0 else -size
    value = upper if value > upper else value
    return lower if value < lower else value


@elementwise
def slope_along(value: float, pull: float, l1: float, lower: float, upper: float) -> float:
    """Return what is left of the pull on one coefficient, past its L1 term and its bounds."""
    up = pull - (l1 if value >= 0 else -l1) if value < upper else 0.0
    down = pull + (l1 if value <= 0 else -l1) if value > lower else 0.0
    return up if up > 0 else down if down < 0 else 0.0


@kernel
def _fill_slopes(terms: Terms, alpha: float, beta: Floats, gradient: Floats, out: Floats) -> None:
    for j in range(len(beta)):
        pull = gradient[j] - alpha * terms.l2[j] * beta[j]
        out[j] = slope_along(beta[j], pull, alpha * terms.l1[j], terms.lower[j], terms.upper[j])


@kernel
def _raise_to_excess(
    terms: Terms, alpha: float, gradient: Floats, allowed: Floats, excess: Floats
) -> float:
    total = 0.0
    for j in range(len(gradient)):
        rising = gradient[j] if terms.upper[j] > 0 else -np.inf
        falling = -gradient[j] if terms.lower[j] < 0 else -np.inf
        past = (rising if rising > falling else falling) - alpha * terms.l1[j] * (1 + ENTRY_MARGIN)
        excess[j] = past if past > excess[j] else excess[j]
        total += past if past > allowed[j] else 0.0
    return total


@elementwise
def conjugate(excess: float, l2: float, reach: float) -> float:
    """Return the most that excess x - l2/2 x^2 can be, for x from 0 to `reach`."""
    if excess > 0 and excess >= l2 * reach:
        return (excess - 0.5 * l2 * reach) * reach
    return 0.5 * excess * excess / l2 if excess > 0 and l2 > 0 else 0.0


@kernel
def duality_gap(
    terms: Terms,
    alpha: float,
    beta: Floats,
    gradient: Floats,
    squared_error: float,
    slack: float,
    loss: float,
) -> float:
    """Return the gap at `beta`, given the gradient Z'r and |r|^2 for its residual r.

    Write h_j for column j's penalty with its bounds, and h*_j for its convex conjugate. The dual
    point s r, for any number s, proves that the objective is within

        1/2 (1 - s)^2 |r|^2 + sum_j [h_j(beta_j) + h*_j(s g_j) - s g_j beta_j]

    of the minimum. Every term is at least 0. Three values of s are tried: 0,
    the largest that keeps every h*_j finite, and the largest with s |g_j| <= l1_j throughout.

    For any convex loss that is never negative, (1 - s) times its value `loss` can stand for the
    first term, and the less of the two is taken. Either of them may be given as infinity.

    Each gradient is first moved, by at most `slack`, towards the value that it has at the optimum.
    With `slack` at the size of rounding, a fit whose optimality conditions hold to rounding has a
    gap near 0, even where a column's own penalty is smaller than rounding.
    """
    best, scale, finite_scale, full_scale = np.inf, 0.0, 1.0, 1.0
    for attempt in range(3):
        total = 0.0
        if scale < 1:
            curved = 0.5 * (1 - scale) * squared_error
            total = (1 - scale) * (curved if curved < loss else loss)
        for j in range(len(beta)):
            l1, l2, value, g = alpha * terms.l1[j], alpha * terms.l2[j], beta[j], gradient[j]
            # Reflect the column so that its gradient is not negative.
            reach = terms.upper[j] if g >= 0 else -terms.lower[j]
            value, g = (value, g) if g >= 0 else (-value, -g)
            wanted = l2 * value + (l1 if value >= 0 else -l1)
            if g > wanted:
                g = g - slack if g - slack > wanted else wanted
                g = g if g > 0 else 0.0
            elif value > 0:
                g = g + slack if g + slack < wanted else wanted
            if g > l1 and reach > 0:
                if l2 == 0 and reach == np.inf and l1 / g < finite_scale:
                    finite_scale = l1 / g
                if l1 > 0 and l1 / g < full_scale:
                    full_scale = l1 / g
            total += l1 * abs(value) + (0.5 * l2 * value - scale * g) * value
            total += conjugate(scale * g - l1, l2, reach)
        if total < best:
            best = total
        if attempt == 1 and full_scale >= finite_scale:
            break
        scale = finite_scale if attempt == 0 else full_scale
    return best if best > 0 else 0.0
