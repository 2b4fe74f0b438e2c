"""The second pass: all that the solvers need to know about the rows.

That is the moments of each fold or, for a table too wide for moments, the coded rows.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from riata._design import CentredMoments, Rows
from riata._model.fitted import Target
from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.threads import parallel_map
from riata._selection import Folds, MomentFolds, folds_of
from riata._tables.encode.training_rows import TrainingBatch
from riata._workflow.extents import Extent, Watched
from riata._workflow.fold_plan import FoldPlan, Split
from riata._workflow.passes import Table
from riata._workflow.targets import stacked


@dataclass(frozen=True)
class MomentEvidence:
    """The moments of each part of the rows, and the weighted sum of its raw target.

    If a log model is to be tried, there is also each part's extent, from which its limits come.
    """

    parts: list[CentredMoments]
    part_sums: Floats
    extents: list[Extent]

    def __add__(self, other: "MomentEvidence") -> "MomentEvidence":
        parts = [a + b for a, b in zip(self.parts, other.parts, strict=True)]
        extents = [a + b for a, b in zip(self.extents, other.extents, strict=True)]
        return MomentEvidence(parts, self.part_sums + other.part_sums, extents)

    @property
    def part_weights(self) -> Floats:
        return np.array([part.total_weight for part in self.parts])

    @cached_property
    def whole(self) -> CentredMoments:
        return CentredMoments.merged(self.parts)

    def folds(self, splits: list[Split]) -> Folds:
        return MomentFolds(self.parts, [(train, [test]) for train, test in splits], True)

    def spread(self, terms: slice, coefs: Floats) -> float:
        """Return the standard deviation of X[:, terms] @ coefs."""
        squares = float(coefs @ self.whole.products[terms, terms] @ coefs)
        return float(np.sqrt(max(squares, 0.0) / self.whole.total_weight))


@dataclass(frozen=True)
class RowEvidence:
    """The coded rows, the target (raw as y, and on each scale in Y), and each row's part."""

    X: Any
    y: Floats
    Y: Floats
    weights: Floats | None
    parts: Indices
    watched: Watched

    @cached_property
    def extents(self) -> list[Extent]:
        return [self.extent_of(self.parts == part) for part in range(self.parts.max() + 1)]

    def extent_of(self, rows: Mask) -> Extent:
        weights = None if self.weights is None else self.weights[rows]
        return self.watched.extent(self.X[rows], self.y[rows], weights)

    @property
    def part_weights(self) -> Floats:
        return np.bincount(self.parts, self.weights).astype(float)

    @property
    def part_sums(self) -> Floats:
        weighted = self.y if self.weights is None else self.y * self.weights
        return np.bincount(self.parts, weighted).astype(float)

    @cached_property
    def whole(self) -> Rows:
        return Rows.checked(self.X, self.Y, self.weights)

    def folds(self, splits: list[Split]) -> Folds:
        by_row = [
            (np.flatnonzero(np.isin(self.parts, train)), np.flatnonzero(self.parts == test))
            for train, test in splits
        ]
        return folds_of(self.whole, by_row, True)

    def spread(self, terms: slice, coefs: Floats) -> float:
        """Return the standard deviation of X[:, terms] @ coefs."""
        values = self.X[:, terms] @ coefs
        values -= np.average(values, weights=self.weights)
        return float(np.sqrt(np.average(values**2, weights=self.weights)))


Evidence = MomentEvidence | RowEvidence


def merged_extent(evidence: Evidence, parts: Iterable[int] | None = None) -> Extent:
    """Return the extent of some parts of the rows, or of them all."""
    extents = evidence.extents
    return reduce(operator.add, extents if parts is None else [extents[part] for part in parts])


def gather_moments(table: Table, plan: FoldPlan, targets: tuple[Target, ...]) -> MomentEvidence:
    """Return the moments of each part, in memory that does not grow with the rows."""
    takes_log = any(target.link.needs_limits for target in targets)
    watched = Watched.of(table.learned) if takes_log else None
    return table.merge("Taking the moments", partial(_batch_moments, plan, targets, watched))


def _batch_moments(
    plan: FoldPlan, targets: tuple[Target, ...], watched: Watched | None, batch: TrainingBatch
) -> MomentEvidence:
    X, order, spans = plan.sorted_by_part(batch)
    y = batch.y[order]
    Y = stacked(targets, y)
    weights = None if batch.weights is None else batch.weights[order]

    def of_part(span: slice) -> tuple[CentredMoments, Extent | None]:
        part, own = X[span], None if weights is None else weights[span]
        extent = watched.extent(part, y[span], own) if watched else None
        return CentredMoments.of(part, Y[span], own), extent

    weighted = y if weights is None else y * weights
    sums = np.array([weighted[span].sum() for span in spans])
    moments, extents = zip(*parallel_map(of_part, spans), strict=True)
    return MomentEvidence(list(moments), sums, [extent for extent in extents if extent])


def gather_rows(table: Table, plan: FoldPlan, targets: tuple[Target, ...]) -> RowEvidence:
    """Return every coded row."""
    batches = table.batches("Collecting the rows")
    coded = [(batch.design(), batch.y, batch.weights, plan.parts(batch)) for batch in batches]
    designs, ys, weights, parts = map(list, zip(*coded, strict=True))
    stack: Callable[[list[Any]], Any] = np.concatenate
    if table.learned.coding.sparse:
        from scipy import sparse

        stack = partial(sparse.vstack, format="csr")
    y = np.concatenate(ys)
    return RowEvidence(
        stack(designs),
        y,
        stacked(targets, y),
        None if weights[0] is None else np.concatenate(weights),
        np.concatenate(parts),
        Watched.of(table.learned),
    )
