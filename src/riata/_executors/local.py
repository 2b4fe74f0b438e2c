"""Work in this process, one piece after another."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from riata._executors.base import ARRAY_PACKAGES, Collection, Executor, Result
from riata._runtime.progress import Advance


class LocalExecutor(Executor):
    name, shares_memory = "this process", True

    def merge(
        self,
        step: Callable[..., Result],
        *pieces: Sequence[Any],
        on_rows: Advance | None = None,
        packages: tuple[str, ...] = ARRAY_PACKAGES,
    ) -> Result:
        total: Any = None
        for piece in zip(*pieces, strict=True):
            total = step(*piece, on_rows=on_rows, earlier=total)
        return cast(Result, total)

    def keep(
        self,
        function: Callable[..., Any],
        *pieces: Sequence[Any],
        packages: tuple[str, ...] = ARRAY_PACKAGES,
    ) -> Sequence[Any]:
        return list(map(function, *pieces))

    def sees_folder(self, folder: str) -> bool:
        return True


class LocalCollection(Collection):
    executor = LocalExecutor()

    @property
    def header(self) -> Any:
        return self.data

    def fetched(self) -> Any:
        return self.data

    def of_blocks(self, function: Callable[[Any], Any]) -> list[Any]:
        return [function(self.data)]

    def map_rows(self, function: Callable[..., Any], shape: tuple[int, ...], **beside: Any) -> Any:
        return function(self.data, *beside.values())

    def map_frames(self, function: Callable[[Any], Any]) -> Any:
        return function(self.data)
