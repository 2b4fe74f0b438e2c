"""Choices of rows that look random, and depend only on a seed and on each row's number."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata._runtime.arrays import Floats, Indices


def scrambled(keys: NDArray[Any], seed: int) -> NDArray[np.uint64]:
    """Return a random-looking number for each whole-number key (the SplitMix64 mixer)."""
    bits = keys.astype(np.uint64) + np.uint64((int(seed) + 1) * 0x9E3779B97F4A7C15 % 2**64)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed: NDArray[np.uint64] = bits ^ (bits >> np.uint64(31))
    return mixed


@dataclass(frozen=True)
class RowDraw:
    """A sample of the rows whose keys are small: the same rows however the table is cut up."""

    largest_key: int
    seed: int

    @classmethod
    def of(cls, size: int, rows: int, seed: int) -> "RowDraw":
        """Return a draw of about `size` of the `rows`, or of them all."""
        return cls(min(2**64 * size // rows, 2**64 - 1), seed)

    def keys(self, rows: NDArray[np.int64]) -> NDArray[np.uint64]:
        return scrambled(rows, ~self.seed)

    def among(self, rows: NDArray[np.int64], weights: Floats | None) -> Indices:
        """Return the places of the drawn rows that have weight, given some rows' numbers."""
        is_drawn = self.keys(rows) <= self.largest_key
        return np.flatnonzero(is_drawn if weights is None else is_drawn & (weights > 0))
