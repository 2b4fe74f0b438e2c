"""Training sets and held-out errors, from fold moments or from the rows."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from riata._design import CentredMoments, Design, MomentDesign, Rows, design_of, suits_moments
from riata._path import Fits
from riata._runtime.arrays import EPSILON, MEMORY_BLOCK_VALUES, Floats, Indices, Mask, slices
from riata._runtime.threads import parallel_map

# Merging costs parts^2 columns^2 in all, so with more parts than this the rows are cheaper.
MOST_PARTS = 64
# The parts' moments may take this much memory, or as much as a dense X if that is more.
MOMENT_BYTES = 2e9
# A held-out error whose terms cancel, leaving more rounding than this share, comes from the rows.
ERROR_ROUNDING = 1e-8


class Folds(Protocol):
    def __len__(self) -> int: ...

    def whole(self) -> Design:
        """Return the design of all the rows."""

    def is_usable(self, fold: int) -> bool:
        """Tell whether the fold has weight both to train on and to test on."""

    def training(self, fold: int) -> Design:
        """Return a fold's training set, which is centred and scaled by its own rows."""

    def errors(self, fold: int, fits: Fits, target: int) -> Floats:
        """Return each fit's weighted mean squared error on the fold's held-out rows."""


class MomentFolds:
    """Folds made of parts whose moments are known.

    If the rows are given, with each one's part in `labels`, they are read again only for fits that
    are too delicate for moments.
    """

    def __init__(
        self,
        parts: Sequence[CentredMoments],
        splits: Sequence[tuple[Sequence[int], Sequence[int]]],
        fit_intercept: bool = True,
        rows: Rows | None = None,
        labels: Indices | None = None,
    ) -> None:
        self._labels = labels
        self.parts, self.splits, self.fit_intercept, self._rows = parts, splits, fit_intercept, rows

    def __len__(self) -> int:
        return len(self.splits)

    @cached_property
    def _whole(self) -> Design:
        return MomentDesign(CentredMoments.merged(self.parts), self.fit_intercept, self._rows)

    def whole(self) -> Design:
        return self._whole

    def is_usable(self, fold: int) -> bool:
        return all(any(self.parts[i].n_rows for i in side) for side in self.splits[fold])

    def training(self, fold: int) -> Design:
        train = self.splits[fold][0]
        rows = self._rows and self._rows.where(self._belongs(train))
        return MomentDesign(self._merged(train), self.fit_intercept, rows)

    def errors(self, fold: int, fits: Fits, target: int) -> Floats:
        test = self.splits[fold][1]
        held_out = self._merged(test)
        errors = held_out.squared_errors(fits.coefs, fits.intercepts, target)
        spreads = np.sqrt(np.abs(held_out.products.diagonal()) / held_out.total_weight)
        rounding = EPSILON * (np.abs(fits.coefs) @ spreads) ** 2
        if self._rows and (rounding > ERROR_ROUNDING * errors).any():
            return _errors_on(self._rows, np.flatnonzero(self._belongs(test)), fits, target)
        return errors

    def _belongs(self, chosen: Sequence[int]) -> Mask:
        assert self._labels is not None
        return np.asarray(np.isin(np.arange(len(self.parts)), chosen)[self._labels])

    def _merged(self, chosen: Sequence[int]) -> CentredMoments:
        return CentredMoments.merged([self.parts[i] for i in chosen])


class RowFolds:
    """Folds of any shape, each a choice of rows from the one X.

    A training set of None stands for every row outside the test set, so that leave-one-out does not
    store rows^2 indices.
    """

    def __init__(
        self, rows: Rows, splits: Sequence[tuple[Indices | None, Indices]], fit_intercept: bool
    ) -> None:
        self.rows, self.splits, self.fit_intercept = rows, splits, fit_intercept

    def __len__(self) -> int:
        return len(self.splits)

    @cached_property
    def _whole(self) -> Design:
        return design_of(self.rows, self.fit_intercept)

    def whole(self) -> Design:
        return self._whole

    def _training_rows(self, fold: int) -> Rows:
        train, test = self.splits[fold]
        everything = np.arange(len(self.rows.y))
        return self.rows.subset(np.delete(everything, test) if train is None else train)

    def is_usable(self, fold: int) -> bool:
        return bool(
            self._training_rows(fold).n_rows and self.rows.subset(self.splits[fold][1]).n_rows
        )

    def training(self, fold: int) -> Design:
        return design_of(self._training_rows(fold), self.fit_intercept)

    def errors(self, fold: int, fits: Fits, target: int) -> Floats:
        return _errors_on(self.rows, self.splits[fold][1], fits, target)


