"""Data frames as the array API takes them: their numbers, and the names of their columns."""

import sys
from os import PathLike
from typing import Any

import numpy as np

from riata._runtime.forks import check_polars_works

Names = tuple[str, ...] | None

# An error lists no more columns than this.
MOST_NAMED = 5


def _is_frame(X: Any, library: str, kind: str = "DataFrame") -> bool:
    """Tell whether X is a frame of that library, without importing it."""
    return isinstance(X, getattr(sys.modules.get(library), kind, ()))


def column_names(X: Any) -> Names:
    """Return a frame's column names, if they are all text."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def name_differences(expected: Names, given: Names) -> str:
    """Say how two lists of columns differ. It is empty if they agree or either is unknown."""
    if expected is None or given is None or expected == given:
        return ""
    known, present = set(expected), set(given)
    kinds = {
        "Missing": [repr(name) for name in expected if name not in present],
        "Unexpected": [repr(name) for name in given if name not in known],
    }
    if known == present:
        pairs = zip(given, expected, strict=False)
        kinds["Out of order"] = [f"{a!r} is where {b!r} was" for a, b in pairs if a != b]
    return " ".join(f"{kind}: {_first_few(names)}." for kind, names in kinds.items() if names)


def _first_few(names: list[str]) -> str:
    listed = ", ".join(names[:MOST_NAMED])
    return f"{listed} and more" if len(names) > MOST_NAMED else listed


def without_frame(X: Any, name: str = "X") -> Any:
    """Return a pandas or polars frame's numbers, with NaN where missing; anything else as is."""
    if isinstance(X, np.ndarray):
        return X
    if isinstance(X, str | PathLike) or _is_frame(X, "polars", "LazyFrame"):
        raise ValueError(
            f"{name} must be in memory or on Dask, not a {type(X).__name__}. Read or collect it "
            "first, or give the file to riata.fit."
        )
    if _is_frame(X, "polars"):
        types = {
            column: kind
            for column, kind in X.schema.items()
            if not (kind.is_numeric() or kind.to_python() is bool)
        }
        if types:
            column, kind = next(iter(types.items()))
            raise _not_numbers(name, column, kind)
        check_polars_works()
        return X.to_numpy()
    if not _is_frame(X, "pandas"):
        return X
    kinds = set(X.dtypes)
    if len(kinds) == 1 and all(isinstance(k, np.dtype) and k.kind in "biuf" for k in kinds):
        return X.to_numpy()
    if kinds and all(getattr(kind, "fill_value", None) == 0 for kind in kinds):
        return X.sparse.to_coo()
    values = np.empty(X.shape, order="F")
    for place, (column, cells) in enumerate(X.items()):
        if cells.dtype.kind in "mMc":
            raise _not_numbers(name, column, cells.dtype)
        try:
            values[:, place] = cells.to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            raise _not_numbers(name, column, cells.dtype) from None
    return values


def _not_numbers(name: str, column: object, kind: object) -> ValueError:
    return ValueError(
        f"{name} must hold real numbers, but its column {column!r} is of type {kind}. "
        "Encode that column, or give the table to riata.fit, which does so."
    )
