"""Many models to each pass over the rows, for tall data and for data that is not in this process.

On a block of rows that stays in cache, two matrix products give the linear values and the gradients
of all the models. The blocks' results add up, across threads and across workers alike.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any, Protocol, TypeVar

import numpy as np
from scipy import sparse

from riata._design import Rows
from riata._design.dense import NEAR_ZERO
from riata._design.sparse_products import SparseProducts
from riata._design.thin_products import add_product, product
from riata._objective.losses import Loss, Observed, Sums
from riata._objective.losses.base import N_SUMS
from riata._runtime.arrays import CACHE_BLOCK_VALUES, Factored, Floats, Indices, Matrix, slices
from riata._runtime.threads import parallel_map, stop_if_cancelled, thread_count
from riata._solvers.newton.goal import Point
from riata._solvers.newton.gram import gram_of
from riata._solvers.newton.steering import Refresh

Result = TypeVar("Result")

# A block has about this many values, counting those that are worked out from it four times. It is
# then read a second time from the cache, and Python's part in it is small.
BLOCK_VALUES = 8 * CACHE_BLOCK_VALUES
FEWEST_ROWS = 256
PACKED_WIDTH = 16  # What a sparse row counts as.
# With fewer sparse rows in a block, adding up its Hessian would cost more than taking it.
SPARSE_ROWS_PER_ENTRY = 64
RUNS_PER_THREAD = 8
# Copying a value out of a block costs as much as this many multiplications.
GATHER = 20
# BLAS copies a block before it multiplies. That pays for so many models, or if the block's columns
# lie far apart.
FEWEST_FOR_BLAS = 40


class Pieces(Protocol):
    """Rows that a function can be summed over, wherever they are."""

    @property
    def rows(self) -> Rows | None: ...

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def is_at_hand(self) -> bool: ...

    def merge(self, function: Callable[..., Result], labels: Any = None) -> Result: ...

    def merge_packed(self, function: Callable[..., Result], labels: Any = None) -> Result: ...


@dataclass(frozen=True, eq=False)
class Layout:
    """What a worker must know to evaluate models. Each model is trained on one set of the parts."""

    loss: Loss
    centres: Floats
    inverse_scales: Floats
    counts: Floats  # (sets, parts) How often a set takes the rows of a part.
    totals: Floats  # (sets,) Its weight.
    intercepts: Floats  # (sets, outputs) What its intercept entries are added to.


class Passes:
    def __init__(self, pieces: Pieces, labels: Any, layout: Layout) -> None:
        self._pieces, self._labels, self.layout = pieces, labels, layout

    def points(self, sets: Sequence[int], betas: Sequence[Floats]) -> list[Point]:
        job = partial(_gradients, self.layout, np.array(sets, dtype=np.intp), np.array(betas))
        table = self._pieces.merge_packed(job, self._labels)
        return [
            Point(beta, row[:-N_SUMS].copy(), Sums(*row[-N_SUMS:].tolist()))
            for beta, row in zip(betas, table, strict=True)
        ]

    def grams(self, sets: Sequence[int], requests: Sequence[Refresh], share: float) -> Floats:
        """Return `gram_of` all the entries for each request, judged from a share of the rows."""
        betas = np.array([request.point.beta for request in requests])
        dampings = [request.damping for request in requests]
        job = partial(_grams, self.layout, np.array(sets, dtype=np.intp), betas, dampings, share)
        return self._pieces.merge_packed(job, self._labels)


class _Piece:
    """The rows of one piece, read a block at a time."""

    def __init__(self, layout: Layout, rows: Rows, labels: Indices | None) -> None:
        self._layout, self._rows, self._labels = layout, rows, labels
        X, packed = rows.X, rows.packed
        if packed is None and sparse.issparse(X):
            packed = Factored(X.tocsr())
        is_dense = isinstance(X, np.ndarray)
        is_plain = is_dense and X.dtype == np.float64 and X.itemsize in X.strides
        self._X: Matrix | Factored = X if is_dense else packed
        self._shifts = packed.shifts if packed and not is_dense else 0.0
        remaining = layout.centres - self._shifts
        is_near = not (np.abs(remaining) * layout.inverse_scales > NEAR_ZERO).any()
        self._is_raw = is_near and (not is_dense or (is_plain and X.flags.aligned))
        # X as sparse rows, if it is at hand in that form and needs no centring.
        self.packed = packed if self._is_raw else None
        # The means that the blocks still have.
        self.remaining = remaining if self._is_raw else np.zeros_like(remaining)

    def total(self, of_block: Callable[[slice], Floats], length: int, zero: Floats) -> Floats:
        """Sum a function of blocks of about this many rows."""
        n, step = len(self._rows.y), max(length, FEWEST_ROWS)

        def of_run(run: slice) -> Floats:
            total = zero.copy()
            with np.errstate(over="ignore", invalid="ignore"):  # Such a model's step is refused.
                for part in slices(run.stop - run.start, step):
                    stop_if_cancelled()
                    total += of_block(slice(run.start + part.start, run.start + part.stop))
            return total

        # Threads that run at different speeds finish together if there are several runs for each.
        each = RUNS_PER_THREAD if zero.size <= CACHE_BLOCK_VALUES else 1
        runs = slices(n, max(-(-n // (each * thread_count())), step))
        return reduce(add, parallel_map(of_run, runs)) if runs else zero

    def block(self, part: slice) -> Floats:
        if isinstance(self._X, Factored):
            blends, mixing, _ = self._X
            X = (blends[part] if mixing is None else blends[part] @ mixing).toarray()
        else:
            X = self._X[part]
        return np.asarray(X if self._is_raw else X - (self._layout.centres - self._shifts))

    def observed(self, part: slice) -> Observed:
        layout, rows, count = self._layout, self._rows, part.stop - part.start
        weights = np.ones((1, count))
        if self._labels is not None:
            weights = layout.counts.take(self._labels[part], axis=1)
        if rows.weights is not None:
            weights *= rows.weights[part]
        return layout.loss._on(rows.y[part], weights, layout.totals)

    def coefficients(self, sets: Indices, betas: Floats) -> tuple[Floats, Floats]:
        """Return the slopes on a block (models times outputs x columns), and the intercepts."""
        table = betas.reshape(-1, len(self.remaining) + 1)
        slopes = table[:, :-1] * self._layout.inverse_scales
        intercepts = self._layout.intercepts[sets].ravel() + table[:, -1] - slopes @ self.remaining
        return slopes, intercepts[:, None]

    def linear(self, block: Floats, part: slice, slopes: Floats, intercepts: Floats) -> Floats:
        """Return models x outputs x rows."""
        if len(slopes) >= FEWEST_FOR_BLAS or block.strides[0] == block.itemsize:
            flat = slopes @ block.T
            flat += intercepts
        else:
            flat = np.repeat(intercepts, len(block), axis=1)
            add_product(slopes, block.T, flat)
        return self.with_offsets(flat, part)

    def with_offsets(self, flat: Floats, part: slice) -> Floats:
        """Add them in place, and return the values as models x outputs x rows."""
        linear = flat.reshape(-1, self._layout.loss._n_outputs, flat.shape[1])
        if self._rows.offsets is not None:
            linear += self._rows.offsets[part].T
        return linear


def _gradients(
    layout: Layout, sets: Indices, betas: Floats, rows: Rows, labels: Indices | None = None
) -> Floats:
    """Return each model's gradient followed by its `Sums`."""
    piece, p, count = _Piece(layout, rows, labels), len(layout.centres), len(sets)
    slopes, intercepts = piece.coefficients(sets, betas)

    used = np.flatnonzero(slopes.any(axis=0))
    is_few = len(used) * (GATHER + len(slopes)) < p * len(slopes)
    needed = slopes.take(used, axis=1) if is_few else slopes

    def of_block(part: slice) -> Floats:
        block = piece.block(part)
        linear = piece.linear(block[:, used] if is_few else block, part, needed, intercepts)
        sums = piece.observed(part).evaluate(linear, sets)
        residuals = linear.reshape(len(slopes), -1)
        table = np.column_stack([product(residuals, block), residuals.sum(axis=1)])
        return np.hstack([table.reshape(count, -1), sums])

    def of_packed_block(products: SparseProducts, part: slice) -> Floats:
        thin = products.linear(part)
        sums = piece.observed(part).evaluate(piece.with_offsets(thin[: len(slopes)], part), sets)
        return np.hstack([products.gradients(part, thin).reshape(count, -1), sums])

    if piece.packed is None:
        zero = np.zeros((count, betas.shape[1] + N_SUMS))
        result = piece.total(of_block, BLOCK_VALUES // (p + 4 * len(slopes)), zero)
        table = result[:, :-N_SUMS].reshape(len(slopes), p + 1)
    else:
        products = SparseProducts(piece.packed, np.hstack([slopes, intercepts]))
        zero = np.zeros((count, layout.loss._n_outputs * products.width + N_SUMS))
        length = BLOCK_VALUES // (PACKED_WIDTH + 2 * len(slopes))
        result = piece.total(partial(of_packed_block, products), length, zero)
        table = products.mixed(result[:, :-N_SUMS].reshape(len(slopes), -1))
    with np.errstate(over="ignore", invalid="ignore"):
        table[:, :p] -= np.outer(table[:, p], piece.remaining)
        table[:, :p] *= layout.inverse_scales
    return np.hstack([table.reshape(count, -1), result[:, -N_SUMS:]])


def _grams(
    layout: Layout,
    sets: Indices,
    betas: Floats,
    dampings: Sequence[float],
    share: float,
    rows: Rows,
    labels: Indices | None = None,
) -> Floats:
    piece, p, size = _Piece(layout, rows, labels), len(layout.centres), betas.shape[1]
    slopes, intercepts = piece.coefficients(sets, betas)
    outputs, columns = np.divmod(np.arange(size), p + 1)

    # Sparse rows stay sparse, so their products are centred afterwards.
    products = None
    if piece.packed is not None and size == p + 1:
        products = SparseProducts(piece.packed, np.hstack([slopes, intercepts]))
        outputs = np.zeros(products.width, dtype=np.intp)

    def dense_rows(part: slice) -> tuple[Floats, Matrix]:
        block = piece.block(part)
        centred = np.empty((len(block), p + 1))
        centred[:, p] = 1.0
        np.subtract(block, piece.remaining, out=centred[:, :p])
        vectors = centred.T if size == p + 1 else centred.T[columns]
        return piece.linear(block, part, slopes, intercepts), vectors

    def of_block(whole: slice) -> Floats:
        part = slice(whole.start, whole.start + math.ceil(share * (whole.stop - whole.start)))
        if products is None:
            linear, vectors = dense_rows(part)
        else:
            linear = piece.with_offsets(products.linear(part)[: len(sets)], part)
            vectors = products.with_ones(part).T
        observed = piece.observed(part)
        grams = [
            gram_of(observed.curvature(etas, own, damping), vectors, outputs)
            for etas, own, damping in zip(linear, sets, dampings, strict=True)
        ]
        return np.asarray(np.multiply(grams, (whole.stop - whole.start) / vectors.shape[1]))

    width = size if products is None else PACKED_WIDTH
    fewest = size if products is None else SPARSE_ROWS_PER_ENTRY * size
    length = max(int(BLOCK_VALUES / (4 * width * share)), fewest)
    result = piece.total(of_block, length, np.zeros((len(sets), len(outputs) + 1, len(outputs))))
    if products is not None:
        means = np.append(piece.remaining, 0.0)
        grams = (products.mixed(products.mixed(each[:-1]).T) for each in result)
        result = np.array([_centred(gram, means) for gram in grams])
    factors = np.append(layout.inverse_scales, 1.0)[columns]
    result[:, :-1] *= factors * factors[:, None]
    result[:, -1] *= factors**2
    return result


def _centred(gram: Floats, means: Floats) -> Floats:
    """Return a `gram_of` columns less their means, from the raw one. The intercept comes last."""
    gram = gram - np.outer(means, gram[-1])
    gram -= np.outer(gram[:, -1], means)
    return np.vstack([gram, np.maximum(gram.diagonal(), 0.0)])
