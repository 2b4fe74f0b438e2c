"""What the predictions of some rows are judged by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riata._runtime.arrays import Floats, Indices
from riata._tables.encode.training_rows import TrainingBatch


class Answers(NamedTuple):
    """The fields are as in a `TrainingBatch`."""

    rows: NDArray[np.int64]
    y: Floats
    weights: Floats | None
    offsets: Floats | None
    spells: Floats | None

    @classmethod
    def of(cls, batch: TrainingBatch) -> "Answers":
        return cls(batch.rows, batch.y, batch.weights, batch.offsets, batch.spells)

    @classmethod
    def joined(cls, runs: Sequence["Answers"]) -> "Answers":
        fields = zip(*runs, strict=True)
        return cls._make(None if each[0] is None else np.concatenate(each) for each in fields)

    def take(self, chosen: Indices) -> "Answers":
        return Answers._make(None if each is None else each[chosen] for each in self)
