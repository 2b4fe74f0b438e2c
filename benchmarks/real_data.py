"""The public data sets in the folder that RIATA_DATA names, as X, y and any offset."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks.results import Skipped

# Enough rows to show each column's type. All of the French claims would take many seconds.
TYPED_ROWS = 10_000


@dataclass(frozen=True)
class DataSet:
    X: np.ndarray | sparse.csc_matrix
    y: np.ndarray
    offset: np.ndarray | None = None

    def thinned(self, rows: int) -> DataSet:
        """Return about that many rows, evenly spaced."""
        kept = np.arange(0, len(self.y), max(1, len(self.y) // rows))
        offset = None if self.offset is None else self.offset[kept]
        return DataSet(self.X[kept], self.y[kept], offset)


def data_file(name: str) -> Path:
    """Return a file in the folder of public data sets."""
    path = Path(os.environ.get("RIATA_DATA", ""), name).resolve()
    if not path.is_file():
        raise Skipped(f"RIATA_DATA does not name a folder that holds {name}")
    return path


def matrix(file_name: str) -> DataSet:
    """Return a matrix and its numeric target as they are stored."""
    path = data_file(f"matrices/{file_name}")
    if path.suffix == ".npz":
        arrays = np.load(path)
        return DataSet(np.ascontiguousarray(arrays["X"], float), arrays["y"].astype(float))
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(path)
    return DataSet(_compressed_columns(X), y)


def leukemia() -> DataSet:
    arrays = np.load(data_file("matrices/leukemia.npz"))
    return DataSet(_standardised(arrays["X"]), _class_numbers(arrays["y"]))


def reuters() -> DataSet:
    stored = matrix("reuters.trn.bz2")
    return replace(stored, y=_class_numbers(stored.y))


def newsgroups() -> DataSet:
    path = data_file("matrices/20newsgroups.npz")
    return DataSet(_compressed_columns(sparse.load_npz(path)), _class_numbers(np.load(path)["y"]))


def dry_beans() -> DataSet:
    table = _table("Dry_Bean_Dataset.csv.gz", separator=";")
    return DataSet(_encoded(table.drop("Class")), _class_numbers(table["Class"].to_numpy()))


def french_claims() -> DataSet:
    table = _table("freMTPL2freq.csv.gz")
    X = _encoded(table.drop("IDpol", "ClaimNb", "Exposure"))
    return DataSet(X, table["ClaimNb"].to_numpy().astype(float), table["Exposure"].log().to_numpy())


def flchain() -> DataSet:
    """Leave out `chapter`, the cause of death, which gives the event away."""
    table = _table("flchain.csv")
    y = table.select("futime", "death").to_numpy(order="c").astype(float)
    return DataSet(_encoded(table.drop("futime", "death", "chapter")), y)


def _table(file_name: str, separator: str = ",") -> pl.DataFrame:
    path = data_file(f"tables/{file_name}")
    return pl.read_csv(path, separator=separator, null_values="NA", infer_schema_length=TYPED_ROWS)


def _encoded(table: pl.DataFrame) -> np.ndarray:
    """Give each level of text but the first a dummy, fill gaps with the mean, and standardise."""
    blocks = []
    for column in table.iter_columns():
        if column.dtype == pl.String:
            blocks += [(column == level).to_numpy() for level in column.unique().sort()[1:]]
        else:
            blocks.append(column.cast(float).fill_null(strategy="mean").to_numpy())
    return _standardised(np.column_stack(blocks))


def _standardised(X: np.ndarray) -> np.ndarray:
    X = np.ascontiguousarray(X, float)
    return (X - X.mean(axis=0)) / X.std(axis=0)


def _class_numbers(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1].astype(float)


def _compressed_columns(X: sparse.spmatrix) -> sparse.csc_matrix:
    """Return X with the 32-bit indices that every peer takes."""
    X = X.tocsc()
    parts = X.data.astype(float), X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return sparse.csc_matrix(parts, shape=X.shape)
