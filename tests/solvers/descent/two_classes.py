"""Logistic problems: their objective in plain NumPy, and their fit by a descent solver."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize
from scipy.special import expit

from riata._design import Rows, row_design
from riata._objective import Penalty
from riata._objective.losses import Logistic
from riata._path.descent import solve_by_descent
from riata._path.settings import Settings
from tests.oracle import correlated


def noisy_classes(n, p, **options):
    X, score = correlated(n, p, **options)
    return X, 1.0 * (np.random.default_rng(1).random(n) < expit(0.5 + 1.5 * score / score.std()))


@dataclass
class Case:
    X: Any
    y: Any
    alpha: float = 0.0
    l1_ratio: float = 1.0
    weights: Any = None
    offsets: Any = None
    fit_intercept: bool = True
    standardize: bool = False
    factors: Any = 1.0
    bounds: Any = (-np.inf, np.inf)

    def __post_init__(self):
        self.X, self.y = np.asarray(self.X, float), np.asarray(self.y, float)
        n, p = self.X.shape
        self.shares = np.ones(n) / n if self.weights is None else self.weights / self.weights.sum()
        self.means = self.shares @ self.X * self.fit_intercept
        self.scales = np.sqrt(self.shares @ (self.X - self.means) ** 2)
        out = np.isinf(self.factors) | (self.scales < 1e-12 * abs(self.X).max(axis=0) + 1e-99)
        self.scales[out] = 1.0
        unit = self.scales if self.standardize else np.ones(p)
        strength = self.alpha * np.where(out, 0.0, self.factors)
        self.l1, self.l2 = strength * self.l1_ratio * unit, strength * (1 - self.l1_ratio) * unit**2
        self.lower, self.upper = (np.where(out, 0.0, each) for each in self.bounds)

    def fit(self, solver, form=np.asarray, alphas=None, loss=None, **settings):
        offsets = None if self.offsets is None else self.offsets[:, None]
        rows = replace(Rows.checked(form(self.X), self.y, self.weights), offsets=offsets)
        penalty = Penalty(self.l1_ratio, False, self.standardize, self.factors, self.bounds)
        return solve_by_descent(
            row_design(rows, self.fit_intercept),
            Settings(penalty, solver, **settings),
            np.array(alphas or [self.alpha]),
            0,
            None,
            loss or Logistic(),
        )

    def log_odds(self, w, b):
        return self.X @ w + b + (0.0 if self.offsets is None else self.offsets)

    def objective(self, w, b):
        losses = np.logaddexp(0, (1 - 2 * self.y) * self.log_odds(w, b))
        return self.shares @ losses + self.l1 @ abs(w) + self.l2 @ w**2 / 2

    def gradient(self, w, b):
        """Return the slopes of all but the L1 term, in the centred columns and the intercept."""
        r = self.shares * (expit(self.log_odds(w, b)) - self.y)
        return r @ (self.X - self.means) + self.l2 * w, r.sum() * self.fit_intercept

    def violation(self, w, b):
        """Return the steepest way down that the bounds allow, on standardised columns."""
        slope, intercept_slope = self.gradient(w, b)
        up = (-slope - np.where(w >= 0, self.l1, -self.l1)) * (w < self.upper)
        down = (slope - np.where(w <= 0, self.l1, -self.l1)) * (w > self.lower)
        return max((np.maximum(up, down) / self.scales).max(), abs(intercept_slope))

    def least(self):
        """Return the least objective that L-BFGS-B finds, with w split into two signs."""

        def value_and_slope(v):
            rise, fall = v[:-1].reshape(2, -1) / self.scales
            w = rise - fall
            b = v[-1] - self.means @ w
            slope, intercept_slope = self.gradient(w, b)
            slopes = np.array([self.l1 + slope, self.l1 - slope]) / self.scales
            value = self.objective(w, b) + self.l1 @ (rise + fall - abs(w))
            return value, np.append(slopes, intercept_slope)

        reach = np.append(self.upper * self.scales, -self.lower * self.scales)
        bounds = [*((0, each) for each in reach), (None, None)]
        options = {"ftol": 0, "gtol": 1e-11}
        start = np.zeros(len(bounds))
        return optimize.minimize(
            value_and_slope, start, jac=True, bounds=bounds, options=options
        ).fun


def random_case(seed):
    """Return a small problem with a random choice of every option. It may be separated."""
    rng = np.random.default_rng(seed)
    n, p = rng.integers(4, 80), rng.integers(1, 10)
    X, y = noisy_classes(n, p, rho=rng.uniform(0, 0.8), seed=seed)
    y[:2] = 0, 1
    X = (X + rng.uniform(-2, 2, p)) * 10 ** rng.uniform(-1, 1, p)
    X *= rng.random((n, p)) < rng.choice([0.3, 0.95, 1], p)
    case = {
        "weights": np.append([1.0, 2.0], rng.integers(0, 4, n - 2)),
        "offsets": rng.normal(1, 1, n),
        "fit_intercept": False,
        "standardize": True,
        "factors": rng.choice([0, 0.3, 1, 1, 5, np.inf], p),
        "bounds": (rng.choice([0, -0.2, -np.inf], p), rng.choice([0.4, np.inf], p)),
    }
    chosen = {name: value for name, value in case.items() if rng.random() < 0.4}
    alpha = 10 ** rng.uniform(-3, -0.5) * (rng.random() < 0.8)
    return Case(X, y, alpha, rng.choice([0, 0.5, 1]), **chosen)


def is_separated(case):
    """Look for a direction that harms no row and helps some, by linear programming."""
    kept = case.shares > 0
    signed = (2 * case.y[kept, None] - 1) * np.c_[case.X / case.scales, np.ones(len(case.y))][kept]
    free = case.l1 + case.l2 == 0
    down = np.append(free & np.isinf(case.lower), case.fit_intercept)
    up = np.append(free & np.isinf(case.upper), case.fit_intercept)
    bounds = np.c_[-1.0 * down, 1.0 * up]
    return (
        optimize.linprog(-signed.sum(0), -signed, np.zeros(kept.sum()), bounds=bounds).fun < -1e-6
    )
