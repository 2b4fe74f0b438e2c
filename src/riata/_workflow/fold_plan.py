"""Which fold a row is in. That depends on the seed and on the row alone, never on its batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from riata._runtime.arrays import Floats, Indices
from riata._runtime.errors import OptionError
from riata._selection.partition import PartSplit
from riata._tables.encode.training_rows import TrainingBatch
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.messages import DataError, counted, quoted
from riata._workflow.options import DEFAULT_FOLDS, FitOptions
from riata._workflow.row_draw import scrambled

# Dealing out strata of fewer rows than this would leave a fold hardly a pair to compare.
SMALL_STRATUM = 2 * DEFAULT_FOLDS


@dataclass(frozen=True)
class FoldPlan:
    """A rule that puts each row in one of `n_parts` parts.

    "shuffled" deals every run of `n_parts` rows round the parts from a random start, so parts
    are equal in size. "grouped" and "forward" cut the scrambled groups, or the times, at `edges`.
    """

    scheme: str
    n_parts: int
    seed: int
    edges: NDArray[Any] | None = None

    def parts(self, batch: TrainingBatch) -> Indices:
        """Return the part of each row."""
        if self.edges is None:
            count, first = self.n_parts, int(batch.rows[0])
            runs = np.arange(first // count, batch.rows[-1] // count + 1)
            starts = (scrambled(runs, self.seed) >> np.uint64(32)).astype(np.intp) % count
            dealt = sliding_window_view(np.tile(np.arange(count), 2), count)[starts]
            return dealt.ravel()[first % count :][: len(batch.rows)]
        keys = batch.times if batch.groups is None else scrambled(batch.groups, self.seed)
        assert keys is not None
        return np.searchsorted(self.edges, keys, side="right")

    def sorted_by_part(self, batch: TrainingBatch) -> tuple[Indices, list[slice]]:
        """Return the order that puts each part's rows together, and where each part then lies."""
        parts = self.parts(batch)
        # NumPy sorts small integers by counting, which is several times faster.
        order = np.argsort(parts.astype(np.min_scalar_type(self.n_parts)), kind="stable")
        ends = np.cumsum(np.bincount(parts, minlength=self.n_parts)).tolist()
        return order, [slice(*span) for span in pairwise([0, *ends])]

    def splits(self, part_weights: Floats) -> list[PartSplit]:
        """Return the splits, leaving out parts with no rows. Forward ones never see the future."""
        filled = np.flatnonzero(part_weights > 0).tolist()
        if self.scheme == "forward":
            return [(filled[:i], [filled[i]]) for i in range(1, len(filled))]
        splits = [([other for other in filled if other != part], [part]) for part in filled]
        return splits if len(splits) > 1 else []

    def training_sets(self) -> Floats:
        """Return sets x parts, for all the rows and then for those that predict each part."""
        count = self.n_parts
        others = np.tri(count, k=-1) if self.scheme == "forward" else 1 - np.eye(count)
        return np.vstack([np.ones(count), others])


def keeping_small_strata_whole(learned: LearnedTable) -> LearnedTable:
    """Return the table with its strata for groups, if they are many and small, as pairs are."""
    outcome = learned.outcome
    strata = outcome.strata
    if strata is None or outcome.group or outcome.time:
        return learned
    if not DEFAULT_FOLDS <= len(strata.levels) > learned.rows_used / SMALL_STRATUM:
        return learned
    outcome = replace(outcome, group=strata.name, group_keeps_case=strata.keep_case)
    return replace(learned, outcome=outcome)


def plan_folds(learned: LearnedTable, options: FitOptions) -> FoldPlan:
    """Return the folds that the options ask for. The default count shrinks to fit a small table."""
    outcome, seed = learned.outcome, options.seed
    if options.folds == "loo" and fold_column(learned) is not None:
        raise OptionError(
            "--folds loo leaves out single rows. With --group or --time give a number."
        )
    if outcome.time is not None:
        assert learned.times is not None
        times, counts = learned.times
        folds = _fold_count(options, len(times) - 1, counted(len(times), "distinct time"))
        return FoldPlan("forward", folds + 1, seed, _time_edges(times, counts, folds + 1))
    if outcome.group is None:
        folds = _fold_count(options, learned.rows_used, counted(learned.rows_used, "row"))
        return FoldPlan("shuffled", folds, seed)
    if learned.groups is None:
        folds = _fold_count(options, learned.rows_used, counted(learned.rows_used, "row"))
        edges = np.array([2**64 * i // folds for i in range(1, folds)], dtype=np.uint64)
    else:
        groups = np.sort(scrambled(learned.groups, seed))
        folds = _fold_count(options, len(groups), counted(len(groups), "group"))
        edges = groups[len(groups) * np.arange(1, folds) // folds]
    return FoldPlan("grouped", folds, seed, edges)


def _fold_count(options: FitOptions, most: int, available: str) -> int:
    if options.folds is None or isinstance(options.folds, str):
        return max(1, min(DEFAULT_FOLDS, most))
    if options.folds > most:
        raise DataError(f"{options.folds:,} folds are too many for {available}. Use fewer --folds.")
    return int(options.folds)


def _time_edges(times: NDArray[Any], counts: NDArray[Any], n_parts: int) -> NDArray[Any]:
    """Return the time at which each part but the first starts. Equal times stay together."""
    before = np.cumsum(counts) - counts
    steps = np.arange(1, n_parts)
    starts = np.searchsorted(before, counts.sum() * steps / n_parts)
    # However the rows crowd together, every part gets a time of its own.
    spare = np.maximum.accumulate(np.clip(starts - steps, 0, len(times) - n_parts))
    return times[spare + steps]


def fold_column(learned: LearnedTable) -> str | None:
    """Return the name of the group or time column that decides the folds, if one does."""
    time = learned.outcome.time
    return learned.outcome.group if time is None else time.name


def no_folds_error(learned: LearnedTable, findings: Sequence[str] = ()) -> DataError:
    """Return the error for a table that cannot be split into training and held-out rows."""
    if findings:
        return DataError(
            " ".join(["Cross-validation cannot choose alpha.", *findings, "Give --alpha."])
        )
    column = fold_column(learned)
    cause = "there are too few rows"
    if column is not None:
        cause = f"{quoted(column)} has too few different values"
    return DataError(f"Cross-validation cannot choose alpha, since {cause}. Give --alpha.")
