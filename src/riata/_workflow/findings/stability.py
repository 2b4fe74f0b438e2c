"""How often each column is chosen, from refits on halves of the folds."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from riata._design import Design
from riata._inference.halves import stand_ins
from riata._model.fitted import Stability, TableModel
from riata._objective import Penalty
from riata._runtime.arrays import Mask
from riata._selection.curve import Curve
from riata._selection.trial import Candidate
from riata._workflow.candidates import Finalist
from riata._workflow.contest import Contest
from riata._workflow.findings.stand_ins import whole_stand_ins
from riata._workflow.fold_data import FoldData
from riata._workflow.options import FitOptions

PAIRS = 10
# Six parts are the fewest that can be halved in that many different ways.
FEWEST_PARTS = 6
# In units of sigma / sqrt(m). Noise pulls on a column of many levels by very nearly 1, so under a
# weaker penalty it is chosen in every half. A single term of noise passes this one time in six.
WEAKEST_FOR_WHOLE_COLUMNS = 1.4


def stability_of(
    model: TableModel,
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
        alpha = _alpha_for_halves(sparsest.curve, noise(sparsest), design, model, penalty)
    # The halves choose among the terms that all the rows proposed.
    settings = replace(candidate.settings, penalty=replace(penalty, by_fold=()))
    candidate = Candidate(settings, np.array([alpha]), candidate.target)
    choices = kept_by_halves(candidate, PAIRS, options.seed)
    slices = model.coding.slices
    kept = np.column_stack([choices[:, terms].any(axis=1) for terms in slices.values()])
    by_name, columns = dict(zip(slices, kept.T, strict=True)), model.coding.by_name
    for pair in model.coding.pairs:  # A column is used wherever its pair is.
        by_name |= {name: by_name[name] | by_name[pair.name] for name in pair.columns}
    if model.solution.whole_columns:
        found = whole_stand_ins(model, design, kept)
    else:
        found = stand_ins(design, choices, {name: slices[name] for name in columns})
    return Stability(
        len(choices),
        {name: float(halves.mean()) for name, halves in by_name.items()},
        tuple((a, b) for a, b, _ in found if a in columns and b in columns),
    )


def _alpha_for_halves(
    curve: Curve, variance: float, design: Design, model: TableModel, penalty: Penalty
) -> float:
    """Return an alpha that keeps noise out of a half, as the one of least error does not.

    The one-standard-error alpha does, but on a flat or uneven curve it keeps real effects out too.
    So it is held to the largest product that noise is likely to have with any of the p terms
    on m rows, sigma sqrt(2 log p / m). Whole columns count as one each, since a group's weight
    keeps its pull to a single term's or less. That pull is from all the classes together.
    """
    varying = design.scales[~design.constant]
    count = len(varying)
    if model.solution.whole_columns:
        count, variance = len(model.coding.slices), variance * len(model.outputs)
    unit = 1.0 if penalty.standardize else varying.max(initial=0.0)
    usual = float(np.sqrt(variance / (design.n_rows / 2)) * unit / penalty.l1_ratio)
    largest = usual * math.sqrt(2 * math.log(max(count, 2)))
    alpha = min(curve.alpha_1se, max(largest, curve.alphas[-1]))
    if model.solution.whole_columns and penalty.standardize:
        return max(alpha, WEAKEST_FOR_WHOLE_COLUMNS * usual)
    return alpha
