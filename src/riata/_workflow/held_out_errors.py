"""The last pass: each row predicted by the fits that never saw it, in the target's own units.

Moments give squared errors on the link's scale only. This pass gives every metric after the
inverse link, and a bounded sample for plots and intervals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from riata._model.fitted import Target
from riata._model.limits import Limiter
from riata._model.scoring.errors import BASELINE, Errors, RowErrors
from riata._model.scoring.survival import SurvivalErrors
from riata._path import Fits
from riata._response.links import Link
from riata._runtime.arrays import Floats, Indices, Matrix
from riata._runtime.threads import parallel_map
from riata._tables.encode.training_rows import TrainingBatch
from riata._tables.learn.learned_table import LearnedTable
from riata._workflow.answers import Answers
from riata._workflow.candidates import Finalist
from riata._workflow.flexible.hint import BendCheck, Probe
from riata._workflow.fold_data import RowData
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table
from riata._workflow.row_draw import RowDraw

# Enough to place the ends of a 90% interval within half a percent of coverage.
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class HeldOutSample:
    """The held-out rows of a `RowDraw`."""

    keys: NDArray[np.uint64]
    actual: Floats
    predicted: Floats  # (finalists, rows), or (finalists, rows, classes)
    offsets: Floats

    @classmethod
    def joined(cls, samples: Sequence["HeldOutSample"]) -> "HeldOutSample":
        """Return all the rows in the order of their keys, which is as good as random."""
        keys = np.concatenate([sample.keys for sample in samples])
        actual = np.concatenate([sample.actual for sample in samples])
        predicted = np.hstack([sample.predicted for sample in samples])
        offsets = np.concatenate([sample.offsets for sample in samples])
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], actual[order], predicted[:, order], offsets[order])


@dataclass(frozen=True)
class HeldOutErrors:
    """Each finalist's errors and then the baseline's, with a part for each fold."""

    errors: Errors
    sample: HeldOutSample
    probes: list[Probe]

    @classmethod
    def side_by_side(cls, parts: Sequence["HeldOutErrors"]) -> "HeldOutErrors":
        errors = parts[0].errors.side_by_side([part.errors for part in parts])
        probes = [probe for part in parts for probe in part.probes]
        return cls(errors, HeldOutSample.joined([part.sample for part in parts]), probes)

    def __add__(self, other: "HeldOutErrors") -> "HeldOutErrors":
        sample = HeldOutSample.joined([self.sample, other.sample])
        return HeldOutErrors(self.errors + other.errors, sample, self.probes + other.probes)


@dataclass(frozen=True)
class Judge:
    """Scores linear values against the target."""

    target: Target
    links: tuple[Link, ...]  # Each finalist's, and then the baseline's.
    draw: RowDraw
    bends: BendCheck

    @classmethod
    def of(
        cls, learned: LearnedTable, finalists: Sequence[Finalist], options: FitOptions
    ) -> "Judge":
        draw = RowDraw.of(SAMPLE_ROWS, learned.rows_used, options.seed)
        targets = [finalist.entry.target for finalist in finalists]
        links = (*(target.link for target in targets), targets[0].family.link)
        return cls(targets[0], links, draw, BendCheck.of(learned, options))

    def errors(self, X: Matrix, linear: Floats, answers: Answers) -> HeldOutErrors:
        """Score one part. `linear` is predictors x outputs x rows, and includes any offsets."""
        rows, y, weights, offsets, spells = answers
        values = linear[:, 0] if linear.shape[1] == 1 else linear.transpose(0, 2, 1)
        predicted = np.array([link.inverse(v) for link, v in zip(self.links, values, strict=True)])
        kept, probes = self.draw.among(rows, weights), [self.bends.probe(X, linear, answers)]
        shifts = np.zeros(len(kept)) if offsets is None else offsets[kept]
        sample = HeldOutSample(
            self.draw.keys(rows[kept]), y[kept], predicted[:BASELINE, kept], shifts
        )
        if spells is not None:
            return HeldOutErrors(SurvivalErrors.of(spells, values, weights), sample, probes)
        errors = RowErrors.of(self.target, y, predicted, weights, offsets)
        return HeldOutErrors(errors, sample, probes)


@dataclass(frozen=True)
class PartFits:
    """The fits that never saw one part: each finalist's, and then the baseline's."""

    coefs: Floats  # (predictors, outputs, terms)
    intercepts: Floats  # (predictors, outputs)
    limited: Indices | None = None  # The finalists to which the limiter applies.
    limiter: Limiter | None = None

    @classmethod
    def of(cls, fits: Sequence[Fits], baseline: Floats) -> "PartFits":
        """Return them from each finalist's one fit, and the baseline's intercepts."""
        together = Fits.stacked(fits)
        coefs = together.coefs.reshape(len(fits), len(baseline), -1)
        intercepts = np.vstack([together.intercepts.reshape(len(fits), -1), baseline])
        return cls(np.concatenate([coefs, np.zeros_like(coefs[:1])]), intercepts)

    def linear(self, X: Matrix) -> Floats:
        """Return predictors x outputs x rows."""
        linear = np.repeat(self.intercepts[..., None], X.shape[0], axis=2)
        plain = np.arange(len(self.coefs) - 1)
        if self.limiter and self.limited is not None:
            plain = np.delete(plain, self.limited)
            linear[self.limited, 0] = self.limiter.apply(X).linear
        slopes = self.coefs[plain].reshape(-1, X.shape[1])
        linear[plain] += (slopes @ X.T).reshape(len(plain), *linear.shape[1:])
        return linear


def score_parts(
    table: Table, plan: FoldPlan, judge: Judge, fits: dict[int, PartFits]
) -> HeldOutErrors:
    """Make the pass, given the fits that never saw each part."""
    return table.merge("Scoring held-out rows", partial(_score_batch, plan, fits, judge))


def score_single_rows(rows: RowData, judge: Judge, linear: Floats) -> HeldOutErrors:
    """Score each row's linear values without it. The parts tell only how much the errors vary."""
    every = Answers(np.arange(len(rows.y)), rows.y, rows.weights, rows.offsets, rows.spells)
    parts = (np.flatnonzero(rows.parts == part) for part in np.unique(rows.parts))
    scored = [judge.errors(rows.X[i], linear[..., i], every.take(i)) for i in parts]
    return HeldOutErrors.side_by_side(scored)


def _score_batch(
    plan: FoldPlan, fits: dict[int, PartFits], judge: Judge, batch: TrainingBatch
) -> HeldOutErrors:
    order, spans = plan.sorted_by_part(batch)
    X, every = batch.design(order), Answers.of(batch)

    def of_part(part: int) -> HeldOutErrors:
        answers, own = every.take(order[spans[part]]), X[spans[part]]
        linear = fits[part].linear(own)
        if answers.offsets is not None:
            linear += answers.offsets
        return judge.errors(own, linear, answers)

    return HeldOutErrors.side_by_side(parallel_map(of_part, fits))
