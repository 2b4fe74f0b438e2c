"""`Moments`: rows reduced to what a fit needs, to be merged, saved and fitted."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from riata._api.glossary import ARRAYS
from riata._api.moments_file import read_moments, write_moments
from riata._arrays.frames import Names, column_names, name_differences
from riata._arrays.training import arrays_of
from riata._design import CentredMoments
from riata._runtime.docstrings import documented
from riata._runtime.outputs import PathLike


@documented(ARRAYS)
class Moments:
    """Rows reduced to what squared loss needs of them, to be merged with ``+``, saved and fitted.

    They are the total weight, the means and the centred cross-products of [X, y]. They merge
    exactly, in any order, so they can be taken on different days or machines. Make them with
    `Moments.of` or `Moments.load`, and fit them with `fit_path`.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> total = riata.Moments.of(X[:200], y[:200]) + riata.Moments.of(X[200:], y[200:])
    >>> total
    Moments(n_rows=442, n_features=10, n_targets=1)
    >>> riata.fit_path(total, alphas=[0.5]).n_nonzero.tolist()
    [4]
    """

    def __init__(self, _moments: CentredMoments, _names: Names = None) -> None:
        if not isinstance(_moments, CentredMoments):
            raise TypeError("Make moments with Moments.of(X, y) or Moments.load(path).")
        self._moments, self._names = _moments, _names

    @classmethod
    def of(cls, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Moments:
        """Take the moments in one pass over the rows.

        Parameters
        ----------
        y : array of shape (rows,) or (rows, targets)
            The numbers to predict.
        """
        return cls(arrays_of(X, y, sample_weight).moments(), column_names(X))

    @property
    def n_rows(self) -> int:
        """The number of rows of positive weight."""
        return self._moments.n_rows

    @property
    def total_weight(self) -> float:
        """The sum of the rows' weights."""
        return self._moments.total_weight

    @property
    def n_features(self) -> int:
        """The number of columns of X."""
        return self._moments.n_columns

    @property
    def n_targets(self) -> int:
        """The number of columns of y."""
        return len(self._moments.y_squares)

    @property
    def feature_names(self) -> Names:
        """The column names, if the rows came in a frame."""
        return self._names

    def __add__(self, other: Moments) -> Moments:
        if not isinstance(other, Moments):
            return NotImplemented
        if differences := name_differences(self._names, other._names):
            raise ValueError(f"Moments of different columns cannot merge. {differences}")
        return Moments(self._moments + other._moments, self._names or other._names)

    def __radd__(self, other: int) -> Moments:
        """Let `sum` start from its 0."""
        if isinstance(other, int) and other == 0:
            return self
        return NotImplemented

    def __repr__(self) -> str:
        sizes = f"n_rows={self.n_rows}, n_features={self.n_features}, n_targets={self.n_targets}"
        return f"Moments({sizes})"

    def save(self, path: PathLike) -> None:
        """Write a file under exactly this name. It appears whole or not at all."""
        write_moments(path, self._moments, self._names)

    @classmethod
    def load(cls, path: PathLike) -> Moments:
        """Read a file that `save` wrote. It holds only numbers and names, never code."""
        return cls(*read_moments(path))
