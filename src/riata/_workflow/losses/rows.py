"""A table's rows as Newton's method takes them: held at once, or in passes over stored batches."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from riata._arrays.sample import Sample
from riata._arrays.training import Arrays, HeldArrays, Labels
from riata._design import CentredMoments, Rows
from riata._executors.base import Result
from riata._model.fitted import Target
from riata._objective.losses import Huber, Loss, Multinomial, Tweedie, loss_named
from riata._path.newton.problem import MOST_ENTRIES, ROWS_PER_COLUMN, suits_passes
from riata._runtime.arrays import Factored, Indices, Matrix
from riata._runtime.memory import memory_limit, moment_bytes
from riata._selection.rows_or_moments import MOST_PARTS
from riata._tables.encode.factored_design import mixing_of
from riata._tables.encode.training_rows import TrainingBatch
from riata._workflow.answers import Answers
from riata._workflow.fold_data import FoldData, RowData, gather_moments, gather_rows
from riata._workflow.fold_plan import FoldPlan
from riata._workflow.memory import (
    factor_bytes,
    needs_the_rows,
    refuse_moments_past_the_limit,
    refuse_rows_past_the_limit,
    row_bytes,
)
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table
from riata._workflow.stored_batches import in_memory, out_of_memory

# A narrow table whose rows would take more than this is streamed, in about half as long again.
MOST_HELD_BYTES = 900e6
# A stored entry costs a pass about as much as two dense ones.
TERMS_PER_COLUMN_TO_PACK = 2.5
# Passes over the factors of a flexible design are cheap, but each fit keeps a square of its terms.
MOST_FLEXIBLE_TERMS, FEWEST_FLEXIBLE_ROWS = 3_000, 10_000


class TableRows(Arrays):
    """Rows whose only labels are their parts. `on_pass` is told of each pass over them."""

    labels: Indices

    def __init__(self, table: Table, plan: FoldPlan, data: FoldData) -> None:
        self.table, self.plan, self.data = table, plan, data
        self.on_pass: Callable[[], None] | None = None
        self.rows, self.place, self.labels = None, table.executor.name, np.empty(0, dtype=np.intp)
        self._factors: Rows | None = None
        if isinstance(data, RowData):
            self.rows, self.labels = _rows(data.whole.X, data), data.parts

    def pack(self) -> None:
        """Give held rows their sparse form too, if they are mostly dummies, for the passes."""
        coding = self.table.learned.coding
        is_mostly_zeros = len(coding.terms) >= TERMS_PER_COLUMN_TO_PACK * len(coding.used)
        if self.rows is not None and is_mostly_zeros:
            self.rows = replace(self.rows, packed=_joined(self.table.total(_packed)))

    def hold_factors(self) -> None:
        """Keep the factors of a flexible design, whose rows are not held, for all the passes."""
        batches: list[TrainingBatch] = self.table.total(lambda batch: [batch])
        packed = _joined([batch.packed() for batch in batches])
        self._factors = _unread(packed, Answers.joined(list(map(Answers.of, batches))))
        self.labels = np.concatenate(list(map(self.plan.parts, batches)))

    @property
    def shape(self) -> tuple[int, int]:
        learned = self.table.learned
        return learned.rows_used, len(learned.coding.terms)

    @property
    def is_at_hand(self) -> bool:
        return self.rows is not None or self._factors is not None

    def merge(self, function: Callable[..., Result], labels: Labels | None = None) -> Result:
        return self._merged(function, labels, False)

    def merge_packed(self, function: Callable[..., Result], labels: Labels | None = None) -> Result:
        return self._merged(function, labels, self.table.learned.coding.is_flexible)

    def _merged(
        self, function: Callable[..., Result], labels: Labels | None, packs: bool
    ) -> Result:
        held = self._factors if packs and self._factors else self.rows
        if held is not None:
            total = HeldArrays(held).merge(function, labels)
        else:
            plan = None if labels is None else self.plan
            total = self.table.total(partial(_of_batch, function, plan, packs))
        if self.on_pass:
            self.on_pass()
        return total

    def moments(self) -> CentredMoments:
        return self.merge(CentredMoments.of_rows)

    def rows_in(self, parts: list[int]) -> Indices:
        """Return the places of some parts' rows, if the rows are held."""
        return np.flatnonzero(np.isin(self.labels, parts))

    def suit_passes(self, loss: Loss, n_sets: int) -> bool:
        """Say whether so many training sets should share their passes over the rows."""
        return self.rows is None or (n_sets <= MOST_PARTS and suits_passes(self, loss, n_sets))

    def sample(self, target: Target) -> Sample:
        """Return these rows with their loss."""
        loss = loss_of(target)
        if self.rows is not None:
            loss = loss._for_weights(self.rows.kept_weights)
        return Sample(
            self, self, loss, np.array(target.classes, object) if target.classes else None
        )


