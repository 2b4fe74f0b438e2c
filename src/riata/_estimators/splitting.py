"""From scikit-learn's `cv` argument to splits of the rows."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, check_cv

from riata._arrays.training import Arrays
from riata._executors import collection_of
from riata._selection.partition import Runs

DEFAULT_FOLDS = 5


def splits_of(
    cv: Any, data: Arrays, y: Any, metadata: dict[str, Any]
) -> Runs | Iterable[tuple[Any, Any]]:
    """Return the splits that `cv` makes when its `split` is told `metadata`."""
    splitter, n = _splitter(cv, "groups" in metadata), data.shape[0]
    if data.rows:
        data.rows.refuse_if_empty()
    if type(splitter) is KFold and not splitter.shuffle and not metadata:
        if splitter.n_splits > n:
            raise ValueError(
                f"Cannot make n_splits={splitter.n_splits} folds from n_samples={n}: cv asks for "
                "more folds than there are rows. Use fewer folds, or fit at a given alpha."
            )
        return Runs(n, splitter.n_splits)
    if type(splitter) is LeaveOneOut and n > 1:
        return Runs(n, n)
    if data.rows:
        X, y = data.rows.X, data.rows.y[:, 0] if data.rows.y.shape[1] == 1 else data.rows.y
    else:  # Only the number of rows is known here, and y if it never left.
        X, y = np.empty((n, 0)), y if collection_of(y).is_here else None
    fetched = {name: collection_of(values).fetched() for name, values in metadata.items()}
    splits: Iterable[tuple[Any, Any]] = splitter.split(X, y, **fetched)
    return splits


def _splitter(cv: Any, has_groups: bool) -> Any:
    """A count of folds means runs of adjacent rows, or whole groups if there are groups."""
    if isinstance(cv, str):
        raise ValueError(
            f"cv must be a number of folds, 'loo', a splitter or a list of splits; not {cv!r}."
        )
    if cv is not None and not isinstance(cv, Integral):
        return check_cv(cv)
    return (GroupKFold if has_groups else KFold)(DEFAULT_FOLDS if cv is None else cv)


def refuse_split_groups(cv: Any, groups: Any) -> None:
    """Refuse to leave out single rows of a group, whose other rows would give them away."""
    if groups is not None and (is_loo(cv) or isinstance(cv, LeaveOneOut)):
        raise ValueError(f"cv={cv!r} cannot keep groups together. Use cv=LeaveOneGroupOut().")


def is_loo(cv: Any) -> bool:
    return isinstance(cv, str) and cv == "loo"
