"""Two classes: log(1 + e^eta) - y eta, where y is 1 for the class that is modelled."""

import math
from dataclasses import dataclass

import numpy as np

from riata._objective.losses.base import ABSENT_MEAN, Start
from riata._objective.losses.by_row import Loop, RowLoss, loop_over
from riata._runtime.arrays import Floats
from riata._runtime.compiled import elementwise
from riata._runtime.elementary import exp, log1p

SEPARATED_CLASSES = "separate the classes, wholly or in part"
ONE_CLASS = "y has only one class among the rows of positive weight; a fit needs at least two."


@elementwise
def formula(eta: float, y: float, _y: float, _constant: float) -> tuple[float, float, float]:
    """Work from the odds of the less likely class, which cannot overflow or cancel."""
    sign = 2 * y - 1
    margin = sign * eta
    odds = exp(-abs(margin))
    likely = 1 / (1 + odds)
    missed = odds * likely if margin > 0 else likely
    return log1p(odds) + (0.0 if margin > 0 else -margin), sign * missed, odds * likely * likely


_LOOP = loop_over(formula, "logistic")


@dataclass(frozen=True)
class Logistic(RowLoss):
    _name = "logistic"
    _has_classes = True
    _can_reach_zero = False

    @property
    def _separation(self) -> str:
        return SEPARATED_CLASSES

    @property
    def _loop(self) -> Loop:
        return _LOOP

    @property
    def _has_pearson_bound(self) -> bool:
        return True

    def _totals(self, y: Floats, weights: Floats, offsets: Floats | None) -> Floats:
        shift = 0.0 if offsets is None else weights @ offsets[:, 0]
        return np.array([weights @ (1 - y[:, 0]), weights @ y[:, 0], shift])

    def _start(self, totals: Floats) -> Start:
        others, modelled, shift = totals
        present = others > 0 and modelled > 0
        odds = modelled / others if present else ABSENT_MEAN if others else 1 / ABSENT_MEAN
        return Start(np.array([math.log(odds) - shift / (others + modelled)]), np.array([present]))

    def _refusal(self, start: Start) -> str | None:
        return None if start.present.all() else ONE_CLASS

    def _mean(self, linear: Floats) -> Floats:
        odds = np.exp(-np.abs(linear))
        return np.asarray(np.where(linear > 0, 1.0, odds) / (1 + odds))
