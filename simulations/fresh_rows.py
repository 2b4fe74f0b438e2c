"""Models of tables, fitted to some rows and asked about others."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

import riata
from simulations.data import table

LEVEL = 0.9
PARTS = 5
# The quick slice leaves out the search among penalties, which is not the point.
QUICK_SEARCH = {"penalty": "lasso", "folds": 3}


def read(name: str, separator: str = ",", has_header: bool = True) -> pl.DataFrame:
    """Return a public table with every cell as text, as `riata fit` would meet it."""
    return pl.read_csv(table(name), separator=separator, has_header=has_header, infer_schema=False)


def splits(frame: pl.DataFrame, repeats: int) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Yield training and fresh rows. Each repeat shuffles, and holds out each fifth in turn."""
    for seed in range(repeats):
        parts = np.random.default_rng(seed).permutation(len(frame)) % PARTS
        for part in range(PARTS):
            yield frame.filter(parts != part), frame.filter(parts == part)


def predicted(
    training: pl.DataFrame,
    fresh: pl.DataFrame,
    target: str,
    quick: bool,
    level: float = LEVEL,
    **options: Any,
) -> pl.DataFrame:
    """Return the fresh rows beside their predictions and intervals, or sets of labels."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # Of levels that only fresh rows have.
        model = riata.fit(training, target, **options, **(QUICK_SEARCH if quick else {}))
        return fresh.hstack(model.predict(fresh, interval=level))


def means_by_rank(values: Any, ranked_by: Any, groups: int) -> np.ndarray:
    """Return the mean of the values in each of some equal groups of rows, lowest first."""
    order = np.argsort(np.asarray(ranked_by), kind="stable")
    return np.array([part.mean() for part in np.array_split(np.asarray(values)[order], groups)])
