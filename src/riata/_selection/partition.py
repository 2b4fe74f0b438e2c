"""Splits of the rows, restated as splits of a few parts, so that one pass serves every fold."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from riata._arrays.training import Arrays, Labels, check_moments_fit
from riata._design import CentredMoments, Rows
from riata._runtime.arrays import Indices
from riata._runtime.threads import parallel_map

# Rows to train on and to test on. None stands for every row outside the test set, so that
# leave-one-out does not store rows^2 indices.
RowSplit = tuple[Indices | None, Indices]
# The same, in parts.
PartSplit = tuple[list[int], list[int]]

# Where there are no rows to fall back on, splits may cut them into this many parts.
MOST_FINE_PARTS = 1024
NO_FOLDS = "cv gave no folds. If it is a generator, it may have been used already."


@dataclass(frozen=True)
class PartMoments:
    """The moments of each part of the rows. Those of pieces of the data merge part by part."""

    parts: list[CentredMoments]

    @classmethod
    def of(cls, rows_in: Callable[[int], Rows], n_parts: int) -> "PartMoments":
        return cls(parallel_map(lambda part: CentredMoments.of_rows(rows_in(part)), range(n_parts)))

    @classmethod
    def of_labelled(cls, n_parts: int, rows: Rows, labels: Indices) -> "PartMoments":
        return cls.of(lambda part: rows.where(labels == part), n_parts)

    def __add__(self, other: "PartMoments") -> "PartMoments":
        return PartMoments([a + b for a, b in zip(self.parts, other.parts, strict=True)])


class Partition(NamedTuple):
    labels: Labels  # Each row's part.
    n_parts: int
    splits: list[PartSplit]


@dataclass(frozen=True)
class Runs:
    """Folds of adjacent rows, as an unshuffled `KFold` makes.

    Listing every training set's rows would take as long as the moments of a narrow X do.
    """

    n_rows: int
    count: int

    @property
    def _edges(self) -> Indices:
        size, extra = divmod(self.n_rows, self.count)
        folds = np.arange(self.count + 1)
        return folds * size + np.minimum(folds, extra)

    def labels(self, start: int, stop: int) -> Indices:
        return np.repeat(np.arange(self.count), np.diff(self._edges.clip(start, stop)))

    def row_splits(self) -> list[RowSplit]:
        return [(None, np.arange(start, stop)) for start, stop in pairwise(self._edges)]

    def partition(self) -> Partition:
        splits = [(_others(fold, self.count), [fold]) for fold in range(self.count)]
        return Partition(self.labels, self.count, splits)


def _others(part: int, n_parts: int) -> list[int]:
    return [other for other in range(n_parts) if other != part]


def partition_by_tests(splits: Sequence[RowSplit], n_rows: int) -> Partition | None:
    """Take each test set as a part, and the rest as one more. None if a split cuts across them."""
    n_parts, labels = len(splits) + 1, np.full(n_rows, len(splits))
    for fold, (_, test) in enumerate(splits):
        labels[test] = fold
    sizes, by_parts = np.bincount(labels, minlength=n_parts), []
    for fold, (train, test) in enumerate(splits):
        trained = _others(fold, n_parts) if train is None else _whole_parts(train, labels, sizes)
        if trained is None or sizes[fold] != len(test):
            return None
        by_parts.append((trained, [fold]))
    return Partition(labels, n_parts, by_parts)


def _whole_parts(train: Indices, labels: Indices, sizes: Indices) -> list[int] | None:
    counts = np.bincount(labels[train], minlength=len(sizes))
    whole = ((counts == 0) | (counts == sizes)).all() and np.bincount(train).max(initial=0) <= 1
    return np.flatnonzero(counts).tolist() if whole else None


def finest_partition(splits: Runs | Iterable[tuple[Any, Any]], data: Arrays) -> Partition:
    """Take the rows that are on the same side of every split as a part. This suits any splits."""
    if isinstance(splits, Runs):
        _check_size(splits.count, data)
        return splits.partition()
    n = data.shape[0]
    labels, steps = np.zeros(n, dtype=np.intp), []
    for split in splits:
        for side in split:  # Each side cuts the parts so far by how often it takes a row.
            times = np.bincount(np.arange(n)[side], minlength=n)
            base = int(times.max(initial=0)) + 1
            keys = labels * base + times
            present = np.bincount(keys) > 0
            labels, kinds = (np.cumsum(present) - 1)[keys], np.flatnonzero(present)
            _check_size(len(kinds), data)
            steps.append(np.divmod(kinds, base))
    if not steps:
        raise ValueError(NO_FOLDS)
    parts = ancestors = np.arange(len(kinds))
    sides: list[list[int]] = []
    for parents, times in reversed(steps):
        sides.insert(0, np.repeat(parts, times[ancestors]).tolist())
        ancestors = parents[ancestors]
    return Partition(labels, len(parts), list(zip(sides[::2], sides[1::2], strict=True)))


def _check_size(n_parts: int, data: Arrays) -> None:
    if n_parts > MOST_FINE_PARTS:
        raise ValueError(
            f"On {data.place}, cv may cut the rows into at most {MOST_FINE_PARTS:,} parts, and "
            "this one cuts them into more. Use K folds."
        )
    check_moments_fit(data.shape[1], n_parts)
