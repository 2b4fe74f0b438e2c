"""One objective as the descent methods see it, and the points on it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from riata._design import Design, Rows, as_rows
from riata._design.sparse import SparseDesign
from riata._objective import Penalty, Terms
from riata._runtime.arrays import Floats
from riata._solvers.descent.dense import DenseRows
from riata._solvers.descent.rows import DescentRows, Response
from riata._solvers.descent.sparse import SparseRows

# Textbook steps on standardised rows must centre them, which fills in their zeros. A sparse X of
# more cells than this is only scaled, so that a step still costs its non-zeros.
MOST_CENTRED_CELLS = 2_000_000


class Point(NamedTuple):
    """Coefficients with the intercept last, and what one pass over the rows says about them."""

    w: Floats
    gradient: Floats  # Of the loss alone: X'r / n, where r is the prediction less y.
    loss: float  # The weighted mean over the rows.
    objective: float
    curvature: float = 1.0  # The mean second derivative of a row's loss.
    log_odds: Floats = np.empty(0)  # Each row's, under logistic loss.


class Stepping(NamedTuple):
    """How a method steps, which decides the columns that it steps on."""

    textbook: bool = False  # If so, y is not centred, nor is X standardised unless that is asked.
    by_rows: bool = False  # If so, sparse columns cannot all be centred.


class Problem:
    """P(w) = mean((Xw - y)^2) / 2 + l1.|w| + l2.w^2 / 2, for lower <= w <= upper.

    A step at `rate` moves w_j at `rate * metric_j`. Along a direction of curvature L it is best at
    rate 1 / L, and unstable above 2 / L.
    """

    is_quadratic = True
    most_curvature = 1.0  # A row's loss never has a larger second derivative.

    def __init__(
        self, design: Design, penalty: Penalty, alpha: float, target: int, stepping: Stepping
    ) -> None:
        assert design.rows is not None
        self.design, self.alpha, self.target = design, alpha, target
        self.terms, self.y_scale = self._units(penalty)
        self.standardised = penalty.standardize or not stepping.textbook
        self.rows = _rows_of(design, self.standardised, stepping)
        self.means = design.means - self.rows.centre  # Those that the columns still have.

        self.y, self._y_centre = self._centred_y(design.rows, stepping)

        movable = self.terms.movable
        lower, upper = (np.where(movable, each, 0.0) for each in penalty.limits(design.n_columns))
        self.lower, self.upper = np.append(lower, -np.inf), np.append(upper, np.inf)
        self.l1 = np.append(alpha * self.terms.l1 * design.scales * self.y_scale, 0.0)
        self.l2 = np.append(alpha * self.terms.l2 * design.scales**2, 0.0)

        metric = movable * (design.inverse_scales**2 if self.standardised else 1.0)
        # The intercept must keep pace with all the columns that still have a mean.
        pace = 1.0 if stepping.textbook else 1 + metric @ self.means**2
        self.metric = np.append(metric, pace if design.fit_intercept else 0.0)

    def _units(self, penalty: Penalty) -> tuple[Terms, float]:
        """Return the penalty in standard units, and the scale of y in them."""
        return penalty.terms(self.design, self.target), float(self.design.y_scales[self.target])

    def _centred_y(self, rows: Rows, stepping: Stepping) -> tuple[Floats, float]:
        """Return the y that the method fits, and what has been subtracted from it."""
        y = rows.y[rows.index(), self.target]
        centre = 0.0 if stepping.textbook else float(self.design.y_means[self.target])
        is_flat = self.design.y_constant[self.target] and not stepping.textbook
        return np.zeros(len(y)) if is_flat else y - centre, centre

    def at(self, w: Floats) -> Point:
        """Measure the objective and its gradient, from the residuals themselves."""
        gradient, squared_error = self.rows.sums(w, self.y)
        if not self.design.fit_intercept:
            gradient[-1] = 0.0
        return Point(w, gradient, squared_error / 2, float(squared_error / 2 + self._penalty(w)))

    def _penalty(self, w: Floats) -> float:
        return float(self.l1 @ np.abs(w) + (self.l2 * w) @ w / 2)

    def loss_at_zero(self) -> float:
        return float(self.rows.shares @ self.y**2) / 2

    def gradient_ahead(self, previous: Point, point: Point, momentum: float) -> Floats:
        """Return the gradient `momentum` moves further on. It is linear in w, so needs no pass."""
        return point.gradient + momentum * (point.gradient - previous.gradient)

    def response(self) -> Response:
        """Return what gives each row's residual at any w."""
        return Response(-self.y)

    def response_from(self, w: Floats) -> tuple[Response, float]:
        """Return what gives the change in each residual for a move from w, and its usual slope."""
        return Response(np.zeros(len(self.y))), 1.0

    def with_best_intercept(self, point: Point) -> Point:
        """Return the same coefficients with the intercept that makes the mean residual 0."""
        w, gradient = point.w.copy(), point.gradient.copy()
        mean_residual = float(gradient[-1])
        w[-1] -= mean_residual
        gradient[:-1] -= mean_residual * self.means
        gradient[-1] = 0.0
        saved = min(mean_residual**2 / 2, point.loss)
        return Point(w, gradient, point.loss - saved, point.objective - saved)

    def clipped(self, w: Floats) -> Floats:
        return np.asarray(np.minimum(np.maximum(w, self.lower), self.upper))

    def steady_rates(self, rate: float) -> Floats:
        """Return each entry's rate, slowed so that no L2 term, however strong, can overshoot."""
        rates = rate * self.metric
        return np.asarray(rates / (1 + rates * self.l2))

    def largest_curvature(self, passes: int) -> float:
        """Estimate the largest eigenvalue of X'X / n, from below, by power iteration."""
        roots, no_y = np.sqrt(self.metric), np.zeros_like(self.y)
        direction = np.random.default_rng(0).standard_normal(len(roots)) * (roots > 0)
        length = math.hypot(*direction)
        for _ in range(passes):
            if not length:
                break
            direction = roots * self.rows.sums(roots * direction / length, no_y)[0]
            length = math.hypot(*direction)  # Unlike a sum of squares, this cannot overflow.
        return length

    def batch_curvature(self, batch_size: int, passes: int) -> float:
        """Return the curvature that a step on `batch_size` shuffled rows must allow for in X'X / n.

        It falls from that of the longest row, for a batch of one, to that of the whole X.
        """
        n = len(self.y)
        if batch_size >= n:
            return self.largest_curvature(passes)
        longest = n * float((self.rows.shares * self.rows.squared_lengths(self.metric)).max())
        share = (n - batch_size) / (batch_size * (n - 1))
        whole = self.largest_curvature(passes) if batch_size > 1 else 0.0
        return share * longest + (1 - share) * whole

    def joined(self, coefs: Floats, intercept: float | None) -> Floats:
        """Return the caller's coefficients and intercept as one w, which ends in 0 for None."""
        w = self.clipped(np.append(coefs, 0.0))
        if intercept is not None and self.design.fit_intercept:
            w[-1] = intercept - self._y_centre + self.rows.centre @ w[:-1]
        return w

    def split(self, w: Floats) -> tuple[Floats, float]:
        """Return w as the caller's coefficients and intercept."""
        coefs = w[:-1] + 0.0  # Makes -0.0 plain 0.
        return coefs, float(self._y_centre - self.rows.centre @ coefs + w[-1])


def _rows_of(design: Design, centred: bool, stepping: Stepping) -> DescentRows:
    """Return the rows for descent, made once for all the targets and alphas of a design."""
    rows, nothing = design.rows, np.zeros(design.n_columns)
    assert rows is not None

    def make() -> DescentRows:
        if not sparse.issparse(rows.X):
            return DenseRows(rows, design.means if centred else nothing)
        if not centred:
            return SparseRows(rows.kept_X(), rows.kept_weights, nothing, nothing)
        is_small = np.prod(rows.X.shape) <= MOST_CENTRED_CELLS
        if stepping.textbook and stepping.by_rows and design.fit_intercept and is_small:
            return DenseRows(replace(rows, X=rows.X.toarray()), design.means)
        stored = as_rows(design)  # Its nearly full columns are centred already.
        assert isinstance(stored, SparseDesign)
        if stepping.by_rows:
            centre = np.where(stored.remaining == 0, design.means, 0.0)
            return SparseRows(stored.X, rows.kept_weights, centre, nothing)
        return SparseRows(stored.X, rows.kept_weights, design.means, stored.remaining)

    return design.remembered(("descent", centred, stepping), make)
