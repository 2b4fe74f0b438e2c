"""One run of a descent solver: start it, watch it, and stop it."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from riata._runtime.arrays import Floats
from riata._runtime.progress import Progress
from riata._runtime.threads import serial_blas, stop_if_cancelled
from riata._solvers.descent import gradient, stochastic, subgradient
from riata._solvers.descent.certificate import Certificate, certify
from riata._solvers.descent.divergence import Guard
from riata._solvers.descent.logistic import LogisticProblem
from riata._solvers.descent.newton_step import MOST_COLUMNS
from riata._solvers.descent.options import Descent, Epoch
from riata._solvers.descent.problem import Point, Problem
from riata._solvers.descent.separation import SEPARATED, is_separated
from riata._solvers.descent.stopping import FIRST_STALL, Stopping


class Warm(NamedTuple):
    """An earlier fit to carry on from, in the caller's units."""

    coefs: Floats
    intercept: float | None = None


class DescentFit(NamedTuple):
    coefs: Floats
    intercept: float
    certificate: Certificate
    losses: Floats  # P after each epoch.
    likely_cause: str  # If it has not converged.


def descend(
    problem: Problem, solver: Descent, stopping: Stopping, seed: int, warm: Warm | None
) -> DescentFit:
    """Take epochs until `stopping` or the callback ends the run."""
    rng, losses, called_off = np.random.default_rng(seed), [], False
    terminal = sys.stderr if sys.stderr and sys.stderr.isatty() and not solver.verbose else None
    total = stopping.limit if solver.epochs else None
    with (
        serial_blas(),
        np.errstate(over="ignore", invalid="ignore"),  # An overflow is a divergence, found below.
        Progress(terminal).stage(solver._name, total, "epochs") as tick,
    ):
        start = _first_point(problem, solver, rng, warm)
        points, guard = _begun(problem, solver, start, stopping.limit, rng)
        for epoch, point in enumerate(points, 1):
            stop_if_cancelled()
            tick(1)
            losses.append(point.objective)
            if guard:
                guard.check(point, epoch)
            is_logged = bool(solver.verbose) and epoch % solver.verbose == 0
            is_judged, is_last = stopping.wants_gap(epoch), epoch == stopping.limit
            if not (is_logged or is_judged or is_last or solver.callback is not None):
                continue
            certificate = certify(problem, point)
            if is_logged:
                line = f"epoch {epoch}: P = {point.objective:.9g}, gap = {certificate.gap:.3g}"
                print(line, file=sys.stderr)
            if solver.callback is not None:
                coefs, intercept = problem.split(point.w)
                seen = Epoch(epoch, losses[-1], certificate.gap, coefs, intercept, problem.target)
                answer = solver.callback(seen)
                called_off = isinstance(answer, bool | np.bool_) and bool(answer)
            is_over = is_judged and stopping.is_over(epoch, point.objective, certificate)
            if called_off or is_last or is_over:
                break
            if is_judged and epoch >= FIRST_STALL and _why_hopeless(problem, point, certificate):
                break
        if guard:
            guard.check_end(point, epoch)
        cause = stopping.likely_cause(epoch, bool(problem.l1.any()))
        if guard and not (problem.is_quadratic or solver._by_rows or solver._jumps):
            cause = guard.swinging(losses) or cause
        if called_off:
            cause = f"The callback stopped it at epoch {epoch:,}."
        cause = _why_hopeless(problem, point, certificate) or cause
    return DescentFit(*problem.split(point.w), certificate, np.array(losses), cause)


def _why_hopeless(problem: Problem, point: Point, certificate: Certificate) -> str | None:
    """Return why no number of epochs would converge, if that is so."""
    if certificate.proves_optimum or not isinstance(problem, LogisticProblem):
        return None
    if is_separated(problem, point):
        return SEPARATED
    if np.count_nonzero(problem.unbounded(point)) > MOST_COLUMNS:
        return f"Descent cannot prove a fit of over {MOST_COLUMNS:,} unpenalised columns optimal."
    return None


def _begun(
    problem: Problem, solver: Descent, start: Point, most_epochs: int, rng: np.random.Generator
) -> tuple[Iterator[Point], Guard | None]:
    """Return the solver's run of epochs, with a guard if the rate is the caller's."""
    size = solver._rows_per_step(len(problem.y))
    whole = subgradient if solver._jumps else gradient  # The method, if it takes all rows at once.
    if solver.learning_rate == "auto":
        if solver._by_rows:
            return stochastic.automatic(problem, start, size, rng), None
        return whole.automatic(problem, start), None
    rate, decay = float(solver.learning_rate), float(solver.decay)
    rates = (rate / (1 + decay * epoch) for epoch in range(most_epochs))
    guard = Guard(problem, start, rate, size, solver._jumps)
    if solver._by_rows:
        return stochastic.textbook(problem, start, rates, size, rng), guard
    return whole.textbook(problem, start, rates), guard


def _first_point(
    problem: Problem, solver: Descent, rng: np.random.Generator, warm: Warm | None
) -> Point:
    coefs, intercept = warm or Warm(_first_coefs(problem, solver, rng))
    is_auto = solver.learning_rate == "auto"
    if is_auto and not problem.y.any():  # Zero is the answer, and descent would only approach it.
        coefs = np.zeros_like(coefs)
    point = problem.at(problem.joined(coefs, None if is_auto else intercept))
    if not np.isfinite(point.objective):
        raise ValueError("The objective overflows at the start. Give smaller first coefficients.")
    return problem.with_best_intercept(point) if is_auto else point


def _first_coefs(problem: Problem, solver: Descent, rng: np.random.Generator) -> Floats:
    p, t = problem.design.n_columns, problem.design.n_targets
    if solver.start == "zeros":
        return np.zeros(p)
    if solver.start == "random":  # Standard normal, on the columns that the method steps on.
        size = problem.y_scale / np.sqrt(p) if solver.learning_rate == "auto" else 1.0
        return np.asarray(size * rng.standard_normal(p) * np.sqrt(problem.metric[:-1]))
    given = np.array(solver.start, dtype=np.float64)
    if given.shape not in ((p,), (t, p)):
        raise ValueError(
            f"start needs one coefficient for each of the {p} columns of X, or a row of them for "
            f"each target, but has shape {given.shape}."
        )
    return np.array(np.broadcast_to(given, (t, p))[problem.target])
