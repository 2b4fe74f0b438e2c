"""The third pass: each row predicted by the fits that never saw it, in the target's own units.

Moments give squared errors on the fitted scale only. This pass gives the absolute errors, the
errors of a log model once turned back, and a bounded sample for plots and intervals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from riata._model.fitted import Scores, Target
from riata._model.limits import Limiter
from riata._runtime.arrays import Floats, Indices, Matrix
from riata._runtime.threads import parallel_map
from riata._tables.encode.training_rows import TrainingBatch
from riata._tables.learn.learned_table import LearnedTable
from riata._workflow.candidates import Finalist, FoldFits
from riata._workflow.extents import Watched
from riata._workflow.fold_data import Evidence, merged_extent
from riata._workflow.fold_plan import FoldPlan, scrambled
from riata._workflow.passes import Table

# Enough to place the ends of a 90% interval within half a percent of coverage.
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Sample:
    """The held-out rows whose keys are small: the same rows however the table is cut up."""

    keys: NDArray[np.uint64]
    actual: Floats
    predicted: Floats  # (finalists, rows)

    @classmethod
    def joined(cls, samples: Sequence["Sample"]) -> "Sample":
        """Return all the rows in the order of their keys, which is as good as random."""
        keys = np.concatenate([sample.keys for sample in samples])
        actual = np.concatenate([sample.actual for sample in samples])
        predicted = np.hstack([sample.predicted for sample in samples])
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], actual[order], predicted[:, order])


@dataclass(frozen=True)
class Tally:
    """Weighted sums over the held-out rows, with a column for each part.

    `totals` has rows for the weights, the target and its square. `squared` and `absolute` have
    a row of errors for each finalist, and a last for the baseline of predicting the mean.
    """

    totals: Floats
    squared: Floats
    absolute: Floats
    sample: Sample

    @classmethod
    def side_by_side(cls, parts: Sequence["Tally"]) -> "Tally":
        return cls(
            np.hstack([part.totals for part in parts]),
            np.hstack([part.squared for part in parts]),
            np.hstack([part.absolute for part in parts]),
            Sample.joined([part.sample for part in parts]),
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.totals + other.totals,
            self.squared + other.squared,
            self.absolute + other.absolute,
            Sample.joined([self.sample, other.sample]),
        )

    def scores(self, finalist: int) -> Scores:
        """Return a finalist's scores. Finalist -1 is the baseline."""
        weight, first, second = self.totals.sum(axis=1)
        variation, squared = second - first**2 / weight, self.squared[finalist].sum()
        r2 = 1 - squared / variation if variation > 0 else 0.0
        mae = self.absolute[finalist].sum() / weight
        return {"r2": float(r2), "rmse": float(np.sqrt(squared / weight)), "mae": float(mae)}


@dataclass(frozen=True)
class Judge:
    """Scores linear values against the target. `targets` gives each finalist's scale."""

    targets: tuple[Target, ...]
    centre: float  # Sums are taken about it, so that a large mean costs no digits.
    largest_key: int
    seed: int

    @classmethod
    def of(cls, learned: LearnedTable, finalists: Sequence[Finalist], seed: int) -> "Judge":
        largest_key = min(2**64 * SAMPLE_ROWS // learned.rows_used, 2**64 - 1)
        targets = tuple(finalist.entry.target for finalist in finalists)
        return cls(targets, learned.outcome.target.fill, largest_key, seed)

    def tally(
        self, linear: Floats, actual: Floats, weights: Floats | None, rows: NDArray[np.int64]
    ) -> Tally:
        """Tally one part. `linear` has a row for each finalist, then the baseline; it is spent."""
        for values, target in zip(linear, self.targets, strict=False):
            values[:] = target.link.inverse(values)
        weights = np.ones(len(actual)) if weights is None else weights
        keys = scrambled(rows, ~self.seed)
        kept = np.flatnonzero((keys <= self.largest_key) & (weights > 0))
        sample = Sample(keys[kept], actual[kept], linear[:-1, kept])
        errors, centred = np.abs(linear - actual), actual - self.centre
        totals = np.array([weights.sum(), weights @ centred, weights @ centred**2])
        squared, absolute = errors**2 @ weights, errors @ weights
        return Tally(totals[:, None], squared[:, None], absolute[:, None], sample)


@dataclass(frozen=True)
class PartFits:
    """The fits that never saw one part: each finalist's, and the mean for a baseline."""

    coefs: Floats
    intercepts: Floats
    mean: float
    logs: Indices  # The finalists that take the log, to which the limiter applies.
    limiter: Limiter | None

    def linear(self, X: Matrix) -> Floats:
        """Return a row of linear values for each finalist, and one for the baseline."""
        linear = np.repeat(np.append(self.intercepts, self.mean)[:, None], X.shape[0], axis=1)
        raw = np.delete(np.arange(len(self.coefs)), self.logs)
        linear[raw] += self.coefs[raw] @ X.T
        if self.limiter:
            linear[self.logs] = self.limiter.apply(X).linear
        return linear


def score_finalists(
    table: Table,
    plan: FoldPlan,
    evidence: Evidence,
    judge: Judge,
    finalists: Sequence[FoldFits],
) -> Tally:
    """Return the tally of every finalist. A fold's mean and limits come from its training rows."""
    weights, sums = evidence.part_weights, evidence.part_sums
    logs = np.flatnonzero([target.link.needs_limits for target in judge.targets])
    watched, terms = Watched.of(table.learned), table.learned.coding.terms
    fits = {}
    for split, (train, part) in enumerate(plan.splits(weights)):
        coefs = np.array([finalist.coefs[split] for finalist in finalists])
        intercepts = np.array([finalist.intercepts[split] for finalist in finalists])
        limiter = None
        if len(logs):
            used = np.count_nonzero(coefs[logs], axis=0) > 0
            limits = watched.limits(merged_extent(evidence, train), used)
            limiter = Limiter(limits, terms, coefs[logs], intercepts[logs])
        mean = sums[train].sum() / weights[train].sum()
        fits[part] = PartFits(coefs, intercepts, mean, logs, limiter)
    return table.merge("Scoring held-out rows", partial(_score_batch, plan, fits, judge))


def _score_batch(
    plan: FoldPlan, fits: dict[int, PartFits], judge: Judge, batch: TrainingBatch
) -> Tally:
    X, order, spans = plan.sorted_by_part(batch)

    def of_part(part: int) -> Tally:
        rows, linear = order[spans[part]], fits[part].linear(X[spans[part]])
        weights = None if batch.weights is None else batch.weights[rows]
        return judge.tally(linear, batch.y[rows], weights, batch.rows[rows])

    return Tally.side_by_side(parallel_map(of_part, fits))
