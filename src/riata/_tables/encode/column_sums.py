"""Sums over a column's cells, in training or in new rows, and the means of its terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata._runtime.arrays import Floats

from ..codings import SECONDS_PER_YEAR, CategoricalCoding, DateCoding, TableCoding, UsedCoding
from ..parse.dates import cycle_values
from ..parse.levels import MISSING, UNSEEN
from .design_matrix import build_design

# Beyond this a square overflows.
LARGEST_DEVIATION = 1e140
MONTHS = 12


@dataclass(frozen=True)
class ColumnSums:
    """One column, as sums that merge. `counts` are of its levels, or of the twelve months.

    The two sums are over the cells that have a value, less the training mean. Those do not give the
    means of a flexible column's terms, so it has the sum of each in `terms`.
    """

    rows: int
    missing: int
    counts: NDArray[np.int64]
    novel: int = 0  # Rows with an unseen level, or a value outside the training range.
    deviations: float = 0.0
    squares: float = 0.0
    terms: Floats | float = 0.0

    @classmethod
    def of(cls, coding: UsedCoding, cells: NDArray[Any]) -> "ColumnSums":
        """Sum a column as `read_columns` gives it."""
        if isinstance(coding, CategoricalCoding):
            counts = np.bincount(cells[cells >= 0], minlength=len(coding.levels))
            absent, unseen = (int(np.sum(cells == mark)) for mark in (MISSING, UNSEEN))
            return cls(len(cells), absent, counts, unseen)
        values, counts = cells[np.isfinite(cells)], np.zeros(0, dtype=np.int64)
        if isinstance(coding, DateCoding):
            counts = np.bincount(cycle_values("month", values) - 1, minlength=MONTHS)
        outside = int(np.sum((values < coding.low) | (values > coding.high)))
        centred = (values - coding.fill).clip(-LARGEST_DEVIATION, LARGEST_DEVIATION)
        sums = float(centred.sum()), float(centred @ centred)
        terms = 0.0
        if coding.is_flexible:
            terms = build_design(TableCoding((coding,)), [cells], len(cells)).sum(axis=0)
        return cls(len(cells), len(cells) - len(values), counts, outside, *sums, terms)

    @classmethod
    def in_training(cls, coding: UsedCoding, rows: int) -> "ColumnSums":
        """Return what the coding kept. `novel` counts the rows that were so to all the others."""
        if isinstance(coding, CategoricalCoding):
            return cls(rows, coding.missing_rows, np.array(coding.counts), coding.counts.count(1))
        counts = np.zeros(0, dtype=np.int64)
        if isinstance(coding, DateCoding):
            counts = np.zeros(MONTHS, dtype=np.int64)
            counts[np.array(coding.months, dtype=np.intp) - 1] = coding.counts
        return cls(rows, coding.missing_rows, counts, min(2, rows - coding.missing_rows))

    def __add__(self, other: "ColumnSums") -> "ColumnSums":
        return ColumnSums(**{key: own + vars(other)[key] for key, own in vars(self).items()})

    @property
    def present(self) -> int:
        return self.rows - self.missing

    def term_means(self, coding: UsedCoding) -> Floats:
        """Return the mean of each of the column's terms."""
        if coding.is_flexible:
            return np.asarray(self.terms / self.rows)
        shares = self.counts / self.rows
        if isinstance(coding, CategoricalCoding):
            means = list(shares[len(coding.levels) - len(coding.coded_levels) :])
        else:
            means = [coding.fill + self.deviations / self.rows]
        if isinstance(coding, DateCoding):
            means = [(means[0] - coding.low) / SECONDS_PER_YEAR]
            means += [shares[month - 1] for month in coding.coded_months]
        return np.array([*means, self.missing / self.rows] if coding.missing_rows else means)


def training_means(codings: Iterable[UsedCoding], rows: int) -> Floats:
    """Return the mean of each of some straight columns' terms, whatever the rows' weights."""
    means = [ColumnSums.in_training(coding, rows).term_means(coding) for coding in codings]
    return np.concatenate([np.empty(0), *means])
