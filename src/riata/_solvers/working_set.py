"""The working set: the columns that a solver may use, and their current coefficients."""

import numpy as np

from riata._design import Design, MomentDesign
from riata._design.products import set_rows_and_columns
from riata._objective import Terms
from riata._runtime.arrays import Floats, Indices

# The Gram matrix gets this much spare room when it outgrows its array, so that it is seldom copied.
GRAM_HEADROOM = 1.3
# It starts with room for a lasso's usual two columns to a row, up to this many.
FIRST_GRAM_ROOM = 1_000
# The Gram matrix and the factor of this many columns take 14 GB together.
MOST_GRAM_COLUMNS = 30_000


class WorkingSet:
    """Some columns of a design, each at a fixed place.

    A column that leaves gives its place to one that enters, so that the Gram matrix and the active
    set's factor stay valid for the columns that remain.
    """

    def __init__(self, design: Design, target: int, terms: Terms, index: Indices | None) -> None:
        """Start from the columns in `index`, or from all the columns of a dense Z'Z."""
        self.design, self.target, self.all_terms = design, target, terms
        self.origin = design.origin(target)
        if index is None:
            assert isinstance(design, MomentDesign)
            self.columns, self._gram = design.whole, design.gram
        else:
            self.columns, self._gram = design.take(index), np.empty((0, 0))
        self._stale = np.full(self.size, index is not None)
        self.beta = np.zeros(self.size)
        self._describe()

    @property
    def index(self) -> Indices:
        return self.columns.index

    @property
    def size(self) -> int:
        return len(self.columns.index)

    @property
    def has_gram(self) -> bool:
        return bool(len(self._gram))

    def _describe(self) -> None:
        self.terms = self.all_terms.take(self.index)
        self.correlations: Floats = self.design.correlations[self.target, self.index]

    def admit(self, entering: Indices, free_places: Indices) -> None:
        """Add columns, in the places of those that may leave and then at the end."""
        extra = max(len(entering) - len(free_places), 0)
        places = np.hstack([free_places[: len(entering)], self.size + np.arange(extra)])
        self.columns = self.columns.updated(places, self.design.take(entering))
        self.beta = np.hstack([self.beta, np.zeros(extra)])
        self._stale = np.hstack([self._stale, np.ones(extra, dtype=bool)])
        self._stale[places] = True
        self._describe()

    def gram(self) -> Floats:
        """Return an array whose leading square is these columns' Z'Z, brought up to date."""
        size, known = self.size, len(self._gram)
        if size > known:
            if size > MOST_GRAM_COLUMNS:
                raise ValueError(
                    f"The active set would need the Gram matrix of {size:,} columns; the limit is "
                    f"{MOST_GRAM_COLUMNS:,}. Use a larger alpha, or solver='cd' with max_iter."
                )
            usual = min(2 * self.design.n_rows, FIRST_GRAM_ROOM)
            room = min(max(int(size * GRAM_HEADROOM), usual), self.design.n_columns)
            self._gram, old = np.empty((room, room)), self._gram
            self._gram[:known, :known] = old
        if self._stale.any():
            places = np.flatnonzero(self._stale)
            set_rows_and_columns(self._gram, places, np.ascontiguousarray(self.gram_rows(places)))
            self._stale[:] = False
        return self._gram

    def state(self, beta: Floats) -> Floats:
        """Return the residual, or the gradients, at `beta`; see `Columns`."""
        return self.origin - self.columns.combine(beta)

    def squared_error(self, beta: Floats, gradient: Floats) -> float:
        """Return |y - Z beta|^2 = y'y - beta.(Z'y + gradient)."""
        total = 0.0 if self.design.y_constant[self.target] else 1.0
        return max(total - float(beta @ (self.correlations + gradient)), 0.0)

    def gram_rows(self, places: Indices) -> Floats:
        return self.columns.select(places).gram(self.columns)