def loss_of(target: Target) -> Loss:
    if target.loss == "multinomial":
        return Multinomial(_n_classes=len(target.classes))
    if target.delta is not None:
        return Huber(target.delta)
    loss = loss_named(target.loss) if target.power is None else Tweedie(target.power)
    assert loss is not None
    return loss


def _rows(X: Matrix, beside: RowData | Answers | TrainingBatch) -> Rows:
    rows = Rows.checked(X, beside.y if beside.spells is None else beside.spells, beside.weights)
    return rows if beside.offsets is None else replace(rows, offsets=beside.offsets[:, None])


def _unread(packed: Factored, beside: Answers | TrainingBatch) -> Rows:
    """Return rows whose X is only in its packed form. Any other reader of X fails on them."""
    shape = len(beside.y), packed.mixing.shape[1]
    return replace(_rows(sparse.csc_array(shape), beside), X=None, packed=packed)


def _packed(batch: TrainingBatch) -> list[Factored]:
    return [batch.packed()]


def _joined(runs: list[Factored]) -> Factored:
    return runs[0]._replace(blends=sparse.vstack([run.blends for run in runs], format="csr"))


def _of_batch(
    function: Callable[..., Any], plan: FoldPlan | None, packs: bool, batch: TrainingBatch
) -> Any:
    rows = _unread(batch.packed(), batch) if packs else _rows(batch.design(), batch)
    return function(rows) if plan is None else function(rows, plan.parts(batch))


@contextmanager
def table_rows(
    table: Table, plan: FoldPlan, target: Target, options: FitOptions
) -> Iterator[TableRows]:
    """Code the rows once, and yield them."""
    if _holds_factors(table, plan, target, options):
        table = in_memory(table)
        rows = TableRows(table, plan, gather_moments(table, plan, (target,)))
        rows.hold_factors()
        yield rows
        return
    if _holds_rows(table, target, options):
        table = in_memory(table)
        yield TableRows(table, plan, gather_rows(table, plan, (target,)))
        return
    refuse_moments_past_the_limit(table, plan.n_parts)
    with out_of_memory(table) as stored:
        yield TableRows(stored, plan, gather_moments(stored, plan, (target,)))


def _holds_factors(table: Table, plan: FoldPlan, target: Target, options: FitOptions) -> bool:
    """Say whether the table is flexible and tall, and the factors of its design fit in memory."""
    learned, coding = table.learned, table.learned.coding
    n, p = learned.rows_used, len(coding.terms)
    if not coding.is_flexible or target.loss in ("cox", "multinomial"):
        return False
    is_narrow = max(p, mixing_of(coding).shape[0]) <= MOST_FLEXIBLE_TERMS
    is_tall = is_narrow and n >= max(ROWS_PER_COLUMN * p, FEWEST_FLEXIBLE_ROWS)
    fits = factor_bytes(learned) + moment_bytes(p, plan.n_parts) <= memory_limit()
    can_hold = table.executor.shares_memory and fits and plan.n_parts <= MOST_PARTS
    return is_tall and can_hold and not needs_the_rows(table, options)


def _holds_rows(table: Table, target: Target, options: FitOptions) -> bool:
    """Say whether the rows are best held, or refuse work that needs them where they cannot be."""
    if target.loss == "cox":
        refuse_rows_past_the_limit(table, "Cox's loss", "Fit a part of the table in this process")
        return True
    if needs_the_rows(table, options):
        return True
    learned, size = table.learned, row_bytes(table.learned)
    # Passes need a Hessian of all the coefficients, where held rows need only the active ones.
    is_wide = learned.n_outputs * len(learned.coding.terms) > MOST_ENTRIES
    can_hold = table.executor.shares_memory and size <= memory_limit()
    return can_hold and (is_wide or size <= MOST_HELD_BYTES)
