"""The two interfaces: an executor, which runs a pass, and a collection, which is cut for it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from riata._runtime.progress import Advance

Result = TypeVar("Result")

# What every process must have in the caller's own version.
ARRAY_PACKAGES = ("riata",)
# Rows are told apart by polars' hashes, which change with its version.
TABLE_PACKAGES = ("riata", "polars")


@contextmanager
def in_block(start: int) -> Iterator[None]:
    """Say in an error where the block starts, since it counts rows from there."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In the block of rows from row {start:,}: {error}") from error


class Executor(ABC):
    name: ClassVar[str]  # For messages.
    shares_memory: ClassVar[bool]  # If not, work that needs all the rows at once cannot be done.

    @abstractmethod
    def merge(
        self,
        step: Callable[..., Result],
        *pieces: Sequence[Any],
        on_rows: Advance | None = None,
        packages: tuple[str, ...] = ARRAY_PACKAGES,
    ) -> Result:
        """Return the sum, in order, of `step` over one or more pieces, given as to `map`.

        A step may be told two more things, by keyword. It then adds its result to `earlier`, the
        sum so far, which can spare it work; and it counts its rows to `on_rows` as it goes. Where
        it cannot be told, `on_rows` is given the `rows_used` of its result.
        """

    @abstractmethod
    def keep(
        self,
        function: Callable[..., Any],
        *pieces: Sequence[Any],
        packages: tuple[str, ...] = ARRAY_PACKAGES,
    ) -> Sequence[Any]:
        """Return `function` of each piece, as new pieces that stay where they were worked out."""

    @abstractmethod
    def sees_folder(self, folder: str) -> bool:
        """Return whether every step can use this folder of this machine."""


class Collection(ABC):
    """An array, frame or series, wherever it is kept."""

    executor: ClassVar[Executor]

    def __init__(self, data: Any) -> None:
        self.data = data

    @property
    def is_here(self) -> bool:
        """Whether this process has the values, so that they can be read with no pass."""
        return self.executor.shares_memory

    @property
    @abstractmethod
    def header(self) -> Any:
        """Something in this process with the same columns, and perhaps no rows."""

    @abstractmethod
    def fetched(self) -> Any:
        """Return the values, brought to this process."""

    @abstractmethod
    def of_blocks(self, function: Callable[[Any], Any]) -> list[Any]:
        """Return a small result for each block of the values, brought to this process."""

    @abstractmethod
    def map_rows(self, function: Callable[..., Any], shape: tuple[int, ...], **beside: Any) -> Any:
        """Return `function` of the rows of a matrix, as an array in the same place.

        `shape` is that of one row's result: () for a single number. The function is also given
        the same rows of the values `beside`, in order.
        """

    @abstractmethod
    def map_frames(self, function: Callable[[Any], Any]) -> Any:
        """Return `function` of the rows of a table, which gives a frame, in the same place."""


class Partitioned(Collection):
    """A collection whose values are elsewhere, and reach a step as its executor's pieces."""

    @abstractmethod
    def row_blocks(self) -> tuple[list[Any], tuple[int, ...]]:
        """Return a matrix as blocks of whole rows, and their lengths."""

    @abstractmethod
    def blocks_beside(self, values: Any, name: str, lengths: tuple[int, ...]) -> list[Any]:
        """Return other values, one for each row and kept anywhere, in blocks of these lengths."""

    @abstractmethod
    def partitions(self, convert: Callable[[Any], Any]) -> tuple[Any, ...]:
        """Return a table as pieces, each of which is `convert` of a pandas frame."""
