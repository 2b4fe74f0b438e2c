"""Groups of columns as a caller states them."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata._objective.numbers import one_for_each
from riata._runtime.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Groups:
    """`feature_groups`, `group_weights` and `within_ratio`. The default is no groups at all.

    With `joins_outputs`, a group has its columns' coefficients for every target or class.
    """

    labels: Any = None  # One for each column. None leaves each column by itself.
    weights: Any = None  # In the order of the sorted labels, or some of them by label.
    within_ratio: float = 0.0
    joins_outputs: bool = False
    names: Sequence[str] | None = None  # Of the columns, for messages.

    def __post_init__(self) -> None:
        if not (isinstance(self.within_ratio, Real) and 0 <= self.within_ratio <= 1):
            raise ValueError(
                f"within_ratio must be a number from 0 to 1, not {self.within_ratio!r}."
            )

    def __bool__(self) -> bool:
        return self.labels is not None or self.joins_outputs

    @property
    def are_single_columns(self) -> bool:
        return self.labels is None or len(self._sorted[0]) == len(self._sorted[1])

    def numbers(self, n_columns: int) -> Indices:
        """Return each column's group, as a place among the sorted labels."""
        if self.labels is None:
            return np.arange(n_columns)
        numbers = self._sorted[1]
        if len(numbers) != n_columns:
            short = f": {self._column(len(numbers))} has none" if len(numbers) < n_columns else ""
            raise ValueError(
                f"feature_groups needs one label for each of the {n_columns} columns of X, but "
                f"has {len(numbers)}{short}."
            )
        return numbers

    def entry_numbers(self, n_columns: int, n_outputs: int) -> Indices:
        """Return the group of each output's coefficient for each column, as outputs x columns."""
        firsts = np.arange(n_outputs) * (0 if self.joins_outputs else n_columns)
        return np.asarray(firsts[:, None] + self.numbers(n_columns))

    def column_weights(self, n_columns: int) -> Floats:
        """Return the weight of each column's group. The default is the root of its size."""
        if not self and (self.weights is not None or self.within_ratio):
            given = "within_ratio" if self.weights is None else "group_weights"
            raise ValueError(f"{given} needs feature_groups, which gives each column its group.")
        numbers = self.numbers(n_columns)
        sizes = np.bincount(numbers)
        if self.weights is None:
            return np.asarray(np.sqrt(sizes)[numbers])
        listed = self.weights if self.labels is None else self._listed_weights(np.sqrt(sizes))
        weights = one_for_each("group_weights", listed, len(sizes), "groups")[numbers]
        if not (weights >= 0).all():
            column = int((weights >= 0).argmin())
            raise ValueError(
                f"group_weights must be 0 or more, but the group of {self._column(column)} has "
                f"{weights[column]:g}. The weights follow the sorted labels."
            )
        return weights

    def _listed_weights(self, defaults: Floats) -> Any:
        """Return the weights in the order of the sorted labels, unless that order is in doubt."""
        labels = self._sorted[0].tolist()
        if isinstance(self.weights, Mapping):
            by_label = dict(zip(labels, defaults.tolist(), strict=True))
            if unknown := [key for key in self.weights if key not in by_label]:
                raise ValueError(
                    f"group_weights has {_plain(unknown[0])!r}, which is not in feature_groups."
                )
            return list((by_label | dict(self.weights)).values())
        _refuse_other_order("group_weights", self.weights, labels, "the sorted labels")
        categories = getattr(getattr(self.labels, "dtype", None), "categories", None)
        if isinstance(categories, Iterable) and np.ndim(self.weights):
            present = set(labels)
            if [each for each in categories if each in present] != labels:
                raise ValueError(
                    "feature_groups has categories in an order of their own, but a list of "
                    "group_weights follows the sorted labels. Give a dict of label to weight."
                )
        return self.weights

    @cached_property
    def _sorted(self) -> tuple[NDArray[Any], Indices]:
        """The distinct labels, and each column's place among them."""
        given = self.labels
        if isinstance(given, str | Mapping | Set) or not hasattr(given, "__len__"):
            raise ValueError(
                "feature_groups must be a list of one label for each column, such as "
                f"[0, 0, 1], not {reprlib.repr(given)}."
            )
        if getattr(given, "ndim", 1) != 1:
            raise ValueError(
                f"feature_groups must have one label for each column, not the shape {given.shape}."
            )
        if self.names is not None:
            _refuse_other_order("feature_groups", given, list(self.names), "the columns of X")
        labels = given if isinstance(given, np.ndarray) else list(given)
        if not (type(labels) is np.ndarray and labels.dtype.kind in "biuU"):
            self._refuse_bad_labels(list(labels))
        distinct, numbers = np.unique(np.array(list(labels)), return_inverse=True)
        return distinct, numbers

    def _refuse_bad_labels(self, labels: list[Any]) -> None:
        for column, label in enumerate(labels):
            is_text = isinstance(label, str)
            if not (is_text or (isinstance(label, Real | np.bool_) and math.isfinite(label))):
                is_nested = isinstance(label, list)
                hint = " For the groups [[0, 1], [2]], give [0, 0, 1]." if is_nested else ""
                raise ValueError(
                    "feature_groups needs one label, a number or text, for each column, but "
                    f"{self._column(column)} has {reprlib.repr(_plain(label))}.{hint}"
                )
            if is_text != isinstance(labels[0], str):
                raise ValueError(
                    f"feature_groups mixes text and numbers: {self._column(0)} has "
                    f"{_plain(labels[0])!r}, and {self._column(column)} has {_plain(label)!r}."
                )

    def _column(self, column: int) -> str:
        is_named = self.names is not None and column < len(self.names)
        return f"column {column}" + (
            f" ({self.names[column]!r})" if self.names and is_named else ""
        )


def _refuse_other_order(name: str, given: Any, keys: list[Any], described: str) -> None:
    """A Series looks as if it would be matched by its index."""
    index = getattr(given, "index", None)
    if index is None or callable(index) or set(index) != set(keys):
        return
    for theirs, ours in zip(index, keys, strict=False):
        if theirs != ours:
            raise ValueError(
                f"{name} is read in the order of {described}, but its index has "
                f"{_plain(theirs)!r} in the place of {ours!r}. Put it in that order."
            )


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label
