"""A Cholesky factor that knows how far it can be trusted."""

import numpy as np
from scipy import linalg

from riata._runtime.arrays import Floats


class ScaledCholesky:
    """The factor of a symmetric matrix plus a diagonal, scaled to a diagonal of 1.

    A matrix that is a difference has the rounding of its terms, so it is scaled by their `sizes`.
    """

    def __init__(self, matrix: Floats, added: Floats | float, sizes: Floats | None = None) -> None:
        diagonal = matrix.diagonal() + added
        sizes = diagonal if sizes is None else sizes + added
        sizes = np.where(sizes > 0, sizes, 1.0)
        self._scaling = 1 / np.sqrt(sizes)
        scaled = matrix * self._scaling
        scaled *= self._scaling[:, None]
        np.fill_diagonal(scaled, diagonal / sizes)
        norm = max(linalg.lapack.dlange("1", scaled.T), 1.0)
        self._factor, failed = linalg.lapack.dpotrf(scaled.T, lower=1, overwrite_a=1, clean=0)
        inverse_condition = 0.0 if failed else linalg.lapack.dpocon(self._factor, norm, "L")[0]
        self.condition = 1 / inverse_condition if inverse_condition > 0 else np.inf

    def solve(self, right: Floats) -> Floats:
        """Solve for one right-hand side, or for each row of several."""
        scaled = linalg.lapack.dpotrs(self._factor, (right * self._scaling).T, lower=1)[0]
        return np.asarray(scaled.T * self._scaling)

    def whitener(self) -> Floats:
        """Return W, in C order, such that W W' is the inverse."""
        inverse = linalg.lapack.dtrtri(self._factor, lower=1)[0]
        return np.asarray(np.triu(inverse.T) * self._scaling[:, None])
