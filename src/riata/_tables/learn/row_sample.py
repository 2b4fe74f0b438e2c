"""A bounded sample of rows that does not depend on how the table is cut up."""

from dataclasses import dataclass

import polars as pl

from ..parse.columns import as_text


@dataclass(frozen=True, eq=False)
class RowSample:
    """The `size` distinct rows with the smallest hashes, and how often each occurs.

    Copies of a row share a hash, so they are in or out together and are counted exactly.
    Between calls of `settled` it also holds some other rows, none with a hash above `bound`.
    """

    size: int
    rows: pl.DataFrame
    hashes: pl.Series
    copies: pl.Series
    bound: int | None = None

    @classmethod
    def of(
        cls, rows: pl.DataFrame, hashes: pl.Series, size: int, earlier: "RowSample | None" = None
    ) -> "RowSample":
        """Sample a batch, without the rows that could never join the `earlier` sample."""
        if earlier is not None and earlier.bound is not None:
            kept = hashes <= pl.Series([earlier.bound], dtype=pl.UInt64)
            rows, hashes = _own_copies(rows[kept.arg_true()]), hashes.filter(kept)
        sample = cls(size, rows, hashes, pl.Series([1]).new_from_index(0, len(hashes)))
        return sample.settled() if len(hashes) > size else sample

    def __add__(self, other: "RowSample") -> "RowSample":
        if other.rows.is_empty():
            return self
        merged = RowSample(
            self.size,
            _joined(self.rows, other.rows),
            pl.concat([self.hashes, other.hashes]),
            pl.concat([self.copies, other.copies]),
            min((s.bound for s in (self, other) if s.bound is not None), default=None),
        )
        return merged.settled() if merged.rows.height > 2 * self.size else merged

    def settled(self) -> "RowSample":
        """Return just the sample, in the order of the hashes, which is as good as random."""
        chosen = (
            pl.DataFrame({"hash": self.hashes, "copies": self.copies})
            .with_row_index()
            .group_by("hash")
            .agg(pl.col("index").min(), pl.col("copies").sum())
            .sort("hash")
            .head(self.size)
        )
        bound = chosen["hash"][-1] if chosen.height == self.size else None
        is_in_order = chosen.height == self.rows.height and chosen["index"].is_sorted()
        rows = self.rows if is_in_order else self.rows[chosen["index"]]
        rows = rows if rows.height == self.rows.height else _own_copies(rows)
        return RowSample(self.size, rows, chosen["hash"], chosen["copies"], bound)


def own_copy(column: pl.Series) -> pl.Series:
    """Copy gathered text, which would otherwise keep its whole batch's buffers alive."""
    return column + "" if column.dtype == pl.String else column


def _own_copies(rows: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(list(map(own_copy, rows)))


def row_hashes(frame: pl.DataFrame) -> pl.Series:
    """Hash each row's cells, alike whether a file holds a column as integers or as floats."""
    others = {dtype for dtype in set(frame.dtypes) if dtype.is_numeric() and dtype != pl.Float64}
    if others:
        frame = pl.DataFrame([c.cast(pl.Float64) if c.dtype in others else c for c in frame])
    return frame.hash_rows()


def _joined(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    if first.dtypes == second.dtypes:
        return first.vstack(second)
    return pl.DataFrame(list(map(_end_to_end, first, second)))


def _end_to_end(first: pl.Series, second: pl.Series) -> pl.Series:
    if first.dtype != second.dtype:
        if first.dtype.is_numeric() and second.dtype.is_numeric():
            first, second = first.cast(pl.Float64), second.cast(pl.Float64)
        else:
            first, second = _spelled(first), _spelled(second)
    return first.clone().append(second)


def _spelled(column: pl.Series) -> pl.Series:
    """Return a column as text, in which a length of time keeps its unit."""
    return column.dt.to_string("iso") if column.dtype == pl.Duration else as_text(column)
