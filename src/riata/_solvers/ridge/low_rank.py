"""Ridge varies so smoothly with alpha that a few vectors combine to give those of every alpha."""

import numpy as np

from riata._runtime.arrays import Floats
from riata._runtime.decompositions import svd

# Singular values below this share of the largest are dropped.
NEGLIGIBLE = 1e-13


def combinations(vectors: Floats) -> tuple[Floats, Floats]:
    """Return `mixing` and `few`, with mixing @ few equal to each row of `vectors` to rounding."""
    sizes = np.abs(vectors).max(axis=1, initial=0.0)[:, None]
    mixing, values, few = svd(vectors / np.where(sizes, sizes, 1.0))
    count = max(int((values > NEGLIGIBLE * values.max(initial=0.0)).sum()), 1)
    return sizes * mixing[:, :count] * values[:count], few[:count]
