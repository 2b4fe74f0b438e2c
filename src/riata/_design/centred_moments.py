"""Moments: all that squared loss needs to know about the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from riata._design.centred_blocks import blocks_of
from riata._design.centring import centred_dense, centred_sparse, weighted
from riata._design.products import THREADED_WORK, inner_products, mirror
from riata._design.rows import LARGEST_VALUE, Rows, refuse_bad_values
from riata._runtime.arrays import Floats, Indices, Matrix, divided, slices
from riata._runtime.threads import parallel_map, stop_if_cancelled, thread_count

# The products of this many columns take 7.2 GB.
MOST_COLUMNS = 30_000
# Above this density, dense blocks multiply faster than a sparse product does.
DENSE_ENOUGH = 0.12
# Each thread keeps its own products. Beyond two, they may take this share of the size of X.
THREAD_MEMORY_SHARE = 0.125


@dataclass(frozen=True, eq=False)
class CentredMoments:
    """The total weight, means and centred cross-products of [X, y], for p columns and t targets.

    Moments merge exactly, so rows can be taken in any pieces. They are never subtracted: that
    would lose the precision that centring keeps.
    """

    n_rows: int  # Those of positive weight.
    total_weight: float
    anchor: Floats  # (p + t,) The means are anchor + offset.
    offset: Floats  # (p + t,)
    products: Floats  # (p + t, p) The weighted sums [X, y]'X, about the means.
    y_squares: Floats  # (t,) The weighted sums of squares of y, about its means.

    @property
    def n_columns(self) -> int:
        return int(self.products.shape[1])

    @property
    def means(self) -> Floats:
        return self.anchor + self.offset

    @classmethod
    def of(cls, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "CentredMoments":
        return cls.of_rows(Rows.checked(X, y, sample_weight))

    @classmethod
    def of_rows(cls, rows: Rows) -> "CentredMoments":
        """Take the moments in one pass over X, on threads, with no copy of a dense X."""
        p, t = rows.X.shape[1], rows.y.shape[1]
        if p > MOST_COLUMNS:
            raise ValueError(
                f"The moments of {p:,} columns would take {8e-9 * p * p:,.0f} GB; the limit is "
                f"{MOST_COLUMNS:,} columns. Fit the rows themselves, as a sparse matrix if need be."
            )
        if not rows.n_rows:
            return cls(0, 0.0, np.zeros(p + t), np.zeros(p + t), np.zeros((p + t, p)), np.zeros(t))
        with np.errstate(invalid="ignore", over="ignore"):
            if not sparse.issparse(rows.X):
                moments = _of_blocks(rows, rows.X)
            elif rows.X.nnz > DENSE_ENOUGH * len(rows.y) * p:
                moments = _of_blocks(rows, rows.X.tocsr())
            else:
                moments = _of_sparse(rows)
            spread = np.sqrt(np.abs(moments.products.diagonal()) / moments.total_weight)
            if not (spread + np.abs(moments.means[:p]) <= LARGEST_VALUE).all():
                refuse_bad_values("X", rows.X)
        # Moments are saved and sent, so the anchor must not stay a row of the data.
        means = moments.means
        return replace(moments, anchor=means, offset=(moments.anchor - means) + moments.offset)

    @classmethod
    def merged(cls, parts: Sequence["CentredMoments"]) -> "CentredMoments":
        """Return the moments of all the parts' rows: their own products, plus their means'."""
        shapes = {(part.n_columns, len(part.y_squares)) for part in parts}
        if len(shapes) > 1:
            described = " and ".join(f"{p} columns with {t} targets" for p, t in sorted(shapes))
            raise ValueError(f"Moments of different shapes cannot merge: {described}.")
        filled = [part for part in parts if part.n_rows] or parts[:1]
        if len(filled) == 1:
            return filled[0]
        weights = np.array([part.total_weight for part in filled])
        anchor, p = filled[int(weights.argmax())].anchor, filled[0].n_columns
        means = np.array([(part.anchor - anchor) + part.offset for part in filled])
        offset = weights @ means / weights.sum()
        spread = (means - offset) * np.sqrt(weights)[:, None]
        products, y_squares = spread.T @ spread[:, :p], (spread[:, p:] ** 2).sum(axis=0)
        for part in filled:
            products += part.products
            y_squares += part.y_squares
        n_rows = sum(part.n_rows for part in filled)
        return cls(n_rows, float(weights.sum()), anchor, offset, products, y_squares)

    def __add__(self, other: "CentredMoments") -> "CentredMoments":
        return CentredMoments.merged([self, other])

    def mixed(self, mixing: Matrix) -> "CentredMoments":
        """Return the moments of X @ mixing, with the same targets."""
        p = self.n_columns
        across = self.products @ mixing
        square = across[:p].T @ mixing
        anchor, offset = (
            np.append(each[:p] @ mixing, each[p:]) for each in (self.anchor, self.offset)
        )
        products = np.vstack([(square + square.T) / 2, across[p:]])
        return replace(self, anchor=anchor, offset=offset, products=products)

    def squared_errors(
        self, coefs: Floats, intercepts: Floats, target: int | Indices = 0
    ) -> Floats:
        """Return the weighted mean squared error on these rows, for each row of `coefs`.

        They are all for one target, or each for its own.
        """
        p, means = self.n_columns, self.means
        slopes = coefs @ self.products[:p] - 2 * self.products[p + target]
        variance = (self.y_squares[target] + (slopes * coefs).sum(axis=1)) / self.total_weight
        bias = means[p + target] - intercepts - coefs @ means[:p]
        return np.asarray(np.maximum(variance, 0.0) + bias**2)


def _of_blocks(rows: Rows, X: Matrix) -> CentredMoments:
    n, p = rows.n_rows, X.shape[1]
    count = min(max(2, int(THREAD_MEMORY_SHARE * n / p)), 1 + n * p * p // THREADED_WORK)
    count = min(count, thread_count()) if count > 1 else 1
    return CentredMoments.merged(parallel_map(lambda run: _of_run(rows, X, run), divided(n, count)))


def _of_run(rows: Rows, X: Matrix, run: slice) -> CentredMoments:
    """Take the moments of a run of rows, a block at a time: anchor, centre, then multiply.

    Each block is centred on its own mean. One more row, the step from the mean so far to the
    block's, weighted W1 W2 / (W1 + W2), adds what merging the two would.
    """
    p, t, length = X.shape[1], rows.y.shape[1], run.stop - run.start
    blocks = blocks_of(rows, X, run)
    total, offset, products, y_squares = 0.0, np.zeros(p + t), np.zeros((p + t, p)), np.zeros(t)
    for part in slices(length, blocks.most_rows):
        stop_if_cancelled()
        size, weight = part.stop - part.start, float(blocks.weights[part].sum())
        step = blocks.centre(part) - offset
        blocks.values[size] = step * math.sqrt(total * weight / (total + weight))
        total += weight
        offset += step * (weight / total)
        blocks.add_products(size + 1, products)
        y = blocks.values[: size + 1, p:]
        y_squares += np.einsum("ij,ij->j", y, y)
    mirror(products)
    return CentredMoments(length, total, blocks.anchor, offset, products, y_squares)


def _of_sparse(rows: Rows) -> CentredMoments:
    weights = rows.kept_weights
    total = float(weights.sum())
    X = centred_sparse(rows, weights / total)
    y = centred_dense(rows.y[rows.index()], weights / total)
    square = inner_products(weighted(X.values, weights).T, X.values.T)
    square -= total * np.outer(X.remaining, X.remaining)
    products = np.vstack([square, (y.values.T * weights) @ X.values])
    anchor, offset = np.hstack([X.anchor, y.anchor]), np.hstack([X.offset, y.offset])
    return CentredMoments(rows.n_rows, total, anchor, offset, products, weights @ y.values**2)
