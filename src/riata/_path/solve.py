"""One fit, or a whole path, by whichever family of methods applies."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from riata._design import Design, MomentDesign
from riata._objective import Terms, checked_alphas
from riata._path.descent import solve_by_descent
from riata._path.fits import Fits
from riata._path.groups import GroupProblem
from riata._path.quadratic import solve_quadratic
from riata._path.settings import Settings
from riata._path.walk import walk
from riata._runtime.arrays import Floats
from riata._runtime.threads import parallel_map
from riata._solvers.descent.run import Warm


def solve_path(
    design: Design, settings: Settings, alphas: Floats, target: int = 0, warm: Floats | None = None
) -> Fits:
    """Fit one target at each of the falling `alphas`, optionally from the coefficients `warm`.

    If the penalty joins the targets, all of them are fitted, and `warm` is targets x columns.
    """
    if settings.penalty.groups.joins_outputs or not settings.penalty.is_separable:
        return _with_groups(design, settings, alphas, target, warm)
    if settings.descends:
        start = None if warm is None else Warm(warm)
        return solve_by_descent(design, settings, alphas, target, start)
    terms, targets = settings.penalty.terms(design, target), np.full(len(alphas), target)
    if _is_direct(settings, terms, alphas[0]):
        return solve_quadratic(design, settings, alphas, targets)
    if alphas[-1] == 0 and _is_direct(settings, terms, 0.0):  # The path ends in least squares.
        parts = alphas[alphas > 0], alphas[alphas == 0]
        return Fits.stacked([solve_path(design, settings, part, target, warm) for part in parts])
    beta = None if warm is None else design.standard(warm, target)
    return Fits.of(
        design, settings, alphas, targets, *walk(design, terms, target, alphas, settings, beta)
    )


def _with_groups(
    design: Design, settings: Settings, alphas: Floats, target: int, warm: Floats | None
) -> Fits:
    penalty = settings.penalty
    if alphas[0] > 0 and alphas[-1] == 0:
        parts = alphas[alphas > 0], alphas[alphas == 0]
        return Fits.stacked([_with_groups(design, settings, part, target, warm) for part in parts])
    problem = GroupProblem(design, penalty, target)
    if penalty.is_separable or alphas[0] == 0 or not problem.terms.movable.any():
        # Then each target is a problem of its own.
        own = replace(settings, penalty=penalty.taken_apart(design.n_columns))
        fits = [solve_path(design, own, alphas, each) for each in problem.targets.tolist()]
    else:
        fits = problem.solve(settings, alphas, warm)
    return Fits.side_by_side(fits, design) if penalty.groups.joins_outputs else fits[0]


def solve_once(
    design: Design,
    settings: Settings,
    alpha: ArrayLike,
    warm: Floats | None = None,
    warm_intercepts: Floats | None = None,
) -> Fits:
    """Fit every target, at one alpha or at one each. `warm` is targets x columns.

    Only a textbook descent has to be told `warm_intercepts`; the others take the best intercept.
    """
    alphas, targets = checked_alphas(alpha), np.arange(design.n_targets)
    if settings.penalty.groups.joins_outputs:
        if len(alphas) > 1:
            raise ValueError("alpha must be one number, since the targets share their penalty.")
        return solve_path(design, settings, alphas, warm=warm)
    if len(alphas) not in (1, len(targets)):
        raise ValueError(f"alpha has {len(alphas)} values, but y has {len(targets)} targets.")
    alphas = np.resize(alphas, len(targets))

    def descend(target: int) -> Fits:
        intercept = None if warm_intercepts is None else float(warm_intercepts[target])
        start = None if warm is None else Warm(warm[target], intercept)
        return solve_by_descent(design, settings, alphas[target : target + 1], target, start)

    if settings.descends:  # One target after another, so that logs and callbacks come in order.
        return Fits.stacked([descend(target) for target in range(len(targets))])
    # Several targets can share one factorisation. For one, `solve_path` makes this choice.
    can_share = len(targets) > 1 and settings.penalty.is_separable
    if can_share and _is_direct(settings, settings.penalty.terms(design), alphas.max()):
        return solve_quadratic(design, settings, alphas, targets)

    def solve(target: int) -> Fits:
        start = None if warm is None else warm[target]
        return solve_path(design, settings, alphas[target : target + 1], target, start)

    # Other designs use the threads within each target, and share what they learn between targets.
    each = parallel_map if isinstance(design, MomentDesign) else map
    return Fits.stacked(list(each(solve, range(len(targets)))))


def _is_direct(settings: Settings, terms: Terms, alpha: float) -> bool:
    """Tell whether the normal equations are to be used at this alpha."""
    if terms.is_quadratic(alpha):
        return settings.solver in ("auto", "normal") or not (alpha and terms.l2.any())
    if settings.solver == "normal":
        raise ValueError(
            "solver='normal' solves only ridge with no bounds. With an L1 penalty or bounds use "
            "auto, active-set, cd, gd, subgradient, minibatch or sgd."
        )
    return False
