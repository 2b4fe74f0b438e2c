"""The check of a straight fit's held-out residuals for columns that bend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riata._model.fitted import Target
from riata._model.limits import dense_columns
from riata._response.families import Kind
from riata._runtime.arrays import Floats, Indices, Matrix
from riata._tables.codings import SECONDS_PER_YEAR, CategoricalCoding, DateCoding, TableCoding
from riata._tables.learn.learned_table import LearnedTable
from riata._tables.messages import MOST_LISTED, Note, quoted
from riata._tables.parse.dates import cycle_values
from riata._workflow.answers import Answers
from riata._workflow.flexible.evidence import Bins, Evidence, Witness
from riata._workflow.flexible.residuals import residual_table
from riata._workflow.options import FitOptions
from riata._workflow.row_draw import RowDraw

# These keep the check under a tenth of a second.
MOST_ROWS, MOST_CELLS, MOST_COLUMNS = 20_000, 400_000, 200
FEWEST_ROWS = 30
# Chance passes this once in 30,000 tries.
LEAST_Z = 4.0
# The share of the residual variance that a curve must promise. Most of that of an event is chance.
SMALLEST_GAIN, SMALLEST_GAIN_ON_EVENTS = 0.01, 0.002
HOURS_IN_A_DAY = 24


class Probe(NamedTuple):
    """Some held-out rows."""

    answers: Answers
    linear: Floats  # (predictors, outputs, rows)
    values: Floats  # (columns, rows) The first term of each column that is checked.


@dataclass(frozen=True)
class BendCheck:
    """Takes a probe of each batch of held-out rows, and then reads them all."""

    columns: tuple[str, ...]
    places: Indices
    draw: RowDraw
    # A column with no more values than there are groups may only tell the groups apart.
    n_groups: int

    @classmethod
    def of(cls, learned: LearnedTable, options: FitOptions) -> "BendCheck":
        """`--flexible` has looked already, so its check has no rows."""
        coding = learned.coding
        straight = (c for c in coding.used if not (isinstance(c, CategoricalCoding) or c.ramps))
        names = tuple(column.name for column in straight)[:MOST_COLUMNS]
        places = np.array([coding.slices[name].start for name in names], dtype=np.intp)
        size = min(MOST_ROWS, MOST_CELLS // (len(names) + learned.n_outputs))
        return cls(
            names,
            places,
            RowDraw.of(0 if options.flexible else size, learned.rows_used, options.seed),
            0 if learned.groups is None else len(learned.groups),
        )

    def probe(self, X: Matrix, linear: Floats, answers: Answers) -> Probe:
        kept = self.draw.among(answers.rows, answers.weights)
        is_dense = isinstance(X, np.ndarray)
        values = X[np.ix_(kept, self.places)] if is_dense else dense_columns(X[kept], self.places)
        return Probe(answers.take(kept), linear[..., kept], values.T)

    def notes(
        self, probes: Sequence[Probe], coding: TableCoding, target: Target, finalist: int
    ) -> list[Note]:
        """Name what bends, the most first, if anything does."""
        answers = Answers.joined([probe.answers for probe in probes])
        if len(answers.y) < FEWEST_ROWS or not self.columns:
            return []
        linear = np.hstack([probe.linear[finalist] for probe in probes])
        found, segments = {}, round(len(answers.y) ** (1 / 3) / 2) + 1
        with np.errstate(over="ignore", invalid="ignore"):  # A wild prediction gives no evidence.
            residuals = residual_table(target, linear, answers)
            witness = Witness(residuals, np.zeros(len(answers.y), np.intp), np.ones((1, 1)))
            for name, values in zip(
                self.columns, np.hstack([p.values for p in probes]), strict=True
            ):
                if not self.n_groups or len(np.unique(values)) > self.n_groups:
                    found[quoted(name)] = witness.of_curve(values, [segments])
                if isinstance(column := coding.by_name[name], DateCoding):
                    found |= _of_cycles(witness, column, values)
        is_number = target.family.kind is Kind.NUMBER
        least = len(answers.y) * (SMALLEST_GAIN if is_number else SMALLEST_GAIN_ON_EVENTS)
        bent = [name for name, each in found.items() if each.z > LEAST_Z and each.excess > least]
        bent.sort(key=lambda name: -found[name].excess[0])
        if not bent:
            return []
        more = f" and {len(bent) - MOST_LISTED} more" if len(bent) > MOST_LISTED else ""
        message = (
            f"The held-out errors bend with {', '.join(bent[:MOST_LISTED])}{more}, which a "
            "straight line cannot follow. --flexible should help."
        )
        return [Note("bends", None, message)]


def _of_cycles(witness: Witness, column: DateCoding, years: Floats) -> dict[str, Evidence]:
    seconds = np.round(column.low + years * SECONDS_PER_YEAR)
    return {
        f"the {cycle} of {quoted(column.name)}": witness.of_levels(
            Bins.of_levels(cycle_values(cycle, seconds).astype(np.float64), HOURS_IN_A_DAY)
        )
        for cycle in ("weekday", "hour")
        if not column.cycles[cycle]
    }
