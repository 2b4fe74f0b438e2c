"""The table that `riata predict` writes: some kept columns of the input, then the predictions."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from riata._model.prediction.columns import LABELS, Predictions, Request
from riata._runtime.errors import OptionError
from riata._runtime.progress import Progress
from riata._tables.encode.new_rows import NewRows
from riata._tables.messages import quoted


@dataclass(frozen=True)
class Output:
    predictions: Predictions[NewRows]
    kept: Sequence[str]
    progress: Progress

    def __post_init__(self) -> None:
        if name := next((name for name in self.kept if name in self.request.schema), None):
            raise OptionError(
                f"--keep cannot copy a column named {quoted(name)}: the output has its own."
            )

    @property
    def request(self) -> Request:
        return self.predictions.request

    @property
    def names(self) -> list[str]:
        return [*self.kept, *self.request.schema]

    @property
    def has_label_sets(self) -> bool:
        return LABELS in self.request.schema

    def batches(self) -> Iterator[pl.DataFrame]:
        """Yield the rows, of which there is at least one."""
        rows = self.predictions.predictor.rows.source.estimated_rows
        with self.progress.stage("Predicting", rows) as advance:
            for frame, columns in self.predictions.batches():
                yield pl.DataFrame([*(frame[name] for name in self.kept), *columns])
                advance(len(columns))


def cell_text(cells: pl.Series) -> pl.Series:
    """Return a column of any type as the text that a person would read for it."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Duration, pl.Binary, pl.Object):
        return pl.Series(cells.name, [None if c is None else str(c) for c in cells], pl.String)
    return cells.cast(pl.String)


@contextmanager
def spooled(frames: Iterable[pl.DataFrame]) -> Iterator[list[Path]]:
    """Yield an Arrow file of each frame, in a temporary folder that holds nothing else.

    A writer can then know of all the rows before it starts, and still hold few at a time.
    """
    with tempfile.TemporaryDirectory(prefix="riata-") as folder:
        parts: list[Path] = []
        for frame in frames:
            parts.append(Path(folder, f"{len(parts)}.arrow"))
            frame.write_ipc(parts[-1], compression="lz4")
        yield parts
