"""Arrays, sparse matrices, data frames and Dask collections, as the array API takes them."""

import sys
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from riata._design import CentredMoments, Rows
from riata._design.rows import checked_matrix, refuse_bad_values
from riata._executors.dask import is_dask
from riata._executors.dask.arrays import by_rows, lazy_predictions, moments_of
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Matrix, slices
from riata._runtime.forks import check_polars_works

Names = tuple[str, ...] | None

# An error lists no more columns than this.
MOST_NAMED = 5
# The moments of this many columns take 8 MB, which needs no check against the memory limit.
ALWAYS_AFFORDABLE_COLUMNS = 1_000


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
    return " ".join(
        f"{kind}: {', '.join(names[:MOST_NAMED])}{' and more' * (len(names) > MOST_NAMED)}."
        for kind, names in kinds.items()
        if names
    )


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


def source_of(X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Rows | CentredMoments:
    """Return rows that are in memory, checked, or the moments of rows that are on Dask."""
    if y is None:
        raise ValueError("y is missing. Give the values to predict, one for each row of X.")
    if not is_dask(X):
        return rows_of(X, y, sample_weight)
    X = by_rows(X)
    check_moments_fit(X.shape[1])
    return moments_of(X, y, sample_weight)


def rows_of(X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Rows:
    return Rows.checked(without_frame(X), without_frame(y, "y"), sample_weight)


def check_moments_fit(n_columns: int, n_parts: int = 1) -> None:
    """Refuse, before any work is done, moments that would pass the memory limit."""
    # Imported late, as it brings polars with it.
    from riata._workflow.memory import GIGABYTE, LIMIT_VARIABLE, memory_limit, moment_bytes

    needed, limit, split = moment_bytes(n_columns, n_parts), memory_limit(), n_parts > 1
    if needed > limit:
        raise ValueError(
            f"The moments of {n_columns:,} columns{f' in {n_parts:,} parts' * split} need about "
            f"{needed / GIGABYTE:,.3g} GB of memory, above the limit of {limit / GIGABYTE:g} GB. "
            f"Use {'fewer folds or ' * split}fewer columns, fit all the rows at once in memory, "
            f"or raise the limit with {LIMIT_VARIABLE}."
        )


def moments_from(source: Rows | CentredMoments) -> CentredMoments:
    if isinstance(source, CentredMoments):
        return source
    if source.X.shape[1] > ALWAYS_AFFORDABLE_COLUMNS:
        check_moments_fit(source.X.shape[1])
    return CentredMoments.of_rows(source)


@dataclass(frozen=True, eq=False)
class Predictor:
    """X @ coefs + intercepts, where `coefs` is columns x the shape of one row's prediction."""

    coefs: Floats
    intercepts: Floats | float

    def __call__(self, X: Any) -> Any:
        """Return the predictions, lazily if X is on Dask."""
        if not is_dask(X):
            return self._of_block(X)
        self._check_width(X.shape[-1])
        if self.coefs.ndim < 3:
            return lazy_predictions(X, self._of_block, self.coefs.shape[1:])
        flat = Predictor(self.coefs.reshape(len(self.coefs), -1), np.ravel(self.intercepts))(X)
        shape = self.coefs.shape[1:]
        return flat.map_blocks(
            lambda block: block.reshape(-1, *shape),
            chunks=(flat.chunks[0], *((size,) for size in shape)),
            new_axis=2,
            meta=np.empty((0, 0, 0)),
        )

    def _check_width(self, width: int) -> None:
        if width != len(self.coefs):
            raise ValueError(f"X has {width} columns, but the fit had {len(self.coefs)}.")

    def _of_block(self, X: Any) -> Floats:
        X = without_frame(X)
        X = _checked_sparse(X) if sparse.issparse(X) else checked_matrix(X)
        self._check_width(X.shape[1])
        coefs = self.coefs.reshape(len(self.coefs), -1)
        with np.errstate(invalid="ignore", over="ignore"):
            if not np.isfinite((X.data if sparse.issparse(X) else X).sum()):
                refuse_bad_values("X", X)
        if sparse.issparse(X) or X.dtype == np.float64:
            products = X @ coefs
        else:  # In blocks, or the product would first convert the whole of X.
            products = np.empty((len(X), coefs.shape[1]))
            for part in slices(len(X), MEMORY_BLOCK_VALUES // len(coefs)):
                products[part] = X[part] @ coefs
        predictions: Floats = products.reshape(X.shape[0], *self.coefs.shape[1:])
        predictions += self.intercepts
        return predictions


def _checked_sparse(X: Matrix) -> Matrix:
    """Leave real CSR as it is: turning it into columns would cost more than predicting."""
    usable = X.ndim == 2 and X.format == "csr" and X.dtype.kind in "biuf"
    return X if usable else checked_matrix(X)
