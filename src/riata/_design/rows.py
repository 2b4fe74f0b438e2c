"""The caller's X, y and weights: checked, never changed, and not copied."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from riata._runtime.arrays import (
    CACHE_BLOCK_VALUES,
    Factored,
    Floats,
    Indices,
    Mask,
    Matrix,
    slices,
)

# Squares of values beyond this, summed over the rows, would overflow.
LARGEST_VALUE = 1e100
# Times such squares, weights beyond this, or all below its inverse, would not fit in a float.
LARGEST_WEIGHT = 1e80
# A checksum reads about this many values of X, so that it costs a fit next to nothing.
CHECKED_VALUES = 1 << 14


@dataclass(frozen=True, eq=False)
class Rows:
    """X (rows x columns; an array of any real type and order, or CSC), y (rows x targets), weights.

    A row of weight 0 takes no part, which is also how a subset of the rows is stated.
    """

    X: Matrix
    y: Floats
    weights: Floats | None = None
    offsets: Floats | None = (
        None  # (rows, outputs) Added to the linear values; not for squared loss.
    )
    packed: Factored | None = None  # X again, if it is mostly zeros. Only passes read it.
    by_rows: Matrix | None = None  # X again, if the caller gave it as CSR.

    @classmethod
    def checked(cls, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "Rows":
        """Check everything but the values of X, which a design's first pass over X checks."""
        is_csr = sparse.issparse(X) and X.format == "csr" and X.dtype == np.float64
        X, by_rows = checked_matrix(X), sparse.csr_array(X) if is_csr else None
        y = _numbers("y", y).astype(np.float64, copy=False)
        if y.ndim not in (1, 2) or 0 in y.shape[1:]:
            raise ValueError(f"y must have shape (rows,) or (rows, targets), not {y.shape}.")
        if len(y) != X.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows, but y has {len(y)}.")
        refuse_bad_values("y", y)
        weights = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        rows = cls(X, y if y.ndim == 2 else y[:, None], weights, by_rows=by_rows)
        if rows.n_rows < len(y):  # That pass skips rows of weight 0.
            refuse_bad_values("X", X)
        return rows

    @cached_property
    def kept(self) -> Indices | None:
        """The rows of positive weight, or None if that is all of them."""
        return None if self.weights is None or self.weights.all() else np.flatnonzero(self.weights)

    @property
    def n_rows(self) -> int:
        return len(self.y if self.kept is None else self.kept)

    @cached_property
    def kept_weights(self) -> Floats:
        return np.ones(len(self.y)) if self.weights is None else self.weights[self.index()]

    @cached_property
    def heaviest(self) -> int:
        """The row to measure others from. Its weight ties it to within sqrt(n) deviations."""
        return 0 if self.weights is None else int(self.weights.argmax())

    def kept_X(self) -> Matrix:
        return self.X if self.kept is None else self.X[self.kept]

    def index(self, part: slice = slice(None)) -> slice | Indices:
        """Return the positions in X of a run of the kept rows, as a slice if they are adjacent."""
        if self.kept is None:
            return part
        found = self.kept[part]
        if len(found) and found[-1] - found[0] == len(found) - 1:
            return slice(int(found[0]), int(found[-1]) + 1)
        return found

    def subset(self, chosen: Indices) -> "Rows":
        """Return the chosen rows, with no copy of X. A row chosen twice counts twice."""
        return self.where(np.bincount(chosen, minlength=len(self.y)))

    def where(self, counts: Mask | Indices | Floats) -> "Rows":
        """Return the same, given how often each row is chosen."""
        weights = counts.astype(np.float64)
        return replace(self, weights=weights if self.weights is None else weights * self.weights)

    def checksum(self) -> int:
        """Return a number that changes with y, the offsets, or a sample of the rows of X."""
        values, total = self.X.data if sparse.issparse(self.X) else self.X, 0
        for array in (values[:: 1 + values.size // CHECKED_VALUES], self.y, self.offsets):
            if array is not None:
                total = zlib.crc32(np.ascontiguousarray(array).data, total)
        return total

    def refuse_if_empty(self) -> None:
        if not len(self.y):
            raise ValueError("X has no rows; a fit needs at least one.")
        if not self.n_rows:
            raise ValueError(
                "sample_weight is zero for every row; at least one must be above zero."
            )


def checked_matrix(X: Any) -> Matrix:
    """Return X as a two-dimensional array, or as CSC with sorted and unrepeated entries."""
    is_sparse = sparse.issparse(X)
    X = X if is_sparse else _numbers("X", X)
    if X.ndim != 2 or not X.shape[1]:
        raise ValueError(
            f"X must have shape (rows, columns), with at least one column, not {X.shape}. "
            "For a single column, use X.reshape(-1, 1)."
        )
    if is_sparse:
        _refuse_unless_real("X", X.dtype)
        X = sparse.csc_array(X, dtype=np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    return X


def _numbers(name: str, values: Any) -> Matrix:
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values. Fill them or drop their rows first.")
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    _refuse_unless_real(name, array.dtype)
    return array


def _refuse_unless_real(name: str, dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biufO":  # Objects are converted, which checks them one by one.
        raise ValueError(f"{name} must hold real numbers, not values of type {dtype}.")


def _checked_weights(sample_weight: ArrayLike, n_rows: int) -> Floats:
    weights: Floats = _numbers("sample_weight", sample_weight).astype(np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"X has {n_rows} rows, but sample_weight has shape {weights.shape}.")
    refuse_bad_values("sample_weight", weights)
    if (weights < 0).any():
        row = int((weights < 0).argmax())
        raise ValueError(f"sample_weight must not be negative, but row {row} has {weights[row]:g}.")
    if weights.max(initial=0.0) > LARGEST_WEIGHT:
        raise ValueError(
            f"sample_weight reaches {weights.max():g}, beyond the limit of {LARGEST_WEIGHT:g}. "
            "Rescale the weights."
        )
    return weights


def checked_offsets(
    offset: Any, n_rows: int, n_outputs: int, allow_no_exposure: bool = False
) -> Floats:
    """Return offsets as rows x outputs. The log of an exposure of 0 is -inf."""
    offsets: Floats = _numbers("offset", offset).astype(np.float64, copy=False)
    if offsets.ndim == 0:
        offsets = np.full((n_rows, n_outputs), offsets)
    wanted = (n_rows,) if n_outputs == 1 else (n_rows, n_outputs)
    if offsets.shape not in (wanted, (n_rows, n_outputs)):
        raise ValueError(f"offset must have the shape {wanted}, not {offsets.shape}.")
    checked = np.where(np.isneginf(offsets), 0.0, offsets) if allow_no_exposure else offsets
    refuse_bad_values("offset", checked)
    return offsets.reshape(n_rows, n_outputs)


def checked_total(total_weight: float) -> float:
    """Return a whole problem's total weight. A part of one may be as light as it likes."""
    if total_weight < 1 / LARGEST_WEIGHT:
        raise ValueError(
            f"sample_weight adds up to {total_weight:g}, below the limit of "
            f"{1 / LARGEST_WEIGHT:g}. Rescale the weights."
        )
    return total_weight


def refuse_bad_values(name: str, values: Matrix) -> None:
    """Raise an error that names the first NaN, infinite or overflowing value, if there is one."""
    limit = np.float64(LARGEST_VALUE)
    if sparse.issparse(values):
        if not -limit <= values.data.min(initial=0) <= values.data.max(initial=0) <= limit:
            entries = values.tocsr().tocoo()
            first = (np.abs(entries.data) <= limit).argmin()
            _refuse(name, entries.data[first], entries.row[first], entries.col[first])
        return
    width = values.shape[1] if values.ndim == 2 else 1
    for part in slices(len(values), CACHE_BLOCK_VALUES // width):
        allowed = np.abs(values[part]) <= limit
        if not allowed.all():
            row, *column = np.argwhere(~allowed)[0]
            _refuse(name, values[part][row, *column], part.start + row, *column)


def _refuse(name: str, value: float, row: int, column: int | None = None) -> None:
    place = f"row {row}" if column is None else f"row {row}, column {column}"
    if np.isfinite(value):
        raise ValueError(
            f"{name} contains {value:g} at {place}, beyond the limit of {LARGEST_VALUE:g}. "
            "Rescale it."
        )
    what = "NaN" if np.isnan(value) else "infinity"
    raise ValueError(f"{name} contains {what} at {place}. Fill or drop such values first.")
