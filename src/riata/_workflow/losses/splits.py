"""Which splits of a table another loss can learn from, and what to say of the rest."""

from functools import partial

import numpy as np

from riata._design import Rows
from riata._model.fitted import Target
from riata._objective.losses import Loss
from riata._response.families import Kind
from riata._runtime.arrays import Floats, Indices
from riata._selection.partition import PartSplit
from riata._tables.messages import DataError, Note, quoted
from riata._workflow.losses.rows import TableRows

LACKS = {Kind.CLASSES: "only one class", Kind.AMOUNT: "only zeros", Kind.SURVIVAL: "no event"}


def usable_splits(
    rows: TableRows, loss: Loss, target: Target
) -> tuple[list[PartSplit], list[Note]]:
    """Return the splits whose training rows have an optimum, and a note if some have none.

    Such a fit would give the held-out cases a probability of 0, and that one fold would swamp every
    score.
    """
    splits, lack = rows.plan.splits(rows.data.part_weights), LACKS.get(target.family.kind)
    if lack is None:
        return splits, []
    totals = rows.merge(partial(_part_totals, loss, rows.plan.n_parts), rows.labels)
    if loss._refusal(loss._start(totals.sum(axis=0))):
        raise DataError(
            f"The rows whose weight is above 0 have {lack} in {quoted(target.name)}, so there is "
            "nothing to fit."
        )
    usable = [
        (train, test)
        for train, test in splits
        if not loss._refusal(loss._start(totals[train].sum(axis=0)))
    ]
    if len(usable) == len(splits):
        return splits, []
    message = (
        f"{len(splits) - len(usable)} of the {len(splits)} folds had {lack} to train on, and "
        "played no part in the choice or the scores."
    )
    return usable, [Note("folds", target.name, message)]


def _part_totals(loss: Loss, n_parts: int, rows: Rows, labels: Indices) -> Floats:
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    return np.array(
        [loss._totals(rows.y, weights * (labels == part), rows.offsets) for part in range(n_parts)]
    )