def _errors_on(rows: Rows, test: Indices, fits: Fits, target: int) -> Floats:
    weights = np.ones(len(test)) if rows.weights is None else rows.weights[test]
    X, values = rows.X, np.ascontiguousarray(fits.values.T)
    dense = isinstance(X, np.ndarray)
    if not dense:
        X = X[:, fits.columns][test].tocsr()
    total = np.zeros(len(fits.alphas))
    for part in slices(len(test), MEMORY_BLOCK_VALUES // (len(total) + dense * len(values))):
        block = X[np.ix_(test[part], fits.columns)] if dense else X[part]
        residuals = block @ values + fits.intercepts - rows.y[test[part], target, None]
        total += weights[part] @ residuals**2
    return total / float(weights.sum())


def folds_of(
    rows: Rows, splits: Iterable[tuple[ArrayLike, ArrayLike]], fit_intercept: bool = True
) -> Folds:
    """Return folds for (training, test) pairs of rows: through moments if they fall into parts."""
    rows.refuse_if_empty()
    n, p = rows.X.shape
    pairs = [_checked_split(train, test, n) for train, test in splits]
    if not pairs:
        raise ValueError("cv gave no folds. If it is a generator, it may have been used already.")
    affordable = 8 * len(pairs) * p * p <= max(MOMENT_BYTES, 8 * n * p)
    if suits_moments(rows) and len(pairs) <= MOST_PARTS and affordable:
        labels = np.full(n, len(pairs))
        for fold, (_, test) in enumerate(pairs):
            labels[test] = fold
        sizes = np.bincount(labels, minlength=len(pairs) + 1)
        trained = [
            _whole_parts(train, fold, labels, sizes) for fold, (train, _) in enumerate(pairs)
        ]
        if None not in trained and all(sizes[i] == len(test) for i, (_, test) in enumerate(pairs)):
            parts = parallel_map(
                lambda part: CentredMoments.of_rows(rows.where(labels == part)),
                range(len(sizes)),
            )
            by_parts = [(train or [], [fold]) for fold, train in enumerate(trained)]
            return MomentFolds(parts, by_parts, fit_intercept, rows, labels)
    return RowFolds(rows, pairs, fit_intercept)


def _checked_split(train: ArrayLike, test: ArrayLike, n: int) -> tuple[Indices | None, Indices]:
    sides = []
    for side in map(np.asarray, (train, test)):
        if side.dtype == bool and side.shape == (n,):
            side = np.flatnonzero(side)
        if side.ndim != 1 or (
            len(side) and (side.dtype.kind not in "iu" or side.max() >= n or side.min() < -n)
        ):
            raise ValueError(f"cv must give pairs of row numbers below {n}, the number of rows.")
        sides.append(
            side.astype(np.intp) % n
            if side.min(initial=0) < 0
            else side.astype(np.intp, copy=False)
        )
    seen = np.zeros(n, dtype=bool)
    seen[sides[0]] = seen[sides[1]] = True
    complementary = len(sides[0]) + len(sides[1]) == n and seen.all()
    return None if complementary else sides[0], sides[1]


def _whole_parts(
    train: Indices | None, fold: int, labels: Indices, sizes: Indices
) -> list[int] | None:
    """Return the parts that make up a training set, or None if it cuts across them."""
    if train is None:
        return [part for part in range(len(sizes)) if part != fold]
    counts = np.bincount(labels[train], minlength=len(sizes))
    whole = ((counts == 0) | (counts == sizes)).all() and np.bincount(train).max(initial=0) <= 1
    return np.flatnonzero(counts).tolist() if whole else None
