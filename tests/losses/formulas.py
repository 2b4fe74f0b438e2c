"""Each loss as its textbook formula, in the precision of eta and with no code of Riata's.

eta is rows x outputs. The weights are all positive, and the results are means under them.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse


class Evaluated(NamedTuple):
    value: float
    residuals: np.ndarray  # Minus the derivative in eta.
    bends: np.ndarray  # The second derivative's diagonal, or a bound on it.
    terms: float  # The size of what cancels in the value.


class ByRow:
    """A loss that sums over rows. `rows` gives each one's loss, residual, curvature and size."""

    n_outputs = 1

    def __init__(self, y, weights):
        self.y = np.asarray(y, dtype=np.float64)[:, None]
        self.shares = (weights / weights.sum(dtype=np.longdouble))[:, None]

    def at(self, eta):
        shares = self.shares.astype(eta.dtype)
        values, residuals, bends, terms = (shares * each for each in self.rows(eta))
        return Evaluated(values.sum(), residuals, bends, terms.sum())

    def hessian(self, eta, vectors, outputs):
        """Each column of `vectors` is a change in one of the `outputs`."""
        return (vectors * self.at(eta).bends.astype(float)).T @ vectors

    def recession(self):
        """Return A and B: the loss never rises along a change d with A d >= 0 and B d = 0."""
        return sparse.csr_array((0, len(self.y))), sparse.eye_array(len(self.y))


class Squared(ByRow):
    """Half the squared error, summed over the targets."""

    delta = np.inf  # It is Huber's loss with no straight part.

    def __init__(self, y, weights):
        super().__init__(y, weights)
        self.y = self.y.reshape(len(weights), -1)
        self.n_outputs = self.y.shape[1]

    def rows(self, eta):
        residual = self.y - eta
        return residual**2 / 2, residual, np.ones_like(residual), residual**2 / 2

    def hessian(self, eta, vectors, outputs):
        return (vectors * self.shares.astype(float)).T @ vectors * (outputs[:, None] == outputs)


class Logistic(ByRow):
    def rows(self, eta):
        sign = 2 * self.y - 1
        value = np.logaddexp(0, -sign * eta)
        missed = np.exp(-np.logaddexp(0, sign * eta))
        return value, sign * missed, missed * np.exp(-value), value

    def recession(self):
        return sparse.diags_array(2 * self.y[:, 0] - 1), sparse.csr_array((0, len(self.y)))


class Multinomial(ByRow):
    def __init__(self, y, weights):
        super().__init__(y, weights)
        self.n_outputs = int(self.y.max()) + 1
        self.own = self.y == np.arange(self.n_outputs)

    def rows(self, eta):
        above = eta - eta[self.own][:, None]
        value = np.logaddexp.reduce(above, axis=1, keepdims=True)
        chances = np.exp(above - value)
        residuals = np.where(self.own, -np.expm1(-value), -chances)
        return value, residuals, chances * np.where(self.own, residuals, 1 - chances), value

    def hessian(self, eta, vectors, outputs):
        chances = np.exp(eta - np.logaddexp.reduce(eta, axis=1, keepdims=True)).astype(float)
        shares, scaled = self.shares.astype(float), vectors * chances[:, outputs]
        within = (scaled * shares).T @ vectors * (outputs[:, None] == outputs)
        return within - (scaled * shares).T @ scaled

    def recession(self):
        rows, wrong = np.nonzero(~self.own)
        n, right = len(self.y), self.y[rows, 0].astype(int)
        size = n * self.n_outputs
        return differences(right * n + rows, wrong * n + rows, size), sparse.csr_array((0, size))


class Tweedie(ByRow):
    def __init__(self, y, weights, power):
        super().__init__(y, weights)
        self.power = power

    def rows(self, eta):
        y, power = self.y.astype(eta.dtype), eta.dtype.type(self.power)
        rising, falling = np.exp((2 - power) * eta), y * np.exp((1 - power) * eta * (y > 0))
        log_y = np.log(np.where(y > 0, y, 1))
        if power == 1:
            parts = [rising, y * (log_y - eta), -y]
        elif power == 2:
            parts = [falling, eta - log_y, -rising]
        else:
            constant = y ** (2 - power) / ((1 - power) * (2 - power))
            parts = [rising / (2 - power), falling / (power - 1), constant]
        bends = (2 - power) * rising + (power - 1) * falling
        return sum(parts), falling - rising, bends, sum(map(abs, parts))

    def recession(self):
        rows, is_zero = sparse.eye_array(len(self.y), format="csr"), self.y[:, 0] == 0
        return -rows[is_zero], rows[~is_zero]


