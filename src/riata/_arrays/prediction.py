"""Predictions from coefficients, made wherever X is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from riata._arrays.frames import without_frame
from riata._design.rows import checked_matrix, checked_offsets, refuse_bad_values
from riata._executors import collection_of
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Matrix, slices


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """X @ coefs + intercepts, where `coefs` is columns x the shape of one row's prediction."""

    coefs: Floats
    intercepts: Floats | float
    mean: Callable[[Floats], Floats] | None = None  # Is applied last.
    n_offsets: int = 1  # For each row. If several, they go along the last axis.

    def __call__(self, X: Any, offset: Any = None) -> Any:
        """Return the predictions, lazily if X is not in this process."""
        collection = collection_of(X)
        if not collection.is_here:  # Or the error would wait until they are computed.
            self._check_width(X.shape[-1])
        beside = {} if offset is None else {"offset": offset}
        return collection.map_rows(self._of_block, self.coefs.shape[1:], **beside)

    def _check_width(self, width: int) -> None:
        if width != len(self.coefs):
            raise ValueError(f"X has {width} columns, but the fit had {len(self.coefs)}.")

    def _of_block(self, X: Any, offset: Any = None) -> Floats:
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
        if offset is not None:
            is_rate = self.mean is not None and self.n_offsets == 1
            offsets = checked_offsets(offset, len(predictions), self.n_offsets, is_rate)
            between = (1,) * (predictions.ndim - 2)
            predictions += offsets.reshape(
                (len(offsets), *between, self.n_offsets)[: predictions.ndim]
            )
        return predictions if self.mean is None else self.mean(predictions)


def refuse_missing_offset(has_offset: bool, offset: Any) -> None:
    if has_offset and offset is None:
        raise ValueError(
            "This fit was given an offset, so each row to be predicted needs one too. Give "
            "offset=0 for the prediction without it."
        )


def _checked_sparse(X: Matrix) -> Matrix:
    """Leave real CSR as it is: turning it into columns would cost more than predicting."""
    usable = X.ndim == 2 and X.format == "csr" and X.dtype.kind in "biuf"
    return X if usable else checked_matrix(X)
