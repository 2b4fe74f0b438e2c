"""The first pass: what a batch of rows shows about each column, in a form that merges.

Nothing here depends on where one batch ends and the next begins, beyond the rounding of sums.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from ..messages import Note
from ..parse.cells import missing_numbers, read_cells, trimmed
from ..parse.columns import as_text, is_typed, typed_values
from ..parse.durations import read_durations
from ..parse.levels import with_keys
from ..parse.numbers import POINT
from ..read.layout import blank_rows
from ..read.pieces import Piece
from ..read.source import Source
from .batch_counts import COST_OF_A_NUMBER, MOST_LEVELS, LevelCounts, count_batch
from .cell_counts import (
    MOST_EXAMPLES,
    CellCounts,
    count_text,
    summed_by_key,
)
from .roles import Roles
from .row_sample import RowSample, row_hashes

# Enough rows for a column of numbers that mostly differ to pass that limit.
_OPENING_ROWS = 2 * MOST_LEVELS // COST_OF_A_NUMBER

SAMPLE_ROWS = 50_000
SAMPLE_CELLS = 1_000_000
_FEWEST_SAMPLE_ROWS = 500


@dataclass(frozen=True, eq=False)
class Profile:
    """What some rows show. Only rows that have a target count, but for `dropped`.

    `levels` knows a column by its position in `names`. `dropped` counts the target cells of the
    other rows. For a target of classes, its strays are the markers such as NA.
    """

    names: tuple[str, ...] = ()
    piece_rows: tuple[int, ...] = ()
    rows_dropped: int = 0
    dropped: CellCounts = field(default_factory=CellCounts)
    cell_counts: Mapping[str, CellCounts] = field(default_factory=dict)
    levels: LevelCounts = field(default_factory=LevelCounts)
    sample: RowSample | None = None
    times: RowSample | None = None
    notes: tuple[Note, ...] = ()
    stored_as_categories: frozenset[str] = frozenset()

    @property
    def rows_used(self) -> int:
        return sum(self.piece_rows)

    @property
    def to_count_again(self) -> frozenset[str]:
        """The columns that have to be in `Roles.counted` before anything is concluded."""
        return self.levels.to_count_again(self.names, self.cell_counts)

    def __add__(self, later: "Profile") -> "Profile":
        return Profile(
            self.names or later.names,
            self.piece_rows + later.piece_rows,
            self.rows_dropped + later.rows_dropped,
            self.dropped + later.dropped,
            summed_by_key(self.cell_counts.items(), later.cell_counts.items()),
            self.levels + later.levels,
            _merged(self.sample, later.sample),
            _merged(self.times, later.times),
            self.notes + later.notes,
            self.stored_as_categories | later.stored_as_categories,
        )


def _merged(first: RowSample | None, second: RowSample | None) -> RowSample | None:
    if first is None or second is None:
        return second if first is None else first
    return first + second


def profile_piece(
    piece: Piece,
    roles: Roles,
    decimal: str = POINT,
    on_rows: Callable[[int], None] | None = None,
    earlier: Profile | None = None,
) -> Profile:
    """Profile one piece, and add that to the profile of the `earlier` pieces if there is one.

    `roles` must be resolved, and `decimal` is the source's.
    """
    profile, rows, notes = earlier or Profile(), 0, list[Note]()
    frames = piece.batches(roles.columns, notes)
    for frame in frames if profile.rows_used else _short_start(frames):
        batch = _profile_batch(frame, roles, decimal, profile)
        rows += batch.rows_used
        profile += replace(batch, piece_rows=())
        if on_rows:
            on_rows(frame.height)
    return replace(profile, piece_rows=(*profile.piece_rows, rows), notes=(*profile.notes, *notes))


def _short_start(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Split off the first rows of text, which soon show the columns that are not worth counting."""
    for number, frame in enumerate(frames):
        if number == 0 and frame.height > 2 * _OPENING_ROWS and pl.String in frame.dtypes:
            yield from (frame[:_OPENING_ROWS], frame[_OPENING_ROWS:])
        else:
            yield frame


