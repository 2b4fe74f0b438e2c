"""The second pass: all that the search needs to know about each part of the rows.

That is their moments or, for a table too wide for moments, the coded rows.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
from scipy import sparse

from riata._arrays.training import HeldArrays
from riata._design import CentredMoments, Rows
from riata._inference.halves import choices_by_halves
from riata._model.fitted import Target
from riata._runtime.arrays import Floats, Indices, Mask, Matrix
from riata._runtime.memory import memory_limit, moment_bytes
from riata._runtime.threads import parallel_map
from riata._selection.folds import Folds, MomentFolds, folds_of
from riata._selection.partition import PartMoments, PartSplit
from riata._selection.rows_or_moments import worth_holding_rows
from riata._selection.trial import Candidate
from riata._tables.encode.factored_design import mixing_of
from riata._tables.encode.training_rows import TrainingBatch
from riata._tables.learn.learned_table import LearnedTable
from riata._workflow.answers import Answers
from riata._workflow.candidates import stacked
from riata._workflow.extents import Extent, Watched
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.memory import (
    needs_the_rows,
    refuse_moments_past_the_limit,
    row_bytes,
)
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table

# On so tall a flexible table, the moments are taken of its blends, and turned into its terms' once.
ROWS_PER_TERM_TO_BLEND, MOST_BLENDS_PER_TERM = 20, 1.5


class FoldData(ABC):
    """The rows in parts. y is the raw target, and there is a target to fit for each link."""

    @property
    @abstractmethod
    def whole(self) -> Rows | CentredMoments: ...

    @property
    @abstractmethod
    def part_weights(self) -> Floats: ...

    @property
    @abstractmethod
    def part_sums(self) -> Floats:
        """The weighted sum of y, less any offsets, in each part."""

    @property
    @abstractmethod
    def extents(self) -> list[Extent]:
        """Each part's extent, from which limits come. It is there if some link needs them."""

    @abstractmethod
    def folds(self, splits: list[PartSplit]) -> Folds: ...

    @abstractmethod
    def spread(self, terms: slice | Indices, coefs: Floats) -> float:
        """Return the standard deviation of X[:, terms] @ coefs."""

    @abstractmethod
    def kept_by_halves(self, candidate: Candidate, pairs: int, seed: int) -> Mask:
        """Return the terms that a fit keeps in each half of some random halvings of the parts."""

    def extent(self, parts: Iterable[int] | None = None) -> Extent:
        """Return the extent of some parts, or of them all."""
        extents = self.extents
        return reduce(operator.add, extents if parts is None else [extents[i] for i in parts])


@dataclass(frozen=True)
class MomentData(FoldData):
    moments: PartMoments
    _sums: Floats
    _extents: list[Extent]

    def __add__(self, other: "MomentData") -> "MomentData":
        extents = [a + b for a, b in zip(self._extents, other._extents, strict=True)]
        return MomentData(self.moments + other.moments, self._sums + other._sums, extents)

    @cached_property
    def whole(self) -> CentredMoments:
        return CentredMoments.merged(self.moments.parts)

    @property
    def part_weights(self) -> Floats:
        return np.array([part.total_weight for part in self.moments.parts])

    @property
    def part_sums(self) -> Floats:
        return self._sums

    @property
    def extents(self) -> list[Extent]:
        return self._extents

    def folds(self, splits: list[PartSplit]) -> Folds:
        return MomentFolds(self.moments.parts, splits)

    def spread(self, terms: slice | Indices, coefs: Floats) -> float:
        squares = float(coefs @ self.whole.products[terms][:, terms] @ coefs)
        return float(np.sqrt(max(squares, 0.0) / self.whole.total_weight))

    def kept_by_halves(self, candidate: Candidate, pairs: int, seed: int) -> Mask:
        return choices_by_halves(self.moments.parts, candidate, pairs, seed)


@dataclass(frozen=True)
class RowData(FoldData):
    X: Any
    y: Floats
    Y: Floats  # y, less any offsets, on the scale of each link.
    weights: Floats | None
    parts: Indices
    watched: Watched
    offsets: Floats | None
    spells: Floats | None

    @cached_property
    def whole(self) -> Rows:
        return Rows.checked(self.X, self.Y, self.weights)

    @property
    def part_weights(self) -> Floats:
        return np.bincount(self.parts, self.weights).astype(float)

    @property
    def part_sums(self) -> Floats:
        y = _less(self.y, self.offsets)
        weighted = y if self.weights is None else y * self.weights
        return np.bincount(self.parts, weighted).astype(float)

    @cached_property
    def extents(self) -> list[Extent]:
        return [self.extent_of(self.parts == part) for part in range(self.parts.max() + 1)]

    def extent_of(self, rows: Mask) -> Extent:
        weights = None if self.weights is None else self.weights[rows]
        return self.watched.extent(self.X[rows], self.y[rows], weights)

    def folds(self, splits: list[PartSplit]) -> Folds:
        masks = ((np.isin(self.parts, train), np.isin(self.parts, test)) for train, test in splits)
        return folds_of(HeldArrays(self.whole), masks)

    def spread(self, terms: slice | Indices, coefs: Floats) -> float:
        values = self.X[:, terms] @ coefs
        values -= np.average(values, weights=self.weights)
        return float(np.sqrt(np.average(values**2, weights=self.weights)))

    def kept_by_halves(self, candidate: Candidate, pairs: int, seed: int) -> Mask:
        return choices_by_halves(self.whole, candidate, pairs, seed, self.parts)


