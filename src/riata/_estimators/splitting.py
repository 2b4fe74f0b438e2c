"""From a `cv` argument to folds, for rows in memory or on Dask."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, check_cv

from riata._api.arrays import check_moments_fit
from riata._design import CentredMoments, Rows, suits_moments
from riata._executors.dask import is_dask
from riata._executors.dask.arrays import by_rows, fold_moments
from riata._executors.dask.health import watched
from riata._runtime.arrays import Indices
from riata._runtime.threads import parallel_map
from riata._selection import Folds, MomentFolds, folds_of
from riata._selection.folds import MOMENT_BYTES, MOST_PARTS

DEFAULT_FOLDS = 5
# On Dask, rows that are on the same side of every split form a part, with moments of its own.
MOST_DASK_PARTS = 1024

Splits = Iterable[tuple[Any, Any]]
PartSplits = list[tuple[list[int], list[int]]]


@dataclass(frozen=True, eq=False)
class Splitting:
    """A scikit-learn splitter, with what its `split` is to be told."""

    splitter: Any
    metadata: dict[str, Any]

    @classmethod
    def of(cls, cv: Any, metadata: dict[str, Any]) -> "Splitting":
        """A count of folds means runs of adjacent rows, or whole groups if there are groups."""
        if isinstance(cv, str):
            raise ValueError(
                f"cv must be a number of folds, 'loo', a splitter or a list of splits; not {cv!r}."
            )
        if cv is not None and not isinstance(cv, Integral):
            return cls(check_cv(cv), metadata)
        kind = GroupKFold if "groups" in metadata else KFold
        return cls(kind(DEFAULT_FOLDS if cv is None else cv), metadata)

    def splits(self, X: Any, y: Any) -> Splits:
        splits: Splits = self.splitter.split(X, y, **self.metadata)
        return splits

    def folds(self, rows: Rows, fit_intercept: bool) -> Folds:
        rows.refuse_if_empty()
        (n, p), y = rows.X.shape, rows.y[:, 0] if rows.y.shape[1] == 1 else rows.y
        ends = self._run_ends(n)
        if (
            ends is None
            or len(ends) > MOST_PARTS
            or not suits_moments(rows)
            or 8 * len(ends) * p * p > MOMENT_BYTES
        ):
            return folds_of(rows, self.splits(rows.X, y), fit_intercept)
        # Listing every training set's rows would take as long as the moments of a narrow X do.
        runs = zip((0, *ends[:-1]), ends, strict=True)
        parts = parallel_map(
            lambda run: CentredMoments.of_rows(rows.subset(np.arange(*run))), list(runs)
        )
        labels = np.repeat(np.arange(len(parts)), np.diff(ends, prepend=0))
        return MomentFolds(parts, _each_against_the_rest(len(ends)), fit_intercept, rows, labels)

    def dask_folds(self, X: Any, y: Any, sample_weight: Any, fit_intercept: bool) -> MomentFolds:
        """Return the same folds as in memory, from one pass that the workers make."""
        X = by_rows(X)
        n, p = X.shape
        labels: Any
        if (ends := self._run_ends(n)) is not None:
            labels, n_parts = partial(np.searchsorted, ends, side="right"), len(ends)
            _check_size(n_parts, p)
            splits = _each_against_the_rest(n_parts)
        else:
            if isinstance(self.splitter, LeaveOneOut):
                _check_size(n, p)
            metadata = {
                k: watched(v.compute) if is_dask(v) else v for k, v in self.metadata.items()
            }
            found = self.splitter.split(np.empty((n, 0)), None if is_dask(y) else y, **metadata)
            labels, n_parts, splits = _parts_of(iter(found), n, p)
        parts = fold_moments(X, y, sample_weight, labels, n_parts)
        return MomentFolds(parts, splits, fit_intercept)

    def _run_ends(self, n: int) -> Indices | None:
        """Return where each fold ends, if they are the runs of an unshuffled `KFold`."""
        splitter = self.splitter
        if type(splitter) is not KFold or splitter.shuffle or self.metadata:
            return None
        count = splitter.n_splits
        if count > n:
            raise ValueError(
                f"Cannot make n_splits={count} folds from n_samples={n}: cv asks for more folds "
                "than there are rows. Use fewer folds, or fit at a given alpha."
            )
        return np.cumsum(n // count + (np.arange(count) < n % count))


def _each_against_the_rest(count: int) -> PartSplits:
    return [([part for part in range(count) if part != fold], [fold]) for fold in range(count)]


def _parts_of(splits: Iterator[tuple[Any, Any]], n: int, p: int) -> tuple[Indices, int, PartSplits]:
    """Return each row's part, the number of parts, and the parts on each side of each split."""
    labels, steps = np.zeros(n, dtype=np.intp), []
    for split in splits:
        for side in split:  # Each side cuts the parts so far by how often it takes a row.
            times = np.bincount(np.arange(n)[side], minlength=n)
            base = int(times.max(initial=0)) + 1
            keys = labels * base + times
            present = np.bincount(keys) > 0
            labels, kinds = (np.cumsum(present) - 1)[keys], np.flatnonzero(present)
            _check_size(len(kinds), p)
            steps.append(np.divmod(kinds, base))
    if not steps:
        raise ValueError("cv gave no folds. If it is a generator, it may have been used already.")
    parts = ancestors = np.arange(len(kinds))
    sides: list[list[int]] = []
    for parents, times in reversed(steps):
        sides.insert(0, np.repeat(parts, times[ancestors]).tolist())
        ancestors = parents[ancestors]
    return labels, len(parts), list(zip(sides[::2], sides[1::2], strict=True))


def _check_size(n_parts: int, p: int) -> None:
    if n_parts > MOST_DASK_PARTS:
        raise ValueError(
            f"On Dask, cv may cut the rows into at most {MOST_DASK_PARTS:,} parts, and this one "
            "cuts them into more. Use K folds."
        )
    check_moments_fit(p, n_parts)


def refuse_split_groups(cv: Any, groups: Any) -> None:
    """Refuse to leave out single rows of a group, whose other rows would give them away."""
    if groups is not None and (is_loo(cv) or isinstance(cv, LeaveOneOut)):
        raise ValueError(f"cv={cv!r} cannot keep groups together. Use cv=LeaveOneGroupOut().")


def is_loo(cv: Any) -> bool:
    return isinstance(cv, str) and cv == "loo"
