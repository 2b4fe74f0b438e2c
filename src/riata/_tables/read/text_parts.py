"""Cutting a large text file into parts that workers can read side by side.

A line break may lie inside a quoted cell. So a cut comes only after an even number of quotes, and
between lines that are each a full row by themselves. If a stray quote and a cell full of such lines
defeat both tests, the part before the cut is refused for its unclosed quote.
"""

import codecs
import csv
from dataclasses import replace
from typing import IO

from .compression import compression_of, errors_named
from .text_rows import Span, TextPiece, count_of, row_reader

PART_BYTES = 32_000_000
# A cut has this many full rows on each side.
_ROWS_AROUND = 3
# If no cut is found among this many lines, the part runs on.
_MOST_LINES_TRIED = 1_000
_LONGEST_LINE = 10_000_000
# In these, what a byte means depends on those before it.
_WITH_STATES = ("iso2022", "hz", "utf-7")


def parts_of(piece: TextPiece) -> list[TextPiece]:
    """Return the piece in parts, or whole if it is small, compressed or in a wide encoding."""
    with errors_named(piece.name):
        if piece.path.stat().st_size < 2 * PART_BYTES or not _can_be_cut(piece):
            return [piece]
        with piece.path.open("rb") as file:
            starts = [(0, 0), *_cuts(piece, file)]
    stops = [*(start for start, _ in starts[1:]), None]
    return [
        replace(
            piece, span=Span(start, stop, lines), skipped_lines=0 if start else piece.skipped_lines
        )
        for (start, lines), stop in zip(starts, stops, strict=True)
    ]


def _can_be_cut(piece: TextPiece) -> bool:
    codec = codecs.lookup(piece.encoding).name
    is_narrow = '\n"'.encode(codec).endswith(b'\n"') and not codec.startswith(_WITH_STATES)
    return is_narrow and not compression_of(piece.path)


def _cuts(piece: TextPiece, file: IO[bytes]) -> list[tuple[int, int]]:
    """Return the byte at which each later part starts, and the number of lines before it."""
    cuts, lines, quotes = [], 0, 0
    while block := file.read(PART_BYTES) + file.readline(_LONGEST_LINE):
        lines, quotes = lines + count_of(b"\n", block), quotes + count_of(b'"', block)
        run: list[tuple[int, int]] = []  # The ends of the latest lines, while they are full rows.
        for _ in range(_MOST_LINES_TRIED):
            line = file.readline(_LONGEST_LINE)
            lines, quotes = lines + line.count(b"\n"), quotes + line.count(b'"')
            is_row = not quotes % 2 and lines > piece.skipped_lines and _is_full_row(piece, line)
            run = [*run, (file.tell(), lines)] if is_row else []
            if len(run) == 2 * _ROWS_AROUND:
                cuts.append(run[_ROWS_AROUND - 1])
                break
    return cuts


def _is_full_row(piece: TextPiece, line: bytes) -> bool:
    try:
        (row,) = row_reader([line.decode(piece.encoding)], piece.separator, strict=True)
    except (ValueError, csv.Error):
        return False
    is_whole = line.endswith(b"\n") and piece.layout.named <= len(row) <= len(piece.layout.names)
    return is_whole and any(map(str.strip, row))