class Huber(ByRow):
    def __init__(self, y, weights, delta):
        super().__init__(y, weights)
        self.delta = delta

    def rows(self, eta):
        residual = self.y - eta
        is_within = abs(residual) <= self.delta
        value = np.where(is_within, residual**2 / 2, self.delta * (abs(residual) - self.delta / 2))
        return value, residual.clip(-self.delta, self.delta), is_within, value


class Cox:
    """The partial likelihood, with a full row of weights for each of its denominators.

    By Efron's rule d tied events give d denominators, from which they withdraw 0, 1 / d, ... of
    their weight. Whole-number weights count as repeats. With others d counts rows, as in R.
    """

    n_outputs = 1

    def __init__(self, y, weights, ties="efron", strata=None):
        y = np.asarray(y, dtype=np.float64)
        self.start = y[:, 0] if y.shape[1] == 3 else np.full(len(y), -np.inf)
        self.stop, self.happened = y[:, -2], y[:, -1] == 1
        self.strata = np.zeros(len(y)) if strata is None else np.asarray(strata)
        self.weights, self.ties = weights, ties

    def at_risk(self, row):
        time, stratum = self.stop[row], self.strata[row]
        return (self.start < time) & (time <= self.stop) & (self.strata == stratum)

    @cached_property
    def denominators(self):
        """The rows' weights in each, and the weight of the events that it stands for.

        Each is divided by its tied events' part, which makes the least possible loss 0.
        """
        weights, members, counts = self.weights, [], []
        are_repeats = (weights % 1 == 0).all()
        for row in np.flatnonzero(self.happened):
            at_risk = self.at_risk(row)
            tied = at_risk & self.happened & (self.stop == self.stop[row])
            if row == tied.argmax():
                d = int(weights[tied].sum() if are_repeats else tied.sum())
                d = d if self.ties == "efron" else 1
                for step in range(d):
                    left = weights * (at_risk - tied * step / d)
                    members.append(left / left[tied].sum())
                counts += [weights[tied].sum(dtype=np.longdouble) / d] * d
        return np.array(members), np.array(counts) / weights.sum(dtype=np.longdouble)

    def chances(self, eta):
        """Return each row's share of each denominator, and the logs of those."""
        members, eta = self.denominators[0], eta[:, 0]
        if np.ptp(eta) < np.log(np.finfo(eta.dtype).max) / 2:
            tops, terms = eta.max(), members * np.exp(eta - eta.max())
        else:
            within = np.where(members > 0, eta, -np.inf)
            tops = within.max(axis=1)
            terms = members * np.exp(within - tops[:, None])
        totals = terms.sum(axis=1)
        return terms / totals[:, None], np.log(totals) + tops

    def at(self, eta):
        (chances, logs), counts = self.chances(eta), self.denominators[1].astype(eta.dtype)
        events = self.happened * self.weights / self.weights.sum(dtype=eta.dtype)
        expected = counts @ chances
        value, terms = counts @ logs - events @ eta[:, 0], counts @ (1 + abs(logs))
        return Evaluated(value, (events - expected)[:, None], expected[:, None], terms)

    def hessian(self, eta, vectors, outputs):
        chances, counts = self.chances(eta)[0].astype(float), self.denominators[1].astype(float)
        means = chances @ vectors
        return (vectors.T * (counts @ chances)) @ vectors - (means.T * counts) @ means

    def recession(self):
        """No row at risk may gain on an event. Pairs that follow from two others are left out."""
        n = len(self.stop)
        outlasts = np.array([self.at_risk(row) & self.happened[row] for row in range(n)])
        strictly = (outlasts & ~outlasts.T).astype(np.float32)
        needed = outlasts & (strictly @ strictly == 0) & ~np.eye(n, dtype=bool)
        return differences(*np.nonzero(needed), n), sparse.csr_array((0, n))


def differences(first, second, size):
    units = sparse.eye_array(size, format="csr")
    return units[first] - units[second]


def formula_of(loss, y, weights, strata=None):
    """Return the formula for a loss as `fit_path` takes it."""
    if loss == "squared":
        return Squared(y, weights)
    if loss in ("logistic", "multinomial") or hasattr(loss, "grouped"):
        numbers = np.unique(y, return_inverse=True)[1]
        return (Logistic if loss == "logistic" else Multinomial)(numbers, weights)
    if loss in ("poisson", "gamma"):
        return Tweedie(y, weights, 1 if loss == "poisson" else 2)
    if hasattr(loss, "power"):
        return Tweedie(y, weights, loss.power)
    if hasattr(loss, "delta"):
        return Huber(y, weights, loss.delta)
    return Cox(y, weights, getattr(loss, "ties", "efron"), strata)
