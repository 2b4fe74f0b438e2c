"""New rows with their outcomes: the columns that are needed, and the rows that can be scored."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riata._model.evaluation.labels import match_loosely
from riata._model.fitted import TableModel
from riata._model.predictor import Predicted, Predictor
from riata._response.families import GAMMA_POWER
from riata._runtime.arrays import Floats, Mask
from riata._tables.codings import CategoricalCoding, DateCoding, NumericCoding, Outcome
from riata._tables.encode.mismatches import Mismatches, find_mismatches
from riata._tables.encode.new_rows import NewRows
from riata._tables.encode.outcome_values import read_offsets, read_spells
from riata._tables.learn.cell_counts import MOST_EXAMPLES
from riata._tables.messages import DataError, Note, quoted
from riata._tables.parse.columns import as_text
from riata._tables.parse.levels import UNSEEN, group_hashes
from riata._tables.parse.values import read_values
from riata._tables.read.pieces import ReadOptions
from riata._tables.read.source import Source

# Enough cells to tell dates from numbers.
TELLING_CELLS = 1_000
# The range of a column of times that training did not see: nothing is far outside it.
ANY_TIME = (-1e100, 1e100)
# Without these bits, a float holds a 64-bit hash exactly.
SPARE_BITS = 12


@dataclass(frozen=True, eq=False)
class LabelledBatch:
    """Rows that can be scored, with their predictions. The parts are as in a `TrainingBatch`."""

    cells: Mapping[str, NDArray[Any]]
    y: Floats
    linear: Floats
    means: Floats
    weights: Floats
    offsets: Floats | None
    exposures: Floats | None
    spells: Floats | None
    times: Floats | None

    def only(self, rows: Mask) -> "LabelledBatch":
        if rows.all():
            return self
        arrays = {key: own for key, own in vars(self).items() if isinstance(own, np.ndarray)}
        parts: dict[str, Any] = {key: own[rows] for key, own in arrays.items()}
        return replace(self, cells={key: own[rows] for key, own in self.cells.items()}, **parts)


@dataclass(frozen=True)
class OddRows:
    """For each way in which rows were odd, how many were, and a few of their cells."""

    rows: Counter[str] = field(default_factory=Counter)
    cells: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def add(self, way: str, where: Mask, written: pl.Series | None = None) -> None:
        if where.any():
            self.rows[way] += int(where.sum())
            if written is not None:
                distinct = written.filter(where).unique(maintain_order=True).head(MOST_EXAMPLES)
                self._remember(way, tuple(as_text(distinct).drop_nulls().str.strip_chars()))

    def _remember(self, way: str, cells: tuple[str, ...]) -> None:
        self.cells[way] = tuple(dict.fromkeys(self.cells.get(way, ()) + cells))[:MOST_EXAMPLES]

    def __add__(self, other: "OddRows") -> "OddRows":
        merged = OddRows(self.rows + other.rows, dict(self.cells))
        for way, cells in other.cells.items():
            merged._remember(way, cells)
        return merged


@dataclass(frozen=True)
class LabelledRows:
    """A model, opened on a table that has its target."""

    predictor: Predictor[NewRows]
    outcome: Outcome

    @classmethod
    def opened(
        cls, model: TableModel, data: Any, reading: ReadOptions, time: str | None
    ) -> "LabelledRows":
        """Training's weights and times are read if they are there. A given `time` must be."""
        outcome = model.outcome
        assert outcome is not None
        parts = ("target", "event", "start", "strata", "weight", "time")
        beside = {role: getattr(outcome, role) for role in parts if getattr(outcome, role)}
        predictor = Predictor.opened(model, data, reading, beside, ("weight", "time"))
        if time is not None:
            source = predictor.rows.source
            beside["time"] = _time_coding(model, outcome, source, source.find(time))
            predictor = Predictor.opened(model, source, reading, beside, ("weight",))
        return cls(predictor, outcome)

    @property
    def source(self) -> Source:
        return self.predictor.rows.source

    def column(self, role: str) -> str | None:
        """Return the name of the column in this role, if there is one."""
        found = self.predictor.rows.beside.get(role)
        return found[0] if found else None

    def batches(self, odd: OddRows, notes: list[Note]) -> Iterator[LabelledBatch]:
        """Yield the rows that can be scored. Count the others in `odd`, and add to `notes`."""
        mismatches, first_row = Mismatches(), 0
        for batch in self.predictor.batches(notes):
            y = self._target(batch, odd, mismatches)
            if (labelled := np.isfinite(y)).any():
                rows = self._scorable(batch, y, labelled, first_row, odd)
                first_row += int(labelled.sum())
                if len(rows.y):
                    yield rows
        notes += mismatches.notes([self.outcome.target])

    def _target(self, batch: Predicted, odd: OddRows, mismatches: Mismatches) -> Floats:
        """Return each row's number or the place of its class, or else NaN."""
        coding, cells, written = (
            self.outcome.target,
            batch.beside["target"],
            batch.written["target"],
        )
        if isinstance(coding, NumericCoding):
            missing = self.predictor.model.coding.missing + coding.missing
            for kind, where in find_mismatches(coding, cells, written, missing).items():
                mismatches.add(kind, written, where, only=("unreadable", "range"))
            odd.add("no-target", ~np.isfinite(cells))
            return cells
        if (unseen := cells == UNSEEN).any():
            cells = cells.copy()
            cells[unseen] = match_loosely(written.filter(unseen), coding)
            odd.add("punctuation", unseen & (cells >= 0), written)
            odd.add("unknown-label", cells == UNSEEN, written)
        odd.add("no-target", (cells < 0) & (cells != UNSEEN))
        return np.where(cells >= 0, cells, np.nan)

    def _scorable(
        self, batch: Predicted, y: Floats, labelled: Mask, first_row: int, odd: OddRows
    ) -> LabelledBatch:
        """Check the labelled rows as training does, and keep those that say something."""
        outcome, missing, beside = self.outcome, self.predictor.model.coding.missing, batch.beside
        # The numbers were already read in their own file's style, which the checks do not know.
        parts = {
            cells.name: cells if role in ("event", "strata") else pl.Series(beside[role])
            for role, cells in batch.written.items()
            if role in ("exposure", "offset", "start", "event", "strata")
        }
        frame = pl.DataFrame(parts).filter(labelled) if parts else pl.DataFrame()
        weights, exposures = beside.get("weight", np.ones(len(y))), beside.get("exposure")
        rows = LabelledBatch(
            *(batch.cells, y, batch.linear, batch.means, weights),
            offsets=None,
            exposures=exposures,
            spells=None,
            times=beside.get("time"),
        ).only(labelled)
        self._check_values(rows)
        offsets, left_out = read_offsets(frame, outcome, missing, rows.y, first_row)
        spells = read_spells(frame, outcome, missing, rows.y, first_row)
        odd.add("no-exposure", left_out)
        if spells is not None and outcome.strata:
            written = frame[outcome.strata.name]
            odd.add("new-stratum", spells[:, 3] == UNSEEN, written)
            spells[:, 3] = _with_new_strata(spells[:, 3], written, outcome.strata)
        overflows = ~np.isfinite(rows.means.reshape(len(rows.y), -1)).all(axis=1)
        strayed = np.zeros_like(left_out) if spells is None else spells[:, 3] < 0
        for way, where in (("no-prediction", overflows), ("no-stratum", strayed)):
            odd.add(way, where & ~left_out)
            left_out = left_out | where
        return replace(rows, offsets=offsets, spells=spells).only(~left_out)

    def _check_values(self, rows: LabelledBatch) -> None:
        """Refuse weights, and targets, that the loss is not defined for."""
        target, place = self.predictor.model.target, self.source.name
        if not np.all(np.isfinite(rows.weights) & (rows.weights >= 0)):
            raise DataError(
                f"In {place}, {quoted(self.column('weight') or '')} is negative, missing or"
                " unreadable in a row that has a target. Mend the weights, or delete the column to"
                " let every row count alike."
            )
        power, least = target.family.power, rows.y.min()
        if power is not None and (least <= 0 if power == GAMMA_POWER else least < 0):
            raise DataError(
                f"In {place}, {quoted(target.name)} is as low as {least:.10g}, but a"
                f" {target.family.title} model is of values"
                f" {'above 0' if power == GAMMA_POWER else 'from 0 up'}. Mend such rows, or delete"
                " them."
            )


