"""How often each column is chosen, from refits on halves of the folds."""

from collections.abc import Callable

import numpy as np

from riata._design import Design
from riata._inference.halves import stand_ins
from riata._model.fitted import Stability
from riata._objective import Penalty
from riata._runtime.arrays import Mask
from riata._selection.curve import Curve
from riata._selection.trial import Candidate
from riata._tables.codings import TableCoding
from riata._workflow.candidates import Finalist
from riata._workflow.contest import Contest
from riata._workflow.fold_data import FoldData
from riata._workflow.options import FitOptions

PAIRS = 10
# Six parts are the fewest that can be halved in that many different ways.
FEWEST_PARTS = 6


def stability_of(
    coding: TableCoding,
    data: FoldData,
    design: Design,
    contest: Contest,
    options: FitOptions,
    kept_by_halves: Callable[[Candidate, int, int], Mask],
    noise: Callable[[Finalist], float],
) -> Stability | None:
    """Return the frequencies under the sparsest penalty tried on the winner's scale.

    `kept_by_halves` is as `FoldData`'s, and `noise` gives the variance of a finalist's residuals.
    """
    target = contest.finalists[contest.winner].entry.target
    sparsest = next(each for each in contest.finalists if each.entry.target == target)
    candidate = sparsest.entry.candidate
    penalty = candidate.settings.penalty
    # Ridge keeps every column, and adaptive factors have already seen both halves.
    if not penalty.l1_ratio or options.adaptive:
        return None
    if np.count_nonzero(data.part_weights) < FEWEST_PARTS:
        return None
    alpha = sparsest.alpha
    if sparsest.curve:
        alpha = _alpha_for_halves(sparsest.curve, noise(sparsest), design, penalty)
    candidate = candidate._replace(alphas=np.array([alpha]))
    choices = kept_by_halves(candidate, PAIRS, options.seed)
    return Stability(
        len(choices),
        {name: float(choices[:, at].any(axis=1).mean()) for name, at in coding.slices.items()},
        tuple((pair.first, pair.second) for pair in stand_ins(design, choices, coding.slices)),
    )


def _alpha_for_halves(curve: Curve, variance: float, design: Design, penalty: Penalty) -> float:
    """Return an alpha that keeps noise out of a half, as the one of least error does not.

    The one-standard-error alpha does, but on a flat or uneven curve it keeps real effects out too.
    So it is held to the largest product that noise is likely to have with any of the p columns
    on m rows, sigma sqrt(2 log p / m).
    """
    varying = design.scales[~design.constant]
    noise = np.sqrt(variance * 2 * np.log(max(len(varying), 2)) / (design.n_rows / 2))
    unit = 1.0 if penalty.standardize else varying.max(initial=0.0)
    return min(curve.alpha_1se, max(float(noise * unit / penalty.l1_ratio), curve.alphas[-1]))
