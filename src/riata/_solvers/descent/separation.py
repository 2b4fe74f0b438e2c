"""Telling a slow descent from one that has no optimum to reach."""

from functools import partial

import numpy as np

from riata._objective.losses.logistic import SEPARATED_CLASSES
from riata._runtime.arrays import Floats, Indices
from riata._solvers.descent.logistic import LogisticProblem
from riata._solvers.descent.momentum import CLEAR_CHANGE
from riata._solvers.descent.newton_step import newton_step
from riata._solvers.descent.problem import Point

SEPARATED = (
    "There is no finite optimum, because of separation: the unpenalised columns "
    f"{SEPARATED_CLASSES}, so their coefficients grow for ever. Penalise them."
)
# Each step adds about 1 to the log-odds of separated rows. After this many their loss is rounding.
NEWTON_STEPS = 40
MOST_HALVINGS = 30


def is_separated(problem: LogisticProblem, point: Point) -> bool:
    """Tell whether the loss falls for ever along some direction that nothing resists."""
    unbounded = problem.unbounded(point)
    if _classifies_all(problem, problem.rows.fitted(point.w * np.append(unbounded, True))):
        return True
    while unbounded.any():
        columns = np.flatnonzero(unbounded)
        key = "separation", columns.tobytes(), problem.target
        w = problem.design.remembered(key, partial(_runaway, problem, columns))
        if w is None:
            return False
        stopped = np.where(w > 0, problem.upper < np.inf, problem.lower > -np.inf)[:-1] & unbounded
        if not stopped.any():
            return True
        unbounded &= ~stopped
    return False


def _runaway(problem: LogisticProblem, columns: Indices) -> Floats | None:
    """Return where Newton's method on these columns has got to, if it finds no optimum.

    Separation depends on neither the offsets nor the other columns, so it starts from log-odds 0.
    """
    point = problem.measured(np.zeros(len(problem.metric)), np.zeros(len(problem.y)))
    for _ in range(NEWTON_STEPS):
        step = newton_step(problem, point, columns)
        if step is None or step.is_short:
            return None
        for size in 0.5 ** np.arange(MOST_HALVINGS):
            tried = problem.measured(
                point.w + size * step.move, point.log_odds + size * step.change
            )
            if tried.loss <= point.loss * (1 + CLEAR_CHANGE):
                point = tried
                break
        if _classifies_all(problem, point.log_odds):
            break
    return point.w


def _classifies_all(problem: LogisticProblem, log_odds: Floats) -> bool:
    return bool(((2 * problem.y - 1) * log_odds > 0).all())
