"""How far from the optimum a point of a descent can be."""

from functools import partial
from typing import NamedTuple

import numpy as np

from riata._design import Design, as_moments, suits_moments
from riata._objective import NULL_OBJECTIVE, duality_gap, projected_gap, rounding_error
from riata._runtime.arrays import Floats, Indices
from riata._solvers.descent.logistic import LogisticProblem
from riata._solvers.descent.newton_step import NewtonStep, newton_step
from riata._solvers.descent.problem import Point, Problem

# The tight gap needs the products of the unpenalised columns with all the others. Past this many
# products (200 MB) it gives way to a looser one, which needs none.
MOST_PRODUCTS = 25e6
# Huge coefficients that cancel can make rounding larger than this. It then excuses nothing.
MOST_ROUNDING = 1e-8


class Certificate(NamedTuple):
    gap: float  # On the scale of P.
    relative_gap: float  # As a share of the null objective.
    is_exact: bool  # Whether the optimality conditions hold to rounding.
    # Whether some finite point is known to be optimal. On separated classes the gap can close while
    # the coefficients grow for ever.
    proves_optimum: bool = True

    def meets(self, tol: float) -> bool:
        """A gap can round to 0 well before the coefficients settle, so that never meets tol=0."""
        return self.proves_optimum and (self.relative_gap < tol or self.is_exact)


def certify(problem: Problem, point: Point) -> Certificate:
    if isinstance(problem, LogisticProblem):
        return _certify_logistic(problem, point)
    return _certify_squared(problem, point)


def _certify_squared(problem: Problem, point: Point) -> Certificate:
    """Return the duality gap, to which an intercept that is off by m adds m^2 / 2."""
    design, terms, alpha, y_scale = problem.design, problem.terms, problem.alpha, problem.y_scale
    best, miss = problem.with_best_intercept(point), float(point.gradient[-1]) / y_scale
    beta = design.standard(point.w[:-1], problem.target)
    downhill = best.gradient[:-1] * design.inverse_scales / -y_scale
    squared_error, slack = 2 * best.loss / y_scale**2, rounding_error(beta)
    l1, l2 = alpha * terms.l1, alpha * terms.l2
    if np.count_nonzero((l1 + l2 == 0) & terms.movable) * len(beta) <= MOST_PRODUCTS:
        products = partial(_gram_rows, design)
        gap = projected_gap(terms, alpha, beta, downhill, squared_error, products)
    else:
        gap = duality_gap(terms, alpha, beta, downhill, squared_error, slack, np.inf)
    gap += miss * miss / 2
    if slack > MOST_ROUNDING:  # The objective itself is known no better than this.
        gap += slack * (squared_error**0.5 + slack)
    is_exact = _is_exact(problem, beta, downhill, miss, slack)
    return Certificate(gap * y_scale**2, gap / NULL_OBJECTIVE, is_exact)


def _certify_logistic(problem: LogisticProblem, point: Point) -> Certificate:
    """Return the gap at the probabilities q that Newton's step on the unpenalised columns predicts.

    The residuals y - q are orthogonal to those columns, so s times them is a dual point. The loss's
    part of its gap is the mean Kullback-Leibler divergence of y - s (y - q) from p. That is at most
    their chi-square distance, which comes to

        decrement + (1 - s)^2 (Pearson - decrement).

    It is also at most decrement + (1 - s) loss, by convexity. With no such q the objective itself
    is the bound, since its minimum is not below 0.
    """
    design, null = problem.design, problem.null_objective
    beta = point.w[:-1] * design.scales
    slack = rounding_error(np.append(beta, point.w[-1]))
    step = _dual_step(problem, point, slack) if slack <= MOST_ROUNDING else None
    gap = point.objective
    if step is not None:
        downhill = -step.gradient[:-1] * design.inverse_scales
        # `duality_gap` halves this, as suits squared error. The divergence can exceed that half.
        twice = 2 * max(problem.pearson(point) - step.decrement, 0.0)
        rest = duality_gap(problem.terms, problem.alpha, beta, downhill, twice, slack, point.loss)
        gap = min(gap, step.decrement + rest)

    miss = float(point.gradient[-1])
    downhill = (miss * problem.means - point.gradient[:-1]) * design.inverse_scales
    is_exact = _is_exact(problem, beta, downhill, miss, slack)
    may_escape = problem.unpenalised & np.isinf(problem.upper - problem.lower)[:-1]
    return Certificate(gap, gap / null, is_exact, step is not None or not may_escape.any())


def _dual_step(problem: LogisticProblem, point: Point, slack: float) -> NewtonStep | None:
    """Return a Newton step that gives a dual point, which also proves that there is an optimum.

    A column that a bound will stop need not take part, though the gap is tighter if it does.
    """
    w, downhill = point.w[:-1], -point.gradient[:-1]
    lower, upper = problem.lower[:-1], problem.upper[:-1]
    held = np.where(downhill > 0, w >= upper, w <= lower)
    free, unbounded = problem.unpenalised & ~held, problem.unbounded(point)
    for columns in [free] if (free == unbounded).all() else [free, unbounded]:
        step = newton_step(problem, point, np.flatnonzero(columns))
        if step is None or not (step.is_short and step.is_solved):
            continue
        pull = -step.gradient[:-1] * problem.design.inverse_scales
        escapes = ((pull > slack) & (upper == np.inf)) | ((pull < -slack) & (lower == -np.inf))
        if not (escapes & problem.unpenalised).any():
            return step
    return None


def _is_exact(problem: Problem, beta: Floats, downhill: Floats, miss: float, slack: float) -> bool:
    """Tell whether no coefficient, nor the intercept, is pulled by more than rounding."""
    terms = problem.terms
    l1, l2 = problem.alpha * terms.l1, problem.alpha * terms.l2
    pull = downhill - l2 * beta
    can_rise = (pull - np.where(beta >= 0, l1, -l1) > slack) & (beta < terms.upper)
    can_fall = (-pull - np.where(beta <= 0, l1, -l1) > slack) & (beta > terms.lower)
    return abs(miss) <= slack <= MOST_ROUNDING and not (can_rise | can_fall).any()


def _gram_rows(design: Design, columns: Indices) -> Floats:
    if suits_moments(design.rows) and len(columns) ** 2 > design.n_columns:
        return as_moments(design).gram[columns]
    vectors = design.take(columns)
    return design.gradients(np.ascontiguousarray(vectors.block().T))
