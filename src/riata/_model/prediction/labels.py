"""The labels of classes, and sets of them: as text, and in the type that they plainly have."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from riata._runtime.arrays import Mask

# A whole number as Python writes it, so not 007, +1 or -0, and short enough for 64 bits.
_PLAIN_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
SEPARATOR = "|"


def typed_labels(classes: Sequence[str], labels: pl.Series) -> pl.Series:
    """Return labels or sets of them as whole numbers or booleans, if all the classes are such."""
    are_sets = labels.dtype == pl.List
    label = pl.element() if are_sets else pl.first()
    if all(map(_PLAIN_WHOLE.fullmatch, classes)):
        typed = label.cast(pl.Int64)
    elif sorted(name.lower() for name in classes) == ["false", "true"]:
        typed = label.str.to_lowercase() == "true"
    else:
        return labels
    return labels.list.eval(typed) if are_sets else labels.to_frame().select(typed).to_series()


def class_values(classes: Sequence[str]) -> list[Any]:
    """Return the classes as Python's whole numbers, booleans or text."""
    return typed_labels(classes, pl.Series(classes, dtype=pl.String)).to_list()


def label_lists(classes: Sequence[str], is_held: Mask) -> pl.Series:
    """Return the list of the classes that each row holds, from a mask of rows x classes."""
    every = pl.Series(classes).gather(np.tile(np.arange(len(classes)), len(is_held)))
    held = every.set(pl.Series(~is_held.ravel()), None)
    return held.reshape(is_held.shape).arr.to_list().list.drop_nulls()


def joined_labels(sets: pl.Series) -> pl.Series:
    """Return each set as one text. A label with the separator or a quote is quoted, as in CSV."""
    label = pl.element()
    in_quotes = '"' + label.str.replace_all('"', '""', literal=True) + '"'
    written = pl.when(label.str.contains_any([SEPARATOR, '"'])).then(in_quotes).otherwise(label)
    return sets.list.eval(written).list.join(SEPARATOR)
