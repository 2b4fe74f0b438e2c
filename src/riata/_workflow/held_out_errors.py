"""The third pass: each row predicted by the fits that never saw it, in the target's own units.

Moments give squared errors on the link's scale only. This pass gives every metric after the
inverse link, and a bounded sample for plots and intervals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from riata._model.assessment import Scores
from riata._model.limits import Limiter
from riata._path import Fits
from riata._response.links import Link
from riata._response.metrics import NUMBER_METRICS, RowLoss
from riata._runtime.arrays import Floats, Indices, Matrix
from riata._runtime.threads import parallel_map
from riata._tables.encode.training_rows import TrainingBatch
from riata._tables.learn.learned_table import LearnedTable
from riata._workflow.candidates import Finalist
from riata._workflow.extents import Watched
from riata._workflow.fold_data import FoldData
from riata._workflow.fold_plan import FoldPlan, scrambled
from riata._workflow.passes import Table

# Enough to place the ends of a 90% interval within half a percent of coverage.
SAMPLE_ROWS = 20_000
# Always predicting the mean is scored too, after the finalists.
BASELINE = -1
ROW_LOSSES = tuple(dict.fromkeys(metric.row_loss for metric in NUMBER_METRICS))


@dataclass(frozen=True)
class HeldOutSample:
    """The held-out rows whose keys are small: the same rows however the table is cut up."""

    keys: NDArray[np.uint64]
    actual: Floats
    predicted: Floats  # (finalists, rows)

    @classmethod
    def joined(cls, samples: Sequence["HeldOutSample"]) -> "HeldOutSample":
        """Return all the rows in the order of their keys, which is as good as random."""
        keys = np.concatenate([sample.keys for sample in samples])
        actual = np.concatenate([sample.actual for sample in samples])
        predicted = np.hstack([sample.predicted for sample in samples])
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], actual[order], predicted[:, order])


@dataclass(frozen=True)
class HeldOutErrors:
    """Weighted sums over the held-out rows, with a column for each part."""

    totals: Floats  # Of the weights, the target and its square.
    losses: dict[RowLoss, Floats]  # With a row for each finalist, and one for the baseline.
    sample: HeldOutSample

    @classmethod
    def side_by_side(cls, parts: Sequence["HeldOutErrors"]) -> "HeldOutErrors":
        return cls(
            np.hstack([part.totals for part in parts]),
            {loss: np.hstack([part.losses[loss] for part in parts]) for loss in ROW_LOSSES},
            HeldOutSample.joined([part.sample for part in parts]),
        )

    def __add__(self, other: "HeldOutErrors") -> "HeldOutErrors":
        return HeldOutErrors(
            self.totals + other.totals,
            {loss: self.losses[loss] + other.losses[loss] for loss in ROW_LOSSES},
            HeldOutSample.joined([self.sample, other.sample]),
        )

    def scores(self, finalist: int) -> Scores:
        weight, first, second = self.totals.sum(axis=1)
        variance = (second - first**2 / weight) / weight
        means = {loss: sums[finalist].sum() / weight for loss, sums in self.losses.items()}
        return {
            each.key: float(each.value(means[each.row_loss], variance)) for each in NUMBER_METRICS
        }


@dataclass(frozen=True)
class Judge:
    """Scores linear values against the target."""

    links: tuple[Link, ...]  # Each finalist's.
    centre: float  # Sums are taken about it, so that a large mean costs no digits.
    largest_key: int
    seed: int

    @classmethod
    def of(cls, learned: LearnedTable, finalists: Sequence[Finalist], seed: int) -> "Judge":
        largest_key = min(2**64 * SAMPLE_ROWS // learned.rows_used, 2**64 - 1)
        links = tuple(finalist.entry.target.link for finalist in finalists)
        return cls(links, learned.outcome.target.fill, largest_key, seed)

    def errors(
        self, linear: Floats, actual: Floats, weights: Floats | None, rows: NDArray[np.int64]
    ) -> HeldOutErrors:
        """Score one part. `linear` has a row for each finalist, then the baseline; it is spent."""
        predicted = linear
        for values, link in zip(predicted[:BASELINE], self.links, strict=True):
            values[:] = link.inverse(values)
        weights = np.ones(len(actual)) if weights is None else weights
        keys = scrambled(rows, ~self.seed)
        kept = np.flatnonzero((keys <= self.largest_key) & (weights > 0))
        sample = HeldOutSample(keys[kept], actual[kept], predicted[:BASELINE, kept])
        centred = actual - self.centre
        totals = np.array([weights.sum(), weights @ centred, weights @ centred**2])
        losses = {loss: (loss(actual, predicted) @ weights)[:, None] for loss in ROW_LOSSES}
        return HeldOutErrors(totals[:, None], losses, sample)


@dataclass(frozen=True)
class PartFits:
    """The fits that never saw one part: each finalist's, and the mean for a baseline."""

    coefs: Floats
    intercepts: Floats
    mean: float
    limited: Indices  # The finalists to which the limiter applies.
    limiter: Limiter | None

    def linear(self, X: Matrix) -> Floats:
        """Return a row of linear values for each finalist, and one for the baseline."""
        linear = np.repeat(np.append(self.intercepts, self.mean)[:, None], X.shape[0], axis=1)
        plain = np.delete(np.arange(len(self.coefs)), self.limited)
        linear[plain] += self.coefs[plain] @ X.T
        if self.limiter:
            linear[self.limited] = self.limiter.apply(X).linear
        return linear


def score_folds(
    table: Table, plan: FoldPlan, data: FoldData, judge: Judge, fits: Sequence[Sequence[Fits]]
) -> HeldOutErrors:
    """Make the pass, given each finalist's fit to each training set.

    A fold's mean and limits come from its training rows too.
    """
    weights, sums = data.part_weights, data.part_sums
    limited = np.flatnonzero([link.needs_limits for link in judge.links])
    watched, terms = Watched.of(table.learned), table.learned.coding.terms
    by_part = {}
    for fold, (train, (part,)) in enumerate(plan.splits(weights)):
        together = Fits.stacked([finalist[fold] for finalist in fits])
        coefs, intercepts, limiter = together.coefs, together.intercepts, None
        if len(limited):
            limits = watched.limits(
                data.extent(train), np.count_nonzero(coefs[limited], axis=0) > 0
            )
            limiter = Limiter(limits, terms, coefs[limited], intercepts[limited])
        mean = sums[train].sum() / weights[train].sum()
        by_part[part] = PartFits(coefs, intercepts, mean, limited, limiter)
    return table.merge("Scoring held-out rows", partial(_score_batch, plan, by_part, judge))


def _score_batch(
    plan: FoldPlan, fits: dict[int, PartFits], judge: Judge, batch: TrainingBatch
) -> HeldOutErrors:
    X, order, spans = plan.sorted_by_part(batch)

    def of_part(part: int) -> HeldOutErrors:
        rows, linear = order[spans[part]], fits[part].linear(X[spans[part]])
        weights = None if batch.weights is None else batch.weights[rows]
        return judge.errors(linear, batch.y[rows], weights, batch.rows[rows])

    return HeldOutErrors.side_by_side(parallel_map(of_part, fits))
