"""How far from the optimum a point of a descent can be."""

from functools import partial
from typing import NamedTuple

import numpy as np

from riata._design import Design, as_moments, suits_moments
from riata._objective import NULL_OBJECTIVE, duality_gap, projected_gap, rounding_error
from riata._runtime.arrays import Floats, Indices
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

    def meets(self, tol: float) -> bool:
        """A gap can round to 0 well before the coefficients settle, so that never meets tol=0."""
        return self.relative_gap < tol or self.is_exact


def certify(problem: Problem, point: Point) -> Certificate:
    """Return the duality gap, to which an intercept that is off by m adds m^2 / 2."""
    design, terms, alpha, y_scale = problem.design, problem.terms, problem.alpha, problem.y_scale
    best, miss = problem.with_best_intercept(point), float(point.gradient[-1]) / y_scale
    beta = design.standard(point.w[:-1], problem.target)
    downhill = best.gradient[:-1] * design.inverse_scales / -y_scale
    squared_error, slack = best.squared_error / y_scale**2, rounding_error(beta)
    l1, l2 = alpha * terms.l1, alpha * terms.l2
    if np.count_nonzero((l1 + l2 == 0) & terms.movable) * len(beta) <= MOST_PRODUCTS:
        products = partial(_gram_rows, design)
        gap = projected_gap(terms, alpha, beta, downhill, squared_error, products)
    else:
        gap = duality_gap(terms, alpha, beta, downhill, squared_error, slack, np.inf)
    gap += miss * miss / 2
    if slack > MOST_ROUNDING:  # The objective itself is known no better than this.
        gap += slack * (squared_error**0.5 + slack)

    pull = downhill - l2 * beta
    can_rise = (pull - np.where(beta >= 0, l1, -l1) > slack) & (beta < terms.upper)
    can_fall = (-pull - np.where(beta <= 0, l1, -l1) > slack) & (beta > terms.lower)
    is_exact = abs(miss) <= slack <= MOST_ROUNDING and not (can_rise | can_fall).any()
    return Certificate(gap * y_scale**2, gap / NULL_OBJECTIVE, is_exact)


def _gram_rows(design: Design, columns: Indices) -> Floats:
    if suits_moments(design.rows) and len(columns) ** 2 > design.n_columns:
        return as_moments(design).gram[columns]
    vectors = design.take(columns)
    return design.gradients(np.ascontiguousarray(vectors.block().T))
