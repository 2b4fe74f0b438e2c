"""Smooth functions of the prediction, fitted to held-out rows by penalised likelihood.

A polyline has a value at each of a few knots. A prior on the steps between them, and on the changes
of those steps, keeps it nearly straight and level unless the rows are many enough to bend it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from riata._model.calibration import Polyline
from riata._runtime.arrays import Floats

# Knots stand at these quantiles of the predictions: closer in the tails, where most changes.
KNOT_SHARES = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
# The prior's standard deviations. Values are logs, or in units of the residuals' spread.
STEP_SD, BEND_SD, OFFSET_SD, VALUE_SD = 0.4, 0.2, 0.5, 10.0
MOST_STEPS, SMALLEST_STEP = 100, 1e-9
# Leaving out one of a handful of rows moves a polyline further than one Newton step can say.
LARGEST_MOVE = 1.0

# From each row's value: its loss (minus a log-likelihood), and that loss's slope and curvature.
Likelihood = Callable[[Floats], tuple[Floats, Floats, Floats]]


@dataclass(frozen=True)
class Places:
    """Where rows lie: predictions on the link's scale, and offsets less a typical one."""

    linear: Floats
    offsets: Floats

    def __getitem__(self, rows: NDArray[np.bool_]) -> "Places":
        return Places(self.linear[rows], self.offsets[rows])

    def values(self, line: Polyline) -> Floats:
        along = np.interp(self.linear, line.knots, line.values)
        return np.asarray(along + line.per_offset * self.offsets)

    def knots(self, least_gap: float) -> Floats:
        """Return knots among the rows, more than `least_gap` apart.

        A held-out prediction leans away from its own row's target, since that row was left out.
        Among knots too close together a polyline would learn that, which no new row shares.
        """
        low, *inner, high = np.quantile(self.linear, KNOT_SHARES)
        knots = [low]
        for knot in inner:
            if knots[-1] + least_gap < knot < high - least_gap:
                knots.append(knot)
        return np.array([*knots, high] if high > low + least_gap else knots)

    def hats(self, knots: Floats) -> Floats:
        """Return each row's weight on each knot."""
        return np.column_stack([np.interp(self.linear, knots, unit) for unit in np.eye(len(knots))])


class Smoother:
    """Fits polylines with the same knots to the same rows."""

    def __init__(self, places: Places, knots: Floats) -> None:
        self.knots = knots
        self.basis = np.column_stack([places.hats(knots), places.offsets])
        units = np.eye(len(knots) + 1)
        values, per_offset = units[:-1], units[-1:]
        deviations = np.vstack(
            [
                values / VALUE_SD,
                np.diff(values, axis=0) / STEP_SD,
                np.diff(values, 2, axis=0) / BEND_SD,
                per_offset / OFFSET_SD,
            ]
        )
        self.precision = deviations.T @ deviations

    def fit(self, likelihood: Likelihood) -> tuple[Floats, Floats]:
        """Return the best coefficients, and each row's value had it been left out of the fit.

        Leaving a row out is one Newton step from the fit of all.
        """
        basis, precision = self.basis, self.precision
        coefs = step = np.zeros(len(precision))
        least = np.inf
        for _ in range(MOST_STEPS):
            trial = coefs + step
            losses, slopes, curvatures = likelihood(basis @ trial)
            objective = losses.sum() + trial @ precision @ trial / 2
            if objective > least + SMALLEST_STEP:
                step = step / 2
                continue
            coefs, least = trial, objective
            hessian = (basis.T * curvatures) @ basis + precision
            step = -np.linalg.solve(hessian, basis.T @ slopes + precision @ coefs)
            if np.abs(step).max() < SMALLEST_STEP:
                break
        spans = np.sum(basis @ np.linalg.inv(hessian) * basis, axis=1)
        moves = spans * slopes / (1 - spans * curvatures)
        return coefs, basis @ coefs + moves.clip(-LARGEST_MOVE, LARGEST_MOVE)

    def polyline(self, coefs: Floats, shift: float = 0.0) -> Polyline:
        values = coefs[:-1] + shift
        return Polyline(tuple(self.knots.tolist()), tuple(values.tolist()), float(coefs[-1]))


def quantile_likelihood(observed: Floats, tail: float, blur: float, weight: float) -> Likelihood:
    """Return the loss of quantile regression, with its corner rounded over a width of `blur`.

    It is least where the share `tail` of the observed values lie above.
    """

    def likelihood(values: Floats) -> tuple[Floats, Floats, Floats]:
        excess = (observed - values) / blur
        softened = np.maximum(excess, 0) + np.log1p(np.exp(-np.abs(excess)))
        is_above = np.exp(excess - softened)
        return (
            weight * (blur * softened + tail * values),
            weight * (tail - is_above),
            weight * is_above * (1 - is_above) / blur,
        )

    return likelihood
