"""A frame's column names, in a form that every supported scikit-learn can read."""

from dataclasses import dataclass
from typing import Any, Self

import sklearn

from riata._arrays.frames import column_names

SCIKIT_LEARN = tuple(map(int, sklearn.__version__.split(".")[:2]))
# Before 1.9 it asks any frame but pandas' for its names through `__dataframe__`, which polars 2
# lacks. It would then find none, and let columns in another order pass.
NEEDS_INTERCHANGE = SCIKIT_LEARN < (1, 9)


@dataclass(frozen=True)
class _Header:
    """As much of the data frame interchange protocol as gives the names."""

    names: tuple[str, ...]
    shape: tuple[int, ...]

    def __dataframe__(self) -> Self:
        return self

    def column_names(self) -> tuple[str, ...]:
        return self.names

    def __len__(self) -> int:
        return self.shape[0]


def readable_header(X: Any) -> Any:
    """Return X, or a stand-in with its names and shape, for scikit-learn to check."""
    if NEEDS_INTERCHANGE and (names := column_names(X)):
        return _Header(names, X.shape)
    return X
