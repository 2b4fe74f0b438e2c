"""Some entries, with the products that Newton's method takes of their columns."""

from abc import ABC, abstractmethod

import numpy as np

from riata._design import RowDesign
from riata._design.sparse import SparseDesign
from riata._objective.losses import Curvature
from riata._runtime.arrays import Floats, Indices

# Costs, in reads of one value from a dense matrix: of a sparse entry, and of a multiplication
# within a product of matrices.
SPARSE_ENTRY, MULTIPLICATION = 5.0, 0.1


class Entries(ABC):
    """Entry e is output e // (p + 1) and column e % (p + 1). Column p is all ones."""

    def __init__(self, design: RowDesign, n_outputs: int, index: Indices) -> None:
        self.design, self.n_outputs, self.index = design, n_outputs, index
        self.outputs, self.columns = np.divmod(index, design.n_columns + 1)

    @property
    @abstractmethod
    def product_cost(self) -> float:
        """That of `linear` or `products`."""

    @property
    @abstractmethod
    def gram_cost(self) -> float: ...

    @abstractmethod
    def linear(self, beta: Floats) -> Floats:
        """Return Z beta, as outputs x rows."""

    @abstractmethod
    def products(self, residuals: Floats) -> Floats:
        """Return each entry's column times its output's residuals."""

    @abstractmethod
    def squares(self, weights: Floats) -> Floats:
        """Return the weighted sum of each entry's squared column, or roughly that."""

    @abstractmethod
    def gram(self, curvature: Curvature) -> Floats:
        """Return `gram_of` these entries."""

    @property
    def dense_columns(self) -> Floats | None:
        """Each entry's column as a row, if there is one output and they are held like that."""
        return None

    def sizes(self, curvature: Curvature) -> Floats:
        """Return the diagonal of the Hessian, or roughly that."""
        diagonal, within = curvature.diagonal, curvature.within_rows
        return self.squares(diagonal if within is None else np.maximum(diagonal - within**2, 0))

    def turned(self, curvature: Curvature, step: Floats) -> Floats:
        """Return the Hessian times a step."""
        return self.products(curvature.times(self.linear(step)))

    def exchanged(self, leaving: Indices, entering: Indices) -> "Entries":
        """Return these entries without those at some places, and with at least as many others.

        They may come in any order within an output. This object is used up.
        """
        index = np.sort(np.concatenate([np.delete(self.index, leaving), entering]))
        return type(self)(self.design, self.n_outputs, index)

    def some(self, places: Indices) -> "Entries":
        return self if len(places) == len(self.index) else _Some(self, places)


def all_products(design: RowDesign, residuals: Floats) -> Floats:
    """Return every entry's gradient for each model's residuals (models x outputs x rows)."""
    flat = residuals.reshape(-1, design.n_rows)
    table = np.empty((len(flat), design.n_columns + 1))
    table[:, :-1], table[:, -1] = design.gradients(flat / design.roots), flat.sum(axis=1)
    if isinstance(design, SparseDesign):  # Its gradients are of centred columns.
        table[:, :-1] += np.outer(table[:, -1], design.offsets)
    return table.reshape(len(residuals), -1)


class _Some(Entries):
    """Some of a set of entries, whose products are taken whole."""

    def __init__(self, whole: Entries, places: Indices) -> None:
        super().__init__(whole.design, whole.n_outputs, whole.index[places])
        self._whole, self._places = whole, places

    @property
    def product_cost(self) -> float:
        return self._whole.product_cost

    @property
    def gram_cost(self) -> float:
        return self._whole.gram_cost

    def linear(self, beta: Floats) -> Floats:
        widened = np.zeros(len(self._whole.index))
        widened[self._places] = beta
        return self._whole.linear(widened)

    def products(self, residuals: Floats) -> Floats:
        return self._whole.products(residuals)[self._places]

    def squares(self, weights: Floats) -> Floats:
        return self._whole.squares(weights)[self._places]

    def gram(self, curvature: Curvature) -> Floats:
        rows = np.append(self._places, -1)
        return np.asarray(self._whole.gram(curvature)[np.ix_(rows, self._places)])
