"""A caller's data as a loss reads it: classes as numbers, with offsets and strata beside y."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from riata._arrays.classes import (
    Classes,
    ClassWeight,
    balanced_weights,
    class_numbers,
    classes_of,
    distinct,
    flat_labels,
    given_weights,
    named,
)
from riata._arrays.frames import without_frame
from riata._arrays.training import MISSING_Y, Arrays, HeldArrays, arrays_of
from riata._design import Rows
from riata._design.rows import checked_offsets
from riata._executors import collection_of
from riata._objective.losses import Cox, Logistic, Loss, Multinomial, Tweedie
from riata._objective.losses.base import refuse_rows
from riata._runtime.arrays import Floats
from riata._runtime.errors import warn


class Sample(NamedTuple):
    data: Arrays
    for_scoring: Arrays  # The same without the classes' weights.
    loss: Loss
    classes: Classes | None = None
    strata: Classes | None = None  # Their sorted labels.
    has_offset: bool = False


def sample_of(
    X: Any,
    y: Any,
    loss: Loss,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    class_weight: ClassWeight = None,
) -> Sample:
    """Check the data against the loss. Rows that are not in this process are checked as read."""
    if y is None:
        raise ValueError(MISSING_Y)
    refuse_strata(strata, loss)
    if not (loss._sums_over_rows or collection_of(X).is_here):
        raise ValueError(
            f"The {loss._name} loss compares each row with all the others, so it needs its rows in "
            "memory. Call .compute() on X and y first."
        )
    if collection_of(X).is_here:
        y = collection_of(y).fetched()
    classes, reader = None, Reader(loss)
    if loss._has_classes:
        classes = classes_of(y)
        reader = Reader(loss := _for_classes(loss, classes), classes)
        if collection_of(y).is_here:
            y, reader = class_numbers(y, classes), Reader(loss)
    data = plain = arrays_of(X, loss._numbers(y), sample_weight, offset, reader)
    if class_weight is not None and classes is not None:
        if isinstance(class_weight, str) and class_weight == "balanced":
            factors = balanced_weights(data.merge(partial(class_totals, classes)))
        else:
            factors = given_weights(class_weight, classes)
        data = arrays_of(X, y, sample_weight, offset, replace(reader, class_weights=factors))
    labels = None
    if data.rows is not None:
        data.rows.refuse_if_empty()
        loss = loss._for_weights(data.rows.kept_weights)
        if strata is not None:
            labels = distinct(strata := checked_strata(strata, data.shape[0]), "strata")
            numbers = class_numbers(strata, labels)
            data = plain = HeldArrays(
                replace(data.rows, y=np.column_stack([data.rows.y[:, :3], numbers]))
            )
        if offset is not None and (count := np.isneginf(np.asarray(offset, dtype=float)).sum()):
            warn(f"Rows with no exposure and a y of 0 carry nothing. Dropped: {count:,}.")
    return Sample(data, plain, loss, classes, labels, offset is not None)


def refuse_strata(strata: Any, loss: Loss | None) -> None:
    if strata is not None and not isinstance(loss, Cox):
        raise ValueError("strata are for loss='cox' only.")


def checked_strata(strata: Any, n_rows: int) -> Classes:
    labels = flat_labels(strata, "strata")
    if len(labels) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but strata has {len(labels)}.")
    return labels


def _for_classes(loss: Loss, classes: Classes) -> Loss:
    if isinstance(loss, Logistic):
        if len(classes) > 2:
            raise ValueError(
                f"The logistic loss takes two classes, but y has {len(classes):,}: "
                f"{named(classes)}. Use loss='multinomial'."
            )
        return loss
    if classes.dtype.kind == "f" and (classes != np.rint(classes)).any():
        raise ValueError(
            f"y has continuous values, such as {classes[classes != np.rint(classes)][0]:g}, and "
            "not classes. If they are labels, give them as text."
        )
    return Multinomial(loss._joins_outputs, _n_classes=len(classes))


def class_totals(classes: Classes | None, rows: Rows) -> Floats:
    """Return the weight of each class, or with no classes of all the rows."""
    if classes is None:
        return np.array([rows.kept_weights.sum()])
    return np.bincount(rows.y[:, 0].astype(np.intp), rows.weights, len(classes)).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Reader:
    """Makes `Rows` of a piece of the data. With no loss, that is for squared error."""

    loss: Loss | None
    classes: Classes | None = None  # If y is still labels.
    class_weights: Floats | None = None

    def __call__(self, X: Any, y: Any, weights: Any, offset: Any) -> Rows:
        y = without_frame(y, "y") if self.classes is None else class_numbers(y, self.classes)
        rows, loss = Rows.checked(X, y, weights), self.loss
        if loss is None:
            if offset is None:
                return rows
            return replace(rows, y=rows.y - checked_offsets(offset, *rows.y.shape))
        rows = replace(rows, y=loss._checked(rows.y))
        if self.class_weights is not None:
            rows = rows.where(self.class_weights[rows.y[:, 0].astype(np.intp)])
        if offset is None:
            return rows
        is_rate = isinstance(loss, Tweedie)
        offsets = checked_offsets(offset, len(rows.y), loss._n_outputs, allow_no_exposure=is_rate)
        unexposed = np.isneginf(offsets[:, 0])
        if unexposed.any():
            rule = "y must be 0 where the exposure is 0, which is an offset of -inf"
            refuse_rows(unexposed & (rows.y[:, 0] != 0), rows.y, rule)
            rows, offsets = rows.where(~unexposed), np.where(unexposed[:, None], 0.0, offsets)
        return replace(rows, offsets=offsets)
