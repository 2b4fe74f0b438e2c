"""What every exact solver returns."""

from typing import NamedTuple

import numpy as np

from riata._runtime.arrays import Floats, Indices


class Solutions(NamedTuple):
    """Solutions in standard units, one row each, for some or all of the columns."""

    betas: Floats
    gaps: Floats
    n_iter: Indices
    solver: str

    @classmethod
    def direct(cls, betas: Floats, gaps: Floats, solver: str) -> "Solutions":
        """Return the solutions of a method that has no epochs to count."""
        return cls(betas, gaps, np.ones(len(gaps), dtype=np.intp), solver)

    @classmethod
    def joined(cls, parts: list["Solutions"]) -> "Solutions":
        if len(parts) == 1:
            return parts[0]
        betas, gaps, n_iter, solvers = zip(*parts, strict=True)
        return cls(np.vstack(betas), np.hstack(gaps), np.hstack(n_iter), solvers[-1])

    def select(self, rows: Indices | slice) -> "Solutions":
        return Solutions(self.betas[rows], self.gaps[rows], self.n_iter[rows], self.solver)
