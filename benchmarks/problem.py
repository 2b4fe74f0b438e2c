"""What every contestant is given and hands back, as files that Python and R both read."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import sparse

ANSWER_FILE = "answer.bin"
LOSS_FILE = "loss.txt"
SPARSE_PARTS = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True)
class Problem:
    """Arrays and a penalty. With `l1_ratio` 0 the alphas are `Ridge`'s, against the sum.

    Classes are numbered from 0. For the Cox loss, whose ties are Breslow's, y is rows of
    (time, event). Only squared loss takes weights, and only the Poisson loss an offset.

    Each `group_size` neighbouring columns share a norm, weighted by the root of that size. With
    `multi_task`, a column's coefficients for all the targets share one.
    """

    X: np.ndarray | sparse.csc_matrix | sparse.csr_matrix
    y: np.ndarray
    alphas: np.ndarray
    l1_ratio: float = 1.0
    weights: np.ndarray | None = None
    folds: np.ndarray | None = None  # the fold of each row, from 0
    loss: Literal["squared", "logistic", "poisson", "multinomial", "cox"] = "squared"
    offset: np.ndarray | None = None
    group_size: int = 1
    multi_task: bool = False

    @property
    def outputs(self) -> int:
        """How many vectors of coefficients one fit has."""
        if self.multi_task:
            return self.y.shape[1]
        return int(self.y.max()) + 1 if self.loss == "multinomial" else 1

    @property
    def group_weight(self) -> float:
        return self.group_size**0.5

    def group_norms(self, entries: np.ndarray) -> np.ndarray:
        """Return fits x groups, from each fit's coefficients or slopes. A lone entry is a group."""
        if self.multi_task:
            return np.linalg.norm(entries.reshape(len(entries), self.outputs, -1), axis=1)
        return np.linalg.norm(entries.reshape(len(entries), -1, self.group_size), axis=2)

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.X)

    @property
    def suits_gram(self) -> bool:
        """Whether X'X is no larger than X."""
        return not self.is_sparse and self.X.shape[0] >= self.X.shape[1]

    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        held_out = [self.folds == fold for fold in np.unique(self.folds)]
        return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]

    def save(self, folder: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        (folder / LOSS_FILE).write_text(arrays.pop("loss") + "\n")
        if self.is_sparse:
            X = arrays.pop("X")
            arrays |= {part: getattr(X, part) for part in SPARSE_PARTS}
            arrays["shape"] = np.int32(X.shape)
            arrays["by_rows"] = True if X.format == "csr" else None
        for name, array in arrays.items():
            if array is not None:
                np.save(folder / name, array)

    @classmethod
    def load(cls, folder: Path) -> Problem:
        arrays = {path.stem: np.load(path) for path in folder.glob("*.npy")}
        if "X" not in arrays:
            *parts, shape = (arrays.pop(part) for part in SPARSE_PARTS)
            kind = sparse.csr_matrix if arrays.pop("by_rows", False) else sparse.csc_matrix
            arrays["X"] = kind(tuple(parts), shape=tuple(shape))
        loss = (folder / LOSS_FILE).read_text().strip()
        numbers = {name: array.item() for name, array in arrays.items() if array.ndim == 0}
        return cls(loss=loss, **(arrays | numbers))


@dataclass(frozen=True)
class Answer:
    """One fit per row: one for each alpha of a path, or one for each target.

    The classes of a multinomial answer, and the targets of a multi-task one, are a second axis of
    its intercepts and coefficients.
    """

    alphas: np.ndarray | float
    intercepts: np.ndarray | float
    coefs: np.ndarray | sparse.spmatrix

    @classmethod
    def of_path(cls, alphas: np.ndarray, intercepts: np.ndarray, coefs) -> Answer:
        """Let the last fit stand for the remaining alphas, if the path ended early."""
        if len(intercepts) == len(alphas):
            return cls(alphas, intercepts, coefs)
        fits = np.minimum(np.arange(len(alphas)), len(intercepts) - 1)
        return cls(alphas, intercepts[fits], coefs[fits])

    def save(self, folder: Path) -> None:
        """Write a row of alpha, intercept and coefficients for each fit and class."""
        coefs = self.coefs.toarray() if sparse.issparse(self.coefs) else np.atleast_2d(self.coefs)
        coefs = coefs.reshape(len(coefs), -1, coefs.shape[-1])
        fits, outputs, columns = coefs.shape
        table = np.empty((fits, outputs, columns + 2))
        table[..., 0] = np.reshape(self.alphas, (-1, 1))
        table[..., 1] = np.reshape(self.intercepts, (-1, outputs))
        table[..., 2:] = coefs
        table.tofile(folder / ANSWER_FILE)

    @classmethod
    def load(cls, folder: Path, problem: Problem) -> Answer:
        shape = (-1, problem.outputs, problem.X.shape[1] + 2)
        table = np.fromfile(folder / ANSWER_FILE).reshape(shape)
        alphas = table[:, 0, 0].copy()
        if problem.outputs == 1:
            table = table[:, 0]
        return cls(alphas, table[..., 1].copy(), table[..., 2:])
