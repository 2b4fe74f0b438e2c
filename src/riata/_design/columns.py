"""A few columns of a design, in the form that solvers compute with."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from riata._design.products import inner_products, less_outer
from riata._runtime.arrays import Floats, Indices, Matrix


@dataclass(frozen=True, eq=False)
class Columns:
    """One vector for each chosen column: the column z_j itself, or its row of Z'Z (`of_gram`).

    Either way, subtracting `combine(beta)` from the design's `origin` gives a state from which
    `gradients` follow: the residual in the first case, and every gradient in the second.

    Sparse vectors stay sparse because their centring is kept apart: vector j is
    values[j] - offsets[j] * base. Dense vectors have no offsets.
    """

    index: Indices
    values: Matrix  # (columns, length), C-ordered or CSR
    offsets: Floats
    base: Floats
    of_gram: bool = False

    @classmethod
    def dense(cls, index: Indices, values: Floats, of_gram: bool = False) -> "Columns":
        return cls(index, values, np.zeros(len(index)), np.zeros(values.shape[1]), of_gram)

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.values))

    @cached_property
    def _upright(self) -> Matrix:
        """The transpose, which for a few sparse columns costs as much to set up as to multiply."""
        return self.values.T

    def select(self, places: Indices) -> "Columns":
        index, values, offsets = self.index[places], self.values[places], self.offsets[places]
        return replace(self, index=index, values=values, offsets=offsets)

    def updated(self, places: Indices, new: "Columns") -> "Columns":
        """Put `new` at the given places, which may run past the end. This object is used up."""
        size = len(self.index)
        source = np.arange(max(size, places.max() + 1))
        source[places] = size + np.arange(len(places))
        if self.is_sparse:
            values = sparse.vstack([self.values, new.values], format="csr")[source]
        else:
            values = self.values
            if len(source) > size:
                values = np.empty((len(source), len(self.base)))
                values[:size] = self.values
            values[places] = new.values
        index, offsets = np.hstack([self.index, new.index]), np.hstack([self.offsets, new.offsets])
        return replace(self, index=index[source], values=values, offsets=offsets[source])

    def block(self, part: slice = slice(None)) -> Floats:
        """Return a run of the vectors' entries as a dense array, one column for each vector."""
        if not self.is_sparse:
            return np.asarray(self.values[:, part].T)
        stored: Floats = self.values[:, part].toarray().T
        return stored - np.outer(self.base[part], self.offsets)

    def combine(self, beta: Floats) -> Floats:
        """Return sum_j beta_j vector_j, for one beta or for each row of several."""
        if not self.is_sparse:
            return np.asarray(beta @ self.values)
        total: Floats = (self._upright @ beta.T).T
        if beta.ndim == 1:
            return np.asarray(total - (beta @ self.offsets) * self.base)
        return less_outer(total, beta @ self.offsets, self.base)

    def gradients(self, state: Floats) -> Floats:
        """Return these columns' gradients at one state, or at each row of several."""
        if self.of_gram:
            return state[..., self.index]
        if not self.is_sparse:
            return np.asarray(state @ self._upright)
        if state.ndim > 1:
            return less_outer((self.values @ state.T).T, state @ self.base, self.offsets)
        return np.asarray(self.values @ state - self.offsets * (self.base @ state))

    def gram(self, other: "Columns") -> Floats:
        """Return the block of Z'Z with these columns down and `other` across."""
        if self.of_gram:
            block = self.values[:, other.index]
            block = block.toarray() if self.is_sparse else block
        else:
            block = inner_products(self.values, other.values)
        return less_outer(block, self.offsets, other.offsets) if self.is_sparse else block
