"""A piece of the rows in the standard units of them all, for a second pass on workers."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from riata._design import Design, Rows
from riata._runtime.arrays import Floats


class StandardUnits(NamedTuple):
    """What a worker must know of all the rows."""

    fit_intercept: bool
    total_weight: float
    means: Floats
    inverse_scales: Floats
    y_means: Floats
    inverse_y_scales: Floats

    @classmethod
    def of(cls, design: Design) -> "StandardUnits":
        of_X = design.means, design.inverse_scales
        of_y = design.y_means, np.where(design.y_constant, 0.0, 1 / design.y_scales)
        return cls(design.fit_intercept, design.total_weight, *of_X, *of_y)


class StandardPiece:
    """Its attributes mean what a `RowDesign`'s do."""

    def __init__(self, rows: Rows, units: StandardUnits) -> None:
        self._X = (rows.X.tocsr() if sparse.issparse(rows.X) else rows.X)[rows.index()]
        self._units, self.fit_intercept = units, units.fit_intercept
        self.shares = rows.kept_weights / units.total_weight
        self._roots = np.sqrt(self.shares)[:, None]
        centred = rows.y[rows.index()] - units.y_means
        self.targets = (centred * units.inverse_y_scales * self._roots).T

    def block(self, part: slice) -> Floats:
        X = self._X[part].toarray() if sparse.issparse(self._X) else self._X[part]
        return np.asarray((X - self._units.means) * self._units.inverse_scales * self._roots[part])
