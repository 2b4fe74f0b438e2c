"""The Hessian Z'HZ of some entries, where H is a loss's curvature in eta."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from riata._design.products import THREADED_WORK, mirror
from riata._design.thin_products import add_product
from riata._objective.losses import Curvature
from riata._runtime.arrays import (
    MEMORY_BLOCK_VALUES,
    Compressed,
    Floats,
    Indices,
    Matrix,
    divided,
    slices,
)
from riata._runtime.compiled import kernel
from riata._runtime.threads import parallel_map, thread_count

# A large product is taken in this many panels, each only as far as the diagonal.
PANELS = 8
# A block of rows from a pass is in the cache already, and is multiplied in panels of this width.
THIN = 48
# Subtracting the coupling can leave only rounding on the diagonal. So an entry's size is taken to
# be at least this share of what it was before.
LEAST_SHARE_LEFT = 1e-4


def gram_of(curvature: Curvature, vectors: Matrix, outputs: Indices) -> Floats:
    """Return the Hessian of entries with these columns (entries x rows, dense or CSC).

    The entries' `outputs` must be in rising order. One more row at the end has the size of each
    entry's own curvature. Results for separate rows of X add up.
    """
    count, diagonal, within = len(outputs), curvature.diagonal, curvature.within_rows
    result = np.zeros((count + 1, count))
    gram, sizes, coupled = result[:count], result[count], curvature.between_rows(vectors)
    if sparse.issparse(vectors):
        rows = vectors.data, vectors.indices, vectors.indptr
        _add_sparse_rows(rows, outputs, diagonal, within, np.empty(count), gram, sizes)
        mirror(gram)
    else:
        if len(diagonal) == 1:
            _fill_square(vectors, diagonal[0], gram)
        else:
            edges = np.searchsorted(outputs, np.arange(len(diagonal) + 1))
            for weights, (first, last) in zip(diagonal, pairwise(edges), strict=True):
                _fill_square(vectors[first:last], weights, gram[first:last, first:last])
        sizes[:] = gram.diagonal()
        coupled = coupled if within is None else vectors * within[outputs]
    if coupled is not None:
        coupling = np.empty((count, count))
        _fill_square(coupled, None, coupling)
        gram -= coupling
    np.maximum(gram.diagonal(), LEAST_SHARE_LEFT * sizes, out=sizes)
    return result


@kernel
def _add_sparse_rows(
    rows: Compressed,
    outputs: Indices,
    diagonal: Floats,
    within: Floats | None,
    scratch: Floats,
    gram: Floats,
    sizes: Floats,
) -> None:
    """Add each row's part of the lower triangle. Its entries are in rising order."""
    all_values, all_entries, starts = rows
    for i in range(len(starts) - 1):
        values, entries = (
            all_values[starts[i] : starts[i + 1]],
            all_entries[starts[i] : starts[i + 1]],
        )
        first = 0  # The row's first entry of the same output.
        for a in range(len(values)):
            output, target = outputs[entries[a]], gram[entries[a]]
            first = first if outputs[entries[first]] == output else a
            weighted = diagonal[output, i] * values[a]
            sizes[entries[a]] += weighted * values[a]
            for b in range(np.uintp(first), np.uintp(a + 1)):
                target[np.uintp(entries[b])] += weighted * values[b]
            if within is not None:
                scratch[a] = joined = within[output, i] * values[a]
                for b in range(np.uintp(a + 1)):
                    target[np.uintp(entries[b])] -= joined * scratch[b]


def _fill_square(vectors: Floats, weights: Floats | None, out: Floats) -> None:
    """Set `out`, which is 0 if there are weights, to vectors diag(weights) vectors'."""
    count, n = vectors.shape
    if weights is not None and count > THIN and vectors.strides[0] == vectors.itemsize:
        _add_square_of_block(vectors.T, weights, out)
        return
    is_small = count * count * n < 8 * THREADED_WORK or thread_count() == 1
    if is_small and vectors.size <= MEMORY_BLOCK_VALUES:
        rooted = vectors if weights is None else vectors * np.sqrt(weights)
        np.matmul(rooted, rooted.T, out=out)
        return

    def fill(panel: slice) -> None:
        left = vectors[panel] if weights is None else vectors[panel] * weights
        np.matmul(left, vectors[: panel.stop].T, out=out[panel, : panel.stop])

    panels = max(
        divided(count, PANELS), slices(count, 4 * MEMORY_BLOCK_VALUES // max(n, 1)), key=len
    )
    parallel_map(fill, reversed(panels))
    mirror(out)


def _add_square_of_block(block: Floats, weights: Floats, out: Floats) -> None:
    for first in range(0, len(out), THIN):
        panel = slice(first, first + THIN)
        weighted = block[:, panel] * weights[:, None]
        add_product(weighted.T, block[:, : panel.stop], out[panel, : panel.stop])
    mirror(out)
