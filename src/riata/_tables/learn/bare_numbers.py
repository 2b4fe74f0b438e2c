"""The cells that are bare numbers, counted as `count_text` would, and many times sooner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from riata._runtime.arrays import Floats, Mask

from ..parse.cells import missing_numbers
from ..parse.columns import end_to_end
from ..parse.numbers import AMBIGUOUS, WHOLE, cast_numbers
from .cell_counts import CellCounts, Form, Summary

ZERO_PADDED = "^ *0[0-9]+ *$"


class BareNumbers(NamedTuple):
    """The `counts` of some text columns' bare numbers, and which cells those are.

    `cells` has the columns end to end, and the masks are columns x rows.
    """

    counts: list[CellCounts]
    cells: pl.Series
    are_bare: Mask
    are_other: Mask  # Neither bare nor null.
    are_fractions: Mask

    @classmethod
    def of(
        cls, columns: Sequence[pl.Series], decimal: str, missing: tuple[str, ...]
    ) -> "BareNumbers":
        cells, shape = end_to_end(columns), (len(columns), len(columns[0]))
        numbers = cast_numbers(cells, decimal).to_numpy().reshape(shape)
        marked = (
            cells.str.contains(decimal, literal=True).fill_null(False).to_numpy().reshape(shape)
        )
        bare = np.isfinite(numbers)
        with np.errstate(over="ignore"):
            thousands = np.round(numbers * 1000)
        if codes := missing_numbers(missing):
            bare &= ~np.isin(numbers, codes) & ~np.isin(thousands, codes)
        marked = marked & bare
        ambiguous = marked & (thousands / 1000 == numbers)
        ambiguous[ambiguous] = cells.filter(ambiguous.ravel()).str.contains(AMBIGUOUS).to_numpy()
        readings = {
            Form(WHOLE): (numbers, bare & ~marked),
            Form(decimal): (numbers, marked & ~ambiguous),
            Form(decimal, "value"): (numbers, ambiguous),
            Form(decimal, "other"): (thousands, ambiguous),
        }
        forms: list[dict[Form, Summary]] = [{} for _ in columns]
        for form, (values, chosen) in readings.items():
            for j, summary in _summaries(values, chosen).items():
                forms[j][form] = summary
        other = ~bare & cells.is_not_null().to_numpy().reshape(shape)
        return cls(list(map(CellCounts, forms)), cells, bare, other, marked)

    def zero_padded(self) -> Mask:
        """Mark the columns that have a whole number with a leading zero."""
        padded = (self.are_bare | self.are_other) & ~self.are_fractions
        padded[padded] = self.cells.filter(padded.ravel()).str.contains(ZERO_PADDED).to_numpy()
        return np.asarray(padded.any(axis=1))


def _summaries(values: Floats, chosen: Mask) -> dict[int, Summary]:
    """Sum up the chosen values of each row that has any."""
    counts = np.count_nonzero(chosen, axis=1)
    filled = np.flatnonzero(counts)
    if not len(filled):
        return {}
    kept, starts = values[chosen], (np.cumsum(counts) - counts)[filled]
    with np.errstate(over="ignore", invalid="ignore"):
        figures = [
            each.reduceat(kept, starts).tolist() for each in (np.add, np.minimum, np.maximum)
        ]
    return dict(zip(filled.tolist(), map(Summary, counts[filled].tolist(), *figures), strict=True))
