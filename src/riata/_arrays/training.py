"""A caller's X, y and weights, as rows for a function to be summed over."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

from numpy.typing import ArrayLike

from riata._arrays.frames import without_frame
from riata._design import CentredMoments, Rows
from riata._executors import collection_of
from riata._executors.base import Partitioned, Result, in_block
from riata._executors.local import LocalExecutor
from riata._runtime.arrays import Indices
from riata._runtime.memory import memory_limit, moment_bytes, over_the_limit

# A label for each row, or a function of (start, stop) that gives those of a run of rows. A function
# spares this process an array as long as the data.
Labels = Indices | Callable[[int, int], Indices]
# Checks a piece's X, y, weights and offsets.
Read = Callable[[Any, Any, Any, Any], Rows]

MISSING_Y = "y is missing. Give the values to predict, one for each row of X."
# The moments of this many columns take 8 MB, which needs no check against the memory limit.
ALWAYS_AFFORDABLE_COLUMNS = 1_000


class Arrays(ABC):
    rows: Rows | None  # All of them, if this process has them.
    place: str  # Where they are, for messages.

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """That of X."""

    @property
    def is_at_hand(self) -> bool:
        """Whether a pass reads only memory, and so is cheap."""
        return self.rows is not None

    @abstractmethod
    def merge(self, function: Callable[..., Result], labels: Labels | None = None) -> Result:
        """Return the sum of `function(rows)` over the pieces, or of `function(rows, labels)`."""

    def merge_packed(self, function: Callable[..., Result], labels: Labels | None = None) -> Result:
        """Return the same, for a function that reads only `packed` if the rows' X is None."""
        return self.merge(function, labels)

    @abstractmethod
    def moments(self) -> CentredMoments: ...

    def require_rows(self, refusal: str) -> Rows:
        """Return `rows`, for work that needs them all at once, or else raise the `refusal`."""
        if self.rows is None:
            raise ValueError(refusal)
        return self.rows

    def source(self) -> Rows | CentredMoments:
        """Return what to make a design of: the rows, or failing that their moments."""
        return self.rows or self.moments()


def _plain_rows(X: Any, y: Any, weights: Any, _offset: None) -> Rows:
    return Rows.checked(X, without_frame(y, "y"), weights)


def arrays_of(
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    read: Read = _plain_rows,
) -> Arrays:
    """Return the caller's data. It is wherever X is."""
    if y is None:
        raise ValueError(MISSING_Y)
    collection = collection_of(X)
    if isinstance(collection, Partitioned):
        return PartitionedArrays(collection, y, sample_weight, offset, read)
    return HeldArrays(read(without_frame(X), y, sample_weight, offset))


@dataclass(eq=False)
class HeldArrays(Arrays):
    """Rows in this process. They are one piece, which is checked already."""

    rows: Rows
    place = LocalExecutor.name

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.y), self.rows.X.shape[1]

    def merge(self, function: Callable[..., Result], labels: Labels | None = None) -> Result:
        return _applied(function, self.rows, labels, 0)

    def moments(self) -> CentredMoments:
        if self.shape[1] > ALWAYS_AFFORDABLE_COLUMNS:
            check_moments_fit(self.shape[1])
        return CentredMoments.of_rows(self.rows)


class PartitionedArrays(Arrays):
    """Rows that only workers see. y and the weights are cut to match X, wherever they are."""

    def __init__(self, X: Partitioned, y: Any, weights: Any, offset: Any, read: Read) -> None:
        self.X, self.y, self.weights, self.offset, self._read = X, y, weights, offset, read
        self.rows, self.place = None, X.executor.name

    @cached_property
    def _blocks(self) -> tuple[list[Any], tuple[int, ...]]:
        return self.X.row_blocks()

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self._blocks[1]), self.X.header.shape[1]

    @cached_property
    def _beside(self) -> list[list[Any]]:
        named = {"y": self.y, "sample_weight": self.weights, "offset": self.offset}
        return [self.X.blocks_beside(each, name, self._blocks[1]) for name, each in named.items()]

    def merge(self, function: Callable[..., Result], labels: Labels | None = None) -> Result:
        (blocks, lengths), beside = self._blocks, self.X.blocks_beside
        total: Result = self.X.executor.merge(
            partial(_of_block, function, self._read),
            blocks,
            *self._beside,
            [labels] * len(lengths) if callable(labels) else beside(labels, "groups", lengths),
            [0, *accumulate(lengths[:-1])],
        )
        return total

    def moments(self) -> CentredMoments:
        check_moments_fit(self.shape[1])
        return self.merge(CentredMoments.of_rows)


def _of_block(
    function: Callable[..., Any],
    read: Read,
    X: Any,
    y: Any,
    weights: Any,
    offset: Any,
    labels: Labels | None,
    start: int,
    on_rows: None = None,
    earlier: Any = None,
) -> Any:
    with in_block(start):
        result = _applied(function, read(X, y, weights, offset), labels, start)
    return result if earlier is None else earlier + result


def _applied(
    function: Callable[..., Result], rows: Rows, labels: Labels | None, start: int
) -> Result:
    if labels is None:
        return function(rows)
    return function(rows, labels_of_run(labels, start, len(rows.y)))


def labels_of_run(labels: Labels, start: int, length: int) -> Indices:
    """Return the labels of a run of rows. An array is taken to be that run's already."""
    return labels(start, start + length) if callable(labels) else labels


def check_moments_fit(n_columns: int, n_parts: int = 1) -> None:
    """Refuse, before any work is done, moments that would pass the memory limit."""
    needed = moment_bytes(n_columns, n_parts)
    if needed <= memory_limit():
        return
    subject, fewer = f"The moments of {n_columns:,} columns", "fewer columns"
    if n_parts > 1:
        subject, fewer = f"{subject} in {n_parts:,} parts", f"fewer folds or {fewer}"
    advice = f"Use {fewer}, fit all the rows at once in memory"
    raise ValueError(over_the_limit(f"{subject} need", needed, advice))
