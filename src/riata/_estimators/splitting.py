"""From scikit-learn's `cv` argument to splits of the rows."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, StratifiedGroupKFold, check_cv

from riata._arrays.training import Arrays
from riata._executors import collection_of
from riata._runtime.arrays import Floats, Indices
from riata._selection.folds import checked_splits
from riata._selection.partition import RowSplit, Runs

DEFAULT_FOLDS = 5

Splits = Runs | Iterable[tuple[Any, Any]]


def splits_of(
    cv: Any,
    data: Arrays,
    y: Any,
    metadata: dict[str, Any],
    kinds: Floats | None = None,
    seed: int | None = None,
) -> Splits:
    """Return the splits that `cv` makes when its `split` is told `metadata`.

    A count of folds shares out each of the rows' `kinds` evenly. A splitter gets them for y.
    With a `seed`, a count of folds takes the rows in a random order.
    """
    splitter, n = _splitter(cv, "groups" in metadata, kinds is not None), data.shape[0]
    if data.rows:
        data.rows.refuse_if_empty()
    if type(splitter) is KFold and not splitter.shuffle and not metadata:
        if splitter.n_splits > n:
            raise ValueError(
                f"Cannot make n_splits={splitter.n_splits} folds from n_samples={n}: cv asks for "
                "more folds than there are rows. Use fewer folds, or fit at a given alpha."
            )
        if not _is_count(cv) or (kinds is None and seed is None):
            return Runs(n, splitter.n_splits)
        return _stratified(np.zeros(n) if kinds is None else kinds, splitter.n_splits, seed)
    if type(splitter) is LeaveOneOut and n > 1:
        return Runs(n, n)
    if data.rows:
        X, y = data.rows.X, data.rows.y[:, 0] if data.rows.y.shape[1] == 1 else data.rows.y
    else:  # Only the number of rows is known here, and y if it never left.
        X, y = np.empty((n, 0)), y if collection_of(y).is_here else None
    fetched = {name: collection_of(values).fetched() for name, values in metadata.items()}
    splits: Iterable[tuple[Any, Any]] = splitter.split(X, y if kinds is None else kinds, **fetched)
    return splits


def listed_splits(splits: Splits, n_rows: int) -> tuple[Splits, list[RowSplit]]:
    """Return the splits in a form that can still be read, and the rows of each."""
    if isinstance(splits, Runs):
        return splits, splits.row_splits()
    splits = list(splits)
    return splits, checked_splits(splits, n_rows)


def _stratified(kinds: Floats, count: int, seed: int | None) -> Iterator[tuple[Indices, Indices]]:
    """Yield the folds of a `StratifiedKFold`, however rare a kind may be.

    The kinds are dealt out in the order of their first rows, which fixes how many of each a fold
    gets. Each kind's rows then fill those places, in runs unless there is a seed.
    """
    _, firsts, which = np.unique(kinds, return_index=True, return_inverse=True)
    keys, folds = firsts[which], np.empty(len(kinds), dtype=np.intp)
    # The legacy generator's stream is frozen, so the folds are the same in every NumPy.
    rows = (
        np.arange(len(kinds))
        if seed is None
        else np.random.RandomState(seed).permutation(len(kinds))
    )
    order = rows[np.argsort(keys[rows], kind="stable")]
    folds[order] = np.sort(keys[order] * count + np.arange(len(kinds)) % count) % count
    for fold in range(count):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _is_count(cv: Any) -> bool:
    return cv is None or isinstance(cv, Integral)


def _splitter(cv: Any, has_groups: bool, has_kinds: bool) -> Any:
    """A count of folds means runs of adjacent rows, or whole groups if there are groups."""
    if isinstance(cv, str):
        raise ValueError(
            f"cv must be a number of folds, 'loo', a splitter or a list of splits; not {cv!r}."
        )
    if not _is_count(cv):
        return check_cv(cv)
    count = DEFAULT_FOLDS if cv is None else cv
    if not has_groups:
        return KFold(count)
    return StratifiedGroupKFold(count) if has_kinds else GroupKFold(count)


def refuse_split_groups(cv: Any, groups: Any) -> None:
    """Refuse to leave out single rows of a group, whose other rows would give them away."""
    if groups is not None and (is_loo(cv) or isinstance(cv, LeaveOneOut)):
        raise ValueError(f"cv={cv!r} cannot keep groups together. Use cv=LeaveOneGroupOut().")


def is_loo(cv: Any) -> bool:
    return isinstance(cv, str) and cv == "loo"
