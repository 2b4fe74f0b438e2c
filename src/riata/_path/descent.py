"""Fits by the gradient-descent family."""

from numbers import Integral

import numpy as np

from riata._design import Design
from riata._objective.losses import Logistic, Loss
from riata._path.fits import Fits
from riata._path.settings import Seed, Settings
from riata._runtime.arrays import Floats
from riata._solvers.descent.logistic import LogisticProblem
from riata._solvers.descent.options import BY_NAME
from riata._solvers.descent.problem import Problem, Stepping
from riata._solvers.descent.run import DescentFit, Warm, descend
from riata._solvers.descent.stopping import Stopping

SEEDS = 2**31 - 1


def solve_by_descent(
    design: Design,
    settings: Settings,
    alphas: Floats,
    target: int,
    warm: Warm | None,
    loss: Loss | None = None,
) -> Fits:
    """Fit one target at each alpha in turn, each from the fit before. No `loss` is squared."""
    solver = BY_NAME[settings.solver]() if isinstance(settings.solver, str) else settings.solver
    if not (loss is None or isinstance(loss, Logistic)):
        raise ValueError(
            f"The {solver._name} solver takes the squared and logistic losses only. For any other "
            "use solver='auto'."
        )
    if design.rows is None:
        raise ValueError(
            f"The {solver._name} solver steps through the rows, so it needs them in memory. "
            "For Dask or streamed data use solver='auto'."
        )
    seed = whole_seed(settings.random_state)
    stepping = Stepping(textbook=solver.learning_rate != "auto", by_rows=solver._by_rows)
    kind = Problem if loss is None else LogisticProblem
    runs: list[DescentFit] = []
    for alpha in alphas:
        problem = kind(design, settings.penalty, float(alpha), target, stepping)
        stopping = Stopping(solver, settings.tol, settings.max_iter, problem.rows.n_values)
        runs.append(descend(problem, solver, stopping, seed, warm))
        warm = Warm(runs[-1].coefs, runs[-1].intercept)
    failed = [run for run in runs if not run.certificate.meets(settings.tol)]
    return Fits(
        alphas=alphas,
        n_columns=design.n_columns,
        columns=np.arange(design.n_columns),
        values=np.array([run.coefs for run in runs]),
        intercepts=np.array([run.intercept for run in runs]),
        gaps=np.array([run.certificate.gap for run in runs]),
        relative_gaps=np.array([run.certificate.relative_gap for run in runs]),
        converged=np.array([run.certificate.meets(settings.tol) for run in runs]),
        n_iter=np.array([len(run.losses) for run in runs]),
        solver=solver._name,
        likely_cause=max(failed or runs, key=lambda run: run.certificate.relative_gap).likely_cause,
        losses=tuple(run.losses for run in runs),
    )


def whole_seed(random_state: Seed) -> int:
    """Return a seed for the shuffles. None stands for 0, so that every run can be repeated."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(SEEDS))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(SEEDS))
    if random_state is None or (isinstance(random_state, Integral) and random_state >= 0):
        return int(random_state or 0)
    raise ValueError(
        "random_state must be None, a whole number from 0, or a NumPy RandomState or Generator, "
        f"not {random_state!r}."
    )
