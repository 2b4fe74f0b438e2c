"""Class labels: their sorted list, their numbers in it, and their weights."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata._executors import collection_of
from riata._runtime.arrays import Floats

Classes = NDArray[Any]
ClassWeight = Mapping[Any, float] | str | None

MOST_CLASSES = 10_000
# A message names no more classes than this, each in so many characters.
MOST_NAMED, LONGEST_NAME = 5, 60


def flat_labels(y: Any, name: str = "y") -> Classes:
    """Return labels in this process as a flat array, with none missing."""
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} must have one label for each row, not the shape {np.shape(y)}.")
    missing = np.ma.getmaskarray(y).ravel() if np.ma.isMaskedArray(y) else None
    if labels.dtype.kind == "f":
        missing = ~np.isfinite(labels)
    elif labels.dtype.kind == "O":
        missing = np.array([_is_missing(label) for label in labels], dtype=bool)
    if missing is not None and missing.any():
        row = int(missing.argmax())
        raise ValueError(
            f"{name} has {labels[row]} for a label at row {row}. Fill or drop such rows."
        )
    return labels


def _is_missing(label: Any) -> bool:
    """NaN differs from itself, and pandas' NA does not know whether it does."""
    return label is None or not isinstance(same := label == label, bool | np.bool_) or not same


def distinct(y: Any, name: str = "y") -> Classes:
    labels = flat_labels(y, name)
    try:
        return np.unique(
            np.array(list(set(labels)), dtype=object) if labels.dtype.kind == "O" else labels
        )
    except TypeError:
        raise ValueError(f"{name} mixes text and numbers. Give labels of one kind.") from None


def classes_of(y: Any) -> Classes:
    """Return the sorted labels of y, wherever it is."""
    found = collection_of(y).of_blocks(distinct)
    classes: Classes = found[0] if len(found) == 1 else distinct(np.concatenate(found))
    if len(classes) > MOST_CLASSES:
        raise ValueError(f"y has {len(classes):,} classes; the limit is {MOST_CLASSES:,}.")
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {named(classes)}; a fit needs at least two.")
    return classes


def class_numbers(y: Any, classes: Classes) -> Floats:
    """Return each label's place among the classes."""
    labels = flat_labels(y)
    if labels.dtype.kind == "O":
        places = {label: place for place, label in enumerate(classes.tolist())}
        return np.array([places[label] for label in labels], dtype=np.float64)
    if len(classes) == 2:
        return np.asarray(labels == classes[1], dtype=np.float64)
    return np.searchsorted(classes, labels).astype(np.float64)


def named(classes: Classes) -> str:
    short = reprlib.Repr()
    short.maxstring = LONGEST_NAME
    listed = ", ".join(map(short.repr, classes[:MOST_NAMED].tolist()))
    return f"{listed} and more" if len(classes) > MOST_NAMED else listed


def balanced_weights(totals: Floats) -> Floats:
    """Return the factors that give each class an equal share of the same total weight."""
    even = totals.sum() / np.count_nonzero(totals)
    return np.asarray(np.divide(even, totals, out=np.zeros(len(totals)), where=totals > 0))


def given_weights(class_weight: ClassWeight, classes: Classes) -> Floats:
    """Return each class's factor from a mapping. A class that it leaves out gets 1."""
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f"class_weight must be None, 'balanced' or a dictionary; not {class_weight!r}."
        )
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(
            f"class_weight names {unknown[0]!r}, which is not a class. y has {named(classes)}."
        )
    factors = np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
    if not (np.isfinite(factors) & (factors >= 0)).all():
        raise ValueError(f"class_weight must be finite and 0 or more, not {class_weight!r}.")
    return factors
