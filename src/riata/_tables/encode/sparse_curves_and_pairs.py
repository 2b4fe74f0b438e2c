"""Ramps and products, added to the straight terms of a sparse design.

A row's ramps are 0 beyond its value, and a product is 0 unless both factors are stored. So the work
and the memory follow the terms that are stored: about a quarter of the ramps, and far fewer of the
products.
"""

from typing import NamedTuple

import numpy as np

from riata._runtime.arrays import Compressed, Floats, Indices
from riata._runtime.compiled import ordered_kernel

from ..codings import TableCoding
from ..flexible_terms import ALONE
from .curves_and_pairs import factors_of, ramp_table


class _Recipe(NamedTuple):
    """Each term's ramps and products are a run of the arrays that follow its `firsts`."""

    curves: Indices  # The first term of each column that has ramps, which follow it in the design.
    ramp_firsts: Indices
    ramps: Floats  # As from `ramp_table`.
    product_firsts: Indices  # By the place of the first factor.
    partners: Indices  # The place of the other, or ALONE.
    products: Indices  # The place of the product.


def with_ramps_and_products(coding: TableCoding, straight: Compressed) -> Compressed:
    """Return CSR entries with all the terms. Those of a row are in no particular order."""
    recipe, row = _recipe(coding), np.zeros(len(coding.terms) + 1)
    row[ALONE] = 1.0
    values, places = np.empty(len(row)), np.empty(len(row), dtype=np.int32)
    starts = np.zeros(len(straight[2]), dtype=np.int32)
    _expand(straight, recipe, row, (values, places, starts), False)
    entries = np.empty(starts[-1]), np.empty(starts[-1], dtype=np.int32), starts
    _expand(straight, recipe, row, entries, True)
    return entries


def _recipe(coding: TableCoding) -> _Recipe:
    curved = [column for column in coding.used if column.ramps]
    factors = np.hstack([np.empty((2, 0), np.intp), *(factors_of(coding, p) for p in coding.pairs)])
    partners, leaders = np.sort(factors, axis=0)  # So that ALONE never leads.
    order, n_main = np.argsort(leaders, kind="stable"), len(coding.terms) - len(leaders)
    return _Recipe(
        np.array([coding.slices[column.name].start for column in curved], dtype=np.intp),
        np.cumsum([0, *(len(column.ramps) for column in curved)]),
        ramp_table([ramp for column in curved for ramp in column.ramps]),
        np.searchsorted(leaders[order], np.arange(n_main + 1)),
        partners[order],
        n_main + order,
    )


@ordered_kernel
def _expand(
    straight: Compressed, recipe: _Recipe, row: Floats, out: Compressed, keeps: bool
) -> None:
    """Unless it `keeps` them, each row's entries overwrite the last's, and only counts remain."""
    (given, given_places, given_starts), (values, places, starts) = straight, out
    for i in range(len(starts) - 1):
        first = end = np.intp(starts[i]) if keeps else 0
        for entry in range(given_starts[i], given_starts[i + 1]):
            places[end], values[end] = given_places[entry], given[entry]
            row[places[end]] = values[end]
            end += 1
        for curve, term in enumerate(recipe.curves):
            begin = recipe.ramp_firsts[curve]
            for ramp in range(begin, recipe.ramp_firsts[curve + 1]):
                height = (row[term] - recipe.ramps[0, ramp]) / recipe.ramps[1, ramp]
                if height > 0:
                    places[end] = term + 1 + ramp - begin
                    values[end] = row[places[end]] = min(height, recipe.ramps[2, ramp])
                    end += 1
        factors_end = end
        for entry in range(first, factors_end):
            term = places[entry]
            for k in range(recipe.product_firsts[term], recipe.product_firsts[term + 1]):
                if row[recipe.partners[k]] != 0:
                    places[end] = recipe.products[k]
                    values[end] = values[entry] * row[recipe.partners[k]]
                    end += 1
        for entry in range(first, factors_end):
            row[places[entry]] = 0.0
        starts[i + 1] = starts[i] + (end - first)
