"""The report's tables for many classes: how each was predicted, and what each column does to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riata._model.assessment import Numbers
from riata._model.fitted import TableModel
from riata._report.diagnostic_tables import precision, recall
from riata._report.effects import ColumnEffect, commonest_first

# A table has a column for each class only up to this many.
MOST_CLASSES = 12
MOST_CHANGES = 40
MOST_LEVELS = 3
# An odds ratio of 20, or of 1 / 20, has the deepest colour.
DEEPEST_LOG_RATIO = 3.0


@dataclass(frozen=True)
class ClassRecord:
    """How one class was predicted. `mistaken_for` is its commonest wrong label, if it has any."""

    label: str
    weight: float
    predicted: Numbers
    recall: str
    precision: str
    mistaken_for: str | None


@dataclass(frozen=True)
class Change:
    """A step or a level of a column, and its log odds ratio for each of the heat map's classes."""

    column: str
    label: str
    amounts: Numbers


@dataclass(frozen=True)
class HeatMap:
    """The odds ratios of the commonest `classes`, each against `reference`."""

    reference: str
    classes: list[str]
    changes: list[Change]
    further_classes: int
    further_changes: int


def class_records(classes: Sequence[str], confusion: Sequence[Numbers]) -> list[ClassRecord]:
    records = []
    for k, (label, row) in enumerate(zip(classes, confusion, strict=True)):
        wrong = np.array(row)
        wrong[k] = 0
        mistaken_for = classes[int(wrong.argmax())] if wrong.any() else None
        shares = recall(confusion, k), precision(confusion, k)
        records.append(ClassRecord(label, sum(row), row, *shares, mistaken_for))
    return records


def heat_map(model: TableModel, effects: Sequence[ColumnEffect]) -> HeatMap | None:
    """Return the leading changes of the leading columns, if each class has its own effects."""
    reference, *others = commonest_first(model) or [0]
    shown = sorted(others[:MOST_CLASSES])
    changes = []
    for effect in effects:
        against = f" vs {effect.reference.label}" if effect.reference else ""
        contrasts = [(f"per {effect.step}", effect.contrast)]
        contrasts += [(v.label + against, v.contrast) for v in effect.leading_levels(MOST_LEVELS)]
        changes += [
            Change(effect.name, label, tuple(contrast.by_class[k] for k in shown))
            for label, contrast in contrasts
            if contrast
        ]
    if not changes:
        return None
    classes = model.target.classes
    return HeatMap(
        classes[reference],
        [classes[k] for k in shown],
        changes[:MOST_CHANGES],
        len(others) - len(shown),
        max(len(changes) - MOST_CHANGES, 0),
    )


def depth(amount: float) -> float:
    """Return how deep a colour a log odds ratio gets, from 0 to 1."""
    return round(min(abs(amount) / DEEPEST_LOG_RATIO, 1.0), 2)
