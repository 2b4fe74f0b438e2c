"""What every random case must satisfy: optimal answers, honest gaps and true warnings."""

import os
import warnings

import numpy as np

import riata
from tests.losses.formulas import Squared
from tests.losses.oracle import Problem
from tests.losses.routes import taking
from tests.losses.separation import separation_of

TOL = 1e-8
# The warning also covers columns that "all but" separate, so that some odds or rates differ by 1e8.
ALL_BUT_SEPARATED = np.log(1e8)


def seeds(usual_count):
    """RIATA_CASES sets how many, and RIATA_SEED the first. RIATA_SEED alone is that one case."""
    first = int(os.environ.get("RIATA_SEED", "0"))
    count = os.environ.get("RIATA_CASES", 1 if "RIATA_SEED" in os.environ else usual_count)
    return range(first, first + int(count))


def path_of(case, **settings):
    if not case.as_moments:
        return riata.fit_path(case.X, case.y, **settings, **case.options)
    options = dict(case.options)
    moments = riata.Moments.of(case.X, case.y, options.pop("sample_weight", None))
    return riata.fit_path(moments, **settings, **options)


def fitted(case):
    """Return the path, and the warnings that came with it."""
    with taking(case.route), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        grid = case.grid
        if case.shares_of_top is not None:
            top = path_of(case, alphas=1).alphas[0]
            assert {each.category.__name__ for each in caught} <= {"ConvergenceWarning"}
            caught.clear()
            grid = {"alphas": top * np.array(case.shares_of_top)}
        return path_of(case, **grid), caught


def check_answers(problem, path):
    claimed = np.flatnonzero(path.converged)
    fits = {row: problem.fit(path, row) for row in claimed}
    for row, fit in fits.items():
        violation = problem.violation(fit)
        assert violation <= 1, f"conditions missed {violation:.3g} times over, at alpha {row}"
    for row in {*claimed[-1:], *claimed[len(claimed) // 2 :][:1]}:
        fit = fits[row]
        rivals = [problem.objective(fit.alpha, other.theta) for other in fits.values()]
        best = min(problem.improved(fit.alpha, fit.theta), *rivals)
        excess = problem.objective(fit.alpha, fit.theta) - best
        gap, rounding = path.gaps[row], problem.value_rounding(fit)
        null = min(problem.without_columns(other) for other in fits.values())
        assert excess <= TOL * null + rounding, f"beyond tol at alpha {row}"
        # Huber's gap also has each gradient's rounding times its coefficient, whatever delta is.
        in_gradients = fit.blur * abs(fit.theta).sum() if hasattr(problem.formula, "delta") else 0
        assert gap <= TOL * null + rounding + in_gradients, f"gap beyond tol at alpha {row}"
        assert excess <= gap + rounding, f"gap {gap:.3g} but excess {excess:.3g} at alpha {row}"


def is_well_posed(problem, fit):
    """A penalty that is lost in rounding cannot stand in for rows that fix the optimum."""
    null = problem.without_columns(fit)
    size = np.sqrt(null) if isinstance(problem.formula, Squared) else 1.0  # Of a coefficient.
    strengths = fit.alpha * size * (problem.l1 + problem.norms + size * problem.l2)
    is_faint = strengths[strengths > 0].min(initial=np.inf) < TOL * null
    separation = separation_of(problem, 0 if is_faint else fit.alpha)
    return not (separation.is_possible or separation.has_near_copies)


def check_verdicts(problem, path, message):
    is_named, is_possible = "separation" in message, False
    for rows in (path.alphas > 0, path.alphas == 0):
        if not rows.any():
            continue
        separation = separation_of(problem, path.alphas[rows][0])
        is_possible |= separation.is_possible
        if separation.is_certain:
            assert not path.converged[rows].any(), "separated, but marked converged"
            assert is_named, f"separated, but the warning is: {message}"
        elif not (path.converged[rows].all() or is_named):
            is_due = is_well_posed(
                problem, problem.fit(path, np.flatnonzero(rows & ~path.converged)[0])
            )
            assert not is_due, f"well posed, but: {message}"
    if is_named and not is_possible:
        spread = np.ptp(problem.eta(problem.fit(path, -1).theta))
        assert spread > ALL_BUT_SEPARATED, "not separated, but the warning says so"


def checked(case):
    """Fit a case and check its answers. Return the oracle, the path and its warning, if any."""
    path, caught = fitted(case)
    expected = [] if path.converged.all() else ["ConvergenceWarning"]
    assert [each.category.__name__ for each in caught] == expected, [
        str(each.message) for each in caught
    ]
    assert np.isfinite(path.coefs).all()
    assert np.isfinite(path.intercepts).all()
    assert (path.gaps >= 0).all()
    problem = Problem(case.X, case.y, **{**case.options, "loss": path.loss})
    check_answers(problem, path)
    return problem, path, str(caught[0].message) if caught else ""