def _with_new_strata(places: Floats, written: pl.Series, coding: CategoricalCoding) -> Floats:
    """Number each unseen stratum after the known ones, alike in every batch and partition."""
    places, unseen = places.copy(), places == UNSEEN
    if unseen.any():
        hashes = group_hashes(written.filter(unseen), coding.keep_case)
        places[unseen] = len(coding.levels) + (hashes >> SPARE_BITS)
    return places


def _time_coding(
    model: TableModel, outcome: Outcome, source: Source, name: str
) -> NumericCoding | DateCoding:
    """Return how training read a column of times or, if it did not, what its first cells show."""
    if name == source.names.find(outcome.target.name):
        raise DataError(f"The target {quoted(name)} cannot also be in --time.")
    for coding in filter(None, (outcome.time, *model.coding.used)):
        if source.names.find(coding.name) == name and not isinstance(coding, CategoricalCoding):
            return coding
    as_numbers = NumericCoding(name, 0.0, *ANY_TIME, decimal=source.decimal)
    as_dates = DateCoding(name, 0.0, *ANY_TIME, (), ())
    filled = (frame.drop_nulls() for frame in source.batches([name]))
    cells = next((frame.head(TELLING_CELLS) for frame in filled if frame.height), None)
    if cells is None:
        return as_numbers
    numbers, dates = (
        np.isfinite(read_values(cells, [coding], ())[0]).sum() for coding in (as_numbers, as_dates)
    )
    if 2 * max(numbers, dates) < cells.height:
        raise DataError(
            f"--time needs dates such as 2020-04-03 or numbers, and {quoted(name)} is text."
        )
    return as_dates if dates > numbers else as_numbers
