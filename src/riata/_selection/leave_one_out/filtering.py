"""Ridge's fitted values at many alphas, for the price of a few."""

from collections.abc import Callable

import numpy as np

from riata._runtime.arrays import Floats
from riata._solvers.ridge.low_rank import combinations

# No filter is changed by more than this share of itself.
FILTER_ROUNDING = 1e-11
SINGLE_ROUNDING = float(np.finfo(np.float32).eps)
# With fewer targets, converting to single precision costs more than it saves.
MANY_TARGETS = 32


def filtered(filters: Floats, loads: Floats) -> Callable[[Floats], Floats]:
    """Return the map from Q (rows x rank) to sum_k Q_ik filters_ak loads_tk, for each (i, a, t).

    Only the few filters that combine to give them all go through the large product. The last of
    those are such small corrections that single precision, at twice the speed, loses nothing.
    """
    (mixing, few), allowed = combinations(filters), FILTER_ROUNDING * np.abs(filters)
    combined = (np.abs(mixing @ few - filters) <= allowed).all()
    few = few if combined else filters
    main, targets = len(few), len(loads)
    if combined and targets >= MANY_TARGETS:
        while main > 1:
            tail = mixing[:, main - 1 :] @ few[main - 1 :]
            if (SINGLE_ROUNDING * np.abs(tail) > allowed).any():
                break
            main -= 1
    weights = (few[:, None, :] * loads).reshape(len(few) * targets, filters.shape[1])
    size = np.abs(loads).max(initial=0.0) or 1.0  # Keeps single precision within its range.
    minor = (weights[main * targets :] / size).astype(np.float32)
    weights = weights[: main * targets]

    def apply(Q: Floats) -> Floats:
        products = np.empty((len(Q), len(few) * targets))
        np.matmul(Q, weights.T, out=products[:, : len(weights)])
        if len(minor):
            scale = np.abs(Q).max() or 1.0
            small = (Q / scale).astype(np.float32) @ minor.T
            np.multiply(small, scale * size, out=products[:, len(weights) :], dtype=np.float64)
        if not combined:
            return products.reshape(len(Q), len(few), targets)
        if targets == 1:
            return np.asarray(products @ mixing.T)[..., None]
        return mixing @ products.reshape(len(Q), len(few), targets)

    return apply
