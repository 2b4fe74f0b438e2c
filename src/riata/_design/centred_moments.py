"""Moments: all that squared loss needs to know about the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from riata._design.centring import centred_dense, centred_sparse, weighted
from riata._design.products import THREADED_WORK, add_products, inner_products, mirror
from riata._design.rows import LARGEST_VALUE, Rows, refuse_bad_values
from riata._runtime.arrays import CACHE_BLOCK_VALUES, Floats, Indices, Matrix, divided, slices
from riata._runtime.compiled import for_kernels, ordered_kernel, suits_kernels
from riata._runtime.threads import parallel_map, stop_if_cancelled, thread_count

# The products of this many columns take 7.2 GB.
MOST_COLUMNS = 30_000
# With fewer rows in a block, BLAS spends its time on the running total and not on multiplying.
FEWEST_PRODUCT_ROWS = 256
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


@ordered_kernel
def _centre_block(
    X: Floats, rows: Indices, weights: Floats, anchor: Floats, mean: Floats, block: Floats
) -> None:
    """Fill `block` with some rows of [X, y], less their own mean, times the roots of their weights.

    The block arrives with y in its last columns. `mean` is set to the mean less the anchor.
    """
    p, width, total = X.shape[1], len(anchor), 0.0
    for j in range(width):
        mean[j] = 0.0
    for i in range(len(rows)):
        source, target, weight = X[rows[i]], block[i], weights[i]
        total += weight
        for j in range(p):
            mean[j] += weight * (source[j] - anchor[j])
        for j in range(p, width):
            mean[j] += weight * (target[j] - anchor[j])
    for j in range(width):
        mean[j] /= total
    for i in range(len(rows)):
        source, target, root = X[rows[i]], block[i], math.sqrt(weights[i])
        for j in range(p):
            target[j] = ((source[j] - anchor[j]) - mean[j]) * root
        for j in range(p, width):
            target[j] = ((target[j] - anchor[j]) - mean[j]) * root


def _of_run(rows: Rows, X: Matrix, run: slice) -> CentredMoments:
    """Take the moments of a run of rows, a block at a time: anchor, centre, then multiply.

    Each block is centred on its own mean. One more row, the step from the mean so far to the
    block's, weighted W1 W2 / (W1 + W2), adds what merging the two would.
    """
    p, t, length = X.shape[1], rows.y.shape[1], run.stop - run.start
    weights = np.ascontiguousarray(rows.kept_weights[run])
    numbers = np.arange(run.start, run.stop) if rows.kept is None else rows.kept[run]
    in_place = isinstance(X, np.ndarray) and suits_kernels(X)

    def read(part: slice) -> tuple[Floats, Indices]:
        """Return an array for the kernel, and where these rows are in it."""
        if in_place:
            return for_kernels(X), numbers[part]
        values = X[rows.index(slice(run.start + part.start, run.start + part.stop))]
        values = values.toarray() if sparse.issparse(values) else values
        return for_kernels(values), np.arange(len(values))

    heaviest = int(weights.argmax())
    values, chosen = read(slice(heaviest, heaviest + 1))
    anchor = np.concatenate([values[chosen[0]], rows.y[numbers[heaviest]]])
    step = min(length, max(FEWEST_PRODUCT_ROWS, CACHE_BLOCK_VALUES // (p + t)))
    block, mean = np.empty((step + 1, p + t)), np.empty(p + t)
    total, offset, products, y_squares = 0.0, np.zeros(p + t), np.zeros((p + t, p)), np.zeros(t)
    for part in slices(length, step):
        stop_if_cancelled()
        size, weight = part.stop - part.start, float(weights[part].sum())
        block[:size, p:] = rows.y[numbers[part]]
        _centre_block(*read(part), weights[part], anchor, mean, block)
        mean -= offset
        block[size] = mean * math.sqrt(total * weight / (total + weight))
        total += weight
        offset += mean * (weight / total)
        add_products(block, size + 1, products)
        y_squares += np.einsum("ij,ij->j", block[: size + 1, p:], block[: size + 1, p:])
    mirror(products)
    return CentredMoments(length, total, anchor, offset, products, y_squares)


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
