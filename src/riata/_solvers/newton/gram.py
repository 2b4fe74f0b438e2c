"""The Hessian Z'HZ of some entries, where H is a loss's curvature in eta."""

import numpy as np
from scipy import sparse

from riata._design.products import THREADED_WORK, inner_products, mirror
from riata._objective.losses import Curvature
from riata._objective.losses.multinomial import scaled_rows
from riata._runtime.arrays import MEMORY_BLOCK_VALUES, Floats, Indices, Matrix, divided, slices
from riata._runtime.threads import parallel_map, thread_count

# A large product is taken in this many panels, each only as far as the diagonal.
PANELS = 8
# Subtracting the coupling can leave only rounding on the diagonal. So an entry's size is taken to
# be at least this share of what it was before.
LEAST_SHARE_LEFT = 1e-4


def gram_of(curvature: Curvature, vectors: Matrix, outputs: Indices) -> Floats:
    """Return the Hessian of entries with these columns (entries x rows, dense or CSR).

    One more row at the end has the size of each entry's own curvature. Results for separate rows
    of X add up.
    """
    count, diagonal = len(outputs), curvature.diagonal
    result = np.empty((count + 1, count))
    gram = result[:count]
    if len(diagonal) == 1:
        _fill_square(vectors, diagonal[0], gram)
    else:
        gram.fill(0.0)
        for output in np.unique(outputs):
            own = np.flatnonzero(outputs == output)
            block = np.empty((len(own), len(own)))
            _fill_square(vectors[own], diagonal[output], block)
            gram[np.ix_(own, own)] = block
    result[count] = gram.diagonal()
    coupled = curvature.coupled(vectors, outputs)
    if coupled is not None:
        coupling = np.empty((count, count))
        _fill_square(coupled, None, coupling)
        gram -= coupling
        np.maximum(gram.diagonal(), LEAST_SHARE_LEFT * result[count], out=result[count])
    return result


def _fill_square(vectors: Matrix, weights: Floats | None, out: Floats) -> None:
    """Set `out` to vectors diag(weights) vectors'."""
    count, n = vectors.shape
    if sparse.issparse(vectors):
        only = np.zeros(count, dtype=np.intp)
        left = vectors if weights is None else scaled_rows(vectors, weights[None], only)
        out[:] = inner_products(left, vectors)
        return
    is_small = count * count * n < 8 * THREADED_WORK or thread_count() == 1
    if is_small and vectors.size <= MEMORY_BLOCK_VALUES:
        rooted = vectors if weights is None else vectors * np.sqrt(weights)
        np.matmul(rooted, rooted.T, out=out)
        return

    def fill(panel: slice) -> None:
        left = vectors[panel] if weights is None else vectors[panel] * weights
        np.matmul(left, vectors[: panel.stop].T, out=out[panel, : panel.stop])

    panels = max(divided(count, PANELS), slices(count, 4 * MEMORY_BLOCK_VALUES // n), key=len)
    parallel_map(fill, reversed(panels))
    mirror(out)
