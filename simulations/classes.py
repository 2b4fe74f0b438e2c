"""Can a probability be believed? Calibration of probabilities, and coverage of sets of labels."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl
from scipy.special import softmax

from simulations.figures import Figure
from simulations.fresh_rows import LEVEL, PARTS, means_by_rank, predicted, read, splits

# Each table's file and separator, whether it has a header, and how many splits to make.
TABLES = {
    "Telco": ("Telco-Customer-Churn.csv", ",", True, PARTS),
    "Adult": ("adult.data.gz", ",", False, 2),
    "dry beans": ("Dry_Bean_Dataset.csv.gz", ";", True, 1),
}
TENTHS = 10
LARGEST_GAP = 0.02
# Chance moves the coverage of some thousands of fresh rows by about this much.
SLACK = 0.015


def probabilities(quick: bool) -> Iterator[Figure]:
    """Probabilities and 90% sets of labels, from 2,000 rows whose true probabilities are known"""
    n_rows, n_columns, n_true = 2000, 10, 4
    for name, n_classes in {"logistic": 2, "multinomial": 4}.items():
        parts, misses = [], []
        for seed in range(4 if quick else 10):
            rng = np.random.default_rng(seed)
            X = rng.normal(size=(6 * n_rows, n_columns))
            truth = softmax(X[:, :n_true] @ rng.normal(0, 0.7, (n_true, n_classes)), axis=1)
            names = np.array(list("abcd"[:n_classes]))
            frame = pl.DataFrame(X).with_columns(y=names[rng.multinomial(1, truth).argmax(axis=1)])
            parts.append(predicted(frame[:n_rows], frame[n_rows:], "y", quick))
            found = parts[-1].select(f"probability:{label}" for label in names).to_numpy()
            misses.append(np.abs(found - truth[n_rows:]).mean())
        yield Figure(f"{name}: mean distance from the true probability", np.mean(misses), high=0.03)
        yield from _figures(name, pl.concat(parts), "y")


def labels(quick: bool) -> Iterator[Figure]:
    """Probabilities and 90% sets of labels, on fresh rows of public tables"""
    for name, (file, separator, header, n_splits) in TABLES.items():
        frame = read(file, separator, header)
        target = frame.columns[-1]
        frame = frame.drop_nulls(target).with_columns(pl.col(target).str.strip_chars())
        some = islice(splits(frame, 1), n_splits)
        rows = pl.concat(predicted(*split, target, quick) for split in some)
        yield from _figures(name, rows, target)
        if quick:
            return


def _figures(name: str, rows: pl.DataFrame, target: str) -> Iterator[Figure]:
    """A class's gap is from its mean probability to its share, averaged over tenths of the rows."""
    gaps = []
    for label in rows[target].unique():
        chances = rows[f"probability:{label}"]
        errors = (rows[target] == label).cast(float) - chances
        gaps.append(np.abs(means_by_rank(errors, chances, TENTHS)).mean())
    yield Figure(f"{name}: calibration gap of the worst class", max(gaps), high=LARGEST_GAP)
    accuracy = (rows["prediction"] == rows[target]).mean()
    coverage = rows.select(pl.col("labels").list.contains(pl.col(target)).mean()).item()
    # A set always holds the likeliest label, so it is right at least as often as that is.
    high = max(LEVEL, accuracy) + SLACK
    yield Figure(f"{name}: the likeliest label is right", accuracy)
    yield Figure(f"{name}: the set holds the true label", coverage, low=LEVEL - SLACK, high=high)
    yield Figure(f"{name}: labels in a set", rows["labels"].list.len().mean(), ".2f")
