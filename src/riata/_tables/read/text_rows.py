"""The rows of delimited text, plain or compressed, read in blocks with every cell as text."""

import codecs
import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..messages import DataError, Note, counted, first_line, quoted
from .compression import binary_stream
from .layout import Layout, looks_like_number, without_tail
from .pieces import Batches, Wanted, selected

BLOCK_CHARACTERS = 16_000_000
# Polars gives each column of a block several kilobytes, however short it is.
_MANY_COLUMNS = 2_000
SPACES = " "
# No table has a cell this long, so an unclosed quote is found before it swallows the file.
_LONGEST_CELL = 10_000_000
_MOST_FOOTNOTE_LINES = 50
_CODE_FENCE = "```"


class Span(NamedTuple):
    """Some whole lines of a file, as bytes. With no `stop`, they run to its end."""

    start: int = 0
    stop: int | None = None
    lines_before: int = 0


_WHOLE_FILE = Span()


@dataclass(frozen=True)
class TextPiece:
    """One text file or a part of it, whose data begin after `skipped_lines`."""

    path: Path
    name: str
    encoding: str
    separator: str
    layout: Layout
    skipped_lines: int
    span: Span = _WHOLE_FILE

    def batches(self, columns: Wanted = None, notes: list[Note] | None = None) -> Batches:
        notes = [] if notes is None else notes
        frames = self._blocks(notes)
        for frame in frames if self.span.stop else without_tail(frames, self.name, notes):
            yield selected(frame, columns)

    def _blocks(self, notes: list[Note]) -> Iterator[pl.DataFrame]:
        with text_stream(self.path, self.name, self.encoding, self.span) as stream:
            skipped = sum(1 for _ in itertools.islice(stream, self.skipped_lines))
            line = self.span.lines_before + skipped
            while block := stream.read(BLOCK_CHARACTERS) + stream.readline():
                frame = self._regular_rows(block)
                if frame is None:
                    frame, line = self._irregular_rows(block, stream, line, notes)
                else:
                    line += frame.height
                yield frame

    def _regular_rows(self, block: str) -> pl.DataFrame | None:
        """Parse with polars, and return the rows if each line was one row with every cell.

        Polars pads a short row in silence, so the separators are counted to rule that out.
        """
        data, separator = block.encode(), self.separator.encode()
        has_quotes = b'"' in data
        if self.separator == SPACES or (has_quotes and separator + b' "' in data):
            return None
        try:
            frame = _read_csv(data, self.separator, len(self.layout.names))
        except pl.exceptions.PolarsError:
            return None
        between = count_of(separator, data) - frame.height * (frame.width - 1)
        if between and has_quotes:
            inside = pl.all().str.count_matches(self.separator, literal=True).sum()
            between -= sum(frame.select(inside).row(0))
        lines = count_of(b"\n", data) + (0 if data.endswith(b"\n") else 1)
        if between or frame.height != lines or (has_quotes and count_of(b'"', data) % 2):
            return None
        frame.columns = list(self.layout.names)
        return frame

    def _irregular_rows(
        self, block: str, stream: Iterable[str], line: int, notes: list[Note]
    ) -> tuple[pl.DataFrame, int]:
        """Parse with the csv module, which may run on into `stream` to finish a quoted cell."""
        lines = io.StringIO(block).readlines()
        remaining = itertools.chain(lines, stream)
        reader = row_reader(remaining, self.separator, strict=True)
        width, rows, swallowed = len(self.layout.names), [], []
        while (done := reader.line_num) < len(lines):
            try:
                row = next(reader)
            except csv.Error:
                raise DataError(
                    f"{self.name}, line {line + done + 1}: a quote is not closed at the end of its"
                    ' cell. Close it, or write a quote inside a cell as "".'
                ) from None
            if len(row) == width:
                rows.append(row)
                if reader.line_num > done + 1 and self._are_rows(lines[done : reader.line_num]):
                    swallowed.append(line + done + 1)
            elif self.layout.named <= len(row) < width or (width == 1 and not row):
                rows.append(row + [""] * (width - len(row)))
            elif "".join(row).strip() not in ("", _CODE_FENCE):
                follows_gap = done > 0 and not lines[done - 1].strip()
                if not (follows_gap and self._is_footnote(row, remaining)):
                    raise self._ragged(row, line + done + 1)
                text = quoted(self.separator.join(row))
                message = f"Skipped the text under the table in {self.name}: {text}."
                notes.append(Note("layout", None, message))
                break
        if swallowed:
            message = (
                f"{self.name}, line {swallowed[0]}: a quoted cell runs on over lines that look like"
                " rows of their own. If they are, delete the stray quotes."
            )
            notes.append(Note("layout", None, message))
        schema = dict.fromkeys(self.layout.names, pl.String)
        return pl.DataFrame(rows, schema=schema, orient="row"), line + reader.line_num

    def _are_rows(self, lines: Sequence[str]) -> bool:
        """Say whether each line would have a row's cells, were it not for its quotes."""
        between = len(self.layout.names) - 1
        return between > 0 and all(text.count(self.separator) == between for text in lines)

    def _is_footnote(self, row: Sequence[str], remaining: Iterable[str]) -> bool:
        """Say whether this row and the few lines left in the file are all prose."""
        rest = list(itertools.islice(remaining, _MOST_FOOTNOTE_LINES))
        rows = [row, *row_reader(rest, self.separator)]
        return len(rest) < _MOST_FOOTNOTE_LINES and all(
            len(cells) != len(self.layout.names) and _is_prose(cells) for cells in rows
        )

    def _ragged(self, row: Sequence[str], line: int) -> DataError:
        width = len(self.layout.names)
        advice = (
            "Put quotes around a cell that holds the separator, or name the separator with --sep."
            if len(row) > width
            else "If the file is truncated, copy it again; otherwise mend or delete that line."
        )
        return DataError(
            f"{self.name}, line {line}: {counted(len(row), 'cell')} where the table has {width}"
            f" ({quoted(self.separator.join(row))}). {advice}"
        )


