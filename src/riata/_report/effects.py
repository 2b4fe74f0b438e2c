"""Coefficients turned into what each original column does to the prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riata._model.assessment import Numbers
from riata._model.fitted import TableModel
from riata._report import facts
from riata._report.outcome_words import class_rows
from riata._report.steps import date_step, numeric_step
from riata._runtime.arrays import Floats
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding, UsedCoding

MISSING_LABEL = "(missing)"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class Contrast:
    """What a change does to many classes: the one that gains most, and the one that loses most.

    Only differences between the classes' linear values mean anything. So `by_class` is what the
    change adds to the log odds of each class against the commonest.
    """

    gains: str
    loses: str
    by_class: Numbers


@dataclass(frozen=True)
class Level:
    """A level, a month or a gap, and what it adds on the fitted scale against the reference."""

    label: str
    amount: float
    rows: int
    contrast: Contrast | None = None


@dataclass(frozen=True)
class ColumnEffect:
    """What one column does, with the others held fixed. Amounts are on the fitted scale.

    A rise of one `step` adds `slope`; a category has no step. `levels`, highest first, are measured
    against `reference`, the commonest of them. The one level of a numeric column is its gaps,
    measured against its mean. Of many classes, an amount other than 0 is the log odds ratio between
    the two that its `contrast` names. `constraint` is "forced", "increasing" or the like.
    """

    name: str
    kind: str
    importance: float
    kept: bool
    step: str | None
    slope: float
    levels: tuple[Level, ...]
    reference: Level | None
    contrast: Contrast | None = None
    constraint: str = ""

    def leading_levels(self, most: int) -> list[Level]:
        """Return the levels that move the most rows furthest from the reference, highest first."""
        moving = [level for level in self.levels if level.amount != 0]
        moving.sort(key=lambda level: -(level.amount**2) * level.rows)
        return sorted(moving[:most], key=lambda level: -level.amount)


def column_effects(model: TableModel) -> list[ColumnEffect]:
    """Return the effect of every column that the model reads, the most important first."""
    coefs = np.transpose([output.coefficients for output in model.outputs])
    slices = model.coding.slices
    effects = [_effect(model, coding, coefs[slices[coding.name]]) for coding in model.coding.used]
    return sorted(effects, key=lambda effect: (not effect.kept, -effect.importance))


def commonest_first(model: TableModel) -> list[int]:
    """Return the places of the classes. The first is the one against which odds are taken."""
    rows = class_rows(model)
    return sorted(range(len(rows)), key=lambda k: -rows[k])


def _effect(model: TableModel, coding: UsedCoding, coefs: Floats) -> ColumnEffect:
    """`coefs` is the column's terms x the model's outputs."""
    present = coefs[:-1] if coding.missing_rows else coefs
    step, levels = None, []
    match coding:
        case NumericCoding():
            step = numeric_step(model, coding)
        case DateCoding():
            step = date_step(coding)
            levels = _levels([MONTHS[m - 1] for m in coding.months], present[1:], coding.counts)
        case CategoricalCoding():
            levels = _levels(coding.levels, present, coding.counts)
    commonest = max(levels, key=lambda level: level[1], default=None)
    base = commonest[2] if commonest else 0.0
    if coding.missing_rows:
        levels.append((MISSING_LABEL, coding.missing_rows, coefs[-1]))
    relative = []
    for label, rows, amounts in levels:
        amount, contrast = _summed_up(model, amounts - base)
        relative.append(Level(label, amount, rows, contrast))
    slope, contrast = _summed_up(model, step.size * coefs[0]) if step else (0.0, None)
    return ColumnEffect(
        coding.name,
        coding.kind,
        model.importance.get(coding.name, 0.0),
        bool(coefs.any()),
        step.label if step else None,
        slope,
        tuple(sorted(relative, key=lambda level: (-level.amount, -level.rows))),
        Level(commonest[0], 0.0, commonest[1]) if commonest else None,
        contrast,
        facts.constraint(model, coding.name),
    )


def _levels(
    labels: Sequence[str], coefs: Floats, counts: Sequence[int]
) -> list[tuple[str, int, Floats]]:
    """Return each level with its rows and its dummy's coefficients. The first may lack a dummy."""
    amounts = np.pad(coefs, [(len(labels) - len(coefs), 0), (0, 0)])
    return list(zip(labels, counts, amounts, strict=True))


def _summed_up(model: TableModel, amounts: Floats) -> tuple[float, Contrast | None]:
    """Return one amount for a change that adds `amounts` to the model's outputs."""
    if len(amounts) == 1:
        return float(amounts[0]), None
    if not np.ptp(amounts):
        return 0.0, None
    # The lasso ties many classes at 0, and the commonest of them is named.
    order = commonest_first(model)
    gains, loses = order[amounts[order].argmax()], order[amounts[order].argmin()]
    by_class = tuple((amounts - amounts[order[0]]).tolist())
    classes = model.target.classes
    return float(np.ptp(amounts)), Contrast(classes[gains], classes[loses], by_class)
