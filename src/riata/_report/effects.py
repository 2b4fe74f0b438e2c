"""Coefficients turned into what each original column does to the prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riata._model.assessment import Numbers
from riata._model.fitted import TableModel
from riata._report import facts
from riata._report.outcome_words import class_rows
from riata._report.shapes.descriptions import Description, describe_column, describe_pair
from riata._report.shapes.labels import MONTHS
from riata._report.steps import date_step, numeric_step
from riata._runtime.arrays import Floats
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding, UsedCoding
from riata._tables.flexible_terms import Pair
from riata._tables.messages import counted

MISSING_LABEL = "(missing)"
PAIR = "pair"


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

    A curve has no step. It is among the `shapes`, as are a date's weekdays and hours. A pair is
    listed as a column of the kind PAIR, with one shape.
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
    shapes: tuple[Description, ...] = ()

    @property
    def has_only_levels(self) -> bool:
        return not (self.step or self.shapes)

    def leading_levels(self, most: int) -> list[Level]:
        """Return the levels that move the most rows furthest from the reference, highest first."""
        moving = [level for level in self.levels if level.amount != 0]
        moving.sort(key=lambda level: -(level.amount**2) * level.rows)
        return sorted(moving[:most], key=lambda level: -level.amount)


def column_effects(model: TableModel) -> list[ColumnEffect]:
    """Return the effect of every column and pair of the model, the most important first."""
    coefs = np.transpose([output.coefficients for output in model.outputs])
    slices = model.coding.slices
    effects = [_effect(model, coding, coefs[slices[coding.name]]) for coding in model.coding.used]
    effects += [_pair_effect(model, pair) for pair in model.coding.pairs]
    return sorted(effects, key=lambda effect: (not effect.kept, -effect.importance))


def count_of(effects: Sequence[ColumnEffect], adjective: str) -> str:
    """Return such as "3 more columns", or "1 more column and 2 more pairs"."""
    pairs = sum(effect.kind == PAIR for effect in effects)
    counts = {"column": len(effects) - pairs, PAIR: pairs}
    return " and ".join(counted(n, f"{adjective} {noun}") for noun, n in counts.items() if n)


def commonest_first(model: TableModel) -> list[int]:
    """Return the places of the classes. The first is the one against which odds are taken."""
    rows = class_rows(model)
    return sorted(range(len(rows)), key=lambda k: -rows[k])


def _pair_effect(model: TableModel, pair: Pair) -> ColumnEffect:
    importance, shapes = model.importance.get(pair.name, 0.0), (describe_pair(model, pair),)
    return ColumnEffect(pair.name, PAIR, importance, True, None, 0.0, (), None, shapes=shapes)


def _effect(model: TableModel, coding: UsedCoding, coefs: Floats) -> ColumnEffect:
    """`coefs` is the column's terms x the model's outputs."""
    present = coefs[:-1] if coding.missing_rows else coefs
    step, levels, shapes = None, [], []
    match coding:
        case NumericCoding():
            step = None if coding.is_curved else numeric_step(model, coding)
            shapes = describe_column(model, coding)
        case DateCoding():
            step = None if coding.is_curved else date_step(coding)
            shapes = describe_column(model, coding)
            months = present[1 + len(coding.ramps) :][: len(coding.coded_months)]
            levels = _levels([MONTHS[m - 1] for m in coding.months], months, coding.counts)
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
    slope, contrast = 0.0, None
    if step:
        rates = np.array([1, *(1 / (ramp.end - ramp.start) for ramp in coding.ramps)])
        slope, contrast = _summed_up(model, step.size * rates @ coefs[: len(rates)])
    is_paired = any(coding.name in pair.columns for pair in model.coding.pairs)
    if is_paired and not coefs.any():
        step, shapes = None, [Description(0.0, "acts only in a pair")]
    return ColumnEffect(
        coding.name,
        coding.kind,
        model.importance.get(coding.name, 0.0),
        is_paired or bool(coefs.any()),
        step.label if step else None,
        slope,
        tuple(sorted(relative, key=lambda level: (-level.amount, -level.rows))),
        Level(commonest[0], 0.0, commonest[1]) if commonest else None,
        contrast,
        facts.constraint(model, coding.name),
        tuple(shapes),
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
