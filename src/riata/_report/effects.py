"""Coefficients turned into what each original column does to the prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

from riata._model.fitted import TableModel
from riata._report.steps import date_step, numeric_step
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding, UsedCoding

MISSING_LABEL = "(missing)"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class Level:
    """A level, a month or a gap, and what it adds on the fitted scale against the reference."""

    label: str
    amount: float
    rows: int


@dataclass(frozen=True)
class ColumnEffect:
    """What one column does, with the others held fixed. Amounts are on the fitted scale.

    A rise of one `step` adds `slope`; a category has no step. `levels`, highest first, are measured
    against `reference`, the commonest of them. The one level of a numeric column is its gaps,
    measured against its mean.
    """

    name: str
    kind: str
    importance: float
    kept: bool
    step: str | None
    slope: float
    levels: tuple[Level, ...]
    reference: Level | None

    def leading_levels(self, most: int) -> list[Level]:
        """Return the levels that move the most rows furthest from the reference, highest first."""
        moving = [level for level in self.levels if level.amount != 0]
        moving.sort(key=lambda level: -(level.amount**2) * level.rows)
        return sorted(moving[:most], key=lambda level: -level.amount)


def column_effects(model: TableModel) -> list[ColumnEffect]:
    """Return the effect of every column that the model reads, the most important first."""
    effects = [_effect(model, coding) for coding in model.coding.used]
    return sorted(effects, key=lambda effect: (not effect.kept, -effect.importance))


def _effect(model: TableModel, coding: UsedCoding) -> ColumnEffect:
    terms = model.coding.slices[coding.name]
    coefs = list(model.solution.coefficients[terms])
    kept = any(coefs)
    gaps = [Level(MISSING_LABEL, coefs.pop(), coding.missing_rows)] if coding.missing_rows else []
    step, levels = None, []
    match coding:
        case NumericCoding():
            step = numeric_step(model, coding)
        case DateCoding():
            step = date_step(coding)
            levels = _levels([MONTHS[m - 1] for m in coding.months], coefs[1:], coding.counts)
        case CategoricalCoding():
            levels = _levels(coding.levels, coefs, coding.counts)
    commonest = max(levels, key=lambda level: level.rows, default=None)
    base = commonest.amount if commonest else 0.0
    relative = [Level(level.label, level.amount - base, level.rows) for level in levels + gaps]
    return ColumnEffect(
        coding.name,
        coding.kind,
        model.importance.get(coding.name, 0.0),
        kept,
        step.label if step else None,
        step.size * coefs[0] if step else 0.0,
        tuple(sorted(relative, key=lambda level: (-level.amount, -level.rows))),
        Level(commonest.label, 0.0, commonest.rows) if commonest else None,
    )


def _levels(labels: Sequence[str], coefs: list[float], counts: Sequence[int]) -> list[Level]:
    """Pair levels with their dummies' coefficients. Only the first level can lack a dummy."""
    amounts = [0.0] * (len(labels) - len(coefs)) + coefs
    return [Level(*level) for level in zip(labels, amounts, counts, strict=True)]