def _read_csv(data: bytes, separator: str, width: int) -> pl.DataFrame:
    if (
        width >= _MANY_COLUMNS
        and (frame := _read_as_one_column(data, separator, width)) is not None
    ):
        return frame
    # The line of names keeps polars from taking the first bytes for a compressed file.
    schema = _text_schema(width)
    names = separator.join(schema).encode()
    return pl.read_csv(names + b"\n" + data, separator=separator, schema=schema)


def _read_as_one_column(data: bytes, separator: str, width: int) -> pl.DataFrame | None:
    """Give each cell a line, and deal them out, if every separator stands between two cells."""
    mark, ended = separator.encode(), data if data.endswith(b"\n") else data + b"\n"
    if any(count_of(mark, line) != width - 1 for line in io.BytesIO(ended)):
        return None
    rows = count_of(b"\n", ended)
    cells = _read_csv(ended.replace(mark, b"\n"), separator, 1).to_series().rechunk()
    if len(cells) != rows * width:
        return None
    cells = cells.gather(np.arange(len(cells), dtype=np.uint32).reshape(rows, width).T.ravel())
    return pl.DataFrame([cells.slice(j * rows, rows).alias(f"c{j}") for j in range(width)])


@lru_cache(maxsize=4)
def _text_schema(width: int) -> pl.Schema:
    return pl.Schema({f"c{j}": pl.String() for j in range(width)})


def count_of(byte: bytes, data: bytes) -> int:
    """Count several times sooner than `bytes.count` does."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


def _is_prose(cells: Sequence[str]) -> bool:
    return not any(map(looks_like_number, cells)) or len(cells[0].split()) > 2


def row_reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


class _Limited(io.RawIOBase):
    """The next `size` bytes of a stream."""

    def __init__(self, binary: Any, size: int) -> None:
        self._binary, self._left = binary, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._binary.readinto(memoryview(buffer)[: self._left])
        self._left -= count
        return count


@contextmanager
def text_stream(
    path: Path, name: str, encoding: str, span: Span = _WHOLE_FILE
) -> Iterator[io.TextIOWrapper]:
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        with binary_stream(path, name) as binary:
            if span.start:
                binary.seek(span.start)
            part = (
                io.BufferedReader(_Limited(binary, span.stop - span.start)) if span.stop else binary
            )
            yield io.TextIOWrapper(part, encoding=codec)
    except UnicodeError as error:
        raise DataError(
            f"{name} is not all in one known encoding ({first_line(error)}). Pass --encoding,"
            " such as --encoding cp1252 or --encoding gbk."
        ) from None
