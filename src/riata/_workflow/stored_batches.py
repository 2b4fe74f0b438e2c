"""Coded batches, kept so that later passes, such as the many of Newton's method, parse nothing.

A batch is kept as its columns, in which a category is one number, and not as its design.
"""

import pickle
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from riata._executors.base import TABLE_PACKAGES
from riata._runtime.memory import FLOAT_BYTES, memory_limit
from riata._tables.codings import TableCoding
from riata._tables.encode.training_rows import TrainingBatch
from riata._tables.messages import DataError
from riata._workflow.passes import Read, Table

LABEL = "Coding the rows"
# Enough to keep the workers of one machine busy, and few enough for Dask to cost little.
MOST_PIECES = 32
SMALL_BYTES = 64e6
# A row has its target and its number beside its columns, and perhaps a weight and a group.
VALUES_BESIDE = 4


@dataclass(frozen=True)
class BatchFiles:
    """Some batches, each in a file of a folder that only this user can write to."""

    coding: TableCoding
    paths: list[Path]

    def __iter__(self) -> Iterator[TrainingBatch]:
        for path in self.paths:
            with path.open("rb") as file:
                fields = pickle.load(file)
            yield TrainingBatch(self.coding, **fields)


def is_worth_storing(table: Table) -> bool:
    """Say whether a table is small enough to hold merely to spare reading its files once more."""
    learned = table.learned
    size = FLOAT_BYTES * learned.rows_used * (len(learned.coding.used) + VALUES_BESIDE)
    can_hold = table.executor.shares_memory and size <= min(SMALL_BYTES, memory_limit() / 4)
    return can_hold and bool(table.source.paths)


def in_memory(table: Table) -> Table:
    """Return the table with its batches in this process."""
    return replace(table, stored=[table.merge(LABEL, lambda batch: [batch])])


@contextmanager
def out_of_memory(table: Table) -> Iterator[Table]:
    """Yield the table with its batches in a temporary folder, or else with a cluster's workers."""
    with TemporaryDirectory(prefix="riata-") as name:
        if table.executor.sees_folder(name):
            paths = table.merge(LABEL, partial(_write, Path(name)))
            size = -(-len(paths) // MOST_PIECES)
            runs = (paths[start : start + size] for start in range(0, len(paths), size))
            yield replace(table, stored=[BatchFiles(table.learned.coding, run) for run in runs])
        else:
            read, pieces = table.reading
            kept = table.executor.keep(partial(_listed, read), *pieces, packages=TABLE_PACKAGES)
            yield replace(table, stored=kept)


def _listed(read: Read, *piece: Any) -> list[TrainingBatch]:
    return list(read(*piece))


def _write(folder: Path, batch: TrainingBatch) -> list[Path]:
    path = folder / uuid.uuid4().hex  # Dask may run a task twice at once.
    fields = {name: value for name, value in vars(batch).items() if name != "coding"}
    try:
        with path.open("xb") as file:
            pickle.dump(fields, file, pickle.HIGHEST_PROTOCOL)
    except OSError as error:
        raise DataError(
            f"The coded rows could not be kept in {folder.parent} ({error.strerror}). They take up "
            "to 8 bytes a cell. Free some space, or set TMPDIR to a folder that has more."
        ) from error
    return [path]