def _profile_batch(frame: pl.DataFrame, roles: Roles, decimal: str, earlier: Profile) -> Profile:
    """Profile a batch, sparing the work that the `earlier` profile would throw away."""
    stored, kinds = frozenset[str](), set(frame.dtypes) - {pl.String()}
    if not all(map(is_typed, kinds)):
        stored = frozenset(c.name for c in frame if c.dtype in (pl.Categorical, pl.Enum))
        frame = pl.DataFrame([c if is_typed(c.dtype) else as_text(c) for c in frame])
    target = frame[roles.target]
    if roles.has_classes:
        has_target, dropped = _rows_with_label(target, roles)
    else:
        has_target, dropped = _rows_with_number(target, roles.missing_in(target.name), decimal)
    rows_dropped = 0
    if not has_target.all():
        rows_dropped = int((~blank_rows(frame.filter(~has_target))).sum())
        frame = frame.filter(has_target)
    profile = Profile(
        tuple(frame.columns), (frame.height,), rows_dropped, dropped, stored_as_categories=stored
    )
    if frame.is_empty():
        return profile

    roles = replace(roles, counted=roles.counted | stored)
    found, levels = count_batch(frame, roles, decimal, earlier.levels.uncounted)
    size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // frame.width, _FEWEST_SAMPLE_ROWS))
    sample = RowSample.of(frame, row_hashes(frame), size, earlier.sample)
    times = None
    if roles.time:
        column = frame[roles.time]
        # Hashing the value and not its spelling picks the same times from CSV as from Parquet.
        if is_typed(column.dtype):
            values = typed_values(column)
        else:
            lengths = read_durations(column)["minutes"]
            values = lengths.fill_null(read_cells(column, (), decimal)["value"])
        times = RowSample.of(column.to_frame(), values.hash(), SAMPLE_ROWS, earlier.times)
    return replace(profile, cell_counts=found, levels=levels, sample=sample, times=times)


def _rows_with_number(
    target: pl.Series, missing: tuple[str, ...], decimal: str
) -> tuple[pl.Series, CellCounts]:
    if target.dtype.is_numeric() or target.dtype == pl.Duration:
        values = typed_values(target)
        present = values.is_finite() & ~values.is_in(missing_numbers(missing))
        return present.fill_null(False), CellCounts()
    read = read_cells(as_text(target), missing, decimal, dates=False)
    present = read["value"].is_not_null()
    if present.all():
        return present, CellCounts()
    rest = read.filter(~present).with_columns(column=0, count=pl.lit(1, pl.Int64))
    return present, count_text(rest).get(0, CellCounts())


def _rows_with_label(target: pl.Series, roles: Roles) -> tuple[pl.Series, CellCounts]:
    """Return which rows have a label, and as strays those that a marker such as NA deprives."""
    cells, keep_case = as_text(target), target.name in roles.keep_case
    codes = roles.missing_in(target.name)
    spellings = with_keys(cells.alias("cell").drop_nulls().value_counts(), codes, keep_case)
    absent = spellings.filter(pl.col("key").is_null())
    present = cells.is_not_null() & ~cells.is_in(absent["cell"].to_list())
    if absent.is_empty():
        return present, CellCounts()
    marked = with_keys(absent, roles.given_missing(target.name), keep_case).drop_nulls("key")
    examples = sorted(set(marked.select(trimmed(pl.col("cell"))).to_series()))[:MOST_EXAMPLES]
    return present, CellCounts(strays=int(marked["count"].sum()), stray_texts=tuple(examples))


def opens_with_words(source: Source, roles: Roles) -> bool:
    """Say whether the target's first cells are mostly words. The pieces must be in this process."""
    cells = source.opening_cells(roles.target)
    present, rest = _rows_with_number(cells, roles.missing_in(roles.target), source.decimal)
    return rest.strays > int(present.sum())
