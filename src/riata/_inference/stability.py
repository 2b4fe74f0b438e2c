"""Stability selection (Meinshausen and Bühlmann, 2010) by complementary pairs.

Each half of the rows picks the first q columns to enter its lasso path. A column is selected if
enough halves pick it. Shah and Samworth (2013) bound the expected number of false selections by
C q^2 / p, where C falls as the threshold rises. Here q and the threshold are worked back from it.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from riata._arrays.training import HeldArrays
from riata._design import Rows, design_of
from riata._inference.halves import on_halves
from riata._inference.stages import stages_of_loss, stages_of_path
from riata._objective import Penalty
from riata._objective.losses import Loss
from riata._path import Fits
from riata._path.newton import LossProblem
from riata._runtime.arrays import Floats, Mask

PAIRS = 50
# The thresholds to choose among, as counts of halves: from 60% of them to all.
THRESHOLDS = np.arange(2 * PAIRS * 3 // 5, 2 * PAIRS + 1)
# A threshold of 75% finds weak effects best, but no more than q columns can be found. So where it
# allows fewer picks than this, the threshold rises as far as 90% to allow more.
USUAL_THRESHOLD, HIGH_THRESHOLD, ENOUGH_PICKS = 0.75, 0.9, 25
# A half can tell apart only so many columns for each of its rows.
PICKS_PER_ROW = 0.5
FEWEST_ROWS = 8


class Plan(NamedTuple):
    picks: int  # q
    threshold: float
    bound: float  # On the expected number of false selections.


def _bounds(picks: Floats | int, thresholds: Floats | float, p: int) -> Floats:
    """Return the bound for unimodal selection frequencies where it holds, else the general one."""
    share, step = np.asarray(picks) / p, 1 / (2 * PAIRS)
    unimodal = np.where(
        np.asarray(thresholds) <= 3 / 4,
        1 / (2 * (2 * thresholds - 1 - step)),
        4 * (1 - thresholds + step) / (1 + 2 * step),
    )
    holds = (share**2 <= 1 / 3) & (
        thresholds > 1 / 2 + np.minimum(share**2, step + 3 / 4 * share**2)
    )
    return np.asarray(np.where(holds, unimodal, 1 / (2 * thresholds - 1)) * share**2 * p)


def plan_for(n_rows: int, p: int, false_positives: float) -> Plan:
    """Return how many of p columns a half picks, and the lowest threshold that keeps the bound."""
    # Picking most of the columns would make noise as stable as signal, whatever the bound allows.
    most = max(min(int(PICKS_PER_ROW * (n_rows // 2)), int(p / np.sqrt(3))), 1)
    counts = np.arange(1.0, most + 1)
    usual, high = (
        int((_bounds(counts, threshold, p) <= false_positives).sum())
        for threshold in (USUAL_THRESHOLD, HIGH_THRESHOLD)
    )
    picks = max(usual, min(high, ENOUGH_PICKS), 1)
    bounds = _bounds(picks, THRESHOLDS / (2 * PAIRS), p)
    if bounds[-1] > false_positives:  # 1% is added so that the rounded figure is not too low.
        raise ValueError(
            f"With {p} varying columns, the least that false_positives can be is "
            f"{1.01 * bounds[-1]:.3g}, not {false_positives:g}."
        )
    place = int((bounds <= false_positives).argmax())
    return Plan(picks, float(THRESHOLDS[place] / (2 * PAIRS)), float(bounds[place]))


def stable_choices(
    rows: Rows, false_positives: float, rng: np.random.Generator, loss: Loss | None = None
) -> tuple[Mask, Plan, list[Fits]]:
    """Return each half's picks (halves x columns), the plan, and any fits that did not converge."""
    if rows.n_rows < FEWEST_ROWS:
        raise ValueError(
            f"Stability selection needs at least {FEWEST_ROWS} rows to halve, not {rows.n_rows}."
        )
    varying = int(np.count_nonzero(~design_of(rows).constant))
    plan, unconverged = plan_for(rows.n_rows, max(varying, 1), false_positives), list[Fits]()
    choose = partial(_first_to_enter, loss, plan.picks, unconverged)
    choices = on_halves(
        choose, rows, PAIRS, rng, kinds=None if loss is None else loss._kinds(rows.y)
    )
    return choices, plan, unconverged


def _first_to_enter(loss: Loss | None, picks: int, unconverged: list[Fits], half: Rows) -> Mask:
    """Return the first columns on the standardised path. Of a tie, the largest come first."""
    penalty, chosen = Penalty(standardize=True), np.zeros(half.X.shape[1], dtype=bool)
    if loss is None:
        design = design_of(half)
        stages, scales = stages_of_path(design, penalty), design.scales
    else:
        problem = LossProblem(HeldArrays(half), loss)
        stages, scales = stages_of_loss(problem, penalty), problem.walker.sets[0].scales
    for fits in stages:
        if not fits.converged.all():
            unconverged.append(fits)
        # A column enters when it does for any class.
        values = np.abs(fits.values).max(axis=1) if fits.values.ndim > 2 else np.abs(fits.values)
        new = np.flatnonzero(values.any(axis=0) & ~chosen[fits.columns])
        entries, columns = (values[:, new] != 0).argmax(axis=0), fits.columns[new]
        sizes = values[entries, new] * scales[columns]
        chosen[columns[np.lexsort((-sizes, entries))][: picks - chosen.sum()]] = True
        if chosen.sum() == picks:
            break
    return chosen
