"""The logistic objective as the descent methods see it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riata._design import Design, Rows
from riata._objective import Penalty, Terms
from riata._objective.losses import Logistic, Sums
from riata._objective.losses.logistic import ONE_CLASS
from riata._runtime.arrays import EPSILON, FEW_ROUNDINGS, Floats, Mask
from riata._solvers.descent.problem import Point, Problem, Stepping
from riata._solvers.descent.rows import Response

LOSS = Logistic()
# Far from the boundary the curvature all but vanishes. Rates are set as if it were at least this.
LEAST_CURVATURE = 1e-12
# Newton's method needs three or four. The rest leave room for bisection.
MOST_INTERCEPT_STEPS = 100
ONLY_WEIGHTS = np.zeros(1, dtype=np.intp)  # A loss can be given several sets of weights.


@dataclass
class ColumnUnits:
    """Standard units in which only the columns are scaled: log-odds have a scale of their own."""

    scales: Floats
    y_scales: Floats
    constant: Mask
    total_weight: float


class LogisticProblem(Problem):
    """The same penalty, on the loss mean(log(1 + e^eta) - y eta), where eta = Xw + offset.

    With p = sigmoid(eta), a row's residual is p - y and its curvature is p (1 - p).
    """

    is_quadratic = False
    most_curvature = 0.25

    def __init__(
        self, design: Design, penalty: Penalty, alpha: float, target: int, stepping: Stepping
    ) -> None:
        super().__init__(design, penalty, alpha, target, stepping)
        rows, shares, y = design.rows, self.rows.shares, self.y
        assert rows is not None
        if y.all() or not y.any():
            raise ValueError(ONE_CLASS)
        self._offsets = np.zeros(len(y))
        if rows.offsets is not None:
            self._offsets += rows.offsets[rows.index(), 0]
        self._observed = LOSS._on(y[:, None], shares[None], np.ones(1))
        self._overall_log_odds = math.log(shares @ y) - math.log(shares @ (1 - y))
        self.unpenalised: Mask = self.terms.movable & ((self.l1 + self.l2)[:-1] == 0)

    def _units(self, penalty: Penalty) -> tuple[Terms, float]:
        design = self.design
        units = ColumnUnits(design.scales, np.ones(1), design.constant, design.total_weight)
        return penalty.terms(units), 1.0

    def _centred_y(self, rows: Rows, stepping: Stepping) -> tuple[Floats, float]:
        return np.array(rows.y[rows.index(), self.target], dtype=np.float64), 0.0

    def _evaluated(self, log_odds: Floats) -> tuple[Sums, Floats]:
        """Return the loss's means, and each row's y - p times its share of the weight."""
        pulls = log_odds.copy()
        (sums,) = self._observed.evaluate(pulls[None, None], ONLY_WEIGHTS).tolist()
        return Sums(*sums), pulls

    def at(self, w: Floats) -> Point:
        return self.measured(w, self.rows.fitted(w) + self._offsets)

    def measured(self, w: Floats, log_odds: Floats) -> Point:
        """Return the point at w, given the rows' log-odds there."""
        sums, pulls = self._evaluated(log_odds)
        gradient = -self.rows.combined(pulls)
        if not self.design.fit_intercept:
            gradient[-1] = 0.0
        objective, curvature = sums.value + self._penalty(w), max(sums.curvature, LEAST_CURVATURE)
        return Point(w, gradient, sums.value, objective, curvature, log_odds)

    def loss_at_zero(self) -> float:
        return self._evaluated(self._offsets)[0].value

    @cached_property
    def null_objective(self) -> float:
        """The least loss with only the intercept and the offsets."""
        return self._evaluated(self._offsets + self._best_shift(self._offsets))[0].value

    def pearson(self, point: Point) -> float:
        """Return the mean of (y - p)^2 / (p (1 - p))."""
        return self._evaluated(point.log_odds)[0].pearson

    def curvatures(self, point: Point) -> Floats:
        """Return each row's p (1 - p) times its share of the weight."""
        return np.asarray(self._observed.curvature(point.log_odds[None]).diagonal[0])

    def unbounded(self, point: Point) -> Mask:
        """Return the columns whose coefficients could grow for ever, free of penalty and bound."""
        heading = np.where(point.w == 0, -point.gradient, point.w)
        return self.unpenalised & np.isinf(np.where(heading > 0, self.upper, self.lower))[:-1]

    def gradient_ahead(self, previous: Point, point: Point, momentum: float) -> Floats:
        if not momentum:
            return point.gradient
        w = point.w + momentum * (point.w - previous.w)
        log_odds = point.log_odds + momentum * (point.log_odds - previous.log_odds)
        return self.measured(w, log_odds).gradient

    def response(self) -> Response:
        return Response(self._offsets, self.y)

    def response_from(self, w: Floats) -> tuple[Response, float]:
        """The steepest rows limit a rate, and the average row rewards it. This lies between."""
        log_odds = self.rows.fitted(w) + self._offsets
        p = LOSS._mean(log_odds)
        slopes = p * (1 - p)
        usual = math.sqrt(slopes.max() * (self.rows.shares @ slopes))
        return Response(log_odds, p), max(usual, LEAST_CURVATURE)

    def with_best_intercept(self, point: Point) -> Point:
        shift = self._best_shift(point.log_odds)
        if not shift:
            return point
        w = point.w.copy()
        w[-1] += shift
        return self.measured(w, point.log_odds + shift)

    def _best_shift(self, log_odds: Floats) -> float:
        """Return what to add to the intercept for a mean residual of 0, by Newton's method.

        The answer leaves some row above the overall log-odds and some row below. A step that would
        leave that bracket gives way to bisection.
        """
        if not self.design.fit_intercept:
            return 0.0
        low, high = self._overall_log_odds - log_odds.max(), self._overall_log_odds - log_odds.min()
        shift = float(min(max(0.0, low), high))
        for _ in range(MOST_INTERCEPT_STEPS):
            sums, pulls = self._evaluated(log_odds + shift)
            pull = pulls.sum()
            if not abs(pull) > FEW_ROUNDINGS * sums.residual:
                break
            low, high = (shift, high) if pull > 0 else (low, shift)
            step = float(pull / sums.curvature)
            if step * step <= EPSILON:  # The next step would be of the size of this square.
                return shift + step
            shift = shift + step if low < shift + step < high else float(low + high) / 2
        return shift
