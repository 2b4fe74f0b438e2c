"""Decompositions that survive a failure of LAPACK's fastest driver.

Its divide-and-conquer drivers can fail to converge on a finite matrix with many equal singular
values, as nested dummies have, and on one processor but not the next. QR iteration is several
times slower, and does not.
"""

import numpy as np

from riata._runtime.arrays import EPSILON, Floats


def svd(matrix: Floats, full: bool = False) -> tuple[Floats, Floats, Floats]:
    """Return U, the falling singular values, and V'."""
    try:
        left, values, right = np.linalg.svd(matrix, full_matrices=full)
    except np.linalg.LinAlgError:
        from scipy import linalg  # Slow to import, and prediction needs none of it.

        left, values, right = linalg.svd(matrix, full_matrices=full, lapack_driver="gesvd")
    return left, values, right


def truncated_svd(matrix: Floats, tolerance: float | None = None) -> tuple[Floats, Floats, Floats]:
    """Return U, S and V' without the singular values below `tolerance` times the largest."""
    left, values, right = svd(matrix)
    tolerance = EPSILON * max(matrix.shape) if tolerance is None else tolerance
    rank = np.count_nonzero(values > tolerance * values.max(initial=0.0))
    return left[:, :rank], values[:rank], right[:rank]


def eigh(symmetric: Floats) -> tuple[Floats, Floats]:
    """Return the rising eigenvalues, and the eigenvectors as columns."""
    try:
        values, vectors = np.linalg.eigh(symmetric)
    except np.linalg.LinAlgError:
        from scipy import linalg

        values, vectors = linalg.eigh(symmetric, driver="ev")
    return values, vectors


def least_squares(matrix: Floats, targets: Floats, tolerance: float | None = None) -> Floats:
    """Return the x of least norm that minimises |matrix x - targets|, for each column of those."""
    left, values, right = truncated_svd(matrix, tolerance)
    return np.asarray((right.T / values) @ (left.T @ targets))
