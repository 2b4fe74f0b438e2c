"""A path that ends once its fits use too many columns."""

from collections.abc import Callable, Sequence

import numpy as np

from riata._design import Design
from riata._path.blocks import next_block
from riata._path.fits import Fits
from riata._path.newton import LossProblem
from riata._path.settings import Settings
from riata._path.solve import solve_path
from riata._runtime.arrays import Floats
from riata._solvers.descent.run import Warm

# So many alphas at most are solved at a time, and so may be solved in vain.
LONGEST_RUN = 10

# From the next alphas and each problem's last fit, if it has one yet: each problem's next fits.
SolveOn = Callable[[Floats, Sequence[Fits]], list[Fits]]


def walk_until(solve_on: SolveOn, alphas: Floats, most: int | None) -> list[Fits]:
    """Return each problem's fits, down to the last alpha before one has over `most` columns."""
    if most is None:
        return solve_on(alphas, [])
    runs: list[list[Fits]] = []
    while len(alphas):
        block = next_block(alphas, LONGEST_RUN)
        run = solve_on(block, [fits.row(-1) for fits in runs[-1]] if runs else [])
        counts = np.max([fits.n_used for fits in run], axis=0)
        if not runs and counts[0] > most:
            raise ValueError(
                f"At the largest alpha, {block[0]:.4g}, the fit already uses {counts[0]:,} "
                f"columns, and max_features is {most:,}. Unpenalised columns count, and ridge "
                "keeps them all."
            )
        if (counts > most).any():
            runs.append([fits.select(slice(int((counts > most).argmax()))) for fits in run])
            break
        runs.append(run)
        alphas = alphas[len(block) :]
    return [Fits.stacked(parts) for parts in zip(*runs, strict=True)]


def squared_on(
    design: Design, targets: range, settings: Settings, alphas: Floats, last: Sequence[Fits]
) -> list[Fits]:
    return [
        solve_path(design, settings, alphas, target, last[target].coefs[0] if last else None)
        for target in targets
    ]


def loss_on(
    problem: LossProblem, settings: Settings, alphas: Floats, last: Sequence[Fits]
) -> list[Fits]:
    if not last:
        return problem.solve(settings, alphas)
    if settings.descends or alphas[0] == 0:
        return problem.solve(settings, alphas, Warm(last[0].coefs[0], last[0].intercepts[0]))
    return problem.solve_on(settings, alphas, last)
