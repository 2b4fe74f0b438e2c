"""Training sets and held-out errors, from fold moments or from the rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from riata._arrays.training import Arrays, labels_of_run
from riata._design import CentredMoments, Design, MomentDesign, Rows, design_of
from riata._design.base import spread_of
from riata._path import Fits
from riata._runtime.arrays import EPSILON, MEMORY_BLOCK_VALUES, Floats, Indices, Mask, slices
from riata._selection.partition import (
    NO_FOLDS,
    PartMoments,
    PartSplit,
    RowSplit,
    Runs,
    finest_partition,
    partition_by_tests,
)
from riata._selection.rows_or_moments import worth_taking_moments

# A held-out error whose terms cancel, leaving more rounding than this share, comes from the rows.
ERROR_ROUNDING = 1e-8


class Folds(ABC):
    """Training sets and held-out sets."""

    splits: Sequence[PartSplit | RowSplit]

    def __len__(self) -> int:
        return len(self.splits)

    @property
    @abstractmethod
    def whole(self) -> Design:
        """The design of all the rows."""

    @abstractmethod
    def training(self, fold: int) -> Design:
        """Return a fold's training set, which is centred and scaled by its own rows."""

    @abstractmethod
    def is_usable(self, fold: int) -> bool:
        """Tell whether the fold has weight both to train on and to test on."""

    @abstractmethod
    def test_size(self, fold: int) -> int:
        """Return the number of the fold's held-out rows of positive weight."""

    def errors(self, fold: int, fits: Fits, target: int) -> Floats:
        """Return each fit's weighted mean squared error on the fold's held-out rows.

        That of a multi-task fit is the mean over all its targets.
        """
        return np.asarray(self.errors_by_target(fold, fits, target).mean(axis=1))

    @abstractmethod
    def errors_by_target(self, fold: int, fits: Fits, target: int) -> Floats:
        """Return those errors as fits x targets, with only `target` unless it is multi-task."""

    @abstractmethod
    def null_errors(self, fold: int) -> Floats:
        """Return that of the best constant, for each target."""


def target_variances(moments: CentredMoments) -> Floats:
    """Return the variance of each target, which is 0 if it varies only by rounding."""
    means, variances = moments.means[moments.n_columns :], moments.y_squares / moments.total_weight
    _, scales, constant = spread_of(means, variances, True)
    return np.where(constant, 0.0, scales**2)


@dataclass(eq=False)
class MomentFolds(Folds):
    """Folds made of parts whose moments are known.

    If the rows are given, with each one's part in `labels`, they are read again only for fits that
    are too delicate for moments, and for multi-task fits that are quicker to score on them.
    """

    parts: Sequence[CentredMoments]
    splits: Sequence[PartSplit]
    fit_intercept: bool = True
    rows: Rows | None = None
    labels: Indices | None = None

    @cached_property
    def whole(self) -> Design:
        return MomentDesign(CentredMoments.merged(self.parts), self.fit_intercept, self.rows)

    def training(self, fold: int) -> Design:
        train = self.splits[fold][0]
        rows = None if self.rows is None else self.rows.where(self._belongs(train))
        return MomentDesign(self._merged(train), self.fit_intercept, rows)

    def is_usable(self, fold: int) -> bool:
        return all(any(self.parts[i].n_rows for i in side) for side in self.splits[fold])

    def test_size(self, fold: int) -> int:
        return sum(self.parts[part].n_rows for part in self.splits[fold][1])

    def errors_by_target(self, fold: int, fits: Fits, target: int) -> Floats:
        test = self.splits[fold][1]
        is_dense = self.rows is not None and isinstance(self.rows.X, np.ndarray)
        if not (is_dense and fits.values.ndim > 2 and self.test_size(fold) < len(fits.columns)):
            errors, rounding = errors_from(self._merged(test), fits, target)
            if not (self.rows and (rounding > ERROR_ROUNDING * errors).any()):
                return errors
        assert self.rows is not None
        return errors_on(self.rows, np.flatnonzero(self._belongs(test)), fits, target)

    def null_errors(self, fold: int) -> Floats:
        return target_variances(self._merged(self.splits[fold][1]))

    def _belongs(self, chosen: Sequence[int]) -> Mask:
        assert self.labels is not None
        return np.asarray(np.isin(np.arange(len(self.parts)), chosen)[self.labels])

    def _merged(self, chosen: Sequence[int]) -> CentredMoments:
        return CentredMoments.merged([self.parts[i] for i in chosen])


@dataclass(eq=False)
class RowFolds(Folds):
    """Folds of any shape, each a choice of rows from the one X."""

    rows: Rows
    splits: Sequence[RowSplit]
    fit_intercept: bool

    @cached_property
    def whole(self) -> Design:
        return design_of(self.rows, self.fit_intercept)

    def _training_rows(self, fold: int) -> Rows:
        return training_rows(self.rows, self.splits[fold])

    def training(self, fold: int) -> Design:
        return design_of(self._training_rows(fold), self.fit_intercept)

    def is_usable(self, fold: int) -> bool:
        return bool(self._training_rows(fold).n_rows and self.test_size(fold))

    def test_size(self, fold: int) -> int:
        return self.rows.subset(self.splits[fold][1]).n_rows

    def errors_by_target(self, fold: int, fits: Fits, target: int) -> Floats:
        return errors_on(self.rows, self.splits[fold][1], fits, target)

    def null_errors(self, fold: int) -> Floats:
        test = self.rows.subset(self.splits[fold][1])
        without_X = Rows(np.zeros((len(test.y), 1)), test.y, test.weights)
        return target_variances(CentredMoments.of_rows(without_X))


