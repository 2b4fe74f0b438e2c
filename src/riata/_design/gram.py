"""Designs that hold Z'Z, so that solving never returns to the rows."""

import numpy as np
from scipy import sparse

from riata._design.base import Design, spread_of
from riata._design.centred_moments import CentredMoments
from riata._design.centring import weighted
from riata._design.columns import Columns
from riata._design.rows import Rows, checked_total
from riata._design.sparse import SparseDesign
from riata._runtime.arrays import Floats, Indices


class GramDesign(Design):
    """A design whose states are the gradients themselves."""

    whole: Columns

    def take(self, columns: Indices) -> Columns:
        return self.whole.select(columns)

    def origin(self, target: int) -> Floats:
        return np.asarray(self.correlations[target])

    def gradients(self, states: Floats) -> Floats:
        return np.ascontiguousarray(states)


class MomentDesign(GramDesign):
    """A dense Z'Z. The rows, if given, serve only fits that are too delicate for it."""

    def __init__(
        self, moments: CentredMoments, fit_intercept: bool, rows: Rows | None = None
    ) -> None:
        if not moments.n_rows:
            raise ValueError("These moments hold no rows; a fit needs at least one.")
        self.moments, self.rows, self.fit_intercept = moments, rows, fit_intercept
        self.n_rows, self.total_weight = moments.n_rows, checked_total(moments.total_weight)
        p, means, products = moments.n_columns, moments.means, moments.products
        self.means, self.scales, self.constant = spread_of(
            means[:p], products.diagonal() / self.total_weight, fit_intercept
        )
        self.y_means, self.y_scales, self.y_constant = spread_of(
            means[p:], moments.y_squares / self.total_weight, fit_intercept
        )
        if not fit_intercept:
            products = products + self.total_weight * np.outer(means, means[:p])
        factors = np.hstack([self.inverse_scales, np.where(self.y_constant, 0, 1 / self.y_scales)])
        products = products * (self.inverse_scales / self.total_weight)
        products *= factors[:, None]
        self.gram: Floats = products[:p]
        self.correlations = products[p:]
        self.whole = Columns.dense(np.arange(p), self.gram, of_gram=True)


class SparseGramDesign(GramDesign):
    """A sparse Z'Z, such as a column of many levels gives. Its centring is kept apart."""

    def __init__(self, design: SparseDesign) -> None:
        self.rows, self.n_rows, self.total_weight = design.rows, design.n_rows, design.total_weight
        self.fit_intercept, self.correlations = design.fit_intercept, design.correlations
        self.means, self.scales, self.constant = design.means, design.scales, design.constant
        self.y_means, self.y_scales = design.y_means, design.y_scales
        self.y_constant = design.y_constant
        scaling = sparse.diags_array(design.inverse_scales)
        products = weighted(design.X, design.shares).T @ design.X.tocsr()
        values = (scaling @ products @ scaling).tocsr()
        index = np.arange(design.n_columns)
        self.whole = Columns(index, values, design.offsets, design.offsets, of_gram=True)
        self.stored = int(values.nnz)

    def gram_times(self, beta: Floats) -> Floats:
        return self.whole.combine(beta)
