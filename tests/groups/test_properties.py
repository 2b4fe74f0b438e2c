"""Random awkward problems with groups, each checked against the optimality conditions.

RIATA_CASES sets how many are drawn, and RIATA_SEED the first seed. The default is a quick slice.
RIATA_SEED alone reruns that one case.
"""

import warnings

import numpy as np
import pytest

from tests.groups.random_cases import KINDS, draw_case
from tests.losses.checks import check_verdicts, checked, path_of, seeds
from tests.losses.routes import taking

# A group must be due to enter this far below the top, as a share of it.
BELOW_THE_TOP = 1e-5
LOOSE_TOL = 1e-3


def treat_as_large(monkeypatch):
    """Start from the groups' lengths wherever that is possible, and screen the moments."""
    lengths = "riata._solvers.groups.lengths"
    monkeypatch.setattr(f"{lengths}.rows.FEWEST_ACTIVE", 1)
    monkeypatch.setattr(f"{lengths}.rows.ACTIVE_PER_ROW", 0)
    monkeypatch.setattr(f"{lengths}.gram.FEWEST_ACTIVE", 1)
    monkeypatch.setattr("riata._path.groups.HARD_STEPS", 5)
    monkeypatch.setattr("riata._path.groups.SPARE_COLUMNS", 3)
    monkeypatch.setattr("riata._path.walk.FEW_COLUMNS", 8)


def check_top(problem, path):
    """At the first alpha every thresholded entry is zero, and just below it that is not optimal."""
    fit, has_threshold = problem.fit(path, 0), problem.l1 + problem.norms > 0
    if (problem.l2[~has_threshold] > 0).any():
        return  # A ridge term moves with alpha, so there is no one null fit to start from.
    assert not fit.theta[:, has_threshold].any(), "a group is in at the top"
    at = problem.formula.at(problem.eta(fit.theta))
    rounding = problem.rounding(fit, at)
    if (abs(at.residuals.T @ problem.Z) * BELOW_THE_TOP > rounding)[:, has_threshold].any():
        descents = problem.descents(fit.alpha * (1 - BELOW_THE_TOP), fit.theta, at.residuals)
        assert descents[:, has_threshold].any(), "no group is about to enter at the top"


def check_rough_gaps(case, problem, exact):
    """A fit that stops early is far enough from the optimum to put its gap to the test."""
    case = case._replace(options=case.options | {"loss": exact.loss})  # With the same delta.
    with taking(case.route), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rough = path_of(case, alphas=exact.alphas, tol=LOOSE_TOL)
    for row in np.flatnonzero(rough.converged):
        fit, best = problem.fit(rough, row), problem.fit(exact, row)
        excess = problem.objective(fit.alpha, fit.theta) - problem.objective(fit.alpha, best.theta)
        gap = rough.gaps[row]
        assert excess <= gap + problem.value_rounding(fit), (
            f"rough gap {gap:.3g} but excess {excess:.3g} at alpha {row}"
        )


@pytest.mark.parametrize("seed", seeds(190), ids=lambda seed: f"{KINDS[seed % len(KINDS)]}-{seed}")
def test_every_answer_is_optimal_or_comes_with_a_true_warning(seed, monkeypatch):
    if seed // len(KINDS) % 2:
        treat_as_large(monkeypatch)
    case = draw_case(seed)
    problem, path, warning = checked(case)
    check_verdicts(problem, path, warning)
    if case.shares_of_top is None and path.converged[0]:
        check_top(problem, path)
    if seed % 3 == 0:
        check_rough_gaps(case, problem, path)


def test_steps_along_near_copies_do_not_run_away():
    _, path, warning = checked(draw_case(6510))
    assert "near-copies" in warning
    assert path.gaps.max() < 1


def test_huber_may_have_no_curvature_where_it_starts_from_the_lengths(monkeypatch):
    treat_as_large(monkeypatch)
    assert checked(draw_case(1164))[1].converged.all()