def training_rows(rows: Rows, split: RowSplit) -> Rows:
    train, test = split
    return rows.subset(np.delete(np.arange(len(rows.y)), test) if train is None else train)


def targets_of(fits: Fits, target: int) -> Indices:
    """Return the targets that each of these fits predicts: all of them, if it is multi-task."""
    return np.arange(fits.values.shape[1]) if fits.values.ndim > 2 else np.array([target])


def errors_from(moments: CentredMoments, fits: Fits, target: int) -> tuple[Floats, Floats]:
    """Return the errors (fits x targets), and the rounding left where their terms cancel."""
    targets = np.tile(targets_of(fits, target), len(fits.alphas))
    values, used = fits.values.reshape(len(targets), -1), _of_columns(moments, fits.columns)
    errors = used.squared_errors(values, fits.intercepts.ravel(), targets)
    spreads = np.sqrt(np.abs(used.products.diagonal()) / used.total_weight)
    rounding = EPSILON * (np.abs(values) @ spreads) ** 2
    return errors.reshape(len(fits.alphas), -1), rounding.reshape(len(fits.alphas), -1)


def _of_columns(moments: CentredMoments, columns: Indices) -> CentredMoments:
    """Return the moments of some rising columns, with all the targets."""
    if len(columns) == moments.n_columns:
        return moments
    kept = np.append(columns, np.arange(moments.n_columns, len(moments.anchor)))
    return replace(
        moments,
        anchor=moments.anchor[kept],
        offset=moments.offset[kept],
        products=moments.products[np.ix_(kept, columns)],
    )


def errors_on(rows: Rows, test: Indices, fits: Fits, target: int) -> Floats:
    weights = np.ones(len(test)) if rows.weights is None else rows.weights[test]
    targets, intercepts = targets_of(fits, target), fits.intercepts.ravel()
    X, values = rows.X, fits.values.reshape(len(intercepts), -1).T
    dense = isinstance(X, np.ndarray)
    if not dense:
        X, values = X[:, fits.columns][test].tocsr(), np.ascontiguousarray(values)
    total = np.zeros(len(intercepts))
    width = len(total) + (len(values) if dense else 0)  # Of the arrays that a block of rows needs.
    for part in slices(len(test), MEMORY_BLOCK_VALUES // width):
        block = X[np.ix_(test[part], fits.columns)] if dense else X[part]
        residuals = (block @ values + intercepts).reshape(block.shape[0], -1, len(targets))
        residuals -= rows.y[np.ix_(test[part], targets)][:, None]
        total += weights[part] @ np.square(residuals, out=residuals).reshape(-1, len(total))
    return total.reshape(-1, len(targets)) / float(weights.sum())


def folds_of(
    data: Arrays, splits: Runs | Iterable[tuple[ArrayLike, ArrayLike]], fit_intercept: bool = True
) -> Folds:
    """Return folds for (training, test) pairs of rows: through moments where that is better."""
    rows, partition = data.rows, None
    if rows is None:
        partition = finest_partition(splits, data)
    elif isinstance(splits, Runs):
        if not worth_taking_moments(rows, splits.count):
            return RowFolds(rows, splits.row_splits(), fit_intercept)
        partition = splits.partition()
    else:
        pairs = checked_splits(splits, len(rows.y))
        if worth_taking_moments(rows, len(pairs)):
            partition = partition_by_tests(pairs, len(rows.y))
        if partition is None:
            return RowFolds(rows, pairs, fit_intercept)
    moments = data.merge(partial(PartMoments.of_labelled, partition.n_parts), partition.labels)
    labels = None if rows is None else labels_of_run(partition.labels, 0, len(rows.y))
    return MomentFolds(moments.parts, partition.splits, fit_intercept, rows, labels)


def checked_splits(splits: Iterable[tuple[ArrayLike, ArrayLike]], n_rows: int) -> list[RowSplit]:
    pairs = [_checked_split(train, test, n_rows) for train, test in splits]
    if not pairs:
        raise ValueError(NO_FOLDS)
    return pairs


def _checked_split(train: ArrayLike, test: ArrayLike, n: int) -> RowSplit:
    trained, tested = _row_numbers(train, n), _row_numbers(test, n)
    seen = np.zeros(n, dtype=bool)
    seen[trained] = seen[tested] = True
    is_complement = len(trained) + len(tested) == n and seen.all()
    return None if is_complement else trained, tested


def _row_numbers(given: ArrayLike, n: int) -> Indices:
    side = np.asarray(given)
    if side.dtype == bool and side.shape == (n,):
        return np.flatnonzero(side)
    if side.ndim != 1 or (
        len(side) and (side.dtype.kind not in "iu" or side.max() >= n or side.min() < -n)
    ):
        raise ValueError(f"cv must give pairs of row numbers below {n}, the number of rows.")
    numbers = side.astype(np.intp, copy=False)
    return numbers % n if numbers.min(initial=0) < 0 else numbers
