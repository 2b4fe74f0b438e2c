"""Predictions from coefficients, made wherever X is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from riata._arrays.frames import without_frame
from riata._design.rows import checked_matrix, refuse_bad_values
from riata._executors import collection_of
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Matrix, slices


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """X @ coefs + intercepts, where `coefs` is columns x the shape of one row's prediction."""

    coefs: Floats
    intercepts: Floats | float

    def __call__(self, X: Any) -> Any:
        """Return the predictions, lazily if X is not in this process."""
        collection = collection_of(X)
        if not collection.is_here:  # Or the error would wait until they are computed.
            self._check_width(X.shape[-1])
        return collection.map_rows(self._of_block, self.coefs.shape[1:])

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