def gather(
    table: Table, plan: FoldPlan, targets: tuple[Target, ...], options: FitOptions
) -> FoldData:
    """Make the pass, for the rows if the options need them or they serve better than moments."""
    if needs_the_rows(table, options) or _rows_serve_better(table, plan, options):
        return gather_rows(table, plan, targets)
    refuse_moments_past_the_limit(table, plan.n_parts)
    return gather_moments(table, plan, targets)


def _rows_serve_better(table: Table, plan: FoldPlan, options: FitOptions) -> bool:
    """Ramps are so alike that on sparse rows a path takes twenty times as long as on moments."""
    learned, is_unpenalised = table.learned, options.alpha == 0
    n_terms, n_parts = len(learned.coding.terms), plan.n_parts
    is_mostly_ramps = learned.coding.is_flexible and not learned.coding.sparse
    if is_mostly_ramps and not is_unpenalised and moment_bytes(n_terms, n_parts) <= memory_limit():
        return False
    size = row_bytes(learned), n_terms, n_parts
    return table.executor.shares_memory and worth_holding_rows(*size, is_unpenalised)


def gather_moments(table: Table, plan: FoldPlan, targets: tuple[Target, ...]) -> MomentData:
    """Return the moments of each part, in memory that does not grow with the rows."""
    needs_limits = any(target.link.needs_limits for target in targets)
    watched = Watched.of(table.learned) if needs_limits else None
    mixing = _mixing_if_quicker(table.learned)
    step = partial(_batch_moments, plan, targets, watched, mixing is not None)
    data = table.merge("Taking the moments", step)
    if mixing is None:
        return data
    parts = parallel_map(lambda part: part.mixed(mixing), data.moments.parts)
    return replace(data, moments=PartMoments(parts))


def _mixing_if_quicker(learned: LearnedTable) -> Matrix | None:
    coding, n_terms = learned.coding, len(learned.coding.terms)
    if not coding.is_flexible or learned.rows_used < ROWS_PER_TERM_TO_BLEND * n_terms:
        return None
    mixing = mixing_of(coding)
    return mixing if mixing.shape[0] <= MOST_BLENDS_PER_TERM * n_terms else None


def _batch_moments(
    plan: FoldPlan,
    targets: tuple[Target, ...],
    watched: Watched | None,
    of_blends: bool,
    batch: TrainingBatch,
) -> MomentData:
    order, spans = plan.sorted_by_part(batch)
    X, mixing = batch.blends(order) if of_blends else (batch.design(order), None)
    y = _less(batch.y, batch.offsets)[order]
    Y = stacked(targets, y)
    weights = None if batch.weights is None else batch.weights[order]

    def cut(values: Floats, span: slice) -> tuple[Any, Floats, Floats | None]:
        return X[span], values[span], None if weights is None else weights[span]

    moments = PartMoments.of(lambda part: Rows.checked(*cut(Y, spans[part])), len(spans))
    extents = (
        parallel_map(lambda span: watched.extent(*cut(y, span), mixing), spans) if watched else []
    )
    weighted = y if weights is None else y * weights
    return MomentData(moments, np.array([weighted[span].sum() for span in spans]), extents)


def gather_rows(table: Table, plan: FoldPlan, targets: tuple[Target, ...]) -> RowData:
    """Return every coded row."""
    collected = table.merge("Collecting the rows", _collected)
    designs, batches = map(list, zip(*collected, strict=True))
    _, y, weights, offsets, spells = Answers.joined(list(map(Answers.of, batches)))
    is_sparse = table.learned.coding.sparse_in_training
    return RowData(
        sparse.vstack(designs, format="csr") if is_sparse else _joined(designs),
        y,
        stacked(targets, _less(y, offsets)),
        weights,
        np.concatenate([plan.parts(batch) for batch in batches]),
        Watched.of(table.learned),
        offsets,
        spells,
    )


def _joined(designs: list[Floats]) -> Floats:
    """Store the long side together, which is how a pass reads X quickest."""
    n, p = sum(map(len, designs)), designs[0].shape[1]
    return np.concatenate(designs, out=np.empty((n, p), order="C" if p > n else "F"))


def _collected(batch: TrainingBatch) -> list[tuple[Matrix, TrainingBatch]]:
    return [(batch.design(), replace(batch, columns=[]))]


def _less(y: Floats, offsets: Floats | None) -> Floats:
    return y if offsets is None else y - offsets
