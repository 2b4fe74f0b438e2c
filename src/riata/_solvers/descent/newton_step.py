"""Newton's step on the unpenalised columns of a logistic problem. It only judges a descent.

The step changes row i's log-odds by d_i, and to first order its probability from p to

    q = p + p (1 - p) d.

It is the step for which y - q is orthogonal to those columns. If they separated the classes, their
separating combination would have the sign of y - q in every row where it is not 0, and could not be
orthogonal to it. So if every q is strictly between 0 and 1, they do not.
"""

from typing import NamedTuple

import numpy as np

from riata._objective import rounding_error
from riata._runtime.arrays import Floats, Indices
from riata._runtime.decompositions import eigh
from riata._solvers.descent.logistic import LOSS, LogisticProblem
from riata._solvers.descent.problem import Point

# The Hessian of more columns would take over 200 MB.
MOST_COLUMNS = 5_000
# A direction with less than this share of the largest curvature is lost in rounding.
LEAST_CURVATURE_SHARE = 1e-13
# That is harmless only if the columns cancel along it: if it has under this share of X'X's largest.
COLLINEAR_SHARE = 1e-10
# On separated classes some q is all the way from p to 0 or 1. Half way leaves room for rounding.
SHORT_STEP = 0.5


class NewtonStep(NamedTuple):
    move: Floats  # In w.
    change: Floats  # In each row's log-odds.
    decrement: float  # The mean of p (1 - p) d^2.
    gradient: Floats  # X'(q - y) / n, for all the columns.
    is_short: bool  # Whether every q is well between 0 and 1, with no direction overlooked.
    is_solved: bool  # Whether the gradient of the chosen columns did come to 0.


def newton_step(problem: LogisticProblem, point: Point, columns: Indices) -> NewtonStep | None:
    """Return the step on these columns and any intercept, or None if they are too many."""
    if len(columns) > MOST_COLUMNS:
        return None
    design, rows, curvatures = problem.design, problem.rows, problem.curvatures(point)
    entries = np.append(columns, design.n_columns) if design.fit_intercept else columns
    lengths = np.append(np.hypot(design.scales, problem.means), 1.0)[entries]

    def directions(weights: Floats, least: float) -> tuple[Floats, Floats]:
        """Return the larger eigenvalues of X' diag(weights) X, on columns of length 1."""
        products = rows.products(columns, weights)[: len(entries), : len(entries)]
        values, vectors = eigh(products / lengths / lengths[:, None])
        kept = values > least * values.max(initial=0.0)
        return values[kept], vectors[:, kept]

    values, vectors = directions(curvatures, LEAST_CURVATURE_SHARE)
    move = np.zeros_like(point.w)
    move[entries] = vectors @ (-point.gradient[entries] / lengths @ vectors / values) / lengths
    change = rows.fitted(move)
    gradient = point.gradient + rows.combined(curvatures * change)
    slack = rounding_error((np.abs(point.w) + np.abs(move))[entries] * lengths)
    is_solved = bool((np.abs(gradient[entries]) <= slack * lengths).all())
    gradient[entries] = 0.0

    # A rise takes q a share p d of the way from p to 1, and a fall (1 - p) |d| of the way to 0.
    way = np.abs(change) * LOSS._mean(np.sign(change) * point.log_odds)
    is_short = bool(way.max() <= SHORT_STEP)
    if is_short and len(values) < len(entries):
        is_short = len(values) >= len(directions(rows.shares, COLLINEAR_SHARE)[0])
    return NewtonStep(move, change, float(curvatures @ change**2), gradient, is_short, is_solved)
