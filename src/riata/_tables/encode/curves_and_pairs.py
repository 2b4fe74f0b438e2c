"""Ramps and products, worked out from the straight terms of a dense design."""

from collections.abc import Sequence

import numpy as np

from riata._runtime.arrays import Floats, Indices

from ..codings import TableCoding
from ..flexible_terms import ALONE, Pair, Ramp


def ramp_values(ramps: Sequence[Ramp], values: Floats) -> Floats:
    """Return values x ramps."""
    table = [(ramp.start, ramp.end - ramp.start, np.inf if ramp.is_open else 1) for ramp in ramps]
    starts, lengths, tops = np.reshape(table, (-1, 3)).T[..., None]
    with np.errstate(over="ignore"):
        return np.asarray(((values - starts) / lengths).clip(0.0, tops).T)


def factors_of(coding: TableCoding, pair: Pair) -> tuple[Indices, Indices]:
    """Return the places in the design of each product's two factors. One may be ALONE."""
    products = np.array(pair.products, dtype=np.intp).reshape(-1, 2).T
    first, second = (
        np.array([*(coding.places[term] for term in side.terms), ALONE])[own]
        for side, own in zip(pair.sides, products, strict=True)
    )
    return first, second


def fill_products(coding: TableCoding, X: Floats) -> None:
    """Write the pairs' terms into a design that has all the others."""
    for pair in coding.pairs:
        own = X[:, coding.slices[pair.name]]
        own[:] = 1.0
        for places in factors_of(coding, pair):
            factors = X[:, places]
            factors[:, places == ALONE] = 1.0
            with np.errstate(over="ignore", invalid="ignore"):  # Two trends may both run far on.
                own *= factors
